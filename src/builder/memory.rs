//! SRAMs and lookup tables.

use std::marker::PhantomData;
use std::sync::Arc;

use super::bit::{Value, count_parts, joined, parts_of};
use super::draft::MAX_WORDS;
use super::num::Num;
use super::register::part_name;
use super::session::{self, Handle, Session};
use crate::error::{Error, Result};
use crate::fixed::{Bounds, Fixed, MAX_BITS, Number, Range, Real};
use crate::ir::{Args, Check, Op, Purpose, StoreId, StoreKind, Tree};

/// The size of a memory: a length, or an array with a length for each axis.
pub trait Shape {
    /// The lengths, outermost first.
    fn axes(&self) -> Vec<usize>;
}

impl Shape for usize {
    fn axes(&self) -> Vec<usize> {
        vec![*self]
    }
}

impl<const N: usize> Shape for [usize; N] {
    fn axes(&self) -> Vec<usize> {
        self.to_vec()
    }
}

impl Shape for Vec<usize> {
    fn axes(&self) -> Vec<usize> {
        self.clone()
    }
}

/// A place in a memory: an index, or a tuple or an array with an index for each axis.
pub trait Subscript {
    /// The indices, outermost first.
    #[track_caller]
    fn indices(self) -> Vec<Num>;
}

impl<T: Value> Subscript for T {
    fn indices(self) -> Vec<Num> {
        parts_of(self)
    }
}

impl Subscript for Vec<Num> {
    fn indices(self) -> Vec<Num> {
        self
    }
}

pub(crate) fn checked_shape(name: &str, axes: Vec<usize>, most_words: usize) -> Result<Vec<usize>> {
    match axes.iter().try_fold(1usize, |words, &length| words.checked_mul(length)) {
        _ if axes.is_empty() || axes.contains(&0) => Err(Error::new(format!("`{name}` has no words"))),
        Some(words) if words <= most_words => Ok(axes),
        _ => Err(Error::new(format!("`{name}` of size {axes:?} is past the limit of {most_words} words"))),
    }
}

/// Each index, checked against the length of its axis.
pub(crate) fn checked_subscripts(
    session: &mut Session,
    name: &str,
    shape: &[usize],
    indices: &[Num],
) -> Result<Args> {
    if indices.len() != shape.len() {
        let error =
            Error::new(format!("`{name}` has {} axes, but {} are indexed", shape.len(), indices.len()));
        return Err(error.help("index several axes with a tuple: `m.at((row, column))`"));
    }
    let checked = |(axis, (index, &length)): (usize, (&Num, &usize))| {
        let of = if shape.len() == 1 { format!("`{name}`") } else { format!("axis {axis} of `{name}`") };
        let check = Check { bounds: Bounds::new(0, length - 1, true)?, purpose: Purpose::Subscript(of) };
        let index = session.open(index.0)?;
        if let Some(index) = session
            .draft
            .design
            .constant_at(index)
            .filter(|index| !index.exact().is_some_and(|index| index.is_on_step(0)))
        {
            return Err(Error::new(format!("an index must be a whole number, not {index}")));
        }
        session.draft.op(Op::Check(Arc::new(check)), &[index])
    };
    indices.iter().zip(shape).enumerate().map(checked).collect()
}

fn subscripts(session: &mut Session, store: StoreId, indices: &[Num]) -> Result<Args> {
    let store = &session.draft.design.stores[store];
    let (name, shape) = (store.name.clone(), store.shape.clone());
    checked_subscripts(session, &name, &shape, indices)
}

#[track_caller]
fn shape_of(store: Handle<StoreId>) -> Vec<usize> {
    session::with(|session| Ok(session.draft.design.stores[session.open(store)?].shape.clone()))
        .unwrap_or_default()
}

/// An on-chip memory. Its format is inferred from what is written, and reading a word that has
/// not been written is an error.
#[derive(Debug)]
pub struct Sram<T = Num> {
    /// The store of the words' first part; those of the others follow it.
    first: Handle<StoreId>,
    holds: PhantomData<T>,
}

impl<T> Clone for Sram<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Sram<T> {}

/// A memory of numbers. It is unwritten each time its block runs, except in the outermost block,
/// where it keeps its words from one run to the next.
#[track_caller]
pub fn sram(name: &str, shape: impl Shape) -> Sram {
    Sram::new(name, shape)
}

impl<T: Value<Wired = T>> Sram<T> {
    /// A memory of any [`Value`]: `Sram::<(Num, Bit)>::new("pairs", 64)`.
    #[track_caller]
    pub fn new(name: &str, shape: impl Shape) -> Self {
        let parts = count_parts::<T>();
        let first = Handle::make(|session| {
            let (draft, shape) = (&mut session.draft, checked_shape(name, shape.axes(), MAX_WORDS)?);
            let first = draft.design.stores.next_idx();
            for place in 0..parts {
                let store = draft.store(&part_name(name, place, parts), shape.clone(), StoreKind::Memory);
                if draft.scope() != Tree::ROOT {
                    draft.access(store, Op::Clear, &[])?;
                }
            }
            Ok(first)
        });
        Self { first, holds: PhantomData }
    }

    /// The length of each axis.
    #[track_caller]
    pub fn shape(self) -> Vec<usize> {
        shape_of(self.first)
    }

