//! How each memory is read: along which axis, and whether always after it has been filled.
//!
//! Both let a compiler vectorise: the words of a loop lie side by side, and need no check.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{BlockId, LoopId, Stmt, Tree};
use crate::lower::{Affine, Effect, Id, MemoryId, Program};

pub struct Reads<'a> {
    program: &'a Program,
    /// For each memory that is read, how deep its deepest read is, and the axis that this one walks.
    deepest: BTreeMap<MemoryId, (usize, Option<usize>)>,
    /// The memories in which a read may find an unwritten word.
    pub doubted: BTreeSet<MemoryId>,
}

/// Each loop around a store, with its count of trips.
type Counted = Vec<(LoopId, u64)>;

impl<'a> Reads<'a> {
    pub fn of(program: &'a Program) -> Self {
        let mut reads = Self { program, deepest: BTreeMap::new(), doubted: BTreeSet::new() };
        reads.block(Tree::ROOT, &mut Vec::new(), BTreeSet::new());
        reads
    }

    pub fn memories(&self) -> Vec<MemoryId> {
        self.deepest.keys().copied().collect()
    }

    /// Where an access's word lies. In a private memory, the axis that reads walk comes last.
    pub fn place(&self, memory: MemoryId, subscripts: &[Affine]) -> Affine {
        let declared = &self.program.memories[memory];
        let is_private = declared.port.is_none() && declared.contents.is_none();
        let walked = self.deepest.get(&memory).and_then(|it| it.1).filter(|_| is_private);
        declared.flat(subscripts, walked)
    }

    /// `full` holds the memories whose every word has been written.
    fn block(&mut self, block: BlockId, loops: &mut Vec<LoopId>, mut full: BTreeSet<MemoryId>) {
        let (program, tree) = (self.program, &self.program.tree);
        let cleared_by = |id: Id| match program.graph[id].effect() {
            Some(&Effect::Clear(memory)) => Some(memory),
            _ => None,
        };
        for stmt in &tree.blocks[block].stmts {
            let mut cleared = BTreeSet::new();
            if let Stmt::Eval(id) = *stmt {
                cleared.extend(cleared_by(id));
                self.read(id, loops, &full);
            }
            for &child in tree.children(stmt) {
                tree.operations(child, &mut |id| cleared.extend(cleared_by(id)));
            }
            cleared.iter().for_each(|memory| _ = full.remove(memory));
            let (depth, repeat) =
                (loops.len(), if let Stmt::Loop(repeat) = *stmt { Some(repeat) } else { None });
            loops.extend(repeat);
            for &child in tree.children(stmt) {
                self.block(child, loops, full.clone());
            }
            loops.truncate(depth);
            let filled = repeat.into_iter().flat_map(|repeat| self.filled_by(repeat));
            full.extend(filled.filter(|memory| !cleared.contains(memory)));
        }
    }

    fn read(&mut self, id: Id, loops: &[LoopId], full: &BTreeSet<MemoryId>) {
        let Some((memory, subscripts, false)) = self.program.access(id) else { return };
        let is_walked = |subscript: &Affine| {
            subscript
                .terms
                .keys()
                .any(|&id| self.program.loop_indexed_by(id).is_some_and(|it| Some(&it) == loops.last()))
        };
        let read = (loops.len(), subscripts.iter().rposition(is_walked));
        self.deepest.entry(memory).and_modify(|known| *known = read.max(*known)).or_insert(read);
        self.doubted.extend(Some(memory).filter(|it| !full.contains(it)));
    }

    /// The memories of which a loop is sure to write every word.
    fn filled_by(&self, repeat: LoopId) -> Vec<MemoryId> {
        let mut addresses = BTreeMap::new();
        self.sure_stores(repeat, &mut Vec::new(), &mut addresses);
        let is_filled = |(memory, mut written): (MemoryId, Vec<i64>)| {
            written.sort_unstable();
            written.dedup();
            written.into_iter().eq(0..self.program.memories[memory].words() as i64).then_some(memory)
        };
        addresses.into_iter().filter_map(is_filled).collect()
    }

    /// Gathers the words that are written under no condition, in loops of constant length.
    fn sure_stores(&self, id: LoopId, around: &mut Counted, found: &mut BTreeMap<MemoryId, Vec<i64>>) {
        let (program, repeat) = (self.program, &self.program.tree.loops[id]);
        let end = repeat.end.and_then(|end| u64::try_from(program.graph[end].constant()?).ok());
        let Some(end) = end.filter(|&end| end > 0 && repeat.until.is_none()) else { return };
        around.push((id, end.div_ceil(repeat.step)));
        for stmt in &program.tree.blocks[repeat.body].stmts {
            match *stmt {
                Stmt::Loop(inner) => self.sure_stores(inner, around, found),
                Stmt::Eval(store) => {
                    let Some((memory, _, true)) = program.access(store) else { continue };
                    let (declared, written) = (&program.memories[memory], found.entry(memory).or_default());
                    // Arrays can be vast, and stores that overlap much are not worth following.
                    if declared.port.is_none() && written.len() <= 2 * declared.words() {
                        written.extend(
                            self.addresses(store, declared.words() as u64, around).unwrap_or_default(),
                        );
                    }
                }
                _ => {}
            }
        }
        around.pop();
    }

    /// A store's words, if they depend only on the loops `around` it, and number no more than `most`.
    fn addresses(&self, store: Id, most: u64, around: &Counted) -> Option<Vec<i64>> {
        let (flat, _) = self.program.flat_access(store)?;
        flat.terms.iter().try_fold(vec![flat.constant], |starts, (&variable, &weight)| {
            let &(repeat, trips) =
                around.iter().find(|it| Some(it.0) == self.program.loop_indexed_by(variable))?;
            let stride = weight.wrapping_mul(self.program.tree.loops[repeat].step as i64);
            let run = |&start: &i64| {
                (0..trips as i64).map(move |trip| start.wrapping_add(trip.wrapping_mul(stride)))
            };
            (trips.saturating_mul(starts.len() as u64) <= most).then(|| starts.iter().flat_map(run).collect())
        })
    }
}
