//! One `copy` for everything that can be read or written.

use super::regfile::{RegFile, flat};
use crate::builder::session;
use crate::builder::{Input, Num, Operand, Output, Reg, Sram, Table, Value, over};
use crate::error::Error;

/// A place within a [`copy`].
#[derive(Clone, Debug)]
pub struct Position<'a> {
    shape: &'a [usize],
    indices: Vec<Num>,
}

impl Position<'_> {
    /// The index along each axis.
    pub fn indices(&self) -> Vec<Num> {
        self.indices.clone()
    }

    /// The place as one number, counting row by row.
    pub fn flat(&self) -> Num {
        flat(self.shape, &self.indices)
    }
}

/// Something that a [`copy`] can read.
pub trait Reader<T = Num> {
    /// The value at a place. A copy asks for each place once, in order.
    fn read_at(&self, position: &Position<'_>) -> T;

    /// The length of each axis, unless it gives as many values as are asked for.
    fn extent(&self) -> Option<Vec<usize>> {
        None
    }

    /// Whether every word can be read at the same moment.
    fn is_parallel(&self) -> bool {
        false
    }
}

/// Something that a [`copy`] can write.
pub trait Writer<T = Num> {
    /// Takes the value for a place. A copy gives each place once, in order.
    fn write_at(&self, position: &Position<'_>, value: T);

    /// The length of each axis, unless it takes as many values as it is given.
    fn extent(&self) -> Option<Vec<usize>> {
        None
    }

    /// Whether every word can be written at the same moment.
    fn is_parallel(&self) -> bool {
        false
    }
}

/// Copies every word, in a pipelined loop; or all at once, between registers and tables.
#[track_caller]
pub fn copy<T>(from: &(impl Reader<T> + ?Sized), to: &(impl Writer<T> + ?Sized)) {
    let back = session::mark();
    let shape = match (from.extent(), to.extent()) {
        (Some(from), Some(to)) if from != to => {
            return session::fail(Error::new(format!("a copy from size {from:?} does not fit size {to:?}")));
        }
        (Some(shape), _) | (_, Some(shape)) => shape,
        (None, None) => {
            let error = Error::new("neither side of this copy has a size");
            return session::fail(error.help("write the loop with `over(n).each(..)`"));
        }
    };
    visit(&shape, Vec::new(), from.is_parallel() && to.is_parallel(), &|position| {
        let value = from.read_at(position);
        back();
        to.write_at(position, value);
        back();
    });
}

fn visit(shape: &[usize], indices: Vec<Num>, unrolled: bool, body: &dyn Fn(&Position<'_>)) {
    let Some(&length) = shape.get(indices.len()) else { return body(&Position { shape, indices }) };
    let inner = |index: Num| visit(shape, [&indices[..], &[index]].concat(), unrolled, body);
    if unrolled { (0..length).for_each(|index| inner(index.num())) } else { over(length).each(inner) }
}

/// Reads and writes a memory by its own `at` and `write`.
macro_rules! memories {
    ($($memory:ty, parallel: $parallel:expr, $view:expr;)*) => {$(
        impl<T: Value<Wired = T> + Clone> Reader<T> for $memory {
            fn read_at(&self, position: &Position<'_>) -> T {
                $view(self).at(position.indices())
            }

            fn extent(&self) -> Option<Vec<usize>> {
                Some($view(self).shape())
            }

            fn is_parallel(&self) -> bool {
                $parallel
            }
        }

        impl<T: Value<Wired = T> + Clone> Writer<T> for $memory {
            fn write_at(&self, position: &Position<'_>, value: T) {
                $view(self).write(position.indices(), value);
            }

            fn extent(&self) -> Option<Vec<usize>> {
                Reader::extent(self)
            }

            fn is_parallel(&self) -> bool {
                $parallel
            }
        }
    )*};
}
memories! {
    Sram<T>, parallel: false, std::convert::identity;
    RegFile<T>, parallel: true, std::convert::identity;
    [Reg<T>], parallel: true, RegFile::of;
    Vec<Reg<T>>, parallel: true, RegFile::of;
}

impl Reader for Table {
    fn read_at(&self, position: &Position<'_>) -> Num {
        self.at(position.indices())
    }

    fn extent(&self) -> Option<Vec<usize>> {
        Some(self.shape())
    }

    fn is_parallel(&self) -> bool {
        true
    }
}

impl Reader for Input {
    fn read_at(&self, _: &Position<'_>) -> Num {
        self.read()
    }
}

impl Writer for Output {
    fn write_at(&self, _: &Position<'_>, value: Num) {
        self.write(value);
    }
}

/// A function from the place, counted row by row, to the value.
impl<T: Value, F: Fn(Num) -> T> Reader<T::Wired> for F {
    fn read_at(&self, position: &Position<'_>) -> T::Wired {
        self(position.flat()).wired()
    }
}

/// A function that takes the place, counted row by row, and the value.
impl<T, F: Fn(Num, T)> Writer<T> for F {
    fn write_at(&self, position: &Position<'_>, value: T) {
        self(position.flat(), value);
    }
}
