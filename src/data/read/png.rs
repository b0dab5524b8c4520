//! Takes a PNG file; gives its grey or red, green and blue levels as integers, a row per line of pixels.

use std::fs::File;
use std::io::BufReader;

use png::{Decoder, DecodingError, Transformations};

use super::Array;
use super::scalar::{Kind, Scalar};
use crate::data::Cause;
use crate::fixed::Fixed;

/// Deflate cannot shrink anything by more than this.
const BEST_COMPRESSION: u128 = 1032;

pub(super) fn open(file: File) -> Result<Array, Cause> {
    let file_size = u128::from(file.metadata()?.len());
    let mut decoder = Decoder::new(BufReader::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    let info = decoder.read_header_info().map_err(damaged)?;
    let (width, height) = info.size();
    let bits = u128::from(width) * u128::from(height) * info.bits_per_pixel() as u128;
    if bits / 8 > file_size * BEST_COMPRESSION {
        return Err(format!("the file is cut short: it cannot hold {width} × {height} pixels").into());
    }
    let mut image = decoder.read_info().map_err(damaged)?;
    let mut pixels = Vec::new();
    // An interlaced image has no complete row until its last pass.
    if image.info().interlaced {
        pixels.resize(image.output_buffer_size().ok_or("the image is too large")?, 0);
        image.next_frame(&mut pixels).map_err(damaged)?;
    }
    let (colour, depth) = image.output_color_type();
    let scalar = Scalar::new(Kind::Unsigned, depth as usize / 8, true).ok_or("unknown bit depth")?;
    let (stored, channels) = (colour.samples(), if colour.samples() < 3 { 1 } else { 3 });
    Ok(Array {
        rows: height.into(),
        columns: width as usize * channels,
        row: None,
        is_flat: channels == 1 && (width == 1 || height == 1),
        sample_rate: None,
        values: Box::new(Levels { image, scalar, stored, channels, pixels, taken: 0 }),
    })
}

fn damaged(error: DecodingError) -> Cause {
    format!("this is not a complete PNG image: {error}").into()
}

struct Levels {
    image: png::Reader<BufReader<File>>,
    scalar: Scalar,
    /// The samples in a pixel, with alpha.
    stored: usize,
    /// The samples in a pixel, without alpha.
    channels: usize,
    pixels: Vec<u8>,
    /// The levels of `pixels` already given.
    taken: usize,
}

impl Iterator for Levels {
    type Item = Result<Fixed, Cause>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut sample = self.taken / self.channels * self.stored + self.taken % self.channels;
        if sample * self.scalar.size() == self.pixels.len() {
            if self.image.info().interlaced {
                return None;
            }
            match self.image.next_row().transpose()? {
                Ok(row) => row.data().clone_into(&mut self.pixels),
                Err(error) => return Some(Err(damaged(error))),
            }
            (sample, self.taken) = (0, 0);
        }
        self.taken += 1;
        Some(self.scalar.decode(&self.pixels[sample * self.scalar.size()..], 0))
    }
}
