//! Fits each target's delays and costs to synthesis runs, and writes them where the compiler reads them.

mod areas;
mod delays;
mod probes;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

pub use self::areas::FITTED_GALLERY;
use crate::{Result, TARGETS, choose};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/target/fitted.json");
const SWEEPS: usize = 20_000;

/// `chosen` names targets, and `timing` or `costs`. What it leaves out stays as it is in the file.
pub fn run(folder: &Path, chosen: &[&str]) -> Result {
    let [parts, names] = choose([vec!["timing", "costs"], TARGETS.map(|it| it.0).to_vec()], chosen)?;
    for (name, target) in TARGETS.into_iter().filter(|it| names.contains(&it.0)) {
        for &part in &parts {
            println!("\n### {name}, {part}\n");
            let fitted = if part == "timing" { delays::fit(target, folder)? } else { areas::fit(target)? };
            let mut file: Value = serde_json::from_str(&fs::read_to_string(FILE)?)?;
            file[name][part] = fitted;
            fs::write(FILE, format!("{file:#}\n"))?;
        }
    }
    Ok(())
}

/// A measurement, and how many of each unknown add up to it.
struct Sample<K> {
    name: String,
    counts: BTreeMap<K, f64>,
    measured: f64,
}

/// The unknowns, none negative, with the least squared relative error, by coordinate descent. It prints
/// how well they fit.
fn solve<K: Ord + Copy>(samples: &[Sample<K>]) -> BTreeMap<K, f64> {
    let mut values: BTreeMap<K, f64> =
        samples.iter().flat_map(|it| it.counts.keys()).map(|&key| (key, 0.0)).collect();
    let mut errors = vec![-1.0; samples.len()];
    for _ in 0..SWEEPS {
        for (key, value) in &mut values {
            let slopes: Vec<f64> =
                samples.iter().map(|it| it.counts.get(key).unwrap_or(&0.0) / it.measured).collect();
            let along = |other: &[f64]| slopes.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
            let step = (-along(&errors) / along(&slopes).max(f64::MIN_POSITIVE)).max(-*value);
            *value += step;
            errors.iter_mut().zip(&slopes).for_each(|(error, slope)| *error += step * slope);
        }
    }
    crate::measure::header(&["Probe", "Measured", "Error of the fit"]);
    for (Sample { name, measured, .. }, error) in samples.iter().zip(errors) {
        println!("| {name} | {measured:.0} | {:+.1}% |", 100.0 * error);
    }
    values
}
