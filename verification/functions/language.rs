//! Functions among the rest of the language: constants, conditions, loops, feedback and errors.

use millrace::prelude::*;

use crate::support::{Case, assert_mentions, assert_points_at, check_all, steps};

#[test]
fn a_function_of_constants_is_a_correctly_rounded_constant() {
    let design = accel("constants", || {
        let at = |value: Num, frac: i32| value.round(frac).value().unwrap().raw(frac).to_string();
        // The digits are those of ⌊c 2⁶⁴ + 1/2⌋ for the published √2, e and π.
        assert_eq!(at(constant(2).sqrt(), 64), "26087635650665564425");
        assert_eq!(at(constant(1).exp(), 64), "50143449209799256683");
        assert_eq!(at(constant(0).atan2(-1), 64), "57952155664616982739");
        assert_eq!(at(constant("0.01".parse::<Real>().unwrap()).rsqrt(), 0), "10");
        assert_eq!(at(constant(0.1).recip(), 2), "40");
        assert_eq!(at(constant(3).apply("cube", |x| x * x * x), 0), "27");
        assert_eq!((constant(-7) % 3).value().unwrap(), -1);
        stream_out("y", constant(1));
    });
    design.unwrap();
}

#[test]
fn a_result_has_the_range_of_the_true_function() {
    let range = |ty: Type, function: fn(Num) -> Num| {
        let design = accel("range", || stream_out("y", function(stream_in("x", ty)).round(4))).unwrap();
        design.range_of("y").unwrap().to_string()
    };
    assert_eq!(range(integer(0..=25), Num::sqrt), "[0, 5]");
    assert_eq!(range(signed(40), Num::sin), "[-1, 1]");
    assert_eq!(range(integer(0..=2), Num::sin), "[0, 1]");
    assert_eq!(range(integer(1..=2), Num::cos), "[-0.4375, 0.5625]");
    assert_eq!(range(integer(-9999..=0), Num::exp), "[0, 1]");
    assert_eq!(range(integer(-8..=-2), Num::recip), "[-0.5, -0.125]");
    assert_eq!(range(signed(30).frac(28), |x| x.apply("hill", |x| 3.0 - (x - 0.25).powi(2))), "[-2.0625, 3]");
}

#[test]
fn a_long_loop_bounds_a_sum_of_its_own_sines() {
    let design = accel("locked", || {
        let x = stream_in("x", signed(8));
        stream_out("y", over(1_000_000).fold(0, |phase, _| phase + (x - phase).sin().named("pull").round(8)));
    });
    let design = design.unwrap();
    assert_eq!(design.range_of("y").unwrap().to_string(), "[-1000000, 1000000]");
    assert_eq!(design.range_of("pull").unwrap().to_string(), "[-1, 1]");
}

#[test]
fn functions_work_under_conditions_and_in_loops_and_feedback() {
    let guarded = Case::new("guarded", || {
        let (x, y) = (stream_in("x", signed(12)), output("y"));
        when(x.gt(0), || y.write((1000 / x).floor() + x.sqrt().round(8))).otherwise(|| y.write(x));
    });
    let lanes = Case::new("lanes", || {
        let n = arg_in("n", integer(0..=40));
        arg_out("y", over(n).par(3).sum(|i| (i * i).sqrt().round(10)));
    });
    let nested = Case::new("nested", || {
        let level = reg("level", 0);
        level.set((level.get() + stream_in("x", unsigned(10))).sqrt().round(4));
        stream_out("y", level.get());
    });
    let heron = Case::new("heron", || {
        let x = stream_in("x", integer(1..=1000));
        stream_out("y", over(12).fold(32, |root, _| ((root + (x / root).round(8)) >> 1).round(8).max(1)));
    });
    let flat = Case::new("flat", || {
        let x = stream_in("x", signed(16).frac(12));
        stream_out("y", x.exp().round(12) + x.cos().round(12) + x.tanh().round(12) + x.atan2(3).round(12));
        stream_out("z", (x + 9).log().round(40) + x.apply("cbrt", f64::cbrt).round(12));
    });
    check_all([
        guarded.input("x", [25, 0, -2048, 1600]).expect("y", [45, 0, -2048, 40]),
        lanes.input("n", [38]).expect("y", [703]),
        nested.input("x", [25, 4, 97, 1014]).expect("y", [5, 3, 10, 32]),
        heron.input("x", [1, 49, 900]).expect("y", [1, 7, 30]),
        flat.input("x", steps([0; 300], 0)).expect("y", [2; 300]).within_cycles(400),
    ]);
}

#[track_caller]
fn assert_refused(words: &[&str], code: &str, function: impl Fn(Num) -> Num) {
    let error = accel("refused", || stream_out("y", function(stream_in("x", signed(8))))).unwrap_err();
    assert_mentions(&error, words);
    assert_points_at(&error, code);
}

#[test]
fn an_operand_outside_the_domain_asks_for_a_checked_range() {
    assert_refused(&["divisor may be 0", "`x` lies in [-128, 127]", ".checked("], "1 / x", |x| {
        (1 / x).round(4)
    });
    assert_refused(&["divisor may be 0"], "5 % x", |x| 5 % x);
    assert_refused(&["divisor may be 0"], "recip", |x| x.abs().recip().round(4));
    assert_refused(&["`sqrt` may be negative", ".checked("], "sqrt", |x| x.sqrt().round(4));
    assert_refused(&["`log` may be 0 or negative"], "log", |x| x.abs().log().round(4));
    assert_refused(&["`rsqrt` may be 0 or negative"], "rsqrt", |_| constant(0).rsqrt().round(4));
    assert_refused(&["`root` gives NaN at -128"], "apply", |x| x.apply("root", f64::sqrt).round(4));

    let design =
        accel("checked", || stream_out("y", (1 / stream_in("x", signed(8)).checked(1..128)).round(4)));
    assert_mentions(design.unwrap().sim().input("x", [4, 0]).run().unwrap_err(), &["0 is outside"]);
}

#[test]
fn a_result_needs_a_rounding_that_it_can_meet() {
    assert_refused(&["`exp` has no binary form", ".round(frac)"], "exp", |x| x.exp() + 1);
    assert_refused(&["no binary form"], "sin", |x| x.sin().cos().round(3));
    assert_refused(&["no binary form"], "x / 3", |x| over(x / 3).sum(|i| i));
    assert_refused(&["`tanh` cannot be rounded by `Floor`"], "tanh", |x| x.tanh().floor());
}

#[test]
fn what_is_past_a_limit_is_refused() {
    assert_refused(&["limit of 256 bits"], "sin", |x| x.sin().round(300));
    assert_refused(&["limit of 4096 bits"], "exp", |x| (x << 40).exp().round(0));
    assert_refused(&["`f64`", "46 bits"], "apply", |x| x.apply("sine", f64::sin).round(60));
    let rough = |x: Num| (x * x.delay(1) * x.delay(2) * x.delay(3)).apply("hash", |x| (x * x).sin()).round(8);
    assert_refused(&["too rough"], "hash", rough);
}
