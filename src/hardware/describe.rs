//! Tells reports and test benches about the hardware's loops and memories.

use std::collections::BTreeMap;

use super::kernel::Action;
use super::memory::Banking;
use super::netlist::{Banked, Controller, Netlist, RamId, Timetable};
use super::pipeline::Status;
use super::queue::Size;
use super::schedule::Pipeline;
use super::tasks::Resource;
use super::tokens::name_of;
use crate::ir::{Design, LoopId};
use crate::lower::{Arith, Id, Kind, Program, Word};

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
    netlist.timetables = pipelines.iter().map(|(pipeline, _)| timetable(program, pipeline)).collect();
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

/// The banks of each memory. The netlist's first RAMs are the program's memories, in order.
pub fn banked(program: &Program, banking: &Banking) -> Vec<Banked> {
    let banked = program.memories.iter_enumerated().filter_map(|(id, memory)| {
        let layout = banking.layouts.get(&id)?;
        let first = RamId::new(layout.first_bank.index());
        Some(Banked {
            name: memory.name.clone(),
            shape: memory.shape.clone(),
            buffers: layout.buffers.map_or(1, |buffers| buffers.count),
            banks: first..first + layout.banks(),
        })
    });
    banked.collect()
}

fn timetable(program: &Program, Pipeline { kernel, stages, interval, .. }: &Pipeline) -> Timetable {
    let mut counts = Vec::<BTreeMap<_, usize>>::new();
    for &id in &kernel.cells {
        if let Some(work) = work(program, &kernel.graph[id].kind) {
            let stage = stages[id] as usize;
            counts.resize_with(counts.len().max(stage + 1), BTreeMap::new);
            *counts[stage].entry(work).or_default() += 1;
        }
    }
    let in_words = |((verb, object), count)| (format!("{verb} {object}").trim_end().to_owned(), count);
    let stages = counts.into_iter().map(|stage| stage.into_iter().map(in_words).collect());
    Timetable { name: kernel.name.clone(), interval: *interval, stages: stages.collect() }
}

/// What a cell does, and to what, unless it is only wiring or bookkeeping.
fn work<'a>(program: &'a Program, kind: &Kind<Action>) -> Option<(&'static str, &'a str)> {
    let verb = match kind {
        Kind::Arith(Arith::Add | Arith::Sub) => "add",
        Kind::Arith(Arith::Mul) => "multiply",
        Kind::Arith(Arith::And | Arith::Or | Arith::Xor) => "logic",
        Kind::Arith(Arith::Less | Arith::Equal) => "compare",
        Kind::Arith(Arith::Mux) => "choose",
        Kind::Effect(Action::Call(_)) => "black box",
        Kind::Effect(Action::Get(_)) => "read register",
        Kind::Effect(Action::Set(_)) => "write register",
        Kind::Effect(Action::Read(..)) => "read memory",
        Kind::Effect(Action::Write(..)) => "write memory",
        Kind::Effect(Action::Pop(channel, _)) => return Some(("take", &program.channels[*channel].name)),
        Kind::Effect(Action::Push(channel, _)) => return Some(("send", &program.channels[*channel].name)),
        _ => return None,
    };
    Some((verb, ""))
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
