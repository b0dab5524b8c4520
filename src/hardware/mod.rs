//! From the integer program to a netlist.
//!
//! The program is cut into tasks, each one chain of nested loops, which run side by side and pass
//! values and tokens through queues (after Zhang et al., "SARA", 2021). Each task is flattened
//! into a single loop, so that it never drains between rows, and that loop becomes a pipeline.

mod assemble;
mod constraints;
mod delays;
mod flatten;
mod guards;
mod kernel;
mod links;
mod netlist;
mod pipeline;
mod queue;
mod schedule;
mod tasks;
mod variables;

pub use netlist::{Controller, Netlist, Part, RamId, Signal};

use crate::ir::Design;
use crate::lower::Program;
use crate::target::Delay;

/// Builds the hardware. The design gives only names. Without a `period`, no loop is slowed for the
/// sake of the clock.
pub fn build(design: &Design, program: Program, period: Option<Delay>) -> Netlist {
    let mut nest = guards::Nest::of(program);
    delays::expand(&mut nest, design);
    let mut partition = tasks::partition(&nest);
    links::connect(&mut nest, &mut partition, design);
    let kernels: Vec<_> =
        partition.tasks.iter().map(|task| flatten::flatten(&mut nest, &partition, task, design)).collect();
    let pipelines: Vec<_> =
        kernels.into_iter().map(|kernel| schedule::schedule(kernel, &nest.program, period)).collect();
    queue::size(&mut nest.program, &pipelines);
    assemble::assemble(design, &nest.program, &pipelines)
}
