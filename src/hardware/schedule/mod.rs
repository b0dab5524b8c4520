//! Gives each operation of a kernel its stage, and the kernel its initiation interval.
//!
//! The interval is the least that every cycle of constraints allows. Operations go as early as the
//! clock lets them, and then move later wherever that saves register bits.

mod closure;
mod constraints;
mod problem;
mod registers;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use self::constraints::{Constraints, Edge};
use super::Options;
use super::kernel::{Action, Kernel};
use super::tasks::Resource;
use super::timing::{Duration, Place, duration, weights};
use crate::ir::{Args, Schedule};
use crate::lower::{Id, Program};
use crate::target::Delay;

/// A scheduled kernel.
pub struct Pipeline {
    pub kernel: Kernel,
    pub stages: IndexVec<Id, u32>,
    /// The registers within each cell.
    pub latencies: IndexVec<Id, u32>,
    /// The pushes that wait for room at an earlier stage than their own, with that stage.
    pub early: FxHashMap<Id, u32>,
    /// About how many bits lie between the stages.
    pub bits: u64,
    /// The number of stages.
    pub depth: u32,
    /// The cycles from one step to the next.
    pub interval: u32,
    /// What keeps the interval above 1, and an operation that uses it.
    pub limit: Option<(Resource, Id)>,
}

pub fn schedule(kernel: Kernel, program: &Program, options: Options) -> Pipeline {
    let (mut scheduler, fabric, period) =
        (Scheduler::new(&kernel, program, options), options.fabric(), options.period);
    let needs = |id: usize| scheduler.into.at(Id::new(id)).iter().map(|edge| edge.from.index());
    let groups = crate::order::components(scheduler.slots.len(), needs);
    let is_live = |group: &&[u32]| {
        !scheduler.into.at(Id::from_raw(group[0])).is_empty()
            || !scheduler.from.at(Id::from_raw(group[0])).is_empty()
    };
    let groups: Vec<Args> = groups.iter().filter(is_live).map(|group| scheduler.in_order(group)).collect();
    for (number, group) in groups.iter().enumerate() {
        group.iter().for_each(|&id| scheduler.slots[id].group = number);
    }
    // Within feedback a product takes cycles only if the clock needs that, and it helps.
    let needs_cycles = period.is_some()
        && fabric.device.target.is_some()
        && fabric.budget < fabric.device.timing().multiplier;
    for &id in &kernel.cells {
        let is_stored = |edge: &Edge| {
            !edge.is_data
                || matches!(kernel.graph[edge.to].effect(), Some(Action::Set(_)) if kernel.graph[edge.to].args[0] != id)
        };
        let is_only_stored = scheduler.from.at(id).iter().all(is_stored);
        let is_alone = groups.get(scheduler.slots[id].group).is_none_or(|group| group.len() == 1);
        scheduler.slots[id].takes = duration(
            &kernel,
            program,
            options,
            id,
            Place { may_take_cycles: is_alone || needs_cycles, is_only_stored },
        );
    }

    let (mut interval, mut limit) = (1, None);
    for group in groups.iter().filter(|group| group.len() > 1) {
        let least = scheduler.least_interval(group, interval, period.is_some());
        if least > interval {
            let access = |&id: &Id| Some((kernel.graph.cells.get(id)?.effect()?.access()?, id));
            let culprit = group
                .iter()
                .filter_map(access)
                .max_by_key(|&((resource, writes), _)| (!matches!(resource, Resource::Register(_)), writes));
            (interval, limit) = (least, culprit.map(|((resource, _), id)| (resource, id)));
        }
    }
    for group in &groups {
        let is_timed = group.len() == 1 || scheduler.fits(group, interval, true);
        scheduler.place(group, interval, is_timed, true);
    }
    groups.iter().rev().for_each(|group| scheduler.sink(group, interval));
    scheduler.retime(interval);

    let (bits, latencies) =
        (scheduler.bits(), scheduler.slots.iter().map(|slot| slot.takes.latency).collect());
    let mut stages: IndexVec<Id, u32> = scheduler.slots.iter().map(|slot| slot.stage).collect();
    let last = kernel.cells.iter().map(|&id| stages[id]).max().unwrap_or(0);
    kernel
        .actions()
        .filter(|(_, action)| matches!(action, Action::Finish))
        .for_each(|(id, _)| stages[id] = last);
    if kernel.path.last().is_some_and(|&repeat| program.tree.loops[repeat].schedule == Schedule::Sequential)
        && interval <= last
    {
        (interval, limit) = (last + 1, Some((Resource::Turn, Id::FALSE)));
    }
    Pipeline {
        kernel,
        stages,
        latencies,
        early: FxHashMap::default(),
        bits,
        depth: last + 1,
        interval,
        limit,
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    takes: Duration,
    /// The cycle of constraints that the node lies on.
    group: usize,
    stage: u32,
    /// How far into its stage the node starts.
    start: Delay,
    /// The longest path from the node's start to the end of its stage.
    tail: Delay,
}

impl Slot {
    /// How far into a stage the result is there.
    fn ready(&self) -> Delay {
        self.takes.lag.unwrap_or(self.start.saturating_add(self.takes.delay))
    }

    /// The same, for a node that starts with its stage.
    fn lead(&self) -> Delay {
        Self { start: self.takes.guard, ..*self }.ready()
    }
}

struct Scheduler<'a> {
    kernel: &'a Kernel,
    /// The time for logic in one stage.
    budget: Delay,
    slots: IndexVec<Id, Slot>,
    weights: IndexVec<Id, u32>,
    into: Edges,
    from: Edges,
}

