//! Tiles of a memory, as sides of a `copy`.

use std::ops::{Range, RangeFull};

use super::copy::{Position, Reader, Width, Writer, copy};
use crate::builder::{Dram, Num, Operand, Sram, Table, Tile, Value, offset_by, session};
use crate::error::Error;

/// What a view takes of one axis.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// All of it.
    Whole,
    /// A run of indices.
    Tile(Tile),
    /// One index, so the view has no such axis.
    At(Num),
}

/// `..`, a range of Rust integers, a [`Tile`] or one index.
pub trait Axis {
    /// What it takes of the axis.
    #[track_caller]
    fn cut(self) -> Cut;
}

impl Axis for RangeFull {
    fn cut(self) -> Cut {
        Cut::Whole
    }
}

impl Axis for Range<usize> {
    fn cut(self) -> Cut {
        Cut::Tile(Tile::new(self.start, self.len()))
    }
}

impl Axis for Tile {
    fn cut(self) -> Cut {
        Cut::Tile(self)
    }
}

impl Axis for Cut {
    fn cut(self) -> Cut {
        self
    }
}

impl<T: Operand> Axis for T {
    fn cut(self) -> Cut {
        Cut::At(self.num())
    }
}

/// An [`Axis`], or a tuple or an array with one for each axis of a memory.
pub trait Region {
    /// The cuts, outermost first.
    #[track_caller]
    fn cuts(self) -> Vec<Cut>;
}

impl<A: Axis> Region for A {
    fn cuts(self) -> Vec<Cut> {
        vec![self.cut()]
    }
}

impl<A: Axis, B: Axis> Region for (A, B) {
    fn cuts(self) -> Vec<Cut> {
        vec![self.0.cut(), self.1.cut()]
    }
}

impl<A: Axis, B: Axis, C: Axis> Region for (A, B, C) {
    fn cuts(self) -> Vec<Cut> {
        vec![self.0.cut(), self.1.cut(), self.2.cut()]
    }
}

impl Region for Vec<Cut> {
    fn cuts(self) -> Vec<Cut> {
        self
    }
}

impl<A: Axis, const N: usize> Region for [A; N] {
    fn cuts(self) -> Vec<Cut> {
        self.into_iter().map(Axis::cut).collect()
    }
}

/// Part of a memory, to copy from or to.
#[derive(Clone, Debug)]
pub struct View<M> {
    memory: M,
    shape: Vec<usize>,
    /// With no `Whole` among them.
    cuts: Vec<Cut>,
    lanes: Option<usize>,
}

/// A memory that has tiles.
pub trait Tiled: Copy {
    /// The length of each axis.
    #[track_caller]
    fn axes(self) -> Vec<usize>;

    /// A part of the memory: `a.tile(part)`, `a.tile((row, ..))`, `a.tile((rows, 8..16))`.
    #[track_caller]
    fn tile(self, region: impl Region) -> View<Self> {
        View::new(self, region.cuts())
    }

    /// All of the memory, copied `lanes` words a cycle.
    #[track_caller]
    fn par(self, lanes: usize) -> View<Self> {
        View::new(self, vec![Cut::Whole; self.axes().len()]).par(lanes)
    }
}

impl Tiled for Dram {
    fn axes(self) -> Vec<usize> {
        self.shape()
    }
}

impl Tiled for Table {
    fn axes(self) -> Vec<usize> {
        self.shape()
    }
}

impl<T: Value<Wired = T>> Tiled for Sram<T> {
    fn axes(self) -> Vec<usize> {
        self.shape()
    }
}

impl<M: Tiled> View<M> {
    #[track_caller]
    fn new(memory: M, mut cuts: Vec<Cut>) -> Self {
        let shape = memory.axes();
        if cuts.len() != shape.len() {
            let error =
                Error::new(format!("the memory has {} axes, but the tile has {}", shape.len(), cuts.len()));
            session::fail(error.help("give a tuple with `..`, a range, a tile or an index for each axis"));
            cuts = vec![Cut::Whole; shape.len()];
        }
        for (cut, &length) in cuts.iter_mut().zip(&shape).filter(|(cut, _)| matches!(cut, Cut::Whole)) {
            *cut = Cut::Tile(Tile::new(0, length));
        }
        Self { memory, shape, cuts, lanes: None }
    }

    /// Copies `lanes` words a cycle.
    #[must_use]
    pub fn par(self, lanes: usize) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    fn tiles(&self) -> impl Iterator<Item = Tile> + '_ {
        self.cuts.iter().filter_map(|cut| if let Cut::Tile(tile) = cut { Some(*tile) } else { None })
    }

    fn sizes(&self) -> Option<Vec<usize>> {
        Some(self.tiles().map(|tile| tile.size).collect())
    }

    fn ragged_lengths(&self) -> Option<Vec<Num>> {
        let is_full = |tile: Tile| tile.len.value().is_some_and(|len| len == tile.size as i64);
        (!self.tiles().all(is_full)).then(|| self.tiles().map(|tile| tile.len).collect())
    }

    /// A place of the view, as a place of the memory.
    fn within(&self, position: &Position<'_>) -> Position<'_> {
        let mut offsets = position.indices().into_iter();
        let index = |cut: &Cut| match *cut {
            Cut::At(index) => Some(index),
            Cut::Tile(tile) => Some(offset_by(tile.start, offsets.next()?)),
            Cut::Whole => offsets.next(),
        };
        Position::new(&self.shape, self.cuts.iter().filter_map(index).collect())
    }

    fn width_over(&self, memory: Width) -> Width {
        // A ragged tile needs a loop, even over a table.
        self.lanes.map_or(if memory == Width::All { Width::Banks } else { memory }, Width::Lanes)
    }
}

impl<T, M: Tiled + Reader<T>> Reader<T> for View<M> {
    fn read_at(&self, position: &Position<'_>) -> T {
        self.memory.read_at(&self.within(position))
    }

    fn extent(&self) -> Option<Vec<usize>> {
        self.sizes()
    }

    fn lengths(&self) -> Option<Vec<Num>> {
        self.ragged_lengths()
    }

    fn width(&self) -> Width {
        self.width_over(self.memory.width())
    }
}

impl<T, M: Tiled + Writer<T>> Writer<T> for View<M> {
    fn write_at(&self, position: &Position<'_>, value: T) {
        self.memory.write_at(&self.within(position), value);
    }

    fn extent(&self) -> Option<Vec<usize>> {
        self.sizes()
    }

    fn lengths(&self) -> Option<Vec<Num>> {
        self.ragged_lengths()
    }

    fn width(&self) -> Width {
        self.width_over(self.memory.width())
    }
}

impl<T: Value<Wired = T> + Clone> Sram<T> {
    /// Copies `from` into this memory, and gives the memory: `sram("xs", 64).load(a.tile(part))`.
    #[track_caller]
    pub fn load(self, from: impl Reader<T>) -> Self {
        copy(&from, &self);
        self
    }
}
