//! What the compiler found out about a design, for people and for scripts.

mod analysis;
mod synthesis;
mod table;

pub use analysis::{Analysis, Signal};
pub(crate) use table::table;
