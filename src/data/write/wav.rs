//! Takes values; gives a WAV file with a channel per column, in the smallest exact PCM or else in floats.

use std::fs::File;
use std::io::BufWriter;

use hound::{SampleFormat, WavSpec, WavWriter};

use super::{Encoding, Layout, Sink, exact_float, exact_steps};
use crate::data::{Cause, Staged};
use crate::fixed::Fixed;

const DEFAULT_SAMPLE_RATE: u32 = 48_000;
/// The file's length, with its header, has to fit in 32 bits.
const MOST_BYTES: u32 = u32::MAX - 128;

pub(super) fn choose(layout: &Layout) -> Result<WavSpec, &'static str> {
    let pcm = [16u16, 24, 32].into_iter().find(|&bits| layout.fits(true, bits.into(), i32::from(bits) - 1));
    let (sample_format, bits_per_sample) = match pcm {
        Some(bits) => (SampleFormat::Int, bits),
        None if layout.fits_float(f32::MANTISSA_DIGITS, f32::MIN_EXP, f32::MAX_EXP) => {
            (SampleFormat::Float, 32)
        }
        None => return Err("WAV holds [-1, 1) at up to 31 fraction bits, or floats of 24 significant bits"),
    };
    let sample_rate = layout.sample_rate.unwrap_or(DEFAULT_SAMPLE_RATE);
    let frame_size = u16::try_from(layout.columns().saturating_mul(usize::from(bits_per_sample / 8)));
    if !matches!(frame_size.ok().and_then(|size| sample_rate.checked_mul(size.into())), Some(1..)) {
        return Err("WAV holds under 64 KiB a row, and from 1 row to 4 GiB a second");
    }
    Ok(WavSpec { channels: layout.columns() as u16, sample_rate, bits_per_sample, sample_format })
}

impl Encoding for WavSpec {
    fn start(&self, staged: &Staged, _layout: &Layout) -> Result<Box<dyn Sink>, Cause> {
        Ok(Box::new(WavWriter::create(staged.path(), *self)?))
    }
}

impl Sink for WavWriter<BufWriter<File>> {
    fn push(&mut self, value: &Fixed) -> Result<(), Cause> {
        let WavSpec { sample_format, bits_per_sample: bits, .. } = self.spec();
        if self.len() >= MOST_BYTES / u32::from(bits / 8) {
            return Err("a WAV file holds at most 4 GiB; use .npy".into());
        }
        match sample_format {
            SampleFormat::Int => self.write_sample(exact_steps::<i32>(value, i32::from(bits) - 1)?)?,
            SampleFormat::Float => self.write_sample(exact_float(value, value.to_f64() as f32)?)?,
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _rows: u64) -> Result<(), Cause> {
        Ok(self.finalize()?)
    }
}
