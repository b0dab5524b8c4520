//! Assertions and prints.

use std::sync::Arc;

use super::bit::{Bit, Value, parts_of};
use super::session;
use crate::error::{Error, Result};
use crate::fixed::Bounds;
use crate::ir::{Args, Check, Op, Purpose};

/// Asserts a condition. Where it fails, simulation stops with `message` and hardware raises `fault`.
#[track_caller]
pub fn ensure(condition: Bit, message: &str) {
    condition.0.derive(|session, condition| {
        let check = Check { bounds: Bounds::new(1, 1, true)?, purpose: Purpose::Assertion(message.into()) };
        session.draft.op(Op::Check(Arc::new(check)), &[condition])
    });
}

/// Prints a line in simulation, with each number of `values` in place of a `{}`. It makes no hardware.
#[track_caller]
pub fn show(text: &str, values: impl Value) {
    let values = parts_of(values);
    session::with(|session| {
        let places = text.matches("{}").count();
        if places != values.len() {
            return Err(Error::new(format!(
                "the text has {places} `{{}}`, but {} values are given",
                values.len()
            )));
        }
        let args = values.iter().map(|value| session.open(value.0)).collect::<Result<Args>>()?;
        session.draft.op(Op::Print(text.into()), &args)
    });
}
