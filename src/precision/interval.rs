//! Each operation's range, from its operands' ranges alone.

use dashu_int::IBig;

use super::contract;
use crate::error::Result;
use crate::fixed::{Bounds, Fixed, Format, Range, Rounding};
use crate::ir::Op;

/// The range of an arithmetic operation. It fails only on bounds that hold no step.
pub fn of_op(op: &Op, args: &[&Range]) -> Result<Range> {
    Ok(match *op {
        Op::Const(ref value) => Range::point(value.clone()),
        Op::Add => args[0] + args[1],
        Op::Sub => args[0] - args[1],
        Op::Mul => args[0] * args[1],
        Op::Min => args[0].lesser(args[1]),
        Op::Max => args[0].greater(args[1]),
        Op::Abs => args[0].abs(),
        Op::Shift(places) => args[0].shifted(places),
        Op::And | Op::Or | Op::Xor => bitwise(op, args[0], args[1]),
        Op::Less | Op::Equal => comparison(op, &(args[0] - args[1])),
        Op::Mux => args[1].hull(args[2]),
        Op::Round(frac, mode) => args[0].round(frac, mode),
        Op::Wrap { top, signed } => args[0].wrap(top, signed),
        Op::Remainder => contract::of_remainder(args[0], args[1]),
        Op::Function(ref function, frac, mode) => contract::of_function(function, args, frac, mode),
        Op::Saturate(ref bounds) => args[0].clamp(&limits(bounds, args[0])?),
        Op::Check(ref check) => args[0].clamp(&limits(&check.bounds, args[0])?),
        Op::Delay(_) => args[0].hull(&Range::ZERO),
        _ => unreachable!("{op} is not arithmetic"),
    })
}

/// The least and the greatest value that `bounds` leave to a value of this range.
pub fn limits(bounds: &Bounds, operand: &Range) -> Result<Range> {
    let steps = bounds.steps(bounds.step_for(operand.frac()))?;
    Ok(Range::of([steps.min(), steps.max()]))
}

/// The range of a condition that may be false, true or either.
pub fn truth(may_fail: bool, may_hold: bool) -> Range {
    Range::new((!may_fail).into(), may_hold.into(), 0)
}

/// The range of `a < b` or `a == b`, from that of `a - b`.
pub fn comparison(op: &Op, difference: &Range) -> Range {
    match op {
        Op::Less => truth(!difference.max().is_negative(), difference.min().is_negative()),
        _ => truth(difference.constant() != Some(&Fixed::ZERO), difference.contains(&Fixed::ZERO)),
    }
}

fn bitwise(op: &Op, a: &Range, b: &Range) -> Range {
    let both = a.hull(b);
    if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
        let value = op.apply(|side| [a, b][side]).expect("bitwise operations are pure");
        return Range::point(value).on_step_of(&both);
    }
    let word: Format = both.format();
    let word = word.range();
    let naturals = [a, b].into_iter().filter(|side| !side.min().is_negative());
    let narrowed = match op {
        Op::And => naturals.map(Range::max).min().and_then(|max| word.between(&Fixed::ZERO, max)),
        Op::Or if naturals.count() == 2 => word.between(a.min().max(b.min()), word.max()),
        _ => None,
    };
    narrowed.unwrap_or(word)
}

/// What rounding to `frac` fraction bits can add to a value.
pub fn rounding_error(frac: i32, mode: Rounding) -> Range {
    let (below, above) = match mode {
        Rounding::Floor => (2, 0),
        Rounding::Ceil => (0, 2),
        Rounding::Zero | Rounding::Away => (2, 2),
        _ => (1, 1),
    };
    Range::new(Fixed::from_raw(-below, frac + 1), Fixed::from_raw(above, frac + 1), frac + 1)
}

/// How often a loop runs, from the range of its end.
pub fn trips(end: &Range, step: u64) -> Range {
    let count = |end: &Fixed| {
        let end = end.round(0, Rounding::Ceil).raw(0).max(IBig::ZERO);
        Fixed::from((end + (step - 1)) / step)
    };
    Range::new(count(end.min()), count(end.max()), 0)
}

/// The range of a loop's index.
pub fn index(end: &Range, step: u64) -> Range {
    let last = (trips(end, step).max() - &Fixed::ONE).max(Fixed::ZERO);
    &Range::new(Fixed::ZERO, last, 0) * &Range::point(step.into())
}
