//! Every unit is strictly within one unit of the last place.

use fastrand::Rng;
use millrace::prelude::*;

use super::oracle::{FUNCTIONS, audited, double, inputs, is_angle, is_faithful};
use crate::support::gallery::build;

/// A line such as `recip 1 2 15 15` gives the op, the range, and the fraction bits in and out.
fn function(line: &str) -> (Accel, &str, i32) {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [op, lo, hi, in_frac, out_frac] = words[..] else { panic!("{line}") };
    let design = build(&format!("function op={op} lo={lo} hi={hi} in_frac={in_frac} out_frac={out_frac}"));
    (design, op, out_frac.parse().unwrap())
}

fn check_samples(line: &str, count: usize) {
    let (design, op, frac) = function(line);
    let x = inputs(design.range_of("x").unwrap(), count, 1);
    for (x, y) in x.iter().zip(audited(&design, &[("x", &x)])) {
        assert!(y.is_on_step(frac) && is_faithful(op, x, &y, frac), "{line}: {y} at {x}");
    }
}

fn check_every_input(design: &Accel, truth: impl Fn(f64) -> f64, frac: i32, label: &str) {
    let x = inputs(design.range_of("x").unwrap(), (1 << 20) + 1, 1);
    let y = design.sim().engine(Engine::Native).input("x", &x).run().unwrap().floats("y");
    assert_eq!(y.len(), x.len());
    for (x, y) in x.iter().map(Fixed::to_f64).zip(y) {
        assert!((y - truth(x)).abs() < 2f64.powi(-frac), "{label}: {y} at {x}");
    }
}

#[test]
fn every_input_of_twenty_bits() {
    for line in [
        "recip 0.00001 16 16 16",
        "recip 1 2 20 36",
        "sqrt 0 1048575 0 12",
        "sqrt 1 4 18 38",
        "rsqrt 0.000001 1 20 26",
        "exp -24 8 15 16",
        "log 0.0001 256 12 20",
        "sin -32 32 14 18",
        "cos -4 4 17 15",
        "tanh -16 16 15 20",
    ] {
        let (design, op, frac) = function(line);
        check_every_input(&design, double(op), frac, line);
    }
}

#[test]
fn corners_and_samples_of_wide_and_odd_formats() {
    for line in [
        "recip 1e-12 1e12 44 60",
        "recip -1000 -0.001 30 30",
        "recip 1 2 200 200",
        "recip 4 4096 -2 40",
        "recip 1e-30 1e-20 120 -70",
        "sqrt 0 1e30 -20 -10",
        "sqrt 0 1 64 60",
        "sqrt 0.99999 1.00001 60 120",
        "rsqrt 1e-15 1e6 52 60",
        "exp -1e9 40 30 60",
        "exp 100 101 20 -100",
        "exp -300 -200 10 16",
        "exp 0 100 12 8",
        "log 1e-30 1e30 104 60",
        "log 0.999999 1.000001 60 70",
        "log 1 1e100 0 -3",
        "sin -1e30 1e30 10 60",
        "sin 1e9 1000000000.001 40 40",
        "cos -1e12 1e12 -8 24",
        "cos -10 10 20 -2",
        "tanh -1e20 1e20 60 60",
        "tanh -0.001 0.002 40 100",
        "tanh 30 40 8 12",
        "sin 3 3 0 30",
    ] {
        check_samples(line, 120);
    }
}

/// The ends of a range of any size and place, and its fraction bits.
fn random_range(rng: &mut Rng, widest: i32, top: i32) -> (Fixed, Fixed, i32) {
    let bits = rng.i32(1..=widest);
    let mut end = |bits: i32| Fixed::from_raw(rng.i128(..) >> (127 - rng.i32(0..=bits)), 0);
    let (a, b) = (end(bits), end(bits));
    let b = if rng.u8(..4) == 0 { &a + &b } else { b };
    let [a, b] = [a.clone().min(b.clone()), a.max(b)].map(|end| end.shifted(top - bits));
    (a, b, bits - top)
}

fn random_units(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let (widest, reach) = ([10, 24, 70][rng.usize(..3)], [3, 7, 40][rng.usize(..3)]);
        let op = FUNCTIONS.get(rng.usize(..=FUNCTIONS.len())).copied().unwrap_or("atan2");
        let top = rng.i32(-reach..=if op == "exp" { reach.min(5) } else { reach });
        let (mut lo, mut hi, in_frac) = random_range(&mut rng, widest, top);
        let frac = rng.i32(-4..=widest);
        if op == "atan2" {
            let (x_lo, x_hi, x_frac) = random_range(&mut rng, widest, top + (seed % 7) as i32 - 3);
            check_angles(fixed(lo..=hi, in_frac), fixed(x_lo..=x_hi, x_frac), frac.max(1), 12);
            continue;
        } else if matches!(op, "recip" | "sqrt" | "rsqrt" | "log") && !(op == "recip" && hi.is_negative()) {
            lo = lo.max(Fixed::from_raw(u8::from(op != "sqrt"), in_frac));
            hi = hi.abs().max(lo.clone());
        }
        check_samples(&format!("{op} {lo} {hi} {in_frac} {frac}"), 150);
    }
}

