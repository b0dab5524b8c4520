//! How a value is laid out in bits.

use std::fmt;

use serde::Serialize;

use super::{Fixed, Range};

/// A two's-complement or unsigned integer of `bits` bits, counting steps of 2^-`frac`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Format {
    /// Whether the top bit has a negative weight.
    pub signed: bool,
    /// All the bits, the sign included. A value that is always zero has none.
    pub bits: u32,
    /// The bits below the binary point. It may be negative, or more than `bits`.
    pub frac: i32,
}

impl Format {
    /// Every value that the format holds.
    pub fn range(self) -> Range {
        let end = Fixed::power_of_two(self.top() - i32::from(self.signed));
        let min = if self.signed { -&end } else { Fixed::ZERO };
        Range::new(min, &end - &Fixed::power_of_two(-self.frac), self.frac)
    }

    /// The position just above the highest bit; position `n` has weight 2^`n`.
    pub fn top(self) -> i32 {
        self.bits as i32 - self.frac
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.signed { "signed" } else { "unsigned" };
        let plural = if self.bits == 1 { "" } else { "s" };
        f.pad(&format!("{sign} {} bit{plural}, {} fraction", self.bits, self.frac))
    }
}
