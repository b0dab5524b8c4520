//! Arrays in the host's memory.

use super::memory::{Shape, Sram, Subscript, checked_shape};
use super::num::{Num, Operand};
use super::session::{self, Handle};
use super::types::{Type, integer};
use crate::error::Error;
use crate::ir::{Op, Port, PortId, PortKind, StoreId, StoreKind};

/// The most words in one array.
const MAX_ARRAY_WORDS: usize = 1 << 26;

/// An array in DRAM, row by row, reached through an AXI4 master. A loop that walks through it in
/// order moves it in bursts, and any other access is a gather or a scatter. A design with an array
/// runs once for each `start`.
#[derive(Clone, Copy, Debug)]
pub struct Dram(Handle<StoreId>);

/// An array that the design reads.
#[track_caller]
pub fn dram_in(name: &str, shape: impl Shape, ty: impl Into<Type>) -> Dram {
    Dram::declare(name, shape.axes(), PortKind::DramIn, Some(ty.into()))
}

/// An array that the design writes, and may read back. Its format is inferred.
#[track_caller]
pub fn dram_out(name: &str, shape: impl Shape) -> Dram {
    Dram::declare(name, shape.axes(), PortKind::DramOut, None)
}

/// An array that the design reads and changes.
#[track_caller]
pub fn dram_in_out(name: &str, shape: impl Shape, ty: impl Into<Type>) -> Dram {
    Dram::declare(name, shape.axes(), PortKind::DramInOut, Some(ty.into()))
}

impl Dram {
    #[track_caller]
    fn declare(name: &str, shape: Vec<usize>, kind: PortKind, ty: Option<Type>) -> Self {
        Self(Handle::make(|session| {
            let (draft, shape) = (&mut session.draft, checked_shape(name, shape, MAX_ARRAY_WORDS)?);
            let port = draft.port(name, kind, ty.map(|ty| ty.domain()).transpose()?)?;
            draft.design.ports[port].shape.clone_from(&shape);
            Ok(draft.store(name, shape, StoreKind::Dram(port)))
        }))
    }

    #[track_caller]
    fn port(self) -> Handle<PortId> {
        Handle::make(|session| match session.draft.design.stores[session.open(self.0)?].kind {
            StoreKind::Dram(port) => Ok(port),
            _ => Err(session::already_reported()),
        })
    }

    /// Gives the array exactly this type, which must hold every value that is written.
    #[track_caller]
    pub fn typed(self, ty: impl Into<Type>) -> Self {
        super::Output(self.port()).typed(ty);
        self
    }

    /// Says that the last axis is a real and an imaginary part, so that its NPY files are complex.
    #[track_caller]
    pub fn complex(self) -> Self {
        let port = self.port();
        session::with(|session| {
            let id = session.open(port)?;
            let port = &mut session.draft.design.ports[id];
            if !matches!(port.shape[..], [_, .., 2]) {
                let error = Error::new(format!(
                    "`{}` is of size {:?}, which is no array of pairs",
                    port.name, port.shape
                ));
                return Err(error.help("add a last axis of 2"));
            }
            port.is_complex = true;
            Ok(())
        });
        self
    }

    /// Makes the array take one subscript, which counts its words row by row. Its files keep their shape.
    #[track_caller]
    pub fn flat(self) -> Self {
        session::with(|session| {
            let (id, design) = (session.open(self.0)?, &mut session.draft.design);
            if design.nodes.iter().any(|node| matches!(node.op, Op::Read(it) | Op::Write(it) if it == id)) {
                let error =
                    Error::new(format!("`{}` is made flat after it has been used", design.stores[id].name));
                return Err(error.help("call `flat` where the array is declared"));
            }
            design.stores[id].shape = vec![design.stores[id].words()];
            Ok(())
        });
        self
    }

    /// The length of each axis.
    #[track_caller]
    pub fn shape(self) -> Vec<usize> {
        Sram::of_store(self.0).shape()
    }

    /// Gives an input array a run-time length: the argument `NAME_length`, which says how much of
    /// the first axis counts. A simulation sets it from the data.
    #[track_caller]
    pub fn length(self) -> Num {
        let port = self.companion(PortKind::ArgIn);
        Num(Handle::make(|session| session.draft.op(Op::Arg(session.open(port)?), &[])))
    }

    /// Gives an output array a run-time length: the output `NAME_length`, which says how much of
    /// the first axis counts. A simulation cuts its results to that.
    #[track_caller]
    pub fn set_length(self, length: impl Operand) {
        let (array, port) = (self.port(), self.companion(PortKind::ArgOut));
        let size = session::with(|session| Ok(session.draft.design.ports[session.open(array)?].shape[0]))
            .unwrap_or(0);
        super::Output(port).write(length.num().checked(0..=size));
    }

    /// The port that holds the length, which is declared when it is first needed.
    #[track_caller]
    fn companion(self, kind: PortKind) -> Handle<PortId> {
        let array = self.port();
        Handle::make(|session| {
            let (id, draft) = (session.open(array)?, &mut session.draft);
            let Port { name, shape, length, kind: direction, .. } = &draft.design.ports[id];
            if *direction == PortKind::DramInOut {
                let error =
                    Error::new(format!("`{name}` is changed in place, and so has no run-time length"));
                return Err(error.help("pass the length with `arg_in`"));
            } else if direction.is_input() != kind.is_input() {
                let error = Error::new(format!("the length of `{name}` goes the other way"));
                return Err(error.help("an input array has `length()`, and an output array `set_length(n)`"));
            } else if let Some(length) = length {
                return Ok(*length);
            }
            let (name, domain) = (format!("{name}_length"), integer(0..=shape[0]).domain()?);
            let length = draft.port(&name, kind, Some(domain))?;
            draft.design.ports[id].length = Some(length);
            Ok(length)
        })
    }

    /// The bits of a word, if they were declared.
    pub(crate) fn declared_bits(self) -> Option<u32> {
        let port = self.port();
        session::with(|session| {
            Ok(session.draft.design.ports[session.open(port)?].domain.as_ref().map(|it| it.format().bits))
        })?
    }

    /// Reads a word.
    #[track_caller]
    pub fn at(self, place: impl Subscript) -> Num {
        Sram::of_store(self.0).at(place)
    }

    /// Writes a word.
    #[track_caller]
    pub fn write(self, place: impl Subscript, value: impl Operand) {
        let port = self.port();
        let is_writable = session::with(|session| match &session.draft.design.ports[session.open(port)?] {
            port if port.kind.is_output() => Ok(()),
            port => Err(Error::new(format!("`{}` is an input, and cannot be written", port.name))
                .help("declare it with `dram_in_out`")),
        });
        if is_writable.is_some() {
            Sram::of_store(self.0).write(place, value.num());
        }
    }
}
