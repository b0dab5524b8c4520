use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let taps = params.list("taps", low_pass(32, 0.125));
    let in_bits = params.within("in_bits", 16, 1..=2000);
    let coef_bits = params.within("coef_bits", 16, 1..=2000);
    let out_bits = params.within_or("out_bits", 16, 1..=4000, "exact");

    accel("fir", || {
        let x = stream_in("x", fixed(-1.0..1.0, in_bits - 1));
        let y = filter(x, &taps, coef_bits - 1).named("exact");
        stream_out("y", out_bits.map_or(y, |bits| y.round(bits - 1).saturate(-1.0..1.0)));
    })
}

/// The exact output of a filter whose taps are rounded to `frac` fraction bits.
pub fn filter(x: Num, taps: &[Real], frac: i32) -> Num {
    sum(taps.iter().enumerate().map(|(k, tap)| constant(tap).round(frac) * x.delay(k)))
}

/// A Hamming-windowed sinc of an even length, with its cutoff as a share of the sample rate.
pub fn low_pass(length: u32, cutoff: f64) -> impl Iterator<Item = f64> {
    use std::f64::consts::{PI, TAU};
    let span = f64::from(length - 1);
    (0..length).map(move |k| {
        let t = f64::from(k) - span / 2.0;
        (TAU * cutoff * t).sin() / (PI * t) * (0.54 + 0.46 * (TAU * t / span).cos())
    })
}
