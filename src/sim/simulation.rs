//! Setting a simulation up.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::conditions::Conditions;
use super::dram::DramTiming;
use super::feed::Given;
use super::outcome::Outcome;
use super::pins::Pins;
use super::rtl::{Rig, Simulator};
use super::run::Run;
use super::{cycle, native};
use crate::accel::{Accel, Circuit, Hardware};
use crate::error::Result;
use crate::fixed::Number;
use crate::tools::{Compiler, Language};

/// What runs a design without its Verilog. All give the same results and the same errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// The design's C, compiled for this machine
    Native,
    /// An interpreter on exact numbers, which co-simulation always uses
    #[default]
    Reference,
    /// The hardware's netlist, compiled for this machine, which also counts cycles
    Cycle,
}

/// A simulation that is being set up. Inputs that are not given are generated.
#[must_use = "a simulation does nothing until `run`"]
pub struct Simulation<'a> {
    pub(super) accel: &'a Accel,
    with_hardware: bool,
    pub(super) inputs: Vec<(String, Given<'a>)>,
    pub(super) files: Vec<(String, PathBuf)>,
    pub(super) frames: Vec<(String, Vec<usize>)>,
    pub(super) conditions: Conditions,
    pub(super) printer: Box<dyn FnMut(String) + 'a>,
    pub(super) samples: Option<u64>,
    pub(super) keep: usize,
    pub(super) audits: bool,
    pub(super) is_in_lockstep: bool,
    pub(super) trace: Option<PathBuf>,
    pub(super) progress: Box<dyn FnMut(u64, Option<u64>) + 'a>,
    engine: Option<Engine>,
    simulator: Simulator,
    verilog: Option<String>,
}

impl Accel {
    /// A run of the software model.
    pub fn sim(&self) -> Simulation<'_> {
        Simulation {
            accel: self,
            with_hardware: false,
            inputs: Vec::new(),
            files: Vec::new(),
            frames: Vec::new(),
            conditions: Conditions::default(),
            printer: Box::new(|line| eprintln!("{line}")),
            samples: None,
            keep: usize::MAX,
            audits: false,
            is_in_lockstep: false,
            trace: None,
            progress: Box::new(|_, _| {}),
            engine: None,
            simulator: Simulator::default(),
            verilog: None,
        }
    }

    /// Runs the software model on each of several independent data sets, on all cores. `set_up` gives
    /// a set's simulation its inputs.
    pub fn sim_each<'a, T: Sync>(
        &'a self,
        sets: &'a [T],
        set_up: impl Fn(Simulation<'a>, &'a T) -> Simulation<'a> + Sync,
    ) -> Vec<Result<Outcome>> {
        sets.par_iter().map(|set| set_up(self.sim(), set).run()).collect()
    }

    /// A run of the Verilog beside the software model, which fails unless every bit agrees.
    pub fn cosim(&self) -> Simulation<'_> {
        Simulation { with_hardware: true, ..self.sim() }
    }
}

impl<'a> Simulation<'a> {
    /// Gives an input its values. They are taken as the run needs them.
    pub fn input<T: Number>(mut self, port: &str, values: impl IntoIterator<Item = T, IntoIter: 'a>) -> Self {
        let values = values.into_iter().map(|value| value.to_real());
        self.inputs.push((port.into(), Given::Values(Box::new(values))));
        self
    }

    /// Gives an argument its value.
    pub fn arg(self, port: &str, value: impl Number + 'a) -> Self {
        self.input(port, [value])
    }

    /// Reads an input from a data file.
    pub fn input_file(mut self, port: &str, path: impl AsRef<Path>) -> Self {
        self.inputs.push((port.into(), Given::File(path.as_ref().into())));
        self
    }

    /// Writes an output to a data file instead of keeping it. The file changes only if the run succeeds.
    pub fn output_file(mut self, port: &str, path: impl AsRef<Path>) -> Self {
        self.files.push((port.into(), path.as_ref().into()));
        self
    }