#[test]
fn random_ranges_and_widths() {
    random_units(0..200);
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_of_ranges_and_widths() {
    random_units(super::long_run());
}

fn check_angles(y: Type, x: Type, frac: i32, count: usize) {
    let design =
        accel("angle", || stream_out("y", stream_in("b", &y).atan2(stream_in("a", &x)).round(frac))).unwrap();
    let [ys, xs] = [y, x].map(|ty| inputs(&ty.range().unwrap(), count, 2));
    let (ys, xs): (Vec<_>, Vec<_>) =
        ys.iter().flat_map(|y| xs.iter().map(|x| (y.clone(), x.clone()))).unzip();
    for ((y, x), angle) in ys.iter().zip(&xs).zip(audited(&design, &[("b", &ys), ("a", &xs)])) {
        assert!(is_angle(y, x, &angle, frac), "{angle} at ({x}, {y}), to {frac} bits");
    }
}

#[test]
fn angles_of_every_point_of_twenty_bits_and_of_wide_ones() {
    let design = accel("angle", || {
        let x = stream_in("x", unsigned(20));
        stream_out("y", (x.bits(10..20) - 512).atan2(x.bits(0..10) - 512).round(14));
    });
    let truth = |x: f64| ((x / 1024.0).floor() - 512.0).atan2(x % 1024.0 - 512.0);
    check_every_input(&design.unwrap(), truth, 14, "atan2");
    check_angles(signed(64).frac(30), signed(50).frac(-3), 60, 24);
    check_angles(integer(0..=0), signed(3), 20, 8);
}

type Model = fn(f64) -> f64;

/// Smooth, kinked, broken, and steep at one end.
const CUSTOM: [(&str, Model); 6] = [
    ("sigmoid", |x| 1.0 / (1.0 + (-x).exp())),
    ("wave", |x| 100.0 * (5.0 * x).sin() * (-x * x).exp()),
    ("kink", |x| (x - 0.3).abs()),
    ("steps", |x| (x * 1.7).floor() / 3.0),
    ("cbrt", f64::cbrt),
    ("asin", |x| (x / 4.0).asin()),
];

fn applied((name, model): (&str, Model), in_frac: i32, frac: i32) -> Accel {
    accel(name, || stream_out("y", stream_in("x", fixed(-4..=4, in_frac)).apply(name, model).round(frac)))
        .unwrap()
}

#[test]
fn any_rust_function_at_every_input() {
    for (custom, (in_frac, frac)) in
        CUSTOM.into_iter().zip([(17, 16), (15, 12), (14, 20), (15, 9), (17, 14), (15, 24)])
    {
        check_every_input(&applied(custom, in_frac, frac), custom.1, frac, custom.0);
    }
    let noise: Model = |x| (x * 12345.678).sin();
    check_every_input(&applied(("noise", noise), 7, 8), noise, 8, "noise");
}

#[test]
fn any_rust_function_at_samples_of_a_wide_operand() {
    for (name, model) in CUSTOM {
        let design = applied((name, model), 36, 26);
        let mut x = inputs(design.range_of("x").unwrap(), 1000, 3);
        for trouble in [0.3, 1.0 / 1.7, -4.0 + 1e-9] {
            x.extend((-20..20).map(|n| Fixed::from_raw((trouble * 2f64.powi(36)) as i64 + n, 36)));
        }
        for (x, y) in x.iter().zip(audited(&design, &[("x", &x)])) {
            assert!((y.to_f64() - model(x.to_f64())).abs() < 2f64.powi(-26), "{name}: {y} at {x}");
        }
    }
}

#[test]
fn directed_roots_and_reciprocals_are_exact() {
    let x: Vec<Fixed> = (1..3000).map(Fixed::from).collect();
    let check = |function: fn(Num) -> Num, truth: fn(i64) -> i64| {
        let design =
            accel("directed", || stream_out("y", function(stream_in("x", integer(1..3000))))).unwrap();
        assert_eq!(audited(&design, &[("x", &x)]), (1..3000).map(truth).collect::<Vec<_>>());
    };
    check(|x| x.sqrt().floor(), i64::isqrt);
    check(|x| x.sqrt().round_by(6, Rounding::Ceil) << 6, |x| (x * 4096 - 1).isqrt() + 1);
    check(|x| x.recip().round_by(20, Rounding::Zero) << 20, |x| (1 << 20) / x);
}
