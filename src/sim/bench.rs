//! The test bench: resets a module, drives its handshakes with random stalls, and checks them.

use std::collections::VecDeque;

use fastrand::Rng;
use index_vec::IndexVec;

use super::activity::Tally;
use super::pins::{Pins, Place};
use super::rtl::Device;
use super::{BATCH, Inbox, Pause};
use crate::accel::Hardware;
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Format};
use crate::hardware::Signal;
use crate::ir::{PortId, PortKind};

/// Hardware in which nothing has moved for this many cycles, with nothing withheld, never will.
const QUIET_CYCLES: u32 = 4;

struct Stream {
    port: PortId,
    format: Format,
    data: Place,
    valid: Place,
    ready: Place,
    /// The words of an output that was offered and not taken.
    offered: Vec<u32>,
}

pub struct Bench<'a> {
    device: Box<dyn Device + 'a>,
    hardware: &'a Hardware,
    pins: Pins,
    driven: Vec<u32>,
    sampled: Vec<u32>,
    sources: Vec<Stream>,
    sinks: Vec<Stream>,
    done: Option<Place>,
    fault: Option<Place>,
    rng: Rng,
    /// The chance of a stall, out of 2^32.
    stall: u32,
    now: u64,
    quiet: u32,
    pub inputs: IndexVec<PortId, Inbox>,
    pub outputs: IndexVec<PortId, VecDeque<Fixed>>,
    /// The cycles up to the last output, or to `done`.
    pub cycles: u64,
    /// The cycles in which the bench held nothing up.
    pub free_cycles: u64,
    pub is_done: bool,
    pub tally: Tally<'a>,
}

impl<'a> Bench<'a> {
    /// Resets the module, and starts it if it needs that.
    pub fn new(
        device: Box<dyn Device + 'a>,
        hardware: &'a Hardware,
        pins: Pins,
        stall: f64,
        seed: u64,
        arg: impl Fn(PortId) -> Fixed,
    ) -> Result<Self> {
        let ports = || hardware.interface.ports.iter().enumerate().map(|(id, port)| (PortId::new(id), port));
        let streams = |kind: PortKind| {
            let stream = |(port, format): (PortId, Format)| {
                let [data, valid, ready] =
                    [Signal::Data, Signal::Valid, Signal::Ready].map(|pin| pins.of_signal(pin(port)));
                Stream { port, format, data, valid, ready, offered: Vec::new() }
            };
            ports()
                .filter(|(_, port)| port.kind == kind)
                .map(|(id, port)| stream((id, port.format)))
                .collect()
        };
        let mut bench = Self {
            device,
            hardware,
            driven: vec![0; pins.sizes[0]],
            sampled: vec![0; pins.sizes[1]],
            sources: streams(PortKind::StreamIn),
            sinks: streams(PortKind::StreamOut),
            done: pins.get(Signal::Done),
            fault: pins.get(Signal::Fault),
            rng: Rng::with_seed(seed),
            stall: (stall * f64::from(u32::MAX)) as u32,
            now: 0,
            quiet: 0,
            inputs: ports().map(|_| Inbox::default()).collect(),
            outputs: ports().map(|_| VecDeque::new()).collect(),
            cycles: 0,
            free_cycles: 0,
            is_done: false,
            tally: Tally::new(&hardware.netlist.controllers),
            pins,
        };
        for (id, port) in ports().filter(|(_, port)| port.kind == PortKind::ArgIn) {
            bench.pins.of_signal(Signal::Data(id)).write(&mut bench.driven, &arg(id).raw(port.format.frac));
        }
        for pulse in [Signal::Reset, Signal::Start].into_iter().filter_map(|signal| bench.pins.get(signal)) {
            pulse.set(&mut bench.driven, true);
            bench.device.cycle(&bench.driven, &mut bench.sampled)?;
            pulse.set(&mut bench.driven, false);
        }
        Ok(bench)
    }

