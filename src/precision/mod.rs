//! From a design to its plan: a proven range, and so a format, for every value.
//!
//! `flow` turns the design into a graph in which state is explicit. `analysis` evaluates that graph
//! with intervals (`interval`), linear forms (`linear`) and what conditions tell (`facts`), and
//! `feedback` bounds its cycles.
//!
//! A value's step depends only on how it was written, never on how tight a range is, because a
//! half-open `saturate` takes its upper end from the step.

mod accumulate;
mod analysis;
mod contract;
mod explain;
mod facts;
mod feedback;
mod flow;
mod interval;
mod linear;
mod plan;
mod probe;

pub use contract::MOST_SAMPLES;
pub use interval::of_op as range_of_op;
pub use plan::{Limits, Plan};
pub use probe::Probe;
