//! What a kernel's schedule must keep true, as differences between stages.

use std::collections::BTreeMap;

use crate::hardware::guards::are_exclusive;
use crate::hardware::kernel::{Action, Kernel};
use crate::hardware::tasks::Resource;
use crate::hardware::{Flow, Options};
use crate::lower::{End, Id, Program};

/// The stage of `to` is at least that of `from`, plus `gap`, less `laps` intervals. A value also
/// takes the latency of its cell.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Id,
    pub to: Id,
    pub gap: u32,
    pub laps: u32,
    /// Whether `to` uses the value of `from`.
    pub is_data: bool,
}

/// Accesses to one resource that may all happen in the same cycle.
struct Batch {
    cells: Vec<Id>,
    writes: bool,
}

/// No more writes than this are searched for sharing a cycle.
const MOST_EXCLUSIVE: usize = 64;
/// A wider register holds data, and not the state of a controller.
const WIDEST_CONTROL: u32 = 64;

pub struct Constraints {
    pub edges: Vec<Edge>,
    /// The kernel's cells, and after them the joints that stand between two sets of cells.
    pub nodes: usize,
}

impl Constraints {
    pub fn of(kernel: &Kernel, program: &Program, options: Options) -> Self {
        let mut all = Self { edges: Vec::new(), nodes: kernel.graph.cells.len() };
        for &to in &kernel.cells {
            let operands =
                kernel.graph[to].args.iter().filter(|&&from| kernel.graph[from].constant().is_none());
            all.edges.extend(operands.map(|&from| Edge { from, to, gap: 0, laps: 0, is_data: true }));
        }
        let mut batches: BTreeMap<Resource, Vec<Batch>> = BTreeMap::new();
        for (id, action) in kernel.actions() {
            let Some((resource, writes)) = action.access() else { continue };
            let batches = batches.entry(resource).or_default();
            let excludes = |other: &Id| {
                are_exclusive(&kernel.graph, kernel.graph[id].args[0], kernel.graph[*other].args[0])
            };
            match batches.last_mut() {
                Some(open) if !writes && !open.writes => open.cells.push(id),
                Some(open)
                    if writes
                        && open.writes
                        && open.cells.len() < MOST_EXCLUSIVE
                        && open.cells.iter().all(excludes) =>
                {
                    open.cells.push(id);
                }
                _ => batches.push(Batch { cells: vec![id], writes }),
            }
        }
        batches.iter().for_each(|(&resource, batches)| all.order_accesses(kernel, resource, batches));
        all.order_tokens(kernel, &batches);
        if options.flow == Flow::Fixed {
            all.align_results(kernel);
            return all;
        }
        all.order_exchanges(kernel);
        all.keep_calls_whole(kernel);
        if options.fabric().is_hurried() {
            all.keep_stalls_narrow(kernel, program);
        }
        if program.tree.is_endless() {
            all.await_input(kernel, program);
        }
        all
    }

    /// Puts each of `later` after each of `earlier`.
    fn order(&mut self, earlier: &[Id], later: &[Id], gap: u32, laps: u32) {
        if earlier.len() > 2 && later.len() > 2 {
            let joint = Id::new(self.nodes);
            self.nodes += 1;
            self.order(earlier, &[joint], 0, 0);
            return self.order(&[joint], later, gap, laps);
        }
        for &from in earlier {
            let others = later.iter().filter(|&&to| to != from);
            self.edges.extend(others.map(|&to| Edge { from, to, gap, laps, is_data: false }));
        }
    }

    /// Keeps the accesses to one resource in order, within a step and from one step to the next.
    fn order_accesses(&mut self, kernel: &Kernel, resource: Resource, batches: &[Batch]) {
        // A memory forwards a word to a read in the same cycle; a register shows it in the next. A
        // block RAM cannot give a word's old value while it is written.
        let is_memory = matches!(resource, Resource::Memory(_));
        let (visible, overwritten) = (u32::from(!is_memory), u32::from(is_memory));
        let gap = |earlier: &Batch, later: &Batch| {
            if later.writes { overwritten.max(earlier.writes.into()) } else { visible }
        };
        let writes: Vec<&Batch> = batches.iter().filter(|batch| batch.writes).collect();
        let (Some(&first_write), Some(&last_write)) = (writes.first(), writes.last()) else { return };
        for pair in batches.windows(2) {
            self.order(&pair[0].cells, &pair[1].cells, gap(&pair[0], &pair[1]), 0);
        }
        for pair in writes.windows(2) {
            self.order(&pair[0].cells, &pair[1].cells, 1, 0);
        }
        let (first, last) = (&batches[0], &batches[batches.len() - 1]);
        self.order(&last_write.cells, &first_write.cells, 1, 1);
        let cells = |writes: bool| {
            batches.iter().filter(move |batch| batch.writes == writes).flat_map(|batch| &batch.cells)
        };
        let pairs = cells(true).flat_map(|&write| cells(false).map(move |&read| (write, read)));
        if pairs.clone().next().is_some_and(|(write, read)| kernel.is_analysed(write, read)) {
            for (write, read) in pairs.filter(|(write, read)| read < write) {
                self.order(&[write], &[read], 0, kernel.overlap(write, read).distance);
            }
        } else if !first.writes {
            self.order(&last_write.cells, &first.cells, visible, 1);
        }
        if !last.writes {
            self.order(&last.cells, &first_write.cells, overwritten, 1);
        }
    }

