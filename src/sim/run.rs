//! Drives the engines in turns: the model leads, and the hardware catches up and is compared.

use std::time::Instant;

use index_vec::IndexVec;

use super::bench::Bench;
use super::compare::compare;
use super::feed::Feed;
use super::outcome::Outcome;
use super::pins::Pins;
use super::reference::{Reference, Trap};
use super::results::Results;
use super::rtl::Rig;
use super::simulation::Simulation;
use super::{BATCH, Pause};
use crate::accel::Hardware;
use crate::data::{Layout, Staged};
use crate::error::{Error, ErrorKind, Result};
use crate::fixed::Fixed;
use crate::ir::{Design, Op, PortId, PortKind};

const DEFAULT_SAMPLES: u64 = 1000;

pub struct Run<'a> {
    design: &'a Design,
    model: Reference<'a>,
    feeds: IndexVec<PortId, Option<Feed<'a>>>,
    args: IndexVec<PortId, Fixed>,
    results: IndexVec<PortId, Option<Results>>,
    trace: Option<Staged>,
    setup: Simulation<'a>,
    outcome: Outcome,
}

/// Takes what the user gave for each port, in the ports' order.
fn by_port<T>(
    design: &Design,
    is_input: bool,
    given: Vec<(String, T)>,
) -> Result<IndexVec<PortId, Option<T>>> {
    let ports = || design.ports.iter_enumerated().filter(|(_, port)| port.kind.is_input() == is_input);
    let side = if is_input { "input" } else { "output" };
    let mut sorted: IndexVec<PortId, Option<T>> = design.ports.iter().map(|_| None).collect();
    for (name, item) in given {
        let Some((id, _)) = ports().find(|(_, port)| port.name == name) else {
            let known: Vec<_> = ports().map(|(_, port)| format!("`{}`", port.name)).collect();
            let error = Error::new(format!("`{}` has no {side} `{name}`", design.name));
            return Err(error.help(format!(
                "its {side}s are: {}",
                if known.is_empty() { "none".into() } else { known.join(", ") }
            )));
        };
        if sorted[id].replace(item).is_some() {
            return Err(Error::new(format!("the {side} `{name}` is given twice")));
        }
    }
    Ok(sorted)
}

impl<'a> Run<'a> {
    /// Opens every file, so that a fault in one is found before anything is built.
    pub fn new(mut setup: Simulation<'a>) -> Result<Self> {
        let (design, plan) = (&setup.accel.design, &setup.accel.plan);
        let given = by_port(design, true, std::mem::take(&mut setup.inputs))?;
        let is_led = !design.tree.is_endless()
            || given.iter().zip(&design.ports).any(|(given, port)| given.is_some() && port.kind.is_stream());
        let samples = setup.samples.or((!is_led).then_some(DEFAULT_SAMPLES));
        if samples == Some(0) {
            return Err(Error::new("a run of 0 samples would check nothing"));
        }
        let mut seeds = fastrand::Rng::with_seed(setup.seed);
        let (mut feeds, mut args) = (IndexVec::new(), IndexVec::new());
        for (port, given) in design.ports.iter().zip(given) {
            let seed = seeds.u64(..);
            let mut feed = match (port.domain.as_ref().filter(|_| port.kind.is_input()), given) {
                (Some(domain), Some(given)) => Some(Feed::given(port, domain, given)?),
                (Some(domain), None) => {
                    Some(Feed::random(port, domain, seed, samples.filter(|_| port.kind.is_stream())))
                }
                (None, _) => None,
            };
            let arg =
                feed.as_mut().filter(|_| port.kind == PortKind::ArgIn).map(|feed| feed.all(1)).transpose()?;
            args.push(arg.and_then(|mut values| values.pop()).unwrap_or_default());
            feeds.push(feed);
        }

        let paths: Vec<_> = setup.files.iter().map(|(_, path)| path).chain(&setup.trace).collect();
        if let Some(twice) = (1..paths.len()).find(|&place| paths[..place].contains(&paths[place])) {
            return Err(Error::in_file(paths[twice], "two outputs cannot share a file"));
        }
        let files = by_port(design, false, std::mem::take(&mut setup.files))?;
        let sample_rate = feeds.iter().flatten().find_map(Feed::sample_rate);
        let results = design.ports.iter_enumerated().map(|(id, port)| {
            let layout = Layout { range: plan.ports[id].clone(), row: Vec::new(), sample_rate };
            (!port.kind.is_input())
                .then(|| Results::new(files[id].as_deref(), &layout, setup.keep))
                .transpose()
        });
        let results = results.collect::<Result<_>>()?;
        let trace = setup.trace.as_deref().map(Staged::new).transpose()?;
        let model = Reference::new(design, plan, setup.audits, |port| Fixed::clone(&args[port]));
        Ok(Self { design, model, feeds, args, results, trace, setup, outcome: Outcome::default() })
    }

    /// About how many steps the hardware will take.
    pub fn expected_steps(&self) -> u64 {
        let runs = self.feeds.iter().flatten().filter_map(Feed::length).max().unwrap_or(1);
        runs.saturating_mul(self.setup.accel.steps_per_run())
    }

