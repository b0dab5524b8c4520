//! FIFOs.

use std::marker::PhantomData;

use super::bit::{Value, count_parts, joined, parts_of};
use super::draft::MAX_WORDS;
use super::memory::checked_shape;
use super::num::Num;
use super::register::part_name;
use super::session::{self, Handle};
use crate::ir::{Op, StoreId, StoreKind};

/// A bounded queue: the way for parallel arms to pass values. A push waits for room, and a pop for
/// a value. It keeps its values from one run of its block to the next.
#[derive(Debug)]
pub struct Fifo<T = Num> {
    /// The store of the values' first part; those of the others follow it.
    first: Handle<StoreId>,
    holds: PhantomData<T>,
}

impl<T> Clone for Fifo<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Fifo<T> {}

/// A FIFO of numbers. Its depth is found by a trial run, unless [`Fifo::depth`] gives it.
#[track_caller]
pub fn fifo(name: &str) -> Fifo {
    Fifo::new(name)
}

impl<T: Value<Wired = T>> Fifo<T> {
    /// A FIFO of any [`Value`].
    #[track_caller]
    pub fn new(name: &str) -> Self {
        let parts = count_parts::<T>();
        let first = Handle::make(|session| {
            let first = session.draft.design.stores.next_idx();
            for place in 0..parts {
                session.draft.store(
                    &part_name(name, place, parts),
                    Vec::new(),
                    StoreKind::Queue { depth: 1, is_sized: false },
                );
            }
            Ok(first)
        });
        Self { first, holds: PhantomData }
    }

    /// Sets how many values it holds.
    #[track_caller]
    pub fn depth(self, depth: usize) -> Self {
        for part in 0..count_parts::<T>() {
            session::with(|session| {
                let id = session.open(self.first)? + part;
                let store = &mut session.draft.design.stores[id];
                checked_shape(&store.name, vec![depth], MAX_WORDS)?;
                store.kind = StoreKind::Queue { depth, is_sized: true };
                Ok(())
            });
        }
        self
    }

    /// Waits for room, and adds a value.
    #[track_caller]
    pub fn push(self, value: impl Value<Wired = T>) {
        for (place, part) in parts_of(value).into_iter().enumerate() {
            part.derive(|session, part| {
                session.draft.access(session.open(self.first)? + place, Op::Enqueue, &[part])
            });
        }
    }

    /// Waits for the oldest value, and takes it.
    #[track_caller]
    pub fn pop(self) -> T {
        session::note_line();
        joined::<T>(|part| {
            Num(Handle::make(|session| {
                session.draft.access(session.open(self.first)? + part, Op::Dequeue, &[])
            }))
        })
    }
}
