//! Stacks.

use crate::builder::{Bit, Num, Reg, Sram, Value, ensure, reg};

/// A stack in an SRAM. It starts empty as a [`reg`] starts. Pushing to a full one, or popping an
/// empty one, is an error.
#[derive(Clone, Debug)]
pub struct Lifo<T = Num> {
    name: String,
    depth: usize,
    words: Sram<T>,
    len: Reg,
}

/// A stack of up to `depth` numbers.
#[track_caller]
pub fn lifo(name: &str, depth: usize) -> Lifo {
    Lifo::new(name, depth)
}

impl<T: Value<Wired = T>> Lifo<T> {
    /// A stack of any [`Value`].
    #[track_caller]
    pub fn new(name: &str, depth: usize) -> Self {
        Self {
            name: name.into(),
            depth: depth.max(1),
            words: Sram::new(name, depth),
            len: reg(&format!("{name}_len"), 0),
        }
    }

    /// How many values it holds.
    #[track_caller]
    pub fn len(&self) -> Num {
        self.len.get()
    }

    /// Whether it holds none.
    #[track_caller]
    pub fn is_empty(&self) -> Bit {
        self.len().eq(0)
    }

    /// Whether it has no room.
    #[track_caller]
    pub fn is_full(&self) -> Bit {
        self.len().eq(self.depth)
    }

    /// Adds a value.
    #[track_caller]
    pub fn push(&self, value: impl Value<Wired = T>) {
        ensure(!self.is_full(), &format!("`{}` has room for a push", self.name));
        let top = self.len().min(self.depth - 1);
        self.words.write(top, value);
        self.len.set(top + 1);
    }

    /// Takes the newest value.
    #[track_caller]
    pub fn pop(&self) -> T {
        ensure(!self.is_empty(), &format!("`{}` has a value to pop", self.name));
        let top = (self.len() - 1).max(0);
        self.len.set(top);
        self.words.at(top)
    }
}
