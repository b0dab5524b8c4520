//! Takes the bytes of a machine integer or IEEE 754 float; gives its exact value.

use crate::data::Cause;
use crate::fixed::Fixed;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How one value is stored.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    kind: Kind,
    size: usize,
    big_endian: bool,
}

impl Scalar {
    /// A value of `size` bytes, if that is a size for its kind.
    pub(super) fn new(kind: Kind, size: usize, big_endian: bool) -> Option<Self> {
        let known = matches!((kind, size), (Kind::Float, 2 | 4 | 8) | (Kind::Signed | Kind::Unsigned, 1..=8));
        known.then_some(Self { kind, size, big_endian })
    }

    pub(super) fn size(self) -> usize {
        self.size
    }

    /// The value at the start of `bytes`. An integer counts steps of 2^-`frac`.
    #[inline]
    pub(super) fn decode(self, bytes: &[u8], frac: i32) -> Result<Fixed, Cause> {
        let padded = bytes
            .first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0)));
        let spare = 64 - 8 * self.size;
        let at_top =
            if self.big_endian { u64::from_be_bytes(padded) } else { u64::from_le_bytes(padded) << spare };
        let word = at_top >> spare;
        let float = match (self.kind, self.size) {
            (Kind::Unsigned, _) => return Ok(Fixed::from_raw(word, frac)),
            (Kind::Signed, _) => return Ok(Fixed::from_small(at_top.cast_signed() >> spare, frac)),
            (Kind::Float, 2) => from_half(word as i32),
            (Kind::Float, 4) => f32::from_bits(word as u32).into(),
            (Kind::Float, _) => f64::from_bits(word),
        };
        Fixed::from_f64(float).ok_or_else(|| format!("{float} is not a real number").into())
    }
}

fn from_half(bits: i32) -> f64 {
    let magnitude = match (bits >> 10 & 0x1f, bits & 0x3ff) {
        (0x1f, 0) => f64::INFINITY,
        (0x1f, _) => f64::NAN,
        (0, fraction) => f64::from(fraction) * 2f64.powi(-24),
        (exponent, fraction) => f64::from(0x400 | fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}
