//! Ties every task of a streaming design to its inputs, so that none spins when data stops.
//!
//! A task whose exchanges are all under conditions may otherwise never be held back.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::tasks::{Partition, Phase, Step, Task, TaskId};
use crate::lower::{Channel, ChannelId, Effect, End, Program, Word};

/// How many runs a task may be ahead of the input.
const LEASH: usize = 2;

pub fn tether(program: &mut Program, partition: &mut Partition) {
    let Some(main) = program.tree.loops.position(|repeat| repeat.is_endless()) else { return };
    let (first, last) = partition.spans[main];
    let streaming: Vec<TaskId> =
        partition.tasks.indices().filter(|&task| partition.tasks[task].path.first() == Some(&main)).collect();
    let mut takers: FxHashMap<ChannelId, TaskId> = FxHashMap::default();
    for &task in &streaming {
        takers.extend(in_each_run(&partition.tasks[task], false).map(|channel| (channel, task)));
    }
    let takes_input = |(_, step): &(_, Step)| match *step {
        Step::Do(id) => {
            matches!(program.graph[id].effect(), Some(&Effect::Pop(it)) if matches!(program.channels[it].end, End::Port(..)))
        }
        _ => false,
    };
    let inputs: Vec<TaskId> = streaming
        .iter()
        .copied()
        .filter(|&task| partition.tasks[task].steps.iter().any(takes_input))
        .collect();
    for input in inputs {
        let mut tied = BTreeSet::new();
        for loose in [input].into_iter().chain(streaming.iter().copied()) {
            if loose != input && !tied.contains(&loose) {
                let channel =
                    program.channels.push(Channel::queue("leash".into(), Word::BIT, 2 * LEASH + 2, LEASH));
                partition.tasks[input].insert((last, Phase::Before), Step::Signal(channel, Vec::new()));
                partition.tasks[loose].insert((first, Phase::After), Step::Await(channel, Vec::new()));
                takers.insert(channel, loose);
            }
            let mut pending = vec![loose];
            while let Some(task) = pending.pop() {
                if tied.insert(task) {
                    pending.extend(
                        in_each_run(&partition.tasks[task], true).filter_map(|channel| takers.get(&channel)),
                    );
                }
            }
        }
    }
}

/// The channels that a task pushes, or pops, once in every run of the design.
fn in_each_run(task: &Task, pushes: bool) -> impl Iterator<Item = ChannelId> {
    let mut depth = 0;
    task.steps.iter().filter_map(move |(_, step)| {
        match *step {
            Step::Enter(_) => depth += 1,
            Step::Leave => depth -= 1,
            Step::Send(channel, _) | Step::Signal(channel, _) if depth == 1 && pushes => {
                return Some(channel);
            }
            Step::Receive(channel, _) | Step::Await(channel, _) if depth == 1 && !pushes => {
                return Some(channel);
            }
            _ => {}
        }
        None
    })
}
