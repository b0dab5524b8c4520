//! Keeps tasks that use one resource in the program's order.
//!
//! A token passes between two such tasks in the innermost block around both. For the hazard from one
//! iteration to the next, the token is there at the start: one for each buffer of the memory.

use std::collections::BTreeMap;

use super::guards::Nest;
use super::memory::Banking;
use super::tasks::{Partition, Phase, Resource, Step, TaskId};
use crate::ir::{BlockId, ForkId, LoopId, Role, Schedule, Stmt, Tree};
use crate::lower::{Channel, ChannelId, Effect, End, Id, MemoryId, Program, Word};

/// Gives, for each loop whose iterations must wait for one another, a resource that makes them.
pub fn pass(nest: &mut Nest, partition: &mut Partition, banking: &Banking) -> BTreeMap<LoopId, Resource> {
    let mut hazards = Hazards {
        nest,
        partition,
        banking,
        inputs: BTreeMap::new(),
        buffers: BTreeMap::new(),
        tokens: BTreeMap::new(),
    };
    // Running ahead of the input would give results that the design, run in order, never reaches.
    if nest.program.tree.is_endless() && partition.tasks.len() > 1 {
        nest.program.tree.operations(Tree::ROOT, &mut |id| {
            let Some(&Effect::Pop(channel)) = nest.program.graph[id].effect() else { return };
            let thread = partition.homes[id].and_then(|task| hazards.thread_of(task));
            match nest.program.channels[channel].end {
                End::Port(..) => hazards.inputs.extend([(channel, None)]),
                End::Queue { .. } => hazards.inputs.extend(thread.map(|_| (channel, thread))),
            }
        });
    }
    for (layout, buffers) in banking.layouts.values().filter_map(|layout| Some((layout, layout.buffers?))) {
        let body = nest.program.tree.loops[buffers.repeat].body;
        hazards
            .buffers
            .extend((0..layout.banks()).map(|bank| ((body, layout.first_bank + bank), buffers.count)));
    }
    if partition.tasks.len() > 1 {
        hazards.block(Tree::ROOT);
    }
    let mut waits = BTreeMap::new();
    for (Token { from, after, to, before, filled }, resources) in hazards.tokens {
        let is_around =
            |repeat: &&LoopId| partition.spans[**repeat].0 < before && after < partition.spans[**repeat].1;
        let around = partition.tasks[to].path.iter().rfind(is_around);
        waits.extend(
            around
                .filter(|_| filled == 1 && !matches!(resources[0], Resource::Front(_)))
                .map(|&it| (it, resources[0])),
        );
        let name = format!(
            "{}_{}",
            name_of(&nest.program, resources[0]),
            if filled > 0 { "credit" } else { "token" }
        );
        // A stage may be as many iterations ahead as there are buffers after it.
        let channel = nest.program.channels.push(Channel::queue(name, Word::BIT, filled + 2, filled));
        partition.tasks[from].steps.push(((after, Phase::After), Step::Signal(channel, resources.clone())));
        partition.tasks[to].steps.push(((before, Phase::Before), Step::Await(channel, resources)));
    }
    partition.tasks.iter_mut().for_each(|task| task.steps.sort_by_key(|(moment, _)| *moment));
    waits
}

