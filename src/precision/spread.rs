//! A value beside the ideal one that it stands for, and how their difference spreads to a result.
//!
//! The error of a result is written as slopes times the operands' errors, plus the operation's own.
//! The slopes hold between the two values, so this is exact to all orders, and not only to the first.

use crate::fixed::Interval;

#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    pub actual: Interval,
    pub ideal: Interval,
    /// The actual value less the ideal one.
    pub error: Interval,
}

impl Value {
    pub const UNKNOWN: Self = Self { actual: Interval::ALL, ideal: Interval::ALL, error: Interval::ALL };

    pub fn new(actual: Interval, error: Interval) -> Self {
        Self { actual, ideal: actual - error, error }
    }

    /// Each of the three, as far as the other two allow.
    pub fn narrowed(self) -> Self {
        let error = self.error.meet(self.actual - self.ideal);
        Self {
            actual: self.actual.meet(self.ideal + error),
            ideal: self.ideal.meet(self.actual - error),
            error,
        }
    }
}

/// How a result's error follows from its operands'.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    pub slopes: [Interval; 3],
    pub own: Interval,
    pub mix: Mix,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mix {
    /// Each operand's error counts, by its slope.
    #[default]
    Sum,
    /// Only one of them does, or else `own`.
    Either,
    /// The error is all in `own`. The slopes are only a guide to where it comes from.
    Jump,
}

impl Spread {
    pub fn new(mix: Mix, given: &[Interval], own: Interval) -> Self {
        Self { slopes: std::array::from_fn(|n| given.get(n).copied().unwrap_or_default()), own, mix }
    }

    pub fn sum(slopes: &[Interval]) -> Self {
        Self::new(Mix::Sum, slopes, Interval::ZERO)
    }

    #[inline]
    pub fn error(&self, of_operand: impl Fn(usize) -> Interval) -> Interval {
        let terms =
            (0..3).filter(|&n| !self.slopes[n].is_zero()).map(|n| scaled(of_operand(n), self.slopes[n]));
        match self.mix {
            Mix::Sum => terms.fold(self.own, |sum, term| sum + term),
            Mix::Either => terms.fold(self.own, Interval::hull),
            Mix::Jump => self.own,
        }
    }
}

/// Most slopes are 1.
#[inline]
pub fn scaled(value: Interval, slope: Interval) -> Interval {
    if slope == Interval::ONE { value } else { value * slope }
}
