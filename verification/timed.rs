//! Designs that poll a stream, and so depend on time.

use millrace::prelude::*;

use crate::support::gallery::build;
use crate::support::{Case, assert_mentions, behaviour, check_all, engines, steps};

#[test]
fn the_arbiter_squares_all_of_two_unequal_streams() {
    // Multiples of 2^-7 have exact squares. One stream outlasts the other by several batches.
    let counts = |length: i64| (0..length).map(|n| n * 37 % 256 - 128);
    let case = |line: &str, a: i64, b: i64| {
        let case =
            Case::of(line, build(line)).input("a", steps(counts(a), 7)).input("b", steps(counts(b), 7));
        let squares = |length| steps(counts(length).map(|count| count * count), 14);
        case.expect("a_squared", squares(a)).expect("b_squared", squares(b))
    };
    // One value a cycle, but for a cycle after each turn of a stream that has the multiplier to itself.
    check_all([
        case("arbiter", 20, 5000).within_cycles(5040),
        case("arbiter timeout=1", 300, 300).within_cycles(620),
    ]);
}

/// Sends each value of `x`, and -1 for every fourth poll in a row that finds none.
fn watchdog() -> Accel {
    let design = accel("watchdog", || {
        let ((has_come, x), y) = (polled("x", unsigned(8)).poll(), output("y"));
        let late = react("late", |late| (wait(nth(4, true)) >> emit(late)).each(has_come));
        when(has_come, || y.write(x));
        when(late, || y.write(-1));
    });
    design.unwrap()
}

#[test]
fn the_model_sees_the_gaps_that_the_hardware_saw() {
    let design = watchdog();
    let [verilator, cycle] = [design.cosim(), design.sim().engine(Engine::Cycle)]
        .map(|run| run.input("x", 0..200).stall(0.7).run().unwrap());
    assert_eq!(behaviour(&verilator), behaviour(&cycle));
    let (values, timeouts): (Vec<f64>, Vec<f64>) = verilator.floats("y").into_iter().partition(|&y| y >= 0.0);
    assert_eq!(values, (0..200).map(f64::from).collect::<Vec<_>>());
    assert!((5..150).contains(&timeouts.len()), "{} timeouts", timeouts.len());
    assert!(design.hardware().unwrap().interface.timed);
}

#[test]
fn without_stalls_the_only_gap_is_at_the_end() {
    let design = watchdog();
    for engine in engines(&design) {
        assert_eq!(engine.input("x", [7, 8]).stall(0.0).run().unwrap().output("y"), [7, 8, -1]);
    }
}

#[test]
fn a_long_timeout_does_not_end_a_run_that_has_data_left() {
    let design = accel("fallback", || {
        let ((has_come, x), spare, y) =
            (polled("x", unsigned(8)).poll(), input("spare", unsigned(8)), output("y"));
        let late = react("late", |late| (wait(nth(3000, true)) >> emit(late)).each(has_come));
        when(has_come, || y.write(x));
        when(late, || y.write(spare.read()));
    });
    check_all([Case::of("fallback", design.unwrap())
        .input("x", [1, 2])
        .input("spare", [9])
        .expect("y", [1, 2, 9])]);
}

#[test]
fn a_fault_in_timed_verilog_is_caught() {
    let design = watchdog();
    let verilog = design.hardware().unwrap().verilog;
    let (header, body) = verilog.split_once(");\n").unwrap();
    let deaf = format!("{header});\n{}", body.replace("x_tvalid", "1'b1"));
    let dead = verilog.replace("assign watchdog_go0 = ", "assign watchdog_go0 = 1'b0 & ");
    for faulty in [deaf, dead] {
        let outcome = design.cosim().input("x", 0..200).stall(0.7).verilog(faulty).verdict().unwrap();
        assert!(outcome.mismatch.is_some());
    }
}

#[test]
fn lockstep_sees_a_timeout_that_comes_early() {
    let design = build("arbiter");
    let [sound, early] = [&design, &build("arbiter timeout=7")].map(|it| it.hardware().unwrap().verilog);
    let run = |verilog: &str| design.cosim().samples(100).verilog(verilog);
    run(&sound).stall(0.3).spells(20).lockstep().run().unwrap();
    assert_mentions(
        run(&early).lockstep().run().unwrap_err(),
        &["differs from that of the generated hardware"],
    );
}

#[test]
fn an_argument_that_counts_polls_is_taken_at_the_last_poll() {
    let design = accel("patient", || {
        let ((has_come, _), polls) = (polled("x", unsigned(8)).poll(), reg("polls", 0));
        polls.set((polls.get() + 1 + has_come.num()).wrap(unsigned(20)));
        arg_out("count", polls.get());
    });
    for engine in engines(&design.unwrap()) {
        assert_eq!(engine.input("x", [7, 8]).stall(0.0).idle_polls(50).run().unwrap().output("count"), [54]);
    }
}

#[test]
fn an_output_at_the_very_last_poll_has_its_cycles_counted() {
    let design = watchdog();
    let run = |polls| design.sim().engine(Engine::Cycle).input("x", [7, 8]).idle_polls(polls).run().unwrap();
    let (just, long) = (run(4), run(100));
    assert_eq!(just.output("y"), [7, 8, -1]);
    assert_eq!(just.cycles, long.cycles);
}

#[test]
fn a_polled_stream_has_no_fixed_interface() {
    let error = watchdog().interface(Flow::Fixed).hardware().err().unwrap();
    assert!(error.message().ends_with("because `x` is polled"), "{error}");
}
