//! Flattens a task's nest of loops into one kernel.
//!
//! A step of the kernel is an iteration of the innermost loop. The code before an inner loop runs
//! in the step that begins that loop, and the code after it in the step that ends it. A loop of no
//! trips takes one step, in which its body is masked.

use std::collections::BTreeMap;

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::guards::Nest;
use super::kernel::{Action, Kernel};
use super::memory::{Banking, Place, WindowId};
use super::tasks::{Partition, Resource, Step, Task};
use super::variables::Variables;
use crate::ir::{Args, Design, LoopId, Op};
use crate::lower::{Affine, Arith, Effect, Graph, Id, Kind, Register, RegisterId, Word};

pub fn flatten(
    nest: &mut Nest,
    partition: &Partition,
    banking: &Banking,
    task: &Task,
    design: &Design,
) -> Kernel {
    let loops = &nest.program.tree.loops;
    let label = |repeat: &LoopId| {
        loops[*repeat].name.clone().unwrap_or_else(|| format!("loop{}", loops[*repeat].site.line))
    };
    let name = task.path.last().map_or(design.name.clone(), label);
    let (graph, variables, values, levels, words, writes) = Default::default();
    let mut flat = Flattener {
        nest,
        design,
        name,
        depth: task.path.len(),
        graph,
        variables,
        values,
        levels,
        banking,
        words,
        writes,
        guard: Id::TRUE,
        prologue: None,
    };
    flat.run(task);
    let is_private = |register| !partition.shared.contains(&Resource::Register(register));
    Kernel::new(flat.name, task.path.clone(), flat.graph, is_private)
}

/// A register of the flattened control, and its value in this step.
#[derive(Clone, Copy)]
struct State(RegisterId, Id);

/// A loop's index. It works a step ahead, so that whether an iteration is the last is known early.
#[derive(Clone, Copy)]
struct Counter {
    index: State,
    /// Whether the index is the last one, if the loop's end is constant; otherwise the next index.
    ahead: State,
    /// The index before the last one, if it is constant.
    nearly_last: Option<Id>,
}

/// A block around the present operation.
struct Level {
    repeat: Option<LoopId>,
    /// Whether this step lies in a real iteration.
    active: Id,
    /// Whether this step is the iteration's first. The innermost block has only one.
    begins: Option<State>,
    counter: Option<Counter>,
    /// Whether the iteration is the last.
    last: Id,
    /// Whether this step is the iteration's last. It is known once the inner loop has been left.
    ends: Id,
    /// For each number of buffers, the one that this iteration uses.
    buffers: BTreeMap<usize, State>,
}

struct Flattener<'a> {
    nest: &'a mut Nest,
    design: &'a Design,
    banking: &'a Banking,
    /// What each window has read for its members, and each guard and value that one has yet to write.
    words: FxHashMap<WindowId, Vec<Id>>,
    writes: FxHashMap<WindowId, Vec<(Id, Id)>>,
    name: String,
    depth: usize,
    graph: Graph<Action>,
    variables: Variables,
    /// Each value's cell, and the level before whose inner loop it was computed, if it was.
    values: FxHashMap<Id, (Id, Option<usize>)>,
    levels: Vec<Level>,
    /// Whether the present operation runs in this step.
    guard: Id,
    /// The level whose inner loop the present operation comes before, if there is one.
    prologue: Option<usize>,
}

