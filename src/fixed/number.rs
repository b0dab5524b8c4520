//! Exact binary numbers of any size.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Sub};

use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};

use super::{Real, Rounding};

/// An integer times a power of two. Arithmetic on it is exact.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Fixed {
    /// Odd, or zero with a zero exponent, so that equal numbers have equal fields.
    mantissa: IBig,
    exponent: i32,
}

impl Fixed {
    /// The number 0.
    pub const ZERO: Fixed = Fixed { mantissa: IBig::ZERO, exponent: 0 };
    /// The number 1.
    pub const ONE: Fixed = Fixed { mantissa: IBig::ONE, exponent: 0 };

    /// `raw` steps of 2^-`frac`.
    #[inline]
    pub fn from_raw(raw: impl Into<IBig>, frac: i32) -> Self {
        let raw = raw.into();
        match raw.trailing_zeros() {
            None => Self::ZERO,
            Some(0) => Self { mantissa: raw, exponent: -frac },
            Some(zeros) => Self { mantissa: raw >> zeros, exponent: zeros as i32 - frac },
        }
    }

    /// [`Fixed::from_raw`] for a machine word, which most data is.
    #[inline]
    pub(crate) fn from_small(raw: i64, frac: i32) -> Self {
        let zeros = raw.trailing_zeros();
        if raw == 0 {
            Self::ZERO
        } else {
            let magnitude = (raw.unsigned_abs() >> zeros).into();
            Self {
                mantissa: IBig::from_parts_const((raw < 0).into(), magnitude),
                exponent: zeros as i32 - frac,
            }
        }
    }

    /// [`Fixed::raw`], if this lies on a step and the count fits a machine word.
    #[inline]
    pub(crate) fn small_raw(&self, frac: i32) -> Option<i64> {
        let mantissa = match self.mantissa.as_sign_words() {
            (_, []) => return Some(0),
            // No branch on the sign, which in a signal is unpredictable.
            (sign, &[word]) => i64::try_from(word).ok()? * (1 - 2 * i64::from(sign == Sign::Negative)),
            _ => return None,
        };
        let up = u32::try_from(self.exponent + frac).ok()?;
        mantissa.checked_shl(up).filter(|raw| raw >> up == mantissa)
    }

    /// 2^`exponent`.
    pub fn power_of_two(exponent: i32) -> Self {
        Self { mantissa: IBig::ONE, exponent }
    }

    /// The value of a finite `f64`.
    #[inline]
    pub fn from_f64(value: f64) -> Option<Self> {
        let (mantissa, exponent) = dashu_base::FloatEncoding::decode(value).ok()?;
        Some(Self::from_small(mantissa, -i32::from(exponent)))
    }

    /// How many whole steps of 2^-`frac` this is, rounded down.
    #[inline]
    pub fn raw(&self, frac: i32) -> IBig {
        match self.exponent + frac {
            up @ 0.. => &self.mantissa << up as usize,
            down => &self.mantissa >> down.unsigned_abs() as usize,
        }
    }

    /// The fewest fraction bits that hold this exactly. Zero needs none of any weight.
    pub fn frac(&self) -> Option<i32> {
        (!self.is_zero()).then_some(-self.exponent)
    }

    /// Whether this is a whole number of steps of 2^-`frac`.
    #[inline]
    pub fn is_on_step(&self, frac: i32) -> bool {
        self.exponent + frac >= 0 || self.is_zero()
    }

    /// The count of bits from the highest one to the lowest one.
    pub fn significant_bits(&self) -> usize {
        (&self.mantissa).unsigned_abs().bit_len()
    }

    /// The least `n` with |self| < 2^`n`; 0 for zero.
    pub fn magnitude(&self) -> i32 {
        self.significant_bits() as i32 + self.exponent
    }

