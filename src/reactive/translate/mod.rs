//! Takes a verified program; gives its circuit, which may have cycles (Berry, "The Constructive
//! Semantics of Pure Esterel", 2002).
//!
//! A statement's depth is the logic that resumes it, and is built once. Its surface is the logic of its
//! first instant, and is built for each statement around that can start it. So every incarnation has
//! its own wires, and all share the registers. A depth is always built before its surfaces, which so
//! find every `pre` register that they must feed.

mod compound;
mod signals;
mod state;

use std::collections::BTreeMap;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Gate, Wire};
use super::program::{Kind, Program, SignalId, StatementId, TrapId};
use super::structure::Ending;
use crate::error::{Error, Result, Site};

pub const MAX_GATES: usize = 1 << 21;

pub struct Translation {
    pub circuit: Circuit,
    /// The gates that stand for the program's uses of signals, by which a cycle is explained.
    pub uses: FxHashMap<Wire, Use>,
    pub invariants: Vec<Invariant>,
}

/// What the program's structure says of some statements, given the wire that says that each is paused.
pub struct Invariant {
    pub members: Vec<Wire>,
    /// At most one is ever paused; or else all are, or none.
    pub are_exclusive: bool,
}

pub struct Use {
    pub signal: SignalId,
    pub site: Site,
    pub is_emission: bool,
}

pub fn translate(program: &Program) -> Result<Translation> {
    let mut translator = Translator::new(program);
    let resumed = translator.depth(program.root(), Control { resumes: Wire::TRUE, ..Control::IDLE });
    let (has_started, next) = translator.register(program.root(), "has_started");
    translator.circuit.feed(next, Wire::TRUE);
    let go = translator.circuit.not(has_started);
    let started = translator.surface(program.root(), go, Wire::FALSE);
    let Translator { mut circuit, uses, invariants, .. } = translator;
    for signal in program.inputs() {
        let given = circuit.shared(Gate::Input(signal));
        circuit.feed(circuit.signals[signal], given);
    }
    circuit.goes_on = circuit.any([&started, &resumed.ends].map(|ends| wire_of(ends, Ending::Paused)));
    if circuit.gates.len() > MAX_GATES {
        return Err(too_large(program));
    }
    Ok(Translation { circuit, uses, invariants })
}

pub fn too_large(program: &Program) -> Error {
    Error::new(format!("the circuit of `{}` is past the limit of {MAX_GATES} gates", program.name))
        .at(program.statements[program.root()].site)
}

/// The wire that says so, for each way in which a statement can end the instant.
type Ends = BTreeMap<Ending, Wire>;

fn wire_of(ends: &Ends, ending: Ending) -> Wire {
    ends.get(&ending).copied().unwrap_or(Wire::FALSE)
}

fn take(ends: &mut Ends, ending: Ending) -> Wire {
    ends.remove(&ending).unwrap_or(Wire::FALSE)
}

/// What the statements around do to a paused one. If it neither resumes nor is frozen, it is aborted.
#[derive(Clone, Copy)]
struct Control {
    resumes: Wire,
    is_frozen: Wire,
    /// A trap around it is exited, so that it runs this instant and no more.
    is_killed: Wire,
}

impl Control {
    const IDLE: Self = Self { resumes: Wire::FALSE, is_frozen: Wire::FALSE, is_killed: Wire::FALSE };
}

struct Depth {
    ends: Ends,
    /// Whether the statement was paused when the instant began.
    is_selected: Wire,
}

/// The wires of a signal, for one entry into its scope.
#[derive(Clone, Copy)]
struct Incarnation {
    is_present: Wire,
    /// Whether `pre` can be true.
    has_past: bool,
}

struct Translator<'a> {
    program: &'a Program,
    circuit: Circuit,
    uses: FxHashMap<Wire, Use>,
    invariants: Vec<Invariant>,
    /// Whether each statement can end only by an exit or an abort from outside it.
    is_endless: IndexVec<StatementId, bool>,
    bound: IndexVec<SignalId, Incarnation>,
    traps: IndexVec<TrapId, StatementId>,
    /// The value and the next value of each register: a pause's or the root's, and then a `pre`'s.
    registers: FxHashMap<(StatementId, &'static str), (Wire, Wire)>,
    pres: FxHashMap<SignalId, (Wire, Wire)>,
    /// The counter of a loop, or of an abort's n-th case.
    counters: FxHashMap<(StatementId, usize), usize>,
}

impl<'a> Translator<'a> {
    fn new(program: &'a Program) -> Self {
        let mut circuit = Circuit::new();
        circuit.signals = program.signals.iter().map(|_| circuit.open()).collect();
        let bound =
            circuit.signals.iter().map(|&is_present| Incarnation { is_present, has_past: true }).collect();
        let traps = vec![program.root(); program.traps.len()].into();
        let (uses, invariants, registers, pres, counters) = Default::default();
        Self {
            program,
            circuit,
            uses,
            invariants,
            is_endless: endless(program),
            bound,
            traps,
            registers,
            pres,
            counters,
        }
    }

