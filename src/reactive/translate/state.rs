//! The registers and the counters, which all incarnations of a statement share.

use super::Translator;
use crate::reactive::circuit::{Circuit, Counter, Gate, Register, Wire};
use crate::reactive::program::StatementId;

impl Translator<'_> {
    pub(super) fn register(&mut self, id: StatementId, role: &'static str) -> (Wire, Wire) {
        let name = || format!("{role}_line{}", self.program.statements[id].site.line);
        *self.registers.entry((id, role)).or_insert_with(|| new_register(&mut self.circuit, name()))
    }

    /// A count of 1 needs no counter.
    fn counter(&mut self, id: StatementId, place: usize, count: u32) -> Option<usize> {
        let (circuit, line) = (&mut self.circuit, self.program.statements[id].site.line);
        let new = || {
            let (restarts, steps) = (circuit.open(), circuit.open());
            circuit.counters.push(Counter { name: format!("count_line{line}"), count, restarts, steps });
            circuit.counters.len() - 1
        };
        (count > 1).then(|| *self.counters.entry((id, place)).or_insert_with(new))
    }

    pub(super) fn is_last(&mut self, id: StatementId, place: usize, count: u32) -> Wire {
        self.counter(id, place, count).map_or(Wire::TRUE, |counter| self.circuit.shared(Gate::Last(counter)))
    }

    pub(super) fn restart(&mut self, id: StatementId, counts: impl IntoIterator<Item = u32>, go: Wire) {
        for (place, count) in counts.into_iter().enumerate() {
            if let Some(counter) = self.counter(id, place, count) {
                self.circuit.feed(self.circuit.counters[counter].restarts, go);
            }
        }
    }

    pub(super) fn step(&mut self, id: StatementId, place: usize, steps: Wire) {
        if let Some(&counter) = self.counters.get(&(id, place)) {
            self.circuit.feed(self.circuit.counters[counter].steps, steps);
        }
    }
}

/// A register's value, and the open gate of its next value.
pub fn new_register(circuit: &mut Circuit, name: String) -> (Wire, Wire) {
    let next = circuit.open();
    circuit.registers.push(Register { name, next });
    (circuit.shared(Gate::Register(circuit.registers.len() - 1)), next)
}
