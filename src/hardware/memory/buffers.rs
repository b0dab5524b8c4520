//! Gives a memory between the stages of a loop a buffer for each, so that they can overlap.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Run;
use crate::hardware::guards::Nest;
use crate::hardware::tasks::Partition;
use crate::ir::{LoopId, Schedule};
use crate::lower::MemoryId;

const MOST_BUFFERS: usize = 8;

#[derive(Clone, Copy)]
pub struct Buffers {
    /// Each iteration of this loop takes the next buffer.
    pub repeat: LoopId,
    pub count: usize,
    /// Whether several tasks write at once, so that each buffer needs a port of its own.
    pub are_banks: bool,
}

/// The stages that use a memory, and whether each writes. A stage is an inner loop or a task of the
/// body itself, and goes by its first place.
type Stages = BTreeMap<u32, bool>;

pub(super) fn choose(
    nest: &Nest,
    partition: &Partition,
    runs: &BTreeMap<MemoryId, Vec<Run>>,
) -> FxHashMap<MemoryId, Buffers> {
    let mut loops: BTreeMap<LoopId, Vec<(MemoryId, Stages)>> = BTreeMap::new();
    for (&memory, runs) in runs {
        let Some(&repeat) = nest.lifetimes.get(&memory) else { continue };
        let mut stages = BTreeMap::new();
        for run in runs {
            let path = &partition.tasks[run.task].path[..run.depth];
            let inner = path.iter().skip_while(|&&outer| outer != repeat).nth(1);
            let place =
                inner.map_or(partition.places[run.accesses[0].id].0, |&inner| partition.spans[inner].0);
            *stages.entry(place).or_default() |= run.accesses.iter().any(|access| access.writes);
        }
        if stages.len() > 1 && nest.program.tree.loops[repeat].schedule != Schedule::Sequential {
            loops.entry(repeat).or_default().push((memory, stages));
        }
    }
    let mut chosen = FxHashMap::default();
    for (repeat, memories) in loops {
        // How many stages must run, one after another, before each.
        let mut waits: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for (_, stages) in &memories {
            let mut writer = None;
            for (&stage, &writes) in stages {
                waits.entry(stage).or_default().extend(writer);
                writer = if writes { Some(stage) } else { writer };
            }
        }
        let mut ranks: BTreeMap<u32, usize> = BTreeMap::new();
        for (stage, earlier) in waits {
            ranks.insert(stage, earlier.iter().map(|earlier| ranks[earlier] + 1).max().unwrap_or(0));
        }
        for (memory, stages) in memories {
            let ranks: BTreeSet<usize> = stages.keys().map(|stage| ranks[stage]).collect();
            let span = ranks.last().zip(ranks.first()).map_or(0, |(last, first)| last - first);
            let writers = runs[&memory].iter().filter(|run| run.accesses.iter().any(|access| access.writes));
            let are_banks = writers.map(|run| run.task).collect::<BTreeSet<_>>().len() > 1;
            // Each reader gets a copy of every bank, so buffers that are banks are kept to two.
            let count = if are_banks { 2 } else { (span + 1).clamp(2, MOST_BUFFERS) };
            chosen.insert(memory, Buffers { repeat, count, are_banks });
        }
    }
    chosen
}
