//! Joins tasks with queues, so that together they do what the program does in order.
//!
//! A value goes through a queue from the task that computes it to each that uses it. Where two
//! tasks use one resource, a token passes between them in the innermost block around both; for the
//! hazard from one iteration to the next, that token is there at the start.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::guards::Nest;
use super::tasks::{Moment, Partition, Phase, Resource, Step, TaskId};
use crate::ir::{BlockId, Design, PortKind, Stmt, Tree};
use crate::lower::{Channel, ChannelId, Effect, End, Id, Program, Word};

pub fn connect(nest: &mut Nest, partition: &mut Partition, design: &Design) {
    pass_values(nest, partition, design);
    let mut hazards =
        Hazards { program: &nest.program, partition, inputs: Vec::new(), tokens: BTreeMap::new() };
    // Running ahead of the input would give results that the design, run in order, never reaches.
    if nest.program.tree.is_endless() && partition.tasks.len() > 1 {
        let inputs = nest.program.channels.iter_enumerated();
        hazards.inputs = inputs
            .filter(|(_, it)| matches!(it.end, End::Port(_, PortKind::StreamIn)))
            .map(|(id, _)| id)
            .collect();
    }
    hazards.block(Tree::ROOT);
    for (Token { from, after, to, before, filled }, resources) in hazards.tokens {
        let name = format!(
            "{}_{}",
            name_of(&nest.program, resources[0]),
            if filled > 0 { "credit" } else { "token" }
        );
        let channel = queue(&mut nest.program, name, Word::BIT, filled);
        partition.tasks[from].steps.push(((after, Phase::After), Step::Signal(channel, resources.clone())));
        partition.tasks[to].steps.push(((before, Phase::Before), Step::Await(channel, resources)));
    }
    partition.tasks.iter_mut().for_each(|task| task.steps.sort_by_key(|(moment, _)| *moment));
}

fn name_of(program: &Program, resource: Resource) -> &str {
    match resource {
        Resource::Register(register) => &program.registers[register].name,
        Resource::Memory(memory) => &program.memories[memory].name,
        Resource::Front(channel) | Resource::Back(channel) => &program.channels[channel].name,
    }
}

fn queue(program: &mut Program, name: String, ty: Word, filled: usize) -> ChannelId {
    program.channels.push(Channel { name, ty, end: End::Queue { depth: filled + 1, filled } })
}

fn pass_values(nest: &mut Nest, partition: &mut Partition, design: &Design) {
    let mut needs: BTreeMap<(TaskId, Id), Moment> = BTreeMap::new();
    for (user, task) in partition.tasks.iter_enumerated() {
        let mut need = |value: Id, place: u32, depth: usize| {
            if partition.homes[value].is_some_and(|home| home != user) {
                // It comes once for each run of the block that computes it, so before any loop within.
                let outer = partition.places[value].1;
                let place = if outer < depth { partition.spans[task.path[outer]].0 } else { place };
                let first = needs.entry((user, value)).or_insert((place, Phase::Before));
                first.0 = first.0.min(place);
            }
        };
        for &((place, _), ref step) in &task.steps {
            if let Step::Do(id) = *step {
                nest.program.graph[id].args.iter().for_each(|&arg| need(arg, place, partition.places[id].1));
            }
        }
        for (depth, &repeat) in task.path.iter().enumerate() {
            nest.controls(repeat).for_each(|control| need(control, partition.spans[repeat].0, depth));
        }
    }
    for ((user, value), moment) in needs {
        let cell = &nest.program.graph[value];
        let name =
            format!("{}_queue", cell.origin.and_then(|origin| design.name_of(origin)).unwrap_or("value"));
        let (ty, home) = (cell.ty, partition.homes[value].unwrap_or(user));
        let channel = queue(&mut nest.program, name, ty, 0);
        partition.tasks[home]
            .steps
            .push(((partition.places[value].0, Phase::After), Step::Send(channel, value)));
        partition.tasks[user].steps.push((moment, Step::Receive(channel, value)));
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
}

struct Hazards<'a> {
    program: &'a Program,
    partition: &'a Partition,
    /// The streams that every result must wait for.
    inputs: Vec<ChannelId>,
    tokens: BTreeMap<Token, Vec<Resource>>,
}

impl Hazards<'_> {
    /// Orders the statements of a block, and gives what they use.
    fn block(&mut self, block: BlockId) -> Vec<(Resource, Users)> {
        let mut stretches: FxHashMap<Resource, Vec<Stretch>> = FxHashMap::default();
        for &stmt in &self.program.tree.blocks[block].stmts {
            let ((first, last), uses) = match stmt {
                Stmt::Loop(repeat) => {
                    (self.partition.spans[repeat], self.block(self.program.tree.loops[repeat].body))
                }
                Stmt::Eval(id) => ((self.partition.places[id].0, self.partition.places[id].0), self.uses(id)),
                Stmt::When(..) => unreachable!("conditions have become guards"),
            };
            for (resource, users) in uses {
                let stretches = stretches.entry(resource).or_default();
                match stretches.last_mut() {
                    Some(open) if users.len() == 1 && open.users.keys().eq(users.keys()) => {
                        open.last = last;
                        merge(&mut open.users, &users);
                    }
                    _ => stretches.push(Stretch { first, last, users }),
                }
            }
        }
        let mut stretches: Vec<_> = stretches.into_iter().collect();
        stretches.sort_by_key(|(resource, _)| *resource);
        let summary = |(resource, stretches): (Resource, Vec<Stretch>)| {
            self.order(resource, &stretches, block != Tree::ROOT);
            let mut all = Users::new();
            stretches.iter().for_each(|stretch| merge(&mut all, &stretch.users));
            (resource, all)
        };
        stretches.into_iter().map(summary).collect()
    }

    fn uses(&self, id: Id) -> Vec<(Resource, Users)> {
        let (Some(task), Some(effect)) = (self.partition.homes[id], self.program.graph[id].effect()) else {
            return Vec::new();
        };
        let is_followed =
            |resource: &Resource| matches!(resource, Resource::Front(it) if self.inputs.contains(it));
        let own =
            Resource::of(effect).filter(|(it, _)| self.partition.shared.contains(it) || is_followed(it));
        let own = own.map(|(resource, writes)| (resource, if writes { Use::Write } else { Use::Read }));
        let is_seen = match *effect {
            Effect::Push(channel) => matches!(self.program.channels[channel].end, End::Port(..)),
            _ => matches!(effect, Effect::Fault),
        };
        let followed =
            self.inputs.iter().filter(|_| is_seen).map(|&input| (Resource::Front(input), Use::Follow));
        own.into_iter()
            .chain(followed)
            .map(|(resource, how)| (resource, Users::from([(task, how)])))
            .collect()
    }

    /// Makes each use wait for the latest uses that conflict with it, going twice round a loop.
    fn order(&mut self, resource: Resource, stretches: &[Stretch], repeats: bool) {
        // The stretch, the lap, the task and its use.
        let mut latest: Vec<(usize, usize, TaskId, Use)> = Vec::new();
        for lap in usize::from(!repeats)..2 {
            for (position, stretch) in stretches.iter().enumerate() {
                for (&to, &how) in stretch.users.iter().filter(|_| lap == 1) {
                    for &(earlier, earlier_lap, from, earlier_how) in &latest {
                        // Within one stretch, the blocks inside it have ordered the uses.
                        if from != to && earlier != position && how.max(earlier_how) == Use::Write {
                            let (after, before) = (stretches[earlier].last, stretch.first);
                            let token = Token { from, after, to, before, filled: lap - earlier_lap };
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
