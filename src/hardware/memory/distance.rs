//! Dependence analysis: how many steps must pass before a read can see a write's word.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Banking, Window, WindowId};
use crate::hardware::guards::Nest;
use crate::hardware::tasks::{Partition, TaskId};
use crate::ir::LoopId;
use crate::lower::{Effect, Id};

/// No pipeline's feedback is followed for more steps than this.
const FURTHEST: u32 = 64;
/// The most pairs of windows, and the most steps of search for one pair.
const MOST_PAIRS: usize = 1024;
const EFFORT: usize = 1 << 14;

/// When a window of writes and a window of reads can touch the same word.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub in_one_step: bool,
    /// The fewest steps from the write to a later read.
    pub distance: u32,
}

impl Overlap {
    pub const ANY_TIME: Overlap = Overlap { in_one_step: true, distance: 1 };
}

/// For each task, what is known of its writes and reads. A pair that is missing may overlap at any time.
pub fn overlaps(
    nest: &Nest,
    partition: &Partition,
    banking: &Banking,
) -> FxHashMap<TaskId, FxHashMap<(WindowId, WindowId), Overlap>> {
    let mut all: FxHashMap<TaskId, FxHashMap<_, _>> = FxHashMap::default();
    let windows: Vec<_> = banking.windows.iter_enumerated().collect();
    for run in windows.chunk_by(|a, b| (a.1.task, a.1.memory) == (b.1.task, b.1.memory)) {
        let (task, memory) = (run[0].1.task, run[0].1.memory);
        let path = &partition.tasks[task].path;
        let (writes, reads): (Vec<&(WindowId, &Window)>, Vec<_>) =
            run.iter().partition(|(_, window)| window.writes);
        if writes.len() * reads.len() > MOST_PAIRS || run.iter().any(|(_, window)| window.depth != path.len())
        {
            continue;
        }
        // No word is read in a later iteration of the loop that clears its memory.
        let outermost = nest
            .lifetimes
            .get(&memory)
            .and_then(|repeat| path.iter().position(|it| it == repeat))
            .map_or(0, |it| it + 1);
        for (&&(write, written), &&(read, wanted)) in
            writes.iter().flat_map(|write| reads.iter().map(move |read| (write, read)))
        {
            let overlap = match nest.rings.get(&memory) {
                Some(&distance) => Overlap { in_one_step: true, distance },
                None => Search { nest, partition, path, outermost, written, effort: EFFORT }.overlap(wanted),
            };
            all.entry(task).or_default().insert((write, read), overlap);
        }
    }
    all
}

struct Search<'a> {
    nest: &'a Nest,
    partition: &'a Partition,
    path: &'a [LoopId],
    /// The first loop of the path that can carry a word.
    outermost: usize,
    written: &'a Window,
    effort: usize,
}

/// How far the subscripts have moved along each axis; `None` where that could be anything.
type Moves = Vec<Option<i64>>;

impl Search<'_> {
    fn overlap(&mut self, wanted: &Window) -> Overlap {
        let written = self.written;
        // The moves that would take a read onto a word that was written.
        let gap = |ours: &[i64], theirs: &[i64]| -> Vec<i64> {
            (0..ours.len())
                .map(|axis| {
                    written.base[axis].constant + ours[axis] - wanted.base[axis].constant - theirs[axis]
                })
                .collect()
        };
        let gaps: BTreeSet<_> = written
            .members
            .iter()
            .flat_map(|ours| wanted.members.iter().map(|theirs| gap(&ours.1, &theirs.1)))
            .collect();
        let start: Moves =
            written.base.iter().zip(&wanted.base).map(|(a, b)| (a.terms == b.terms).then_some(0)).collect();
        let mut meets = |steps: u32| self.meets(self.path.len(), steps.into(), &start, &gaps);
        Overlap {
            in_one_step: meets(0),
            distance: (1..FURTHEST).find(|&steps| meets(steps)).unwrap_or(FURTHEST),
        }
    }

    /// Whether one of `gaps` can be closed by `trips` more trips of the loop at `depth`, which may
    /// spill into the loops around it.
    fn meets(&mut self, depth: usize, trips: i64, moves: &Moves, gaps: &BTreeSet<Vec<i64>>) -> bool {
        self.effort = self.effort.saturating_sub(1);
        if self.effort == 0 {
            return true;
        } else if trips == 0 {
            return gaps.iter().any(|gap| {
                gap.iter().zip(moves).all(|(gap, moved)| moved.is_none_or(|moved| moved == *gap))
            });
        } else if depth <= self.outermost {
            return false;
        }
        let id = self.path[depth - 1];
        let (repeat, graph) = (&self.nest.program.tree.loops[id], &self.nest.program.graph);
        let is_steady = repeat.until.is_none() && self.nest.loop_guards[id] == Id::TRUE;
        let length =
            repeat.end.and_then(|end| i64::try_from(graph[end].constant()?).ok()).filter(|_| is_steady);
        // Each way: this loop's own change in trips, and the trips of the loop around it.
        let ways: Vec<(Option<i64>, i64)> = match length
            .map(|length| (length as u64).div_ceil(repeat.step) as i64)
        {
            Some(count) if trips % count == 0 => vec![(Some(0), trips / count)],
            Some(count) => {
                vec![(Some(trips % count), trips / count), (Some(trips % count - count), trips / count + 1)]
            }
            None => std::iter::once((Some(trips), 0)).chain((1..=trips).map(|outer| (None, outer))).collect(),
        };
        ways.into_iter().any(|(own, outer)| {
            let moved = |(subscript, moved): (&crate::lower::Affine, &Option<i64>)| {
                subscript.terms.iter().try_fold((*moved)?, |moved, (&variable, &weight)| {
                    match graph[variable].effect() {
                        Some(&Effect::Index(of)) if of == id => {
                            moved.checked_add(own?.checked_mul(weight)?.checked_mul(repeat.step as i64)?)
                        }
                        Some(Effect::Index(_)) => Some(moved),
                        _ => (self.partition.places[variable].1 < depth).then_some(moved),
                    }
                })
            };
            let moves = self.written.base.iter().zip(moves).map(moved).collect();
            self.meets(depth - 1, outer, &moves, gaps)
        })
    }
}
