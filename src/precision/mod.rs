//! From a design to its plan: a proven range, and so a format, for every value.
//!
//! `flow` turns the design into a graph in which state is explicit. `analysis` evaluates that graph
//! with intervals (`interval`), linear forms (`linear`) and what conditions tell (`facts`), and
//! `feedback` bounds its cycles. `curves` subdivides what those leave loose, and `recursive` bounds
//! filters by their gain. Both work in outward-rounded doubles, with the tools that error analysis uses
//! too: `law`, `cone` and `subdivide`; `filter` and `gain`.
//!
//! A value's step depends only on how it was written, never on how tight a range is, because a
//! half-open `saturate` takes its upper end from the step.

mod accumulate;
mod analysis;
mod cone;
mod contract;
mod curves;
mod explain;
mod facts;
mod feedback;
mod filter;
mod flow;
mod gain;
mod interval;
mod law;
mod linear;
mod plan;
mod probe;
mod recursive;
mod rounder;
mod spread;
mod subdivide;

pub use analysis::Analysis;
pub use cone::{Cone, Region, guide};
pub use contract::MOST_SAMPLES;
pub use feedback::{Cycle, SHORT_LOOP};
pub use filter::{Factors, Filter, Wanted};
pub use flow::{FlowId, Kind};
pub use gain::Gain;
pub use interval::of_op as range_of_op;
pub use law::Law;
pub use plan::{Limits, Plan};
pub use probe::Probe;
pub use rounder::Rounder;
pub use spread::{Mix, Spread, Value};
pub use subdivide::{Effort, Peak, peak};
