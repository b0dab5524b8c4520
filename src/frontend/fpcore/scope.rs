//! The variables that an expression can see.

use rustc_hash::FxHashMap;

use crate::ir::ValueId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Condition,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub id: ValueId,
    pub kind: Kind,
}

#[derive(Default)]
pub struct Scope {
    /// The values of each name, innermost last.
    values: FxHashMap<String, Vec<Value>>,
    order: Vec<String>,
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<Value> {
        self.values.get(name)?.last().copied()
    }

    pub fn bind(&mut self, name: &str, value: Value) {
        self.values.entry(name.into()).or_default().push(value);
        self.order.push(name.into());
    }

    pub fn depth(&self) -> usize {
        self.order.len()
    }

    /// Forgets what was bound since the scope had this depth.
    pub fn return_to(&mut self, depth: usize) {
        for name in self.order.drain(depth..) {
            self.values.get_mut(&name).and_then(Vec::pop);
        }
    }
}
