//! Reciprocals, square roots and their reciprocals: a table, and Newton-Raphson steps where they
//! cost less than a longer polynomial.
//!
//! In each step, `s` is the step of the seed, and errors are counted in steps of the result.

use super::circuit::{Signal, Wire};
use super::curve;
use super::scale::{normalise, shift_right};
use crate::fixed::{Fixed, Function, Rounding};
use crate::ir::Op;

/// Below this, a step would not double the bits.
const LEAST_NEWTON_FRAC: i32 = 12;

/// A faithful `function` of `x`, which has one sign.
pub fn power<'a>(function: &Function, x: Wire<'a>, frac: i32) -> Option<Wire<'a>> {
    let stride = if *function == Function::Recip { 1 } else { 2 };
    let normal = normalise(x.abs(), stride);
    let is_zero = normal.mantissa.floor(0).is_zero();
    let mantissa = (normal.mantissa | is_zero).assume(&Fixed::ONE, normal.mantissa.range().max());
    // The greatest result is a function of the mantissa times 2^`scale`. The others are shifted from it.
    let rises = *function == Function::Sqrt;
    let reach: i32 = normal.stages.iter().map(|stage| stage.1).sum();
    let scale = if rises { normal.most } else { reach - normal.most } / stride;
    let stages =
        normal.stages.iter().map(|&(bit, places)| (if rises { bit } else { bit ^ 1 }, places / stride));
    let y = shift_right(of_mantissa(function, mantissa, (frac + scale).max(0))? << scale, stages, frac);
    Some(is_zero.mux(0, y).negated_if(x.is_negative()))
}

/// The square root of `x` rounded by a directed `mode`, from a faithful `root`.
pub fn directed<'a>(x: Wire<'a>, root: Wire<'a>, frac: i32, mode: Rounding) -> Wire<'a> {
    match mode {
        Rounding::Floor | Rounding::Zero => root - (x.op(Op::Less, &[root * root]) >> frac),
        _ => root + ((root * root).op(Op::Less, &[x]) >> frac),
    }
}

/// A faithful `function` of `m`, which lies in [1, 2) for a reciprocal and else in [1, 4).
fn of_mantissa<'a>(function: &Function, m: Wire<'a>, frac: i32) -> Option<Wire<'a>> {
    let newton = || match function {
        _ if frac < LEAST_NEWTON_FRAC => None,
        Function::Sqrt => Some(sqrt_step(m, frac)?.floor(frac).assume(&Fixed::ONE, &2.into())),
        _ => Some(reciprocal_step(function, m, frac)?.floor(frac).assume(&Fixed::ZERO, &Fixed::ONE)),
    };
    m.circuit().cheapest(&[&newton, &|| curve::faithful(function, m, frac)])
}

/// y + y(1 - my) for a reciprocal, and y + y(1 - my²)/2 for that of a root.
fn reciprocal_step<'a>(function: &Function, m: Wire<'a>, frac: i32) -> Option<Wire<'a>> {
    let (seed_frac, fine) = ((frac + 4) / 2, frac + 2);
    let y = of_mantissa(function, m, seed_frac)?;
    // An exact step falls short by less than 2s² or 4s², which is 1/4 or 1/2. The truncations add
    // between -1/2 and 1/4, or between -3/8 and 1/8.
    let (power, halving, residue, lift) =
        if *function == Function::Recip { (y, 0, 3, 6) } else { (y * y, 1, 6, 7) };
    let residue = (1.on(m.circuit()) - m.floor(fine) * power)
        .floor(fine)
        .assume_within(&Fixed::from_raw(residue, seed_frac));
    Some(y.join(Fixed::from_raw(lift, frac + 3)) + ((y * residue) >> halving).floor(fine))
}

/// r + y(m - r²)/2, where y is about the reciprocal of the root and r = my (Karp and Markstein, 1997).
fn sqrt_step(m: Wire<'_>, frac: i32) -> Option<Wire<'_>> {
    let (seed_frac, fine) = ((frac + 7) / 2, frac + 2);
    let y = of_mantissa(&Function::Rsqrt, m, seed_frac)?;
    let root = (m.floor(seed_frac + 2) * y).floor(seed_frac + 2);
    // r errs by less than 4.5s, and so an exact step by less than 15s², which is under 1/4. The
    // truncations add between -1/2 and 0.
    let residue = (m.floor(fine) - root * root).floor(fine).assume_within(&Fixed::from_raw(20, seed_frac));
    Some(root.join(Fixed::from_raw(3, frac + 2)) + ((y * residue) >> 1).floor(fine))
}