    /// The logic that starts a statement where `go` holds.
    fn surface(&mut self, id: StatementId, go: Wire, is_killed: Wire) -> Ends {
        if go == Wire::FALSE || self.circuit.gates.len() > MAX_GATES {
            return Ends::new();
        }
        match self.program.statements[id].kind {
            Kind::Nothing => [(Ending::Done, go)].into(),
            Kind::Pause | Kind::Halt => self.stop_at(id, go, is_killed),
            Kind::Emit(signal) => {
                let emission = self.noted(go, id, signal, true);
                self.circuit.feed(self.bound[signal].is_present, emission);
                [(Ending::Done, go)].into()
            }
            Kind::Present(ref test, [then, otherwise]) => {
                let holds = self.test(test, id);
                let (yes, no) = (self.circuit.all([go, holds]), self.circuit.unless(go, holds));
                let arms = vec![self.surface(then, yes, is_killed), self.surface(otherwise, no, is_killed)];
                self.either(arms)
            }
            Kind::Sequence(ref steps) => self.sequence(steps, go, is_killed, None).ends,
            Kind::Parallel(ref threads) => {
                let mut started = vec![Depth { ends: [(Ending::Done, go)].into(), is_selected: Wire::TRUE }];
                for &thread in threads {
                    started
                        .push(Depth { ends: self.surface(thread, go, is_killed), is_selected: Wire::TRUE });
                }
                self.synchronise(&started[usize::from(!threads.is_empty())..])
            }
            Kind::Loop(body, times) => {
                self.restart(id, times, go);
                self.surface(body, go, is_killed)
            }
            Kind::Abort(body, ref cases) => {
                self.restart(id, cases.iter().map(|case| case.count), go);
                self.surface(body, go, is_killed)
            }
            Kind::Suspend(body, _) => self.surface(body, go, is_killed),
            Kind::Trap(trap, body) => {
                let is_killed = self.open_trap(id, trap, is_killed);
                let ends = self.surface(body, go, is_killed);
                self.close_trap(id, ends, is_killed)
            }
            Kind::Exit(trap) => [(Ending::Exited(self.traps[trap]), go)].into(),
            Kind::Local(signal, body) => {
                self.open_scope(signal, false);
                let ends = self.surface(body, go, is_killed);
                self.close_scope(signal, &ends, Control { is_killed, ..Control::IDLE });
                ends
            }
        }
    }

    /// The logic that goes on with a statement that is paused.
    fn depth(&mut self, id: StatementId, control: Control) -> Depth {
        match self.program.statements[id].kind {
            Kind::Nothing | Kind::Emit(_) | Kind::Exit(_) => {
                Depth { ends: Ends::new(), is_selected: Wire::FALSE }
            }
            Kind::Pause | Kind::Halt => self.wake(id, control),
            Kind::Present(_, [then, otherwise]) => {
                let arms = vec![self.depth(then, control), self.depth(otherwise, control)];
                self.one_of(arms)
            }
            Kind::Sequence(ref steps) => self.sequence(steps, Wire::FALSE, control.is_killed, Some(control)),
            Kind::Parallel(ref threads) => self.parallel(threads, control),
            Kind::Loop(body, times) => self.go_round(id, body, times, control),
            Kind::Abort(body, ref cases) => self.abort(id, body, cases, control),
            Kind::Suspend(body, ref test) => self.suspend(id, body, test, control),
            Kind::Trap(trap, body) => {
                let is_killed = self.open_trap(id, trap, control.is_killed);
                let Depth { ends, is_selected } = self.depth(body, Control { is_killed, ..control });
                Depth { ends: self.close_trap(id, ends, is_killed), is_selected }
            }
            Kind::Local(signal, body) => {
                self.open_scope(signal, true);
                let depth = self.depth(body, control);
                self.close_scope(signal, &depth.ends, control);
                depth
            }
        }
    }

    fn stop_at(&mut self, id: StatementId, go: Wire, is_killed: Wire) -> Ends {
        let (stays, (_, next)) = (self.circuit.unless(go, is_killed), self.register(id, "paused"));
        self.circuit.feed(next, stays);
        [(Ending::Paused, go)].into()
    }

    fn wake(&mut self, id: StatementId, control: Control) -> Depth {
        let (is_selected, _) = self.register(id, "paused");
        let [wakes, sleeps] =
            [control.resumes, control.is_frozen].map(|it| self.circuit.all([is_selected, it]));
        self.stop_at(id, sleeps, control.is_killed);
        let ends = match self.program.statements[id].kind {
            Kind::Halt => self.stop_at(id, wakes, control.is_killed),
            _ => [(Ending::Done, wakes)].into(),
        };
        Depth { ends, is_selected }
    }
}

fn endless(program: &Program) -> IndexVec<StatementId, bool> {
    let mut endless = IndexVec::<StatementId, bool>::new();
    for statement in &program.statements {
        endless.push(match &statement.kind {
            Kind::Halt | Kind::Loop(_, None) => true,
            Kind::Sequence(parts) | Kind::Parallel(parts) => parts.iter().any(|&part| endless[part]),
            Kind::Present(_, arms) => arms.iter().all(|&arm| endless[arm]),
            Kind::Suspend(body, _) | Kind::Local(_, body) => endless[*body],
            _ => false,
        });
    }
    endless
}
