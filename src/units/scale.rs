//! Shifts by a value: into a narrow range before a function, and back out after it.

use super::circuit::Wire;
use crate::fixed::Fixed;

/// A stage of a barrel shifter: a bit, and the places that it stands for.
pub type Stage<'a> = (Wire<'a>, i32);

/// A value as `mantissa` times a power of two.
pub struct Normal<'a> {
    /// In [1, 2^stride), or 0 for a value of 0.
    pub mantissa: Wire<'a>,
    /// The greatest exponent.
    pub most: i32,
    /// What the exponent is less than the greatest.
    pub stages: Vec<Stage<'a>>,
}

/// Shifts out the leading zeros of `x`, which is not negative, `stride` at a time.
pub fn normalise(x: Wire<'_>, stride: i32) -> Normal<'_> {
    let range = x.range();
    let [least, most] =
        [range.min(), range.max()].map(|end| (end.max(&range.step()).magnitude() - 1).div_euclid(stride));
    let (mut mantissa, mut reach, mut stages) = (x >> (most * stride), most - least, Vec::new());
    while reach > 0 {
        let strides = (reach + 1) / 2;
        let (places, kept) = (strides * stride, (1 - strides) * stride);
        let is_small = mantissa.floor(-kept).is_zero();
        mantissa = is_small.mux(mantissa.below(kept) << places, mantissa);
        stages.push((is_small, places));
        reach -= strides;
    }
    if !range.min().is_zero() {
        mantissa = mantissa.assume(&Fixed::ONE, &Fixed::power_of_two(stride));
    }
    Normal { mantissa, most: most * stride, stages }
}

/// The stages that shift by `places`, a whole number that is not negative.
pub fn stages_of(places: Wire<'_>) -> Vec<Stage<'_>> {
    (0..places.magnitude()).map(|position| (places.bit(position), 1 << position)).collect()
}

/// `value` shifted right by each stage whose bit is 1, and rounded down.
pub fn shift_right<'a>(value: Wire<'a>, stages: impl IntoIterator<Item = Stage<'a>>, frac: i32) -> Wire<'a> {
    stages
        .into_iter()
        .fold(value.floor(frac), |value, (bit, places)| bit.mux((value >> places).floor(frac), value))
}

/// `x` times a constant below 2, within two steps of 2^-`frac`. `constant` gives it within one step.
pub fn times(x: Wire<'_>, constant: impl Fn(i32) -> Fixed, frac: i32) -> Wire<'_> {
    let x = x.floor(frac + 2);
    (x * constant(frac + x.magnitude() + 1)).floor(frac)
}
