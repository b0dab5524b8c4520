//! The test bench: resets a module, drives its handshakes with random stalls, and checks them.
//!
//! Values become the words of the pins, and back, in batches, so that a cycle only copies words.

mod timed;

use std::collections::VecDeque;
use std::time::Instant;

use fastrand::Rng;
use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::activity::Tally;
use super::conditions::Conditions;
use super::dram::{Dram, Traffic};
use super::host::Host;
use super::outcome::Outcome;
use super::pins::{Pins, Place, deposit, extract};
use super::replay::{Patience, Replay};
use super::rtl::Device;
use super::stream::{Offer, Sink, Source, Staller, Stream};
use super::{BATCH, Inbox, Pause};
use crate::accel::Circuit;
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Format};
use crate::hardware::{Flow, Signal};
use crate::ir::{PortId, PortKind};

/// Hardware in which nothing has moved for this many cycles is at rest, until the bench gives it something.
const QUIET_CYCLES: u32 = 8;

pub struct Bench<'a> {
    device: Box<dyn Device + 'a>,
    circuit: &'a Circuit,
    pins: Pins,
    driven: Vec<u32>,
    sampled: Vec<u32>,
    sources: Vec<Source>,
    sinks: Vec<Sink>,
    host: Option<Host>,
    done: Option<Place>,
    fault: Option<Place>,
    staller: Staller,
    noise: Rng,
    pub now: u64,
    /// The cycles in which a fixed interface has had data.
    steps: u64,
    /// For how many cycles nothing has happened but that DRAM took its time, and for how many not even that.
    resting: u32,
    quiet: u32,
    /// The cycles up to `done`, or to the last output that counts.
    pub cycles: u64,
    seconds: f64,
    tally: Tally<'a>,
    /// The polls of ended streams since any other stream was last read.
    vain_polls: u64,
    patience: Patience,
    /// Whether there have been so many that later polls are not replayed.
    pub has_run_dry: bool,
    /// What its arguments have shown around that time.
    last_args: FxHashSet<(PortId, Fixed)>,
    pub replays: IndexVec<PortId, Replay>,
    pub dram: Dram,
    pub outputs: IndexVec<PortId, VecDeque<Fixed>>,
    /// The cycles in which the bench held nothing up.
    pub free_cycles: u64,
    pub is_done: bool,
}

impl<'a> Bench<'a> {
    /// Resets the module, and starts it if it needs that. `given` holds its arguments and arrays.
    pub fn new(
        device: Box<dyn Device + 'a>,
        circuit: &'a Circuit,
        conditions: Conditions,
        given: &IndexVec<PortId, Vec<Fixed>>,
    ) -> Result<Self> {
        let pins = Pins::of(circuit);
        let ports = || circuit.interface.ports.iter().enumerate().map(|(id, port)| (PortId::new(id), port));
        let streams = |kind: PortKind| {
            ports().filter(move |(_, port)| port.kind == kind).map(|(id, port)| Stream::new(id, port, &pins))
        };
        let (mut driven, mut noise) = (vec![0; pins.whole_sizes[0]], Rng::with_seed(conditions.seed));
        for (id, port) in ports().filter(|(_, port)| port.kind == PortKind::ArgIn) {
            deposit(&mut driven[pins.of_signal(Signal::Data(id)).words()], 0, port.format, &given[id][0]);
        }
        let source = |stream| Source { stream, payloads: Vec::new(), next: 0, closed: false };
        let sink = |stream| Sink { stream, offer: Offer::default(), payloads: Vec::new(), late: Vec::new() };
        let mut bench = Self {
            device,
            circuit,
            dram: Dram::new(&circuit.interface, &pins, given, conditions.dram, &mut noise, &mut driven),
            driven,
            sampled: vec![0; pins.whole_sizes[1]],
            sources: streams(PortKind::StreamIn).map(source).collect(),
            sinks: streams(PortKind::StreamOut).map(sink).collect(),
            host: None,
            done: pins.get(Signal::Done).or(pins.get(Signal::Interrupt)),
            fault: pins.get(Signal::Fault),
            staller: Staller::new(conditions),
            noise,
            now: 0,
            steps: 0,
            resting: 0,
            quiet: 0,
            cycles: 0,
            seconds: 0.0,
            tally: Tally::new(&circuit.netlist.controllers),
            outputs: ports().map(|_| VecDeque::new()).collect(),
            vain_polls: 0,
            patience: conditions.patience,
            has_run_dry: false,
            last_args: FxHashSet::default(),
            replays: ports().map(|_| Replay::default()).collect(),
            free_cycles: 0,
            is_done: false,
            pins,
        };
        if let Some(running) = bench.pins.get(Signal::ResetLow) {
            let Self { device, pins, driven, sampled, .. } = &mut bench;
            device.cycle(&driven[..pins.sizes[0]], &mut sampled[..pins.sizes[1]])?;
            running.set(driven, true);
            bench.host = Some(Host::start(&mut **device, &circuit.netlist.registers, pins, driven, sampled)?);
        }
        for pulse in [Signal::Reset, Signal::Start].into_iter().filter_map(|signal| bench.pins.get(signal)) {
            pulse.set(&mut bench.driven, true);
            bench.device.cycle(&bench.driven, &mut bench.sampled)?;
            pulse.set(&mut bench.driven, false);
        }
        Ok(bench)
    }

