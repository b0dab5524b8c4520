//! The optimiser, and measured mode.

use millrace::ErrorKind;
use millrace::prelude::*;

use super::{bound_of, output_of, step};
use crate::support::{Case, assert_mentions, assert_points_at, check_all, random, steps};

fn taps() -> Vec<f64> {
    (1..=12).map(|k| (f64::from(k) * 0.7).sin() / f64::from(k)).collect()
}

fn filter() -> Ideal {
    let write = || {
        let x = stream_in("x", fixed(-1.0..1.0, 15));
        stream_out("y", sum(taps().iter().enumerate().map(|(k, h)| h * x.delay(k))));
    };
    ideal("filter", write).unwrap()
}

/// Some samples, and what the filter should make of them.
fn signal(count: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let x: Vec<f64> = random(count, -32768..=32767, seed).iter().map(|&it| it as f64 * step(15)).collect();
    let y = (1..=count).map(|end| x[..end].iter().rev().zip(taps()).map(|(x, h)| x * h).sum()).collect();
    (x, y)
}

#[test]
fn the_hardware_keeps_to_the_goal_in_less_area_than_any_uniform_design() {
    let (ideal, (x, y)) = (filter(), signal(300, 1));
    let design = ideal.optimise(&Goal::max_error(step(12))).unwrap().dsp(Dsp::None);
    assert!((step(13)..=step(12)).contains(&bound_of(&design)));
    let run = design.cosim().input("x", x).stall(0.3).run().unwrap();
    assert!(run.floats("y").iter().zip(y).all(|(actual, meant)| (actual - meant).abs() <= step(12)));
    for mode in [Rounding::Floor, Rounding::HalfUp] {
        let points = (12..20).map(|frac| ideal.uniform(frac, mode).unwrap().dsp(Dsp::None).point().unwrap());
        let uniform = points.into_iter().find(|point| point.error_bound.unwrap() <= step(12)).unwrap();
        assert!(design.point().unwrap().area < uniform.area);
    }
}

#[test]
fn a_product_that_is_cut_short_is_faithful_on_every_input() {
    let designs = [(-4.0..4.0, -2.0..2.0), (0.0..8.0, -1.0..3.0), (-8.0..0.0, 0.0..8.0)].map(|(a, b)| {
        let product =
            ideal("product", || stream_out("y", stream_in("a", fixed(a, 4)) * stream_in("b", fixed(b, 4))));
        product.unwrap()
    });
    for (ideal, frac) in designs.iter().flat_map(|ideal| (-3..8).map(move |frac| (ideal, frac))) {
        let design = super::plans::edited(ideal, |plan| {
            plan["roundings"] = serde_json::json!([{ "frac": frac, "mode": "even", "at": { "unit": 3 } }]);
        });
        let design = design.unwrap();
        let [a, b] = ["a", "b"].map(|name| {
            let range = design.range_of(name).unwrap();
            let steps = (0..).map(|n| range.min().to_f64() + f64::from(n) / 16.0);
            steps.take_while(|value| *value <= range.max().to_f64()).collect::<Vec<_>>()
        });
        let (a, b): (Vec<f64>, Vec<f64>) = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b))).unzip();
        let run = design.sim().audit_ranges().input("a", a.clone()).input("b", b.clone()).run().unwrap();
        assert!(
            run.floats("y").iter().zip(a).zip(b).all(|((y, a), b)| (y - a * b).abs() < step(frac)),
            "{frac}"
        );
    }
}

#[test]
fn what_decides_or_counts_stays_exact() {
    let design = ideal("decides", || {
        let (x, y) = (stream_in("x", signed(8)), output("y"));
        when((x * 3 + 1).gt(7), || y.write(over(x & 3).sum(|i| (i + x) * 0.1)));
    });
    let design = design.unwrap().max_error(0.25).build().unwrap();
    let run = design.sim().input("x", [2, 3, 127, -5]).run().unwrap();
    let sums = [1.2, 38.4];
    assert_eq!(run.output("y").len(), sums.len());
    assert!(run.floats("y").iter().zip(sums).all(|(actual, meant)| (actual - meant).abs() <= 0.25));
}