pub fn name_of(program: &Program, resource: Resource) -> &str {
    match resource {
        Resource::Register(register) => &program.registers[register].name,
        Resource::Memory(memory) | Resource::Hazard(memory, ..) => &program.memories[memory].name,
        Resource::Front(channel) | Resource::Back(channel) => &program.channels[channel].name,
        Resource::Turn => "turn",
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Token {
    from: TaskId,
    after: u32,
    to: TaskId,
    before: u32,
    filled: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    /// Must only follow the writes before it.
    Follow,
    Read,
    Write,
}

/// How each task uses one resource.
type Users = BTreeMap<TaskId, Use>;

/// The uses of one resource between two places of a block.
struct Stretch {
    first: u32,
    last: u32,
    users: Users,
    /// The fork that it is, whose threads keep no order among themselves.
    fork: Option<ForkId>,
}

struct Hazards<'a> {
    nest: &'a Nest,
    partition: &'a Partition,
    banking: &'a Banking,
    /// What may run dry, so that results must wait for it: a stream, or a FIFO and the thread that pops it.
    inputs: BTreeMap<ChannelId, Option<LoopId>>,
    /// The buffers of each bank that has several, by the block whose runs take them in turn.
    buffers: BTreeMap<(BlockId, MemoryId), usize>,
    tokens: BTreeMap<Token, Vec<Resource>>,
}

impl Hazards<'_> {
    /// Orders the statements of a block, and gives what they use.
    fn block(&mut self, block: BlockId) -> Vec<(Resource, Users)> {
        let tree = &self.nest.program.tree;
        let takes_turns = tree.loop_of(block).is_some_and(|repeat| repeat.schedule == Schedule::Sequential);
        let mut stretches: BTreeMap<Resource, Vec<Stretch>> = BTreeMap::new();
        for &stmt in &tree.blocks[block].stmts {
            let ((first, last), mut uses, fork) = match stmt {
                Stmt::Loop(id) => (
                    self.partition.spans[id],
                    self.block(tree.loops[id].body),
                    self.nest.threads.get(&id).copied(),
                ),
                Stmt::Eval(id) => {
                    ((self.partition.places[id].0, self.partition.places[id].0), self.uses(id), None)
                }
                _ => unreachable!("only loops are left"),
            };
            if takes_turns {
                uses.push((Resource::Turn, self.tasks_of(stmt).map(|task| (task, Use::Write)).collect()));
            }
            for (resource, users) in uses.into_iter().filter(|(_, users)| !users.is_empty()) {
                let stretches = stretches.entry(resource).or_default();
                match stretches.last_mut() {
                    Some(open)
                        if open.fork == fork
                            && (fork.is_some()
                                || (users.len() == 1 && open.users.keys().eq(users.keys()))) =>
                    {
                        open.last = last;
                        merge(&mut open.users, &users);
                    }
                    _ => stretches.push(Stretch { first, last, users, fork }),
                }
            }
        }
        let repeats = matches!(tree.blocks[block].role, Role::Body(_));
        let summary = |(resource, stretches): (Resource, Vec<Stretch>)| {
            let buffers =
                if let Resource::Memory(bank) = resource { self.buffers.get(&(block, bank)) } else { None };
            self.order(resource, &stretches, repeats.then_some(buffers.copied().unwrap_or(1)));
            let mut all = Users::new();
            stretches.iter().for_each(|stretch| merge(&mut all, &stretch.users));
            (resource != Resource::Turn).then_some((resource, all))
        };
        stretches.into_iter().filter_map(summary).collect()
    }

    /// The outermost thread that a task is in.
    fn thread_of(&self, task: TaskId) -> Option<LoopId> {
        self.partition.tasks[task].path.iter().copied().find(|it| self.nest.threads.contains_key(it))
    }

    fn tasks_of(&self, stmt: Stmt) -> impl Iterator<Item = TaskId> + '_ {
        let is_in = move |&task: &TaskId| matches!(stmt, Stmt::Loop(repeat) if self.partition.tasks[task].path.contains(&repeat));
        let (home, all) = if let Stmt::Eval(id) = stmt {
            (self.partition.homes[id], 0)
        } else {
            (None, self.partition.tasks.len())
        };
        (0..all).map(TaskId::new).filter(is_in).chain(home)
    }

    fn uses(&self, id: Id) -> Vec<(Resource, Users)> {
        let program = &self.nest.program;
        let (Some(task), Some(effect)) = (self.partition.homes[id], program.graph[id].effect()) else {
            return Vec::new();
        };
        let how = |writes: bool| if writes { Use::Write } else { Use::Read };
        let is_followed =
            |resource: &Resource| matches!(resource, Resource::Front(it) if self.inputs.contains_key(it));
        let mut uses = match Resource::of(effect)
            .filter(|(it, _)| self.partition.shared.contains(it) || is_followed(it))
        {
            Some((Resource::Memory(memory), writes)) => {
                let window = &self.banking.windows[self.banking.members[&id].0];
                let banks =
                    (window.anchor() == id).then(|| self.banking.layouts[&memory].banks_of(program, window));
                banks.into_iter().flatten().map(|bank| (Resource::Memory(bank), how(writes))).collect()
            }
            other => other.map(|(resource, writes)| (resource, how(writes))).into_iter().collect::<Vec<_>>(),
        };
        if let Some((hazards, writes)) = self.nest.hazards.get(&id) {
            uses.extend(hazards.iter().map(|&hazard| (hazard, how(*writes))));
        }
        // What one thread pushes, another may send on.
        let thread = self.thread_of(task);
        let is_seen = match *effect {
            Effect::Push(channel) => {
                thread.is_some() || matches!(program.channels[channel].end, End::Port(..))
            }
            _ => matches!(effect, Effect::Fault),
        };
        let followed =
            self.inputs.iter().filter(|(_, popper)| is_seen && (popper.is_none() || **popper == thread));
        uses.extend(followed.map(|(&input, _)| (Resource::Front(input), Use::Follow)));
        uses.into_iter().map(|(resource, how)| (resource, Users::from([(task, how)]))).collect()
    }

    /// Makes each use wait for the latest uses that conflict with it. In a block that repeats, that
    /// takes two laps, and a use may be `credits` laps ahead of one in the lap before.
    fn order(&mut self, resource: Resource, stretches: &[Stretch], credits: Option<usize>) {
        // The stretch, the lap, the task and its use.
        let mut latest: Vec<(usize, usize, TaskId, Use)> = Vec::new();
        for lap in usize::from(credits.is_none())..2 {
            for (position, stretch) in stretches.iter().enumerate() {
                for (&to, &how) in stretch.users.iter().filter(|_| lap == 1) {
                    for &(earlier, earlier_lap, from, earlier_how) in &latest {
                        // Within one stretch, the blocks inside it have ordered the uses, unless they are threads.
                        let is_ordered =
                            earlier == position && !(stretch.fork.is_some() && how == Use::Follow);
                        if from != to && !is_ordered && how.max(earlier_how) == Use::Write {
                            let filled = credits.filter(|_| earlier_lap == 0).unwrap_or(0);
                            let token = Token {
                                from,
                                after: stretches[earlier].last,
                                to,
                                before: stretch.first,
                                filled,
                            };
                            self.tokens.entry(token).or_default().push(resource);
                        }
                    }
                }
                if stretch.users.values().any(|&how| how == Use::Write) {
                    latest.clear();
                }
                let binding = stretch.users.iter().filter(|(_, how)| **how != Use::Follow);
                latest.extend(binding.map(|(&task, &how)| (position, lap, task, how)));
            }
        }
    }
}

fn merge(into: &mut Users, users: &Users) {
    for (&task, &how) in users {
        let known = into.entry(task).or_insert(how);
        *known = how.max(*known);
    }
}