    /// Runs `fill`, which writes every word, so that what the memory held before is known not to matter.
    #[track_caller]
    pub(crate) fn overwrite(self, fill: &dyn Fn()) {
        let bookmark = session::edit(|draft| draft.bookmark());
        fill();
        let Some(bookmark) = bookmark else { return };
        for part in 0..count_parts::<T>() {
            session::with(|session| session.draft.clear_at(session.open(self.first)? + part, bookmark));
        }
    }

    /// Reads a word.
    #[track_caller]
    pub fn at(self, place: impl Subscript) -> T {
        let indices = place.indices();
        let args = session::with(|session| subscripts(session, session.open(self.first)?, &indices));
        joined::<T>(|part| {
            Num(Handle::make(|session| {
                let args = args.as_ref().ok_or_else(session::already_reported)?;
                session.draft.access(session.open(self.first)? + part, Op::Read, args)
            }))
        })
    }

    /// Writes a word.
    #[track_caller]
    pub fn write(self, place: impl Subscript, value: impl Value<Wired = T>) {
        let (indices, parts) = (place.indices(), parts_of(value));
        session::with(|session| {
            let first = session.open(self.first)?;
            let args = subscripts(session, first, &indices)?;
            parts.iter().enumerate().try_for_each(|(place, part)| {
                let args = [&args[..], &[session.open(part.0)?]].concat();
                session.draft.access(first + place, Op::Write, &args).map(drop)
            })
        });
    }
}

impl Sram {
    /// The accessors of a store that was declared elsewhere.
    pub(super) fn of_store(first: Handle<StoreId>) -> Self {
        Self { first, holds: PhantomData }
    }
}

/// A table is held whole while it is counted, so this bounds the memory that a refusal takes.
pub(crate) const MAX_ENTRIES: usize = 1 << 21;

/// A read-only memory, in the format that its values need.
#[derive(Clone, Copy, Debug)]
pub struct Table(Handle<StoreId>);

/// A table of exactly these values, which all need a short binary form.
#[track_caller]
pub fn table<T: Number>(name: &str, values: impl IntoIterator<Item = T>) -> Table {
    let short = |(place, value): (usize, T)| match value.to_short() {
        Some(value) => Ok(value),
        None => Err(Error::new(format!(
            "entry {place} of `{name}`, {}, has no short binary form",
            value.to_real()?
        ))
        .help("give a tolerance, as in `Table::within(name, values, 1e-4)`")),
    };
    Table::of(name, entries(name, values.into_iter().enumerate().map(short)))
}

/// Too many values are refused before any is made, if the iterator knows its length.
fn entries<T>(name: &str, values: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    checked_shape(name, vec![values.size_hint().0.max(1)], MAX_ENTRIES)?;
    let values = values.take(MAX_ENTRIES + 1).collect::<Result<Vec<_>>>()?;
    match values.len() {
        ..=MAX_ENTRIES => Ok(values),
        _ => Err(Error::new(format!("`{name}` has more than the limit of {MAX_ENTRIES} words"))),
    }
}

impl Table {
    /// A table with the fewest fraction bits that keep every value within `tolerance`.
    #[track_caller]
    pub fn within<T: Number>(
        name: &str,
        values: impl IntoIterator<Item = T>,
        tolerance: impl Number,
    ) -> Table {
        let values = entries(name, values.into_iter().map(|value| value.to_real()));
        Self::of(name, values.and_then(|values| Real::round_within(&values, &tolerance.to_real()?)))
    }

    #[track_caller]
    fn of(name: &str, values: Result<Vec<Fixed>>) -> Table {
        Table(Handle::make(|session| {
            let values = values?;
            if !Range::of(&values).is_within_limits() {
                return Err(Error::new(format!(
                    "the values of `{name}` are past the limit of {MAX_BITS} bits"
                )));
            }
            let shape = checked_shape(name, vec![values.len()], MAX_ENTRIES)?;
            Ok(session.draft.store(name, shape, StoreKind::Table(values)))
        }))
    }

    /// The same values, row by row, as a table of several axes.
    #[track_caller]
    pub fn shaped(self, shape: impl Shape) -> Table {
        Table(Handle::make(|session| {
            let old = &session.draft.design.stores[session.open(self.0)?];
            let (name, shape) = (old.name.clone(), checked_shape(&old.name, shape.axes(), MAX_WORDS)?);
            if shape.iter().product::<usize>() != old.words() {
                return Err(Error::new(format!(
                    "the {} values of `{name}` do not fill {shape:?}",
                    old.words()
                )));
            }
            Ok(session.draft.store(&name, shape, StoreKind::Table(old.entries().to_vec())))
        }))
    }

    /// The length of each axis.
    #[track_caller]
    pub fn shape(self) -> Vec<usize> {
        shape_of(self.0)
    }

    /// The values as they are stored, row by row.
    #[track_caller]
    pub fn values(self) -> Vec<Fixed> {
        let values = session::with(|session| {
            Ok(session.draft.design.stores[session.open(self.0)?].entries().to_vec())
        });
        values.unwrap_or_default()
    }

    /// Looks a value up. At a constant place it is a constant.
    #[track_caller]
    pub fn at(self, place: impl Subscript) -> Num {
        let indices = place.indices();
        Num(Handle::make(|session| {
            let id = session.open(self.0)?;
            let args = subscripts(session, id, &indices)?;
            let draft = &mut session.draft;
            let table = &draft.design.stores[id];
            match args.iter().map(|&arg| draft.constant_of(arg)).collect::<Option<Vec<_>>>() {
                Some(indices) => draft.number(&table.entries()[table.address(indices)].clone()),
                None => draft.access(id, Op::Read, &args),
            }
        }))
    }
}
