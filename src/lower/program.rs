//! The integer program: the design's control tree over integer operations, registers, memories
//! and channels.

use std::fmt;

use dashu_int::IBig;
use index_vec::{IndexVec, define_index_type};

use super::affine::Affine;
use super::graph::{Graph, Id};
use super::word::Word;
use crate::error::{Error, Result};
use crate::ir::{LoopId, PortId, PortKind, Tree};

define_index_type! {
    pub struct RegisterId = u32;
    DEBUG_FORMAT = "r{}";
}
define_index_type! {
    pub struct MemoryId = u32;
    DEBUG_FORMAT = "m{}";
}
define_index_type! {
    pub struct ChannelId = u32;
    DEBUG_FORMAT = "c{}";
}

/// An operation that is not arithmetic. Its first operand is a guard: it acts only where that is 1.
#[derive(Clone, Debug)]
pub enum Effect {
    Index(LoopId),
    Arg(PortId),
    Get(RegisterId),
    Set(RegisterId),
    /// The subscripts' variables are the operands after the guard.
    Load(MemoryId, Box<[Affine]>),
    /// The same, and the last operand is the value.
    Store(MemoryId, Box<[Affine]>),
    /// The memory's words are no longer needed.
    Clear(MemoryId),
    Pop(ChannelId),
    Push(ChannelId),
    /// The operand as it was this many evaluations ago, or 0.
    Delay(u32),
    /// A check has failed.
    Fault,
}

#[derive(Clone)]
pub struct Register {
    pub name: String,
    pub ty: Word,
    /// The value after a reset or a start. Without one, it is written before it is read.
    pub start: Option<IBig>,
}

#[derive(Clone)]
pub struct Memory {
    pub name: String,
    pub ty: Word,
    pub shape: Vec<usize>,
    /// The words of a read-only memory, row by row.
    pub contents: Option<Vec<IBig>>,
}

#[derive(Clone)]
pub struct Channel {
    pub name: String,
    pub ty: Word,
    pub end: End,
}

/// What a channel leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Port(PortId, PortKind),
    /// Another part of the design, through a queue that starts with `filled` words in it.
    Queue {
        depth: usize,
        filled: usize,
    },
}

#[derive(Clone, Default)]
pub struct Program {
    pub graph: Graph<Effect>,
    pub tree: Tree,
    pub registers: IndexVec<RegisterId, Register>,
    pub memories: IndexVec<MemoryId, Memory>,
    pub channels: IndexVec<ChannelId, Channel>,
}

impl Program {
    /// Whether a cell exists everywhere, with no statement to compute it.
    pub fn is_global(&self, id: Id) -> bool {
        self.graph[id].constant().is_some() || matches!(self.graph[id].effect(), Some(Effect::Arg(_)))
    }

    pub fn verify(&self) -> Result<()> {
        let (args, is_global) = (|id: Id| &self.graph[id].args[..], |id: Id| self.is_global(id));
        self.tree.verify(self.graph.cells.len(), &args, &is_global).map_err(Error::internal)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "program")?;
        for (id, Channel { name, ty, .. }) in self.channels.iter_enumerated() {
            writeln!(f, "  {id:?}: {ty} {name:?}")?;
        }
        for (id, Register { name, ty, start }) in self.registers.iter_enumerated() {
            writeln!(
                f,
                "  {id:?}: {ty} {name:?}{}",
                start.as_ref().map_or(String::new(), |at| format!(" from {at}"))
            )?;
        }
        for (id, Memory { name, ty, shape, .. }) in self.memories.iter_enumerated() {
            writeln!(f, "  {id:?}: {ty} {name:?} {shape:?}")?;
        }
        self.tree.print(f, Tree::ROOT, &|f, id| self.graph.print(f, id))
    }
}
