//! The ranges in a recursive filter, from its worst-case peak gains.

use smallvec::smallvec;

use super::analysis::{Analysis, Failure};
use super::feedback::Cycle;
use super::filter::{Factors, Refusal, Wanted};
use super::flow::{FlowId, Kind};
use super::rounder::Rounder;
use crate::fixed::{Function, Interval, Range, Rounding};
use crate::ir::{Design, Op};

/// The multiplications for one filter, and for one that has limits to fall back on.
const BUDGETS: [usize; 2] = [1 << 28, 1 << 23];
/// Those for all filters of a design.
pub const WHOLE_BUDGET: usize = 1 << 31;

impl Analysis {
    /// Evaluates a cycle, if it is a stable linear filter in which no limit is ever reached.
    pub(super) fn recursive(
        &mut self,
        design: &Design,
        cycle: &Cycle<'_>,
    ) -> Result<Result<(), Refusal>, Failure> {
        let has = |is: fn(&Op) -> bool| {
            cycle.nodes.iter().any(|&id| matches!(&self.graph.nodes[id].kind, Kind::Op(op) if is(op)))
        };
        let has_limits = has(|op| matches!(op, Op::Saturate(_) | Op::Check(_) | Op::Wrap { .. }));
        if !has(|op| matches!(op, Op::Round(..) | Op::Function(..)))
            || (has_limits && cycle.carries.len() < 2)
        {
            return Ok(Err(Refusal::NotLinear));
        }
        let allowed = BUDGETS[usize::from(has_limits)].min(self.gain_budget);
        let mut budget = allowed;
        let factors = |id: FlowId| self.factors(id, cycle.nodes);
        let filter =
            self.filter(design, Wanted { nodes: cycle.nodes, factors: &factors, budget: &mut budget });
        self.gain_budget -= allowed - budget;
        let filter = match filter {
            Ok(filter) => filter,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let range = |id: FlowId| self.ranges[id].as_ref().map_or(Interval::ZERO, Interval::from);
        let bounds = filter.bounds(cycle.nodes[0], |id| match self.graph.nodes[id].kind {
            _ if filter.starts_at(id) => range(id),
            Kind::Carry(..) => range(self.graph.nodes[id].inputs[0]),
            Kind::Op(Op::Round(frac, mode) | Op::Function(_, frac, mode)) => {
                Rounder::new(frac, mode, None).error(Interval::ALL)
            }
            _ => Interval::ZERO,
        });
        let Some(ceilings) = bounds.into_iter().map(|(id, bound)| Some((id, bound.exactly()?))).collect()
        else {
            return Ok(Err(Refusal::Unstable));
        };
        self.ceilings = ceilings;
        let settled = self.settle(design, cycle);
        self.ceilings.clear();
        settled?;
        Ok(if cycle.nodes.iter().all(|&id| self.kept_its_operand(id)) {
            Ok(())
        } else {
            Err(Refusal::NotLinear)
        })
    }

    /// Gives each carry its ceiling, and goes round until the steps are fine enough.
    fn settle(&mut self, design: &Design, cycle: &Cycle<'_>) -> Result<(), Failure> {
        let ceilings: Vec<Range> =
            cycle.carries.iter().map(|&it| self.ceilings[&self.stored_in(it)].clone()).collect();
        self.enter(design, cycle)?;
        while self.round(design, cycle, |place, now, incoming| {
            let (both, ceiling) = (now.hull(&incoming), &ceilings[place]);
            let [min, max] = [ceiling.min(), ceiling.max()].map(|end| end.round(both.frac(), Rounding::Zero));
            if both == Range::ZERO { both } else { both.hull(&Range::new(min, max, both.frac())) }
        })? {}
        Ok(())
    }

    /// A limit within the cycle is taken never to be reached, which is then checked.
    fn factors(&self, id: FlowId, cycle: &[FlowId]) -> Factors {
        let (node, one) = (&self.graph.nodes[id], Some(Interval::ONE));
        let constant = |n: usize| {
            let range = self.ranges[node.inputs[n]]
                .as_ref()
                .filter(|_| cycle.binary_search(&node.inputs[n]).is_err())?;
            range.constant().map(Interval::from)
        };
        match node.kind {
            Kind::Op(Op::Add) => smallvec![one, one],
            Kind::Op(Op::Sub) => smallvec![one, Some(-Interval::ONE)],
            Kind::Op(Op::Mul) => smallvec![constant(1), constant(0).filter(|_| constant(1).is_none())],
            Kind::Op(Op::Shift(places)) => smallvec![Some(Interval::power_of_two(places))],
            Kind::Op(Op::Function(Function::Divide, ..)) => {
                smallvec![constant(1).map(|by| Interval::ONE / by)]
            }
            Kind::Copy | Kind::Op(Op::Round(..)) => smallvec![one],
            Kind::Op(Op::Saturate(_) | Op::Check(_) | Op::Wrap { .. }) => {
                smallvec![one.filter(|_| cycle.binary_search(&id).is_ok() || self.kept_its_operand(id))]
            }
            _ => Factors::new(),
        }
    }
}