    /// Seeds the generated inputs, the stalls and the hardware's state before reset. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { conditions: Conditions { seed, ..self.conditions }, ..self }
    }

    /// Sets the length of each generated stream. The default is 1000, or as many as the design takes
    /// when another stream is given.
    pub fn samples(self, samples: u64) -> Self {
        Self { samples: Some(samples), ..self }
    }

    /// Keeps only the first `values` of each output in memory. All of them are still compared.
    pub fn keep(self, values: usize) -> Self {
        Self { keep: values, ..self }
    }

    /// Delays each valid and withholds each ready with this probability in each cycle.
    pub fn stall(self, probability: f64) -> Self {
        Self { conditions: Conditions { stall: probability, ..self.conditions }, ..self }
    }

    /// Also holds each valid and each ready low for whole spells of this many cycles, half of them at
    /// random. Queues then fill up and run dry, which short stalls seldom bring about.
    pub fn spells(self, cycles: u16) -> Self {
        Self { conditions: Conditions { spells: cycles, ..self.conditions }, ..self }
    }

    /// Sets how long DRAM takes.
    pub fn dram(self, dram: DramTiming) -> Self {
        Self { conditions: Conditions { dram, ..self.conditions }, ..self }
    }

    /// Cuts an input of frames into frames of these lengths, over and over. Otherwise a file's rows
    /// are its frames, a plain list is one frame, and generated frames have random lengths.
    pub fn frames(mut self, port: &str, lengths: impl IntoIterator<Item = usize>) -> Self {
        self.frames.push((port.into(), lengths.into_iter().collect()));
        self
    }

    /// Sets how many trips a loop with no count may make, while no input is taken, before the run
    /// stops with an error. The default is 2^22.
    pub fn max_trips(mut self, trips: u64) -> Self {
        self.conditions.patience.trips = trips;
        self
    }

    /// Sets how many polls a timed design makes once all its inputs have ended. The default is 1024.
    pub fn idle_polls(mut self, polls: u64) -> Self {
        self.conditions.patience.idle_polls = polls;
        self
    }

    /// Sends the lines that the design shows to `print`, instead of to standard error.
    pub fn on_show(self, print: impl FnMut(String) + 'a) -> Self {
        Self { printer: Box::new(print), ..self }
    }

    /// Chooses the model for [`Accel::sim`]. The default is the native one, or the reference if there
    /// is no C compiler or ranges are audited.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine: Some(engine), ..self }
    }

    /// Chooses what runs the hardware in [`Accel::cosim`]. The default is Verilator.
    pub fn simulator(self, simulator: Simulator) -> Self {
        Self { simulator, ..self }
    }

    /// Writes a VCD waveform, also when the run finds a mismatch.
    pub fn trace(self, path: impl AsRef<Path>) -> Self {
        Self { trace: Some(path.as_ref().into()), ..self }
    }

    /// Runs this text in place of the generated Verilog, to check a copy that has been edited.
    pub fn verilog(self, text: impl Into<String>) -> Self {
        Self { verilog: Some(text.into()), ..self }
    }

    /// Also checks that each valid, ready and loop of the Verilog does what the generated netlist's does, in
    /// every cycle. That finds a fault which changes only when something happens.
    pub fn lockstep(self) -> Self {
        Self { is_in_lockstep: true, ..self }
    }

    /// Also checks that every value of the model lies in its inferred range.
    pub fn audit_ranges(self) -> Self {
        Self { audits: true, ..self }
    }

    /// Calls `report` now and then, with the input values read so far and the total if it is known.
    pub fn progress(self, report: impl FnMut(u64, Option<u64>) + 'a) -> Self {
        Self { progress: Box::new(report), ..self }
    }

    /// Runs to the end. A mismatch is an error.
    pub fn run(self) -> Result<Outcome> {
        let outcome = self.verdict()?;
        outcome.mismatch.clone().map_or(Ok(outcome), Err)
    }

    /// Runs to the end or to the first mismatch, which is part of the outcome.
    pub fn verdict(self) -> Result<Outcome> {
        if self.with_hardware {
            return cosim_all([self])?.swap_remove(0);
        }
        let compiler = match self.engine {
            Some(Engine::Cycle) => return Ok(Outcome { engine: Engine::Cycle, ..self.in_cycles()? }),
            Some(Engine::Native) => Some(Compiler::find(Language::C)?),
            None if !self.audits => Compiler::find(Language::C).ok(),
            _ => None,
        };
        match compiler {
            Some(compiler) => Ok(Outcome { engine: Engine::Native, ..native::run(self, &compiler, None)? }),
            None => Run::new(self)?.alone(),
        }
    }

    /// Hardware does not notice every error, nor say where one lies, so a model always runs ahead of it.
    fn in_cycles(self) -> Result<Outcome> {
        if self.trace.is_some() || self.audits || self.accel.design.is_timed() {
            return cosim_all([self.simulator(Simulator::Cycle)])?.swap_remove(0);
        }
        self.conditions.check(self.accel.options.flow)?;
        let circuit = self.accel.circuit(self.accel.options)?;
        native::run(self, &Compiler::find(Language::C)?, Some(&circuit))
    }
}

/// Co-simulates many designs with one build, which is much faster than one each, and gives each
/// one's [`Simulation::verdict`]. They all use the first one's simulator.
pub fn cosim_all<'a>(simulations: impl IntoIterator<Item = Simulation<'a>>) -> Result<Vec<Result<Outcome>>> {
    let (mut simulator, mut modules, mut prepared) = (None, Vec::new(), Vec::new());
    let (mut traces, mut is_edited, mut cycles) = (false, false, 0u64);
    for mut simulation in simulations {
        simulator.get_or_insert(simulation.simulator);
        traces |= simulation.trace.is_some();
        is_edited |= simulation.verilog.is_some();
        let (accel, verilog) = (simulation.accel, simulation.verilog.take());
        let prepare = || {
            simulation.conditions.check(accel.options.flow)?;
            Ok((Run::new(simulation)?, accel.hardware()?))
        };
        prepared.push(prepare().map(|(run, Hardware { verilog: generated, circuit, nets, .. })| {
            cycles = cycles.saturating_add(run.expected_cycles());
            modules.push(Pins::of(&circuit).module(&circuit.interface, verilog.unwrap_or(generated)));
            (run, circuit, nets, modules.len() - 1)
        }));
    }
    let simulator = simulator.filter(|&it| !modules.is_empty() && (it != Simulator::Cycle || is_edited));
    let rig = simulator.map(|simulator| Rig::build(&modules, simulator, traces, cycles)).transpose()?;
    let finish = |(run, circuit, nets, module): (Run<'_>, Arc<Circuit>, _, _)| {
        let cycles = run.expected_cycles();
        run.beside(&circuit, |seed, trace| match &rig {
            Some(rig) => rig.start(module, seed, trace),
            None => cycle::start(&circuit, cycles, trace.zip(Some(&nets))),
        })
    };
    Ok(prepared.into_iter().map(|ready| ready.and_then(finish)).collect())
}
