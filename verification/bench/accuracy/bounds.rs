//! Proven error bounds and errors really found, beside Gappa's bounds on the same programs.

use std::path::Path;

use serde_json::Value;

use super::{gappa, geometric_mean, programs};
use crate::measure::{Cost, best, header, millrace};
use crate::{Result, choose};

const FRAC: i32 = 16;

/// Recorded once, and not measured here: the largest error that a separate search had reached, and
/// Gappa 1.4's bound with hints written for each program.
const RECORDED: [(&str, f64, f64); 10] = [
    ("doppler1", 2.79e-4, 3.54e-4),
    ("rigidBody1", 1.434e-3, 1.434e-3),
    ("rigidBody2", 0.224, 0.227),
    ("turbine1", 1.52e-3, 2.15e-3),
    ("jetEngine", 0.108, 0.240),
    ("sine", 3.19e-5, 5.63e-5),
    ("sqroot", 6.58e-5, 9.58e-5),
    ("predatorPrey", 5.86e-5, 6.46e-5),
    ("kepler0", 5.61e-4, 1.07e-3),
    ("bspline3", 1.27e-5, 1.53e-5),
];
/// A recorded figure has three digits, so the true one may be as little as this share of it.
const RECORDED_SHARE: f64 = 0.995;

/// `chosen` names programs.
pub fn run(folder: &Path, chosen: &[&str]) -> Result {
    let (file, programs) = programs::read()?;
    let [names] = choose([programs.iter().map(|it| &*it.name).collect()], chosen)?;
    let ours = ["Program", "Bound", "Found", "Seconds"];
    let theirs = ["Gappa, uncut", "Gappa, best", "Pieces", "Seconds", "Found (recorded)", "Gappa (recorded)"];
    header(&[&ours[..], &theirs].concat());
    let (mut over_found, mut gappa_over_found) = (Vec::new(), Vec::new());
    for program in programs.iter().filter(|it| names.contains(&&*it.name)) {
        let name = &program.name;
        let (bound, found, seconds) = analyze(&file, name)?;
        let (uncut, proof) = gappa::prove(program, FRAC, folder)?;
        let recorded = RECORDED.iter().find(|it| it.0 == name);
        println!(
            "| {name} | {bound:.3e} | {found:.3e} | {seconds:.2} | {uncut:.3e} | {:.3e} | {} | {:.2} | {} |",
            proof.bound,
            proof.pieces.iter().product::<u32>(),
            proof.seconds,
            recorded.map_or(" | ".into(), |(_, found, gappa)| format!("{found:.3e} | {gappa:.3e}")),
        );
        let reached = recorded.map_or(found, |it| found.max(it.1 * RECORDED_SHARE));
        if bound.min(proof.bound) < reached {
            return Err(format!("a bound on {name} is below the error {reached:e}, which was reached").into());
        }
        over_found.push(bound / found);
        gappa_over_found.push(proof.bound / found);
    }
    let [ours, theirs] = [over_found, gappa_over_found].map(|ratios| geometric_mean(&ratios));
    println!("\nBound over found error, as a geometric mean: millrace {ours:.3}, Gappa {theirs:.3}.");
    Ok(())
}

/// The bound, the error found, and the whole command's seconds.
fn analyze(file: &Path, name: &str) -> Result<(f64, f64, f64)> {
    let mut command = millrace();
    command.arg("analyze").arg(file).args(["--set", &format!("name={name}"), "--json"]);
    command.args(["--uniform-frac", &FRAC.to_string(), "--rounding", "floor"]);
    let cost = best(|| Cost::of(&mut command))?;
    let report: Value = serde_json::from_str(&cost.printed)?;
    let figure = |key: &str| report["outputs"][0][key].as_f64().ok_or(format!("{name} has no {key}"));
    Ok((figure("error_bound")?, figure("error_found")?, cost.wall_seconds))
}
