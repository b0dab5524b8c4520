//! Memories on the chip: their buffers, their banks, and which accesses can share a cycle.
//!
//! Accesses that differ by constants form a window. A memory is cut into banks by some bits of each
//! subscript, so that a window touches each bank once. Reads that fit no window get a copy of the
//! memory each, and such writes take turns.

mod buffers;
mod distance;
mod layout;
mod lifetime;
mod rotate;
mod windows;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

pub use distance::{Overlap, overlaps};
pub use lifetime::{lifetimes, stream_memories};
pub use rotate::Place;
pub use windows::{Window, WindowId};

use self::layout::Layout;
use super::guards::Nest;
use super::tasks::{Partition, Step, TaskId};
use crate::lower::{Affine, Id, MemoryId};

pub struct Banking {
    pub layouts: FxHashMap<MemoryId, Layout>,
    pub windows: IndexVec<WindowId, Window>,
    /// Each access's window, and its place among the window's members.
    pub members: FxHashMap<Id, (WindowId, usize)>,
}

struct Access {
    id: Id,
    subscripts: Vec<Affine>,
    writes: bool,
}

/// One task's accesses to one memory, with no loop's start or end between them.
struct Run {
    task: TaskId,
    /// The number of loops around them.
    depth: usize,
    accesses: Vec<Access>,
}

pub fn bank(nest: &mut Nest, partition: &Partition) -> Banking {
    let mut runs: std::collections::BTreeMap<MemoryId, Vec<Run>> = Default::default();
    for (task, steps) in partition.tasks.iter_enumerated().map(|(id, task)| (id, &task.steps)) {
        for stretch in steps.split(|(_, step)| !matches!(step, Step::Do(_))) {
            let mut open: FxHashMap<MemoryId, usize> = FxHashMap::default();
            for id in
                stretch.iter().filter_map(|(_, step)| if let Step::Do(id) = step { Some(*id) } else { None })
            {
                let Some((memory, subscripts, writes)) = nest.program.access(id) else { continue };
                let runs = runs.entry(memory).or_default();
                let run = *open.entry(memory).or_insert(runs.len());
                if run == runs.len() {
                    runs.push(Run { task, depth: partition.places[id].1, accesses: Vec::new() });
                }
                runs[run].accesses.push(Access { id, subscripts, writes });
            }
        }
    }
    let mut banking =
        Banking { layouts: FxHashMap::default(), windows: IndexVec::new(), members: FxHashMap::default() };
    let buffers = buffers::choose(nest, partition, &runs);
    for (memory, runs) in runs {
        let layout = Layout::choose(&mut nest.program, memory, &runs, buffers.get(&memory).copied());
        runs.iter()
            .for_each(|run| windows::gather(&nest.program, memory, &layout, run, &mut banking.windows));
        banking.layouts.insert(memory, layout);
    }
    for (id, window) in banking.windows.iter_enumerated() {
        banking
            .members
            .extend(window.members.iter().enumerate().map(|(place, member)| (member.0, (id, place))));
    }
    banking
}
