//! Takes values; gives a NumPy array of `int64`, `uint64` or `float64`: the first that is exact. Complex
//! values are `complex128`.

use npyz::{DType, WriteOptions, WriterBuilder};

use super::spool::Spool;
use super::{Encoding, Layout, Sink, exact_float, exact_steps};
use crate::data::{Cause, Staged};
use crate::fixed::Fixed;

#[derive(Clone, Copy)]
pub(super) enum Element {
    Int64,
    Uint64,
    Float64,
    Complex128,
}

impl Element {
    pub(super) fn choose(layout: &Layout) -> Result<Self, &'static str> {
        let fits_float = layout.fits_float(f64::MANTISSA_DIGITS, f64::MIN_EXP, f64::MAX_EXP);
        if layout.is_complex && fits_float {
            Ok(Self::Complex128)
        } else if layout.fits(true, 64, 0) {
            Ok(Self::Int64)
        } else if layout.fits(false, 64, 0) {
            Ok(Self::Uint64)
        } else if fits_float {
            Ok(Self::Float64)
        } else {
            Err("NPY holds 64-bit integers, or floats of 53 significant bits")
        }
    }
}

impl Encoding for Element {
    fn start(&self, staged: &Staged, layout: &Layout) -> Result<Box<dyn Sink>, Cause> {
        let axes = layout.row.len() - usize::from(matches!(self, Self::Complex128));
        Ok(Box::new(Array { element: *self, row: layout.row[..axes].to_vec(), spool: Spool::new(staged)? }))
    }
}

struct Array {
    element: Element,
    row: Vec<usize>,
    spool: Spool,
}

impl Sink for Array {
    fn push(&mut self, value: &Fixed) -> Result<(), Cause> {
        let bytes = match self.element {
            Element::Int64 => exact_steps::<i64>(value, 0)?.to_le_bytes(),
            Element::Uint64 => exact_steps::<u64>(value, 0)?.to_le_bytes(),
            Element::Float64 | Element::Complex128 => exact_float(value, value.to_f64())?.to_le_bytes(),
        };
        Ok(self.spool.push(&bytes)?)
    }

    fn finish(self: Box<Self>, rows: u64) -> Result<(), Cause> {
        let descr = match self.element {
            Element::Int64 => "<i8",
            Element::Uint64 => "<u8",
            Element::Float64 => "<f8",
            Element::Complex128 => "<c16",
        };
        let shape: Vec<u64> = std::iter::once(rows).chain(self.row.iter().map(|&axis| axis as u64)).collect();
        let (mut body, output) = self.spool.finish()?;
        let header = WriteOptions::new_header_only().dtype(DType::Plain(descr.parse()?)).shape(&shape);
        std::io::copy(&mut body, &mut header.writer(output).write_header_only()?)?;
        Ok(())
    }
}
