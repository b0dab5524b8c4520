//! Runs a batch of cases through every check.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use millrace::ErrorKind;
use millrace::prelude::*;
use millrace::sim::{DramTiming, cosim_all};

use super::case::Case;
use super::write;

pub enum Verdict {
    /// On this many values.
    Agreed(u64),
    /// The model stops on an error in the design, and the hardware bears it out.
    Trapped,
    /// The design has an error, such as an index that is always outside its memory.
    Refused,
    Failed(String),
}

pub fn check(cases: &[Case], simulator: Simulator) -> Vec<Verdict> {
    let built: Vec<_> = cases.iter().map(|case| build(case, simulator)).collect();
    let runs = cases.iter().zip(&built).filter_map(|(case, accel)| {
        let run = accel.as_ref().ok()?.cosim().simulator(simulator).audit_ranges();
        let dram = DramTiming {
            latency: (case.seed % 7 * 3) as u16,
            jitter: (case.seed % 3 * 10) as u16,
            ..DramTiming::default()
        };
        let run = if case.arrays.is_empty() { run.samples(case.samples) } else { run.dram(dram) };
        Some(run.seed(case.seed).stall(case.stall).keep(0))
    });
    let outcomes = match cosim_all(runs) {
        Ok(outcomes) => outcomes,
        Err(error) if cases.len() == 1 => return vec![Verdict::Failed(error.to_string())],
        Err(_) => return cases.chunks(1).flat_map(|case| check(case, simulator)).collect(),
    };
    let mut outcomes = outcomes.into_iter();
    let verdict = |built: Result<Accel, Verdict>| match built.map(|_| outcomes.next().unwrap()) {
        Err(verdict) => verdict,
        Ok(Ok(outcome)) => outcome
            .mismatch
            .map_or(Verdict::Agreed(outcome.values_compared), |it| Verdict::Failed(it.to_string())),
        Ok(Err(error)) if error.kind() == ErrorKind::Input && error.site().is_some() => Verdict::Trapped,
        Ok(Err(error)) => Verdict::Failed(error.to_string()),
    };
    built.into_iter().map(verdict).collect()
}

fn build(case: &Case, simulator: Simulator) -> Result<Accel, Verdict> {
    let compile = || write::design(case).and_then(|accel| Ok((accel.hardware()?, accel)));
    let (hardware, accel) = match catch_unwind(AssertUnwindSafe(compile)) {
        Ok(Ok(built)) => built,
        Ok(Err(error)) if error.kind() == ErrorKind::Input => return Err(Verdict::Refused),
        Ok(Err(error)) => return Err(Verdict::Failed(error.to_string())),
        Err(_) => return Err(Verdict::Failed("the compiler panics".into())),
    };
    if simulator == Simulator::Verilator {
        let folder = tempfile::tempdir().unwrap();
        let [verilog, _] = hardware.write(folder.path()).unwrap();
        let lint = Command::new("verilator").args(["--lint-only", "-Wall"]).arg(verilog).output().unwrap();
        if !lint.status.success() {
            return Err(Verdict::Failed(String::from_utf8_lossy(&lint.stderr).into()));
        }
    }
    Ok(accel)
}
