//! Exact quotients and remainders. The divisor's range does not hold 0.

use super::circuit::Wire;
use crate::fixed::{Fixed, Function, Rounding};
use crate::ir::Op;

/// `a / b`, correctly rounded.
pub fn quotient<'a>(a: Wire<'a>, b: Wire<'a>, frac: i32, mode: Rounding) -> Wire<'a> {
    // A value rounds as its floor at these bits does, with one more bit that says whether that is all.
    let kept = frac + i32::from(mode.is_nearest());
    let unrounded = match b.range().constant() {
        Some(b) => by_constant(a, b, kept),
        None => {
            let (a, b) = (a.negated_if(b.is_negative()), b.abs());
            let most = [a.range().min(), a.range().max()].map(|end| {
                let most =
                    Function::Divide.at(&[end, b.range().min()], kept, Rounding::Floor).unwrap_or_default();
                if most.is_negative() { &-&most - &Fixed::power_of_two(-kept) } else { most }
            });
            let top = most.iter().filter(|most| !most.is_zero()).map(Fixed::magnitude).max().unwrap_or(-kept);
            let (floor, rest) = long_division(a, b, top, kept);
            match mode {
                Rounding::Floor | Rounding::HalfUp => floor,
                _ => floor.join((rest.is_zero() ^ 1) >> (kept + 1)),
            }
        }
    };
    unrounded.op(Op::Round(frac, mode), &[])
}

/// `a` modulo the size of `b`.
pub fn remainder<'a>(a: Wire<'a>, b: Wire<'a>) -> Wire<'a> {
    let b = b.abs();
    match b.range().constant() {
        Some(divisor) => a - by_constant(a, divisor, 0).floor(0) * b,
        None => long_division(a, b, (a.magnitude() - b.range().min().magnitude() + 1).max(0), 0).1,
    }
}

/// `a / b` rounded down to `frac` fraction bits, and what is left of `a`, by restoring division.
/// `b` is positive, and the quotient lies in [-2^`top`, 2^`top`).
pub fn long_division<'a>(a: Wire<'a>, b: Wire<'a>, top: i32, frac: i32) -> (Wire<'a>, Wire<'a>) {
    let divisor = b.range();
    let (b_frac, most) = (divisor.frac(), divisor.max() - &divisor.step());
    let head = (a >> top).floor(b_frac);
    let sign = head.is_negative();
    let mut rest = sign.mux(head + b, head).assume(&Fixed::ZERO, &most);
    let mut quotient = (sign << top).op(Op::Wrap { top: top + 1, signed: true }, &[]);
    for position in (-frac..top).rev() {
        let trial = (rest << 1).join(a.bit(position - b_frac) >> b_frac);
        let difference = (trial - b).assume_within(divisor.max());
        let is_short = difference.is_negative();
        rest = is_short.mux(trial, difference).assume(&Fixed::ZERO, &most);
        quotient = quotient.join((is_short ^ 1) << position);
    }
    (quotient, (rest >> frac).join(a.below(-frac - b_frac)))
}

/// A value that is `a / b` if that is a multiple of 2^-`frac`, and else lies between the same two
/// multiples. It is a product with the reciprocal (Granlund and Montgomery, 1994).
fn by_constant<'a>(a: Wire<'a>, b: &Fixed, frac: i32) -> Wire<'a> {
    // A quotient that misses a multiple misses it by 2^-`fine` or more.
    let fine = a.range().frac().max(frac + b.frac().unwrap_or(0)) + b.magnitude();
    let is_signed = a.range().min().is_negative();
    let places = fine + a.magnitude() + i32::from(is_signed);
    let reciprocal = Function::Recip.at(&[b], places, Rounding::Ceil).unwrap_or_default();
    let product = a * reciprocal;
    if is_signed { product + Fixed::power_of_two(-fine - 1) } else { product }.floor(fine)
}
