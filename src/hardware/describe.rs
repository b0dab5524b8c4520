//! Tells reports and test benches about the hardware's loops.

use std::collections::BTreeMap;

use super::kernel::Action;
use super::netlist::{Controller, Netlist};
use super::pipeline::Status;
use super::queue::Size;
use super::schedule::Pipeline;
use super::tasks::Resource;
use super::tokens::name_of;
use crate::ir::{Design, LoopId};
use crate::lower::{Id, Program, Word};

/// Adds what reports and test benches need to know.
pub fn describe(
    netlist: &mut Netlist,
    design: &Design,
    program: &Program,
    pipelines: Vec<(&Pipeline, &Status)>,
    waits: &BTreeMap<LoopId, Resource>,
) {
    let mut bits: Vec<Id> = pipelines.iter().map(|(_, status)| status.moving).collect();
    bits.insert(0, netlist.graph.any(&bits));
    let mut controllers = BTreeMap::new();
    for ((pipeline, status), bit) in pipelines.iter().zip(1..) {
        for &(id, count) in &status.counts {
            let repeat = &program.tree.loops[id];
            let controller = controllers.entry(id).or_insert_with(|| {
                bits.push(count);
                let name = repeat.name.clone().unwrap_or_else(|| repeat.site.to_string());
                Controller {
                    name,
                    site: repeat.site,
                    interval: 1,
                    limit: waits
                        .get(&id)
                        .map(|&it| (format!("waits between iterations for {}", hazard(program, it)), None)),
                    moving: Vec::new(),
                    count: bits.len() as u32 - 1,
                }
            });
            controller.moving.push(bit);
            if let Some((resource, cell)) = pipeline.limit.filter(|_| pipeline.interval > controller.interval)
            {
                let site = pipeline.kernel.graph[cell].origin.map(|origin| design.nodes[origin].site);
                (controller.interval, controller.limit) =
                    (pipeline.interval, Some((hazard(program, resource), site)));
            }
        }
    }
    netlist.controllers = controllers.into_values().collect();
    let word = netlist.graph.pack(&bits.iter().map(|&bit| (bit, 1)).collect::<Vec<_>>());
    let activity = netlist.wire("activity", Word::unsigned(bits.len() as u32));
    netlist.drive(activity, word);
    netlist.activity = Some(activity);
    netlist.stages = pipelines.iter().map(|(pipeline, _)| u64::from(pipeline.depth) + 1).sum();

    if let [(Pipeline { kernel, stages, .. }, _)] = pipelines[..]
        && kernel.path.len() == 1
        && program.tree.is_endless()
    {
        let shown = kernel.actions().filter_map(|(id, action)| match *action {
            Action::Push(channel, _) => Some(
                stages[id]
                    + 1
                    + Size::of(&program.channels[channel]).map_or(0, |it| 1 + it.latency(netlist.fabric)),
            ),
            _ => None,
        });
        let taken = kernel
            .actions()
            .filter(|(_, action)| matches!(action, Action::Pop(..)))
            .map(|(id, _)| stages[id]);
        netlist.latency = shown.max().zip(taken.min()).and_then(|(shown, taken)| shown.checked_sub(taken));
    }
}

fn hazard(program: &Program, resource: Resource) -> String {
    let name = name_of(program, resource);
    match resource {
        Resource::Register(_) => format!("the feedback through `{name}`"),
        Resource::Front(_) | Resource::Back(_) => format!("one transfer a cycle through `{name}`"),
        Resource::Hazard(..) => format!("DRAM to answer each access to `{name}`"),
        Resource::Turn => "its sequential schedule".into(),
        _ => format!("the order of accesses to `{name}`"),
    }
}
