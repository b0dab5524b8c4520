//! Each kind of memory, port and closure as a side of a `copy`.

use super::copy::{Position, Reader, Width, Writer};
use super::regfile::RegFile;
use crate::builder::{Dram, Fifo, Input, Num, Output, Reg, Sram, Table, Value};

/// The bits of the bus that a copy is sized for.
const BUS_BITS: usize = 512;

/// Reads and writes a memory by its own `at` and `write`.
macro_rules! memories {
    ($($memory:ty, $width:ident, $view:expr, $overwrite:expr;)*) => {$(
        impl<T: Value<Wired = T> + Clone> Reader<T> for $memory {
            fn read_at(&self, position: &Position<'_>) -> T {
                $view(self).at(position.indices())
            }

            fn extent(&self) -> Option<Vec<usize>> {
                Some($view(self).shape())
            }

            fn width(&self) -> Width {
                Width::$width
            }
        }

        impl<T: Value<Wired = T> + Clone> Writer<T> for $memory {
            fn write_at(&self, position: &Position<'_>, value: T) {
                $view(self).write(position.indices(), value);
            }

            fn extent(&self) -> Option<Vec<usize>> {
                Reader::extent(self)
            }

            fn width(&self) -> Width {
                Width::$width
            }

            fn overwrite(&self, fill: &dyn Fn()) {
                $overwrite(self, fill);
            }
        }
    )*};
}
memories! {
    Sram<T>, Banks, std::convert::identity, |sram: &Sram<T>, fill| Sram::overwrite(*sram, fill);
    RegFile<T>, All, std::convert::identity, just;
    [Reg<T>], All, RegFile::of, just;
    Vec<Reg<T>>, All, RegFile::of, just;
}

fn just<M: ?Sized>(_: &M, fill: &dyn Fn()) {
    fill();
}

impl Reader for Dram {
    fn read_at(&self, position: &Position<'_>) -> Num {
        self.at(position.indices())
    }

    fn extent(&self) -> Option<Vec<usize>> {
        Some(self.shape())
    }

    fn width(&self) -> Width {
        let bits = self.declared_bits().unwrap_or(8).max(8).next_power_of_two();
        Width::Bus((BUS_BITS / bits as usize).max(1))
    }
}

impl Writer for Dram {
    fn write_at(&self, position: &Position<'_>, value: Num) {
        self.write(position.indices(), value);
    }

    fn extent(&self) -> Option<Vec<usize>> {
        Some(self.shape())
    }

    fn width(&self) -> Width {
        Reader::width(self)
    }
}

impl<T: Value<Wired = T>> Reader<T> for Fifo<T> {
    fn read_at(&self, _: &Position<'_>) -> T {
        self.pop()
    }
}

impl<T: Value<Wired = T>> Writer<T> for Fifo<T> {
    fn write_at(&self, _: &Position<'_>, value: T) {
        self.push(value);
    }
}

impl Reader for Table {
    fn read_at(&self, position: &Position<'_>) -> Num {
        self.at(position.indices())
    }

    fn extent(&self) -> Option<Vec<usize>> {
        Some(self.shape())
    }

    fn width(&self) -> Width {
        Width::All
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
