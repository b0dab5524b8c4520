//! Pipelines with no handshakes.

use millrace::prelude::*;

use crate::support::{Case, Workspace, assert_mentions, assert_points_at, check_all, random, shared_error};

fn fixed(body: impl FnOnce()) -> Accel {
    accel("steady", body).unwrap().interface(Flow::Fixed)
}

#[test]
fn it_has_only_a_clock_a_reset_and_data() {
    let report = Workspace::new().json("gen fir --interface fixed --set in_bits=12");
    let pin =
        |pin: &serde_json::Value| (pin["name"].as_str().unwrap().to_owned(), pin["bits"].as_u64().unwrap());
    let pins: Vec<_> = report["pins"].as_array().unwrap().iter().map(pin).collect();
    assert_eq!(pins, [("rst".into(), 1), ("x".into(), 12), ("y".into(), 16)]);
    assert_eq!(report["interface"], "fixed");
}

#[test]
fn all_outputs_follow_by_one_latency_from_a_clean_state() {
    let (a, b) = (random(50, -100..=100, 1), random(50, 0..=255, 2));
    let case = |mhz: f64| {
        let case = Case::new("steady", || {
            let a = stream_in("a", integer(-100..=100));
            stream_out("soon", a.delay(2));
            let b = stream_in("b", unsigned(8));
            stream_out("late", a * b * b + 1000 * b.delay(1));
        });
        let late = (0..50).map(|n| a[n] * b[n] * b[n] + if n > 0 { 1000 * b[n - 1] } else { 0 });
        let case = case.made("clocked", |design| design.clock(mhz).unwrap()).fixed();
        let cycles = 50 + u64::from(case.design.hardware().unwrap().interface.latency.unwrap());
        let soon = [0, 0].iter().chain(&a[..48]).copied();
        case.input("a", a.clone())
            .input("b", b.clone())
            .expect("soon", soon)
            .expect("late", late)
            .within_cycles(cycles)
    };
    check_all([20.0, 250.0].map(case));
}

#[test]
fn each_arm_may_write_the_output_and_a_long_delay_is_no_feedback() {
    let x = random(700, -128..=127, 5);
    let case = Case::new("arms", || {
        let (x, y) = (stream_in("x", signed(8)), output("y"));
        when(x.gt(0), || y.write(x.delay(600))).otherwise(|| {
            when(x.bit(0), || y.write(1)).otherwise(|| y.write(x));
        });
    });
    let y = (0..700).map(|n| match x[n] {
        1.. => n.checked_sub(600).map_or(0, |then| x[then]),
        even if even % 2 == 0 => even,
        _ => 1,
    });
    check_all([case
        .made("quick", |design| design.clock(250.0).unwrap())
        .fixed()
        .input("x", x.clone())
        .expect("y", y)]);
}

#[test]
fn a_failed_check_is_a_fault_but_one_after_the_data_is_not() {
    let design = fixed(|| {
        let total = reg("total", 0);
        total.set((total.get() + stream_in("x", unsigned(4))).checked(0..=30));
        stream_out("y", total.get().sqrt().round(8));
    });
    assert_eq!(design.cosim().input("x", [1, 3, 12]).run().unwrap().output("y"), [1, 2, 4]);
    let error = design.cosim().input("x", [1, 15, 15]).run().unwrap_err();
    let streamed = design.interface(Flow::Stream);
    assert_eq!(error.to_string(), shared_error(&streamed, |it| it.input("x", [1, 15, 15])).to_string());
}

#[test]
fn a_design_that_may_wait_is_refused_with_the_reason() {
    let refusal = |design: Accel| design.hardware().err().unwrap();
    let error = refusal(fixed(|| {
        let (x, y) = (stream_in("x", signed(8)), output("y"));
        when(x.gt(0), || y.write(x));
    }));
    assert_mentions(&error, &["`y` is not written exactly once"]);
    assert_points_at(&error, "y.write(x)");
    let error = refusal(fixed(|| {
        let x = stream_in("x", signed(8));
        stream_out("y", over(9).sum(|i| i * x));
    }));
    assert_points_at(&error, "over(9)");
    assert_mentions(refusal(fixed(|| arg_out("y", arg_in("x", signed(8))))), &["from a start to a done"]);
    let workspace = Workspace::new();
    workspace.assert_refuses(
        &mut workspace.millrace("gen biquads --interface fixed --clock 300"),
        &["its feedback takes", "lower the clock"],
    );
    workspace.assert_refuses(
        &mut workspace.millrace("cosim fir --interface fixed --stall 0.5"),
        &["no handshakes"],
    );
}
