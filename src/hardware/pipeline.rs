//! Builds one scheduled kernel: its stages, their registers and their stalls.
//!
//! A stage that cannot pop or push stands still with every stage before it, while later ones run
//! on. So steps only ever draw further apart, and each effect happens once, as its stage moves.

use compact_str::{CompactString, format_compact};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Flow;
use super::assemble::Shared;
use super::kernel::Action;
use super::netlist::{Motion, Netlist, Part};
use super::schedule::Pipeline;
use super::timing::is_logic;
use crate::ir::{Args, Design, LoopId, PortKind};
use crate::lower::{Arith, ChannelId, End, Id, Kind, MemoryId, Program, Word};
use crate::target::Target;

/// A value that waits for more stages than this does so in one wide register.
const LONGEST_CHAIN: u32 = 8;

/// What a pipeline tells the rest of the design.
pub struct Status {
    pub moving: Id,
    /// `None` if it never ends.
    pub finished: Option<Id>,
    pub counts: Vec<(LoopId, Id)>,
}

pub fn build(
    netlist: &mut Netlist,
    shared: &mut Shared,
    design: &Design,
    program: &Program,
    pipeline: &Pipeline,
) -> Status {
    let kernel = &pipeline.kernel;
    netlist.graph.origin = None;
    let first = netlist.graph.cells.next_idx();
    let mut blocks = vec![false; pipeline.depth as usize];
    // An argument is always there to be written.
    let is_free = |action: &Action| matches!(*action, Action::Push(it, _) if matches!(program.channels[it].end, End::Port(_, PortKind::ArgOut)));
    let waits = kernel.actions().filter(|(_, action)| action.may_wait() && !is_free(action));
    for (id, _) in waits.filter(|_| shared.options.flow == Flow::Stream) {
        blocks[*pipeline.early.get(&id).unwrap_or(&pipeline.stages[id]) as usize] = true;
    }
    let mut goes = vec![Id::TRUE; blocks.len() + 2];
    for stage in (0..blocks.len()).rev() {
        goes[stage] = if blocks[stage] {
            netlist.wire(format_compact!("{}_go{stage}", kernel.name), Word::BIT)
        } else {
            goes[stage + 1]
        };
    }
    let ends = kernel.actions().any(|(_, action)| matches!(action, Action::Finish));
    let finished = ends.then(|| netlist.flag(format_compact!("{}_finished", kernel.name), shared.clear));
    let mut cells = kernel.cells.clone();
    cells.sort_by_key(|&id| (kernel.graph[id].constant().is_none(), pipeline.stages[id]));
    let mut needed_until = IndexVec::from_vec(vec![0; kernel.graph.cells.len()]);
    for &id in &cells {
        kernel.graph[id].args.iter().for_each(|&arg| needed_until[arg] = pipeline.stages[id]);
    }
    let mut builder = Builder {
        needed_until,
        latest: vec![(0, Id::FALSE); kernel.graph.cells.len()].into(),
        status: Status { moving: Id::FALSE, finished, counts: Vec::new() },
        waits: vec![Vec::new(); blocks.len()],
        valids: Vec::new(),
        fires: Vec::new(),
        pops: Vec::new(),
        writes: FxHashMap::default(),
        reads: Vec::new(),
        netlist,
        shared,
        design,
        program,
        pipeline,
        goes,
    };
    let moves = builder.valid_bits();
    cells.into_iter().for_each(|id| builder.cell(id));
    builder.connect_reads();
    builder.connect_stalls();
    let cells = first..builder.netlist.graph.cells.next_idx();
    builder.netlist.motions.push(Motion { cells, moves, fires: builder.fires });
    builder.status
}

/// A read whose word depends on writes that may come later in the kernel.
struct Read {
    cell: Id,
    memory: MemoryId,
    address: Id,
    word: Id,
}