    fn order_tokens(&mut self, kernel: &Kernel, batches: &BTreeMap<Resource, Vec<Batch>>) {
        for (id, action) in kernel.actions() {
            let (Action::Pop(_, resources) | Action::Push(_, resources)) = action else { continue };
            let accesses = resources.iter().filter_map(|resource| batches.get(resource)).flatten();
            let (earlier, later): (Vec<Id>, Vec<Id>) =
                accesses.flat_map(|batch| &batch.cells).partition(|&&it| it < id);
            // A turn ends only when all of its work has.
            let earlier = if resources.contains(&Resource::Turn) {
                kernel.actions().map(|(id, _)| id).filter(|&it| it < id).collect()
            } else {
                earlier
            };
            match action {
                Action::Pop(..) => self.order(&[id], &later, 0, 0),
                _ => self.order(&earlier, &[id], 0, 0),
            }
        }
    }

    /// What a step gives out follows what it took before, and never waits for what it takes after:
    /// that may be the answer, or may never come.
    fn order_exchanges(&mut self, kernel: &Kernel) {
        let exchanges = kernel.actions().filter_map(|(id, action)| match action {
            Action::Pop(..) | Action::Peek(_) => Some((id, true)),
            Action::Push(..) | Action::Fault { of_input: false } => Some((id, false)),
            _ => None,
        });
        for pair in runs(exchanges.collect()).windows(2) {
            self.order(&pair[0].0, &pair[1].0, u32::from(pair[1].1), 0);
        }
    }

    /// With no handshakes, all that a step gives out must show in one cycle.
    fn align_results(&mut self, kernel: &Kernel) {
        let results =
            kernel.actions().filter(|(_, action)| matches!(action, Action::Push(..) | Action::Fault { .. }));
        let results: Vec<Id> = results.map(|(id, _)| id).collect();
        for (&from, &to) in results.iter().zip(results.iter().cycle().skip(1)) {
            self.order(&[from], &[to], 0, 0);
        }
    }

    /// Whether a stage that pops will move is known late in its cycle: too late to reach a memory, a
    /// queue or a wide register. What writes one of those comes a stage after the pops before it.
    fn keep_stalls_narrow(&mut self, kernel: &Kernel, program: &Program) {
        let steps = kernel.actions().filter_map(|(id, action)| match *action {
            Action::Pop(..) | Action::Peek(_) => Some((id, true)),
            Action::Write(..) | Action::Push(..) => Some((id, false)),
            Action::Set(register) if program.registers[register].ty.bits > WIDEST_CONTROL => {
                Some((id, false))
            }
            _ => None,
        });
        for pair in runs(steps.collect()).windows(2).filter(|pair| pair[0].1) {
            self.order(&pair[0].0, &pair[1].0, 1, 0);
        }
    }

    /// A black box has one enable, so no stage within it may stall on its own.
    fn keep_calls_whole(&mut self, kernel: &Kernel) {
        let waits: Vec<Id> =
            kernel.actions().filter(|(_, action)| action.may_wait()).map(|(id, _)| id).collect();
        for (id, action) in kernel.actions() {
            if let Action::Call(foreign) = action
                && foreign.latency > 1
            {
                let (earlier, later) = waits.split_at(waits.partition_point(|&wait| wait < id));
                self.order(earlier, &[id], 0, 0);
                self.order(&[id], later, foreign.latency, 0);
            }
        }
    }

    /// No step shows a result before the step ahead of it has had its input, which may never come.
    fn await_input(&mut self, kernel: &Kernel, program: &Program) {
        let (mut inputs, mut results) = (Vec::new(), Vec::new());
        for (id, action) in kernel.actions() {
            match *action {
                Action::Pop(channel, _) if matches!(program.channels[channel].end, End::Port(..)) => {
                    inputs.push(id)
                }
                Action::Push(channel, _) if matches!(program.channels[channel].end, End::Port(..)) => {
                    results.push(id)
                }
                Action::Fault { of_input: false } => results.push(id),
                _ => {}
            }
        }
        results.retain(|result| inputs.last().is_some_and(|input| result < input));
        self.order(&inputs, &results, 0, 1);
    }
}

/// The runs of cells that are of the same kind, each with that kind.
fn runs(cells: Vec<(Id, bool)>) -> Vec<(Vec<Id>, bool)> {
    cells.chunk_by(|a, b| a.1 == b.1).map(|run| (run.iter().map(|(id, _)| *id).collect(), run[0].1)).collect()
}
