//! Arithmetic on lengths, and conditions on them, that write nothing where the answer is plain.
//!
//! A read is fetched in bursts only if it has no condition around it, so none may be added idly.

use crate::builder::{Bit, Num, Operand, Value, constant, joined, local, parts_of, session, when};
use crate::error::Error;
use crate::fixed::Rounding;

/// The length, if it is a constant.
pub fn known(length: Num) -> Option<usize> {
    length.value()?.to_i64()?.try_into().ok()
}

/// A number of elements that the user gave. One that is negative at run time counts as 0.
#[track_caller]
pub fn count(n: impl Operand) -> Num {
    let n = n.num();
    match session::with(|session| Ok(session.draft.design.constant_at(session.open(n.0)?))).flatten() {
        Some(value) if known(n).is_none() => {
            session::fail(Error::new(format!(
                "a count of elements must be a whole number from 0 up, not {value}"
            )));
            constant(0)
        }
        Some(_) => n,
        None => n.max(0),
    }
}

/// Whether the two are one value, or equal constants.
pub fn same(a: Num, b: Num) -> bool {
    let is_one = session::with(|session| Ok(session.open(a.0)? == session.open(b.0)?));
    is_one.unwrap_or(true) || a.value().is_some_and(|a| Some(a) == b.value())
}

pub fn lesser(a: Num, b: Num) -> Num {
    if same(a, b) { a } else { a.min(b) }
}

pub fn greater(a: Num, b: Num) -> Num {
    if same(a, b) { a } else { a.max(b) }
}

pub fn minus(a: Num, b: Num) -> Num {
    match known(b) {
        Some(0) => a,
        _ if same(a, b) => constant(0),
        _ => a - b,
    }
}

/// `length / divisor`, rounded up, for a length of at most `most`.
pub fn divided_up(length: Num, most: usize, divisor: usize) -> Num {
    // The reciprocal's excess, times any dividend, stays below 1 / divisor.
    let frac = [most.saturating_add(divisor), divisor].map(|it| it.ilog2() as i32 + 1).iter().sum();
    let reciprocal = (constant(1) / divisor).round_by(frac, Rounding::Ceil);
    ((length + (divisor - 1)) * reciprocal).floor()
}

/// All the conditions that there are.
pub fn all(conditions: [Option<Bit>; 2]) -> Bit {
    conditions.into_iter().flatten().reduce(|a, b| a & b).unwrap_or_else(|| true.into())
}

/// Runs `body` where the condition holds.
pub fn provided(condition: Bit, body: impl Fn()) {
    if condition.value() == Some(true) { body() } else { _ = when(condition, body) }
}

/// What `value` gives where the condition holds, and `idle` elsewhere, where it does not run.
pub fn or_else<T: Value<Wired = T> + Clone>(condition: Bit, idle: T, value: impl Fn() -> T) -> T {
    let parts = parts_or_else(condition, &parts_of(idle), || parts_of(value()));
    joined::<T>(|part| parts[part])
}

/// The same, for a value that has been split.
pub fn parts_or_else(condition: Bit, idle: &[Num], parts: impl Fn() -> Vec<Num>) -> Vec<Num> {
    if condition.value() == Some(true) {
        return parts();
    }
    let registers: Vec<_> = idle.iter().map(|&part| local("element", part)).collect();
    when(condition, || registers.iter().zip(parts()).for_each(|(register, part)| register.set(part)));
    registers.iter().map(|register| register.get()).collect()
}