    /// Gives a stream what a model's inbox holds after its first `old` values.
    pub fn give(&mut self, port: PortId, inbox: &mut Inbox, old: usize) {
        for source in self.sources.iter_mut().filter(|source| source.stream.port == port) {
            source.payloads.drain(..std::mem::take(&mut source.next));
            source.stream.encode(
                &inbox.values.make_contiguous()[old..],
                &mut source.payloads,
                &mut self.noise,
            );
            source.closed = inbox.closed;
        }
    }

    /// Whether a stream holds many more values than a model has yet to take from it.
    pub fn is_far_behind(&self, inboxes: &IndexVec<PortId, Inbox>) -> bool {
        self.sources.iter().filter(|source| !source.stream.is_polled).any(
            |Source { stream, payloads, next, .. }| {
                let transfers = (payloads.len() - next) / stream.payload.words().len();
                transfers * stream.fields() > inboxes[stream.port].values.len() + BATCH
            },
        )
    }

    /// Whether a stream that the design waits for has ended.
    pub fn is_starved(&self) -> bool {
        self.sources.iter().any(|source| source.is_empty() && source.closed && !source.stream.is_polled)
    }

    /// The stages of all pipelines together.
    pub fn stages(&self) -> u64 {
        self.circuit.netlist.stages
    }

    pub fn has_faulted(&self) -> bool {
        self.now > 0 && self.fault.is_some_and(|fault| fault.is_set(&self.sampled))
    }

    /// What an output argument shows now.
    pub fn arg(&self, port: PortId) -> Fixed {
        let words = &self.sampled[self.pins.of_signal(Signal::Data(port)).words()];
        let format = self.circuit.interface.ports[port.index()].format;
        extract(words, 0, Format { bits: format.bits.max(1), ..format })
    }

    /// Adds the figures to the outcome, and flushes the waveform.
    pub fn finish(mut self, outcome: &mut Outcome) -> Result<()> {
        (outcome.cycles, outcome.controllers) = (Some(self.cycles), self.tally.totals());
        (outcome.dram_bytes_read, outcome.dram_bytes_written) =
            (self.dram.contents.bytes_read, self.dram.contents.bytes_written);
        outcome.hardware_seconds = self.seconds;
        self.device.finish()
    }

    /// Runs a batch of cycles, and adds what was sent to the `outputs`.
    pub fn run(&mut self) -> Result<Pause> {
        let started = Instant::now();
        let pause = self.run_cycles();
        self.seconds += started.elapsed().as_secs_f64();
        for Sink { stream, payloads, .. } in &mut self.sinks {
            stream.decode(payloads, &mut self.outputs[stream.port]);
            payloads.clear();
        }
        pause
    }

    fn run_cycles(&mut self) -> Result<Pause> {
        let (is_fixed, may_skip) =
            (self.circuit.interface.interface == Flow::Fixed, self.device.may_skip_rests());
        for _ in 0..BATCH {
            if self.is_done || self.quiet >= QUIET_CYCLES {
                if let Some(host) = &mut self.host {
                    host.finish(&mut *self.device, &self.pins, &mut self.driven, &mut self.sampled)?;
                }
                return Ok(Pause::Ended);
            } else if let Some(source) =
                self.sources.iter().find(|source| source.is_empty() && !source.closed)
            {
                return Ok(Pause::Needs(source.stream.port));
            } else if is_fixed {
                self.step()?;
                continue;
            } else if self.resting >= QUIET_CYCLES && may_skip {
                self.now = self.dram.next_event(&self.sampled).unwrap_or(0).max(self.now);
            }
            let withholds = self.drive();
            self.clock()?;
            if self.circuit.interface.timed {
                self.note_polls();
            }
            self.observe(withholds)
                .map_err(|what| Error::mismatch(format!("{what} in cycle {}", self.now)))?;
        }
        Ok(Pause::Rests)
    }

