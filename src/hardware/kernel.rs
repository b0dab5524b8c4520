//! A kernel: one straight line of guarded operations, run again and again as a pipeline.

use std::fmt;

use super::tasks::Resource;
use crate::ir::{LoopId, PortId};
use crate::lower::{ChannelId, Graph, Id, MemoryId, RegisterId};

/// An operation that is not arithmetic. Its first operand is a guard.
#[derive(Clone, Debug)]
pub enum Action {
    Arg(PortId),
    Get(RegisterId),
    Set(RegisterId),
    /// The second operand is the address.
    Read(MemoryId),
    /// The second operand is the address, and the third the value.
    Write(MemoryId),
    /// Later accesses to the resources wait for this.
    Pop(ChannelId, Vec<Resource>),
    /// This waits for earlier accesses to the resources.
    Push(ChannelId, Vec<Resource>),
    Fault,
    /// An iteration of the loop ends. Only reports look at this.
    Count(LoopId),
    /// The task's last step has been through the whole pipeline.
    Finish,
}

impl Action {
    /// What the action uses, and whether it changes it.
    pub fn access(&self) -> Option<(Resource, bool)> {
        Some(match *self {
            Self::Get(register) => (Resource::Register(register), false),
            Self::Set(register) => (Resource::Register(register), true),
            Self::Read(memory) => (Resource::Memory(memory), false),
            Self::Write(memory) => (Resource::Memory(memory), true),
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
}

impl Kernel {
    /// Keeps what the kernel's effects need. A register that `is_private` matters only if it is read.
    pub fn new(
        name: String,
        path: Vec<LoopId>,
        graph: Graph<Action>,
        is_private: impl Fn(RegisterId) -> bool,
    ) -> Self {
        let mut roots = Vec::new();
        let mut writes: rustc_hash::FxHashMap<RegisterId, Vec<Id>> = Default::default();
        for (id, cell) in graph.cells.iter_enumerated() {
            match cell.effect() {
                None | Some(Action::Arg(_) | Action::Get(_) | Action::Read(_)) => {}
                Some(Action::Set(_) | Action::Write(_) | Action::Fault) if cell.args[0] == Id::FALSE => {}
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
        Self { name, path, cells: graph.cells.indices().filter(|&id| live[id]).collect(), graph }
    }

    /// Each action, in program order.
    pub fn actions(&self) -> impl Iterator<Item = (Id, &Action)> {
        self.cells.iter().filter_map(|&id| Some((id, self.graph[id].effect()?)))
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel {:?}", self.name)?;
        self.cells.iter().try_for_each(|&id| self.graph.print(f, id).and_then(|()| writeln!(f)))
    }
}
