//! The control tree: blocks, loops and conditions. The integer program has one too.

use std::fmt;

use index_vec::{IndexVec, define_index_type, index_vec};

use super::ValueId;
use crate::error::Site;

define_index_type! {
    pub struct BlockId = u32;
}
define_index_type! {
    pub struct LoopId = u32;
    DISPLAY_FORMAT = "l{}";
}

define_index_type! {
    pub struct ForkId = u32;
}

#[derive(Clone)]
pub struct Tree {
    pub blocks: IndexVec<BlockId, Block>,
    pub loops: IndexVec<LoopId, Loop>,
    /// The blocks of each fork.
    pub forks: IndexVec<ForkId, Vec<BlockId>>,
}

#[derive(Clone)]
pub struct Block {
    /// The root is its own parent.
    pub parent: BlockId,
    pub role: Role,
    pub stmts: Vec<Stmt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Runs once after a reset or a start.
    Root,
    Body(LoopId),
    Arm,
    /// An arm that holds one lane of a loop's body, and is skipped only past the loop's end.
    Lane(u32),
    Thread,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stmt {
    Eval(ValueId),
    /// Runs the first arm if the condition is 1, and the second if it is 0.
    When(ValueId, [BlockId; 2]),
    Loop(LoopId),
    /// Runs its blocks side by side until all have ended. They share only queues and what none writes.
    Fork(ForkId),
}

/// Runs its body with an index of 0, `step`, 2 `step`, ... for as long as that is below `end`.
#[derive(Clone)]
pub struct Loop {
    pub name: Option<String>,
    pub site: Site,
    /// `None` for a loop with no index.
    pub end: Option<ValueId>,
    pub step: u64,
    /// How many iterations of the user's loop the body holds.
    pub lanes: u64,
    /// A value of the body that makes its iteration the last.
    pub until: Option<ValueId>,
    pub schedule: Schedule,
    pub body: BlockId,
}

/// How far the iterations of a loop overlap. It changes cycles and area, and never a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Schedule {
    /// Not at all: each statement waits for the one before, and no memory has a second buffer
    Sequential,
    /// Each inner loop works on its own iteration, with buffers in between
    #[default]
    Pipelined,
    /// Also, a memory that is written and read in order passes each word on at once
    Streaming,
}

impl Loop {
    /// A loop of steps of 1, with no lanes and no early end.
    pub fn plain(site: Site, end: Option<ValueId>, body: BlockId) -> Self {
        Self { name: None, site, end, step: 1, lanes: 1, until: None, schedule: Schedule::default(), body }
    }

    /// Whether it runs for as long as data comes.
    pub fn is_endless(&self) -> bool {
        self.end.is_none() && self.until.is_none()
    }
}

impl Default for Tree {
    fn default() -> Self {
        let root = Block { parent: Self::ROOT, role: Role::Root, stmts: Vec::new() };
        Self { blocks: index_vec![root], loops: IndexVec::new(), forks: IndexVec::new() }
    }
}

impl Tree {
    pub const ROOT: BlockId = BlockId::from_raw_unchecked(0);

    pub fn add_block(&mut self, parent: BlockId, role: Role) -> BlockId {
        self.blocks.push(Block { parent, role, stmts: Vec::new() })
    }

    /// `block` and then each block around it, out to the root.
    pub fn outwards(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        std::iter::successors(Some(block), |&block| (block != Self::ROOT).then(|| self.blocks[block].parent))
    }

    /// Whether `inner` is `outer` or lies within it.
    pub fn encloses(&self, outer: BlockId, inner: BlockId) -> bool {
        self.outwards(inner).any(|block| block == outer)
    }

    /// Whether the design runs for as long as data comes, rather than from a start to a done.
    pub fn is_endless(&self) -> bool {
        self.loops.iter().any(Loop::is_endless)
    }

    pub fn is_in_endless_loop(&self, block: BlockId) -> bool {
        self.loops_around(block).any(Loop::is_endless)
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = &Loop> {
        self.outwards(block).filter_map(|block| self.loop_of(block))
    }

    /// The blocks directly inside a statement.
    pub fn children<'a>(&'a self, stmt: &'a Stmt) -> &'a [BlockId] {
        match stmt {
            Stmt::Eval(_) => &[],
            Stmt::When(_, arms) => arms,
            Stmt::Fork(fork) => &self.forks[*fork],
            Stmt::Loop(repeat) => std::slice::from_ref(&self.loops[*repeat].body),
        }
    }

    /// The value that decides whether, or how often, a statement's blocks run.
    pub fn control(&self, stmt: Stmt) -> Option<ValueId> {
        match stmt {
            Stmt::Eval(_) | Stmt::Fork(_) => None,
            Stmt::When(condition, _) => Some(condition),
            Stmt::Loop(repeat) => self.loops[repeat].end,
        }
    }

    /// Each value that decides whether or how often a block runs, with that block.
    pub fn controls(&self) -> impl Iterator<Item = (ValueId, BlockId)> + '_ {
        let stmts = self.blocks.iter().flat_map(|block| &block.stmts);
        let entries = stmts.flat_map(|stmt| {
            self.children(stmt).iter().filter_map(|&block| Some((self.control(*stmt)?, block)))
        });
        entries.chain(self.loops.iter().filter_map(|repeat| Some((repeat.until?, repeat.body))))
    }

