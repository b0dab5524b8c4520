//! Integer types.

use std::fmt;

use dashu_int::ops::BitTest;
use dashu_int::{IBig, Sign, UBig};

use crate::fixed::Range;
use crate::target::Blocks;

/// A two's-complement or unsigned integer of at least one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub signed: bool,
    pub bits: u32,
}

impl Word {
    pub const BIT: Word = Word::unsigned(1);

    pub const fn unsigned(bits: u32) -> Self {
        Self { signed: false, bits: if bits == 0 { 1 } else { bits } }
    }

    /// The type that counts from 0 to `max`.
    pub fn up_to(max: usize) -> Self {
        Self::unsigned(usize::BITS - max.leading_zeros())
    }

    /// The type that holds a range's values, counted in its steps.
    pub fn of_range(range: &Range) -> Self {
        let format = range.format();
        Self { signed: format.signed, bits: format.bits.max(1) }
    }

    pub fn of_value(value: &IBig) -> Self {
        let signed = value.sign() == Sign::Negative;
        let magnitude = if signed { !value } else { value.clone() };
        let bits = UBig::try_from(magnitude).map_or(0, |magnitude| magnitude.bit_len() as u32);
        Self { signed, bits: (bits + u32::from(signed)).max(1) }
    }

    pub fn min(self) -> IBig {
        if self.signed { IBig::NEG_ONE << (self.bits as usize - 1) } else { IBig::ZERO }
    }

    pub fn max(self) -> IBig {
        (IBig::ONE << (self.bits - u32::from(self.signed)) as usize) - 1
    }

    /// The value of this type that has the same low bits.
    pub fn wrap(self, value: IBig) -> IBig {
        let min = self.min();
        ((value - &min) & Self::unsigned(self.bits).max()) + min
    }

    /// The narrowest signed type that holds every value of this one.
    pub fn as_signed(self) -> Self {
        Self { signed: true, bits: self.bits + u32::from(!self.signed) }
    }

    /// The narrowest type that holds every value of both.
    pub fn union(self, other: Self) -> Self {
        let [a, b] =
            if self.signed == other.signed { [self, other] } else { [self.as_signed(), other.as_signed()] };
        Self { bits: a.bits.max(b.bits), ..a }
    }

    pub fn holds(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// The same sign, in whole bytes.
    pub fn in_bytes(self) -> Self {
        Self { bits: self.bits.next_multiple_of(8), ..self }
    }

    /// The same sign, in the power of two of bytes that a word of an array takes.
    pub fn in_array(self) -> Self {
        Self { bits: self.bits.max(8).next_power_of_two(), ..self }
    }

    /// The narrowest machine type that holds this one: of up to 128 bits, or else signed 64-bit limbs.
    pub fn in_machine(self) -> Self {
        if self.bits <= 128 {
            self.in_array()
        } else {
            Self { signed: true, bits: self.as_signed().bits.next_multiple_of(64) }
        }
    }

    /// The same sign, with `more` bits; never fewer than one.
    pub fn grown(self, more: i32) -> Self {
        Self { bits: self.bits.saturating_add_signed(more).max(1), ..self }
    }
}

/// For each factor of a product in DSP blocks, the number of its parts and the bits of one.
pub fn tiling(blocks: Blocks, factors: [Word; 2]) -> [(u32, u32); 2] {
    let sign = u32::from(!blocks.has_unsigned || factors.iter().any(|factor| factor.signed));
    let ways = [0, 1].map(|turn| {
        [0, 1].map(|side| {
            let (magnitude, bits) =
                (factors[side].bits - u32::from(factors[side].signed), blocks.bits[side ^ turn] - sign);
            (magnitude.div_ceil(bits).max(1), bits)
        })
    });
    std::cmp::min_by_key(ways[0], ways[1], |[a, b]| a.0 * b.0)
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 's' } else { 'u' }, self.bits)
    }
}
