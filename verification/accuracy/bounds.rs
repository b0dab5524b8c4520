//! Bounds and ranges whose right values follow from plain arithmetic.

use millrace::prelude::*;

use super::{bound_of, output_of, step};
use crate::support::{assert_mentions, assert_points_at};

fn of_x(body: impl Fn(Num) -> Num) -> Accel {
    accel("bounds", || stream_out("y", body(stream_in("x", fixed(-1.0..1.0, 15))))).unwrap()
}

#[track_caller]
fn assert_just_above(bound: f64, least: f64) {
    assert!(least <= bound && bound <= least * 1.002, "{bound} for {least}");
}

#[test]
fn one_rounding_errs_by_what_it_drops() {
    assert_eq!(bound_of(&of_x(|x| x * 3)), 0.0);
    assert_eq!(bound_of(&of_x(|x| x.round(15))), 0.0);
    assert_eq!(bound_of(&of_x(|x| x.round(8))), step(9));
    let floored = output_of(&of_x(|x| x.round_by(8, Rounding::Floor)));
    assert_eq!(
        (floored.error_bound, floored.error_found),
        (Some(step(8) - step(15)), Some(step(8) - step(15)))
    );
    assert_eq!(bound_of(&of_x(|x| x.saturate(-0.5..0.5))), 0.0);
    assert_just_above(bound_of(&of_x(|x| x.saturate(0.0..=0.1))), 0.1 - 3276.0 * step(15));
    assert_eq!(bound_of(&of_x(|x| (x * 100).floor() + x.bits(-4..0))), 0.0);
}

#[test]
fn errors_cancel_and_one_sided_ones_stay_so() {
    let floor = |x: Num| x.round_by(8, Rounding::Floor);
    let most = step(8) - step(15);
    assert_eq!(bound_of(&of_x(|x| floor(x) - floor(x.delay(1)))), most);
    assert_eq!(bound_of(&of_x(|x| floor(x) + floor(x.delay(1)))), 2.0 * most);
    let twice = |x: Num| {
        let rounded = floor(x);
        rounded * 8 - rounded * 7
    };
    assert_eq!(bound_of(&of_x(twice)), most);
}

#[test]
fn a_value_that_uses_its_input_twice_gets_its_true_range() {
    let hump = accel("hump", || {
        let x = stream_in("x", fixed(0..=1, 12));
        stream_out("y", x * (1 - x));
        stream_out("inverse", (1.0 / (x * x - x + 0.5)).round(8));
    });
    let hump = hump.unwrap();
    let [y, inverse] = ["y", "inverse"].map(|name| hump.range_of(name).unwrap().max().to_f64());
    assert!((0.25..0.26).contains(&y) && (4.0..4.2).contains(&inverse), "{y} {inverse}");
}

#[test]
fn real_inputs_and_constants_count_and_the_search_comes_close() {
    let design =
        ideal("real", || stream_out("y", stream_in("a", real(0..=8)) * stream_in("b", real(0..=2)) * 0.1));
    let output = output_of(&design.unwrap().uniform(12, Rounding::Floor).unwrap());
    // In steps: 0.1 falls short by 0.6, times 16; then 0.1 times (8 + 2 + 1); and 1 for the last product.
    let (bound, found) = (output.error_bound.unwrap() / step(12), output.error_found.unwrap() / step(12));
    assert!(11.3 < found && found <= bound && bound < 11.71, "{found} {bound}");
    assert_mentions(&output.shares[0].name, &["0.1"]);
    assert!((output.shares[0].share - 9.6 / 11.7).abs() < 0.01);
}

#[test]
fn a_counted_sum_errs_by_its_trips_at_any_depth() {
    let term = |x: Num, i: Num| (x * (i & 1)).round(4);
    assert_just_above(bound_of(&of_x(|x| over(200).sum(|i| term(x, i)))), 200.0 * step(5));
    let nest = of_x(|x| over(1000).sum(|_| over(1000).sum(|_| over(100).sum(|i| term(x, i)))));
    assert_just_above(output_of(&nest).error_bound.unwrap(), 1e8 * step(5));
}