    /// Runs the model with no hardware.
    pub fn alone(mut self) -> Result<Outcome> {
        loop {
            let has_ended = self.advance_model(None)?.map_err(|trap| trap.error)?;
            for (id, results) in self.results.iter_mut_enumerated() {
                if let Some(results) = results.as_mut().filter(|_| self.design.ports[id].kind.is_stream()) {
                    self.model.outputs[id].drain(..).try_for_each(|(value, _)| results.push(value))?;
                }
            }
            if has_ended {
                self.final_args(None)?;
                return self.finish();
            }
        }
    }

    /// Runs the model with the hardware beside it.
    pub fn beside(mut self, rig: &Rig, module: usize, hardware: &Hardware, pins: Pins) -> Result<Outcome> {
        let (seed, trace) = (self.setup.seed, self.trace.take());
        let device = rig.start(module, seed, trace.as_ref().map(Staged::path))?;
        let mut bench =
            Bench::new(device, hardware, pins, self.setup.stall, seed, |port| self.args[port].clone())?;
        let result = self.in_step(&mut bench, hardware.netlist.stages);
        (self.outcome.cycles, self.outcome.controllers) = (Some(bench.cycles), bench.tally.totals());
        bench.finish()?;
        match result {
            Err(error) if error.kind() == ErrorKind::Mismatch => self.outcome.mismatch = Some(error),
            // A waveform helps with a fault in the design, but not with one in a file.
            Err(error)
                if error.site().is_none() || self.feeds.iter().flatten().any(|feed| feed.has_failed) =>
            {
                return Err(error);
            }
            Err(error) => return trace.map_or(Ok(()), Staged::commit).and(Err(error)),
            Ok(()) => {}
        }
        let outcome = self.finish()?;
        trace.map_or(Ok(()), Staged::commit)?;
        Ok(outcome)
    }

    fn in_step(&mut self, bench: &mut Bench<'_>, stages: u64) -> Result<()> {
        loop {
            match self.advance_model(Some(bench))? {
                Ok(false) => self.catch_up(bench, stages, Self::is_behind)?,
                Ok(true) => break,
                Err(Trap { error, is_flagged }) => {
                    self.catch_up(bench, stages, |_, bench| is_flagged && !bench.has_faulted())?;
                    let unflagged =
                        Error::mismatch("the hardware does not raise `fault` where the model stops");
                    return Err(if is_flagged && !bench.has_faulted() {
                        unflagged.note(error.message())
                    } else {
                        error
                    });
                }
            }
        }
        self.catch_up(bench, stages, |run, bench| !run.has_excess(bench))?;
        for port in
            self.design.ports.indices().filter(|&port| self.design.ports[port].kind == PortKind::StreamOut)
        {
            let index = self.results[port].as_ref().map_or(0, |results| results.count);
            compare(self.design, port, index, self.model.outputs[port].front(), bench.outputs[port].front())?;
        }
        if bench.has_faulted() {
            return Err(Error::mismatch("the hardware raises `fault` where the model finds none"));
        } else if !bench.is_done && !self.design.tree.is_endless() {
            return Err(Error::mismatch("the hardware stops without raising `done`"));
        }
        self.final_args(Some(bench))
    }

    /// Gives the model a turn, and gives whether it has ended.
    fn advance_model(&mut self, bench: Option<&mut Bench<'_>>) -> Result<Result<bool, Trap>> {
        let started = Instant::now();
        let pause = self.model.run();
        self.outcome.model_seconds += started.elapsed().as_secs_f64();
        match pause {
            Ok(Pause::Needs(port)) => self.refill(port, bench)?,
            Ok(Pause::Ended) => self.check_end()?,
            _ => {}
        }
        Ok(pause.map(|pause| pause == Pause::Ended))
    }

    /// A design may run out of input only once it is streaming, and has taken some.
    fn check_end(&self) -> Result<()> {
        let Some(node) = self.model.waiting_at().map(|id| &self.design.nodes[id]) else { return Ok(()) };
        let Op::Take(port) = node.op else { return Ok(()) };
        let count = self.feeds[port].as_ref().map_or(0, |feed| feed.count);
        if count > 0 && self.design.tree.is_in_endless_loop(node.block) {
            return Ok(());
        }
        let name = &self.design.ports[port].name;
        Err(Error::new(format!("`{name}` ends after {count} values, and the design needs more"))
            .at(node.site))
    }

    fn refill(&mut self, port: PortId, bench: Option<&mut Bench<'_>>) -> Result<()> {
        let (inbox, Some(feed)) = (&mut self.model.inputs[port], &mut self.feeds[port]) else {
            return Ok(());
        };
        let old = inbox.values.len();
        while inbox.values.len() < old + BATCH && !inbox.closed {
            match feed.next()? {
                Some(value) => inbox.values.push_back(value),
                None => inbox.closed = true,
            }
        }
        if let Some(bench) = bench {
            bench.inputs[port].values.extend(inbox.values.range(old..).cloned());
            bench.inputs[port].closed = inbox.closed;
        }
        let feeds = || self.feeds.iter().flatten();
        let longest = feeds().max_by_key(|feed| feed.length());
        (self.setup.progress)(longest.map_or(0, |feed| feed.count), longest.and_then(Feed::length));
        Ok(())
    }

