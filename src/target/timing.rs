//! How long logic takes, routing included. These figures decide only where pipeline registers go.

use super::Target;

/// A time in picoseconds.
pub type Delay = u32;

/// The period of the clock that pipelining aims for when none is given: 100 MHz.
pub const DEFAULT_PERIOD: Delay = 10_000;

#[derive(serde::Deserialize)]
pub struct Timing {
    /// What a register takes of each period, at its output and at its input.
    pub register: Delay,
    /// One level of lookup tables, and the route to it.
    pub logic: Delay,
    /// The route to a carry chain, and the ways into it and out of it.
    pub carry: Delay,
    pub carry_bit: Delay,
    /// What each doubling of a net's loads adds, past 8.
    pub fanout: Delay,
    /// A DSP block with none of its registers, and the routes to it and from it.
    pub multiplier: Delay,
    /// What more it takes to reach a DSP block's register, or to leave one, than any other.
    pub block_edge: Delay,
    /// From the clock to a block RAM's data, less what a register takes.
    pub ram_output: Delay,
}

impl Target {
    pub(crate) fn timing(self) -> &'static Timing {
        &self.fitted().timing
    }
}

impl Timing {
    /// A carry chain.
    pub fn adder(&self, bits: u32) -> Delay {
        self.carry + self.carry_bit * bits
    }

    /// A tree of logic over this many inputs.
    pub fn tree(&self, inputs: usize) -> Delay {
        self.logic * inputs.max(2).next_power_of_two().ilog2().div_ceil(2)
    }

    /// What it adds to a net to have this many loads.
    pub fn spread(&self, loads: u32) -> Delay {
        self.fanout * loads.next_power_of_two().ilog2().saturating_sub(3)
    }
}
