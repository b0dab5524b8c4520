//! Puts the pipelines together with what they share: registers, memories, queues and ports.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Options;
use super::dram::{self, Client};
use super::link::Link;
use super::netlist::{Netlist, Ram, RamId, Signal};
use super::pipeline::{self, Status};
use super::schedule::Pipeline;
use crate::ir::{Design, PortId, PortKind};
use crate::lower::{ChannelId, End, Id, MemoryId, Program, RegisterId, Word};

/// What pipelines connect to. No two writes to one thing happen in the same cycle.
pub struct Shared {
    pub options: Options,
    /// Set on a reset, and on a start.
    pub clear: Id,
    pub running: Id,
    pub args: FxHashMap<PortId, Id>,
    pub registers: IndexVec<RegisterId, Variable>,
    pub memories: IndexVec<MemoryId, Storage>,
    pub links: IndexVec<ChannelId, Link>,
    pub faults: Vec<Id>,
}

pub struct Variable {
    pub net: Id,
    /// An enable and a value each.
    pub writes: Vec<(Id, Id)>,
}

pub struct Storage {
    pub ram: RamId,
    /// An enable, an address and a value each.
    pub writes: Vec<[Id; 3]>,
}

pub fn assemble(
    design: &Design,
    program: &Program,
    pipelines: &[Pipeline],
    clients: &[Client],
    options: Options,
) -> (Netlist, Vec<Status>) {
    let mut netlist = Netlist::new(options.fabric());
    let reset = netlist.input(Signal::Reset, Word::BIT);
    let (mut clear, mut running, mut launch) = (reset, Id::TRUE, None);
    if !program.tree.is_endless() {
        let start = netlist.input(Signal::Start, Word::BIT);
        running = netlist.flag("running", reset);
        let starts = netlist.graph.and_not(start, running);
        clear = netlist.graph.or(reset, starts);
        launch = Some(starts);
        netlist.name(clear, "clear");
    }
    let mut shared = Shared::new(&mut netlist, program, options, clear, running);
    let statuses: Vec<Status> =
        pipelines.iter().map(|it| pipeline::build(&mut netlist, &mut shared, design, program, it)).collect();
    netlist.graph.origin = None;
    dram::connect(&mut netlist, &mut shared, clients, options.buses);
    let unsent = shared.connect(&mut netlist);

    if let Some(launch) = launch {
        let graph = &mut netlist.graph;
        let unfinished =
            statuses.iter().filter_map(|status| status.finished).map(|finished| graph.not(finished));
        let pending: Vec<Id> = unfinished.chain(unsent).collect();
        let pending = graph.any(&pending);
        let (ends, idle) = (graph.and_not(running, pending), graph.not(running));
        let changes = graph.or(launch, ends);
        netlist.load(running, launch, changes);
        let done = netlist.flag("has_ended", reset);
        netlist.load(done, ends, Id::TRUE);
        netlist.output(Signal::Idle, idle, Word::BIT);
        netlist.output(Signal::Done, done, Word::BIT);
    }
    if !shared.faults.is_empty() {
        let (fault, fails) = (netlist.flag("has_failed", clear), netlist.graph.any(&shared.faults));
        netlist.load(fault, Id::TRUE, fails);
        netlist.output(Signal::Fault, fault, Word::BIT);
    }
    (netlist, statuses)
}

impl Shared {
    fn new(netlist: &mut Netlist, program: &Program, options: Options, clear: Id, running: Id) -> Self {
        let links: IndexVec<ChannelId, Link> =
            program.channels.iter().map(|channel| Link::new(netlist, channel, options.flow, clear)).collect();
        let ports = program.channels.iter().zip(&links).filter_map(|(channel, link)| match channel.end {
            End::Port(port, kind) if kind == PortKind::ArgIn || kind.is_array() => Some((port, link.front)),
            _ => None,
        });
        let registers = program.registers.iter().map(|register| {
            let start = register.start.clone().map(|start| (start, clear));
            Variable { net: netlist.register(register.name.clone(), register.ty, start), writes: Vec::new() }
        });
        let registers = registers.collect();
        let memories = program.memories.iter().map(|memory| {
            let (name, words, contents) = (memory.name.clone(), memory.words(), memory.contents.clone());
            Storage {
                ram: netlist.rams.push(Ram { name, ty: memory.ty, words, contents, write: None }),
                writes: Vec::new(),
            }
        });
        Self {
            options,
            clear,
            running,
            args: ports.collect(),
            registers,
            memories: memories.collect(),
            links,
            faults: Vec::new(),
        }
    }

    /// Connects each thing to its writers, and gives the flags of outputs that wait to be taken.
    fn connect(&self, netlist: &mut Netlist) -> Vec<Id> {
        for Variable { net, writes } in &self.registers {
            let (enable, value) = netlist.merged(writes);
            netlist.load(*net, value, enable);
        }
        for Storage { ram, writes } in self.memories.iter().filter(|storage| !storage.writes.is_empty()) {
            let [(enable, address), (_, value)] = [1, 2].map(|part| {
                netlist.merged(&writes.iter().map(|write| (write[0], write[part])).collect::<Vec<_>>())
            });
            netlist.rams[*ram].write = Some([enable, address, value]);
        }
        self.links.iter().filter_map(|link| link.connect(netlist)).collect()
    }
}
