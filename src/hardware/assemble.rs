//! Puts the pipelines together with what they share: registers, memories, queues and ports.

use dashu_int::IBig;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::kernel::Action;
use super::netlist::{Controller, Netlist, Ram, RamId, Signal};
use super::pipeline::{self, Status};
use super::queue::Queue;
use super::schedule::Pipeline;
use super::tasks::Resource;
use crate::ir::{Design, PortId, PortKind};
use crate::lower::{Channel, ChannelId, End, Id, MemoryId, Program, RegisterId, Word};

/// What pipelines connect to. No two writes to one thing happen in the same cycle.
pub struct Shared {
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

/// A channel, as pipelines see it.
pub struct Link {
    pub has_word: Id,
    pub has_room: Id,
    pub front: Id,
    pub pushes: Vec<(Id, Id)>,
    pub pops: Vec<Id>,
    /// Where a pop of a port would happen if a word were there.
    pub wants: Vec<Id>,
    far: Far,
}

enum Far {
    Queue(Queue),
    /// The wire that says that a word would be taken.
    StreamIn(Id),
    /// The register that says that the data register holds a word.
    StreamOut(Id),
    ArgIn,
    ArgOut,
}

pub fn assemble(design: &Design, program: &Program, pipelines: &[Pipeline]) -> Netlist {
    let mut netlist = Netlist::default();
    let reset = netlist.input(Signal::Reset, Word::BIT);
    let (mut clear, mut running, mut launch) = (reset, Id::TRUE, None);
    if !program.tree.is_endless() {
        let start = netlist.input(Signal::Start, Word::BIT);
        running = netlist.flag("running".into(), reset);
        let starts = netlist.graph.and_not(start, running);
        clear = netlist.graph.or(reset, starts);
        launch = Some(starts);
        netlist.name(clear, || "clear".into());
    }
    let mut shared = Shared::new(&mut netlist, program, clear, running);
    let statuses: Vec<Status> =
        pipelines.iter().map(|it| pipeline::build(&mut netlist, &mut shared, design, program, it)).collect();
    netlist.graph.origin = None;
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
        let done = netlist.flag("has_ended".into(), reset);
        netlist.load(done, ends, Id::TRUE);
        netlist.output(Signal::Idle, idle, Word::BIT);
        netlist.output(Signal::Done, done, Word::BIT);
    }
    if !shared.faults.is_empty() {
        let (fault, fails) = (netlist.flag("has_failed".into(), clear), netlist.graph.any(&shared.faults));
        netlist.load(fault, Id::TRUE, fails);
        netlist.output(Signal::Fault, fault, Word::BIT);
    }
    describe(&mut netlist, design, program, pipelines, &statuses);
    netlist
}

impl Shared {
    fn new(netlist: &mut Netlist, program: &Program, clear: Id, running: Id) -> Self {
        let links: IndexVec<ChannelId, Link> =
            program.channels.iter().map(|channel| Link::new(netlist, channel, clear)).collect();
        let ports = program.channels.iter().zip(&links).filter_map(|(channel, link)| match channel.end {
            End::Port(port, PortKind::ArgIn) => Some((port, link.front)),
            _ => None,
        });
        let registers = program.registers.iter().map(|register| {
            let start = register.start.clone().map(|start| (start, clear));
            Variable { net: netlist.register(register.name.clone(), register.ty, start), writes: Vec::new() }
        });
        let registers = registers.collect();
        let memories = program.memories.iter().map(|memory| {
            let (name, words, contents) =
                (memory.name.clone(), memory.shape.iter().product(), memory.contents.clone());
            Storage {
                ram: netlist.rams.push(Ram { name, ty: memory.ty, words, contents, write: None }),
                writes: Vec::new(),
            }
        });
        Self {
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
            let (enable, value) = merged(netlist, writes);
            netlist.load(*net, value, enable);
        }
        for Storage { ram, writes } in self.memories.iter().filter(|storage| !storage.writes.is_empty()) {
            let [(enable, address), (_, value)] = [1, 2].map(|part| {
                merged(netlist, &writes.iter().map(|write| (write[0], write[part])).collect::<Vec<_>>())
            });
            netlist.rams[*ram].write = Some([enable, address, value]);
        }
        self.links.iter().filter_map(|link| link.connect(netlist)).collect()
    }
}

/// Whether any of the writes happens, and its value.
fn merged(netlist: &mut Netlist, writes: &[(Id, Id)]) -> (Id, Id) {
    let enables: Vec<Id> = writes.iter().map(|write| write.0).collect();
    (netlist.graph.any(&enables), netlist.graph.one_of(writes))
}

