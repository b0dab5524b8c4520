//! The built-in functions as curves, whose polynomials' errors are proven from their derivatives.

use std::f64::consts::{FRAC_PI_2, LOG2_E};

use super::circuit::{LOGIC_WORDS, Wire};
use super::polynomial::{self, Curve, Goal, LEAST_SLACK, VALUE_GUARD, chebyshev};
use super::segments::Segment;
use crate::fixed::{Fixed, Function, Range, Rounding};
use crate::ir::Op;
use crate::precision::range_of_op;

const MOST_DEGREE: usize = 64;

/// `function` of `scale` times the input. An arctangent's second operand is 1.
pub struct Smooth<'f> {
    pub function: &'f Function,
    pub scale: Fixed,
    pub frac: i32,
}

/// A faithful result from polynomials alone.
pub fn faithful<'a>(function: &Function, x: Wire<'a>, frac: i32) -> Option<Wire<'a>> {
    let curve = Smooth::plain(function, frac);
    let range = curve.range(&x.range());
    Some(curve.estimate(x, LEAST_SLACK)?.floor(frac).assume(range.min(), range.max()))
}

impl<'f> Smooth<'f> {
    pub fn plain(function: &'f Function, frac: i32) -> Self {
        Self { function, scale: Fixed::ONE, frac }
    }

    /// A value above the curve by more than `slack` steps, and by less than 1 minus that.
    pub fn estimate<'a>(&self, x: Wire<'a>, slack: f64) -> Option<Wire<'a>> {
        let (name, bits) = (self.function.to_string(), self.range(&x.range()).format().bits);
        let goal =
            Goal { name, frac: self.frac, bits, slack, most_segments: LOGIC_WORDS, most_degree: MOST_DEGREE };
        polynomial::estimate(self, x, &goal)
    }

    fn range(&self, x: &Range) -> Range {
        let args = [&(x * &Range::point(self.scale.clone())), &Range::point(Fixed::ONE)];
        let op = Op::Function(self.function.clone(), self.frac, Rounding::Even);
        range_of_op(&op, &args[..self.function.arity()]).expect("a function has no bounds")
    }

    /// The logarithm to base 2 of a bound on the `n`-th derivative over n!, from `low` to `high`.
    fn taylor(&self, n: usize, low: &Fixed, high: &Fixed) -> f64 {
        let (order, nearest) = (n as f64, (&Fixed::ZERO).clamp(low, high).abs());
        let sum = |term: &dyn Fn(f64) -> f64| (1..=n).map(|k| term(k as f64).abs().log2()).sum::<f64>();
        let power = |power: f64| sum(&|k| (power + 1.0 - k) / k) + (power - order) * nearest.log2();
        match self.function {
            Function::Recip => power(-1.0),
            Function::Sqrt => power(0.5),
            Function::Rsqrt => power(-0.5),
            Function::Log => -order.log2() - order * nearest.log2(),
            Function::Exp => high.to_f64() * LOG2_E - sum(&|k| k),
            Function::Atan2 => -order.log2(),
            // The sum over its poles, at the odd multiples of iπ/2.
            Function::Tanh => {
                (1.0 - order) * nearest.to_f64().hypot(FRAC_PI_2).log2() - nearest.log2().max(0.0)
            }
            Function::Sin | Function::Cos => -sum(&|k| k),
            other => unreachable!("{other} is not a smooth curve"),
        }
    }
}

impl Curve for Smooth<'_> {
    fn value(&self, x: &Fixed) -> Fixed {
        self.function.nearest(&(x * &self.scale), self.frac + VALUE_GUARD)
    }

    fn nodes(&self, segment: &Segment, degree: usize) -> Vec<Fixed> {
        chebyshev(segment.centre(), Fixed::power_of_two(segment.width - 1), degree).collect()
    }

    fn error(&self, segment: &Segment, degree: usize, _: f64) -> f64 {
        let low = &segment.start * &self.scale;
        let high = &low + &self.scale.shifted(segment.width);
        let reach = f64::from(segment.width - 1) + self.scale.log2();
        let bound = self.taylor(degree + 1, &low, &high) + (degree + 1) as f64 * reach - degree as f64;
        // The nodes and this bound are themselves rounded.
        1.01 * (bound + f64::from(self.frac)).exp2()
    }
}
