//! Cuts a program into tasks: an innermost loop each, with the code around it that costs it nothing.
//!
//! Any assignment of an operation to a task within its block is correct, because `values` and
//! `tokens` then restore the program's order. The choice here only saves queues without slowing a loop.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::{IndexVec, define_index_type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::guards::Nest;
use crate::ir::{BlockId, LoopId, Stmt, Tree};
use crate::lower::{ChannelId, Effect, Id, MemoryId, RegisterId};

define_index_type! {
    pub struct TaskId = u32;
}

/// Something whose accesses must keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Register(RegisterId),
    Memory(MemoryId),
    Front(ChannelId),
    Back(ChannelId),
    /// Two sites of an array in DRAM that may touch the same word.
    Hazard(MemoryId, usize, usize),
    /// The right to run, which the statements of a sequential loop pass on.
    Turn,
}

impl Resource {
    /// What an operation uses, and whether it changes it.
    pub fn of(effect: &Effect) -> Option<(Self, bool)> {
        Some(match *effect {
            Effect::Get(register) => (Self::Register(register), false),
            Effect::Set(register) => (Self::Register(register), true),
            Effect::Load(memory, _) => (Self::Memory(memory), false),
            Effect::Store(memory, _) => (Self::Memory(memory), true),
            Effect::Pop(channel) => (Self::Front(channel), true),
            Effect::Push(channel) => (Self::Back(channel), true),
            _ => return None,
        })
    }
}

/// One thing that a task does. Tasks do theirs in the order of the program.
#[derive(Clone)]
pub enum Step {
    Do(Id),
    Enter(LoopId),
    Leave,
    Send(ChannelId, Id),
    Receive(ChannelId, Id),
    /// Tells another task that the accesses so far to these resources are done.
    Signal(ChannelId, Vec<Resource>),
    Await(ChannelId, Vec<Resource>),
}

/// A moment of the program: a statement's place in it, and how that statement is met.
pub type Moment = (u32, Phase);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Before,
    At,
    After,
}

#[derive(Default)]
pub struct Task {
    /// The loops around the task, outermost first.
    pub path: Vec<LoopId>,
    pub steps: Vec<(Moment, Step)>,
    resources: FxHashSet<Resource>,
}

impl Task {
    /// Adds a step, after those of the same moment.
    pub fn insert(&mut self, moment: Moment, step: Step) {
        self.steps.insert(self.steps.partition_point(|(earlier, _)| *earlier <= moment), (moment, step));
    }
}

pub struct Partition {
    pub tasks: IndexVec<TaskId, Task>,
    /// `None` for a cell that depends only on constants, arguments and indices: whichever task
    /// needs such a cell computes it.
    pub homes: IndexVec<Id, Option<TaskId>>,
    /// Each operation's place in the program, and the number of loops around it.
    pub places: IndexVec<Id, (u32, usize)>,
    /// Each loop's first and last place.
    pub spans: IndexVec<LoopId, (u32, u32)>,
    /// The resources that several tasks use.
    pub shared: FxHashSet<Resource>,
}

pub fn partition(nest: &Nest) -> Partition {
    let (cells, loops) = (nest.program.graph.cells.len(), nest.program.tree.loops.len());
    let partition = Partition {
        tasks: IndexVec::new(),
        homes: vec![None; cells].into(),
        places: vec![(0, 0); cells].into(),
        spans: vec![(0, 0); loops].into(),
        shared: FxHashSet::default(),
    };
    let controls = nest.program.tree.loops.indices().flat_map(|repeat| nest.controls(repeat)).collect();
    let mut cutter = Cutter { nest, partition, is_free: vec![true; cells].into(), controls, place: 0 };
    cutter.block(Tree::ROOT, &mut Vec::new());

    let mut partition = cutter.partition;
    let mut seen = FxHashSet::default();
    for task in &mut partition.tasks {
        partition.shared.extend(task.resources.iter().filter(|&&resource| !seen.insert(resource)));
        for &repeat in &task.path {
            let (first, last) = partition.spans[repeat];
            task.steps.extend([((first, Phase::At), Step::Enter(repeat)), ((last, Phase::At), Step::Leave)]);
        }
        task.steps.sort_by_key(|(moment, _)| *moment);
    }
    partition
}

struct Cutter<'a> {
    nest: &'a Nest,
    partition: Partition,
    is_free: IndexVec<Id, bool>,
    controls: FxHashSet<Id>,
    place: u32,
}

/// The operations between two loops or cuts of a block, and the tasks of the loop that follows them.
#[derive(Default)]
struct Segment {
    cells: Vec<Id>,
    next: Vec<TaskId>,
}

