//! A design from start to finish: the whole compile reads from top to bottom here.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::builder::reactive::{module_program, region};
use crate::builder::{Names, Signal, Statement, session};
use crate::choices::{Choices, PrecisionPlan, Trimmed, Verdict};
use crate::emit::{self, Files, Interface, Software, Technique};
use crate::error::{Error, Result};
use crate::hardware::{self, Buses, Control, Flow, Netlist, Options};
use crate::ideal::Ideal;
use crate::ir::{Design, Loop};
use crate::lower::{Product, Program, lower};
use crate::precision::Plan;
use crate::reactive;
use crate::sim::native::Library;
use crate::target::{Dsp, Target};

/// An accelerator whose every format has been inferred. Make one with [`accel`].
pub struct Accel {
    pub(crate) design: Design,
    pub(crate) plan: Plan,
    pub(crate) ideal: Ideal,
    pub(crate) choices: Choices,
    pub(crate) verdict: Verdict,
    pub(crate) options: Options,
    /// The compiled model, once a simulation has needed it.
    pub(crate) native: Mutex<Option<Arc<Library>>>,
    /// The circuit that was built last, and its options.
    pub(crate) built: Mutex<Option<(Options, Arc<Circuit>)>>,
}

/// Generated hardware.
pub struct Hardware {
    /// One self-contained Verilog-2005 module.
    pub verilog: String,
    /// Its pins, formats and latency.
    pub interface: Interface,
    pub(crate) circuit: Arc<Circuit>,
    pub(crate) nets: emit::Nets,
}

/// Hardware before it is printed, which is all that the engines and the estimate need.
pub(crate) struct Circuit {
    pub netlist: Netlist,
    pub interface: Interface,
}

/// Runs `body`, whose calls describe an accelerator, and infers every range and format.
///
/// ```
/// use millrace::prelude::*;
///
/// let double = accel("double", || stream_out("y", stream_in("x", signed(8)) * 2))?;
/// assert_eq!(double.sim().input("x", [3, -4]).run()?.output("y"), [6, -8]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn accel(name: &str, body: impl FnOnce()) -> Result<Accel> {
    let (design, notes) = session::record(name, body)?;
    let ideal = Ideal::of(design)?;
    let plan = Plan::of(&ideal.design)?;
    crate::readback::check(notes, &ideal.design, &plan)?;
    Accel::of(Design::clone(&ideal.design), plan, &ideal, Choices::default())
}

/// A design that is one reactive statement, as an Esterel file is. In each instant it takes a row from
/// the stream `in` and sends one to `out`, with a column of 0 or 1 for each signal.
///
/// ```
/// use millrace::prelude::*;
///
/// let echo = reactive_module("echo", "I", "O", |i, o| every(i, pause() >> emit(o)))?;
/// assert_eq!(echo.sim().input("in", [0, 1, 0, 0]).run()?.output("out"), [0, 0, 1, 0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn reactive_module<I: Names, O: Names>(
    name: &str,
    inputs: I,
    outputs: O,
    body: impl FnOnce(I::Of<Signal>, O::Of<Signal>) -> Statement,
) -> Result<Accel> {
    Accel::of_program(module_program(name, (inputs, outputs), body)?)
}

impl Accel {
    /// Finishes the design that `choices` make of an ideal one.
    pub(crate) fn of(mut design: Design, mut plan: Plan, ideal: &Ideal, choices: Choices) -> Result<Self> {
        crate::units::expand(&mut design, &mut plan)?;
        plan.verify(&design)?;
        let (options, ideal) = (ideal.options, ideal.clone());
        let (verdict, native, built) = Default::default();
        let mut accel = Accel { design, plan, ideal, choices, verdict, options, native, built };
        let steps = accel.steps_per_run();
        crate::sim::sizing::size_queues(&mut accel.design, &accel.plan, steps)?;
        Ok(accel)
    }

    /// A reactive program as a design, which takes a row from `in` and sends one to `out` in each instant.
    pub(crate) fn of_program(program: reactive::Program) -> Result<Self> {
        Ideal::of(region::module(reactive::check(program)?)?)?.with(Choices::default())
    }

    /// The design as it was written, to be given other formats. It keeps the options for the hardware.
    pub fn ideal(&self) -> Ideal {
        Ideal { options: self.options, ..self.ideal.clone() }
    }

    /// The design with its roundings, before its functions became units. Values have the same numbers.
    pub(crate) fn trimmed(&self) -> Result<Trimmed> {
        self.choices.apply(&self.ideal.design)
    }

    /// The choices that gave the design its bits.
    pub fn precision(&self) -> PrecisionPlan {
        PrecisionPlan::new(&self.ideal.design, &self.choices, self.verdict.clone())
    }

    /// The design's name.
    pub fn name(&self) -> &str {
        &self.design.name
    }

    /// Sets the clock that pipelining aims for. Feedback that does not fit one period then takes
    /// several cycles; without a clock, it takes one long cycle.
    pub fn clock(mut self, mhz: f64) -> Result<Self> {
        self.options.set_clock(mhz)?;
        Ok(self)
    }

    /// Sets the number of AXI4 masters, which the arrays share out in turn, and their width. The
    /// default is one of 512 bits.
    pub fn buses(mut self, count: usize, bits: u32) -> Result<Self> {
        self.options.buses = Buses::new(count, bits)?;
        Ok(self)
    }

