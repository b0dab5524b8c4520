//! Arguments and streams.

use super::num::{Num, Operand};
use super::session::{self, Handle};
use super::types::Type;
use crate::ir::{Op, PortId, PortKind};

/// A stream into the design.
#[derive(Clone, Copy, Debug)]
pub struct Input(Handle<PortId>);

/// A stream or an argument out of the design.
#[derive(Clone, Copy, Debug)]
pub struct Output(pub(super) Handle<PortId>);

/// Declares an input stream. A design that reads one runs its block again and again, for as long
/// as data comes.
#[track_caller]
pub fn input(name: &str, ty: impl Into<Type>) -> Input {
    let ty = ty.into();
    Input(Handle::make(|session| session.draft.port(name, PortKind::StreamIn, Some(ty.domain()?))))
}

/// Declares an input stream and takes its next value.
#[track_caller]
pub fn stream_in(name: &str, ty: impl Into<Type>) -> Num {
    input(name, ty).read()
}

/// A value that is held steady while the design runs.
#[track_caller]
pub fn arg_in(name: &str, ty: impl Into<Type>) -> Num {
    let ty = ty.into();
    Num(Handle::make(|session| {
        let port = session.draft.port(name, PortKind::ArgIn, Some(ty.domain()?))?;
        session.draft.op(Op::Arg(port), &[])
    }))
}

/// Declares an output stream. Its format is inferred from what is written.
#[track_caller]
pub fn output(name: &str) -> Output {
    Output(Handle::make(|session| session.draft.port(name, PortKind::StreamOut, None)))
}

/// Declares an output stream and sends one value.
#[track_caller]
pub fn stream_out(name: &str, value: impl Operand) {
    output(name).write(value);
}

/// Declares an output argument. It holds the value last written, and 0 before that.
#[track_caller]
pub fn arg_output(name: &str) -> Output {
    Output(Handle::make(|session| session.draft.port(name, PortKind::ArgOut, None)))
}

/// Declares an output argument and writes it.
#[track_caller]
pub fn arg_out(name: &str, value: impl Operand) {
    arg_output(name).write(value);
}

impl Input {
    /// Waits for the next value, and takes it.
    #[track_caller]
    pub fn read(self) -> Num {
        Num(Handle::make(|session| session.draft.op(Op::Take(session.open(self.0)?, 0), &[])))
    }
}

impl Output {
    /// Gives the port exactly this type, which must hold every value that is written.
    #[track_caller]
    pub fn typed(self, ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        session::with(|session| {
            let port = session.open(self.0)?;
            session.draft.design.ports[port].domain = Some(ty.domain()?);
            Ok(())
        });
        self
    }

    /// Sends a value.
    #[track_caller]
    pub fn write(self, value: impl Operand) {
        value.num().derive(|session, value| session.draft.op(Op::Put(session.open(self.0)?, 0), &[value]));
    }
}