    #[inline(always)]
    fn clock(&mut self) -> Result<()> {
        let [inputs, outputs] = self.pins.sizes;
        let unknown = self.device.cycle(&self.driven[..inputs], &mut self.sampled[..outputs])?;
        self.now += 1;
        self.tally.record(&self.sampled[self.pins.activity.words()]);
        match unknown.filter(|_| !self.has_faulted()) {
            Some(pin) => Err(Error::mismatch(format!(
                "`{}` has unknown bits in cycle {}",
                self.pins.lists[1][pin].name, self.now
            ))),
            None => Ok(()),
        }
    }

    /// A cycle of a fixed interface. Once the data has ended, the last inputs stay until the last results show.
    fn step(&mut self) -> Result<()> {
        if !self.sources.iter().any(Source::is_empty) {
            for source in &mut self.sources {
                source.show(&mut self.driven);
                source.advance();
            }
            self.steps += 1;
        }
        let latency = u64::from(self.circuit.interface.latency.unwrap_or(0));
        if self.steps == 0 || self.now == self.steps + latency {
            self.quiet = QUIET_CYCLES;
            return Ok(());
        }
        self.clock()?;
        self.sinks.iter_mut().filter(|_| self.now > latency).for_each(|sink| sink.take(&self.sampled));
        self.cycles = self.now;
        Ok(())
    }

    /// Sets this cycle's inputs, and gives whether a value is held back.
    #[inline(always)]
    fn drive(&mut self) -> bool {
        let (driven, staller, mut withholds) = (&mut self.driven[..], &mut self.staller, false);
        staller.begin(self.now);
        for source in &self.sources {
            let Some([valid, _]) = source.stream.handshake else { continue };
            if valid.is_set(driven) {
                continue;
            } else if !source.is_empty() && staller.allows(valid) {
                source.show(driven);
                valid.set(driven, true);
                continue;
            }
            withholds |= !source.is_empty();
            // Hardware must not use data that is not valid.
            driven[source.stream.payload.words()].fill_with(|| staller.rng.u32(..));
        }
        for [_, ready] in self.sinks.iter().filter_map(|sink| sink.stream.handshake) {
            ready.set(driven, staller.allows(ready));
        }
        self.dram.drive(self.now, driven, staller);
        withholds
    }

    /// Takes what the module did in a cycle, or says how it broke a rule.
    #[inline(always)]
    fn observe(&mut self, mut withholds: bool) -> Result<(), String> {
        let (driven, sampled, mut offers) = (&mut self.driven[..], &self.sampled[..], false);
        for source in &mut self.sources {
            let Some([valid, ready]) = source.stream.handshake else { continue };
            if valid.is_set(driven) && ready.is_set(sampled) {
                source.advance();
                valid.set(driven, false);
            }
        }
        let mut has_sent = false;
        for sink in &mut self.sinks {
            let Some([valid, ready]) = sink.stream.handshake else { continue };
            let (is_valid, is_ready) = (valid.is_set(sampled), ready.is_set(driven));
            if !sink.offer.holds(sampled, &[sink.stream.payload], is_valid, is_ready) {
                let name = &self.circuit.interface.ports[sink.stream.port.index()].name;
                return Err(format!("`{name}` withdrew or changed a value before it was taken"));
            } else if is_valid && is_ready {
                sink.take(sampled);
                sink.late.extend(self.has_run_dry.then_some(self.now));
                has_sent = true;
            }
            (offers, withholds) = (offers || is_valid, withholds || (is_valid && !is_ready));
        }
        let traffic = self.dram.observe(self.now, driven, sampled, &mut self.staller)?;
        let moves = self.pins.activity.is_set(sampled);
        self.is_done = self.done.is_some_and(|done| done.is_set(sampled));
        if self.is_done && self.dram.is_busy() {
            return Err("`done` rises before every burst has been answered".into());
        } else if self.is_done || (!self.has_run_dry && (has_sent || (moves && self.sinks.is_empty()))) {
            self.cycles = self.now;
        }
        let is_busy = moves || offers || withholds || traffic == Traffic::Moving;
        self.free_cycles += u64::from(!withholds && traffic != Traffic::Delayed);
        if let Some(host) = &mut self.host {
            host.observe(&mut self.driven, &mut self.sampled, moves || self.is_done);
        }
        self.resting = if is_busy { 0 } else { self.resting + 1 };
        self.quiet = if is_busy || traffic == Traffic::Delayed { 0 } else { self.quiet + 1 };
        Ok(())
    }
}
