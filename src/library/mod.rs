//! Sugar over the builder. Nothing here is known to the later stages.

mod combine;
mod complex;
mod copy;
mod fft;
mod lifo;
mod line_buffer;
mod rate;
mod regfile;
mod sides;
mod vector;
mod view;

pub use complex::{
    Complex, ComplexInput, ComplexOutput, complex, complex_input, complex_output, complex_vector_in,
};
pub use copy::{Position, Reader, Width, Writer, copy};
pub use fft::Fft;
pub use lifo::{Lifo, lifo};
pub use line_buffer::LineBuffer;
pub use rate::{downsample, hold, upsample};
pub use regfile::{RegFile, regfile, select};
pub use vector::{Vector, indexed, rows, vector, vector_in, vector_of};
pub use view::{Axis, Cut, Region, Tiled, View};
