//! Drives the engines in turns: the model leads, and the hardware catches up and is compared.

use std::path::Path;
use std::time::Instant;

use super::bench::Bench;
use super::compare::compare;
use super::lockstep::Lockstep;
use super::outcome::Outcome;
use super::ports::Ports;
use super::reference::Reference;
use super::rtl::Device;
use super::simulation::Simulation;
use super::trap::{Trap, TrapKind};
use super::{BATCH, Pause, cycle};
use crate::accel::Circuit;
use crate::data::Staged;
use crate::error::{Error, ErrorKind, Result};
use crate::fixed::Fixed;
use crate::hardware::Flow;
use crate::ir::{Design, PortId, PortKind, StoreKind, ValueId};

pub struct Run<'a> {
    design: &'a Design,
    model: Reference<'a>,
    ports: Ports<'a>,
    trace: Option<Staged>,
    setup: Simulation<'a>,
    outcome: Outcome,
}

impl<'a> Run<'a> {
    pub fn new(mut setup: Simulation<'a>) -> Result<Self> {
        let (design, ports) = (&setup.accel.design, Ports::open(&mut setup)?);
        let trace = setup.trace.as_deref().map(Staged::new).transpose()?;
        let mut model = Reference::new(design, &setup.accel.plan, &ports.given);
        (model.audits, model.patience) = (setup.audits, setup.conditions.patience.trips);
        Ok(Self { design, model, ports, trace, setup, outcome: Outcome::default() })
    }

    /// About how many cycles the hardware will take.
    pub fn expected_cycles(&self) -> u64 {
        self.setup.conditions.cycles_for(self.ports.expected_steps(self.setup.accel))
    }

    /// Runs the model with no hardware.
    pub fn alone(mut self) -> Result<Outcome> {
        loop {
            let has_ended = self.advance_model(None)?.map_err(|trap| trap.error)?;
            for (id, results) in self.ports.results.iter_mut_enumerated() {
                if let Some(results) = results.as_mut().filter(|_| self.design.ports[id].kind.is_stream()) {
                    self.model.state.outputs[id].drain(..).try_for_each(|(value, _)| results.push(value))?;
                }
            }
            if has_ended {
                self.final_values(None)?;
                return self.finish();
            }
        }
    }

