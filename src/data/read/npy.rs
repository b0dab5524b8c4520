//! Takes a NumPy `.npy` file; gives its values in row-major order, however they are stored.
//! A complex value gives its real part and then its imaginary part.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::scalar::{Kind, Scalar};
use super::{Array, require_length};
use crate::data::Cause;
use crate::fixed::Fixed;

const BLOCK_BYTES: usize = 4 << 20;
const NOT_NUMBERS: &str = "save an array of integers, booleans, or floats of up to 64 bits";

pub(super) fn open(file: File) -> Result<Array, Cause> {
    let mut input = BufReader::new(file);
    check_header(input.fill_buf()?)?;
    let header = NpyHeader::from_reader(&mut input)?;
    let dtype = header.dtype();
    let (scalar, parts) =
        element(&dtype).ok_or_else(|| format!("the type {} cannot be read; {NOT_NUMBERS}", dtype.descr()))?;
    let start = input.stream_position()?;
    let item_size = scalar.size() * parts;
    require_length(input.get_ref(), u128::from(start) + u128::from(header.len()) * item_size as u128)?;

    let shape = header.shape().iter().map(|&axis| axis.try_into()).collect::<Result<Vec<usize>, _>>()?;
    let (&rows, trailing) = shape.split_first().unwrap_or((&1, &[]));
    // An array in C order is stored just as a single column in Fortran order is.
    let (height, across) = match header.order() {
        Order::C => (header.len().try_into()?, Vec::new()),
        Order::Fortran => (rows, trailing.to_vec()),
    };
    let block = Vec::new();
    let values = Values { input, start, scalar, item_size, height, across, next_row: 0, block, at: 0 };
    Ok(Array {
        rows: rows as u64,
        columns: trailing.iter().product::<usize>().saturating_mul(parts),
        row: Some([trailing, &[parts]].concat()),
        is_flat: parts == 1 && shape.iter().filter(|&&axis| axis > 1).count() <= 1,
        sample_rate: None,
        values: Box::new(values),
    })
}

/// Refuses what `npyz` takes on trust: the header's length, its nesting and the size of its shape.
fn check_header(start: &[u8]) -> Result<(), Cause> {
    let (length, rest) = match start.strip_prefix(b"\x93NUMPY").ok_or("this is not an NPY file")? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [_, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        rest => (u32::MAX, rest),
    };
    let text = rest.get(..length as usize).ok_or("the header is cut short or too long")?;
    let text = String::from_utf8_lossy(text);
    if text.contains('[') || text.matches(['(', '{']).count() > 2 {
        return Err(format!("an array of records or dates cannot be read; {NOT_NUMBERS}").into());
    }
    let shape = text.split(['(', ')']).nth(1).unwrap_or_default();
    let mut axes = shape.split(',').map(str::trim).filter(|axis| !axis.is_empty());
    let size = axes.try_fold(1u64, |size, axis| size.checked_mul(axis.parse::<u64>().ok()?.max(1)));
    size.map(drop).ok_or_else(|| format!("no array has the shape ({shape})").into())
}

/// How each part of an item is stored, and how many parts it has.
fn element(dtype: &DType) -> Option<(Scalar, usize)> {
    let DType::Plain(plain) = dtype else { return None };
    let (kind, parts) = match plain.type_char() {
        TypeChar::Int => (Kind::Signed, 1),
        TypeChar::Uint | TypeChar::Bool => (Kind::Unsigned, 1),
        TypeChar::Float => (Kind::Float, 1),
        TypeChar::Complex => (Kind::Float, 2),
        _ => return None,
    };
    Some((Scalar::new(kind, plain.num_bytes()? / parts, plain.endianness() == Endianness::Big)?, parts))
}

/// An array stored column by column, and read a block of rows at a time.
struct Values {
    input: BufReader<File>,
    start: u64,
    scalar: Scalar,
    item_size: usize,
    /// The items in a column.
    height: usize,
    /// The axes that number the columns. The first varies fastest in the file.
    across: Vec<usize>,
    next_row: usize,
    block: Vec<u8>,
    at: usize,
}

impl Values {
    #[cold]
    fn read_block(&mut self) -> io::Result<()> {
        let (size, columns) = (self.item_size, self.across.iter().product::<usize>());
        let rows = (BLOCK_BYTES / (columns * size)).clamp(1, self.height - self.next_row);
        self.block.resize(rows * columns * size, 0);
        self.input.seek(io::SeekFrom::Start(self.start + (self.next_row * size) as u64))?;
        (self.next_row, self.at) = (self.next_row + rows, 0);
        if columns == 1 {
            return self.input.read_exact(&mut self.block);
        }
        let mut piece = vec![0; rows * size];
        for stored in 0..columns {
            self.input.read_exact(&mut piece)?;
            self.input.seek_relative(((self.height - rows) * size) as i64)?;
            let column = self.row_major(stored);
            for (row, item) in piece.chunks_exact(size).enumerate() {
                self.block[(row * columns + column) * size..][..size].copy_from_slice(item);
            }
        }
        Ok(())
    }

    /// Where the `stored`-th column of the file stands in a row.
    fn row_major(&self, stored: usize) -> usize {
        let step = |(column, rest), axis| (column * axis + rest % axis, rest / axis);
        self.across.iter().copied().fold((0, stored), step).0
    }
}

impl Iterator for Values {
    type Item = Result<Fixed, Cause>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.at == self.block.len() {
            if self.next_row == self.height {
                return None;
            }
            if let Err(error) = self.read_block() {
                return Some(Err(error.into()));
            }
        }
        let value = self.scalar.decode(&self.block[self.at..], 0);
        self.at += self.scalar.size();
        Some(value)
    }
}
