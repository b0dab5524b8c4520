//! Passes each value, through a queue, from the task that computes it to each other that uses it.

use std::collections::BTreeMap;

use super::guards::Nest;
use super::tasks::{Moment, Partition, Phase, Step, TaskId};
use crate::ir::Design;
use crate::lower::{Channel, Id};

pub fn pass(nest: &mut Nest, partition: &mut Partition, design: &Design) {
    let mut needs: BTreeMap<(TaskId, Id), Moment> = BTreeMap::new();
    for (user, task) in partition.tasks.iter_enumerated() {
        let mut need = |value: Id, place: u32, depth: usize| {
            if partition.homes[value].is_some_and(|home| home != user) {
                // It comes once for each run of the block that computes it, so before any loop within.
                let outer = partition.places[value].1;
                let place = if outer < depth { partition.spans[task.path[outer]].0 } else { place };
                let first = needs.entry((user, value)).or_insert((place, Phase::Before));
                first.0 = first.0.min(place);
            }
        };
        for &((place, _), ref step) in &task.steps {
            if let Step::Do(id) = *step {
                nest.program.graph[id].args.iter().for_each(|&arg| need(arg, place, partition.places[id].1));
            }
        }
        for (depth, &repeat) in task.path.iter().enumerate() {
            for control in nest.controls(repeat) {
                // What ends a loop is taken where it is made, so that the iteration need not wait for it.
                let (place, within) = partition.places[control];
                if within > depth {
                    need(control, place, within)
                } else {
                    need(control, partition.spans[repeat].0, depth)
                }
            }
        }
    }
    for ((user, value), moment) in needs {
        let cell = &nest.program.graph[value];
        let name =
            format!("{}_queue", cell.origin.and_then(|origin| design.name_of(origin)).unwrap_or("value"));
        let (ty, home) = (cell.ty, partition.homes[value].unwrap_or(user));
        let channel = nest.program.channels.push(Channel::queue(name, ty, 1, 0));
        partition.tasks[home]
            .steps
            .push(((partition.places[value].0, Phase::After), Step::Send(channel, value)));
        partition.tasks[user].steps.push((moment, Step::Receive(channel, value)));
    }
}