    /// Runs the model with the hardware beside it.
    /// `start` takes a seed and where the waveform goes.
    pub fn beside<'d>(
        self,
        circuit: &Circuit,
        start: impl FnOnce(u64, Option<&Path>) -> Result<Box<dyn Device + 'd>>,
    ) -> Result<Outcome> {
        let staged = self.trace.as_ref().map(|trace| trace.path().to_owned());
        let paths = staged.zip(self.setup.trace.clone());
        let as_given =
            |error: Error| paths.iter().fold(error, |it, (staged, given)| it.renamed(staged, given));
        self.with_device(circuit, start).map_err(as_given)
    }

    fn with_device<'d>(
        mut self,
        circuit: &Circuit,
        start: impl FnOnce(u64, Option<&Path>) -> Result<Box<dyn Device + 'd>>,
    ) -> Result<Outcome> {
        let (conditions, trace) = (self.setup.conditions, self.trace.take());
        let mut device = start(conditions.seed, trace.as_ref().map(Staged::path))?;
        if self.setup.is_in_lockstep {
            let control = cycle::control(self.design, circuit, self.expected_cycles())?;
            device = Box::new(Lockstep::new(device, control, circuit));
        }
        let mut bench = match Bench::new(device, circuit, conditions, &std::mem::take(&mut self.ports.given))
        {
            Err(error) if error.kind() == ErrorKind::Mismatch => {
                self.outcome.mismatch = Some(error);
                return self.finish();
            }
            started => started?,
        };
        let result = self.in_step(&mut bench);
        bench.finish(&mut self.outcome)?;
        match result {
            Err(error) if error.kind() == ErrorKind::Mismatch => self.outcome.mismatch = Some(error),
            // A waveform helps with a fault in the design, but not with one in a file.
            Err(error)
                if error.site().is_none()
                    || self.ports.feeds.iter().flatten().any(|feed| feed.has_failed) =>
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

    fn finish(mut self) -> Result<Outcome> {
        self.ports.close(&self.model.state.inputs, &mut self.outcome)?;
        Ok(self.outcome)
    }

    fn in_step(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        loop {
            match self.advance_model(Some(bench))? {
                Ok(false) => self.catch_up(bench, Self::is_behind)?,
                Ok(true) => break,
                Err(Trap { error, kind }) => {
                    let is_unflagged =
                        |_: &Self, bench: &Bench<'_>| kind == TrapKind::Check && !bench.has_faulted();
                    self.catch_up(bench, is_unflagged)?;
                    let unflagged =
                        Error::mismatch("the hardware does not raise `fault` where the model stops");
                    return Err(if is_unflagged(self, bench) {
                        unflagged.note(error.message())
                    } else {
                        error
                    });
                }
            }
        }
        for (inbox, replay) in self.model.state.inputs.iter_mut().zip(&mut bench.replays) {
            inbox.values.append(&mut replay.ahead.values);
        }
        if self.design.is_timed() && self.design.tree.is_endless() {
            // It never comes to rest, and what it does after the model's last poll has no counterpart.
            self.catch_up(bench, Self::is_behind)?;
            let deadline = bench.free_cycles + BATCH as u64;
            self.catch_up(bench, |run, bench| run.owes_argument(bench) && bench.free_cycles < deadline)?;
            bench.drop_extra_outputs();
        } else {
            self.catch_up(bench, |_, bench| bench.outputs.iter().all(|extra| extra.is_empty()))?;
        }
        self.compare_fronts(|port| bench.outputs[port].front())?;
        if bench.has_faulted() {
            return Err(Error::mismatch("the hardware raises `fault` where the model finds none"));
        } else if !bench.is_done && !self.design.tree.is_endless() {
            return Err(Error::mismatch("the hardware stops without raising `done`"));
        }
        self.final_values(Some(bench))
    }

    /// Gives the model a turn, and gives whether it has ended.
    fn advance_model(&mut self, bench: Option<&mut Bench<'_>>) -> Result<Result<bool, Trap>> {
        let started = Instant::now();
        let pause = self.model.run();
        self.outcome.model_seconds += started.elapsed().as_secs_f64();
        self.model.state.printed.drain(..).for_each(&mut self.setup.printer);
        match pause {
            Ok(Pause::Needs(port)) => match bench {
                None => self.ports.fill(port, &mut self.model.state.inputs)?,
                Some(bench) if self.design.ports[port].is_polled => self.replay(port, bench)?,
                Some(bench) => self.refill(port, bench)?,
            },
            Ok(Pause::Ended) => self.ports.check_end(self.model.starved())?,
            _ => {}
        }
        self.ports.report(&mut self.setup.progress);
        Ok(pause.map(|pause| pause == Pause::Ended))
    }

    fn refill(&mut self, port: PortId, bench: &mut Bench<'_>) -> Result<()> {
        let mut ahead = std::mem::take(&mut bench.replays[port].ahead);
        let inbox =
            if self.design.ports[port].is_polled { &mut ahead } else { &mut self.model.state.inputs[port] };
        let old = inbox.values.len();
        self.ports.feeds[port].iter_mut().try_for_each(|feed| feed.fill(inbox))?;
        bench.give(port, inbox, old);
        bench.replays[port].ahead = ahead;
        Ok(())
    }

    /// Here the hardware leads: it runs until it has polled the stream, and the model finds what it found.
    fn replay(&mut self, port: PortId, bench: &mut Bench<'_>) -> Result<()> {
        self.catch_up(bench, |_, bench| bench.replays[port].finds.is_empty() && !bench.has_run_dry)?;
        if bench.replays[port].finds.is_empty() && !bench.has_run_dry && !bench.is_starved() {
            return Err(Error::mismatch(format!(
                "the hardware stops polling `{}`",
                self.design.ports[port].name
            )));
        }
        let (replay, inbox) = (&mut bench.replays[port], &mut self.model.state.inputs[port]);
        inbox.closed = replay.finds.is_empty();
        replay.play(&self.design.ports[port], inbox);
        Ok(())
    }

    fn is_behind(&self, bench: &Bench<'_>) -> bool {
        let mut outputs = self.design.ports.iter().zip(&self.model.state.outputs);
        bench.is_far_behind(&self.model.state.inputs)
            || outputs.any(|(port, values)| port.kind == PortKind::StreamOut && !values.is_empty())
    }

    fn owes_argument(&self, bench: &Bench<'_>) -> bool {
        let mut args = self.design.ports.iter_enumerated().filter(|(_, port)| port.kind == PortKind::ArgOut);
        args.any(|(id, _)| self.model.state.outputs[id].back().is_some_and(|it| !bench.has_shown(id, &it.0)))
    }

    /// Runs the hardware for as long as it `lags`, or until it ends.
    fn catch_up(&mut self, bench: &mut Bench<'_>, lags: impl Fn(&Self, &Bench<'_>) -> bool) -> Result<()> {
        self.compare_streams(bench)?;
        while lags(self, bench) {
            // Even one step at a time through every pipeline would take fewer cycles.
            if bench.free_cycles
                > (self.model.iterations + 16).saturating_mul(bench.stages()) + 2 * BATCH as u64
            {
                return Err(Error::mismatch(format!(
                    "the hardware has not finished after {} cycles",
                    bench.free_cycles
                )));
            }
            let pause = bench.run();
            self.compare_streams(bench)?;
            match pause {
                Ok(Pause::Rests) => self.ports.report(&mut self.setup.progress),
                Ok(Pause::Needs(port)) => self.refill(port, bench)?,
                Ok(Pause::Ended) if lags(self, bench) => {
                    self.drop_unfinished_run();
                    return self.compare_fronts(|_| None);
                }
                Ok(Pause::Ended) => break,
                // The hardware may be ahead of an error in the design that explains its trouble.
                Err(error) => return Err(self.explanation().unwrap_or(error)),
            }
        }
        Ok(())
    }

    /// A fixed interface takes a run's inputs together, so it gives nothing for a run that lacks one.
    fn drop_unfinished_run(&mut self) {
        for (outputs, port) in self.model.state.outputs.iter_mut().zip(&self.design.ports) {
            if self.setup.accel.options.flow == Flow::Fixed
                && port.kind.is_stream()
                && outputs.len() <= port.fields()
            {
                outputs.clear();
            }
        }
    }

    /// An error that the model meets within the next few turns.
    fn explanation(&mut self) -> Option<Error> {
        (0..8).find_map(|_| self.model.run().err()).map(|trap| trap.error)
    }

    /// Holds the first value of each stream that only the model has against what the hardware has.
    fn compare_fronts<'b>(&self, hardware: impl Fn(PortId) -> Option<&'b Fixed>) -> Result<()> {
        for (port, results) in
            self.ports.results.iter_enumerated().filter(|&(port, _)| self.design.ports[port].kind.is_stream())
        {
            let expected = self.model.state.outputs[port].front().map(|(value, put)| (value, *put));
            results.iter().try_for_each(|results| {
                compare(self.design, port, results.fields, expected, hardware(port))
            })?;
        }
        Ok(())
    }

    fn compare_streams(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        for (port, results) in self.ports.results.iter_mut_enumerated() {
            let (Some(results), expected, actual) =
                (results, &mut self.model.state.outputs[port], &mut bench.outputs[port])
            else {
                continue;
            };
            let (both, before) = (expected.len().min(actual.len()), results.produced.count);
            let compared =
                expected.drain(..both).zip(actual.drain(..both)).try_for_each(|((expected, put), actual)| {
                    compare(self.design, port, results.fields, Some((&expected, put)), Some(&actual))?;
                    results.push(actual)
                });
            self.outcome.values_compared += results.produced.count - before;
            compared?;
        }
        Ok(())
    }

    /// Takes the arguments and the arrays, which are known only at the end. An unwritten word reads as 0.
    fn final_values(&mut self, bench: Option<&Bench<'_>>) -> Result<()> {
        let (design, state) = (self.design, &self.model.state);
        for (port, results) in
            self.ports.results.iter_mut_enumerated().filter(|&(port, _)| !design.ports[port].kind.is_stream())
        {
            let Some(results) = results else { continue };
            if let Some(length) = design.ports[port].length {
                results.cut_to(state.outputs[length].back().map(|(value, _)| value));
            }
            let mut take = |expected: Option<(&Fixed, ValueId)>, shown: Option<Option<Fixed>>| {
                if let Some(shown) = shown {
                    self.outcome.values_compared += 1;
                    compare(design, port, results.fields, expected, shown.as_ref())?;
                }
                results.push(expected.map(|(value, _)| value.clone()).unwrap_or_default())
            };
            if let Some(store) =
                design.stores.position(|store| matches!(store.kind, StoreKind::Dram(of) if of == port))
            {
                let mut shown = bench.map(|bench| bench.dram.contents.words(port));
                state.stores[store]
                    .words()
                    .try_for_each(|word| take(word, shown.as_mut().and_then(Iterator::next)))?;
            } else {
                let written = state.outputs[port].back().map(|(value, put)| (value, *put));
                let shown = |bench: &Bench<'_>| match written {
                    Some((value, _)) if bench.has_shown(port, value) => Some(value.clone()),
                    _ => Some(bench.arg(port)).filter(|shown| written.is_some() || !shown.is_zero()),
                };
                take(written, bench.map(shown))?;
            }
        }
        Ok(())
    }
}
