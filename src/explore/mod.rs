//! Searches: for the worst input of a design, and for the formats that meet a goal in the least area.

mod observe;
mod witness;

pub use observe::Observations;