    pub fn has_faulted(&self) -> bool {
        self.now > 0 && self.fault.is_some_and(|fault| fault.is_set(&self.sampled))
    }

    /// What an output argument shows now.
    pub fn arg(&self, port: PortId) -> Fixed {
        self.pins
            .of_signal(Signal::Data(port))
            .read(&self.sampled, self.hardware.interface.ports[port.index()].format)
    }

    pub fn finish(self) -> Result<()> {
        self.device.finish()
    }

    pub fn run(&mut self) -> Result<Pause> {
        for _ in 0..BATCH {
            if self.is_done || self.quiet >= QUIET_CYCLES {
                return Ok(Pause::Ended);
            }
            let is_dry = |source: &&Stream| {
                self.inputs[source.port].values.is_empty() && !self.inputs[source.port].closed
            };
            if let Some(source) = self.sources.iter().find(is_dry) {
                return Ok(Pause::Needs(source.port));
            }
            self.cycle()?;
        }
        Ok(Pause::Rests)
    }

    fn cycle(&mut self) -> Result<()> {
        let mut withholds = self.drive();
        let unknown = self.device.cycle(&self.driven, &mut self.sampled)?;
        self.now += 1;
        if let Some(pin) = unknown.filter(|_| !self.has_faulted()) {
            return Err(self.complaint(&format!("`{}` has unknown bits", self.pins.sampled[pin])));
        }
        for source in &self.sources {
            if source.valid.is_set(&self.driven) && source.ready.is_set(&self.sampled) {
                self.inputs[source.port].values.pop_front();
                source.valid.set(&mut self.driven, false);
            }
        }
        let (mut offers, mut retracted) = (false, None);
        for sink in &mut self.sinks {
            let (is_valid, words) = (sink.valid.is_set(&self.sampled), &self.sampled[sink.data.words()]);
            if !sink.offered.is_empty() && (!is_valid || sink.offered != words) {
                retracted = Some(sink.port);
            }
            sink.offered.clear();
            offers |= is_valid;
            if is_valid && sink.ready.is_set(&self.driven) {
                self.outputs[sink.port].push_back(sink.data.read(&self.sampled, sink.format));
                self.cycles = self.now;
            } else if is_valid {
                sink.offered.extend(words);
                withholds = true;
            }
        }
        if let Some(port) = retracted {
            let name = &self.hardware.interface.ports[port.index()].name;
            return Err(self.complaint(&format!("`{name}` withdrew or changed a value before it was taken")));
        }
        let activity = &self.sampled[self.pins.activity.words()];
        let moves = activity[0] & 1 == 1;
        self.tally.record(activity);
        self.is_done = self.done.is_some_and(|done| done.is_set(&self.sampled));
        if self.is_done || (moves && self.sinks.is_empty()) {
            self.cycles = self.now;
        }
        self.free_cycles += u64::from(!withholds);
        self.quiet = if moves || offers || withholds { 0 } else { self.quiet + 1 };
        Ok(())
    }

    /// Sets this cycle's inputs, and gives whether a value is held back.
    fn drive(&mut self) -> bool {
        let mut withholds = false;
        for source in &self.sources {
            if source.valid.is_set(&self.driven) {
                continue;
            }
            let next = self.inputs[source.port].values.front();
            match next.filter(|_| self.stall == 0 || self.rng.u32(..) >= self.stall) {
                Some(value) => {
                    source.data.write(&mut self.driven, &value.raw(source.format.frac));
                    source.valid.set(&mut self.driven, true);
                }
                None => {
                    withholds |= next.is_some();
                    // Hardware must not use data that is not valid.
                    self.driven[source.data.words()].fill_with(|| self.rng.u32(..));
                }
            }
        }
        for sink in &self.sinks {
            sink.ready.set(&mut self.driven, self.stall == 0 || self.rng.u32(..) >= self.stall);
        }
        withholds
    }

    fn complaint(&self, what: &str) -> Error {
        Error::mismatch(format!("{what} in cycle {}", self.now))
    }
}