    /// Whether this is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.mantissa.is_zero()
    }

    /// Whether this is below 0.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.mantissa.sign() == Sign::Negative
    }

    /// The distance from 0.
    #[must_use]
    pub fn abs(&self) -> Self {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// This times 2^`places`.
    #[must_use]
    pub fn shifted(&self, places: i32) -> Self {
        let exponent = if self.is_zero() { 0 } else { self.exponent + places };
        Self { mantissa: self.mantissa.clone(), exponent }
    }

    /// This at `frac` fraction bits.
    #[must_use]
    pub fn round(&self, frac: i32, mode: Rounding) -> Self {
        if self.is_on_step(frac) {
            return self.clone();
        }
        // The mantissa is odd, so only a single dropped bit is a tie.
        let dropped = (-self.exponent - frac) as usize;
        let against_half = match dropped {
            1 => Ordering::Equal,
            _ if self.raw(frac + 1).bit(0) => Ordering::Greater,
            _ => Ordering::Less,
        };
        Self::pick_step(self.raw(frac), frac, against_half, mode)
    }

    /// Rounds a value strictly between the steps `lower` and `lower + 1`.
    pub(super) fn pick_step(lower: IBig, frac: i32, against_half: Ordering, mode: Rounding) -> Self {
        let up = mode.goes_up(against_half, lower.sign() == Sign::Negative, lower.bit(0));
        Self::from_raw(if up { lower + IBig::ONE } else { lower }, frac)
    }

    /// This modulo 2^`top`: in [0, 2^`top`), or centred on zero if `signed`.
    #[must_use]
    pub fn wrap(&self, top: i32, signed: bool) -> Self {
        let from_lowest = if signed { self + &Self::power_of_two(top - 1) } else { self.clone() };
        self - &from_lowest.round(-top, Rounding::Floor)
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        // A short mantissa and a modest exponent are each exact as doubles.
        match self.small_raw(-self.exponent) {
            Some(mantissa) if self.exponent.abs() < 900 => {
                mantissa as f64 * f64::from_bits(((1023 + self.exponent) as u64) << 52)
            }
            _ => Real::from(self.clone()).to_f64(),
        }
    }

    /// About the logarithm to base 2, even of a number past the range of an `f64`.
    pub(crate) fn log2(&self) -> f64 {
        let magnitude = self.magnitude();
        f64::from(magnitude) + self.shifted(-magnitude).round(40, Rounding::Even).to_f64().log2()
    }

    /// This as an integer, if it is one and fits.
    pub fn to_i64(&self) -> Option<i64> {
        self.small_raw(0).or_else(|| self.is_on_step(0).then(|| self.raw(0).try_into().ok())?)
    }

    /// Applies `op` to both mantissas at their common step.
    #[inline]
    fn aligned<T>(&self, other: &Self, op: impl FnOnce(&IBig, &IBig) -> T) -> (T, i32) {
        match self.exponent.cmp(&other.exponent) {
            Ordering::Equal => (op(&self.mantissa, &other.mantissa), -self.exponent),
            Ordering::Less => (op(&self.mantissa, &other.raw(-self.exponent)), -self.exponent),
            Ordering::Greater => (op(&self.raw(-other.exponent), &other.mantissa), -other.exponent),
        }
    }
}

macro_rules! aligned_operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for &Fixed {
            type Output = Fixed;
            #[inline]
            fn $method(self, other: Self) -> Fixed {
                let (raw, frac) = self.aligned(other, |a, b| a.$method(b));
                Fixed::from_raw(raw, frac)
            }
        }
    )*};
}
aligned_operators!(Add add, Sub sub, BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Mul for &Fixed {
    type Output = Fixed;
    #[inline]
    fn mul(self, other: Self) -> Fixed {
        if self.is_zero() || other.is_zero() {
            return Fixed::ZERO;
        }
        Fixed { mantissa: &self.mantissa * &other.mantissa, exponent: self.exponent + other.exponent }
    }
}

impl Neg for &Fixed {
    type Output = Fixed;
    fn neg(self) -> Fixed {
        Fixed { mantissa: -&self.mantissa, exponent: self.exponent }
    }
}

impl Ord for Fixed {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let frac = -self.exponent.min(other.exponent);
        match (self.small_raw(frac), other.small_raw(frac)) {
            (Some(ours), Some(theirs)) => ours.cmp(&theirs),
            _ => self.aligned(other, IBig::cmp).0,
        }
    }
}

impl PartialOrd for Fixed {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq<f64> for Fixed {
    fn eq(&self, other: &f64) -> bool {
        Self::from_f64(*other).is_some_and(|other| *self == other)
    }
}

impl PartialEq<i64> for Fixed {
    fn eq(&self, other: &i64) -> bool {
        self.to_i64() == Some(*other)
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Fixed {
            fn from(value: $integer) -> Self {
                Self::from_raw(value, 0)
            }
        }
    )*};
}
from_integers!(bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, IBig);

/// The exact decimal, with no exponent.
impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(places @ 1..) = usize::try_from(-self.exponent) else {
            return fmt::Display::fmt(&self.raw(0), f);
        };
        let digits = ((&self.mantissa).unsigned_abs() * UBig::from(5u8).pow(places)).to_string();
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        f.pad_integral(!self.is_negative(), "", &format!("{whole:0>1}.{fraction:0>places$}"))
    }
}

impl fmt::Debug for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A JSON number with every digit.
impl serde::Serialize for Fixed {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_string()
            .parse::<serde_json::Number>()
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Fixed {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::Error;
        let text = serde_json::Number::deserialize(deserializer)?.to_string();
        let real: Real = text.parse().map_err(|error: crate::Error| D::Error::custom(error.message()))?;
        real.into_exact().map_err(|real| D::Error::custom(format!("{real} is not a binary number")))
    }
}
