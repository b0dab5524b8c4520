//! How long logic takes, in picoseconds, on a mid-range FPGA with four-input lookup tables.
//!
//! These are rough figures, routing included. They decide only where pipeline registers go.

/// A time in picoseconds.
pub type Delay = u32;

/// The period of the clock that pipelining aims for when none is given: 100 MHz.
pub const DEFAULT_PERIOD: Delay = 10_000;
/// What a register takes of each period, at its output and at its input.
pub const REGISTER: Delay = 1_000;
/// One level of lookup tables.
pub const LOGIC: Delay = 800;
/// From the clock to a block RAM's data.
pub const RAM_OUTPUT: Delay = 5_000;

/// A carry chain.
pub fn adder(bits: u32) -> Delay {
    1_200 + 35 * bits
}

/// A tree of logic over this many inputs.
pub fn tree(inputs: usize) -> Delay {
    LOGIC * inputs.max(2).next_power_of_two().ilog2().div_ceil(2)
}

/// An 18-bit multiplier block, or several and the sum of their products.
pub fn multiplier(a_bits: u32, b_bits: u32) -> Delay {
    let blocks = a_bits.div_ceil(18) * b_bits.div_ceil(18);
    5_000 + blocks.next_power_of_two().ilog2() * adder(a_bits + b_bits)
}
