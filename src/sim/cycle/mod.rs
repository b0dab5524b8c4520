//! The cycle engine: takes a netlist, and gives a device that runs it as compiled C.
//!
//! Its pins do what the Verilog's do in every cycle, except that data which is not valid may differ. It
//! works on whole words, keeps a pipeline's data out of memory, and skips what stands still.

mod bits;
mod clusters;
mod demand;
mod expression;
mod flags;
mod interpret;
mod loaded;
mod machine;
mod print;
mod retime;
mod rings;
mod split;
mod waveform;
mod wide;

use std::path::{Path, PathBuf};

use self::clusters::{Guard, Work};
use self::interpret::Interpreter;
use self::loaded::Loaded;
use self::machine::{Machine, Output};
use self::split::Edge;
use self::waveform::Waveform;
use super::pins::Pins;
use super::rtl::{self, Device};
use crate::accel::Circuit;
use crate::emit::Nets;
use crate::error::{Error, Result};
use crate::hardware::{Axi, Signal};
use crate::ir::{Design, Op, PortKind, StoreKind};
use crate::lower::Id;
use crate::tools::{Compiler, Language, Optimisation};

/// The cycles from which `-O1`, and then `-O2`, are worth their time.
const LIGHT_FROM_CYCLES: u64 = 20_000;
const FULL_FROM_CYCLES: u64 = 500_000;
/// The control alone is interpreted for a shorter run.
const COMPILED_FROM_CYCLES: u64 = 300_000;

/// Compiles the hardware, or finds it in the cache. A waveform has every named net of the Verilog.
pub fn start(circuit: &Circuit, cycles: u64, trace: Option<(&Path, &Nets)>) -> Result<Box<dyn Device>> {
    let pins = Pins::of(circuit);
    let (mut edge, mut sizes) = (edge(circuit, &pins, |_| true), pins.sizes);
    let probes = trace.map(|(_, nets)| probe(circuit, nets, &mut edge, &mut sizes[1]));
    let (machine, schedule) =
        scheduled(split::split(&circuit.netlist, &edge, trace.is_none()), trace.is_none());
    let loaded = compiled(machine, &schedule, sizes, cycles)?;
    let (Some((path, _)), Some(probes)) = (trace, probes) else { return Ok(Box::new(loaded)) };
    let waveform = Waveform::create(path, circuit.interface.clock, &probes)
        .map_err(|cause| Error::in_file(path, cause))?;
    Ok(Box::new(Traced { loaded, shown: vec![0; sizes[1]], waveform, path: path.into() }))
}

/// Only what the handshakes depend on. What goes to DRAM is among that if the design reads it back.
pub fn control(design: &Design, circuit: &Circuit, cycles: u64) -> Result<Box<dyn Device>> {
    let is_output =
        |kind: &StoreKind| matches!(*kind, StoreKind::Dram(port) if design.ports[port].kind.is_output());
    let reads_back = design
        .nodes
        .iter()
        .any(|node| matches!(node.op, Op::Read(store) if is_output(&design.stores[store].kind)));
    let is_shown = |signal: Signal| match signal {
        Signal::Data(_) | Signal::Keep(_) | Signal::Last(_) | Signal::Fault | Signal::Lite(Axi::RData) => {
            false
        }
        Signal::Bus(_, Axi::WData | Axi::WStrb) => reads_back,
        _ => true,
    };
    let pins = Pins::of(circuit);
    let edge = edge(circuit, &pins, is_shown);
    let (machine, schedule) = scheduled(demand::prune(split::split(&circuit.netlist, &edge, true)), true);
    match (cycles < COMPILED_FROM_CYCLES).then(|| Interpreter::new(&machine, &schedule)).flatten() {
        Some(interpreter) => Ok(Box::new(interpreter)),
        None => Ok(Box::new(compiled(machine, &schedule, pins.sizes, cycles)?)),
    }
}

/// Unless it `skips`, every net has the value that it has in the Verilog.
fn scheduled(machine: Machine, skips: bool) -> (Machine, Vec<(Guard, Work)>) {
    let machine = rings::rings(if skips { retime::retime(machine) } else { machine });
    let schedule = clusters::schedule(&machine);
    (machine, schedule)
}

