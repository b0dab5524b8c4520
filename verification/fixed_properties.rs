//! `millrace::fixed` against plain integers, on seeded random values.

use fastrand::Rng;
use millrace::prelude::{Fixed, Format, Real, fixed};

use crate::support::oracle::{ROUNDINGS, decimal, divide, power, rescale};

/// Calls `check` with a count of steps and its fraction bits. Short counts make ties common.
fn for_random_numbers(mut check: impl FnMut(&mut Rng, i128, i32)) {
    let mut rng = Rng::with_seed(0);
    for _ in 0..5000 {
        let (count, frac) = (random_count(&mut rng), rng.i32(-20..40));
        check(&mut rng, count, frac);
    }
}

fn random_count(rng: &mut Rng) -> i128 {
    i128::from(rng.i64(..) >> rng.u32(..64)) << rng.u32(..4) >> 3
}

#[test]
fn arithmetic_and_order() {
    for_random_numbers(|rng, a, frac| {
        let (b, finer) = (random_count(rng), rng.i32(0..40));
        let (x, y, aligned) = (Fixed::from_raw(a, frac), Fixed::from_raw(b, frac + finer), a << finer);
        assert_eq!((&x + &y).raw(frac + finer), (aligned + b).into());
        assert_eq!((&x - &y).raw(frac + finer), (aligned - b).into());
        assert_eq!((&x * &y).raw(2 * frac + finer), (a * b).into());
        assert_eq!(x.cmp(&y), aligned.cmp(&b));
        assert_eq!(x.to_f64(), a as f64 * 2f64.powi(-frac));
    });
}

#[test]
fn rounding() {
    for_random_numbers(|rng, count, frac| {
        let most_dropped = if rng.bool() { 4 } else { 70 };
        let (x, to) = (Fixed::from_raw(count, frac), frac - rng.i32(-2..most_dropped));
        for (name, mode) in ROUNDINGS {
            let expected = Fixed::from_raw(rescale(&count.into(), frac, to, mode), to);
            assert_eq!(x.round(to, mode), expected, "{x} to {to} bits by {name}");
        }
    });
}

#[test]
fn wrapping() {
    for_random_numbers(|rng, count, frac| {
        let (x, bits) = (Fixed::from_raw(count, frac), rng.i32(1..80));
        let low_bits = count << (128 - bits);
        assert_eq!(x.wrap(bits - frac, true).raw(frac), (low_bits >> (128 - bits)).into());
        assert_eq!(x.wrap(bits - frac, false).raw(frac), (low_bits as u128 >> (128 - bits)).into());
    });
}

#[test]
fn decimals_print_exactly_and_read_back() {
    for_random_numbers(|_, count, frac| {
        let (x, text) = (Fixed::from_raw(count, frac), decimal(&count.into(), frac));
        assert_eq!(x.to_string(), text);
        assert_eq!(text.parse::<Real>().unwrap().exact(), Some(&x));
    });
}

#[test]
fn decimals_are_rounded_once() {
    for_random_numbers(|rng, digits, frac| {
        let (places, frac) = (rng.u32(..25), frac.abs());
        let x: Real = format!("{digits}e-{places}").parse().unwrap();
        for (name, mode) in ROUNDINGS {
            let expected = divide(&(power(frac) * digits), &10i128.pow(places).into(), mode);
            assert_eq!(x.round(frac, mode).raw(frac), expected, "{x} to {frac} bits by {name}");
        }
    });
}

#[test]
fn malformed_decimals_are_refused() {
    for text in ["", "-", ".", "e5", "1e", "1.2.3", "--1", "0x10", "1_000", "nan", "inf"] {
        assert!(text.parse::<Real>().is_err(), "`{text}`");
    }
}

#[test]
fn a_range_takes_the_narrowest_format() {
    for_random_numbers(|rng, min, frac| {
        let (max, signed) = (min + 1 + random_count(rng).abs(), min < 0);
        let fits = |bits: &u32| match signed {
            true => -(1 << bits) <= 2 * min && 2 * max < 1 << bits,
            false => max < 1 << bits,
        };
        let range = fixed(Fixed::from_raw(min, frac)..=Fixed::from_raw(max, frac), frac).range().unwrap();
        assert_eq!(range.format(), Format { signed, bits: (0..).find(fits).unwrap(), frac }, "{range}");
    });
}