    fn is_behind(&self, bench: &Bench<'_>) -> bool {
        self.design.ports.iter_enumerated().any(|(id, port)| match port.kind {
            PortKind::StreamIn => bench.inputs[id].values.len() > self.model.inputs[id].values.len() + BATCH,
            PortKind::StreamOut => !self.model.outputs[id].is_empty(),
            _ => false,
        })
    }

    fn has_excess(&self, bench: &Bench<'_>) -> bool {
        bench.outputs.iter().any(|values| !values.is_empty())
    }

    /// Runs the hardware for as long as it `lags`, or until it ends.
    fn catch_up(
        &mut self,
        bench: &mut Bench<'_>,
        stages: u64,
        lags: impl Fn(&Self, &Bench<'_>) -> bool,
    ) -> Result<()> {
        loop {
            self.compare_streams(bench)?;
            if !lags(self, bench) {
                return Ok(());
            }
            // Even one step at a time through every pipeline would take fewer cycles.
            if bench.free_cycles > (self.model.iterations + 16).saturating_mul(stages) + 2 * BATCH as u64 {
                return Err(Error::mismatch(format!(
                    "the hardware has not finished after {} cycles",
                    bench.free_cycles
                )));
            }
            let started = Instant::now();
            let pause = bench.run();
            self.outcome.hardware_seconds += started.elapsed().as_secs_f64();
            match pause {
                Ok(Pause::Rests) => {}
                Ok(Pause::Needs(port)) => self.refill(port, Some(bench))?,
                Ok(Pause::Ended) => {
                    return self
                        .compare_streams(bench)
                        .and_then(|()| self.nothing_missing(lags(self, bench)));
                }
                // The hardware may be ahead of an error in the design that explains its trouble.
                Err(error) => return Err(self.model.run().err().map_or(error, |trap| trap.error)),
            }
        }
    }

    /// Hardware that has ended must have given all that the model has.
    fn nothing_missing(&self, lags: bool) -> Result<()> {
        for (port, results) in self
            .results
            .iter_enumerated()
            .filter(|&(port, _)| lags && self.design.ports[port].kind.is_stream())
        {
            results.iter().try_for_each(|results| {
                compare(self.design, port, results.count, self.model.outputs[port].front(), None)
            })?;
        }
        Ok(())
    }

    fn compare_streams(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        for (port, results) in self.results.iter_mut_enumerated() {
            let (Some(results), expected, actual) =
                (results, &mut self.model.outputs[port], &mut bench.outputs[port])
            else {
                continue;
            };
            let both = expected.len().min(actual.len());
            for (expected, actual) in expected.drain(..both).zip(actual.drain(..both)) {
                self.outcome.values_compared += 1;
                compare(self.design, port, results.count, Some(&expected), Some(&actual))?;
                results.push(actual)?;
            }
        }
        Ok(())
    }

    fn final_args(&mut self, bench: Option<&Bench<'_>>) -> Result<()> {
        for (port, results) in self.results.iter_mut_enumerated() {
            let Some(results) = results.as_mut().filter(|_| self.design.ports[port].kind == PortKind::ArgOut)
            else {
                continue;
            };
            let written = self.model.outputs[port].pop_back();
            let value = written.as_ref().map(|(value, _)| value.clone()).unwrap_or_default();
            if let Some(shown) = bench.map(|bench| bench.arg(port)) {
                self.outcome.values_compared += 1;
                compare(
                    self.design,
                    port,
                    0,
                    written.as_ref(),
                    Some(&shown).filter(|shown| written.is_some() || !shown.is_zero()),
                )?;
            }
            results.push(value)?;
        }
        Ok(())
    }

    /// Gathers the figures and, unless there was a mismatch, puts every file in place.
    fn finish(mut self) -> Result<Outcome> {
        let mut outcome = std::mem::take(&mut self.outcome);
        let mut files = Vec::new();
        for (id, port) in self.design.ports.iter_enumerated() {
            if let Some(feed) = &mut self.feeds[id] {
                let taken = feed.count - self.model.inputs[id].values.len() as u64;
                let is_counted = feed.is_given() && outcome.mismatch.is_none();
                let unread = if is_counted { feed.count - taken + feed.count_rest()? } else { 0 };
                outcome.samples = outcome.samples.max(taken);
                outcome.unread.extend((unread > 0).then(|| (port.name.clone(), unread)));
                outcome.rounded.extend((feed.rounded > 0).then(|| (port.name.clone(), feed.rounded)));
            }
            if let Some(results) = &mut self.results[id] {
                files.extend(if outcome.mismatch.is_none() { results.finish()? } else { None });
                outcome.outputs.push((port.name.clone(), results.count, std::mem::take(&mut results.kept)));
            }
        }
        files.into_iter().try_for_each(Staged::commit)?;
        Ok(outcome)
    }
}
