//! Sugar over the builder. Nothing here is known to the later stages.

mod combine;
mod copy;
mod lifo;
mod line_buffer;
mod regfile;
mod sides;
mod view;

pub use copy::{Position, Reader, Width, Writer, copy};
pub use lifo::{Lifo, lifo};
pub use line_buffer::LineBuffer;
pub use regfile::{RegFile, regfile, select};
pub use view::{Axis, Cut, Region, Tiled, View};