fn compiled(machine: Machine, schedule: &[(Guard, Work)], sizes: [usize; 2], cycles: u64) -> Result<Loaded> {
    let level = match cycles {
        FULL_FROM_CYCLES.. => Optimisation::Full,
        LIGHT_FROM_CYCLES.. => Optimisation::Light,
        _ => Optimisation::None,
    };
    let source = print::c(&machine, schedule);
    Loaded::new(&source, sizes, machine.foreigns, &Compiler::find(Language::C)?, level)
}

fn edge(Circuit { netlist, interface }: &Circuit, pins: &Pins, is_shown: impl Fn(Signal) -> bool) -> Edge {
    let net_of = |signal: Signal| netlist.pins.iter().find(|pin| pin.signal == signal).map(|pin| pin.net);
    let mut edge = Edge::default();
    for pin in netlist.pins.iter().filter(|pin| pin.is_input || is_shown(pin.signal)) {
        let word = pins.of_signal(pin.signal).words().start;
        if pin.is_input {
            let is_steady = match pin.signal {
                Signal::Data(port) => interface.ports[port.index()].kind == PortKind::ArgIn,
                signal => matches!(signal, Signal::Address(_)),
            };
            edge.inputs.insert(pin.net, (word, is_steady));
            continue;
        }
        let valid = match pin.signal {
            Signal::Data(port) | Signal::Keep(port) | Signal::Last(port) => net_of(Signal::Valid(port)),
            Signal::Bus(bus, pin) => pin.valid().and_then(|valid| net_of(Signal::Bus(bus, valid))),
            _ => None,
        };
        edge.outputs.push(Output {
            word,
            bits: pin.ty.bits,
            value: pin.net,
            enable: valid.unwrap_or(Id::TRUE),
        });
    }
    edge.outputs.extend(netlist.activity.map(|net| Output {
        word: pins.activity.words().start,
        bits: netlist.graph[net].ty.bits,
        value: net,
        enable: Id::TRUE,
    }));
    edge
}

/// Adds every output pin and named net to the outputs, after the `words` that they have so far.
fn probe(
    Circuit { netlist, interface }: &Circuit,
    nets: &Nets,
    edge: &mut Edge,
    words: &mut usize,
) -> Vec<rtl::Pin> {
    let outputs = netlist.pins.iter().zip(&interface.pins).filter(|(pin, _)| !pin.is_input);
    let outputs = outputs.map(|(pin, info)| (pin.net, info.name.as_str(), pin.ty.bits));
    let named = nets
        .iter_enumerated()
        .filter_map(|(id, name)| Some((id, name.as_deref()?, netlist.graph[id].ty.bits)));
    let add = |(value, name, bits): (Id, &str, u32)| {
        edge.outputs.push(Output { word: *words, bits, value, enable: Id::TRUE });
        *words += rtl::words(bits);
        rtl::Pin { name: name.into(), bits }
    };
    outputs.chain(named).map(add).collect()
}

impl Device for Loaded {
    fn cycle(&mut self, inputs: &[u32], outputs: &mut [u32]) -> Result<Option<usize>> {
        Loaded::cycle(self, inputs, outputs);
        Ok(None)
    }

    fn may_skip_rests(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

struct Traced {
    loaded: Loaded,
    /// The outputs, and then the probes.
    shown: Vec<u32>,
    waveform: Waveform,
    path: PathBuf,
}

impl Device for Traced {
    fn cycle(&mut self, inputs: &[u32], outputs: &mut [u32]) -> Result<Option<usize>> {
        self.loaded.cycle(inputs, &mut self.shown);
        let (pins, probes) = self.shown.split_at(outputs.len());
        outputs.copy_from_slice(pins);
        self.waveform.record(probes).map_err(|cause| Error::in_file(&self.path, cause))?;
        Ok(None)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.waveform.finish().map_err(|cause| Error::in_file(&self.path, cause))
    }
}
