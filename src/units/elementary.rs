//! The transcendental functions. Each reduces its operand to a short range, takes a polynomial
//! there, and undoes the reduction (Muller, Elementary Functions).
//!
//! Each polynomial leaves slack for the errors of its reduction, counted in steps of its result.

use std::f64::consts::LN_2;

use super::circuit::Wire;
use super::curve::{self, Smooth};
use super::divide::long_division;
use super::polynomial::{LEAST_SLACK, VALUE_GUARD};
use super::scale::{normalise, shift_right, stages_of, times};
use crate::fixed::{Fixed, Function, Rounding, half_pi, two_over_pi};
use crate::ir::Op;

fn ln_2(frac: i32) -> Fixed {
    Function::Log.nearest(&2.into(), frac)
}

/// 2^n times 2^t, where n + t = x / ln 2.
pub fn exp(x: Wire<'_>, frac: i32) -> Option<Wire<'_>> {
    // Below this every result is under a quarter of a step.
    let x = clipped(x, Op::Max, -f64::from(frac + 2) * LN_2, Rounding::Floor);
    let log2_e = |frac: i32| Function::Recip.nearest(&ln_2(frac.max(0) + 4), frac);
    let top = (x.range().max() * &log2_e(32)).round(0, Rounding::Ceil).to_i64()? as i32;
    let power = times(x, log2_e, (frac + top + 1).max(2) + 5);
    let whole = power.floor(0);
    let most = whole.range().max().to_i64()? as i32;
    // The power errs by 1/16 of a step, and the slope is below 1.4.
    let fine = (frac + most).max(2);
    let curve = Smooth { function: &Function::Exp, scale: ln_2(fine + VALUE_GUARD), frac: fine };
    let y = curve.estimate(power.below(0), 0.1)? << most;
    Some(shift_right(y, stages_of(-(whole - most)), frac))
}

/// log m + n ln 2, where x = m 2^n.
pub fn log(x: Wire<'_>, frac: i32) -> Option<Wire<'_>> {
    let normal = normalise(x, 1);
    let (mut index, mut exponents) = (x.circuit().constant(Fixed::ZERO), vec![normal.most]);
    for &(bit, places) in &normal.stages {
        index = (index << 1).join(bit);
        exponents = exponents.into_iter().flat_map(|exponent| [exponent, exponent - places]).collect();
    }
    let ln_2 = ln_2(frac + VALUE_GUARD + 12);
    let offsets = exponents.into_iter().map(|n| (&ln_2 * &n.into()).round(frac + 3, Rounding::Even));
    let y = Smooth::plain(&Function::Log, frac).estimate(normal.mantissa, 1.0 / 16.0 + LEAST_SLACK)?;
    Some((y + index.table("log_offset", offsets.collect())).floor(frac))
}

/// The sine, `phase` quarter turns ahead, from that of the first quarter turn.
pub fn sine(x: Wire<'_>, phase: u8, frac: i32) -> Option<Wire<'_>> {
    let coarse = frac.max(0);
    let quarters = times(x, two_over_pi, coarse + 6);
    let quadrant = quarters.floor(0).below(2) + phase;
    let angle = quarters.below(0).flipped_if(quadrant.bit(0), coarse + 6).below(0);
    // The angle errs by 3/64 of a step, and the slope is at most π/2.
    let curve = Smooth { function: &Function::Sin, scale: half_pi(coarse + VALUE_GUARD), frac: coarse };
    Some(curve.estimate(angle, 0.09)?.floor(frac).negated_if(quadrant.bit(1)))
}

/// That of the operand's size, as far as it differs from 1 by 1/64 of a step.
pub fn tanh(x: Wire<'_>, frac: i32) -> Option<Wire<'_>> {
    let size = clipped(x.abs(), Op::Min, f64::from(frac.max(0) + 7) * LN_2 / 2.0, Rounding::Ceil);
    Some(curve::faithful(&Function::Tanh, size, frac)?.negated_if(x.is_negative()))
}

/// The arctangent of the lesser size over the greater, added to or taken from its octant's axis.
pub fn atan2<'a>(y: Wire<'a>, x: Wire<'a>, frac: i32) -> Option<Wire<'a>> {
    let (rise, run, fine) = (y.abs(), x.abs(), frac.max(0) + 4);
    let is_steep = run.op(Op::Less, &[rise]);
    let (lesser, greater) = (is_steep.mux(run, rise), is_steep.mux(rise, run));
    let both = rise.range().greater(&run.range());
    let greater = greater.assume(both.min(), both.max());
    let greater = greater | (greater.is_zero() >> both.frac());
    let ratio = long_division(lesser, greater.assume(&both.step(), &(both.max() + &both.step())), 1, fine).0;
    // The ratio errs by 1/16 of a step, and the axis by 1/32.
    let angle =
        Smooth::plain(&Function::Atan2, frac).estimate(ratio.assume(&Fixed::ZERO, &Fixed::ONE), 0.11)?;

    let (is_below, is_left, last) = (y.is_negative(), x.is_negative(), angle.range().frac().max(frac));
    let half_pi = half_pi(fine + VALUE_GUARD);
    let axes =
        [(0, false), (1, true), (2, true), (1, false), (0, true), (-1, false), (-2, false), (-1, true)];
    let axes = axes.map(|(quarters, is_taken)| {
        // A flipped estimate lies below its true value, by as much as a step and its own last bit.
        let lift = &Fixed::from_raw(u8::from(is_taken), frac) + &Fixed::from_raw(u8::from(is_taken), last);
        &(&half_pi * &quarters.into()).round(fine, Rounding::Even) + &lift
    });
    let axis = (is_below << 2).join(is_left << 1).join(is_steep).table("atan2_axis", axes.into());
    Some((axis + angle.flipped_if(is_below ^ is_left ^ is_steep, last)).floor(frac))
}

/// The `Min` or `Max` of `x` and a limit, which `mode` rounds to a short number.
fn clipped(x: Wire<'_>, op: Op, limit: f64, mode: Rounding) -> Wire<'_> {
    let range = x.range();
    let limit = Fixed::from_f64(limit).unwrap_or_default().round(range.frac().min(2), mode);
    let is_idle = if matches!(op, Op::Min) { *range.max() <= limit } else { *range.min() >= limit };
    if is_idle { x } else { x.op(op, &[x.circuit().constant(limit)]) }
}