struct Builder<'a> {
    netlist: &'a mut Netlist,
    shared: &'a mut Shared,
    design: &'a Design,
    program: &'a Program,
    pipeline: &'a Pipeline,
    /// Whether each stage may move, and whether it holds a step.
    goes: Vec<Id>,
    valids: Vec<Id>,
    /// That a step leaves a stage, wherever anything depends on that.
    fires: Vec<Id>,
    /// What each stage may be waiting for.
    waits: Vec<Vec<Id>>,
    /// For each pop of a port: its channel, stage, guard, and place among the stage's waits.
    pops: Vec<(ChannelId, usize, Id, usize)>,
    /// The furthest stage that each cell's value has been taken to, and its net there.
    latest: IndexVec<Id, (u32, Id)>,
    /// The last stage that uses each.
    needed_until: IndexVec<Id, u32>,
    writes: FxHashMap<MemoryId, Vec<(Id, [Id; 3])>>,
    reads: Vec<Read>,
    status: Status,
}

/// The stage of a value that is the same in all of them.
const STEADY: u32 = u32::MAX;

impl Builder<'_> {
    /// Gives whether any step moves.
    fn valid_bits(&mut self) -> Id {
        let (netlist, Pipeline { kernel, depth, interval, .. }) = (&mut *self.netlist, self.pipeline);
        let mut valids = vec![Id::FALSE];
        valids.extend(
            (1..*depth).map(|stage| {
                netlist.flag(format_compact!("{}_valid{stage}", kernel.name), self.shared.clear)
            }),
        );
        let finished = self.status.finished.unwrap_or(Id::FALSE);
        let too_soon = netlist.graph.any(&valids[1..*interval.min(depth) as usize]);
        let held_back = netlist.graph.or(finished, too_soon);
        valids[0] = netlist.graph.and_not(self.shared.running, held_back);
        netlist.name(valids[0], format_compact!("{}_valid0", kernel.name));
        let mut moves = Vec::new();
        let stages: Vec<usize> = (0..valids.len()).collect();
        for together in stages.chunk_by(|&a, &b| self.goes[a] == self.goes[b]) {
            let (first, last) = (together[0], together[together.len() - 1]);
            let (goes, holds) = (self.goes[first], netlist.graph.any(&valids[first..=last]));
            moves.push(netlist.graph.and(holds, goes));
            (first..last).for_each(|stage| _ = netlist.load(valids[stage + 1], valids[stage], goes));
            if let Some(&next) = valids.get(last + 1) {
                let fires = netlist.graph.and(valids[last], goes);
                netlist.load(next, fires, self.goes[last + 1]);
            }
        }
        let moves = netlist.graph.any(&moves);
        self.status.moving = netlist.graph.and_not(moves, finished);
        self.valids = valids;
        moves
    }

    fn connect_stalls(&mut self) {
        let valids = &self.valids;
        self.netlist.graph.origin = None;
        for (stage, waits) in
            self.waits.iter().enumerate().filter(|&(stage, _)| self.goes[stage] != self.goes[stage + 1])
        {
            let graph = &mut self.netlist.graph;
            let waits = graph.any(waits);
            let blocked = graph.and(valids[stage], waits);
            let goes = graph.and_not(self.goes[stage + 1], blocked);
            self.netlist.drive(self.goes[stage], goes);
        }
        // A port says that it is ready whether or not its own word is there.
        for &(channel, stage, guard, place) in &self.pops {
            let (graph, mut others) = (&mut self.netlist.graph, self.waits[stage].clone());
            others[place] = Id::FALSE;
            let (wants, held_up) = (graph.and(valids[stage], guard), graph.any(&others));
            let is_free = graph.and_not(self.goes[stage + 1], held_up);
            self.shared.links[channel].wants.push(graph.and(wants, is_free));
        }
    }

    fn label(&self, cell: Id, stage: u32) -> CompactString {
        let cell = &self.pipeline.kernel.graph[cell];
        let kind = match cell.kind {
            Kind::Arith(Arith::Add) => "sum",
            Kind::Arith(Arith::Sub) => "difference",
            Kind::Arith(Arith::Mul) => "product",
            Kind::Arith(Arith::Mux) => "choice",
            Kind::Effect(Action::Get(register)) => &self.program.registers[register].name,
            _ if cell.ty == Word::BIT => "test",
            _ => "value",
        };
        format_compact!(
            "{}_s{stage}",
            cell.origin.and_then(|origin| self.design.name_of(origin)).unwrap_or(kind)
        )
    }

    /// That a step leaves a stage.
    fn fires(&mut self, stage: usize) -> Id {
        let fires = self.netlist.graph.and(self.valids[stage], self.goes[stage]);
        self.fires.push(fires);
        self.netlist.name(fires, format_compact!("{}_fire{stage}", self.pipeline.kernel.name))
    }

    /// A cell's value in a stage. Stages are asked for in rising order.
    fn at(&mut self, cell: Id, stage: u32) -> Id {
        let (mut reached, mut net) = self.latest[cell];
        let origin =
            std::mem::replace(&mut self.netlist.graph.origin, self.pipeline.kernel.graph[cell].origin);
        while reached < stage {
            // Steps are an interval apart, so one register can keep a value for that many stages.
            let kept = self.pipeline.interval.min(self.needed_until[cell].saturating_sub(reached));
            if kept > 1 {
                let fires = self.fires(reached as usize);
                net = self.netlist.delayed(self.label(cell, reached + 1), net, fires);
                reached += kept;
                continue;
            }
            let (enable, ty) = (self.goes[reached as usize + 1], self.netlist.graph[net].ty);
            let steps = self.goes[reached as usize + 1..=stage as usize]
                .partition_point(|&goes| goes == enable) as u32;
            if steps <= LONGEST_CHAIN {
                reached += 1;
                net = self.netlist.delayed(self.label(cell, reached), net, enable);
                continue;
            }
            reached += steps;
            let line =
                self.netlist.register(self.label(cell, reached), Word::unsigned(steps * ty.bits), None);
            let graph = &mut self.netlist.graph;
            let shifted = graph.arith(Arith::Concat(ty.bits), &[line, net], graph[line].ty);
            net = graph.arith(Arith::Shift(-(((steps - 1) * ty.bits) as i32)), &[line], ty);
            self.netlist.load(line, shifted, enable);
        }
        self.netlist.graph.origin = origin;
        self.latest[cell] = (reached, net);
        net
    }

    fn cell(&mut self, id: Id) {
        let (cell, stage) = (&self.pipeline.kernel.graph[id], self.pipeline.stages[id]);
        let latency = self.pipeline.latencies[id];
        self.netlist.graph.origin = cell.origin;
        let args: Args = cell.args.iter().map(|&arg| self.at(arg, stage)).collect();
        let net = match &cell.kind {
            Kind::Arith(Arith::Const(value)) => self.netlist.graph.constant(value.clone()),
            Kind::Arith(Arith::Mul) if latency > 0 => self.product(id, [args[0], args[1]]),
            Kind::Arith(op) => self.netlist.graph.arith(op.clone(), &args, cell.ty),
            Kind::Effect(action) => self.action(id, action, &args),
        };
        let is_named = cell.origin.is_some_and(|origin| self.design.names.contains_key(&origin));
        let built = &self.netlist.graph[net];
        if built.arith().is_some() && (is_named || !(built.is_wiring() || built.ty == Word::BIT)) {
            let label = self.label(id, stage);
            self.netlist.name(net, label);
        }
        let is_steady = self.netlist.graph[net].constant().is_some()
            || matches!(cell.effect(), Some(Action::Arg(_)))
            || (cell.is_wiring() && cell.args.iter().all(|&arg| self.latest[arg].0 == STEADY));
        self.latest[id] = (if is_steady { STEADY } else { stage + latency }, net);
    }

    /// A product with registers at its inputs and after it, which synthesis puts in a DSP block.
    fn product(&mut self, id: Id, factors: [Id; 2]) -> Id {
        let (first, ty) = (self.pipeline.stages[id] + 1, self.pipeline.kernel.graph[id].ty);
        let stages = first..first + self.pipeline.latencies[id];
        if self.shared.options.device.target == Some(Target::Ecp5) {
            let args: Args =
                factors.into_iter().chain(stages.clone().map(|stage| self.goes[stage as usize])).collect();
            let block = self.netlist.graph.effect(Part::Multiplier, &args, ty);
            return self.netlist.name(block, self.label(id, stages.end - 1));
        }
        let factors = factors.map(|factor| match self.netlist.graph[factor].constant() {
            Some(_) => factor,
            None => {
                self.netlist.delayed(format_compact!("factor_s{first}"), factor, self.goes[first as usize])
            }
        });
        let product = self.netlist.graph.arith(Arith::Mul, &factors, ty);
        self.netlist.name(product, self.label(id, first));
        stages.skip(1).fold(product, |net, stage| {
            self.netlist.delayed(self.label(id, stage), net, self.goes[stage as usize])
        })
    }

    fn action(&mut self, id: Id, action: &Action, args: &[Id]) -> Id {
        let stage = self.pipeline.stages[id] as usize;
        let (fires, netlist, shared) = (self.fires(stage), &mut *self.netlist, &mut *self.shared);
        let acts = netlist.graph.and(fires, args[0]);
        match *action {
            Action::Arg(port) => return shared.args[&port],
            Action::Get(register) => return shared.registers[register].net,
            Action::Set(register) => shared.registers[register].writes.push((acts, args[1])),
            Action::Read(memory, _) if is_logic(&self.program.memories[memory]) => {
                return netlist.read(shared.memories[memory].ram, args[1], &[]);
            }
            Action::Read(memory, _) => {
                let word = netlist.wire(
                    format_compact!(
                        "{}_s{}",
                        self.program.memories[memory].name,
                        stage as u32 + self.pipeline.latencies[id]
                    ),
                    self.program.memories[memory].ty,
                );
                self.reads.push(Read { cell: id, memory, address: args[1], word });
                return word;
            }
            Action::Write(memory, _) => {
                self.writes.entry(memory).or_default().push((id, [acts, args[1], args[2]]));
                shared.memories[memory].writes.push([acts, args[1], args[2]]);
            }
            Action::Pop(channel, _) => {
                let link = &mut shared.links[channel];
                if let End::Port(..) = self.program.channels[channel].end {
                    self.pops.push((channel, stage, args[0], self.waits[stage].len()));
                }
                self.waits[stage].push(netlist.graph.and_not(args[0], link.has_word));
                link.pops.push(acts);
                link.late = self.goes[stage + 1..][..self.pipeline.latencies[id] as usize].to_vec();
                return link.front;
            }
            Action::Peek(channel) => {
                self.waits[stage].push(netlist.graph.not(shared.links[channel].has_word));
                return shared.links[channel].front;
            }
            Action::Call(ref foreign) => {
                let (pins, ty) = (
                    [&[if foreign.latency > 0 { self.goes[stage + 1] } else { Id::TRUE }], &args[1..]]
                        .concat(),
                    self.pipeline.kernel.graph[id].ty,
                );
                let result = netlist.graph.effect(Part::Instance(foreign.clone()), &pins, ty);
                return netlist.name(result, format_compact!("{}_{}", foreign.module, foreign.output.0));
            }
            Action::Push(channel, _) => {
                let link = &mut shared.links[channel];
                let (gate, guard) =
                    self.pipeline.early.get(&id).map_or((stage, args[0]), |&it| (it as usize, Id::TRUE));
                self.waits[gate].push(netlist.graph.and_not(guard, link.has_room));
                link.pushes.push((acts, args[1]));
            }
            Action::Fault { .. } => shared.faults.push(acts),
            Action::Count(repeat) => self.status.counts.push((repeat, acts)),
            Action::Finish => {
                self.status.finished.into_iter().for_each(|flag| _ = netlist.load(flag, Id::TRUE, acts))
            }
        }
        Id::FALSE
    }

    /// A read sees the writes that come before it in the program but happen in the same cycle.
    fn connect_reads(&mut self) {
        let Pipeline { stages, interval, kernel, .. } = self.pipeline;
        for &Read { cell, memory, address, word } in &self.reads {
            let stage = stages[cell];
            let is_due = |write: Id| {
                let overlap = kernel.overlap(write, cell);
                let is_together = overlap.in_one_step && stages[write] == stage && write < cell;
                is_together
                    || stages[write] == stage.saturating_add(interval.saturating_mul(overlap.distance))
            };
            let writes = self.writes.get(&memory).into_iter().flatten();
            let due: Vec<_> = writes.filter(|(write, _)| is_due(*write)).map(|(_, port)| *port).collect();
            self.netlist.graph.origin = kernel.graph[cell].origin;
            let enables = &self.goes[stage as usize + 1..][..self.pipeline.latencies[cell] as usize];
            let value = self.netlist.read_through(self.shared.memories[memory].ram, address, enables, &due);
            self.netlist.drive(word, value);
        }
    }
}
