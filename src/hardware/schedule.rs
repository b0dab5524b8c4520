//! Gives each operation of a kernel its stage, and the kernel its initiation interval.
//!
//! The interval is the least that every cycle of constraints allows. Operations go as early as the
//! clock lets them, and then move later wherever that saves register bits.

use index_vec::IndexVec;

use super::constraints::{Constraints, Edge};
use super::kernel::{Action, Kernel};
use super::tasks::Resource;
use crate::ir::{Args, Schedule};
use crate::lower::{Arith, Id, Kind, Memory, Program};
use crate::target::{self, Delay, Device};

/// A scheduled kernel.
pub struct Pipeline {
    pub kernel: Kernel,
    pub stages: IndexVec<Id, u32>,
    /// The number of stages.
    pub depth: u32,
    /// The cycles from one step to the next.
    pub interval: u32,
    /// What keeps the interval above 1, and an operation that uses it.
    pub limit: Option<(Resource, Id)>,
}

/// Whether a memory is a small table, made of logic and read within a cycle.
pub fn is_logic(memory: &Memory) -> bool {
    memory.contents.as_ref().is_some_and(|words| words.len() <= 256)
}

/// The cycles that a cell takes, and then the time until its result is there.
pub fn timing(kernel: &Kernel, program: &Program, id: Id) -> (u32, Delay) {
    let target = Device::default().timing();
    let cell = &kernel.graph[id];
    let bits = |arg: usize| kernel.graph[cell.args[arg]].ty.bits;
    let delay = match cell.kind {
        Kind::Arith(Arith::Add | Arith::Sub) => target.adder(cell.ty.bits),
        Kind::Arith(Arith::Less) => target.adder(bits(0).max(bits(1))),
        Kind::Arith(Arith::Equal) => target.tree(2 * bits(0).max(bits(1)) as usize),
        Kind::Arith(Arith::Mul) => target.multiplier,
        // Conditions merge into the lookup tables around them.
        Kind::Arith(Arith::And | Arith::Or | Arith::Xor) if cell.ty.bits == 1 => target.logic / 3,
        Kind::Arith(Arith::And | Arith::Or | Arith::Xor | Arith::Mux)
        | Kind::Effect(Action::Pop(..) | Action::Peek(_)) => target.logic,
        Kind::Effect(Action::Read(memory, _)) if is_logic(&program.memories[memory]) => {
            target.tree(1 << bits(1).min(8))
        }
        Kind::Effect(Action::Read(..)) => return (1, target.ram_output),
        // Nothing is known of what lies between a black box's registers and its pins.
        Kind::Effect(Action::Call(ref foreign)) => return (foreign.latency, target::DEFAULT_PERIOD / 2),
        _ => 0,
    };
    (0, delay)
}

pub fn schedule(kernel: Kernel, program: &Program, period: Option<Delay>) -> Pipeline {
    let mut scheduler = Scheduler::new(&kernel, program, period.unwrap_or(target::DEFAULT_PERIOD));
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
    Pipeline { kernel, stages, depth: last + 1, interval, limit }
}

#[derive(Clone, Default)]
struct Slot {
    latency: u32,
    delay: Delay,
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
        if self.latency > 0 { self.delay } else { self.start.saturating_add(self.delay) }
    }

    /// What the node adds to a path in its own stage.
    fn own_delay(&self) -> Delay {
        if self.latency > 0 { 0 } else { self.delay }
    }
}

struct Scheduler<'a> {
    kernel: &'a Kernel,
    /// The time for logic in one stage.
    budget: Delay,
    slots: IndexVec<Id, Slot>,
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
    fn new(kernel: &'a Kernel, program: &Program, period: Delay) -> Self {
        let Constraints { edges, nodes } =
            Constraints::of(kernel, program, |id| timing(kernel, program, id).0);
        let mut slots: IndexVec<Id, Slot> = vec![Slot::default(); nodes].into();
        for &id in &kernel.cells {
            (slots[id].latency, slots[id].delay) = timing(kernel, program, id);
        }
        let (into, from) =
            (Edges::by(edges.clone(), nodes, |edge| edge.to), Edges::by(edges, nodes, |edge| edge.from));
        Self { kernel, budget: period.saturating_sub(Device::default().timing().register), slots, into, from }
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
        let returns = group.iter().filter(|&&id| self.into.at(id).iter().any(|edge| edge.laps > 0)).count();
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
            let Some(stage) = (from.stage + edge.gap).checked_sub(edge.laps.saturating_mul(interval)) else {
                continue;
            };
            let ready = if edge.is_data { from.ready() } else { 0 };
            earliest = match is_ours || heeds_others {
                // A recurrence that is too long already takes its inputs from registers.
                true if !is_ours && !is_timed && ready > 0 => earliest.max((stage + 1, 0)),
                true => earliest.max((stage, ready)),
                false => earliest,
            };
        }
        let (stage, start) = earliest;
        let overruns =
            start > 0 && slot.own_delay() > 0 && start.saturating_add(slot.own_delay()) > self.budget;
        if is_timed && overruns { (stage + 1, 0) } else { earliest }
    }

    /// Moves a group as late as its users allow, if its inputs are no wider than its results.
    fn sink(&mut self, group: &[Id], interval: u32) {
        let (number, graph) = (self.slots[group[0]].group, &self.kernel.graph);
        let is_other = |id: Id| self.slots[id].group != number;
        let (mut slack, mut inputs, mut saved) = (None::<u32>, Args::new(), 0);
        for &id in group {
            let slot = &self.slots[id];
            let ready = if group.len() == 1 { slot.delay } else { slot.ready() };
            for edge in self.from.at(id).iter().filter(|edge| is_other(edge.to)) {
                let user = &self.slots[edge.to];
                let room =
                    (user.stage + edge.laps.saturating_mul(interval)).saturating_sub(slot.stage + edge.gap);
                let overruns = edge.is_data && ready > 0 && ready.saturating_add(user.tail) > self.budget;
                slack = Some(room.saturating_sub(overruns.into()).min(slack.unwrap_or(u32::MAX)));
            }
            if self.from.at(id).iter().any(|edge| edge.is_data && is_other(edge.to)) {
                saved += graph[id].ty.bits;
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
        let is_steady = |id: Id| matches!(graph[id].effect(), Some(Action::Arg(_)));
        let spent: u32 = inputs
            .iter()
            .filter(|&&id| !is_steady(id))
            .map(|&id| graph[id].ty.bits)
            .filter(|&bits| bits > 1)
            .sum();
        let exchanges =
            |&id: &Id| graph.cells.get(id).and_then(|cell| cell.effect()).is_some_and(Action::may_wait);
        let moves = if spent <= saved && !group.iter().any(exchanges) { slack.unwrap_or(0) } else { 0 };
        group.iter().for_each(|&id| self.slots[id].stage += moves);
        for &id in group.iter().rev() {
            let slot = &self.slots[id];
            let chained =
                self.from.at(id).iter().filter(|edge| edge.is_data).map(|edge| &self.slots[edge.to]);
            let after =
                chained.filter(|user| user.stage == slot.stage).map(|user| user.tail).max().unwrap_or(0);
            self.slots[id].tail = slot.own_delay().saturating_add(after);
        }
    }
}