#[test]
fn an_array_that_is_changed_in_place_keeps_its_errors() {
    let design = accel("twice", || {
        let a = dram_in_out("a", 4, fixed(-1.0..1.0, 8));
        over(4).each(|i| a.write(i, (a.at(i) * 0.5).round_by(4, Rounding::Floor)));
        arg_out("y", over(4).sum(|i| a.at(i)));
    });
    let outputs = design.unwrap().accuracy(&Samples::default()).unwrap().outputs;
    assert!(outputs[1].error_found.unwrap() > step(4) && outputs[1].error_found <= outputs[1].error_bound);
}

fn resonator(x: Num, [first, second]: [f64; 2]) -> Num {
    let (y1, y2) = (reg("y1", 0), reg("y2", 0));
    let y = (x + constant(first).round(24) * y1.get() + constant(second).round(24) * y2.get()).round(20);
    y2.set(y1.get());
    y1.set(y);
    y
}

#[test]
fn a_recursive_filter_gets_the_range_and_the_error_of_its_impulse_response() {
    for radius in [0.9, 0.999] {
        let factors = [1.5 * radius, -radius * radius].map(|it: f64| (it / step(24)).round() * step(24));
        let response =
            std::iter::successors(Some([1.0, 0.0]), |y| Some([factors[0] * y[0] + factors[1] * y[1], y[0]]));
        let gain: f64 = response.take(100_000).map(|y| y[0].abs()).sum();
        let design = of_x(|x| resonator(x, factors));
        assert_just_above(design.range_of("y").unwrap().max().to_f64(), gain * (1.0 - step(15)));
        assert_just_above(bound_of(&design), gain * step(21));
    }
}

#[test]
fn an_unstable_filter_is_refused_at_its_register() {
    for second in [-1.0, -1.01] {
        let error =
            accel("unstable", || stream_out("y", resonator(stream_in("x", signed(8)), [1.5, second])))
                .unwrap_err();
        assert_mentions(&error, &["can grow without bound", "unstable"]);
        assert_points_at(&error, ".set(");
    }
}

#[test]
fn a_flipped_choice_or_index_is_covered() {
    let jump = output_of(&of_x(|x| mux(x.round(4).lt(0.25), 0, 5)));
    assert_eq!((jump.error_bound, jump.error_found), (Some(5.0), Some(5.0)));
    let lookup = output_of(&of_x(|x| table("t", [0, 7, 3]).at((x.round(2) + 1).floor())));
    assert_eq!((lookup.error_bound, lookup.error_found), (Some(7.0), Some(7.0)));
    // Where the two sides meet, a flip costs little.
    assert!(bound_of(&of_x(|x| mux(x.round(8).lt(0), -x, x))) < step(7));
}

#[test]
fn what_has_no_bound_says_why() {
    let why = |design: Result<Accel>| {
        let output = output_of(&design.unwrap());
        assert_eq!(output.error_bound, None);
        output.why_unbounded.unwrap()
    };
    let x = || stream_in("x", fixed(0.0..4.0, 8));
    let filtered = accel("filtered", || {
        let (x, y) = (x(), output("y"));
        when(x.round(2).gt(1), || y.write(x));
    });
    assert_mentions(why(filtered), &["flip a condition", "bounds.rs"]);
    let counted = accel("counted", || stream_out("y", over(x().round(2).floor()).sum(|i| i)));
    assert_mentions(why(counted), &["how often a loop runs"]);
    let drifting = accel("drifting", || {
        let total = reg("total", 0);
        total.set((total.get() + x().round(2) - 2).checked(-1000..1000));
        stream_out("y", total.get());
    });
    assert_mentions(why(drifting), &["feedback through `total`"]);
}
