//! A check that fails in a run gives one located error on every engine.

use millrace::prelude::*;

use crate::support::{assert_mentions, assert_points_at, engines, shared_error};

/// Asserts that `f` takes 0 to 4 and stops at 5, with `parts` in its message, at the line with `code`.
fn assert_stops_at_five(parts: &[&str], code: &str, f: impl FnOnce(Num) -> Num) {
    let design = accel("checks", || stream_out("y", f(stream_in("x", unsigned(3))))).unwrap();
    for engine in engines(&design) {
        assert_eq!(engine.input("x", 0..5).run().unwrap().output("y"), [0, 1, 2, 3, 4]);
    }
    let error = shared_error(&design, |engine| engine.input("x", [0, 4, 5, 1]));
    assert_mentions(error.message(), parts);
    assert_points_at(&error, code);
}

#[test]
fn an_assertion() {
    assert_stops_at_five(&["too large"], "ensure(", |x| {
        ensure(x.lt(5), "too large");
        x
    });
}

#[test]
fn a_checked_range() {
    assert_stops_at_five(&["5"], "x.checked", |x| x.checked(0..=4));
}

#[test]
fn an_index_does_not_spill_into_the_next_row() {
    assert_stops_at_five(&["`grid`", "5"], "grid.at", |x| {
        let grid = sram("grid", [3, 5]);
        once(|| copy(&table("values", 0..15).shaped([3, 5]), &grid));
        grid.at((0, x))
    });
}

#[test]
fn an_unwritten_word() {
    assert_stops_at_five(&["`partial`", "5"], "partial.at", |x| {
        let partial = sram("partial", 8);
        once(|| over(5).each(|i| partial.write(i, i)));
        partial.at(x)
    });
}

#[test]
fn a_loop_that_nearly_fills_a_memory_leaves_its_reads_checked() {
    let fills: [fn(Sram, Num); 4] = [
        |m, _| over(3).each(|i| over(3).each(|j| m.write((i, j), 1))),
        |m, _| over(3).each(|i| over(4).each(|j| m.write((i, j.min(2)), 1))),
        |m, n| over(3).each(|i| over(n).each(|j| m.write((i, j), 1))),
        |m, n| over(3).each(|i| over(4).each(|j| _ = when(j.lt(n), || m.write((i, j), 1)))),
    ];
    for fill in fills {
        let design = accel("gap", || {
            let (m, n) = (sram("m", [3, 4]), arg_in("n", integer(0..=4)));
            fill(m, n);
            arg_out("y", over(4).sum(|j| over(3).sum(|i| m.at((i, j)))));
        });
        assert_mentions(shared_error(&design.unwrap(), |run| run.arg("n", 3)), &["word [0, 3] of `m`"]);
    }
}
