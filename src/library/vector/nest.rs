//! Vectors of vectors that are cut from one vector: its windows and its chunks.

use super::lengths::{divided_up, known, or_else};
use super::pass::Pass;
use super::stage::{Order, Place, Stage, zero};
use super::{Vector, refuse, vector_of};
use crate::builder::{Num, Value, constant, count_parts, counted, joined, offset_by, parts_of, session};

/// The most elements that are at hand at once.
const MAX_WINDOW: usize = 1 << 16;

impl<'a, T: Value<Wired = T> + Clone + 'a> Vector<'a, T> {
    /// The same elements, as a stage, so that overlapping uses compute each of them once.
    pub(in crate::library) fn shared(&self) -> Self {
        let (order, element) =
            (if self.is_in_order() { Order::Rising } else { Order::Any }, self.element.clone());
        let stage =
            Stage { uses: self.uses.clone(), ..Stage::of(self.len, order, move |place| element(place)) };
        Self { is_unrolled: self.is_unrolled, lanes: self.lanes, ..stage.vector(self.most) }
    }

    /// Each run of `size` neighbours, oldest first. Every element is computed once.
    #[track_caller]
    pub fn windows(&self, size: usize) -> Vector<'a, Self> {
        session::note_line();
        let (size, once) = (counted("a window's size", size, MAX_WINDOW), self.shared());
        let uses = (0..size).map(|step| once.uses[0].later(step)).collect();
        let (newest, element) = (once.drop(size - 1), once.element);
        let window = move |place: Place<'_>| {
            vector_of((0..size).map(|step| {
                element(Place {
                    index: offset_by(place.index, constant(step)),
                    offset: place.offset + step,
                    ..place
                })
            }))
        };
        Vector { uses, ..newest.derived(newest.len, newest.most, window) }
    }

    /// The elements in runs of `size`, of which the last may be shorter.
    #[track_caller]
    pub fn chunks(&self, size: usize) -> Vector<'a, Self> {
        session::note_line();
        let size =
            counted("a chunk's size", size, if self.is_in_order() { MAX_WINDOW } else { u32::MAX as usize });
        let (count, most) = (divided_up(self.len, self.most, size), self.most.div_ceil(size));
        let (len, is_even) = (self.len, known(self.len).is_some_and(|len| len % size == 0));
        let length = move |chunk: Num| if is_even { constant(size) } else { (len - chunk * size).min(size) };
        if self.is_in_order() {
            let lengths = Vector::new(count, most, move |place| length(place.index));
            let parts = count_parts::<T>();
            return self.gathered(count, size, is_even).split(most).zip_with(lengths, move |all, length| {
                vector_of((0..size).map(|step| joined::<T>(|part| all[step * parts + part]))).take(length)
            });
        }
        let whole = self.clone();
        let chunks = Vector::new(count, most, move |chunk| {
            let (start, element) = (chunk.index * size, whole.element.clone());
            let len = length(chunk.index);
            let read = Stage::of(len, Order::Any, move |place| element(Place::anywhere(start + place.index)));
            Self { is_unrolled: whole.is_unrolled, ..read.vector(size.min(whole.most)) }
        });
        Vector { is_unrolled: self.is_unrolled, lanes: self.lanes, ..chunks }
    }

    /// A stage whose element is `size` of these, which come in order.
    fn gathered(&self, count: Num, size: usize, is_even: bool) -> Stage<'a> {
        let (pass, len) = (Pass::new(self, true), self.len);
        if !pass.is_plain() {
            refuse("a stream or a scan cannot be cut into chunks once some of it is skipped");
        }
        let (starts, order) =
            (pass.starts(), if pass.reads_a_stream() { Order::Stream } else { Order::Rising });
        let stage = Stage::new(count, order, size * count_parts::<T>(), move |chunk, registers| {
            let element = |step: usize| {
                let index = offset_by(chunk.index * size, constant(step));
                let is_inside = if is_even { true.into() } else { index.lt(len) };
                parts_of(or_else(is_inside, zero::<T>(), || pass.step(index, registers).1().1))
            };
            (0..size).flat_map(element).collect()
        });
        Stage { starts, ..stage }
    }
}
