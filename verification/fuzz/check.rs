//! Runs a batch of cases through every check.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use millrace::ErrorKind;
use millrace::prelude::*;
use millrace::sim::{DramTiming, Outcome, Simulation, cosim_all};

use super::case::Case;
use super::write;
use crate::support::behaviour;

/// Some designs never take their input, and need not be watched for long.
const PATIENCE: u64 = 300;
const IDLE_POLLS: u64 = 30;

pub enum Verdict {
    /// On this many values.
    Agreed(u64),
    /// The model stops on an error in the design, and so does the subject.
    Trapped,
    /// The design has an error, such as an index that is always outside its memory.
    Refused,
    Failed(String),
}

/// What is held against the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Verilator brings in the cycle engine and the cycle model.
    Verilog(Simulator),
    C,
    /// What the other subjects run must draw no warning.
    Lint,
}

/// Each case's first failure, or else the verdict of the first subject.
pub fn check(cases: &[Case], subjects: &[Subject]) -> Vec<Verdict> {
    let built: Vec<_> = cases.iter().map(|case| build(case, subjects)).collect();
    let designs: Vec<_> =
        cases.iter().zip(&built).filter_map(|(case, it)| Some((case, it.as_ref().ok()?))).collect();
    let verdicts = |subject: &Subject| match *subject {
        Subject::Verilog(simulator) => beside_the_reference(&designs, simulator),
        Subject::C => designs.iter().map(|(case, accel)| natively(case, accel)).collect(),
        Subject::Lint => designs.iter().map(|(_, accel)| linted(accel, subjects)).collect(),
    };
    let mut verdicts: Vec<_> = subjects.iter().map(|it| verdicts(it).into_iter()).collect();
    let mut next = || {
        let all = verdicts.iter_mut().flat_map(Iterator::next);
        all.reduce(|first, other| if matches!(other, Verdict::Failed(_)) { other } else { first }).unwrap()
    };
    built.into_iter().map(|built| built.err().unwrap_or_else(&mut next)).collect()
}

fn beside_the_reference(designs: &[(&Case, &Accel)], simulator: Simulator) -> Vec<Verdict> {
    let runs =
        designs.iter().map(|(case, accel)| timed(case, accel.cosim()).simulator(simulator).audit_ranges());
    let outcomes = match cosim_all(runs) {
        Ok(outcomes) => outcomes,
        Err(error) if designs.len() == 1 => return vec![Verdict::Failed(error.to_string())],
        Err(_) => return designs.chunks(1).flat_map(|one| beside_the_reference(one, simulator)).collect(),
    };
    let verdict = |((case, accel), outcome): (&(&Case, &Accel), Result<Outcome>)| {
        let difference = (simulator == Simulator::Verilator).then(|| in_cycles(case, accel, &outcome));
        match (outcome, difference.flatten()) {
            (Ok(Outcome { mismatch: Some(why), .. }), _) => Verdict::Failed(why.to_string()),
            (_, Some(why)) => Verdict::Failed(why),
            (Ok(outcome), _) => Verdict::Agreed(outcome.values_compared),
            (Err(error), _) if error.kind() == ErrorKind::Input && error.site().is_some() => Verdict::Trapped,
            (Err(error), _) => Verdict::Failed(error.to_string()),
        }
    };
    designs.iter().zip(outcomes).map(verdict).collect()
}

fn timed<'a>(case: &Case, run: Simulation<'a>) -> Simulation<'a> {
    let (latency, jitter) = ((case.seed % 7 * 6) as u16, (case.seed % 3 * 10) as u16);
    let dram = DramTiming { latency, jitter, ..DramTiming::default() };
    let run = if case.arrays.is_empty() { run.samples(case.samples) } else { run.dram(dram) };
    let spells = if case.stall > 0.0 && case.seed % 8 == 3 { 30 } else { 0 };
    run.seed(case.seed).stall(case.stall).spells(spells).max_trips(PATIENCE).idle_polls(IDLE_POLLS)
}

