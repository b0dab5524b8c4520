//! The range of a function's result, from its operands' ranges.
//!
//! A unit gives one of the two steps around the true value, so the true range, rounded outwards,
//! holds whatever unit is built. Operands count only where the function is defined: feedback may
//! overshoot on its way to a bound, and `explain` judges the final ranges.

use crate::fixed::{Custom, Fixed, Function, Range, Rounding, two_over_pi};

/// A function of the user's is evaluated at every input, if there are no more than this many.
pub const MOST_SAMPLES: usize = 1 << 20;

pub fn of_function(function: &Function, args: &[&Range], frac: i32, mode: Rounding) -> Range {
    let (first, last) = (args[0], args[args.len() - 1]);
    if matches!(function, Function::Sin | Function::Cos) && first.max() - first.min() > 7.into() {
        return within_one(frac);
    }
    let near_zero = [-&last.step(), Fixed::ZERO, last.step()];
    let mut lasts = vec![last.min(), last.max()];
    lasts.extend(near_zero.iter().filter(|x| last.contains(x)));
    // Between these points each function is monotonic in each operand, but for its peaks.
    let points: Vec<Vec<&Fixed>> = match function.arity() {
        1 => lasts.into_iter().map(|x| vec![x]).collect(),
        _ => lasts.into_iter().flat_map(|x| [vec![first.min(), x], vec![first.max(), x]]).collect(),
    };
    let modes = if *function == Function::Divide { [mode; 2] } else { [Rounding::Floor, Rounding::Ceil] };
    let peaks = match function {
        Function::Sin | Function::Cos => peaks(first, u8::from(*function == Function::Cos), frac),
        Function::Custom(custom) => extremes(custom, first),
        Function::Atan2
            if last.min().is_negative() && first.min().is_negative() && !first.max().is_negative() =>
        {
            let pi = function.at(&[&Fixed::ZERO, last.min()], frac, Rounding::Ceil).unwrap_or_default();
            vec![-&pi, pi]
        }
        _ => Vec::new(),
    };
    let ends = modes.map(|mode| {
        let values = points.iter().filter_map(|point| function.at(point, frac, mode));
        Range::of(&values.chain(peaks.iter().map(|peak| peak.round(frac, mode))).collect::<Vec<_>>())
    });
    Range::new(ends[0].min().clone(), ends[1].max().clone(), frac)
}

/// The range of a sine, a cosine or a hyperbolic tangent, whatever its operand.
pub fn within_one(frac: i32) -> Range {
    let one = Fixed::ONE.round(frac, Rounding::Ceil);
    Range::new(-&one, one, frac)
}

/// The range of a remainder that is never negative.
pub fn of_remainder(dividend: &Range, divisor: &Range) -> Range {
    let both = dividend.hull(divisor);
    let most = (divisor.abs().max() - &both.step()).max(Fixed::ZERO);
    let most = if dividend.min().is_negative() { most } else { most.min(dividend.max().clone()) };
    Range::new(Fixed::ZERO, most, both.frac())
}

/// The values at the peaks of a sine that is `phase` quarter turns ahead.
fn peaks(x: &Range, phase: u8, frac: i32) -> Vec<Fixed> {
    // An end that is put on the wrong side of a peak is so near that its own value rounds out to it.
    let scale = two_over_pi(x.format().top().max(0) + frac.max(0) + 8);
    let [first, last] = [x.min(), x.max()].map(|end| (end * &scale).raw(0) + phase);
    let passes = |quarter: u8| (&first - quarter) >> 2 != (&last - quarter) >> 2;
    [(1, 1), (3, -1)]
        .into_iter()
        .filter(|&(quarter, _)| passes(quarter))
        .map(|(_, peak)| peak.into())
        .collect()
}

/// The least and the greatest finite value that a search finds.
fn extremes(custom: &Custom, x: &Range) -> Vec<Fixed> {
    let [low, high] = [x.min(), x.max()].map(|end| end.to_f64().clamp(f64::MIN / 4.0, f64::MAX / 4.0));
    let step = x.step().to_f64().max(f64::MIN_POSITIVE);
    let count = if (high - low) / step <= MOST_SAMPLES as f64 { MOST_SAMPLES } else { 1 << 14 };
    let found = [-1.0, 1.0].map(|sign| {
        let height =
            |x: f64| Some(sign * (custom.model)(x)).filter(|y| y.is_finite()).unwrap_or(f64::NEG_INFINITY);
        sign * highest(&height, (low, high), step, count)
    });
    found.into_iter().filter_map(Fixed::from_f64).collect()
}

/// Samples `count` even stretches, and then looks closer around each sample that tops its neighbours.
fn highest(height: &dyn Fn(f64) -> f64, (low, high): (f64, f64), step: f64, count: usize) -> f64 {
    let step = step.max(low.abs().max(high.abs()) * f64::EPSILON / 2.0);
    let steps = (high - low) / step;
    if steps <= count as f64 {
        return (0..=steps as usize).map(|n| height(low + n as f64 * step)).fold(f64::NEG_INFINITY, f64::max);
    }
    let place = |n: usize| low + (steps * n.min(count) as f64 / count as f64).round() * step;
    let heights: Vec<f64> = (0..=count).map(|n| height(place(n))).collect();
    let is_top =
        |&n: &usize| (n == 0 || heights[n] > heights[n - 1]) && heights[n] >= heights[count.min(n + 1)];
    let mut tops: Vec<usize> = (0..=count).filter(is_top).collect();
    tops.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
    let closer =
        |&n: &usize| highest(height, (place(n.saturating_sub(1)), place(n + 1)), step, 8).max(heights[n]);
    tops.iter().take(count / 8).map(closer).fold(f64::NEG_INFINITY, f64::max)
}
