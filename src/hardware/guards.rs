//! Turns conditions into guards, which leaves a program of loops and guarded operations.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::tasks::Resource;
use crate::error::Site;
use crate::ir::{BlockId, ForkId, Loop, LoopId, Role, Stmt, Tree};
use crate::lower::{Arith, Effect, Graph, Id, MemoryId, Program};

/// A program with no `When` in it, and with a loop of one trip for each thread of a fork.
pub struct Nest {
    pub program: Program,
    /// A loop makes no trips where its guard is 0.
    pub loop_guards: IndexVec<LoopId, Id>,
    pub threads: FxHashMap<LoopId, ForkId>,
    /// The loop in each iteration of which a memory starts afresh.
    pub lifetimes: FxHashMap<MemoryId, LoopId>,
    /// The memories that are delay lines, with their lengths.
    pub rings: FxHashMap<MemoryId, u32>,
    /// The hazards in DRAM that an exchange takes part in, and whether it does so as a write.
    pub hazards: FxHashMap<Id, (Vec<Resource>, bool)>,
}

impl Nest {
    pub fn of(program: Program) -> Self {
        let (loop_guards, lifetimes) =
            (vec![Id::TRUE; program.tree.loops.len()].into(), super::memory::lifetimes(&program));
        let (threads, rings, hazards) = Default::default();
        let mut nest = Self { program, loop_guards, threads, lifetimes, rings, hazards };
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
                Stmt::Loop(repeat) => stmts.push(self.guarded(repeat, into, guard)),
                Stmt::Fork(fork) => {
                    for body in std::mem::take(&mut self.program.tree.forks[fork]) {
                        let (tree, nowhere) = (&mut self.program.tree, Site { file: "", line: 0 });
                        let repeat = tree.loops.push(Loop {
                            name: Some("arm".into()),
                            ..Loop::plain(nowhere, Some(Id::TRUE), body)
                        });
                        tree.blocks[body].role = Role::Body(repeat);
                        self.loop_guards.push(guard);
                        self.threads.insert(repeat, fork);
                        stmts.push(self.guarded(repeat, into, guard));
                    }
                }
            }
        }
    }

    fn guarded(&mut self, repeat: LoopId, into: BlockId, guard: Id) -> Stmt {
        let body = self.program.tree.loops[repeat].body;
        self.program.tree.blocks[body].parent = into;
        self.loop_guards[repeat] = guard;
        self.rewrite_block(body);
        Stmt::Loop(repeat)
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
        let Loop { end, until, .. } = self.program.tree.loops[repeat];
        [end, until, Some(self.loop_guards[repeat])].into_iter().flatten()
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

/// Whether one of the guards is seen always to hold, as those of a condition's arms do.
pub fn are_exhaustive<E>(graph: &Graph<E>, guards: &[Id]) -> bool {
    /// Each guard is a list of conditions, with the values that it needs them to have.
    fn cover(guards: Vec<Vec<(Id, bool)>>) -> bool {
        let Some(&(condition, needed)) = guards.iter().min_by_key(|it| it.len()).and_then(|it| it.first())
        else {
            return !guards.is_empty();
        };
        [!needed, needed].into_iter().all(|value| {
            let possible = guards.iter().filter(|guard| !guard.contains(&(condition, !value)));
            cover(
                possible
                    .map(|guard| guard.iter().copied().filter(|it| it.0 != condition).collect())
                    .collect(),
            )
        })
    }
    let needs = |&guard: &Id| {
        let all = conjuncts(graph, guard);
        let is_whole = |id: &Id| {
            *id != Id::TRUE
                && !(graph[*id].arith() == Some(&Arith::And)
                    && graph[*id].args.iter().all(|arg| all.contains(arg)))
        };
        all.iter()
            .copied()
            .filter(is_whole)
            .map(|id| graph.negated(id).map_or((id, true), |it| (it, false)))
            .collect()
    };
    cover(guards.iter().map(needs).collect())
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
