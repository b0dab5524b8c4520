//! Takes integers; gives an 8 or 16-bit PNG image: RGB if a row is width × 3, and otherwise grey.

use std::io::{BufWriter, Write};

use png::{BitDepth, ColorType, Compression, Encoder};

use super::spool::Spool;
use super::{Encoding, Layout, Sink, exact_steps};
use crate::data::{Cause, Staged};
use crate::fixed::Fixed;

#[derive(Clone, Copy)]
pub(super) struct Pixels {
    width: usize,
    colour: ColorType,
    depth: BitDepth,
}

impl Pixels {
    pub(super) fn choose(layout: &Layout) -> Result<Self, &'static str> {
        let mut depths = [BitDepth::Eight, BitDepth::Sixteen].into_iter();
        let depth = depths.find(|&depth| layout.fits(false, depth as u32, 0));
        let (width, colour) = match layout.row[..] {
            [width, 3] => (width, ColorType::Rgb),
            _ => (layout.columns(), ColorType::Grayscale),
        };
        Ok(Self { width, colour, depth: depth.ok_or("PNG holds integers from 0 to 65535")? })
    }
}

impl Encoding for Pixels {
    fn start(&self, staged: &Staged, _layout: &Layout) -> Result<Box<dyn Sink>, Cause> {
        Ok(Box::new(Image { pixels: *self, spool: Spool::new(staged)? }))
    }
}

struct Image {
    pixels: Pixels,
    spool: Spool,
}

impl Sink for Image {
    fn push(&mut self, value: &Fixed) -> Result<(), Cause> {
        match self.pixels.depth {
            BitDepth::Sixteen => self.spool.push(&exact_steps::<u16>(value, 0)?.to_be_bytes())?,
            _ => self.spool.push(&[exact_steps(value, 0)?])?,
        }
        Ok(())
    }

    fn finish(self: Box<Self>, rows: u64) -> Result<(), Cause> {
        if rows == 0 {
            return Err("there are no values, and an image needs at least one row".into());
        }
        let (mut body, output) = self.spool.finish()?;
        let mut output = BufWriter::new(output);
        let mut encoder = Encoder::new(&mut output, self.pixels.width.try_into()?, rows.try_into()?);
        encoder.set_color(self.pixels.colour);
        encoder.set_depth(self.pixels.depth);
        encoder.set_compression(Compression::Fast);
        let mut image = encoder.write_header()?;
        let mut stream = image.stream_writer()?;
        std::io::copy(&mut body, &mut stream)?;
        stream.finish()?;
        image.finish()?;
        Ok(output.flush()?)
    }
}
