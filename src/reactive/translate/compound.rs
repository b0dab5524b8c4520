//! The statements that hold others, and how the ends of their parts are joined.

use std::collections::BTreeMap;

use super::{Control, Depth, Ends, Invariant, Translator, take, wire_of};
use crate::reactive::circuit::Wire;
use crate::reactive::program::{Case, StatementId, Test, TrapId};
use crate::reactive::structure::Ending;

impl Translator<'_> {
    /// Starts the steps where `go` holds, and with a `control`, resumes them too.
    pub(super) fn sequence(
        &mut self,
        steps: &[StatementId],
        mut go: Wire,
        is_killed: Wire,
        control: Option<Control>,
    ) -> Depth {
        let mut parts = Vec::new();
        for &step in steps {
            let first = parts.len();
            parts.extend(control.map(|control| self.depth(step, control)));
            parts.push(Depth { ends: self.surface(step, go, is_killed), is_selected: Wire::FALSE });
            go = self.circuit.any(parts[first..].iter_mut().map(|part| take(&mut part.ends, Ending::Done)));
        }
        parts.push(Depth { ends: [(Ending::Done, go)].into(), is_selected: Wire::FALSE });
        self.one_of(parts)
    }

    pub(super) fn parallel(&mut self, ids: &[StatementId], control: Control) -> Depth {
        let threads: Vec<Depth> = ids.iter().map(|&thread| self.depth(thread, control)).collect();
        let lasting = ids.iter().zip(&threads).filter(|(id, _)| self.is_endless[**id]);
        self.note_invariant(lasting.map(|(_, thread)| thread.is_selected).collect(), false);
        let is_selected = self.circuit.any(threads.iter().map(|thread| thread.is_selected));
        Depth { ends: self.synchronise(&threads), is_selected }
    }

    /// Threads end in some way if one of them does, and each of the others in no greater way.
    pub(super) fn synchronise(&mut self, threads: &[Depth]) -> Ends {
        let mut ends = self.either(threads.iter().map(|thread| thread.ends.clone()).collect());
        let mut no_greater: Vec<Wire> = threads.iter().map(|it| self.circuit.not(it.is_selected)).collect();
        for (&ending, wire) in &mut ends {
            for (thread, so_far) in threads.iter().zip(&mut no_greater) {
                *so_far = self.circuit.any([*so_far, wire_of(&thread.ends, ending)]);
            }
            *wire = self.circuit.all(no_greater.iter().copied().chain([*wire]));
        }
        ends
    }

    pub(super) fn go_round(
        &mut self,
        id: StatementId,
        body: StatementId,
        times: Option<u32>,
        control: Control,
    ) -> Depth {
        let Depth { mut ends, is_selected } = self.depth(body, control);
        let is_done = take(&mut ends, Ending::Done);
        let is_last = times.map_or(Wire::FALSE, |times| self.is_last(id, 0, times));
        self.step(id, 0, is_done);
        let (leaves, again) = (self.circuit.all([is_done, is_last]), self.circuit.unless(is_done, is_last));
        let restarted = self.surface(body, again, control.is_killed);
        Depth { ends: self.either(vec![ends, restarted, [(Ending::Done, leaves)].into()]), is_selected }
    }

    pub(super) fn abort(
        &mut self,
        id: StatementId,
        body: StatementId,
        cases: &[Case],
        control: Control,
    ) -> Depth {
        let (mut resumes, mut triggers) = (control.resumes, Vec::new());
        for (place, case) in cases.iter().enumerate() {
            let (holds, is_last) = (self.test(&case.test, id), self.is_last(id, place, case.count));
            let is_due = self.circuit.all([holds, is_last]);
            triggers.push([holds, self.circuit.all([resumes, is_due])]);
            resumes = self.circuit.unless(resumes, is_due);
        }
        let mut parts = vec![self.depth(body, Control { resumes, ..control })];
        for (place, (case, [holds, fires])) in cases.iter().zip(triggers).enumerate() {
            let counts = self.circuit.all([parts[0].is_selected, control.resumes, holds]);
            self.step(id, place, counts);
            let go = self.circuit.all([parts[0].is_selected, fires]);
            parts.push(self.depth(case.handler, control));
            parts.push(Depth {
                ends: self.surface(case.handler, go, control.is_killed),
                is_selected: Wire::FALSE,
            });
        }
        self.one_of(parts)
    }

    pub(super) fn suspend(
        &mut self,
        id: StatementId,
        body: StatementId,
        test: &Test,
        control: Control,
    ) -> Depth {
        let holds = self.test(test, id);
        let (freezes, resumes) =
            (self.circuit.all([control.resumes, holds]), self.circuit.unless(control.resumes, holds));
        let is_frozen = self.circuit.any([control.is_frozen, freezes]);
        let Depth { ends, is_selected } = self.depth(body, Control { resumes, is_frozen, ..control });
        let waits = self.circuit.all([is_selected, freezes]);
        Depth { ends: self.either(vec![ends, [(Ending::Paused, waits)].into()]), is_selected }
    }

    /// The wire that kills the trap's body.
    pub(super) fn open_trap(&mut self, id: StatementId, trap: TrapId, is_killed: Wire) -> Wire {
        self.traps[trap] = id;
        let kills = self.circuit.open();
        self.circuit.feed(kills, is_killed);
        kills
    }

    pub(super) fn close_trap(&mut self, id: StatementId, mut ends: Ends, kills: Wire) -> Ends {
        let exits = take(&mut ends, Ending::Exited(id));
        self.circuit.feed(kills, exits);
        self.either(vec![ends, [(Ending::Done, exits)].into()])
    }

    pub(super) fn either(&mut self, parts: Vec<Ends>) -> Ends {
        let mut sources = BTreeMap::<Ending, Vec<Wire>>::new();
        for (ending, wire) in parts.into_iter().flatten().filter(|&(_, wire)| wire != Wire::FALSE) {
            sources.entry(ending).or_default().push(wire);
        }
        sources.into_iter().map(|(ending, wires)| (ending, self.circuit.any(wires))).collect()
    }

    /// Joins parts of which at most one is paused at a time.
    pub(super) fn one_of(&mut self, parts: Vec<Depth>) -> Depth {
        let selected: Vec<Wire> =
            parts.iter().map(|it| it.is_selected).filter(|&it| it != Wire::FALSE).collect();
        let is_selected = self.circuit.any(selected.iter().copied());
        self.note_invariant(selected, true);
        Depth { ends: self.either(parts.into_iter().map(|part| part.ends).collect()), is_selected }
    }

    fn note_invariant(&mut self, members: Vec<Wire>, are_exclusive: bool) {
        self.invariants.extend((members.len() > 1).then_some(Invariant { members, are_exclusive }));
    }
}
