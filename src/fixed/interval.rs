//! Intervals of doubles. Every operation rounds outward, and is exact where a double can be.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Fixed, Range, Real, Rounding};

/// A power of two further from 1 than this is only enclosed.
const FAR: i32 = 900;
const TINY: f64 = 1e-280;

/// The real numbers from `lo` to `hi`. An end may be infinite, on its own side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    pub lo: f64,
    pub hi: f64,
}

impl Interval {
    pub const ZERO: Self = Self::point(0.0);
    pub const ONE: Self = Self::point(1.0);
    pub const UNIT: Self = Self::new(0.0, 1.0);
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn new(lo: f64, hi: f64) -> Self {
        Self { lo, hi }
    }

    pub const fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    pub const fn within(size: f64) -> Self {
        Self::new(-size, size)
    }

    pub fn power_of_two(exponent: i32) -> Self {
        let exact = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
        match exponent {
            ..-900 => Self::new(0.0, exact(-FAR)),
            901.. => Self::new(exact(FAR), f64::INFINITY),
            _ => Self::point(exact(exponent)),
        }
    }

    /// The ends as exact numbers, unless one is infinite.
    pub fn exactly(self) -> Option<Range> {
        Some(Range::of(&[Fixed::from_f64(self.lo)?, Fixed::from_f64(self.hi)?]))
    }

    pub fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    pub fn is_finite(self) -> bool {
        self.size().is_finite()
    }

    /// The greatest distance from zero.
    pub fn size(self) -> f64 {
        self.hi.max(-self.lo).abs()
    }

    pub fn width(self) -> f64 {
        self.hi - self.lo
    }

    /// About the middle.
    pub fn middle(self) -> f64 {
        (self.lo.max(f64::MIN) / 2.0 + self.hi.min(f64::MAX) / 2.0).clamp(self.lo, self.hi)
    }

    pub fn contains(self, value: f64) -> bool {
        self.lo <= value && value <= self.hi
    }

    pub fn covers(self, other: Self) -> bool {
        self.lo <= other.lo && other.hi <= self.hi
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    /// What is in both. If nothing is, the case cannot arise, and this stands for it.
    pub fn meet(self, other: Self) -> Self {
        let both = Self::new(self.lo.max(other.lo), self.hi.min(other.hi));
        if both.lo <= both.hi { both } else { self }
    }

    pub fn lesser(self, other: Self) -> Self {
        Self::new(self.lo.min(other.lo), self.hi.min(other.hi))
    }

    pub fn greater(self, other: Self) -> Self {
        -(-self).lesser(-other)
    }

    pub fn abs(self) -> Self {
        Self::new(self.lo.max(-self.hi).max(0.0), self.size())
    }

    pub fn squared(self) -> Self {
        (self.abs() * self.abs()).greater(Self::ZERO)
    }

    /// Each of these numbers, at `frac` fraction bits.
    pub fn round(self, frac: i32, mode: Rounding) -> Self {
        let error = Self::within(Self::power_of_two(-frac).hi);
        let ends = rounded(self.lo, frac, mode).zip(rounded(self.hi, frac, mode));
        ends.map_or_else(|| self + error, |(lo, hi)| Self::new(lo, hi))
    }

    /// Those of these numbers that have `frac` fraction bits.
    pub fn on_step(self, frac: i32) -> Self {
        let ends = rounded(self.lo, frac, Rounding::Ceil).zip(rounded(self.hi, frac, Rounding::Floor));
        ends.map_or(self, |(lo, hi)| self.meet(Self::new(lo, hi)))
    }
}

/// `None` if doubles cannot count such steps.
#[inline]
fn rounded(value: f64, frac: i32, mode: Rounding) -> Option<f64> {
    (frac.abs() <= FAR).then_some(())?;
    let steps = value * Interval::power_of_two(frac).lo;
    if value == 0.0 || steps.abs() >= (1u64 << 52) as f64 {
        return Some(value);
    }
    // What underflows must still lie off the step.
    let steps = if steps.abs() < TINY { TINY.copysign(value) } else { steps };
    let lower = steps as i64 - i64::from(steps < steps as i64 as f64);
    if lower as f64 == steps {
        return Some(value);
    }
    let up = mode.goes_up(steps.total_cmp(&(lower as f64 + 0.5)), lower < 0, lower & 1 == 1);
    Some((lower + i64::from(up)) as f64 * Interval::power_of_two(-frac).lo)
}

#[inline]
fn sum_down(a: f64, b: f64) -> f64 {
    // This is exactly what the sum lost (Knuth's TwoSum), or NaN if it is infinite.
    let sum = a + b;
    let part = sum - a;
    let lost = (a - (sum - part)) + (b - part);
    if lost >= 0.0 { sum } else { sum.next_down() }
}

#[inline]
fn is_exact_product(a: f64, b: f64) -> bool {
    let [a_zeros, b_zeros] = [a, b].map(|factor| (factor.to_bits() | 1 << 52).trailing_zeros());
    (a * b).is_normal() && (a_zeros + b_zeros > 52 || a_zeros.max(b_zeros) == 52)
}

#[inline]
fn product_down(a: f64, b: f64) -> f64 {
    match a * b {
        _ if a == 0.0 || b == 0.0 => 0.0,
        product if is_exact_product(a, b) => product,
        product => product.next_down(),
    }
}

/// `b` is positive.
fn quotient_down(a: f64, b: f64) -> f64 {
    match a / b {
        _ if a == 0.0 => 0.0,
        quotient if is_exact_product(quotient, b) && quotient * b == a => quotient,
        quotient => quotient.next_down(),
    }
}

impl Add for Interval {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(sum_down(self.lo, other.lo), -sum_down(-self.hi, -other.hi))
    }
}

