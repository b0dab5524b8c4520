//! The reference interpreter: runs a design as it was written, in order, on exact numbers.
//!
//! It shares no arithmetic with the integer program. From the plan it takes only the limits of
//! saturations and checks. A thread runs until it must wait; threads share only queues, so the order
//! in which they take turns changes nothing (Kahn, 1974).

mod code;
mod state;

use std::collections::VecDeque;

use index_vec::IndexVec;

use self::code::{Code, Instruction};
use self::state::State;
use super::trap::Trap;
use super::{BATCH, Pause};
use crate::fixed::Fixed;
use crate::ir::{Design, ForkId, LoopId, Op, PortId, ValueId};
use crate::precision::Plan;

/// A loop with no count that makes this many trips, while no input is taken, is thought never to end.
pub const DEFAULT_PATIENCE: u64 = 1 << 22;

pub struct Reference<'a> {
    design: &'a Design,
    code: Code,
    /// The next instruction of the running thread, and those of the others.
    next: usize,
    others: VecDeque<usize>,
    /// How many threads of each fork have not ended.
    running: IndexVec<ForkId, usize>,
    /// Each delayed value's past, the newest first.
    histories: Vec<VecDeque<Fixed>>,
    pub state: State<'a>,
    /// Whether to check every value against its range in the plan.
    pub audits: bool,
    /// Each value that was computed, in order, if that is wanted.
    pub trace: Option<Vec<(ValueId, Fixed)>>,
    pub patience: u64,
    /// The iterations in one turn.
    pub turn: u64,
    /// How many times a loop has been entered or repeated, or a thread begun.
    pub iterations: u64,
}

impl<'a> Reference<'a> {
    pub fn new(design: &'a Design, plan: &'a Plan, given: &IndexVec<PortId, Vec<Fixed>>) -> Self {
        let code = Code::of(design);
        Self {
            design,
            next: 0,
            others: VecDeque::new(),
            running: vec![0; code.forks.len()].into(),
            histories: vec![VecDeque::new(); code.longest_lags.len()],
            code,
            state: State::new(design, plan, given),
            audits: false,
            trace: None,
            patience: DEFAULT_PATIENCE,
            turn: BATCH as u64,
            iterations: 0,
        }
    }

    pub fn run(&mut self) -> Result<Pause, Trap> {
        let (rest_at, mut waiting) = (self.iterations + self.turn, 0);
        while let Some(&instruction) = self.code.instructions.get(self.next) {
            let mut next = self.next + 1;
            match instruction {
                Instruction::Eval(id) if !self.state.evaluate(id)? => {
                    if let Op::Take(port, _) = self.design.nodes[id].op
                        && !self.state.inputs[port].closed
                    {
                        return Ok(Pause::Needs(port));
                    } else if waiting == self.others.len() {
                        return self
                            .starved()
                            .map(|_| Pause::Ended)
                            .ok_or_else(|| Trap::deadlock(self.design, self.standing().collect()));
                    }
                    waiting += 1;
                    self.others.push_back(self.next);
                    self.next = self.others.pop_front().unwrap_or(self.next);
                    continue;
                }
                Instruction::Eval(id) => self.audit(id)?,
                Instruction::Remember(id, slot) => {
                    self.histories[slot].truncate(self.code.longest_lags[slot]);
                    self.histories[slot].push_front(self.state.values[id].clone());
                }
                Instruction::Recall(id, slot, steps) => {
                    self.state.values[id] = self.histories[slot].get(steps).cloned().unwrap_or_default();
                    self.audit(id)?;
                }
                Instruction::Jump(target) => next = target,
                Instruction::Unless(condition, target) if self.state.values[condition].is_zero() => {
                    next = target
                }
                Instruction::Enter(repeat, past) if !self.enter(repeat) => next = past,
                Instruction::Repeat(repeat, body) if self.repeat(repeat)? => next = body,
                Instruction::Unless(..) | Instruction::Enter(..) | Instruction::Repeat(..) => {}
                Instruction::Fork(fork) => {
                    let starts = &self.code.forks[fork].0;
                    self.running[fork] = starts.len();
                    self.iterations += starts.len() as u64;
                    self.others.extend(&starts[1..]);
                }
                Instruction::Join(fork) => {
                    self.running[fork] -= 1;
                    next = if self.running[fork] == 0 {
                        self.code.forks[fork].1
                    } else {
                        self.others.pop_front().unwrap_or(next)
                    };
                }
            }
            (self.next, waiting) = (next, 0);
            if self.iterations >= rest_at {
                return Ok(Pause::Rests);
            }
        }
        Ok(Pause::Ended)
    }

    fn audit(&mut self, id: ValueId) -> Result<(), Trap> {
        if let Some(trace) = &mut self.trace {
            trace.push((id, self.state.values[id].clone()));
        }
        if self.audits { self.state.audit(id) } else { Ok(()) }
    }

    /// The operation that each thread stands at, the running one first.
    pub fn standing(&self) -> impl Iterator<Item = ValueId> + '_ {
        let instructions = [&self.next]
            .into_iter()
            .chain(&self.others)
            .filter_map(|&place| self.code.instructions.get(place));
        instructions
            .filter_map(|instruction| if let Instruction::Eval(id) = instruction { Some(*id) } else { None })
    }

    /// Goes past the operation that trapped, as if it had given `value`.
    pub fn skip(&mut self, id: ValueId, value: Fixed) {
        self.state.values[id] = value;
        self.next += 1;
    }

    /// An operation that waits for input that never came, and its port.
    pub fn starved(&self) -> Option<(ValueId, PortId)> {
        self.standing().find_map(|id| {
            if let Op::Take(port, _) = self.design.nodes[id].op { Some((id, port)) } else { None }
        })
    }

    /// Starts a loop, and gives whether it makes a trip.
    fn enter(&mut self, repeat: LoopId) -> bool {
        self.iterations += 1;
        let Some(end) = self.design.tree.loops[repeat].end.map(|end| &self.state.values[end]) else {
            self.state.counters[repeat] = (0, self.state.taken);
            return true;
        };
        let end = if end.is_negative() { 0 } else { end.raw(0).try_into().unwrap_or(u64::MAX) };
        self.state.counters[repeat] = (0, end);
        end > 0
    }

    /// Ends a trip, and gives whether there is another.
    fn repeat(&mut self, id: LoopId) -> Result<bool, Trap> {
        let (repeat, (index, end)) = (&self.design.tree.loops[id], &mut self.state.counters[id]);
        self.iterations += 1;
        *index = index.saturating_add(repeat.step);
        if repeat.until.is_some_and(|until| !self.state.values[until].is_zero()) {
            return Ok(false);
        } else if repeat.end.is_some() {
            return Ok(index < end);
        }
        // With no end, the counter holds the trips since an input was taken, and the count of inputs then.
        if *end != self.state.taken {
            (*index, *end) = (0, self.state.taken);
        }
        if *index < self.patience { Ok(true) } else { Err(Trap::runaway(repeat, *index)) }
    }
}
