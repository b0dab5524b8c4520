//! Finds the values that must be kept while the function is not running.

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::blocks::Blocks;
use crate::ir::{BlockId, LoopId, PortKind, Stmt, Tree};
use crate::lower::{Effect, End, Id, Program};

pub struct Lifetimes {
    /// Where each cell is computed, and where it is last needed; 0 if it never is.
    spans: IndexVec<Id, (u32, u32)>,
    /// The places at which the function can stop, in order.
    stops: Vec<u32>,
    stopping_loops: FxHashSet<LoopId>,
    is_needed: IndexVec<Id, bool>,
    place: u32,
}

/// Whether an effect can have to wait.
pub fn may_wait(program: &Program, effect: &Effect) -> bool {
    matches!(*effect, Effect::Pop(it) | Effect::Push(it) if !matches!(program.channels[it].end, End::Port(_, PortKind::ArgOut)))
}

/// The cells whose variables an operation's C reads. An address takes indices from the loops' counters.
fn operands(program: &Program, blocks: Option<&Blocks>, id: Id) -> Vec<Id> {
    let args = &program.graph[id].args;
    let Some((flat, writes)) = program.flat_access(id) else {
        return if blocks.is_some_and(|blocks| blocks.only_reads(program, id)) {
            Vec::new()
        } else {
            args.to_vec()
        };
    };
    let variables = flat.terms.into_keys().filter(|&it| program.loop_indexed_by(it).is_none());
    variables.chain(writes.then(|| args[args.len() - 1])).collect()
}

impl Lifetimes {
    /// A design that runs in `blocks` stops only between the runs of its endless loop.
    pub fn of(program: &Program, blocks: Option<&Blocks>) -> Self {
        // An operand comes before its user, so one pass backwards finds what effects and control need.
        let (tree, mut is_needed) =
            (&program.tree, IndexVec::<Id, _>::from_vec(vec![false; program.graph.cells.len()]));
        let controls =
            tree.blocks.iter().flat_map(|block| &block.stmts).filter_map(|&stmt| tree.control(stmt));
        controls
            .chain(tree.loops.iter().filter_map(|repeat| repeat.until))
            .for_each(|id| is_needed[id] = true);
        tree.operations(Tree::ROOT, &mut |id| is_needed[id] |= program.graph[id].effect().is_some());
        for id in is_needed.indices().rev() {
            if is_needed[id] {
                operands(program, blocks, id).into_iter().for_each(|operand| is_needed[operand] = true);
            }
        }
        let spans = vec![(0, 0); program.graph.cells.len()].into();
        let mut lifetimes =
            Self { spans, stops: Vec::new(), stopping_loops: FxHashSet::default(), is_needed, place: 0 };
        lifetimes.block(program, blocks, Tree::ROOT, true);
        lifetimes
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.spans[id].1 > 0
    }

    pub fn outlasts_a_stop(&self, id: Id) -> bool {
        let (made, needed) = self.spans[id];
        self.stops.get(self.stops.partition_point(|&stop| stop <= made)).is_some_and(|&stop| stop <= needed)
    }

    pub fn has_stop(&self, repeat: LoopId) -> bool {
        self.stopping_loops.contains(&repeat)
    }

    /// Gives the cells that the block uses and does not compute.
    fn block(
        &mut self,
        program: &Program,
        blocks: Option<&Blocks>,
        block: BlockId,
        may_stop: bool,
    ) -> Vec<Id> {
        let (start, mut used) = (self.place, Vec::new());
        for stmt in &program.tree.blocks[block].stmts {
            self.place += 1;
            let mut needs: Vec<Id> = program.tree.control(*stmt).into_iter().collect();
            let stops_before = self.stops.len();
            let is_blocked = blocks.is_some()
                && matches!(*stmt, Stmt::Loop(repeat) if program.tree.loops[repeat].is_endless());
            if let Stmt::Eval(id) = *stmt {
                self.spans[id].0 = self.place;
                needs.extend(operands(program, blocks, id).into_iter().filter(|_| self.is_needed[id]));
                let waits =
                    program.graph[id].effect().is_some_and(|effect| may_stop && may_wait(program, effect));
                self.stops.extend(waits.then_some(self.place));
            }
            for &child in program.tree.children(stmt) {
                self.place += 1;
                self.stops.extend((is_blocked || matches!(stmt, Stmt::Fork(_))).then_some(self.place));
                needs.extend(self.block(program, blocks, child, may_stop && !is_blocked));
            }
            if let Stmt::Loop(repeat) = *stmt
                && self.stops.len() > stops_before
            {
                self.stopping_loops.insert(repeat);
            }
            // What a loop uses is needed until its end, for the next trip.
            needs.iter().for_each(|&id| self.spans[id].1 = self.place);
            used.extend(needs);
        }
        self.place += 1;
        used.extend(program.tree.until_of(block).inspect(|&until| self.spans[until].1 = self.place));
        used.retain(|&id| self.spans[id].0 <= start && !program.is_global(id));
        used.sort_unstable();
        used.dedup();
        used
    }
}
