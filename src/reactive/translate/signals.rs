//! Signals: their incarnations, their tests and their past.

use super::state::new_register;
use super::{Control, Ends, Incarnation, Translator, Use, wire_of};
use crate::reactive::circuit::{Gate, Wire};
use crate::reactive::program::{Scope, SignalId, StatementId, Test};
use crate::reactive::structure::Ending;

impl Translator<'_> {
    pub(super) fn open_scope(&mut self, signal: SignalId, has_past: bool) {
        let is_present = self.circuit.open();
        self.circuit.feed(self.circuit.signals[signal], is_present);
        self.bound[signal] = Incarnation { is_present, has_past };
    }

    /// Gives `pre` the value of the incarnation that lives on.
    pub(super) fn close_scope(&mut self, signal: SignalId, ends: &Ends, control: Control) {
        let Some(&(was_present, next)) = self.pres.get(&signal) else { return };
        let lives_on = self.circuit.all([self.bound[signal].is_present, wire_of(ends, Ending::Paused)]);
        let is_kept = self.circuit.all([was_present, control.is_frozen]);
        let either = self.circuit.any([lives_on, is_kept]);
        let value = self.circuit.unless(either, control.is_killed);
        self.circuit.feed(next, value);
    }

    pub(super) fn test(&mut self, test: &Test, id: StatementId) -> Wire {
        match *test {
            Test::Constant(value) => [Wire::FALSE, Wire::TRUE][usize::from(value)],
            Test::Present(signal) => {
                if self.program.is_input(signal) {
                    // The order of the inputs and registers is that of the decision diagrams' variables.
                    self.circuit.shared(Gate::Input(signal));
                }
                self.noted(self.bound[signal].is_present, id, signal, false)
            }
            Test::Pre(signal) if self.bound[signal].has_past => self.pre(signal),
            Test::Pre(_) => Wire::FALSE,
            Test::Not(ref inner) => {
                let inner = self.test(inner, id);
                self.circuit.not(inner)
            }
            Test::All(ref parts) | Test::Any(ref parts) => {
                let parts: Vec<Wire> = parts.iter().map(|part| self.test(part, id)).collect();
                if matches!(test, Test::All(_)) { self.circuit.all(parts) } else { self.circuit.any(parts) }
            }
        }
    }

    /// A copy of a wire, which stands for one use of a signal.
    pub(super) fn noted(&mut self, wire: Wire, id: StatementId, signal: SignalId, is_emission: bool) -> Wire {
        let copy = self.circuit.open();
        self.circuit.feed(copy, wire);
        self.uses.insert(copy, Use { signal, site: self.program.statements[id].site, is_emission });
        copy
    }

    fn pre(&mut self, signal: SignalId) -> Wire {
        let (declared, circuit) = (&self.program.signals[signal], &mut self.circuit);
        let register = self.pres.entry(signal).or_insert_with(|| {
            let (value, next) = new_register(circuit, format!("pre_{}", declared.name));
            if declared.scope != Scope::Local {
                circuit.feed(next, circuit.signals[signal]);
            }
            (value, next)
        });
        register.0
    }
}
