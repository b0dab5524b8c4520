//! The gallery's `fir` is plain integer convolution.

use dashu_int::IBig;
use millrace::fixed::{Overflow, Rounding};

use crate::support::oracle::{divide, fit, power, rescale, signed_samples};
use crate::support::{Workspace, assert_same};

const RECORDING: &str = "/usr/share/sounds/alsa/Front_Center.wav";

fn convolve(taps: &[IBig], x: &[IBig]) -> Vec<IBig> {
    (0..x.len()).map(|n| taps.iter().zip(x[..=n].iter().rev()).map(|(h, x)| h * x).sum()).collect()
}

fn narrowed(sums: &[IBig], frac: i32, bits: i32) -> Vec<IBig> {
    sums.iter()
        .map(|sum| fit(rescale(sum, frac, bits - 1, Rounding::Even), bits, Overflow::Saturate))
        .collect()
}

/// A decimal as a count of steps of 2^-`frac`.
fn tap(text: &str, frac: i32) -> IBig {
    let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let digits: IBig = text.replace('.', "").parse().unwrap();
    divide(&(digits * power(frac)), &IBig::from(10).pow(places), Rounding::Even)
}

/// The default taps: a 32-tap sinc with its cutoff at an eighth of the sample rate, under a Hamming window.
fn default_taps() -> Vec<IBig> {
    use std::f64::consts::PI;
    let tap = |k: f64| {
        let (angle, window) = (PI * (k - 15.5), 0.54 - 0.46 * (2.0 * PI * k / 31.0).cos());
        (32768.0 * window * (angle / 4.0).sin() / angle).round() as i32
    };
    (0..32).map(|k| tap(k.into()).into()).collect()
}

fn read_wav(path: impl AsRef<std::path::Path>) -> (hound::WavSpec, Vec<IBig>) {
    let mut file = hound::WavReader::open(path).expect("a WAV file; scripts/setup installs the recording");
    (file.spec(), file.samples::<i16>().map(|sample| sample.unwrap().into()).collect())
}

#[test]
fn filters_a_recording_at_one_sample_a_cycle_and_under_stalls() {
    let (spec, x) = read_wav(RECORDING);
    let (expected, samples) = (narrowed(&convolve(&default_taps(), &x), 30, 16), x.len() as u64);
    for (options, cycles) in [("", samples..samples + 16), ("--stall 0.5", 2 * samples..4 * samples)] {
        let workspace = Workspace::new();
        let report = workspace.json(&format!("cosim fir --in x={RECORDING} --out y=out.wav {options}"));
        assert_eq!(report["matched"], true);
        assert_eq!(report["values_compared"], samples);
        assert!(cycles.contains(&report["cycles"].as_u64().unwrap()), "{report:#}");
        let (written_spec, y) = read_wav(workspace.path("out.wav"));
        assert_eq!(written_spec, spec);
        assert_same(&y, &expected, options);
    }
}

const TAPS: [&str; 6] = [
    "0.75",
    "-1",
    "0 0 0",
    "0 0.5 0 0 -0.25 0",
    "3 -17.5 1.25 1000",
    "0.1 -0.2 0.3 0.00001 -0.7 0.333333333333333333333333 0.1",
];

/// The input's, the taps' and the output's bits.
const WIDTHS: [[i32; 3]; 8] = [
    [2, 2, 2],
    [3, 8, 20],
    [16, 16, 16],
    [31, 33, 32],
    [64, 65, 63],
    [129, 5, 128],
    [2, 200, 100],
    [200, 200, 200],
];

fn check(command: &str, taps: &str, [in_bits, coef_bits, out_bits]: [i32; 3]) {
    let (workspace, x) = (Workspace::new(), signed_samples(in_bits, 40));
    workspace.write("taps.csv", taps.replace(' ', "\n"));
    workspace.write_steps("x.csv", &x, in_bits - 1);
    let counts: Vec<_> = taps.split(' ').map(|text| tap(text, coef_bits - 1)).collect();
    let (exact, frac) = (convolve(&counts, &x), in_bits + coef_bits - 2);
    let rounded = (out_bits.to_string(), narrowed(&exact, frac, out_bits), out_bits - 1);
    for (out_bits, y, frac) in [rounded, ("exact".into(), exact, frac)] {
        let line = format!(
            "{command} fir --in x=x.csv --out y=y.csv --set taps=taps.csv \
             --set in_bits={in_bits} --set coef_bits={coef_bits} --set out_bits={out_bits}"
        );
        workspace.json(&line);
        workspace.assert_steps("y.csv", &y, frac, &format!("{line}, with taps {taps}"));
    }
}

#[test]
fn convolves_any_taps_at_any_width_under_icarus() {
    for taps in TAPS {
        WIDTHS.into_iter().for_each(|widths| check("cosim --simulator icarus", taps, widths));
    }
}

#[test]
fn convolves_at_every_width_under_verilator() {
    for (widths, taps) in WIDTHS.into_iter().zip(TAPS[3..].iter().cycle().skip(1)) {
        check("cosim --stall 0.3", taps, widths);
    }
}
