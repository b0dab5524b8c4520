//! The reference interpreter: runs a design as it was written, in order, on exact numbers.
//!
//! It shares no arithmetic with the integer program. From the plan it takes only the limits of
//! saturations and checks.

use std::collections::VecDeque;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::{BATCH, Inbox, Pause};
use crate::error::Error;
use crate::fixed::Fixed;
use crate::ir::{BlockId, Design, LoopId, Op, PortId, Stmt, StoreId, StoreKind, Tree, ValueId};
use crate::precision::Plan;

/// A streaming design that runs this many times without taking a value will never stop.
const MOST_IDLE_RUNS: u64 = 1 << 22;

/// Why a run cannot go on.
pub struct Trap {
    pub error: Error,
    /// Whether hardware raises its fault flag for this.
    pub is_flagged: bool,
}

#[derive(Clone, Copy)]
enum Instruction {
    Eval(ValueId),
    /// Adds a value to its history, or takes one from this far back.
    Remember(ValueId, usize),
    Recall(ValueId, usize, usize),
    /// Each of these jumps: always, where a condition fails, past a loop of no trips, or back to a
    /// loop's next trip.
    Jump(usize),
    Unless(ValueId, usize),
    Enter(LoopId, usize),
    Repeat(LoopId, usize),
}

struct History {
    /// The newest first.
    values: VecDeque<Fixed>,
    longest_lag: usize,
}

struct Contents {
    /// Each word, and the era in which it was written.
    words: Vec<(u64, Fixed)>,
    /// Clearing begins a new era.
    era: u64,
}

pub struct Reference<'a> {
    design: &'a Design,
    plan: &'a Plan,
    code: Vec<Instruction>,
    next: usize,
    values: IndexVec<ValueId, Fixed>,
    stores: IndexVec<StoreId, Contents>,
    histories: Vec<History>,
    /// Each loop's index and end.
    counters: IndexVec<LoopId, (u64, u64)>,
    idle_runs: u64,
    /// Whether to check every value against its range in the plan.
    audits: bool,
    pub inputs: IndexVec<PortId, Inbox>,
    /// What has been sent, and by which operation. An argument keeps only its last.
    pub outputs: IndexVec<PortId, VecDeque<(Fixed, ValueId)>>,
    /// How many times a loop has been entered or repeated.
    pub iterations: u64,
}

impl<'a> Reference<'a> {
    pub fn new(design: &'a Design, plan: &'a Plan, audits: bool, arg: impl Fn(PortId) -> Fixed) -> Self {
        let values = design.nodes.iter().map(|node| match node.op {
            Op::Const(ref value) => value.clone(),
            Op::Arg(port) => arg(port),
            _ => Fixed::ZERO,
        });
        let stores = design.stores.iter().map(|store| {
            let words = match &store.kind {
                StoreKind::Register(start) => vec![(1, start.clone().unwrap_or_default())],
                StoreKind::Memory => vec![(0, Fixed::ZERO); store.words()],
                StoreKind::Table(values) => values.iter().map(|value| (1, value.clone())).collect(),
            };
            Contents { words, era: 1 }
        });
        let (mut histories, mut remembered) = (Vec::new(), FxHashMap::default());
        for node in &design.nodes {
            if let Op::Delay(steps) = node.op {
                let slot = *remembered.entry(node.args[0]).or_insert_with(|| {
                    histories.push(History { values: VecDeque::new(), longest_lag: 0 });
                    histories.len() - 1
                });
                histories[slot].longest_lag = histories[slot].longest_lag.max(steps as usize);
            }
        }
        let mut code = Vec::new();
        compile(design, Tree::ROOT, &remembered, &mut code);
        Self {
            design,
            plan,
            code,
            next: 0,
            values: values.collect(),
            stores: stores.collect(),
            histories,
            counters: vec![(0, 0); design.tree.loops.len()].into(),
            idle_runs: 0,
            audits,
            inputs: vec![Inbox::default(); design.ports.len()].into(),
            outputs: vec![VecDeque::new(); design.ports.len()].into(),
            iterations: 0,
        }
    }

    pub fn run(&mut self) -> Result<Pause, Trap> {
        let rest_at = self.iterations + BATCH as u64;
        while let Some(&instruction) = self.code.get(self.next) {
            let mut next = self.next + 1;
            match instruction {
                Instruction::Eval(id) => {
                    if let Op::Take(port) = self.design.nodes[id].op
                        && self.inputs[port].values.is_empty()
                    {
                        return Ok(if self.inputs[port].closed { Pause::Ended } else { Pause::Needs(port) });
                    }
                    self.evaluate(id)?;
                    self.audit(id)?;
                }
                Instruction::Remember(id, slot) => {
                    let history = &mut self.histories[slot];
                    history.values.truncate(history.longest_lag);
                    history.values.push_front(self.values[id].clone());
                }
                Instruction::Recall(id, slot, steps) => {
                    self.values[id] = self.histories[slot].values.get(steps).cloned().unwrap_or_default();
                    self.audit(id)?;
                }
                Instruction::Jump(target) => next = target,
                Instruction::Unless(condition, target) if self.values[condition].is_zero() => next = target,
                Instruction::Unless(..) => {}
                Instruction::Enter(repeat, past) if !self.enter(repeat) => next = past,
                Instruction::Enter(..) => {}
                Instruction::Repeat(repeat, body) if self.repeat(repeat)? => next = body,
                Instruction::Repeat(..) => {}
            }
            self.next = next;
            if self.iterations >= rest_at {
                return Ok(Pause::Rests);
            }
        }
        Ok(Pause::Ended)
    }

