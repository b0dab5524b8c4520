//! Quotients and remainders, against whole-number arithmetic.

use dashu_int::IBig;
use dashu_int::ops::{Abs, DivRemEuclid};
use fastrand::Rng;
use millrace::prelude::*;

use super::oracle::{audited, inputs};
use crate::support::oracle::divide;
use crate::support::{Case, check_all, steps};

/// `a / b` in steps of 2^-`frac`, as a numerator and a positive denominator.
fn fraction(a: &Fixed, b: &Fixed, frac: i32) -> (IBig, IBig) {
    let a = if b.is_negative() { -a } else { a.clone() };
    (a.raw(400 + frac), b.raw(400).abs())
}

/// A divisor that has one value is written as a constant.
fn check(a: &Type, b: &Type, frac: i32, mode: Rounding, count: usize) {
    let [a_range, b_range] = [a, b].map(|ty| ty.range().unwrap());
    let (tops, bottoms) = (inputs(&a_range, count, 1), inputs(&b_range, count, 2));
    let (tops, bottoms): (Vec<_>, Vec<_>) =
        tops.iter().flat_map(|a| bottoms.iter().map(|b| (a.clone(), b.clone()))).unzip();
    let results = |function: &dyn Fn(Num, Num) -> Num| {
        let design = accel("divide", || {
            let (a, b) = (stream_in("a", a), stream_in("b", b));
            stream_out("y", function(a, b_range.constant().map_or(b, constant)));
        });
        audited(&design.unwrap(), &[("a", &tops), ("b", &bottoms)])
    };
    let [quotients, rests, signed_rests] = [
        results(&|a, b| (a / b).round_by(frac, mode)),
        results(&|a, b| a.rem_euclid(b)),
        results(&|a, b| a % b),
    ];
    for (n, (a, b)) in tops.iter().zip(&bottoms).enumerate() {
        let (top, bottom) = fraction(a, b, frac);
        let expected = [
            Fixed::from_raw(divide(&top, &bottom, mode), frac),
            Fixed::from_raw(a.raw(400).div_rem_euclid(b.raw(400)).1, 400),
            Fixed::from_raw(a.raw(400) % b.raw(400), 400),
        ];
        assert_eq!(
            [&quotients[n], &rests[n], &signed_rests[n]],
            expected.each_ref(),
            "{a} by {b}: {mode:?} at {frac}"
        );
    }
}

#[test]
fn every_mode_rounds_every_small_quotient_exactly() {
    for &mode in Rounding::all() {
        for b in [integer(1..=12), fixed(-3.0..0.0, 2), integer(6..=6), fixed(-1.25..=-1.25, 2)] {
            [-2, 0, 1].into_iter().for_each(|frac| check(&integer(-31..=32), &b, frac, mode, 64));
        }
    }
}

fn random_divisions(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let widest = [4, 12, 100][rng.usize(..3)];
        let [mut a, mut b] = [(); 2].map(|()| [(); 2].map(|()| rng.i128(..) >> (127 - rng.i32(0..widest))));
        let sign = if rng.bool() { 1 } else { -1 };
        b = if rng.u8(..3) == 0 { [b[0]; 2] } else { b }.map(|end| sign * end.abs().max(1));
        let [a, b] = [&mut a, &mut b].map(|ends| {
            let frac = rng.i32(-widest..widest);
            ends.sort_unstable();
            fixed(Fixed::from_raw(ends[0], frac)..=Fixed::from_raw(ends[1], frac), frac)
        });
        check(&a, &b, rng.i32(-widest..widest), Rounding::all()[rng.usize(..10)], 12);
    }
}

#[test]
fn random_ranges_and_widths() {
    random_divisions(0..200);
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_of_ranges_and_widths() {
    random_divisions(super::long_run());
}

#[test]
fn every_engine_divides_one_value_a_cycle() {
    let case = |name, a: Type, b: Type, function: fn(Num, Num) -> Num| {
        Case::new(name, || stream_out("y", function(stream_in("a", a), stream_in("b", b))))
    };
    let tenth =
        |a: Num, b: Num| (a / "0.3".parse::<Real>().unwrap()).floor() + (constant(1) / 3 / b).round(4);
    check_all([
        case("coarse", fixed(0..128, -2), fixed(4..128, -2), |a, b| (a / b).round(0))
            .input("a", [96, 100, 0])
            .input("b", [8, 8, 124])
            .expect("y", [12, 12, 0]),
        case("thirds", signed(8), integer(1..100), |a, b| (a / b).round(2))
            .input("a", [2, -128].repeat(100))
            .input("b", [3, 1].repeat(100))
            .expect("y", steps([3, -512].repeat(100), 2))
            .within_cycles(240),
        case("inexact", signed(8), integer(1..100), tenth)
            .input("a", [3, -1])
            .input("b", [1, 2])
            .expect("y", steps([160 + 5, -64 + 3], 4)),
    ]);
}
