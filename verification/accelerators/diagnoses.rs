//! A design that cannot work ends with a diagnosis that has its line.

use millrace::prelude::*;

use crate::support::{assert_mentions, assert_points_at, shared_error};

#[track_caller]
fn assert_diagnosis(error: &Error, parts: &[&str], code: &str) {
    assert_mentions(error, parts);
    assert_points_at(error, code);
}

#[test]
fn a_fifo_that_is_too_shallow() {
    let design = accel("shallow", || super::streams::subtract_block_sums(fifo("samples").depth(2))).unwrap();
    let error = shared_error(&design, |engine| engine);
    assert_mentions(
        &error,
        &["deadlocked", "room in `samples`", "a value from `totals`", "depth above 2", "streams.rs"],
    );
}

#[test]
fn arms_that_wait_for_each_other() {
    let design = accel("circle", || {
        let (there, back, y) = (fifo("there"), fifo("back"), arg_output("y"));
        let answer = || {
            y.write(there.pop());
            back.push(1);
        };
        parallel([&|| there.push(back.pop()), &answer]);
    });
    let error = shared_error(&design.unwrap(), |engine| engine);
    assert_diagnosis(&error, &["deadlocked", "from `there`", "from `back`"], ".pop()");
}

#[test]
fn a_runaway_loop() {
    let design = accel("runaway", || {
        let start = arg_in("start", unsigned(4));
        arg_out("y", state_machine(start, |it| it.ne(0), |it| (it + 2).wrap(unsigned(4))));
    });
    let error = shared_error(&design.unwrap(), |engine| engine.arg("start", 1).max_trips(500));
    assert_diagnosis(&error, &["500 times without ending"], "state_machine");
}

#[test]
fn arms_that_race() {
    let design = accel("race", || {
        let (shared, y) = (reg("shared", 0), arg_output("y"));
        parallel([&|| shared.set(1), &|| y.write(shared.get())]);
    });
    assert_diagnosis(&design.unwrap_err(), &["race for `shared`", "the other uses it at"], "shared.get()");
}

#[test]
fn a_fifo_that_never_balances() {
    let design = accel("unbalanced", || {
        let (x, queue) = (stream_in("x", signed(8)), fifo("queue"));
        over(2).each(|i| queue.push(x + i));
        stream_out("y", queue.pop());
    });
    assert_diagnosis(&design.unwrap_err(), &["`queue` is still filling"], "fifo(\"queue\")");
}

#[test]
fn a_reduction_whose_result_would_depend_on_its_lanes() {
    let (mean, difference) = (|a: Num, b: Num| ((a + b) >> 1).round(0), |a: Num, b: Num| a - b);
    for (combine, trouble) in [(mean as fn(_, _) -> _, "rounds"), (difference, "not associative")] {
        let design = |lanes| accel("tree", || arg_out("y", over(8).par(lanes).reduce(0, |i| i, combine)));
        design(1).unwrap();
        assert_diagnosis(&design(4).unwrap_err(), &[trouble], ".reduce(");
    }
}

#[test]
fn show_prints_in_order_under_its_condition() {
    let design = accel("shows", || {
        let x = stream_in("x", signed(8));
        over(2).each(|i| _ = when(x.ne(0), || show("{} and {}", (i, x >> 1))));
        stream_out("y", x);
    });
    let design = design.unwrap();
    for engine in [Accel::sim, Accel::cosim] {
        let mut lines = Vec::new();
        engine(&design).input("x", [3, 0, -4]).on_show(|line| lines.push(line)).run().unwrap();
        assert_eq!(lines, ["0 and 1.5", "1 and 1.5", "0 and -2", "1 and -2"]);
    }
}
