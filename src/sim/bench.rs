//! The test bench: resets a module, drives its handshakes with random stalls, and checks them.

use std::collections::VecDeque;

use index_vec::IndexVec;

use super::activity::Tally;
use super::dram::{Dram, DramTiming, Traffic};
use super::pins::{Pins, Place};
use super::rtl::Device;
use super::stream::{Offer, Staller, Stream};
use super::{BATCH, Inbox, Pause};
use crate::accel::Hardware;
use crate::error::{Error, Result};
use crate::fixed::Fixed;
use crate::hardware::{Flow, Signal};
use crate::ir::{PortId, PortKind};

/// Hardware in which nothing has moved for this many cycles, with nothing withheld, never will.
const QUIET_CYCLES: u32 = 8;

/// How the world around the hardware behaves.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    pub seed: u64,
    pub stall: f64,
    pub dram: DramTiming,
}

pub struct Bench<'a> {
    device: Box<dyn Device + 'a>,
    hardware: &'a Hardware,
    pins: Pins,
    driven: Vec<u32>,
    sampled: Vec<u32>,
    sources: Vec<Stream>,
    sinks: Vec<(Stream, Offer)>,
    done: Option<Place>,
    fault: Option<Place>,
    staller: Staller,
    now: u64,
    /// The cycles in which a fixed interface has had data.
    steps: u64,
    quiet: u32,
    pub dram: Dram,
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
    /// Resets the module, and starts it if it needs that. `given` holds its arguments and arrays.
    pub fn new(
        device: Box<dyn Device + 'a>,
        hardware: &'a Hardware,
        pins: Pins,
        conditions: Conditions,
        given: &IndexVec<PortId, Vec<Fixed>>,
    ) -> Result<Self> {
        let ports = || hardware.interface.ports.iter().enumerate().map(|(id, port)| (PortId::new(id), port));
        let streams = |kind: PortKind| {
            ports().filter(move |(_, port)| port.kind == kind).map(|(id, port)| Stream::new(id, port, &pins))
        };
        let (mut driven, mut staller) =
            (vec![0; pins.sizes[0]], Staller::new(conditions.stall, conditions.seed));
        let mut bench = Self {
            device,
            hardware,
            dram: Dram::new(
                &hardware.interface,
                &pins,
                given,
                conditions.dram,
                &mut staller.rng,
                &mut driven,
            ),
            driven,
            sampled: vec![0; pins.sizes[1]],
            sources: streams(PortKind::StreamIn).collect(),
            sinks: streams(PortKind::StreamOut).map(|stream| (stream, Offer::default())).collect(),
            done: pins.get(Signal::Done),
            fault: pins.get(Signal::Fault),
            staller,
            now: 0,
            steps: 0,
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
            bench
                .pins
                .of_signal(Signal::Data(id))
                .write(&mut bench.driven, &given[id][0].raw(port.format.frac));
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
            if self.hardware.interface.interface == Flow::Fixed {
                self.step()?;
                continue;
            }
            let withholds = self.drive();
            let unknown = self.device.cycle(&self.driven, &mut self.sampled)?;
            self.now += 1;
            self.observe(unknown, withholds)
                .map_err(|what| Error::mismatch(format!("{what} in cycle {}", self.now)))?;
        }
        Ok(Pause::Rests)
    }

    /// A cycle of a fixed interface. Once the data has ended, the last inputs stay until the last results show.
    fn step(&mut self) -> Result<()> {
        if self.sources.iter().all(|source| !self.inputs[source.port].values.is_empty()) {
            for source in &self.sources {
                let fields = &mut self.inputs[source.port].values;
                source.write(&mut self.driven, fields, &mut self.staller.rng);
                fields.drain(..source.fields());
            }
            self.steps += 1;
        }
        let latency = u64::from(self.hardware.interface.latency.unwrap_or(0));
        if self.steps == 0 || self.now == self.steps + latency {
            self.quiet = QUIET_CYCLES;
            return Ok(());
        }
        let unknown = self.device.cycle(&self.driven, &mut self.sampled)?;
        self.now += 1;
        if let Some(pin) = unknown.filter(|_| !self.has_faulted()) {
            return Err(Error::mismatch(format!(
                "`{}` has unknown bits in cycle {}",
                self.pins.sampled[pin], self.now
            )));
        }
        for (sink, _) in self.sinks.iter().filter(|_| self.now > latency) {
            sink.read(&self.sampled, &mut self.outputs[sink.port]);
        }
        self.tally.record(&self.sampled[self.pins.activity.words()]);
        self.cycles = self.now;
        Ok(())
    }

    /// Sets this cycle's inputs, and gives whether a value is held back.
    fn drive(&mut self) -> bool {
        let mut withholds = false;
        for source in &self.sources {
            let (fields, Some([valid, _])) = (&self.inputs[source.port].values, source.handshake) else {
                continue;
            };
            if valid.is_set(&self.driven) {
                continue;
            } else if !fields.is_empty() && self.staller.allows() {
                source.write(&mut self.driven, fields, &mut self.staller.rng);
                valid.set(&mut self.driven, true);
                continue;
            }
            withholds |= !fields.is_empty();
            // Hardware must not use data that is not valid.
            source
                .payload()
                .for_each(|place| self.driven[place.words()].fill_with(|| self.staller.rng.u32(..)));
        }
        for [_, ready] in self.sinks.iter().filter_map(|(sink, _)| sink.handshake) {
            ready.set(&mut self.driven, self.staller.allows());
        }
        self.dram.drive(self.now, &mut self.driven, &mut self.staller);
        withholds
    }

    /// Takes what the module did in a cycle, or says how it broke a rule.
    fn observe(&mut self, unknown: Option<usize>, mut withholds: bool) -> Result<(), String> {
        if let Some(pin) = unknown.filter(|_| !self.has_faulted()) {
            return Err(format!("`{}` has unknown bits", self.pins.sampled[pin]));
        }
        for source in &self.sources {
            let Some([valid, ready]) = source.handshake else { continue };
            if valid.is_set(&self.driven) && ready.is_set(&self.sampled) {
                (0..source.fields()).for_each(|_| _ = self.inputs[source.port].values.pop_front());
                valid.set(&mut self.driven, false);
            }
        }
        let mut offers = false;
        for (sink, offer) in &mut self.sinks {
            let Some([valid, ready]) = sink.handshake else { continue };
            let (is_valid, is_ready) = (valid.is_set(&self.sampled), ready.is_set(&self.driven));
            if !offer.holds(&self.sampled, || sink.payload().collect(), is_valid, is_ready) {
                let name = &self.hardware.interface.ports[sink.port.index()].name;
                return Err(format!("`{name}` withdrew or changed a value before it was taken"));
            } else if is_valid && is_ready {
                sink.read(&self.sampled, &mut self.outputs[sink.port]);
                self.cycles = self.now;
            }
            (offers, withholds) = (offers || is_valid, withholds || (is_valid && !is_ready));
        }
        let traffic = self.dram.observe(self.now, &mut self.driven, &self.sampled, &mut self.staller)?;
        (offers, withholds) =
            (offers || traffic == Traffic::Moving, withholds || traffic == Traffic::Delayed);
        let activity = &self.sampled[self.pins.activity.words()];
        let moves = activity[0] & 1 == 1;
        self.tally.record(activity);
        self.is_done = self.done.is_some_and(|done| done.is_set(&self.sampled));
        if self.is_done && self.dram.is_busy() {
            return Err("`done` rises before every burst has been answered".into());
        } else if self.is_done || (moves && self.sinks.is_empty()) {
            self.cycles = self.now;
        }
        self.free_cycles += u64::from(!withholds);
        self.quiet = if moves || offers || withholds { 0 } else { self.quiet + 1 };
        Ok(())
    }
}
