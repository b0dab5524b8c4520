//! Reductions and folds of whole memories.

use super::copy::{Position, Reader, Width, Writer, copy};
use crate::builder::{Bit, Over, Sram, Value, local, session, when};

/// Combines each word that it is given with the one in `memory`, unless that is `empty`.
struct Combining<V, F> {
    memory: Sram<V>,
    empty: Bit,
    combine: F,
}

impl<V: Value<Wired = V> + Clone, F: Fn(V, V) -> V> Writer<V> for Combining<V, F> {
    fn write_at(&self, position: &Position<'_>, value: V) {
        let word = local("word", value.clone());
        when(!self.empty, || word.set((self.combine)(self.memory.read_at(position), value.clone())));
        self.memory.write_at(position, word.get());
    }

    fn extent(&self) -> Option<Vec<usize>> {
        Some(self.memory.shape())
    }

    fn width(&self) -> Width {
        Width::Banks
    }
}

impl<'a, T: Copy + 'a> Over<'a, T> {
    /// For each item in order, combines every word of `memory` with that of the item's `part`.
    /// The memory must hold the starting values.
    #[track_caller]
    pub fn fold_into<V, R>(self, memory: Sram<V>, part: impl Fn(T) -> R, combine: impl Fn(V, V) -> V)
    where
        V: Value<Wired = V> + Clone,
        R: Reader<V>,
    {
        self.combine_into(memory, || false.into(), part, combine);
    }

    /// The same, but the first item's `part` gives the starting values.
    #[track_caller]
    pub fn reduce_into<V, R>(self, memory: Sram<V>, part: impl Fn(T) -> R, combine: impl Fn(V, V) -> V)
    where
        V: Value<Wired = V> + Clone,
        R: Reader<V>,
    {
        let is_first = local("is_first", true);
        let empty = || {
            let empty = is_first.get();
            is_first.set(false);
            empty
        };
        self.combine_into(memory, empty, part, combine);
    }

    #[track_caller]
    fn combine_into<V, R>(
        self,
        memory: Sram<V>,
        empty: impl Fn() -> Bit,
        part: impl Fn(T) -> R,
        combine: impl Fn(V, V) -> V,
    ) where
        V: Value<Wired = V> + Clone,
        R: Reader<V>,
    {
        let back = session::mark();
        self.each(|item| {
            let part = part(item);
            back();
            copy(&part, &Combining { memory, empty: empty(), combine: &combine });
        });
    }
}
