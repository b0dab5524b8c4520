//! Range inference is exact where it promises to be, and close elsewhere.

use millrace::prelude::*;

/// The ends of `f` of a signed byte, which a run of the model must stay within.
#[track_caller]
fn ends(samples: u64, f: impl FnOnce(Num) -> Num) -> (f64, f64) {
    let design = accel("ranges", || stream_out("y", f(stream_in("x", signed(8))))).unwrap();
    if samples > 0 {
        design.sim().samples(samples).audit_ranges().run().unwrap();
    }
    let range = design.range_of("y").unwrap();
    (range.min().to_f64(), range.max().to_f64())
}

#[track_caller]
fn assert_range(min: i64, max: i64, f: impl FnOnce(Num) -> Num) {
    assert_eq!(ends(500, f), (min as f64, max as f64));
}

/// For loops that are too long to run.
#[track_caller]
fn assert_range_unrun(min: i64, max: i64, f: impl FnOnce(Num) -> Num) {
    assert_eq!(ends(0, f), (min as f64, max as f64));
}

fn filter(x: Num, taps: &[i64]) -> Num {
    sum(taps.iter().enumerate().map(|(k, tap)| x.delay(k) * tap))
}

/// A register that becomes `next` of itself for each sample.
fn feedback(next: impl Fn(Num) -> Num) -> Num {
    let state = reg("state", 0);
    state.set(next(state.get()));
    state.get()
}

#[test]
fn linear_terms_cancel() {
    assert_range(0, 0, |x| x - x);
    assert_range(-128, 127, |x| x * 5 - (x << 2));
    assert_range(-128, 127, |x| (x + x.delay(1)) - x);
    assert_range(3, 3, |x| {
        let square = x * x;
        (square + 3) - square
    });
    assert_range(-255, 255, |x| x - x.delay(1));
}

#[test]
fn a_filter_is_sized_from_its_taps() {
    let mut rng = fastrand::Rng::with_seed(0);
    for length in [1, 2, 7, 100] {
        let taps: Vec<i64> = (0..length).map(|_| rng.i64(-1000..1000)).collect();
        let min = taps.iter().map(|tap| (tap * -128).min(tap * 127)).sum();
        let max = taps.iter().map(|tap| (tap * -128).max(tap * 127)).sum();
        assert_range(min, max, |x| filter(x, &taps));
    }
}

#[test]
fn cascaded_filters_cancel() {
    // (1 + z + z² + z³)(1 - z) = 1 - z⁴, and (1 + z)²(1 - z)² = 1 - 2z² + z⁴.
    assert_range(-255, 255, |x| filter(filter(x, &[1, 1, 1, 1]), &[1, -1]));
    assert_range(-510, 510, |x| filter(filter(x, &[1, 2, 1]), &[1, -2, 1]));
}

#[test]
fn sums_are_sized_from_their_trip_counts() {
    assert_range(-1280, 1270, |x| over(10).sum(|_| x));
    assert_range(-128 * 4, 127 * 4, |x| over(10).step(3).sum(|_| x));
    assert_range(-128 * 15, 127 * 15, |x| over(x.bits(0..4)).sum(|_| x));
    assert_range_unrun(-128_000_000_000, 127_000_000_000, |x| over(1_000_000_000).sum(|_| x));
    assert_range_unrun(0, 16384 << 30, |x| over(1 << 20).sum(|_| over(1 << 10).sum(|_| x * x)));
}

#[test]
fn a_register_is_sized_from_the_loops_around_it() {
    assert_range_unrun(0, 128 * 3_000_000_000, |x| {
        let total = reg("total", x.abs());
        total.set(0);
        over(3000).each(|_| over(1_000_000).each(|_| total.set(total.get() + x.abs())));
        total.get()
    });
}

#[test]
fn counters_stop_at_their_comparison() {
    assert_range(0, 99, |_| feedback(|n| mux(n.eq(99), 0, n + 1)));
    assert_range(0, 1_000_000, |_| feedback(|n| mux(n.lt(1_000_000), n + 1, 0)));
    assert_range(0, 9, |_| feedback(|n| mux(n.gt(0), n - 1, 9)));
    assert_range(0, 255, |_| feedback(|n| (n + 1).wrap(0..256)));
}

#[test]
fn feedback_is_bounded_by_saturation_or_by_its_input() {
    assert_range(-1000, 500, |x| feedback(|total| (total + x).saturate(-1000..=500)));
    assert_range(0, 127, |x| feedback(|peak| peak.max(x)));
}

#[test]
fn leaky_feedback_is_bounded_near_its_gain() {
    for gain in [2.0, 8.0, 1024.0] {
        let (min, max) = ends(500, |x| feedback(|y| (y * (1.0 - 1.0 / gain) + x).round(4)));
        assert!((-129.0 * gain..-127.9 * gain).contains(&min), "{min} at a gain of {gain}");
        assert!((126.9 * gain..128.0 * gain).contains(&max), "{max} at a gain of {gain}");
    }
}

#[test]
fn conditions_narrow_ranges() {
    assert_range(0, 127, |x| mux(x.lt(0), 0, x));
    assert_range(0, 128, |x| mux(x.lt(0), -x, x));
    assert_range(0, 18, |x| mux(x.ge(0) & x.lt(10), x * 2, 0));
    assert_range(0, 27, |x| {
        let excess = reg("excess", 0);
        when(x.le(100), || excess.set(0)).otherwise(|| excess.set(x - 100));
        excess.get()
    });
}

#[test]
fn a_generator_reads_ranges_and_constants_back() {
    assert_range(-12, 12, |x| {
        let y = (x + x.delay(1) * 2) >> 5;
        assert_eq!(y.range().to_string(), "[-12, 11.90625]");
        assert_eq!(y.format(), Format { signed: true, bits: 10, frac: 5 });
        assert_eq!(table("powers", [1, 2, 4]).at(2).value().unwrap(), 4);
        assert_eq!(y.value(), None);
        y.round(y.format().frac - 5)
    });
}

#[test]
fn an_average_that_divides_by_ten_is_bounded() {
    let design = accel("average", || {
        let level = reg("level", 0);
        level.set(level.get() + ((stream_in("x", signed(8)) - level.get()) / 10).round(4));
        stream_out("y", level.get());
    });
    let (design, x) = (design.unwrap(), [127, -128].map(|x| [x; 200]).concat());
    assert!(design.range_of("y").unwrap().format().bits <= 13);
    let run = design.sim().audit_ranges().input("x", x).run().unwrap();
    // It stops where a tenth of the gap rounds to nothing.
    assert!((run.output("y")[199].to_f64() - 127.0).abs() <= 10.0 / 32.0);
}
