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
    pub stall: f64,
    pub clock: Option<f64>,
    pub steps: Vec<Step>,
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
    Read(Pick),
    Send(Pick, Pick),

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

    /// These have blocks: two for a condition, and one for a loop.
    When(Test),
    Each(Trips),
    Sum(Trips),
    Fold(Trips, Pick, Fit),
}

/// How a value is brought into a format.
#[derive(Clone, Debug)]
pub struct Fit(pub Format, pub Rounding, pub Overflow);

#[derive(Clone, Debug)]
pub enum Test {
    Compare(char, Pick, Pick),
    Against(char, Pick, i64),
    Bit(Pick, i32),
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
}