impl Neg for Interval {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.hi, -self.lo)
    }
}

impl Sub for Interval {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        let least = |a: Self| {
            let times = |end: f64| product_down(end, if end < 0.0 { other.hi } else { other.lo });
            match other {
                _ if other.lo >= 0.0 => times(a.lo),
                _ if other.hi <= 0.0 => times(a.hi),
                _ => times(a.lo).min(times(a.hi)),
            }
        };
        Self::new(least(self), -least(-self))
    }
}

impl Div for Interval {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        if other.contains(0.0) {
            return Self::ALL;
        }
        let (top, by) = if other.lo > 0.0 { (self, other) } else { (-self, -other) };
        let least = |end: f64| quotient_down(end, if end < 0.0 { by.lo } else { by.hi });
        Self::new(least(top.lo), -least(-top.hi))
    }
}

impl std::iter::Sum for Interval {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl From<&Fixed> for Interval {
    fn from(value: &Fixed) -> Self {
        let magnitude = value.magnitude();
        let end = |mode| value.shifted(-magnitude).round(53, mode).to_f64();
        Self::new(end(Rounding::Floor), end(Rounding::Ceil)) * Self::power_of_two(magnitude)
    }
}

impl From<&Real> for Interval {
    fn from(value: &Real) -> Self {
        let (numerator, denominator) = value.as_fraction();
        let frac = 64 + denominator.magnitude() - numerator.magnitude();
        Self::from(&value.round(frac, Rounding::Floor)).hull((&value.round(frac, Rounding::Ceil)).into())
    }
}

impl From<&Range> for Interval {
    fn from(range: &Range) -> Self {
        Self::from(range.min()).hull(range.max().into())
    }
}

#[test]
fn operations_enclose_exact_arithmetic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = || {
        let (bits, reach) = (rng.u32(0..54), [4, 60, 960][rng.usize(..3)]);
        Fixed::from_raw(rng.i64(-1 << bits..=1 << bits), rng.i32(-reach..reach))
    };
    let holds = |interval: Interval, value: Real| {
        let [lo, hi] = [interval.lo, interval.hi].map(|end| Fixed::from_f64(end).map(Real::from));
        assert!(interval.lo < f64::INFINITY && interval.hi > f64::NEG_INFINITY, "{interval:?}");
        assert!(
            lo.is_none_or(|lo| lo <= value) && hi.is_none_or(|hi| value <= hi),
            "{value} in {interval:?}"
        );
    };
    for round in 0..20_000 {
        let [a, b, other_a, other_b, frac] = [(); 5].map(|()| draw());
        let [x, y] = [(&a, &other_a), (&b, &other_b)]
            .map(|(own, other)| Interval::from(own).hull(if round % 2 == 0 { own } else { other }.into()));
        let (frac, mode) = (frac.frac().unwrap_or(0), Rounding::all()[round % 10]);
        holds(x + y, (&a + &b).into());
        holds(x - y, (&a - &b).into());
        holds(x * y, (&a * &b).into());
        holds(x.squared(), (&a * &a).into());
        holds(x.round(frac, mode), a.round(frac, mode).into());
        holds(x.on_step(a.frac().unwrap_or(0)), a.clone().into());
        for quotient in Real::from(a).checked_div(&b.into()).into_iter() {
            holds((&quotient).into(), quotient.clone());
            holds(x / y, quotient);
        }
    }
}
