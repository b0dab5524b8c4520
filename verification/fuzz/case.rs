//! A random design as data. Steps pick their operands from whatever is in scope, so any step can be
//! dropped and what is left is still a design.

use millrace::prelude::*;

/// Counts back from the newest thing of its kind, and wraps round.
pub type Pick = usize;

#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub streams: Vec<Format>,
    pub args: Vec<Format>,
    pub samples: u64,
    pub stall: f64,
    pub clock: Option<f64>,
    pub target: Option<Target>,
    pub dsp: Dsp,
    /// Whether it has a fixed interface, if its clock allows one.
    pub is_fixed: bool,
    /// The input arrays, which make the design run once.
    pub arrays: Vec<(Vec<usize>, Format)>,
    pub bus_bits: u32,
    pub buses: usize,
    /// The lanes of a stream of frames in and of one out.
    pub frames: Option<usize>,
    pub steps: Vec<Step>,
    /// Whether each run starts with a poll, which makes it timed.
    pub is_polled: bool,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub blocks: Vec<Vec<Step>>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Constant(i64, i32),
    Binary(char, Pick, Pick),
    Scale(Pick, i64, i32),
    /// Sums of products with constants, which have this many fraction bits. Each input is a value and its delay.
    Linear(Vec<(Pick, usize)>, Vec<Vec<i64>>, i32),
    Abs(Pick),
    Shift(Pick, i32),
    Round(Pick, i32, Rounding),
    Cast(Pick, Fit),
    Saturate(Pick, i64, i64),
    Checked(Pick, u32),
    Bits(Pick, i32, i32),
    Mux(Test, Pick, Pick),
    Delay(Pick, usize),
    Lookup(Vec<i64>, Pick),
    /// Divides by a value or by a constant, with this sign. With no rounding, it takes the remainder.
    Divide(Pick, Option<Pick>, i64, Option<(i32, Rounding)>),
    /// The function of this number, at these fraction bits.
    Function(usize, Pick, Pick, i32),
    Read(Pick),
    Send(Pick, Pick),
    /// Takes a beat, and sends one that is made from it.
    Beat(Pick),
    /// Sends a frame.
    Frame(Trips),
    /// Calls a black box of this latency.
    Call(u32, Pick, Pick),

    Register(i64),
    Get(Pick),
    Set(Pick, Pick, Fit),
    /// Adds to a register of the innermost block that has one, with nothing but trip counts to bound it.
    Accumulate(Pick),
    Counter(i64, bool),
    Leak(Pick, i32),

    Memory {
        shape: Vec<usize>,
        is_registers: bool,
    },
    Load(Pick, [Index; 2]),
    Store(Pick, [Index; 2], Pick, Fit),
    /// Adds to a word of a memory.
    Update(Pick, [Index; 2], Pick, Fit),
    Copy(Pick),
    /// Copies a memory into a new one, tile by tile, with this many lanes.
    Tiles(Pick, usize, usize),
    /// Copies a memory to DRAM, with this many lanes.
    Spill(Pick, usize),
    /// Pushes a value on a stack, and pops one if the test holds.
    Stack(Pick, Test),
    /// Consumes a chain of vector operations.
    Vector(super::vector::Chain),

    /// These have blocks: two for a condition, and one for a loop.
    When(Test),
    Each(Trips),
    Sum(Trips),
    Fold(Trips, Pick, Fit),
    /// The greatest of the block's values, or the first least with its index.
    Reduce(Trips, bool),
    /// Adds a memory that the block scales into a new one.
    ReduceInto(Trips, Pick),
    /// Halves a value until nothing is left.
    While(Pick),
    /// Two arms: one pushes this many values, and one pops them. The FIFO may have a depth.
    Parallel(i64, Option<usize>),
    /// The same two loops, one after the other, through a memory or a FIFO.
    Stages(Trips, bool),
}

/// How a value is brought into a format.
#[derive(Clone, Debug)]
pub struct Fit(pub Format, pub Rounding, pub Overflow);

#[derive(Clone, Debug)]
pub enum Test {
    Compare(char, Pick, Pick),
    Against(char, Pick, i64),
    Bit(Pick, i32),
    /// By a bitwise operator, or with `r` by a reactive region.
    Both(char, Box<[Test; 2]>),
}

#[derive(Clone, Copy, Debug)]
pub enum Index {
    Constant(usize),
    Data(Pick),
    /// A loop's index, times a factor, plus an offset. A condition keeps the access inside.
    Linear(Pick, i64, i64),
    /// A value that may lie outside the memory.
    Wild(Pick),
}

#[derive(Clone, Copy, Debug)]
pub struct Trips {
    pub start: i64,
    pub most: i64,
    /// A value that cuts the loop short.
    pub data: Option<Pick>,
    pub step: usize,
    pub lanes: usize,
    pub schedule: Schedule,
    /// The loop ends early when this bit of a value, plus the index, is set.
    pub exit: Option<(Pick, i32)>,
}
