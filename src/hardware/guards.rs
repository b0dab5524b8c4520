//! Turns conditions into guards, which leaves a program of loops and guarded operations.

use index_vec::IndexVec;

use crate::ir::{BlockId, LoopId, Stmt, Tree};
use crate::lower::{Arith, Effect, Graph, Id, Program};

/// A program with no `When` in it.
pub struct Nest {
    pub program: Program,
    /// A loop makes no trips where its guard is 0.
    pub loop_guards: IndexVec<LoopId, Id>,
}

impl Nest {
    pub fn of(program: Program) -> Self {
        let mut nest = Self { loop_guards: vec![Id::TRUE; program.tree.loops.len()].into(), program };
        nest.program.graph.forget_from(Id::FALSE);
        nest.rewrite_block(Tree::ROOT);
        nest
    }

    fn rewrite_block(&mut self, block: BlockId) {
        let mut stmts = Vec::new();
        self.inline(block, block, Id::TRUE, &mut stmts);
        self.program.tree.blocks[block].stmts = stmts;
    }

    fn inline(&mut self, block: BlockId, into: BlockId, guard: Id, stmts: &mut Vec<Stmt>) {
        for stmt in std::mem::take(&mut self.program.tree.blocks[block].stmts) {
            match stmt {
                Stmt::Eval(id) => {
                    if self.program.graph[id].effect().is_some() && guard != Id::TRUE {
                        let own = self.program.graph[id].args[0];
                        self.program.graph.cells[id].args[0] =
                            self.extend(stmts, |graph| graph.and(guard, own));
                    }
                    stmts.push(stmt);
                }
                Stmt::When(condition, [then, otherwise]) => {
                    let holds = self.extend(stmts, |graph| graph.and(guard, condition));
                    self.inline(then, into, holds, stmts);
                    if !self.program.tree.blocks[otherwise].stmts.is_empty() {
                        let fails = self.extend(stmts, |graph| graph.and_not(guard, condition));
                        self.inline(otherwise, into, fails, stmts);
                    }
                }
                Stmt::Loop(repeat) => {
                    let body = self.program.tree.loops[repeat].body;
                    self.program.tree.blocks[body].parent = into;
                    self.loop_guards[repeat] = guard;
                    self.rewrite_block(body);
                    stmts.push(stmt);
                }
            }
        }
    }

    /// Builds new cells, and appends their statements to `stmts`.
    pub fn extend<T>(&mut self, stmts: &mut Vec<Stmt>, build: impl FnOnce(&mut Graph<Effect>) -> T) -> T {
        let first = self.program.graph.cells.next_idx();
        let built = build(&mut self.program.graph);
        self.program.graph.forget_from(first);
        let added = (first.index()..self.program.graph.cells.len()).map(Id::new);
        stmts.extend(added.filter(|&id| !self.program.is_global(id)).map(Stmt::Eval));
        built
    }

    /// The values that decide how often a loop runs.
    pub fn controls(&self, repeat: LoopId) -> impl Iterator<Item = Id> + use<> {
        self.program.tree.loops[repeat].end.into_iter().chain([self.loop_guards[repeat]])
    }
}

/// The conditions that a guard is the conjunction of, as far as a short search finds them.
fn conjuncts<E>(graph: &Graph<E>, guard: Id) -> Vec<Id> {
    const MOST: usize = 64;
    let mut found = vec![guard];
    let mut next = 0;
    while next < found.len().min(MOST) {
        let cell = &graph[found[next]];
        if cell.arith() == Some(&Arith::And) && cell.args.iter().all(|&arg| graph[arg].ty == cell.ty) {
            found.extend(&cell.args);
        }
        next += 1;
    }
    found
}

/// Whether `b` is seen to hold wherever `a` does.
pub fn implies<E>(graph: &Graph<E>, a: Id, b: Id) -> bool {
    b == Id::TRUE || a == b || conjuncts(graph, a).contains(&b)
}

/// Whether the two guards are seen never to hold together.
pub fn are_exclusive<E>(graph: &Graph<E>, a: Id, b: Id) -> bool {
    let (ours, theirs) = (conjuncts(graph, a), conjuncts(graph, b));
    let tested = |id: Id| match (graph[id].arith(), &graph[id].args[..]) {
        (Some(Arith::Equal), &[value, constant]) => graph[constant].constant().map(|_| (value, constant)),
        _ => None,
    };
    let clash = |a: Id, b: Id| {
        let unequal = tested(a).zip(tested(b)).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1);
        unequal || graph.negated(a) == Some(b) || graph.negated(b) == Some(a)
    };
    ours.iter().any(|&a| theirs.iter().any(|&b| clash(a, b)))
}