/// How the cycle engine differs from a Verilog simulator, if it does.
fn in_cycles(case: &Case, accel: &Accel, expected: &Result<Outcome>) -> Option<String> {
    if let Ok(Outcome { cycles, mismatch: None, .. }) = expected
        && let predicted = timed(case, accel.sim()).predict_cycles()
        && predicted.as_ref().ok() != Some(cycles)
    {
        return Some(format!("the Verilog takes {cycles:?} cycles, and the model says {predicted:?}"));
    }
    let actual = timed(case, accel.sim()).engine(Engine::Cycle).run();
    let [expected, actual] =
        [expected, &actual].map(|outcome| outcome.as_ref().map(behaviour).map_err(Error::to_string));
    (expected != actual).then(|| format!("the Verilog gives {expected:?}\nand the cycle engine {actual:?}"))
}

fn natively(case: &Case, accel: &Accel) -> Verdict {
    let [reference, native] = [Engine::Reference, Engine::Native].map(|engine| {
        let run = accel.sim().engine(engine).seed(case.seed).max_trips(PATIENCE).idle_polls(IDLE_POLLS);
        // Some runs are long enough to cross from one block, and from one batch, into the next.
        let samples = if case.seed.is_multiple_of(16) { 2500 } else { case.samples };
        let outcome = if case.arrays.is_empty() { run.samples(samples) } else { run }.run();
        outcome.map(|outcome| {
            outcome.outputs.into_iter().map(|it| (it.name, it.values, it.frames)).collect::<Vec<_>>()
        })
    });
    match (reference, native) {
        (Ok(reference), Ok(native)) => match reference.iter().zip(&native).find(|(a, b)| a != b) {
            None => Verdict::Agreed(reference.iter().map(|output| output.1.len() as u64).sum()),
            Some((a, b)) => Verdict::Failed(format!("the reference gives {a:?}\nand the C gives {b:?}")),
        },
        (Err(a), Err(b)) if a.to_string() == b.to_string() && a.site().is_some() => Verdict::Trapped,
        (a, b) => {
            Verdict::Failed(format!("the reference ends with {:?}\nand the C with {:?}", a.err(), b.err()))
        }
    }
}

fn build(case: &Case, subjects: &[Subject]) -> Result<Accel, Verdict> {
    let compile = || {
        let accel = write::design(case)?;
        if subjects.iter().any(|it| matches!(it, Subject::Verilog(_))) {
            accel.hardware()?;
        }
        Ok::<_, Error>(accel)
    };
    match catch_unwind(AssertUnwindSafe(compile)) {
        Ok(Ok(accel)) => Ok(accel),
        Ok(Err(error)) if error.kind() == ErrorKind::Input => Err(Verdict::Refused),
        Ok(Err(error)) => Err(Verdict::Failed(error.to_string())),
        Err(_) => Err(Verdict::Failed("the compiler panics".into())),
    }
}

fn linted(accel: &Accel, subjects: &[Subject]) -> Verdict {
    let folder = tempfile::tempdir().unwrap();
    let complaint = |subject: &Subject| {
        let (linter, flags, files) = match subject {
            Subject::Verilog(Simulator::Verilator) => {
                ("verilator", "--lint-only -Wall", accel.hardware().unwrap().write(&folder))
            }
            Subject::C => {
                let flags = "-std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only";
                ("cc", flags, accel.software().unwrap().write(&folder))
            }
            _ => return None,
        };
        let lint = Command::new(linter).args(flags.split(' ')).arg(&files.unwrap()[0]).output().unwrap();
        (!lint.status.success()).then(|| String::from_utf8_lossy(&lint.stderr).into_owned())
    };
    subjects.iter().find_map(complaint).map_or(Verdict::Agreed(0), Verdict::Failed)
}
