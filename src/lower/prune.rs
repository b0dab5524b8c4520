//! Removes whatever no port and no check depends on.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::graph::Id;
use super::program::{Effect, MemoryId, Program, RegisterId};
use crate::ir::{BlockId, Stmt, Tree};

#[derive(PartialEq, Eq, Hash)]
enum State {
    Register(RegisterId),
    Memory(MemoryId),
}

impl Program {
    pub(super) fn prune(&mut self, keeps_failures: bool) {
        let mut roots = Vec::new();
        let mut writes: FxHashMap<State, Vec<Id>> = FxHashMap::default();
        let mut block_of: IndexVec<Id, BlockId> = vec![Tree::ROOT; self.graph.cells.len()].into();
        let mut controls: FxHashMap<BlockId, Vec<Id>> = FxHashMap::default();
        for (block, stmts) in self.tree.blocks.iter_enumerated().map(|(id, block)| (id, &block.stmts)) {
            for stmt in stmts {
                let &Stmt::Eval(id) = stmt else {
                    for &child in self.tree.children(stmt) {
                        controls.insert(
                            child,
                            self.tree.control(*stmt).into_iter().chain(self.tree.until_of(child)).collect(),
                        );
                    }
                    continue;
                };
                block_of[id] = block;
                match self.graph[id].effect() {
                    Some(Effect::Pop(_) | Effect::Push(_) | Effect::Fault | Effect::Show) => roots.push(id),
                    Some(Effect::Load(..) | Effect::Call(_)) if keeps_failures => roots.push(id),
                    Some(&Effect::Store(memory, _)) if self.memories[memory].port.is_some() => roots.push(id),
                    Some(&Effect::Set(register)) => {
                        writes.entry(State::Register(register)).or_default().push(id)
                    }
                    Some(&(Effect::Store(memory, _) | Effect::Clear(memory))) => {
                        writes.entry(State::Memory(memory)).or_default().push(id);
                    }
                    _ => {}
                }
            }
        }
        let may_run_away = self.tree.loops.iter().filter(|repeat| keeps_failures && repeat.end.is_none());
        roots.extend(may_run_away.filter_map(|repeat| repeat.until));
        let live = self.graph.reachable(roots, |id, more| {
            more.extend(
                self.tree.outwards(block_of[id]).filter_map(|block| controls.remove(&block)).flatten(),
            );
            let read = match self.graph[id].effect() {
                Some(&Effect::Get(register)) => State::Register(register),
                Some(&Effect::Load(memory, _)) => State::Memory(memory),
                _ => return,
            };
            more.extend(writes.remove(&read).unwrap_or_default());
        });
        // A block comes after its parent, so its statements are settled first.
        for block in self.tree.blocks.indices().rev() {
            let mut stmts = std::mem::take(&mut self.tree.blocks[block].stmts);
            stmts.retain(|stmt| match *stmt {
                Stmt::Eval(id) => live[id],
                _ => self.tree.children(stmt).iter().any(|&child| !self.tree.blocks[child].stmts.is_empty()),
            });
            self.tree.blocks[block].stmts = stmts;
        }
    }
}