    /// Makes the hardware for one family of devices, with its delays and its DSP blocks. Without a
    /// target the Verilog suits any device.
    #[must_use]
    pub fn target(mut self, target: Target) -> Self {
        self.options.device.target = Some(target);
        self
    }

    /// Sets which products take DSP blocks.
    #[must_use]
    pub fn dsp(mut self, dsp: Dsp) -> Self {
        self.options.device.dsp = dsp;
        self
    }

    /// Sets how streams cross the module's edge.
    #[must_use]
    pub fn interface(mut self, flow: Flow) -> Self {
        self.options.flow = flow;
        self
    }

    /// Sets how a host starts the design and gives it its arguments.
    #[must_use]
    pub fn control(mut self, control: Control) -> Self {
        self.options.control = control;
        self
    }

    /// Pipelines the design and writes its Verilog.
    pub fn hardware(&self) -> Result<Hardware> {
        self.hardware_with(self.options)
    }

    pub(crate) fn hardware_with(&self, options: Options) -> Result<Hardware> {
        let circuit = self.circuit(options)?;
        let (verilog, nets) = emit::verilog(&self.design, &circuit.netlist, &circuit.interface);
        Ok(Hardware { verilog, interface: circuit.interface.clone(), circuit, nets })
    }

    pub(crate) fn circuit(&self, options: Options) -> Result<Arc<Circuit>> {
        // The lock is not held while building, since a waiting thread of the pool may come back here.
        let built = || self.built.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, circuit)) = built().as_ref().filter(|(known, _)| *known == options) {
            return Ok(circuit.clone());
        }
        let netlist = hardware::build(&self.design, self.program_with(Product::Hardware, options)?, options)?;
        netlist.verify()?;
        let interface = Interface::new(&self.design, &self.plan, &netlist, options);
        Ok(built().insert((options, Arc::new(Circuit { netlist, interface }))).1.clone())
    }

    /// Writes the design as C. One that is wholly a reactive program gets Esterel's interface.
    pub fn software(&self) -> Result<Software> {
        match &self.design.module {
            Some(module) => emit::c::reactive(module, None),
            None => Ok(emit::c::c(&self.design, &self.plan, &self.program(Product::Software)?, false).0),
        }
    }

    /// Writes a design that is wholly a reactive program as C, by this technique.
    pub fn software_by(&self, technique: Technique) -> Result<Software> {
        let other =
            || Error::new(format!("`{}` is not a reactive program, and has one form of C", self.name()));
        emit::c::reactive(self.design.module.as_ref().ok_or_else(other)?, Some(technique))
    }

    pub(crate) fn program(&self, product: Product) -> Result<Program> {
        self.program_with(product, self.options)
    }

    fn program_with(&self, product: Product, options: Options) -> Result<Program> {
        let program = lower(&self.design, &self.plan, product, options.fabric());
        program.verify()?;
        Ok(program)
    }

    /// The most iterations that one loop makes in one run of the outermost block.
    pub(crate) fn steps_per_run(&self) -> u64 {
        let tree = &self.design.tree;
        let trips = |repeat: &Loop| {
            let end = self.plan.values[repeat.end?].max().to_i64().map_or(u64::MAX, |end| end.max(1) as u64);
            Some(end.div_ceil(repeat.step))
        };
        let steps =
            |repeat: &Loop| tree.loops_around(repeat.body).filter_map(trips).fold(1, u64::saturating_mul);
        tree.loops.iter().map(steps).max().unwrap_or(1)
    }

    /// The text form of a stage of the compile, for people to read. It may change in any release.
    pub fn text(&self, stage: Stage) -> Result<String> {
        Ok(match stage {
            Stage::Ir => self.design.to_string(),
            Stage::Plan => self.plan.to_string(),
            Stage::Program => self.program(Product::Hardware)?.to_string(),
            Stage::Netlist => self.circuit(self.options)?.netlist.to_string(),
        })
    }
}

impl Hardware {
    /// `NAME.v` and `NAME.json`.
    pub fn files(&self) -> Files {
        let (stem, json) = (self.interface.file_stem(), format!("{:#}\n", serde_json::json!(self.interface)));
        Files::from_iter([(format!("{stem}.v"), self.verilog.clone()), (format!("{stem}.json"), json)])
    }

    /// Writes those into `folder`, which is made if need be, and gives their paths.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<[PathBuf; 2]> {
        self.files().write_pair(folder)
    }

    /// `NAME_driver.h`, `NAME_driver.c` and `NAME_driver.py`, for hardware with a control port.
    pub fn drivers(&self) -> Result<Files> {
        emit::drivers(&self.interface)
    }
}

impl Software {
    /// `NAME.c` and `NAME.h`.
    pub fn files(&self) -> Files {
        let file = |(kind, text): (&str, &String)| (format!("{}.{kind}", self.stem), text.clone());
        Files::from_iter([("c", &self.source), ("h", &self.header)].map(file))
    }

    /// Writes those into `folder`, which is made if need be, and gives their paths.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<[PathBuf; 2]> {
        self.files().write_pair(folder)
    }
}

impl std::fmt::Debug for Accel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Accel({:?})", self.name())
    }
}

/// A stage of the compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    /// The design as it was written, with its functions expanded
    Ir,
    /// Each value's range and format
    Plan,
    /// The design in integer operations
    Program,
    /// The registers, memories and logic
    Netlist,
}
