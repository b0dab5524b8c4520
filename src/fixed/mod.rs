//! Numbers, formats, ranges and rounding. Nothing here loses a bit unless it is told how.

mod bounds;
mod enclosure;
mod format;
mod function;
mod interval;
mod modes;
mod number;
mod range;
mod real;

pub use bounds::{Bounds, Domain};
pub(crate) use bounds::{Grain, check_frac};
pub use format::Format;
pub(crate) use function::{Custom, Function, half_pi, two_over_pi};
pub(crate) use interval::Interval;
pub use modes::{Overflow, Rounding};
pub use number::Fixed;
pub use range::Range;
pub use real::{Number, Real};

/// The most bits that a value may have, and the furthest that one may lie from the binary point.
pub const MAX_BITS: i32 = 4096;
