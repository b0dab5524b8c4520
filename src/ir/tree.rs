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

#[derive(Clone)]
pub struct Tree {
    pub blocks: IndexVec<BlockId, Block>,
    pub loops: IndexVec<LoopId, Loop>,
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stmt {
    Eval(ValueId),
    /// Runs the first arm if the condition is 1, and the second if it is 0.
    When(ValueId, [BlockId; 2]),
    Loop(LoopId),
}

/// Runs its body with an index of 0, `step`, 2 `step`, ... for as long as that is below `end`.
#[derive(Clone)]
pub struct Loop {
    pub name: Option<String>,
    pub site: Site,
    /// `None` for a loop that runs for as long as data comes.
    pub end: Option<ValueId>,
    pub step: u64,
    pub body: BlockId,
}

impl Default for Tree {
    fn default() -> Self {
        let root = Block { parent: Self::ROOT, role: Role::Root, stmts: Vec::new() };
        Self { blocks: index_vec![root], loops: IndexVec::new() }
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
        self.loops.iter().any(|repeat| repeat.end.is_none())
    }

    pub fn is_in_endless_loop(&self, block: BlockId) -> bool {
        self.loops_around(block).any(|repeat| repeat.end.is_none())
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = &Loop> {
        self.outwards(block).filter_map(|block| match self.blocks[block].role {
            Role::Body(repeat) => Some(&self.loops[repeat]),
            _ => None,
        })
    }

    /// The blocks directly inside a statement.
    pub fn children<'a>(&'a self, stmt: &'a Stmt) -> &'a [BlockId] {
        match stmt {
            Stmt::Eval(_) => &[],
            Stmt::When(_, arms) => arms,
            Stmt::Loop(repeat) => std::slice::from_ref(&self.loops[*repeat].body),
        }
    }

    /// The value that decides whether, or how often, a statement's blocks run.
    pub fn control(&self, stmt: Stmt) -> Option<ValueId> {
        match stmt {
            Stmt::Eval(_) => None,
            Stmt::When(condition, _) => Some(condition),
            Stmt::Loop(repeat) => self.loops[repeat].end,
        }
    }

    /// Visits `stmt` and then every statement within it, in order.
    pub fn walk(&self, stmt: Stmt, visit: &mut impl FnMut(Stmt)) {
        visit(stmt);
        for &block in self.children(&stmt) {
            self.blocks[block].stmts.iter().for_each(|&inner| self.walk(inner, visit));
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
        for stmt in stmts {
            if let Stmt::Eval(value) = *stmt {
                known[value] = false;
            }
        }
        Ok(())
    }
}
