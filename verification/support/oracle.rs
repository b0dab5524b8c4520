//! Expected values from plain integers, with none of millrace's arithmetic.

use dashu_int::IBig;
use millrace::fixed::{Overflow, Rounding};

pub const ROUNDINGS: [(&str, Rounding); 10] = [
    ("floor", Rounding::Floor),
    ("ceil", Rounding::Ceil),
    ("zero", Rounding::Zero),
    ("away", Rounding::Away),
    ("even", Rounding::Even),
    ("odd", Rounding::Odd),
    ("half-up", Rounding::HalfUp),
    ("half-down", Rounding::HalfDown),
    ("half-zero", Rounding::HalfZero),
    ("half-away", Rounding::HalfAway),
];

pub const OVERFLOWS: [(&str, Overflow); 3] =
    [("saturate", Overflow::Saturate), ("symmetric", Overflow::Symmetric), ("wrap", Overflow::Wrap)];

pub fn power(exponent: i32) -> IBig {
    IBig::ONE << usize::try_from(exponent).unwrap()
}

/// A quotient by a positive divisor, rounded to an integer.
pub fn divide(dividend: &IBig, divisor: &IBig, mode: Rounding) -> IBig {
    let (inner, rest) = (dividend / divisor, dividend % divisor);
    let outer = &inner + rest.signum();
    let (lower, upper) = (inner.clone().min(outer.clone()), inner.clone().max(outer.clone()));
    let (even, odd) = if &inner % 2 == 0 { (&inner, &outer) } else { (&outer, &inner) };
    let twice_rest = &rest * rest.signum() * 2;
    let nearest = |tie| [&inner, tie, &outer][(IBig::cmp(&twice_rest, divisor) as isize + 1) as usize];
    match mode {
        Rounding::Floor => &lower,
        Rounding::Ceil => &upper,
        Rounding::Zero => &inner,
        Rounding::Away => &outer,
        Rounding::Even => nearest(even),
        Rounding::Odd => nearest(odd),
        Rounding::HalfUp => nearest(&upper),
        Rounding::HalfDown => nearest(&lower),
        Rounding::HalfZero => nearest(&inner),
        Rounding::HalfAway => nearest(&outer),
    }
    .clone()
}

/// A count of steps of 2^-`from` as one of steps of 2^-`to`.
pub fn rescale(count: &IBig, from: i32, to: i32, mode: Rounding) -> IBig {
    divide(&(count * power((to - from).max(0))), &power((from - to).max(0)), mode)
}

/// `value` in a signed word.
pub fn fit(value: IBig, bits: i32, mode: Overflow) -> IBig {
    let (half, size) = (power(bits - 1), power(bits));
    match mode {
        Overflow::Saturate => value.clamp(-&half, half - 1),
        Overflow::Symmetric => value.clamp(1 - &half, half - 1),
        Overflow::Wrap => ((value + &half) % &size + &size) % size - half,
    }
}

/// The shortest exact decimal of a count of steps of 2^-`frac`.
pub fn decimal(count: &IBig, frac: i32) -> String {
    let places = frac.max(0) as usize;
    let digits = count * count.signum() * IBig::from(5).pow(places) * power((-frac).max(0));
    let digits = format!("{:0>1$}", digits.to_string(), places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let sign = if *count < IBig::ZERO { "-" } else { "" };
    format!("{sign}{whole}.{}", fraction.trim_end_matches('0')).trim_end_matches('.').into()
}

/// A run of each end of a signed word, then random values of it.
pub fn signed_samples(bits: i32, random: usize) -> Vec<IBig> {
    let mut rng = fastrand::Rng::with_seed(bits as u64);
    let ends = [-power(bits - 1), power(bits - 1) - 1].into_iter().flat_map(|end| vec![end; 8]);
    let mut wide = || (0..=bits / 64).fold(IBig::ZERO, |high, _| (high << 64) + rng.u64(..));
    ends.chain((0..random).map(|_| fit(wide(), bits, Overflow::Wrap))).collect()
}

#[test]
fn rounds_ties_as_the_modes_are_defined() {
    let halves = |mode| [-3, -1, 1, 3].map(|count| rescale(&count.into(), 1, 0, mode));
    let (down, up, inward, outward) = ([-2, -1, 0, 1], [-1, 0, 1, 2], [-1, 0, 0, 1], [-2, -1, 1, 2]);
    let expected = [down, up, inward, outward, [-2, 0, 0, 2], [-1, -1, 1, 1], up, down, inward, outward];
    assert_eq!(ROUNDINGS.map(|(_, mode)| halves(mode)), expected.map(|row| row.map(IBig::from)));
}
