//! Sugar over the builder. Nothing here is known to the later stages.

mod copy;
mod regfile;

pub use copy::{Position, Reader, Writer, copy};
pub use regfile::{RegFile, regfile, select};