impl<'a> Flattener<'a> {
    fn run(&mut self, task: &Task) {
        let loops = &self.nest.program.tree.loops;
        let is_endless = task.path.iter().any(|&repeat| loops[repeat].is_endless());
        let alive = (!is_endless).then(|| self.state("alive", Word::BIT, 1));
        self.open(None, alive.map_or(Id::TRUE, |alive| alive.1), None, Id::TRUE);
        for (_, step) in &task.steps {
            self.step(step);
        }
        let (root, done) = self.close();
        if let Some(State(alive, _)) = alive {
            let goes_on = self.graph.not(done);
            self.variables.set(&mut self.graph, alive, Id::TRUE, goes_on);
            let finishes = self.graph.and(root.active, done);
            self.graph.effect(Action::Finish, &[finishes], Word::BIT);
        }
        self.variables.settle_all(&mut self.graph);
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Do(id) => self.operation(id),
            Step::Enter(repeat) => self.enter(repeat),
            Step::Leave => self.leave(),
            Step::Send(channel, value) => {
                let args = [self.guard, self.value(value)];
                self.graph.effect(Action::Push(channel, Vec::new()), &args, Word::BIT);
            }
            Step::Receive(channel, value) => {
                let cell = &self.nest.program.graph[value];
                self.graph.origin = cell.origin;
                let received = self.graph.effect(Action::Pop(channel, Vec::new()), &[self.guard], cell.ty);
                self.values.insert(value, (received, self.prologue));
            }
            Step::Signal(channel, ref resources) => {
                self.token(Action::Push(channel, resources.clone()), resources)
            }
            Step::Await(channel, ref resources) => {
                self.token(Action::Pop(channel, resources.clone()), resources)
            }
        }
    }

    fn token(&mut self, action: Action, resources: &[Resource]) {
        for &resource in resources {
            if let Resource::Register(register) = resource {
                self.variables.settle(&mut self.graph, register);
            }
        }
        self.graph.effect(action, &[self.guard, Id::FALSE], Word::BIT);
    }

    fn register(&mut self, role: &str, ty: Word, start: Option<IBig>) -> State {
        let register =
            self.nest.program.registers.push(Register { name: format!("{}_{role}", self.name), ty, start });
        State(register, self.variables.get(&mut self.graph, register, ty, Id::TRUE))
    }

    fn state(&mut self, role: &str, ty: Word, start: u8) -> State {
        self.register(role, ty, Some(start.into()))
    }

    fn open(&mut self, repeat: Option<LoopId>, active: Id, counter: Option<Counter>, last: Id) {
        let level = self.levels.len();
        self.prologue = (level < self.depth).then_some(level);
        let begins = self.prologue.map(|_| self.state(&format!("begins{level}"), Word::BIT, 1));
        self.guard = self.graph.and(active, begins.map_or(Id::TRUE, |begins| begins.1));
        self.levels.push(Level {
            repeat,
            active,
            begins,
            counter,
            last,
            ends: Id::TRUE,
            buffers: BTreeMap::new(),
        });
    }

    /// Leaves a block, and gives whether its loop is done after this step.
    fn close(&mut self) -> (Level, Id) {
        let level = self.levels.pop().expect("each block is closed once");
        if let Some(State(begins, _)) = level.begins {
            self.variables.set(&mut self.graph, begins, Id::TRUE, level.ends);
        }
        let (idle, finishes) = (self.graph.not(level.active), self.graph.and(level.ends, level.last));
        let done = self.graph.or(idle, finishes);
        (level, done)
    }

    fn enter(&mut self, id: LoopId) {
        let (repeat, guard) = (self.nest.program.tree.loops[id].clone(), self.nest.loop_guards[id]);
        self.prologue = None;
        let guard = self.value(guard);
        self.graph.origin = None;
        let active = self.graph.and(self.levels[self.levels.len() - 1].active, guard);
        let Some(end) = repeat.end.map(|end| self.value(end)) else {
            return self.open(Some(id), active, None, Id::FALSE);
        };
        let bound = self.graph[end].constant().cloned();
        let highest = (bound.clone().unwrap_or(self.graph[end].ty.max()) - 1u8).max(IBig::ZERO) / repeat.step
            * repeat.step;
        let has_trips = self.graph.less(Id::FALSE, end);
        let active = self.graph.and(active, has_trips);
        if highest.is_zero() {
            return self.open(Some(id), active, None, Id::TRUE);
        }
        let index = self.state(&format!("index{}", self.levels.len()), Word::of_value(&highest), 0);
        let level = self.levels.len();
        let (ahead, nearly_last, last) = if bound.is_some() {
            let is_last = self.state(&format!("last{level}"), Word::BIT, 0);
            (is_last, Some(self.graph.constant(highest - repeat.step)), is_last.1)
        } else {
            let ty = Word::of_value(&(highest + repeat.step));
            let next = self.register(&format!("next{level}"), ty, Some(repeat.step.into()));
            let goes_on = self.graph.less(next.1, end);
            (next, None, self.graph.not(goes_on))
        };
        self.open(Some(id), active, Some(Counter { index, ahead, nearly_last }), last);
    }

    fn leave(&mut self) {
        let repeat = self.levels[self.levels.len() - 1].repeat.expect("the root is not left");
        if let Some(until) = self.nest.program.tree.loops[repeat].until.map(|until| self.value(until)) {
            self.levels
                .last_mut()
                .into_iter()
                .for_each(|level| level.last = self.graph.or(level.last, until));
        }
        self.graph.origin = None;
        let (level, done) = self.close();
        let graph = &mut self.graph;
        if !self.nest.threads.contains_key(&repeat) {
            graph.effect(Action::Count(repeat), &[self.guard], Word::BIT);
        }
        for (&count, &State(register, buffer)) in &level.buffers {
            let (wraps, onward) =
                (graph.is(buffer, count - 1), graph.arith(Arith::Add, &[buffer, Id::TRUE], graph[buffer].ty));
            let next = graph.mux(wraps, Id::FALSE, onward);
            self.variables.set(graph, register, self.guard, next);
        }
        if let Some(Counter { index, ahead, nearly_last }) = level.counter {
            let step = graph.constant(self.nest.program.tree.loops[repeat].step);
            let mut stepped =
                |State(_, value): State| graph.arith(Arith::Add, &[value, step], graph[value].ty);
            let updates = match nearly_last {
                Some(nearly_last) => {
                    let onward = stepped(index);
                    [(index, Id::FALSE, onward), (ahead, Id::FALSE, graph.equal(index.1, nearly_last))]
                }
                None => [(index, Id::FALSE, ahead.1), (ahead, step, stepped(ahead))],
            };
            let moves = graph.or(level.ends, done);
            for (State(register, _), first, onward) in updates {
                let next = graph.mux(done, first, onward);
                self.variables.set(graph, register, moves, next);
            }
        }
        let outer = self.levels.last_mut().expect("a loop lies in a block");
        outer.ends = done;
        self.guard = graph.and(outer.active, done);
    }

    /// The cell for a value of the program, in this step.
    fn value(&mut self, id: Id) -> Id {
        match self.values.get(&id) {
            None => self.recompute(id),
            Some(&(cell, Some(level))) if self.prologue != Some(level) => {
                let held = self.hold(cell, level);
                self.values.insert(id, (held, None));
                held
            }
            Some(&(cell, _)) => cell,
        }
    }

    /// Keeps a value from the first step of an iteration for the rest of them.
    fn hold(&mut self, cell: Id, level: usize) -> Id {
        let Some(State(_, begins)) =
            self.levels[level].begins.filter(|_| self.graph[cell].constant().is_none())
        else {
            return cell;
        };
        let State(register, kept) = self.register("held", self.graph[cell].ty, None);
        self.variables.set(&mut self.graph, register, begins, cell);
        self.graph.mux(begins, cell, kept)
    }

    /// Computes a value that needs only constants, arguments and indices.
    fn recompute(&mut self, id: Id) -> Id {
        let (origin, mut pending) = (self.graph.origin, vec![id]);
        while let Some(&next) = pending.last() {
            let cell = &self.nest.program.graph[next];
            let operands = if cell.effect().is_some() { &[] } else { &cell.args[..] };
            if let Some(&missing) = operands.iter().find(|arg| !self.values.contains_key(arg)) {
                pending.push(missing);
                continue;
            }
            self.graph.origin = cell.origin;
            let local = match cell.kind {
                Kind::Arith(Arith::Const(ref value)) => self.graph.constant(value.clone()),
                Kind::Arith(ref op) => self.graph.arith(
                    op.clone(),
                    &operands.iter().map(|arg| self.values[arg].0).collect::<Args>(),
                    cell.ty,
                ),
                Kind::Effect(Effect::Arg(port)) => self.graph.effect(Action::Arg(port), &[Id::TRUE], cell.ty),
                Kind::Effect(Effect::Index(repeat)) => {
                    let level = self.levels.iter().find(|level| level.repeat == Some(repeat));
                    self.graph.resize(
                        level.and_then(|level| level.counter).map_or(Id::FALSE, |counter| counter.index.1),
                        cell.ty,
                    )
                }
                Kind::Effect(ref other) => unreachable!("{other:?} belongs to a task"),
            };
            self.values.insert(next, (local, None));
            pending.pop();
        }
        self.graph.origin = origin;
        self.values[&id].0
    }

    fn operation(&mut self, id: Id) {
        let cell = self.nest.program.graph[id].clone();
        self.graph.origin = cell.origin;
        let mut args: Args = cell.args.iter().map(|&arg| self.value(arg)).collect();
        let local = match cell.kind {
            Kind::Arith(op) => self.graph.arith(op, &args, cell.ty),
            Kind::Effect(effect) => {
                args[0] = self.graph.and(self.guard, args[0]);
                self.effect(id, effect, &args, cell.ty)
            }
        };
        self.values.insert(id, (local, self.prologue));
    }

    fn effect(&mut self, id: Id, effect: Effect, args: &[Id], ty: Word) -> Id {
        let (graph, guard) = (&mut self.graph, args[0]);
        match effect {
            Effect::Get(register) => self.variables.get(graph, register, ty, guard),
            Effect::Set(register) => {
                self.variables.set(graph, register, guard, args[1]);
                Id::FALSE
            }
            Effect::Load(..) => {
                let (window, member) = self.banking.members[&id];
                if member == 0 {
                    let words = self.place(window).read(&mut self.graph, ty);
                    self.words.insert(window, words);
                }
                self.words[&window][member]
            }
            Effect::Store(..) => {
                let window = self.banking.members[&id].0;
                self.writes.entry(window).or_default().push((guard, args[args.len() - 1]));
                if self.banking.windows[window].anchor() == id {
                    self.place(window).write(&mut self.graph, &self.writes[&window]);
                }
                Id::FALSE
            }
            Effect::Call(foreign) => {
                graph.effect(Action::Call(foreign), &[&[Id::TRUE], &args[1..]].concat(), ty)
            }
            Effect::Pop(channel) => graph.effect(Action::Pop(channel, Vec::new()), args, ty),
            Effect::Push(channel) => graph.effect(Action::Push(channel, Vec::new()), args, ty),
            Effect::Fault => {
                let of_input =
                    graph.origin.is_some_and(|it| !matches!(self.design.nodes[it].op, Op::Check(_)));
                graph.effect(Action::Fault { of_input }, args, ty)
            }
            other => unreachable!("{other:?} belongs to no task"),
        }
    }

    fn place(&mut self, id: WindowId) -> Place<'a> {
        let window = &self.banking.windows[id];
        let layout = &self.banking.layouts[&window.memory];
        let base: Vec<Affine> =
            window.base.iter().map(|subscript| subscript.renamed(|variable| self.value(variable))).collect();
        let buffer = layout.buffers.and_then(|buffers| {
            let level = self.levels.iter().position(|level| level.repeat == Some(buffers.repeat))?;
            if !self.levels[level].buffers.contains_key(&buffers.count) {
                let state = self.state(&format!("buffer{level}"), Word::up_to(buffers.count - 1), 0);
                self.levels[level].buffers.insert(buffers.count, state);
            }
            Some(self.levels[level].buffers[&buffers.count].1)
        });
        Place::new(&mut self.graph, &self.nest.program, layout, (id, window), &base, buffer)
    }
}
