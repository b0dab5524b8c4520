//! Registers within one step of a kernel. However often the program reads and writes one, the
//! hardware does each once, so that a step takes one cycle.

use std::collections::BTreeMap;

use super::guards::implies;
use super::kernel::Action;
use crate::lower::{Graph, Id, RegisterId, Word};

#[derive(Default)]
pub struct Variables(BTreeMap<RegisterId, Variable>);

#[derive(Default)]
struct Variable {
    /// The register as the step found it.
    old: Option<Id>,
    /// Whether the step has written it, and if so with what.
    new: Option<(Id, Id)>,
    /// The guard and the value of the last write.
    last: Option<(Id, Id)>,
    origin: Option<Id>,
}

impl Variables {
    /// The register's value, wherever `guard` holds.
    pub fn get(&mut self, graph: &mut Graph<Action>, register: RegisterId, ty: Word, guard: Id) -> Id {
        let variable = self.0.entry(register).or_default();
        if let Some((_, value)) = variable.last.filter(|&(wrote, _)| implies(graph, guard, wrote)) {
            return value;
        }
        let old = *variable.old.get_or_insert_with(|| graph.effect(Action::Get(register), &[Id::TRUE], ty));
        variable.new.map_or(old, |(wrote, value)| graph.mux(wrote, value, old))
    }

    pub fn set(&mut self, graph: &mut Graph<Action>, register: RegisterId, guard: Id, value: Id) {
        let variable = self.0.entry(register).or_default();
        variable.new = Some(match variable.new {
            Some((wrote, earlier)) if !implies(graph, wrote, guard) => {
                (graph.or(wrote, guard), graph.mux(guard, value, earlier))
            }
            _ => (guard, value),
        });
        (variable.last, variable.origin) = (Some((guard, value)), graph.origin);
    }

    /// Writes the register now, and reads it afresh after this, for another task's sake.
    pub fn settle(&mut self, graph: &mut Graph<Action>, register: RegisterId) {
        if let Some(Variable { new: Some((wrote, value)), origin, .. }) = self.0.remove(&register) {
            graph.origin = origin;
            graph.effect(Action::Set(register), &[wrote, value], Word::BIT);
        }
    }

    pub fn settle_all(&mut self, graph: &mut Graph<Action>) {
        while let Some((&register, _)) = self.0.first_key_value() {
            self.settle(graph, register);
        }
    }
}
