//! Runs a design: in the software model alone, or with its Verilog beside it.
//!
//! Data streams through in batches, so memory does not grow with the length of a run.

mod activity;
mod bench;
mod compare;
mod conditions;
mod cycle;
mod dram;
mod evaluate;
mod feed;
mod follower;
mod host;
mod lockstep;
pub(crate) mod native;
mod outcome;
mod pins;
mod ports;
mod predict;
mod random;
mod reference;
mod replay;
mod results;
pub(crate) mod rtl;
mod run;
mod samples;
mod simulation;
pub(crate) mod sizing;
mod stream;
mod trap;
pub(crate) mod trial;
pub(crate) mod unrounded;
pub(crate) mod vectors;

pub use dram::DramTiming;
pub use evaluate::{Answer, Argument, eval};
pub use outcome::{Activity, Outcome, Produced};
pub use rtl::Simulator;
pub use samples::Samples;
pub use simulation::{Engine, Simulation, cosim_all};

use std::collections::VecDeque;

use crate::fixed::Fixed;
use crate::ir::PortId;

/// About how many values or iterations an engine handles before the others have their turn.
const BATCH: usize = 2048;

/// The values that an engine has yet to take from an input.
#[derive(Clone, Default)]
struct Inbox {
    values: VecDeque<Fixed>,
    /// Whether no more will come.
    closed: bool,
}

/// Why an engine has stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pause {
    /// It has had its turn.
    Rests,
    /// It needs more of this input, or to know that there is none.
    Needs(PortId),
    /// It can do no more.
    Ended,
}
