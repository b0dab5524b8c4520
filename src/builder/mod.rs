//! The core language: Rust calls that write a design.
//!
//! `draft` appends to the IR through a plain `&mut`, and `session` keeps the current draft in a
//! thread-local so that values can be `Copy` handles with operators. A faulty call records a
//! located error and carries on, so one build reports them all.

mod bit;
mod control;
mod draft;
mod fold;
mod memory;
mod num;
mod operators;
mod port;
mod register;
pub(crate) mod session;
mod types;

pub use bit::{Bit, Value, mux};
pub use control::{Extent, Over, When, once, over, when};
pub use memory::{Shape, Sram, Subscript, Table, sram, table};
pub(crate) use memory::{checked_shape, checked_subscripts};
pub use num::{Num, Operand, constant, sum};
pub use port::{Input, Output, arg_in, arg_out, arg_output, input, output, stream_in, stream_out};
pub use register::{Reg, reg};
pub use types::{Span, Type, fixed, integer, signed, unsigned};
