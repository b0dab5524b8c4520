//! The ideal design: the one that was written, with so many bits that its own rounding does not show.

use rustc_hash::FxHashMap;

use super::trap::{Trap, TrapKind};
use crate::accuracy::ideal_limits;
use crate::error::Error;
use crate::fixed::{Fixed, Function, MAX_BITS, Rounding};
use crate::ir::{Design, Op, Purpose, Set, ValueId};

/// The fraction bits beyond those of the finest rounding that is being judged.
const EXTRA_BITS: i32 = 96;

pub struct Unrounded<'a> {
    pub design: &'a Design,
    frac: i32,
    limits: FxHashMap<ValueId, [Fixed; 2]>,
    /// A function that is rounded stands twice, and its first form is not used.
    is_used: Set,
}

impl<'a> Unrounded<'a> {
    /// `exact_limits` gives those of each saturation whose operand has no error.
    pub fn new(
        design: &'a Design,
        finest: i32,
        exact_limits: impl Fn(ValueId) -> Option<[Fixed; 2]>,
    ) -> Self {
        let (frac, is_discrete) = (finest.max(32) + EXTRA_BITS, design.discrete_values());
        let limits = design.nodes.iter_enumerated().filter_map(|(id, node)| {
            let Op::Saturate(bounds) = &node.op else { return None };
            let ideal = || ideal_limits(bounds, is_discrete[id]).map(|end| end.round(frac, Rounding::Even));
            Some((id, exact_limits(id).unwrap_or_else(ideal)))
        });
        let mut is_used = Set::from(vec![false; design.nodes.len()]);
        design.nodes.iter().flat_map(|node| &node.args).for_each(|&arg| is_used[arg] = true);
        Self { design, frac, limits: limits.collect(), is_used }
    }

    /// A difference below this may be this design's own.
    pub fn noise(&self) -> Fixed {
        Fixed::power_of_two(EXTRA_BITS / 4 - self.frac)
    }

    /// Each constant that has no binary form.
    pub(super) fn constants(&self) -> impl Iterator<Item = (ValueId, Fixed)> + '_ {
        self.design.nodes.iter_enumerated().filter_map(|(id, node)| match &node.op {
            Op::Inexact(value) => Some((id, value.round(2 * self.frac, Rounding::Even))),
            _ => None,
        })
    }

    /// `None` for an operation that is the same in every design.
    pub(super) fn evaluate<'v>(
        &self,
        id: ValueId,
        arg: impl Fn(usize) -> &'v Fixed,
    ) -> Option<Result<Fixed, Trap>> {
        let (node, is_meant) = (&self.design.nodes[id], self.design.meant_roundings.contains(&id));
        let at = |function: &Function, frac: i32, mode: Rounding| {
            let first =
                if *function == Function::Sqrt { arg(0).max(&Fixed::ZERO).clone() } else { arg(0).clone() };
            function.at(&[&first, arg(node.args.len() - 1)][..node.args.len()], frac, mode)
        };
        let result = match &node.op {
            Op::Round(..) if !is_meant => Some(arg(0).round(self.frac, Rounding::Even)),
            Op::Mul | Op::Shift(_) => {
                node.op.apply(&arg).map(|value| value.round(2 * self.frac, Rounding::Even))
            }
            Op::Remainder => node.op.apply(&arg),
            Op::Function(function, frac, mode) if is_meant => at(function, *frac, *mode),
            Op::Unrounded(_) if !self.is_used[id] => Some(Fixed::ZERO),
            Op::Function(function, ..) | Op::Unrounded(function) => at(function, self.frac, Rounding::Even),
            Op::Saturate(_) => Some(arg(0).max(&self.limits[&id][0]).min(&self.limits[&id][1]).clone()),
            Op::Check(check) if !matches!(check.purpose, Purpose::Subscript(_)) => Some(arg(0).clone()),
            _ => return None,
        };
        let complaint = |what: &str| Trap {
            error: Error::new(format!("on the sample data, this value {what}")).at(node.site),
            kind: TrapKind::Unseen,
        };
        Some(match result {
            None => Err(complaint("is not defined")),
            Some(value) if value.magnitude() > MAX_BITS => Err(complaint("grows without bound")),
            Some(value) => Ok(value),
        })
    }
}
