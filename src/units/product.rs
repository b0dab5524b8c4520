//! A product without the partial products that lie far below its step, which are nearly half of them.
//!
//! Pairs of one factor's bits are recoded as digits from -1 to 2, so each bit of a row is one lookup table.

use super::circuit::Wire;
use crate::fixed::{Fixed, Rounding};
use crate::ir::Op;

/// The rows for a factor of this many bits, and the fraction bits beyond the result's that they keep.
pub fn rows_and_guard_bits(bits: u32) -> (i32, i32) {
    let rows = bits / 2 + 1;
    (rows as i32, rows.ilog2() as i32 + 1)
}

/// `a * b`, faithful at `frac` fraction bits.
pub fn faithful<'a>(a: Wire<'a>, b: Wire<'a>, frac: i32) -> Wire<'a> {
    let (a, b) = if a.bits() < b.bits() { (b, a) } else { (a, b) };
    let ((rows, guard_bits), a_frac, b_frac) =
        (rows_and_guard_bits(b.bits()), a.range().frac(), b.range().frac());
    let kept = frac + guard_bits;
    if kept + 2 >= a_frac + b_frac || b.range().constant().is_some() {
        return (a * b).op(Op::Round(frac, Rounding::Floor), &[]);
    }
    let positions = (0..rows).map(|row| 2 * row - b_frac);
    let recoded =
        b + positions.clone().fold(Fixed::ZERO, |ones, position| &ones + &Fixed::power_of_two(position));
    let (mut terms, mut owed, mut shortfall) = (Vec::new(), None, Fixed::ZERO);
    for position in positions {
        let (low, high, step) =
            (recoded.bit(position), recoded.bit(position + 1), kept.min(a_frac - position));
        let (once, twice) = ((a << position).floor(step), (a << (position + 1)).floor(step));
        let row = high.mux(low.mux(twice, once), low.mux(0, once.flipped(step)));
        terms.push(owed.take().map_or(row, |one| row.join(one)));
        // A flipped row lacks one step. The next row has room for it, unless that is cut short as well.
        if a_frac - position > kept {
            shortfall = &shortfall + &Fixed::power_of_two(-kept);
        } else {
            owed = Some(((low | high) ^ 1) >> step);
        }
    }
    // What the rows may lack in all is less than a step of the result, so the estimate errs upwards by less.
    terms[0] = terms[0] + shortfall;
    let estimate = terms.into_iter().chain(owed).reduce(|sum, term| sum + term);
    estimate.expect("there is a row").floor(frac)
}
