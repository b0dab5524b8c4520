//! A faulty design is refused, with its line.

use std::cell::Cell;

use millrace::ErrorKind;
use millrace::prelude::*;

use crate::support::{assert_mentions, assert_points_at};

/// Asserts that a design which sends `f` of a byte is refused with `message`, at the line with `code`.
#[track_caller]
fn assert_refused(message: &str, code: &str, f: impl FnOnce(Num) -> Num) {
    let error = accel("faulty", || stream_out("y", f(stream_in("x", signed(8))))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input, "{error}");
    assert_mentions(error.message(), &[message]);
    assert_points_at(&error, code);
}

#[test]
fn feedback_needs_a_bound() {
    for (gain, message) in [(1.0, "`acc` can grow without bound"), (0.5, "`acc` needs more fraction bits")] {
        assert_refused(message, "acc", |x| {
            let acc = reg("acc", 0);
            acc.set(acc.get() * gain + x);
            acc.get()
        });
    }
}

#[test]
fn a_value_stays_in_its_block() {
    assert_refused("outside the block", "inner.get() * 2", |x| {
        let inner = Cell::new(x);
        over(4).each(|i| inner.set(x + i));
        inner.get() * 2
    });
}

#[test]
fn a_value_stays_in_its_design() {
    let mut foreign = None;
    accel("first", || stream_out("y", *foreign.insert(stream_in("x", signed(8))))).unwrap();
    assert_refused("another design", "x + foreign", |x| x + foreign.unwrap());
}

#[test]
fn arithmetic_must_be_exact_and_of_a_sane_size() {
    assert_refused("0.1 has no short binary form", "x * 0.1", |x| x * 0.1);
    assert_refused("NaN", "x + f64::NAN", |x| x + f64::NAN);
    assert_refused("no binary form", "x / 3", |x| x / 3);
    assert_refused("division by zero", "x / 0", |x| x / 0);
    assert_refused("binary word", "x.wrap(0..10)", |x| x.wrap(0..10));
    assert_refused("4096 bits", "x * x", |x| (0..12).fold(x, |x, _| x * x));
}

#[test]
fn an_index_must_fit_its_axis() {
    let grid = || table("grid", 0..15).shaped([3, 5]);
    assert_refused("`grid`", "at((0, 5))", |_| grid().at((0, 5)));
    assert_refused("`grid`", "x + 200", |x| grid().at((0, x + 200)));
    assert_refused("2 axes", "at(x)", |x| grid().at(x));
    assert_refused("whole number", "x >> 1", |x| grid().at((0, x >> 1)));
}

#[test]
fn ports_and_memories_must_make_sense() {
    assert_refused("already a port named `x`", "stream_in", |x| x + stream_in("x", signed(4)));
    assert_refused("`blank` is read before", "sram", |x| sram("blank", 256).at(x + 128));
    assert_refused("`narrow` cannot hold", "typed", |x| {
        output("narrow").typed(signed(4)).write(x);
        x
    });
}

#[test]
fn a_range_cannot_be_read_back_before_it_is_known() {
    assert_refused("too early", "old.range()", |x| {
        let last = reg("last", 0);
        let old = last.get();
        old.range();
        last.set(x);
        old
    });
}

#[test]
fn errors_are_reported_together() {
    let error = accel("faulty", || {
        let x = stream_in("x", signed(8));
        stream_out("a", x.wrap(0..3));
        stream_out("b", x / 0);
    });
    assert_mentions(error.unwrap_err(), &["binary word", "division by zero"]);
}
