//! Streams that move a whole row of values in each transfer.

use rustc_hash::FxHashSet;

use super::frames::MAX_BEAT;
use super::num::{Num, Operand};
use super::port::Output;
use super::session::{self, Handle};
use super::types::Type;
use crate::error::{Error, Result};
use crate::fixed::Domain;
use crate::ir::{Op, PortId, PortKind};

/// A stream of rows into the design.
#[derive(Clone, Copy, Debug)]
pub struct RowsIn(Handle<PortId>, usize);

/// A stream of rows out of the design.
#[derive(Clone, Copy, Debug)]
pub struct RowsOut(Handle<PortId>, usize);

#[track_caller]
fn declare(name: &str, kind: PortKind, domain: Result<Option<Domain>>, length: usize) -> Handle<PortId> {
    Handle::make(|session| {
        if !(1..=MAX_BEAT).contains(&length) {
            return Err(Error::new(format!("a row of `{name}` has 1 to {MAX_BEAT} values, not {length}")));
        }
        let port = session.draft.port(name, kind, domain?)?;
        session.draft.design.ports[port].shape = vec![length];
        Ok(port)
    })
}

/// Declares an input stream whose every transfer is a row of `length` values.
#[track_caller]
pub fn rows_in(name: &str, length: usize, ty: impl Into<Type>) -> RowsIn {
    RowsIn(
        declare(name, PortKind::StreamIn, ty.into().domain().map(Some), length),
        length.clamp(1, MAX_BEAT + 1),
    )
}

/// Declares an input stream of rows and takes the next one.
#[track_caller]
pub fn row_in(name: &str, length: usize, ty: impl Into<Type>) -> Vec<Num> {
    rows_in(name, length, ty).read()
}

/// Declares an output stream whose every transfer is a row of `length` values, of one inferred format.
#[track_caller]
pub fn rows_out(name: &str, length: usize) -> RowsOut {
    RowsOut(declare(name, PortKind::StreamOut, Ok(None), length), length)
}

/// Declares an output stream of rows and sends one.
#[track_caller]
pub fn row_out<T: Operand>(name: &str, values: impl IntoIterator<Item = T>) {
    let values = collected(values);
    rows_out(name, values.len()).write(values);
}

#[track_caller]
fn collected<T: Operand>(values: impl IntoIterator<Item = T>) -> Vec<Num> {
    let back = session::mark();
    let values = values.into_iter().take(MAX_BEAT + 1).map(|value| value.num()).collect();
    back();
    values
}

#[track_caller]
fn name_columns(port: Handle<PortId>, length: usize, names: impl IntoIterator<Item: Into<String>>) {
    let names: Vec<String> = names.into_iter().take(MAX_BEAT + 1).map(Into::into).collect();
    // A header must not read as data, nor as a spreadsheet's formula.
    let is_plain = |name: &str| {
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    session::with(|session| {
        let mut seen = FxHashSet::default();
        if names.len() != length {
            return Err(Error::new(format!("{} names are given to a row of {length} values", names.len())));
        } else if let Some(name) = names.iter().find(|name| !is_plain(name)) {
            let error = Error::new(format!("`{}` cannot name a column", name.escape_debug()));
            return Err(error.help("use letters, digits and `_`, and do not start with a digit"));
        } else if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
            return Err(Error::new(format!("two columns are named `{name}`")));
        }
        let port = session.open(port)?;
        session.draft.design.ports[port].names = names.clone();
        Ok(())
    });
}

impl RowsIn {
    /// Names the columns. A CSV file with a header may then have them in any order.
    #[track_caller]
    pub fn named(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        name_columns(self.0, self.1, names);
        self
    }

    /// Says that a row is a real and an imaginary part, so that a file of plain numbers is refused.
    #[track_caller]
    pub fn complex(self) -> Self {
        session::with(|session| match (session.open(self.0)?, self.1) {
            (port, 2) => {
                session.draft.design.ports[port].is_complex = true;
                Ok(())
            }
            (_, length) => Err(Error::new(format!("a complex row has 2 values, not {length}"))),
        });
        self
    }

    /// Waits for the next row, and takes it.
    #[track_caller]
    pub fn read(self) -> Vec<Num> {
        take(self.0, 0..self.1)
    }
}

/// These fields of a transfer.
#[track_caller]
pub(super) fn take(port: Handle<PortId>, fields: std::ops::Range<usize>) -> Vec<Num> {
    session::note_line();
    let field =
        |field| Num(Handle::make(|session| session.draft.op(Op::Take(session.open(port)?, field), &[])));
    fields.map(field).collect()
}

/// Sends the fields of a transfer.
pub(super) fn put<'a>(
    session: &mut session::Session,
    port: Handle<PortId>,
    fields: impl IntoIterator<Item = &'a Num>,
) -> Result<()> {
    fields.into_iter().enumerate().try_for_each(|(field, value)| {
        let (port, value) = (session.open(port)?, session.open(value.0)?);
        session.draft.op(Op::Put(port, field), &[value]).map(drop)
    })
}

impl RowsOut {
    /// Names the columns. A CSV file then has the names as its header.
    #[track_caller]
    pub fn named(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        name_columns(self.0, self.1, names);
        self
    }

    /// Gives each value exactly this type, which must hold all that are written.
    #[track_caller]
    pub fn typed(self, ty: impl Into<Type>) -> Self {
        Output(self.0).typed(ty);
        self
    }

    /// Sends a row.
    #[track_caller]
    pub fn write<T: Operand>(self, values: impl IntoIterator<Item = T>) {
        let values = collected(values);
        session::with(|session| match values.len() {
            length if length == self.1 => put(session, self.0, &values),
            length => Err(Error::new(format!("a row of {length} values is sent to a stream of {}", self.1))),
        });
    }
}