/// Edges, by the node at one of their ends.
struct Edges {
    edges: Vec<Edge>,
    /// Where each node's edges start, and where the last node's end.
    starts: Vec<u32>,
}

impl Edges {
    fn by(mut edges: Vec<Edge>, nodes: usize, end: impl Fn(&Edge) -> Id) -> Self {
        edges.sort_by_key(&end);
        let mut starts = vec![0; nodes + 1];
        edges.iter().for_each(|edge| starts[end(edge).index() + 1] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        Self { edges, starts }
    }

    fn at(&self, id: Id) -> &[Edge] {
        &self.edges[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}

impl<'a> Scheduler<'a> {
    fn new(kernel: &'a Kernel, program: &Program, options: Options) -> Self {
        let Constraints { edges, nodes } = Constraints::of(kernel, program, options);
        let slots: IndexVec<Id, Slot> = vec![Slot::default(); nodes].into();
        let (into, from) =
            (Edges::by(edges.clone(), nodes, |edge| edge.to), Edges::by(edges, nodes, |edge| edge.from));
        Self { kernel, budget: options.fabric().budget, slots, weights: weights(kernel), into, from }
    }

    /// The least by which the stage of an edge's end exceeds that of its start.
    fn gap(&self, edge: &Edge, interval: u32) -> i64 {
        let latency = if edge.is_data { self.slots[edge.from].takes.latency } else { 0 };
        i64::from(edge.gap + latency) - i64::from(edge.laps) * i64::from(interval)
    }

    /// How much sooner than other operands the value on an edge must come.
    fn haste(&self, edge: &Edge) -> Delay {
        let is_first = edge.is_data && self.kernel.graph[edge.to].args[0] == edge.from;
        if is_first { self.slots[edge.to].takes.guard } else { 0 }
    }

    /// The nodes in program order, with each joint after the last cell that it follows.
    fn in_order(&self, group: &[u32]) -> Args {
        let mut group: Args = group.iter().copied().map(Id::from_raw).collect();
        let is_joint = |id: Id| id.index() >= self.kernel.graph.cells.len();
        let follows = |id: Id| self.into.at(id).iter().map(|edge| edge.from).max().unwrap_or(id);
        group.sort_by_cached_key(|&id| (if is_joint(id) { follows(id) } else { id }, id));
        group
    }

    fn least_interval(&mut self, group: &[Id], mut low: u32, is_timed: bool) -> u32 {
        let mut high = low;
        while !self.fits(group, high, is_timed) {
            (low, high) = (high + 1, high * 2);
        }
        while low < high {
            let middle = low.midpoint(high);
            if self.fits(group, middle, is_timed) { high = middle } else { low = middle + 1 }
        }
        high
    }

    fn fits(&mut self, group: &[Id], interval: u32, is_timed: bool) -> bool {
        self.place(group, interval, is_timed, false)
    }

    /// Puts a group as early as it can go, by Bellman and Ford's relaxation, and gives whether it
    /// fits the interval. Unless `is_timed`, its logic may be longer than the clock.
    fn place(&mut self, group: &[Id], interval: u32, is_timed: bool, heeds_others: bool) -> bool {
        group.iter().for_each(|&id| self.slots[id].stage = 0);
        let looks_back = |edge: &Edge| {
            edge.laps > 0 || (edge.from > edge.to && self.slots[edge.from].group == self.slots[edge.to].group)
        };
        let returns = group.iter().filter(|&&id| self.into.at(id).iter().any(looks_back)).count();
        for pass in 0..2 * returns + 3 {
            let mut moved = false;
            for &id in group {
                let (stage, start) = self.earliest(id, interval, is_timed, heeds_others);
                moved |= stage != self.slots[id].stage;
                (self.slots[id].stage, self.slots[id].start) = (stage, start);
            }
            if returns == 0 || (pass > 0 && !moved) {
                return true;
            } else if !heeds_others && group.iter().all(|&id| self.slots[id].stage > 1) {
                break;
            }
        }
        false
    }

    fn earliest(&self, id: Id, interval: u32, is_timed: bool, heeds_others: bool) -> (u32, Delay) {
        let slot = &self.slots[id];
        let mut earliest = (slot.stage, 0);
        for edge in self.into.at(id) {
            let from = &self.slots[edge.from];
            let is_ours = from.group == slot.group;
            let Ok(stage) = u32::try_from(i64::from(from.stage) + self.gap(edge, interval)) else {
                continue;
            };
            let ready = if edge.is_data { from.ready() } else { 0 };
            let (haste, start) = (self.haste(edge), ready.saturating_add(self.haste(edge)));
            let overruns =
                haste + slot.takes.delay > 0 && start.saturating_add(slot.takes.delay) > self.budget;
            // A recurrence that is too long already takes its inputs from registers.
            let waits = ready > 0 && if is_timed { overruns } else { !is_ours };
            if is_ours || heeds_others {
                earliest = earliest.max(if waits { (stage + 1, 0) } else { (stage, start) });
            }
        }
        (earliest.0, earliest.1.max(slot.takes.guard))
    }
}
