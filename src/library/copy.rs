//! One `copy` for everything that can be read or written.

use super::regfile::flat;
use crate::builder::session;
use crate::builder::{Num, Operand, over};
use crate::error::Error;

/// A place within a [`copy`].
#[derive(Clone, Debug)]
pub struct Position<'a> {
    shape: &'a [usize],
    indices: Vec<Num>,
}

impl<'a> Position<'a> {
    pub(super) fn new(shape: &'a [usize], indices: Vec<Num>) -> Self {
        Self { shape, indices }
    }

    /// The index along each axis.
    pub fn indices(&self) -> Vec<Num> {
        self.indices.clone()
    }

    /// The place as one number, counting row by row.
    pub fn flat(&self) -> Num {
        flat(self.shape, &self.indices)
    }
}

/// How many words one side of a [`copy`] moves in a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// One.
    One,
    /// One, or several if the other side is a bus.
    Banks,
    /// A bus, which moves up to this many.
    Bus(usize),
    /// Every word at once.
    All,
    /// As many as the user asked for.
    Lanes(usize),
}

/// The lanes of a copy between a bus and a memory on the chip, unless the user says otherwise.
const DEFAULT_LANES: usize = 8;

/// The lanes of a copy, or `None` if it needs no loop.
fn lanes(from: Width, to: Width) -> Option<usize> {
    Some(match (from, to) {
        (Width::Lanes(lanes), _) | (_, Width::Lanes(lanes)) => lanes,
        (Width::All, Width::All) => return None,
        (Width::Bus(from), Width::Bus(to)) => from.min(to),
        (Width::Bus(words), Width::Banks | Width::All) | (Width::Banks | Width::All, Width::Bus(words)) => {
            words.min(DEFAULT_LANES)
        }
        _ => 1,
    })
}

/// Something that a [`copy`] can read.
pub trait Reader<T = Num> {
    /// The value at a place. A copy asks for each place once, in order.
    fn read_at(&self, position: &Position<'_>) -> T;

    /// The length of each axis, unless it gives as many values as are asked for.
    fn extent(&self) -> Option<Vec<usize>> {
        None
    }

    /// How much of each axis is in use, if that may be less than all of it.
    fn lengths(&self) -> Option<Vec<Num>> {
        None
    }

    /// How many words it can give at once.
    fn width(&self) -> Width {
        Width::One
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

    /// How much of each axis is in use, if that may be less than all of it.
    fn lengths(&self) -> Option<Vec<Num>> {
        None
    }

    /// How many words it can take at once.
    fn width(&self) -> Width {
        Width::One
    }

    /// Runs `fill`, which writes every word.
    fn overwrite(&self, fill: &dyn Fn()) {
        fill();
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
    let ragged = from.lengths().or_else(|| to.lengths());
    let walk = Walk {
        lengths: ragged.clone().unwrap_or_else(|| shape.iter().map(Operand::num).collect()),
        lanes: lanes(from.width(), to.width()),
        shape: &shape,
    };
    let fill = || {
        walk.visit(Vec::new(), &|position| {
            let value = from.read_at(position);
            back();
            to.write_at(position, value);
            back();
        });
    };
    if ragged.is_some() { fill() } else { to.overwrite(&fill) }
}

struct Walk<'a> {
    shape: &'a [usize],
    lengths: Vec<Num>,
    lanes: Option<usize>,
}

impl Walk<'_> {
    fn visit(&self, indices: Vec<Num>, body: &dyn Fn(&Position<'_>)) {
        let axis = indices.len();
        let Some(&length) = self.lengths.get(axis) else {
            return body(&Position { shape: self.shape, indices });
        };
        let inner = |index: Num| self.visit([&indices[..], &[index]].concat(), body);
        match self.lanes {
            None => (0..self.shape[axis]).for_each(|index| inner(index.num())),
            Some(lanes) if axis + 1 == self.shape.len() => {
                over(length).par(lanes.min(self.shape[axis].max(1))).each(inner)
            }
            Some(_) => over(length).each(inner),
        }
    }
}
