//! The filters' coefficients: from the folder that `MILLRACE_FILTERS` names, or else made here.

use std::f64::consts::{PI, TAU};
use std::path::PathBuf;

use millrace::data::read_matrix;
use millrace::fixed::Real;

use crate::Result;

const DEFAULT_FOLDER: &str = "../shared/cases/filters";

pub fn fir(length: usize) -> Result<Vec<f64>> {
    read_or("fir_sim.csv", "random taps", random_taps(length))
}

/// Rows of b0, b1, b2, 1, a1 and a2.
pub fn biquads() -> Result<Vec<f64>> {
    read_or("iir_sos.csv", "a Butterworth low-pass", (0..4).flat_map(butterworth_section).collect())
}

/// Their magnitudes add up to about 1.5, as a low-pass filter's do.
pub fn random_taps(length: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| (rng.f64() - 0.5) * 6.0 / length as f64).collect()
}

/// The ideal response under a Blackman window, with its cutoff as a share of the sample rate.
pub fn low_pass(length: u32, cutoff: f64) -> Vec<f64> {
    let tap = |k: u32| {
        let t = f64::from(k) - f64::from(length - 1) / 2.0;
        let angle = TAU * t / f64::from(length + 3);
        let ideal = if t == 0.0 { 2.0 * cutoff } else { (TAU * cutoff * t).sin() / (PI * t) };
        ideal * (0.42 + 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos())
    };
    (0..length).map(tap).collect()
}

/// One of four, with the cutoff at a fifth of the sample rate.
fn butterworth_section(index: u8) -> [f64; 6] {
    let (sine, cosine) = (TAU / 5.0).sin_cos();
    let damping = sine * (PI * f64::from(2 * index + 1) / 16.0).cos();
    let edge = (1.0 - cosine) / 2.0;
    [edge, 2.0 * edge, edge, 1.0 + damping, -2.0 * cosine, 1.0 - damping].map(|it| it / (1.0 + damping))
}

/// The values of a file, row by row, or else `own`.
pub fn read_or(file: &str, about: &str, own: Vec<f64>) -> Result<Vec<f64>> {
    let path =
        PathBuf::from(std::env::var_os("MILLRACE_FILTERS").unwrap_or(DEFAULT_FOLDER.into())).join(file);
    if !path.exists() {
        println!("There is no {}; using {about}.", path.display());
        return Ok(own);
    }
    println!("Using {}.", path.display());
    let read: Vec<f64> = read_matrix(&path)?.iter().flatten().map(Real::to_f64).collect();
    if read.len() != own.len() {
        return Err(format!("{} must hold {} values", path.display(), own.len()).into());
    }
    Ok(read)
}
