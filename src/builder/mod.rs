//! The core language: Rust calls that write a design.
//!
//! `draft` appends to the IR through a plain `&mut`, and `session` keeps the current draft in a
//! thread-local so that values can be `Copy` handles with operators. A faulty call records a
//! located error and carries on, so one build reports them all.

mod bit;
mod control;
mod debug;
mod draft;
mod dram;
mod fifo;
mod fold;
mod foreign;
mod frames;
mod functions;
mod memory;
mod num;
mod operators;
mod over;
mod port;
mod races;
pub(crate) mod reactive;
mod reduce;
mod register;
mod row;
pub(crate) mod session;
mod types;

pub use bit::{Bit, Part, Value, mux};
pub(crate) use bit::{count_parts, joined, parts_of};
pub use control::{When, once, parallel, repeat_until, repeat_while, state_machine, when, when_or};
pub use debug::{ensure, show};
pub(crate) use draft::{Draft, MAX_WORDS};
pub use dram::{Dram, dram_in, dram_in_out, dram_out};
pub use fifo::{Fifo, fifo};
pub use foreign::{BlackBox, black_box};
pub use frames::{Beat, FramesIn, FramesOut, Polled, frames_in, frames_out, polled};
pub(crate) use memory::MAX_ENTRIES;
pub use memory::{Shape, Sram, Subscript, Table, sram, table};
pub(crate) use memory::{checked_shape, checked_subscripts};
pub(crate) use num::tree;
pub use num::{Num, Operand, constant, sum};
pub use over::{Extent, Over, Tile, over};
pub(crate) use over::{counted, offset_by};
pub use port::{Input, Output, arg_in, arg_out, arg_output, input, output, stream_in, stream_out};
pub use reactive::{
    Cue, Names, Presence, Signal, Statement, Trap, emit, every, exit, halt, immediate, nothing, nth, pause,
    pre, present, react, sequence, signals, sustain, threads, trap, trap_handled, wait, wait_cases,
};
pub(crate) use reduce::check_associative;
pub use register::{Reg, reg};
pub(crate) use register::{lasting, local};
pub use row::{RowsIn, RowsOut, row_in, row_out, rows_in, rows_out};
pub use types::{Span, Type, fixed, integer, real, signed, unsigned};

pub use crate::ir::Schedule;
