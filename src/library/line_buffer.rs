//! Windows over an image that arrives row by row.

use crate::builder::{Num, session};

/// The pixels that came before `pixel`, in an image `width` wide. Each row in use is one block RAM.
/// Before the first pixel all are 0, and the pixel left of a row's first is the last of the row above.
#[derive(Clone, Copy, Debug)]
pub struct LineBuffer {
    pixel: Num,
    width: usize,
}

impl LineBuffer {
    /// A buffer that takes in `pixel` each time that is computed.
    pub fn new(pixel: Num, width: usize) -> Self {
        Self { pixel, width }
    }

    /// The pixel this many rows up and columns left of the newest.
    #[track_caller]
    pub fn at(self, up: usize, left: usize) -> Num {
        self.pixel.delay(up.saturating_mul(self.width).saturating_add(left))
    }

    /// The window whose bottom right pixel is the newest, as rows from the top.
    #[track_caller]
    pub fn window<const ROWS: usize, const COLUMNS: usize>(self) -> [[Num; COLUMNS]; ROWS] {
        session::note_line();
        std::array::from_fn(|row| std::array::from_fn(|column| self.at(ROWS - 1 - row, COLUMNS - 1 - column)))
    }
}
