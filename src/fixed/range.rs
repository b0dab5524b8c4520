//! Exact intervals with a step, and arithmetic on them.

use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

use super::{Fixed, Format, MAX_BITS, Rounding};

/// The multiples of a power of two from a least to a greatest.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Range {
    min: Fixed,
    max: Fixed,
    /// `None` for the constant zero, which lies on every step.
    frac: Option<i32>,
}

impl Range {
    /// The constant zero.
    pub const ZERO: Range = Range { min: Fixed::ZERO, max: Fixed::ZERO, frac: None };

    /// From `min` to `max`, which both lie on steps of 2^-`frac`.
    pub(crate) fn new(min: Fixed, max: Fixed, frac: i32) -> Self {
        debug_assert!(min <= max && min.is_on_step(frac) && max.is_on_step(frac));
        Self { min, max, frac: Some(frac) }
    }

    /// One value, on its own step.
    pub fn point(value: Fixed) -> Self {
        Self { frac: value.frac(), min: value.clone(), max: value }
    }

    /// The tightest range that holds all of `values`; that of zero if there are none.
    pub fn of<'a>(values: impl IntoIterator<Item = &'a Fixed>) -> Self {
        let points = values.into_iter().cloned().map(Self::point);
        points.reduce(|all, point| all.hull(&point)).unwrap_or(Self::ZERO)
    }

    /// The least value.
    pub fn min(&self) -> &Fixed {
        &self.min
    }

    /// The greatest value.
    pub fn max(&self) -> &Fixed {
        &self.max
    }

    /// The fraction bits: every value is a multiple of 2^-`frac`.
    pub fn frac(&self) -> i32 {
        self.frac.unwrap_or(0)
    }

    /// The distance between neighbouring values.
    pub fn step(&self) -> Fixed {
        Fixed::power_of_two(-self.frac())
    }

    /// The only value, if there is just one.
    pub fn constant(&self) -> Option<&Fixed> {
        (self.min == self.max).then_some(&self.min)
    }

    /// Whether `value` is between the ends and on a step.
    #[inline]
    pub fn contains(&self, value: &Fixed) -> bool {
        value.is_on_step(self.frac()) && self.min <= *value && *value <= self.max
    }

    /// Whether every value of `other` is one of these.
    pub fn covers(&self, other: &Range) -> bool {
        other.frac <= self.frac && self.min <= other.min && other.max <= self.max
    }

    /// The format with the fewest bits that holds every value.
    pub fn format(&self) -> Format {
        let frac = self.frac();
        let length = |raw: IBig| UBig::try_from(raw).map_or(0, |raw| raw.bit_len() as u32);
        let signed = self.min.is_negative();
        let bits = length(self.max.raw(frac)).max(length(!self.min.raw(frac))) + u32::from(signed);
        Format { signed, bits, frac }
    }

    /// Whether the width and the binary point are within [`MAX_BITS`].
    pub(crate) fn is_within_limits(&self) -> bool {
        let top = self.min.magnitude().max(self.max.magnitude());
        // The cheap test on magnitudes settles all but the last two bits.
        self.frac().abs() <= MAX_BITS
            && top <= MAX_BITS
            && (top + self.frac() < MAX_BITS || self.format().bits <= MAX_BITS as u32)
    }

    /// The tightest range that holds both.
    #[must_use]
    pub fn hull(&self, other: &Range) -> Self {
        Self {
            min: (&self.min).min(&other.min).clone(),
            max: (&self.max).max(&other.max).clone(),
            frac: self.frac.max(other.frac),
        }
    }

    /// The values from `min` to `max`, on the same step, if there are any.
    pub(crate) fn between(&self, min: &Fixed, max: &Fixed) -> Option<Self> {
        let min = min.max(&self.min).round(self.frac(), Rounding::Ceil);
        let max = max.min(&self.max).round(self.frac(), Rounding::Floor);
        (min <= max).then_some(Self { min, max, frac: self.frac })
    }

    /// The values between `other`'s ends, on the same step; all of them if there are none.
    pub(crate) fn tightened(self, other: &Range) -> Self {
        self.between(&other.min, &other.max).unwrap_or(self)
    }

    /// The same ends, on a step that is also fine enough for `other`.
    pub(crate) fn on_step_of(mut self, other: &Range) -> Self {
        self.frac = self.frac.max(other.frac);
        self
    }

    /// The result of a function that never decreases and never needs a finer step.
    fn mapped(&self, frac: Option<i32>, function: impl Fn(&Fixed) -> Fixed) -> Self {
        Self { min: function(&self.min), max: function(&self.max), frac }
    }

    pub(crate) fn shifted(&self, places: i32) -> Self {
        self.mapped(self.frac.map(|frac| frac - places), |end| end.shifted(places))
    }

    pub(crate) fn round(&self, frac: i32, mode: Rounding) -> Self {
        self.mapped(self.frac.min(Some(frac)), |end| end.round(frac, mode))
    }

    pub(crate) fn clamp(&self, limits: &Range) -> Self {
        let clamped = |end: &Fixed| end.clamp(&limits.min, &limits.max).clone();
        self.mapped(self.frac.max(limits.frac), clamped)
    }

    pub(crate) fn wrap(&self, top: i32, signed: bool) -> Self {
        let Some(frac) = self.frac.filter(|frac| top + frac > 0) else { return Self::ZERO };
        let wrapped = self.mapped(self.frac, |end| end.wrap(top, signed));
        if &wrapped.max - &wrapped.min == &self.max - &self.min {
            return wrapped;
        }
        Format { signed, bits: (top + frac) as u32, frac }.range()
    }

    pub(crate) fn abs(&self) -> Self {
        let min = (&self.min).max(&-&self.max).max(&Fixed::ZERO).clone();
        Self { min, max: self.min.abs().max(self.max.abs()), frac: self.frac }
    }

    /// The range of the lesser of two values.
    pub(crate) fn lesser(&self, other: &Range) -> Self {
        Self { max: (&self.max).min(&other.max).clone(), ..self.hull(other) }
    }

    /// The range of the greater of two values.
    pub(crate) fn greater(&self, other: &Range) -> Self {
        Self { min: (&self.min).max(&other.min).clone(), ..self.hull(other) }
    }
}

impl Add for &Range {
    type Output = Range;
    fn add(self, other: Self) -> Range {
        Range { min: &self.min + &other.min, max: &self.max + &other.max, frac: self.frac.max(other.frac) }
    }
}

impl Sub for &Range {
    type Output = Range;
    fn sub(self, other: Self) -> Range {
        Range { min: &self.min - &other.max, max: &self.max - &other.min, frac: self.frac.max(other.frac) }
    }
}

impl Neg for &Range {
    type Output = Range;
    fn neg(self) -> Range {
        &Range::ZERO - self
    }
}

impl Mul for &Range {
    type Output = Range;
    fn mul(self, other: Self) -> Range {
        let mut corners =
            [&self.min * &other.min, &self.min * &other.max, &self.max * &other.min, &self.max * &other.max];
        corners.sort_unstable();
        let [min, _, _, max] = corners;
        Range { min, max, frac: self.frac.zip(other.frac).map(|(a, b)| a.saturating_add(b)) }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}]", self.min, self.max)
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} in steps of 2^{}", -self.frac())
    }
}