    /// The operation at which the design waits for input that never came, if it does.
    pub fn waiting_at(&self) -> Option<ValueId> {
        if let Instruction::Eval(id) = self.code.get(self.next)? { Some(*id) } else { None }
    }

    /// Starts a loop, and gives whether it makes a trip.
    fn enter(&mut self, repeat: LoopId) -> bool {
        self.iterations += 1;
        let end = self.design.tree.loops[repeat].end.map(|end| &self.values[end]);
        let end = end.map_or(u64::MAX, |end| {
            if end.is_negative() { 0 } else { end.raw(0).try_into().unwrap_or(u64::MAX) }
        });
        self.counters[repeat] = (0, end);
        end > 0
    }

    /// Ends a trip, and gives whether there is another.
    fn repeat(&mut self, id: LoopId) -> Result<bool, Trap> {
        let (repeat, (index, end)) = (&self.design.tree.loops[id], &mut self.counters[id]);
        self.iterations += 1;
        self.idle_runs += u64::from(repeat.end.is_none());
        if self.idle_runs > MOST_IDLE_RUNS {
            let error =
                Error::new(format!("the design has run {MOST_IDLE_RUNS} times without taking any input"));
            let error = error.at(repeat.site).help("check the conditions around its reads");
            return Err(Trap { error, is_flagged: false });
        }
        *index = index.saturating_add(repeat.step);
        Ok(index < end)
    }

    fn evaluate(&mut self, id: ValueId) -> Result<(), Trap> {
        let node = &self.design.nodes[id];
        let arg = |n: usize| &self.values[node.args[n]];
        let address = |store: StoreId| {
            self.design.stores[store].address(node.args.iter().map(|&index| &self.values[index]))
        };
        self.values[id] = match node.op {
            Op::Index(repeat) => self.counters[repeat].0.into(),
            Op::Saturate(_) => {
                let limits = &self.plan.limits[&id].range;
                arg(0).clamp(limits.min(), limits.max()).clone()
            }
            Op::Check(ref check) if !check.bounds.contains(&arg(0).clone().into()) => {
                return Err(self.trap(id, check.complaint(arg(0)), true));
            }
            Op::Check(_) => arg(0).clone(),
            Op::Read(store) => match &self.stores[store].words[address(store)] {
                (era, value) if *era == self.stores[store].era => value.clone(),
                _ => {
                    let place: Vec<_> = node.args.iter().map(|&index| &self.values[index]).collect();
                    let name = &self.design.stores[store].name;
                    return Err(self.trap(
                        id,
                        format!("word {place:?} of `{name}` is read before it is written"),
                        false,
                    ));
                }
            },
            Op::Write(store) => {
                let (address, value) = (address(store), arg(node.args.len() - 1).clone());
                let contents = &mut self.stores[store];
                contents.words[address] = (contents.era, value.clone());
                value
            }
            Op::Clear(store) => {
                self.stores[store].era += 1;
                Fixed::ZERO
            }
            Op::Take(port) => {
                self.idle_runs = 0;
                self.inputs[port].values.pop_front().unwrap_or_default()
            }
            Op::Put(port) => {
                if !self.design.ports[port].kind.is_stream() {
                    self.outputs[port].clear();
                }
                self.outputs[port].push_back((arg(0).clone(), id));
                arg(0).clone()
            }
            ref op => op.apply(arg).expect("every other operation is pure"),
        };
        Ok(())
    }

    fn trap(&self, id: ValueId, message: String, is_flagged: bool) -> Trap {
        Trap { error: Error::new(message).at(self.design.nodes[id].site), is_flagged }
    }

    fn audit(&self, id: ValueId) -> Result<(), Trap> {
        let (value, range) = (&self.values[id], &self.plan.values[id]);
        if !self.audits || range.contains(value) {
            return Ok(());
        }
        let error = Error::internal(format!("{id} is {value}, outside its inferred range {range:?}"));
        Err(Trap { error: error.at(self.design.nodes[id].site), is_flagged: false })
    }
}

fn compile(
    design: &Design,
    block: BlockId,
    remembered: &FxHashMap<ValueId, usize>,
    code: &mut Vec<Instruction>,
) {
    // Compiles a block after a jump, whose target is filled in later. Gives the jump's place.
    let after_jump = |block: BlockId, code: &mut Vec<Instruction>| {
        let jump = code.len();
        code.push(Instruction::Jump(0));
        compile(design, block, remembered, code);
        jump
    };
    for &stmt in &design.tree.blocks[block].stmts {
        match stmt {
            Stmt::Eval(id) => {
                code.push(match (&design.nodes[id].op, design.nodes[id].args.first()) {
                    (&Op::Delay(steps), Some(source)) => {
                        Instruction::Recall(id, remembered[source], steps as usize)
                    }
                    _ => Instruction::Eval(id),
                });
                code.extend(remembered.get(&id).map(|&slot| Instruction::Remember(id, slot)));
            }
            Stmt::When(condition, [then, otherwise]) => {
                let (test, skip) = (after_jump(then, code), after_jump(otherwise, code));
                (code[test], code[skip]) =
                    (Instruction::Unless(condition, skip + 1), Instruction::Jump(code.len()));
            }
            Stmt::Loop(repeat) => {
                let entry = after_jump(design.tree.loops[repeat].body, code);
                code.push(Instruction::Repeat(repeat, entry + 1));
                code[entry] = Instruction::Enter(repeat, code.len());
            }
        }
    }
}
