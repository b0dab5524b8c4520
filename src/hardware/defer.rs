//! In a block with cuts, computes each value where it is first needed.
//!
//! A register that is read before a cut and written after it would have to pass between two tasks
//! in every iteration. Reading it late keeps its feedback within one.

use rustc_hash::FxHashMap;

use super::tasks::Resource;
use crate::ir::Stmt;
use crate::lower::{Effect, Id, Program};

pub fn defer_reads(program: &mut Program) {
    for block in program.tree.blocks.indices() {
        let is_cut = |stmt: &Stmt| matches!(*stmt, Stmt::Eval(id) if matches!(program.graph[id].effect(), Some(Effect::Cut)));
        if !program.tree.blocks[block].stmts.iter().any(is_cut) {
            continue;
        }
        let mut order =
            Order { program, waiting: FxHashMap::default(), reads: FxHashMap::default(), stmts: Vec::new() };
        for (place, &stmt) in program.tree.blocks[block].stmts.iter().enumerate() {
            order.add(place, stmt);
        }
        order.release(order.waiting.keys().copied().collect());
        program.tree.blocks[block].stmts = order.stmts;
    }
}

struct Order<'a> {
    program: &'a Program,
    /// The cells that have been put off, with their places.
    waiting: FxHashMap<Id, usize>,
    reads: FxHashMap<Resource, Vec<Id>>,
    stmts: Vec<Stmt>,
}

impl Order<'_> {
    fn add(&mut self, place: usize, stmt: Stmt) {
        let needed = match stmt {
            Stmt::Eval(id) => {
                let cell = &self.program.graph[id];
                let access = cell.effect().and_then(Resource::of);
                if cell.arith().is_some() || access.is_some_and(|(_, writes)| !writes) {
                    access.iter().for_each(|&(resource, _)| self.reads.entry(resource).or_default().push(id));
                    self.waiting.insert(id, place);
                    return;
                }
                [
                    &cell.args[..],
                    &access.and_then(|(resource, _)| self.reads.remove(&resource)).unwrap_or_default(),
                ]
                .concat()
            }
            _ => self.waiting.keys().copied().collect(),
        };
        self.release(needed);
        self.stmts.push(stmt);
    }

    /// Places these cells, and the waiting ones that they need.
    fn release(&mut self, mut needed: Vec<Id>) {
        let mut released = Vec::new();
        while let Some(id) = needed.pop() {
            if let Some(place) = self.waiting.remove(&id) {
                released.push((place, id));
                needed.extend(&self.program.graph[id].args);
            }
        }
        released.sort_unstable();
        self.stmts.extend(released.into_iter().map(|(_, id)| Stmt::Eval(id)));
    }
}
