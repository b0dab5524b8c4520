//! Registers.

use std::marker::PhantomData;

use super::bit::{Value, joined, parts_of};
use super::num::Num;
use super::session::{self, Handle};
use crate::error::Result;
use crate::fixed::Fixed;
use crate::ir::{Op, StoreId, StoreKind, Tree};

/// A variable of the design. A read gives the value last written, in program order.
#[derive(Debug)]
pub struct Reg<T = Num> {
    /// The store of the value's first part; those of the others follow it.
    first: Handle<StoreId>,
    holds: PhantomData<T>,
}

impl<T> Clone for Reg<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Reg<T> {}

/// A register that takes the value `start` here, each time its block runs. In the outermost block,
/// one with a constant `start` keeps its value from one run to the next.
#[track_caller]
pub fn reg<T: Value>(name: &str, start: T) -> Reg<T::Wired> {
    declare(name, start, true)
}

/// A register that takes the value `start` here in any block.
#[track_caller]
pub(crate) fn local<T: Value>(name: &str, start: T) -> Reg<T::Wired> {
    declare(name, start, false)
}

/// A register that is 0 at reset, and keeps its value from then on, in whatever block it is declared.
#[track_caller]
pub(crate) fn lasting(name: &str) -> Reg {
    let first = Handle::make(|session| {
        let store = session.draft.store(name, Vec::new(), StoreKind::Register(Some(Fixed::ZERO)));
        session.draft.design.stores[store].scope = Tree::ROOT;
        Ok(store)
    });
    Reg { first, holds: PhantomData }
}

#[track_caller]
fn declare<T: Value>(name: &str, start: T, may_last: bool) -> Reg<T::Wired> {
    let parts = parts_of(start);
    let first = Handle::make(|session| {
        let starts = parts.iter().map(|part| session.open(part.0)).collect::<Result<Vec<_>>>()?;
        let draft = &mut session.draft;
        let at_reset = may_last
            && draft.scope() == Tree::ROOT
            && starts.iter().all(|&start| draft.constant_of(start).is_some());
        let first = draft.design.stores.next_idx();
        for (place, &start) in starts.iter().enumerate() {
            let kind = StoreKind::Register(draft.constant_of(start).filter(|_| at_reset).cloned());
            let store = draft.store(&part_name(name, place, starts.len()), Vec::new(), kind);
            if !at_reset {
                draft.design.stores[store].scope = draft.block();
                draft.access(store, Op::Write, &[start])?;
            }
        }
        Ok(first)
    });
    Reg { first, holds: PhantomData }
}

/// The name of the store for one part of a value.
pub(super) fn part_name(name: &str, place: usize, parts: usize) -> String {
    if parts == 1 { name.into() } else { format!("{name}.{place}") }
}

impl<T: Value<Wired = T>> Reg<T> {
    /// The present value.
    #[track_caller]
    pub fn get(self) -> T {
        session::note_line();
        joined::<T>(|part| {
            Num(Handle::make(|session| session.draft.access(session.open(self.first)? + part, Op::Read, &[])))
        })
    }

    /// Writes a new value.
    #[track_caller]
    pub fn set(self, value: impl Value<Wired = T>) {
        for (place, part) in parts_of(value).into_iter().enumerate() {
            part.derive(|session, part| {
                session.draft.access(session.open(self.first)? + place, Op::Write, &[part])
            });
        }
    }
}