#[test]
fn a_goal_that_cannot_be_met_is_refused_with_its_cause() {
    let refusal = |body: fn(Num) -> Num, error: f64| {
        let design = ideal("unmet", || stream_out("y", body(stream_in("x", real(0..=1))))).unwrap();
        let error = design.optimise(&Goal::max_error(error)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unmet, "{error}");
        error
    };
    let rounded = refusal(|x| (x * 0.3).round(4), 0.01);
    assert_mentions(&rounded, &["cannot be met", "3.125e-2", "this rounding"]);
    assert_points_at(&rounded, ".round(4)");
    assert_mentions(refusal(|x| mux(x.lt(0.5), 0, 1), 0.5), &["jump"]);
    assert_mentions(refusal(|x| x.apply("odd", f64::cbrt), 0.5), &["no error bound", "`odd`"]);
    assert_mentions(refusal(|x| x * 0.3, 0.0), &["no binary form"]);
    assert_eq!(filter().optimise(&Goal::max_error(f64::NAN)).unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn a_goal_that_the_design_meets_as_written_is_met() {
    let design = accel("written", || stream_out("y", (stream_in("x", signed(8)) * 0.75).round(0))).unwrap();
    assert_eq!(bound_of(&design.ideal().optimise(&Goal::max_error(0.5)).unwrap()), 0.5);
}

#[test]
fn a_signal_to_noise_ratio_holds_on_other_data_too() {
    let design =
        filter().optimise(&Goal::sqnr(50.0, Samples::default().input("x", signal(2000, 2).0))).unwrap();
    let (x, y) = signal(4000, 3);
    let actual = design.sim().engine(Engine::Reference).input("x", x).run().unwrap().floats("y");
    let noise: f64 = actual.iter().zip(&y).map(|(actual, meant)| (actual - meant).powi(2)).sum();
    let ratio = 10.0 * (y.iter().map(|y| y * y).sum::<f64>() / noise).log10();
    assert!((49.5..54.0).contains(&ratio), "{ratio}");
    assert!((design.point().unwrap().sqnr_db.unwrap() - ratio).abs() < 0.5);
}

#[test]
fn samples_with_no_signal_are_refused() {
    let refusal = |samples| filter().optimise(&Goal::sqnr(50.0, samples)).unwrap_err();
    assert_mentions(refusal(Samples::default().input("x", [0; 9])), &["no signal"]);
    assert_mentions(refusal(Samples::default().count(0)), &["0 samples"]);
}

#[test]
fn a_root_of_almost_nothing_and_a_tiny_range_get_few_bits() {
    let length = ideal("length", || {
        let [a, b] = ["a", "b"].map(|name| stream_in(name, real(-1..=1)));
        stream_out("y", (a * a + b * b).sqrt());
    });
    let tiny = ideal("tiny", || stream_out("y", 1e40 * stream_in("a", real(1e-40..=2e-40))));
    for design in [length, tiny] {
        let design = design.unwrap().max_error(0.1).build().unwrap();
        assert!(design.range_of("a").unwrap().format().bits <= 12, "{}", design.analyze().unwrap());
    }
}

#[test]
fn a_smaller_error_costs_more_area() {
    let points = filter().trade_off(Some(&Goal::max_error(step(10)))).unwrap();
    assert_eq!(points.len(), 4);
    assert!(
        points.windows(2).all(|it| it[0].error_bound < it[1].error_bound && it[0].area > it[1].area),
        "{points:?}"
    );
}

#[test]
fn measured_ranges_bound_what_proofs_cannot_and_are_checked() {
    let ideal = ideal("share", || {
        let (x, total, phase) = (stream_in("x", signed(8)), reg("total", 0), reg("phase", 0));
        total.set(total.get() + x);
        phase.set(mux(phase.get().ge(99), 0, phase.get() + 1));
        stream_out("y", (phase.get() / total.get()).round(8));
    });
    let ideal = ideal.unwrap();
    assert_mentions(ideal.build().unwrap_err(), &["`total` can grow without bound"]);
    let design =
        ideal.measure(&Samples::default().input("x", [10, 30, -20, -12]), 2.0).unwrap().build().unwrap();
    let ranges = ["total", "phase"].map(|name| design.range_of(name).unwrap().to_string());
    assert_eq!(ranges, ["[0, 80]", "[0, 99]"]);
    assert!(output_of(&design).assumed);
    assert_mentions(design.analyze().unwrap(), &["80 (assumed)"]);

    let stored = ideal.planned(&design.precision()).unwrap();
    check_all([Case::of("within", stored).input("x", [4, 60]).expect("y", steps([8, 1], 5))]);
    for x in [vec![50, 50], vec![3]] {
        let error = design.cosim().input("x", x).run().unwrap_err();
        assert_mentions(&error, &["assumed from sample data"]);
        assert_points_at(&error, "total.get()");
    }
    assert!(ideal.measure(&Samples::default(), 0.5).is_err());
}