    /// The loop that a block is the body of, if it is one.
    pub fn loop_of(&self, block: BlockId) -> Option<&Loop> {
        if let Role::Body(repeat) = self.blocks[block].role { Some(&self.loops[repeat]) } else { None }
    }

    /// The value that ends the loop whose body this is.
    pub fn until_of(&self, block: BlockId) -> Option<ValueId> {
        self.loop_of(block)?.until
    }

    /// Visits each operation within a block, in order.
    pub fn operations(&self, block: BlockId, visit: &mut impl FnMut(ValueId)) {
        for stmt in &self.blocks[block].stmts {
            if let Stmt::Eval(value) = *stmt {
                visit(value);
            }
            self.children(stmt).iter().for_each(|&child| self.operations(child, visit));
        }
    }

    /// Prints the statements of `block`, with `line` for each operation.
    pub fn print(
        &self,
        f: &mut fmt::Formatter<'_>,
        block: BlockId,
        line: &impl Fn(&mut fmt::Formatter<'_>, ValueId) -> fmt::Result,
    ) -> fmt::Result {
        let indent = "  ".repeat(self.outwards(block).count());
        for &stmt in &self.blocks[block].stmts {
            f.write_str(&indent)?;
            match stmt {
                Stmt::Eval(value) => {
                    line(f, value)?;
                    writeln!(f)?;
                }
                Stmt::When(condition, [then, otherwise]) => {
                    writeln!(f, "when {condition}")?;
                    self.print(f, then, line)?;
                    if !self.blocks[otherwise].stmts.is_empty() {
                        writeln!(f, "{indent}otherwise")?;
                        self.print(f, otherwise, line)?;
                    }
                }
                Stmt::Loop(id) => {
                    match &self.loops[id] {
                        Loop { end: Some(end), step, .. } => writeln!(f, "{id}: loop to {end} by {step}")?,
                        _ => writeln!(f, "{id}: loop")?,
                    }
                    self.print(f, self.loops[id].body, line)?;
                    self.loops[id].until.iter().try_for_each(|until| writeln!(f, "{indent}until {until}"))?;
                }
                Stmt::Fork(fork) => {
                    writeln!(f, "fork")?;
                    for &thread in &self.forks[fork] {
                        self.print(f, thread, line)?;
                        writeln!(f, "{indent}end of thread")?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Checks that each value is computed once, before its uses, in a block around them.
    /// `args` gives an operation's operands, and `is_global` those that need no statement.
    pub fn verify<'a>(
        &self,
        values: usize,
        args: &impl Fn(ValueId) -> &'a [ValueId],
        is_global: &impl Fn(ValueId) -> bool,
    ) -> Result<(), String> {
        self.verify_block(Self::ROOT, &mut (0..values).map(|id| is_global(id.into())).collect(), args)
    }

    fn verify_block<'a>(
        &self,
        block: BlockId,
        known: &mut IndexVec<ValueId, bool>,
        args: &impl Fn(ValueId) -> &'a [ValueId],
    ) -> Result<(), String> {
        let stmts = &self.blocks[block].stmts;
        for stmt in stmts {
            let control = self.control(*stmt);
            let used = if let Stmt::Eval(value) = stmt { args(*value) } else { control.as_slice() };
            if let Some(early) = used.iter().find(|&&arg| !known[arg]) {
                return Err(format!("{early} is used where it has no value"));
            }
            if let Stmt::Eval(value) = *stmt
                && std::mem::replace(&mut known[value], true)
            {
                return Err(format!("{value} is computed twice"));
            }
            for &child in self.children(stmt) {
                self.verify_block(child, known, args)?;
            }
        }
        if let Some(until) = self.until_of(block).filter(|&until| !known[until]) {
            return Err(format!("{until} ends a loop that does not compute it"));
        }
        for stmt in stmts {
            if let Stmt::Eval(value) = *stmt {
                known[value] = false;
            }
        }
        Ok(())
    }
}
