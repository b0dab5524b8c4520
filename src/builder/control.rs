//! Loops and conditions.

use std::ops::{Range, RangeInclusive};

use super::bit::{Bit, Value};
use super::num::{Num, Operand};
use super::register::local;
use super::session::{self, Handle};
use crate::error::Error;
use crate::ir::Op;

fn close() {
    session::with(|session| {
        session.draft.close();
        Ok(())
    });
}

/// Runs `body` only where the condition holds.
#[track_caller]
pub fn when(condition: Bit, body: impl Fn()) -> When {
    arm(condition, 0, body);
    When(condition)
}

/// A condition whose other arm may follow.
#[derive(Clone, Copy, Debug)]
pub struct When(Bit);

impl When {
    /// Runs `body` only where the condition did not hold.
    #[track_caller]
    pub fn otherwise(self, body: impl Fn()) {
        arm(self.0, 1, body);
    }
}

#[track_caller]
fn arm(condition: Bit, side: usize, body: impl Fn()) {
    if condition.value() == Some(side == 1) {
        return;
    }
    if session::with(|session| session.draft.open_arm(session.open(condition.0.0)?, side)).is_some() {
        body();
        close();
    }
}

/// Runs `body` one time only, before the outermost block first runs: to fill a memory, or to read
/// a stream of settings. It may use constants, arguments, registers and memories.
#[track_caller]
pub fn once(body: impl Fn()) {
    if session::with(|session| session.draft.open_setup()).is_some() {
        body();
        session::with(|session| {
            session.draft.close_setup();
            Ok(())
        });
    }
}

/// The indices of a loop: `a..b`, `a..=b`, or a count `n` for `0..n`. The ends are Rust integers
/// or values.
pub trait Extent {
    /// The first index, and the one just past the last.
    #[track_caller]
    fn ends(self) -> (Num, Num);
}

impl<T: Operand> Extent for T {
    fn ends(self) -> (Num, Num) {
        (0.num(), self.num())
    }
}

impl<T: Operand> Extent for Range<T> {
    fn ends(self) -> (Num, Num) {
        (self.start.num(), self.end.num())
    }
}

impl<T: Operand> Extent for RangeInclusive<T> {
    fn ends(self) -> (Num, Num) {
        let (first, last) = self.into_inner();
        (first.num(), last.num() + 1)
    }
}

/// A counted loop, pipelined in hardware. It does nothing until it is given a body.
#[derive(Clone, Debug)]
#[must_use = "a loop needs a body: `each`, `sum` or `fold`"]
pub struct Over {
    start: Num,
    end: Num,
    step: u64,
    name: Option<String>,
}

/// A loop over `indices`, in hardware. A Rust `for` loop unrolls instead.
#[track_caller]
pub fn over(indices: impl Extent) -> Over {
    let (start, end) = indices.ends();
    Over { start, end, step: 1, name: None }
}

impl Over {
    /// Visits every `step`-th index.
    #[track_caller]
    pub fn step(self, step: usize) -> Self {
        if step == 0 {
            session::fail(Error::new("a loop's step cannot be 0"));
        }
        Self { step: step.max(1) as u64, ..self }
    }

    /// Names the loop, in the Verilog and in reports.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Runs `body` for each index, in order.
    #[track_caller]
    pub fn each(self, body: impl Fn(Num)) {
        let from_zero = self.start.value().is_some_and(|start| start.is_zero());
        let length = if from_zero { self.end } else { self.end - self.start };
        if length.value().is_some_and(|length| length.is_zero() || length.is_negative()) {
            return;
        }
        let opened =
            session::with(|session| session.draft.open_loop(self.name, session.open(length.0)?, self.step));
        let Some(repeat) = opened else { return };
        let offset = Num(Handle::make(|session| session.draft.op(Op::Index(repeat), &[])));
        body(if from_zero { offset } else { self.start + offset });
        close();
    }

    /// The exact sum of `term` over the indices; 0 if there are none.
    #[track_caller]
    pub fn sum<T: Operand>(self, term: impl Fn(Num) -> T) -> Num {
        let back = session::mark();
        self.fold(0, |total, index| {
            let term = term(index).num();
            back();
            total + term
        })
    }

    /// Carries a value from `start` through `next` for each index, in order, and gives the last.
    #[track_caller]
    pub fn fold<S: Value, N: Value<Wired = S::Wired>>(
        self,
        start: S,
        next: impl Fn(S::Wired, Num) -> N,
    ) -> S::Wired {
        let back = session::mark();
        let carried = local(self.name.as_deref().unwrap_or("total"), start);
        self.each(|index| {
            let value = next(carried.get(), index);
            back();
            carried.set(value);
        });
        carried.get()
    }
}