impl Link {
    fn new(netlist: &mut Netlist, Channel { name, ty, end }: &Channel, clear: Id) -> Self {
        let (has_word, has_room, front, far) = match *end {
            End::Queue { depth, filled } => {
                let queue = Queue::new(netlist, name, *ty, depth, filled, clear);
                (queue.has_word, queue.has_room, queue.front, Far::Queue(queue))
            }
            End::Port(port, PortKind::ArgIn) => {
                (Id::TRUE, Id::FALSE, netlist.input(Signal::Data(port), *ty), Far::ArgIn)
            }
            End::Port(port, PortKind::StreamIn) => {
                let data = netlist.input(Signal::Data(port), *ty);
                let (valid, ready) = (
                    netlist.input(Signal::Valid(port), Word::BIT),
                    netlist.wire(format!("{name}_wanted"), Word::BIT),
                );
                netlist.output(Signal::Ready(port), ready, Word::BIT);
                (valid, Id::FALSE, data, Far::StreamIn(ready))
            }
            End::Port(port, kind) => {
                let data = netlist.register(format!("{name}_out"), *ty, Some((IBig::ZERO, clear)));
                netlist.output(Signal::Data(port), data, *ty);
                if kind == PortKind::ArgOut {
                    (Id::FALSE, Id::TRUE, data, Far::ArgOut)
                } else {
                    let full = netlist.flag(format!("{name}_full"), clear);
                    netlist.output(Signal::Valid(port), full, Word::BIT);
                    let ready = netlist.input(Signal::Ready(port), Word::BIT);
                    let waits = netlist.graph.and_not(full, ready);
                    let has_room = netlist.graph.not(waits);
                    (
                        Id::FALSE,
                        netlist.name(has_room, || format!("{name}_has_room")),
                        data,
                        Far::StreamOut(full),
                    )
                }
            }
        };
        Self { has_word, has_room, front, pushes: Vec::new(), pops: Vec::new(), wants: Vec::new(), far }
    }

    fn connect(&self, netlist: &mut Netlist) -> Option<Id> {
        let ((push, value), pop) = (merged(netlist, &self.pushes), netlist.graph.any(&self.pops));
        match self.far {
            Far::Queue(ref queue) => queue.connect(netlist, push, value, pop),
            Far::StreamIn(ready) => {
                let wants = netlist.graph.any(&self.wants);
                netlist.drive(ready, wants);
            }
            Far::ArgIn => {}
            Far::ArgOut => _ = netlist.load(self.front, value, push),
            Far::StreamOut(full) => {
                netlist.load(self.front, value, push);
                return Some(netlist.load(full, push, self.has_room));
            }
        }
        None
    }
}

/// Adds what reports and test benches need to know.
fn describe(
    netlist: &mut Netlist,
    design: &Design,
    program: &Program,
    pipelines: &[Pipeline],
    statuses: &[Status],
) {
    let mut bits: Vec<Id> = statuses.iter().map(|status| status.moving).collect();
    bits.insert(0, netlist.graph.any(&bits));
    let mut controllers = std::collections::BTreeMap::new();
    for ((pipeline, status), bit) in pipelines.iter().zip(statuses).zip(1..) {
        for &(id, count) in &status.counts {
            let repeat = &program.tree.loops[id];
            let controller = controllers.entry(id).or_insert_with(|| {
                bits.push(count);
                let name = repeat.name.clone().unwrap_or_else(|| repeat.site.to_string());
                Controller {
                    name,
                    site: repeat.site,
                    interval: 1,
                    limit: None,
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
    let activity = netlist.wire("activity".into(), Word::unsigned(bits.len() as u32));
    netlist.drive(activity, word);
    netlist.activity = Some(activity);
    netlist.stages = pipelines.iter().map(|pipeline| u64::from(pipeline.depth) + 1).sum();

    if let [Pipeline { kernel, stages, .. }] = pipelines
        && kernel.path.len() == 1
        && program.tree.is_endless()
    {
        let stages_of = |pops: bool| {
            let is_wanted = move |action: &Action| {
                if pops { matches!(action, Action::Pop(..)) } else { matches!(action, Action::Push(..)) }
            };
            kernel.actions().filter(move |(_, action)| is_wanted(action)).map(|(id, _)| stages[id])
        };
        netlist.latency = stages_of(false)
            .max()
            .zip(stages_of(true).min())
            .and_then(|(out, taken)| (out + 1).checked_sub(taken));
    }
}

fn hazard(program: &Program, resource: Resource) -> String {
    match resource {
        Resource::Register(register) => {
            format!("the feedback through `{}`", program.registers[register].name)
        }
        Resource::Memory(memory) => format!("the order of accesses to `{}`", program.memories[memory].name),
        Resource::Front(channel) | Resource::Back(channel) => {
            format!("one word a cycle through `{}`", program.channels[channel].name)
        }
    }
}
