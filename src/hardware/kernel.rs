//! A kernel: one straight line of guarded operations, run again and again as a pipeline.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::memory::{Overlap, WindowId};
use super::tasks::Resource;
use crate::ir::{Foreign, LoopId, PortId};
use crate::lower::{ChannelId, Graph, Id, MemoryId, RegisterId};

/// An operation that is not arithmetic. Its first operand is a guard.
#[derive(Clone, Debug)]
pub enum Action {
    Arg(PortId),
    Get(RegisterId),
    Set(RegisterId),
    /// The second operand is the address.
    Read(MemoryId, WindowId),
    /// The second operand is the address, and the third the value.
    Write(MemoryId, WindowId),
    /// Later accesses to the resources wait for this.
    Pop(ChannelId, Vec<Resource>),
    /// This waits for earlier accesses to the resources.
    Push(ChannelId, Vec<Resource>),
    /// Waits for a word, and leaves it there.
    Peek(ChannelId),
    Call(Arc<Foreign>),
    /// A check has failed. One of an input's own range need not keep its place among the exchanges.
    Fault {
        of_input: bool,
    },
    /// An iteration of the loop ends. Only reports look at this.
    Count(LoopId),
    /// The task's last step has been through the whole pipeline.
    Finish,
}

impl Action {
    /// Whether the action can hold its stage up.
    pub fn may_wait(&self) -> bool {
        matches!(self, Self::Pop(..) | Self::Push(..) | Self::Peek(_))
    }

    /// What the action uses, and whether it changes it.
    pub fn access(&self) -> Option<(Resource, bool)> {
        Some(match *self {
            Self::Get(register) => (Resource::Register(register), false),
            Self::Set(register) => (Resource::Register(register), true),
            Self::Read(memory, _) => (Resource::Memory(memory), false),
            Self::Write(memory, _) => (Resource::Memory(memory), true),
            Self::Peek(channel) => (Resource::Front(channel), false),
            Self::Pop(channel, _) => (Resource::Front(channel), true),
            Self::Push(channel, _) => (Resource::Back(channel), true),
            _ => return None,
        })
    }
}

pub struct Kernel {
    pub name: String,
    /// The loops that it runs, outermost first.
    pub path: Vec<LoopId>,
    pub graph: Graph<Action>,
    /// The cells that matter, in program order.
    pub cells: Vec<Id>,
    /// For a window of writes and one of reads, where more is known than `Overlap::ANY_TIME`.
    pub overlaps: FxHashMap<(WindowId, WindowId), Overlap>,
}

impl Kernel {
    /// Keeps what the kernel's effects need. A register that `is_private` matters only if it is read.
    pub fn new(
        name: String,
        path: Vec<LoopId>,
        graph: Graph<Action>,
        is_private: impl Fn(RegisterId) -> bool,
    ) -> Self {
        Self { name, path, cells: Self::needed(&graph, is_private), graph, overlaps: FxHashMap::default() }
    }

    /// The cells that the effects need, in order.
    pub fn needed(graph: &Graph<Action>, is_private: impl Fn(RegisterId) -> bool) -> Vec<Id> {
        let mut roots = Vec::new();
        let mut writes: FxHashMap<RegisterId, Vec<Id>> = FxHashMap::default();
        for (id, cell) in graph.cells.iter_enumerated() {
            match cell.effect() {
                None | Some(Action::Arg(_) | Action::Get(_) | Action::Read(..) | Action::Call(_)) => {}
                Some(Action::Set(_) | Action::Write(..) | Action::Fault { .. })
                    if cell.args[0] == Id::FALSE => {}
                Some(&Action::Set(register)) if is_private(register) => {
                    writes.entry(register).or_default().push(id)
                }
                Some(_) => roots.push(id),
            }
        }
        let live = graph.reachable(roots, |id, more| {
            if let Some(Action::Get(register)) = graph[id].effect() {
                more.extend(writes.remove(register).unwrap_or_default());
            }
        });
        graph.cells.indices().filter(|&id| live[id]).collect()
    }

    fn known_overlap(&self, write: Id, read: Id) -> Option<Overlap> {
        let (&Action::Write(_, write), &Action::Read(_, read)) =
            (self.graph[write].effect()?, self.graph[read].effect()?)
        else {
            return None;
        };
        self.overlaps.get(&(write, read)).copied()
    }

    /// Whether the accesses to the bank of this write and this read have been analysed.
    pub fn is_analysed(&self, write: Id, read: Id) -> bool {
        self.known_overlap(write, read).is_some()
    }

    /// When a write and a read of one bank can touch the same word.
    pub fn overlap(&self, write: Id, read: Id) -> Overlap {
        self.known_overlap(write, read).unwrap_or(Overlap::ANY_TIME)
    }

    /// Each action, in program order.
    pub fn actions(&self) -> impl Iterator<Item = (Id, &Action)> {
        self.cells.iter().filter_map(|&id| Some((id, self.graph[id].effect()?)))
    }
}
