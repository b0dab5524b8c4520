//! What a condition tells about other values, where it is known to hold or to fail.

use super::analysis::{Analysis, SMALL_FORM};
use super::flow::{FlowId, Kind};
use super::interval;
use super::linear::Form;
use crate::fixed::{Fixed, Range};
use crate::ir::Op;

/// Each fact is tried on each operand, so only the innermost few are kept.
const MOST_FACTS: usize = 12;

/// A comparison's outcome, as a range for the difference of its sides.
#[derive(Clone)]
pub struct Fact {
    /// Each side, and the range that the outcome leaves to it.
    sides: [(FlowId, Range); 2],
    difference: Range,
    form: Option<Form>,
}

impl Analysis {
    /// What follows from `condition` being `holds`, before the `outer` facts.
    pub fn facts(&self, condition: FlowId, holds: bool, outer: &[Fact]) -> Vec<Fact> {
        let mut facts = Vec::new();
        let mut pending = vec![(condition, holds)];
        for _ in 0..4 * MOST_FACTS {
            let Some((condition, holds)) = pending.pop() else { break };
            let node = &self.graph.nodes[condition];
            let is_true =
                |id: FlowId| matches!(&self.graph.nodes[id].kind, Kind::Op(Op::Const(one)) if *one == 1);
            match (&node.kind, &node.inputs[..]) {
                (Kind::Op(Op::Xor), &[inner, one]) if is_true(one) => pending.push((inner, !holds)),
                (Kind::Op(Op::And), &[a, b]) if holds => pending.extend([(a, true), (b, true)]),
                (Kind::Op(Op::Or), &[a, b]) if !holds => pending.extend([(a, false), (b, false)]),
                (Kind::Op(op @ (Op::Less | Op::Equal)), &[a, b]) => {
                    facts.extend(self.outcome(op, a, b, holds));
                    // What is below the lesser of two values is below each.
                    if holds && matches!((op, &self.graph.nodes[b].kind), (Op::Less, Kind::Op(Op::Min))) {
                        facts.extend(
                            self.graph.nodes[b]
                                .inputs
                                .iter()
                                .filter_map(|&side| self.outcome(op, a, side, true)),
                        );
                    }
                }
                _ => {}
            }
        }
        facts.into_iter().chain(outer.iter().cloned()).take(MOST_FACTS).collect()
    }

    fn outcome(&self, op: &Op, a: FlowId, b: FlowId, holds: bool) -> Option<Fact> {
        let (left, right) = (self.ranges[a].as_ref()?, self.ranges[b].as_ref()?);
        let (all, form) = self.difference(a, b, left - right);
        let (zero, step) = (&Fixed::ZERO, &all.step());
        let difference = match (op, holds) {
            (Op::Less, true) => all.between(all.min(), &-step),
            (Op::Less, false) => all.between(zero, all.max()),
            (_, true) => all.between(zero, zero),
            (_, false) if all.min().is_zero() => all.between(step, all.max()),
            (_, false) if all.max().is_zero() => all.between(all.min(), &-step),
            (_, false) => None,
        }?;
        Some(Fact { sides: [(a, right + &difference), (b, left - &difference)], difference, form })
    }

    /// The range of `a - b`, given its plain interval, and its form if that is small.
    pub fn difference(&self, a: FlowId, b: FlowId, interval: Range) -> (Range, Option<Form>) {
        let [a, b] = [a, b].map(|side| self.small_form(side));
        let form = a.plus(&-&Fixed::ONE, &b);
        (interval.tightened(&self.range_of_form(&form)), Some(form).filter(|form| form.size() <= SMALL_FORM))
    }

    /// The range of `value` wherever `facts` are true.
    pub fn refined(&self, value: FlowId, facts: &[Fact]) -> Option<Range> {
        let mut range = self.ranges[value].clone()?;
        if facts.is_empty() || range.constant().is_some() {
            return Some(range);
        }
        let form = self.small_form(value);
        for fact in facts {
            for (_, allowed) in fact.sides.iter().filter(|(side, _)| *side == value) {
                range = range.tightened(allowed);
            }
            if let Some(known) = &fact.form
                && let Some(factor) = form.multiple_of(known)
            {
                let rest = self.range_of_form(&form.plus(&-&factor, known));
                range = range.tightened(&(&rest + &(&fact.difference * &Range::point(factor))));
            }
        }
        Some(range)
    }

    /// The range of a guard: whether the arm may run.
    pub fn reachability(&self, guard: FlowId, holds: bool) -> Range {
        let node = &self.graph.nodes[guard];
        let possible =
            self.ranges[node.inputs[0]].as_ref().is_some_and(|range| range.contains(&holds.into()));
        interval::truth(true, possible && self.may_run(guard))
    }

    /// Whether the arms around a node may all be taken.
    pub fn may_run(&self, id: FlowId) -> bool {
        let guard = self.graph.nodes[id].guard;
        guard.is_none_or(|guard| self.ranges[guard].as_ref().is_some_and(|range| !range.max().is_zero()))
    }
}
