//! The constant filters and matrices that are built, and what each must compute.

use std::path::Path;

use millrace::Accel;
use serde::Serialize;

use crate::{Result, coefficients, gallery};

/// The inputs on which each contender is checked.
const SAMPLES: usize = 300;

#[derive(Clone, Serialize)]
pub struct Case {
    pub name: &'static str,
    /// A row for each output. A filter has one row, and its lanes are delays.
    pub weights: Vec<Vec<i64>>,
    pub is_filter: bool,
    pub in_bits: u32,
    /// Enough for any output.
    pub out_bits: u32,
    pub takes_dsps: bool,
}

pub fn cases() -> Result<Vec<Case>> {
    let own_taps = coefficients::low_pass(32, 0.125);
    let taps = coefficients::read_or("fir_a.csv", "a low-pass of our own", own_taps)?;
    let own_weights = random(16 * 16, 8).into_iter().map(|weight| weight as f64).collect();
    let weights = coefficients::read_or("matvec_b.csv", "random weights", own_weights)?;
    let filter = |name, taps: Vec<i64>, bits| Case::new(name, vec![taps], true, bits);
    let matrix = |name, weights: Vec<i64>, lanes, bits| {
        Case::new(name, weights.chunks(lanes).map(Vec::from).collect(), false, bits)
    };
    let fir32 = filter("fir32", rounded(taps, 16), 16);
    Ok(vec![
        filter("fir11", rounded(coefficients::low_pass(11, 0.2), 14), 14),
        filter("fir20", random(20, 12), 12),
        fir32.clone(),
        filter("fir48", rounded(coefficients::low_pass(48, 0.07), 16), 16),
        matrix("matrix4x4", random(4 * 4, 10), 4, 12),
        matrix("matrix8x6", random(8 * 6, 8), 6, 8),
        matrix("matrix16x16", rounded(weights, 1), 16, 8),
        Case { name: "fir32-dsp", takes_dsps: true, ..fir32 },
    ])
}

fn rounded(values: impl IntoIterator<Item = f64>, bits: i32) -> Vec<i64> {
    values.into_iter().map(|value| (value * 2f64.powi(bits - 1)).round_ties_even() as i64).collect()
}

fn random(count: usize, bits: u32) -> Vec<i64> {
    let (mut rng, half) = (fastrand::Rng::with_seed(count as u64), 1 << (bits - 1));
    (0..count).map(|_| rng.i64(-half..half)).collect()
}

impl Case {
    fn new(name: &'static str, weights: Vec<Vec<i64>>, is_filter: bool, in_bits: u32) -> Self {
        let gain = weights.iter().map(|row| row.iter().map(|weight| weight.abs()).sum()).fold(1, i64::max);
        Self { name, weights, is_filter, in_bits, out_bits: in_bits + gain.ilog2() + 1, takes_dsps: false }
    }

    /// The values in one `x`.
    pub fn lanes(&self) -> usize {
        if self.is_filter { 1 } else { self.weights[0].len() }
    }

    /// What a whole number of `x`, and of a weight, stands for in the gallery's design.
    pub fn step(&self) -> f64 {
        if self.is_filter { 0.5f64.powi(self.in_bits as i32 - 1) } else { 1.0 }
    }

    /// The gallery's design, with its weights in a file in `folder`.
    pub fn design(&self, folder: &Path) -> Result<Accel> {
        let (file, bits) = (folder.join("weights.csv"), self.in_bits.to_string());
        let line = |row: &Vec<i64>| {
            let values: Vec<_> = row.iter().map(|&it| (it as f64 * self.step()).to_string()).collect();
            values.join(if self.is_filter { "\n" } else { "," }) + "\n"
        };
        std::fs::write(&file, self.weights.iter().map(line).collect::<String>())?;
        let file = &*file.to_string_lossy();
        Ok(if self.is_filter {
            let settings = [("taps", file), ("in_bits", &bits), ("coef_bits", &bits), ("out_bits", "exact")];
            gallery::build_with("fir", settings)?
        } else {
            gallery::build_with("matvec", [("weights", file), ("in_bits", &bits)])?
        })
    }

    /// The inputs that take each output to each end of its range, and then random ones.
    pub fn inputs(&self) -> Vec<i64> {
        let mut inputs = Vec::new();
        for (row, sign) in self.weights.iter().flat_map(|row| [(row, 1), (row, -1)]) {
            let half = 1 << (self.in_bits - 1);
            let mut ends: Vec<_> = row.iter().map(|w| if w * sign > 0 { half - 1 } else { -half }).collect();
            if self.is_filter {
                ends.reverse();
            }
            inputs.extend(ends);
        }
        [inputs, random(SAMPLES * self.lanes(), self.in_bits)].concat()
    }

    pub fn outputs(&self, inputs: &[i64]) -> Vec<i64> {
        let dot =
            |row: &[i64], x: &mut dyn Iterator<Item = &i64>| row.iter().zip(x).map(|(w, x)| w * x).sum();
        if self.is_filter {
            (1..=inputs.len()).map(|end| dot(&self.weights[0], &mut inputs[..end].iter().rev())).collect()
        } else {
            let vectors = inputs.chunks(self.lanes());
            vectors.flat_map(|x| self.weights.iter().map(|row| dot(row, &mut x.iter()))).collect()
        }
    }
}
