//! The starts of a chain: functions, values, memories, streams and arrays.

use std::rc::Rc;

use super::Vector;
use super::lengths::{count, known};
use super::stage::{Order, Stage};
use crate::builder::{Fifo, Input, Num, Operand, Type, Value, constant, dram_in, session};
use crate::error::Error;
use crate::library::{Position, Reader, select};

/// The vector whose i-th element is `element(i)`.
#[track_caller]
pub fn indexed<'a, T: 'a>(len: impl Operand, element: impl Fn(Num) -> T + 'a) -> Vector<'a, T> {
    let (len, most) = bounded(len);
    Vector::new(len, most, move |place| element(place.index))
}

/// These values. They are all at hand, so consuming them makes no loop.
#[track_caller]
pub fn vector_of<'a, T: Value<Wired: 'a>>(values: impl IntoIterator<Item = T>) -> Vector<'a, T::Wired> {
    session::note_line();
    let values: Vec<T::Wired> = values.into_iter().map(Value::wired).collect();
    let vector = Vector::new(constant(values.len()), values.len(), move |place| match values.is_empty() {
        true => super::zero::<T>(),
        false => select(place.index, &values),
    });
    Vector { is_unrolled: true, ..vector }
}

/// The words of a memory, or of a tile, that has one axis.
#[track_caller]
pub fn vector<'a, T: Value<Wired = T> + 'a>(from: impl Reader<T> + 'a) -> Vector<'a, T> {
    let (shape, lengths) = measure(&from, 1);
    line(Rc::new(from), shape, None, lengths[0])
}

/// The rows of a memory, or of a tile, that has two axes.
#[track_caller]
pub fn rows<'a, T: Value<Wired = T> + 'a>(from: impl Reader<T> + 'a) -> Vector<'a, Vector<'a, T>> {
    let ((shape, lengths), from) = (measure(&from, 2), Rc::new(from));
    Vector::new(lengths[0], shape[0], move |place| {
        line(from.clone(), shape.clone(), Some(place.index), lengths[1])
    })
}

/// Declares an input array of run-time length, which is at most `max_len`, and gives its words.
#[track_caller]
pub fn vector_in<'a>(name: &str, max_len: usize, ty: impl Into<Type>) -> Vector<'a> {
    let array = dram_in(name, max_len, ty);
    line(Rc::new(array), vec![max_len], None, array.length())
}

impl Input {
    /// The next `len` values. The loop that consumes the vector takes them all, used or not.
    #[track_caller]
    pub fn vector<'a>(self, len: impl Operand) -> Vector<'a> {
        streamed(len, move || self.read())
    }
}

impl<T: Value<Wired = T>> Fifo<T> {
    /// The next `len` values. The loop that consumes the vector pops them all, used or not.
    #[track_caller]
    pub fn vector<'a>(self, len: impl Operand) -> Vector<'a, T>
    where
        T: 'a,
    {
        streamed(len, move || self.pop())
    }
}

/// The vector of what `len` calls of `next` give.
#[track_caller]
pub(in crate::library) fn streamed<'a, T: Value<Wired = T> + 'a>(
    len: impl Operand,
    next: impl Fn() -> T + 'a,
) -> Vector<'a, T> {
    let (back, (len, most)) = (session::mark(), bounded(len));
    let read = Stage::of(len, Order::Stream, move |_| {
        back();
        next()
    });
    read.vector(most)
}

/// The words along a memory's last axis.
fn line<'a, T: Value<Wired = T> + 'a>(
    from: Rc<impl Reader<T> + 'a>,
    shape: Vec<usize>,
    row: Option<Num>,
    len: Num,
) -> Vector<'a, T> {
    let (back, most) = (session::mark(), shape[shape.len() - 1]);
    let read = Stage::of(len, Order::Any, move |place| {
        back();
        from.read_at(&Position::new(&shape, row.into_iter().chain([place.index]).collect()))
    });
    read.vector(most)
}

/// The size of a memory that must have this many axes, and how much of each is in use.
#[track_caller]
fn measure<T>(from: &impl Reader<T>, axes: usize) -> (Vec<usize>, Vec<Num>) {
    session::note_line();
    let error = match from.extent() {
        Some(shape) if shape.len() == axes => {
            let lengths = from.lengths().unwrap_or_else(|| shape.iter().map(Operand::num).collect());
            return (shape, lengths);
        }
        Some(shape) => {
            Error::new(format!("this memory is of size {shape:?}, which is not {axes}-dimensional"))
                .help("use `vector` for one axis and `rows` for two, or take a `tile`")
        }
        None => Error::new("this has no size").help("use `stream.vector(len)` or `indexed(len, |i| ..)`"),
    };
    session::fail(error);
    (vec![0; axes], vec![constant(0); axes])
}

/// A length, and the greatest that it can be.
#[track_caller]
fn bounded(len: impl Operand) -> (Num, usize) {
    let len = count(len);
    let most = known(len).or_else(|| {
        let range = len.range();
        range.max().to_i64().filter(|_| range.frac() <= 0)?.try_into().ok()
    });
    if most.is_none() {
        session::fail(Error::new("a vector's length must be a whole number below 2^63"));
    }
    (len, most.unwrap_or(0))
}
