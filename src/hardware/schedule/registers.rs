//! Moves operations to the stages that need the fewest register bits.
//!
//! One quick pass sinks each operation towards its users. A linear program then finds the best stages
//! for all of them together, if the kernel is not too large.

use std::collections::BTreeMap;

use super::Scheduler;
use super::constraints::Edge;
use super::problem::Problem;
use crate::hardware::kernel::Action;
use crate::hardware::timing::Duration;
use crate::ir::Args;
use crate::lower::Id;
use crate::target::Delay;

/// The most constraints that a linear program is worth its time for, and the most nodes that may be
/// visited to find those of timing.
const MOST_CONSTRAINTS: usize = 1 << 17;
const MOST_VISITS: usize = 1 << 20;

impl Scheduler<'_> {
    /// Moves a group as late as its users allow, if its inputs are no wider than its results.
    pub(super) fn sink(&mut self, group: &[Id], interval: u32) {
        let number = self.slots[group[0]].group;
        let is_other = |id: Id| self.slots[id].group != number;
        let (mut slack, mut inputs, mut saved) = (None::<u32>, Args::new(), 0);
        for &id in group {
            let slot = &self.slots[id];
            let ready = if group.len() == 1 { slot.lead() } else { slot.ready() };
            for edge in self.from.at(id).iter().filter(|edge| is_other(edge.to)) {
                let user = &self.slots[edge.to];
                let room = (i64::from(user.stage) - i64::from(slot.stage) - self.gap(edge, interval))
                    .clamp(0, 1 << 30) as u32;
                let overruns = edge.is_data
                    && ready > 0
                    && ready.saturating_add(user.tail + self.haste(edge)) > self.budget;
                slack = Some(room.saturating_sub(overruns.into()).min(slack.unwrap_or(u32::MAX)));
            }
            if self.from.at(id).iter().any(|edge| edge.is_data && is_other(edge.to)) {
                saved += self.weights[id];
            }
            inputs.extend(
                self.into
                    .at(id)
                    .iter()
                    .filter(|edge| edge.is_data && is_other(edge.from))
                    .map(|edge| edge.from),
            );
        }
        inputs.sort_unstable();
        inputs.dedup();
        let spent: u32 = inputs.iter().map(|&id| self.weights[id]).filter(|&bits| bits > 1).sum();
        let moves = if spent <= saved && !group.iter().any(|&id| self.is_exchange(id)) {
            slack.unwrap_or(0)
        } else {
            0
        };
        group.iter().for_each(|&id| self.slots[id].stage += moves);
        for &id in group.iter().rev() {
            let slot = &self.slots[id];
            let is_chained =
                |edge: &&Edge| slot.takes.lag.is_none() && self.slots[edge.to].stage == slot.stage;
            let after =
                self.uses(id).filter(is_chained).map(|edge| self.slots[edge.to].tail + self.haste(edge));
            let after = after.max().unwrap_or(0);
            self.slots[id].tail = slot.takes.delay.saturating_add(after);
        }
    }

    fn is_exchange(&self, id: Id) -> bool {
        self.kernel.graph.cells.get(id).and_then(|cell| cell.effect()).is_some_and(Action::may_wait)
    }

    fn uses(&self, id: Id) -> impl Iterator<Item = &Edge> {
        self.from.at(id).iter().filter(|edge| edge.is_data)
    }

    fn last_use(&self, id: Id) -> Option<u32> {
        self.uses(id).map(|edge| self.slots[edge.to].stage).max()
    }

    pub(super) fn bits(&self) -> u64 {
        let wait = |id: Id| Some(self.last_use(id)? - self.slots[id].stage - self.slots[id].takes.latency);
        self.kernel
            .cells
            .iter()
            .map(|&id| u64::from(self.weights[id]) * u64::from(wait(id).unwrap_or(0)))
            .sum()
    }

    /// The nearest nodes that are too far from `id` to share a stage with it.
    fn out_of_reach(&self, id: Id, effort: &mut usize) -> Option<Vec<Id>> {
        let (mut far, mut starts) = (Vec::new(), BTreeMap::<Id, Delay>::new());
        let mut reached = Some((id, self.slots[id].lead())).filter(|&(_, lead)| lead > 0);
        loop {
            for (edge, ready) in
                reached.take().into_iter().flat_map(|(id, ready)| self.uses(id).map(move |it| (it, ready)))
            {
                let start = starts.entry(edge.to).or_default();
                *start = (ready + self.haste(edge)).max(*start);
            }
            let Some((next, start)) = starts.pop_first() else { break };
            *effort = effort.checked_sub(1)?;
            let Duration { delay, lag, guard, .. } = self.slots[next].takes;
            if delay + guard > 0 && start + delay > self.budget {
                far.push(next);
            } else if lag.is_none() {
                reached = Some((next, start + delay));
            }
        }
        Some(far)
    }

    /// Finds the stages with the fewest register bits, unless the kernel is too large for that.
    pub(super) fn retime(&mut self, interval: u32) -> Option<()> {
        let stages: Vec<u32> = self.slots.iter().map(|slot| slot.stage).collect();
        let last = stages
            .iter()
            .copied()
            .max()
            .filter(|&last| last > 0 && self.from.edges.len() < MOST_CONSTRAINTS)?;
        let weights = self.slots.indices().map(|id| (!self.is_exchange(id)).then_some(0)).collect();
        let edges =
            self.from.edges.iter().map(|edge| (edge.from.index(), edge.to.index(), self.gap(edge, interval)));
        let mut problem = Problem { stages, weights, constraints: edges.collect(), last };
        let mut effort = MOST_VISITS;
        for &id in &self.kernel.cells {
            // Feedback that is too long for the clock stays so.
            let gap = self.slots[id].takes.latency + 1;
            let far = self.out_of_reach(id, &mut effort)?.into_iter();
            let far = far.filter(|&far| self.slots[far].stage >= self.slots[id].stage + gap);
            problem.constraints.extend(far.map(|far| (id.index(), far.index(), i64::from(gap))));
            let (Some(last_use), bits @ 1..) = (self.last_use(id), i64::from(self.weights[id])) else {
                continue;
            };
            let end = match self.uses(id).map(|edge| edge.to).collect::<Args>()[..] {
                [only] => only.index(),
                ref users => {
                    problem
                        .constraints
                        .extend(users.iter().map(|user| (user.index(), problem.stages.len(), 0)));
                    problem.stages.push(last_use);
                    problem.weights.push(Some(0));
                    problem.stages.len() - 1
                }
            };
            for (node, change) in [(id.index(), -bits), (end, bits)] {
                problem.weights[node].iter_mut().for_each(|weight| *weight += change);
            }
        }
        problem.solve();
        self.slots.iter_mut().zip(problem.stages).for_each(|(slot, stage)| slot.stage = stage);
        Some(())
    }
}