impl Cutter<'_> {
    /// Gives the block's tasks, in program order.
    fn block(&mut self, block: BlockId, path: &mut Vec<LoopId>) -> Vec<TaskId> {
        let mut segments = self.segments(block, path);
        self.adopt_registers(&mut segments);
        let mut tasks: Vec<TaskId> = Vec::new();
        let mut previous = None;
        for Segment { cells, next } in segments {
            if !cells.is_empty() {
                let before = previous.as_ref().filter(|&&task| self.may_join(&cells, task));
                let has_free_loops = |task: TaskId| {
                    let mut controls = self.partition.tasks[task].path[path.len()..]
                        .iter()
                        .flat_map(|&repeat| self.nest.controls(repeat));
                    controls.all(|control| self.is_free[control])
                };
                let after = next.first().filter(|&&task| self.may_join(&cells, task) && has_free_loops(task));
                let task = before.or(after).copied().unwrap_or_else(|| {
                    tasks.push(self.partition.tasks.push(Task { path: path.clone(), ..Task::default() }));
                    tasks[tasks.len() - 1]
                });
                cells.into_iter().for_each(|id| self.assign(id, task));
            }
            previous = next.last().copied();
            tasks.extend(next);
        }
        tasks
    }

    fn segments(&mut self, block: BlockId, path: &mut Vec<LoopId>) -> Vec<Segment> {
        let (program, mut segments, mut open) = (&self.nest.program, Vec::new(), Segment::default());
        for &stmt in &program.tree.blocks[block].stmts {
            self.place += 1;
            match stmt {
                Stmt::Eval(id) if matches!(program.graph[id].effect(), Some(Effect::Cut)) => {
                    segments.push(std::mem::take(&mut open))
                }
                Stmt::Eval(id) => {
                    self.partition.places[id] = (self.place, path.len());
                    self.is_free[id] = match program.graph[id].effect() {
                        Some(effect) => matches!(effect, Effect::Index(_) | Effect::Clear(_)),
                        None => program.graph[id].args.iter().all(|&arg| self.is_free[arg]),
                    };
                    open.cells.extend((!self.is_free[id]).then_some(id));
                }
                Stmt::Loop(repeat) => {
                    let first = self.place;
                    path.push(repeat);
                    open.next = self.block(program.tree.loops[repeat].body, path);
                    path.pop();
                    self.place += 1;
                    self.partition.spans[repeat] = (first, self.place);
                    segments.push(std::mem::take(&mut open));
                }
                _ => unreachable!("only loops are left"),
            }
        }
        segments.push(open);
        segments
    }

    fn access(&self, id: Id) -> Option<(Resource, bool)> {
        Resource::of(self.nest.program.graph[id].effect()?)
    }

    fn assign(&mut self, id: Id, task: TaskId) {
        let resource = self.access(id).map(|(resource, _)| resource);
        let Partition { tasks, homes, places, .. } = &mut self.partition;
        homes[id] = Some(task);
        tasks[task].resources.extend(resource);
        tasks[task].steps.push(((places[id].0, Phase::At), Step::Do(id)));
    }

    /// Leaves a register to the one loop that uses it, if the code around that loop only gives it
    /// a start and reads its result.
    fn adopt_registers(&mut self, segments: &mut [Segment]) {
        let mut owners: FxHashMap<Resource, Option<(TaskId, usize)>> = FxHashMap::default();
        for (position, &task) in segments
            .iter()
            .enumerate()
            .flat_map(|(at, segment)| segment.next.iter().map(move |task| (at, task)))
        {
            for &resource in
                self.partition.tasks[task].resources.iter().filter(|it| matches!(it, Resource::Register(_)))
            {
                owners.entry(resource).and_modify(|owner| *owner = None).or_insert(Some((task, position)));
            }
        }
        let mut was_read = BTreeSet::new();
        for (position, id) in segments
            .iter()
            .enumerate()
            .flat_map(|(at, segment)| segment.cells.iter().map(move |&id| (at, id)))
        {
            let Some((resource, writes)) = self.access(id) else { continue };
            let Some(owner) = owners.get_mut(&resource) else { continue };
            let is_start = owner.is_some_and(|(_, used)| position <= used) && !was_read.contains(&resource);
            let is_free = self.nest.program.graph[id].args.iter().all(|&arg| self.is_free[arg]);
            if self.controls.contains(&id) || (writes && !is_free && !is_start) {
                *owner = None;
            } else if !writes {
                was_read.insert(resource);
            }
        }
        for segment in segments {
            segment.cells.retain(|&id| {
                let owner = self.access(id).and_then(|(resource, _)| *owners.get(&resource)?);
                owner.inspect(|&(task, _)| self.assign(id, task)).is_none()
            });
        }
    }

    /// Whether these operations can share a loop's pipeline with no hazard to slow it.
    fn may_join(&self, cells: &[Id], task: TaskId) -> bool {
        let mut uses: BTreeMap<Resource, bool> = BTreeMap::new();
        let is_new = |(resource, writes): (Resource, bool)| {
            !self.partition.tasks[task].resources.contains(&resource)
                && uses.insert(resource, writes).is_none_or(|wrote| !wrote && !writes)
        };
        !cells.iter().any(|id| self.controls.contains(id))
            && cells.iter().filter_map(|&id| self.access(id)).all(is_new)
    }
}
