//! From the integer program to a netlist.
//!
//! The program is cut into tasks, each one chain of nested loops, which run side by side and pass
//! values and tokens through queues (after Zhang et al., "SARA", 2021). Each task is flattened
//! into a single loop, so that it never drains between rows, and that loop becomes a pipeline.

mod assemble;
mod control;
mod defer;
mod delays;
mod depths;
mod describe;
mod dram;
mod fixed;
mod flatten;
mod guards;
mod kernel;
mod link;
mod memory;
mod netlist;
mod operators;
mod pipeline;
mod queue;
mod replicate;
mod schedule;
mod stalls;
mod tasks;
mod tether;
mod timing;
mod tokens;
mod values;
mod variables;

pub use control::{Control, FIXED_REGISTERS, Mapped};
pub use dram::{Axi, Buses};
pub use netlist::{Controller, Netlist, Part, RamId, Signal, Timetable};

use crate::error::{Error, Result};
use crate::ir::Design;
use crate::lower::Program;
use crate::target::{DEFAULT_PERIOD, Delay, Device, Fabric};

/// What the user chooses about the hardware. None of it changes a result.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// Without one, no loop is slowed for the sake of the clock.
    pub period: Option<Delay>,
    pub buses: Buses,
    pub device: Device,
    pub flow: Flow,
    pub control: Control,
}

impl Options {
    pub fn set_clock(&mut self, mhz: f64) -> Result<()> {
        if !(0.001..=2000.0).contains(&mhz) {
            return Err(Error::new(format!("a clock of {mhz} MHz is not between 0.001 and 2000")));
        }
        self.period = Some((1e6 / mhz) as Delay);
        Ok(())
    }

    /// The clock that stages are cut for.
    pub fn mhz(self) -> f64 {
        (1e7 / f64::from(self.period.unwrap_or(DEFAULT_PERIOD))).round().max(0.01) / 10.0
    }

    pub fn fabric(self) -> Fabric {
        Fabric::new(self.device, self.period)
    }
}

/// How streams cross the module's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Flow {
    /// Each has a valid and a ready
    #[default]
    Stream,
    /// Each moves a value in every cycle, and outputs follow inputs by a fixed latency
    Fixed,
}

/// Builds the hardware. The design gives only names and lines.
pub fn build(design: &Design, mut program: Program, options: Options) -> Result<Netlist> {
    delays::join_lines(&mut program);
    let mut nest = guards::Nest::of(program);
    delays::expand(&mut nest, design);
    memory::stream_memories(&mut nest);
    let engines = dram::rewrite(&mut nest, design, options.buses)?;
    defer::defer_reads(&mut nest.program);

    let mut partition = tasks::partition(&nest);
    let banking = memory::bank(&mut nest, &partition);
    let mut overlaps = memory::overlaps(&nest, &partition, &banking);
    values::pass(&mut nest, &mut partition, design);
    let waits = tokens::pass(&mut nest, &mut partition, &banking);
    tether::tether(&mut nest.program, &mut partition);

    let mut kernels = engines.kernels;
    for (id, task) in partition.tasks.iter_enumerated() {
        let kernel = flatten::flatten(&mut nest, &partition, &banking, task, design);
        kernels.push(kernel::Kernel { overlaps: overlaps.remove(&id).unwrap_or_default(), ..kernel });
    }
    let mut program = nest.program;
    program.graph = Default::default();
    operators::fit(&mut kernels, &mut program, options.fabric());
    let mut pipelines: Vec<_> =
        kernels.into_iter().map(|kernel| schedule::schedule(kernel, &program, options)).collect();
    match options.flow {
        Flow::Fixed if options.control == Control::AxiLite => {
            let error = Error::new("a fixed interface cannot wait for a control port to start it");
            return Err(error.help("use the default interface of streams, or plain control pins"));
        }
        Flow::Fixed => fixed::check(design, &program, &pipelines)?,
        Flow::Stream => pipelines.iter_mut().for_each(|it| stalls::plan(it, &mut program, options.fabric())),
    }
    depths::size(&mut program, &pipelines, &engines.round_trips);
    let (mut netlist, statuses) = assemble::assemble(design, &program, &pipelines, &engines.clients, options);
    describe::describe(&mut netlist, design, &program, pipelines.iter().zip(&statuses).collect(), &waits);
    netlist.banked = describe::banked(&program, &banking);
    if options.control == Control::AxiLite {
        control::attach(&mut netlist, design, options.buses);
    }
    replicate::replicate(&mut netlist);
    Ok(netlist)
}
