//! Runs a peer on a case, and gives its Verilog, checked bit for bit under Icarus.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::case::Case;
use crate::Result;
use crate::measure::{Cost, python};

const BENCH: &str = include_str!("bench.v");
const LONGEST_LATENCY: usize = 32;

/// One of a peer's ways to build a case.
pub struct Candidate {
    pub name: String,
    pub verilog: String,
    pub latency: usize,
}

/// `script` is a file of this folder, and its arguments.
pub fn candidates(script: &[&str], case: &Case, folder: &Path) -> Result<Vec<Candidate>> {
    fs::write(folder.join("case.json"), serde_json::to_string(case)?)?;
    Cost::of(python(&format!("hardware/{}", script[0])).args(&script[1..]).current_dir(folder))?;
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "v"));
    files.sort();
    let candidate = |file: &Path| {
        let name = file.file_stem().unwrap_or_default().display().to_string();
        let latency = latency(case, file, folder)?.ok_or(format!("{}, {name}, is wrong", script[0]))?;
        Ok(Candidate { name, verilog: fs::read_to_string(file)?, latency })
    };
    files.iter().map(|file| candidate(file)).collect()
}

/// The latency at which every output is right, if there is one.
fn latency(case: &Case, file: &Path, folder: &Path) -> Result<Option<usize>> {
    let mut inputs = case.inputs();
    let expected = binary(&case.outputs(&inputs), case.weights.len(), case.out_bits);
    inputs.resize(inputs.len() + LONGEST_LATENCY * case.lanes(), 0);
    let inputs = binary(&inputs, case.lanes(), case.in_bits);
    fs::write(folder.join("x.txt"), inputs.join("\n"))?;
    fs::write(folder.join("bench.v"), BENCH)?;

    let sizes = [("X_BITS", inputs[0].len()), ("Y_BITS", expected[0].len()), ("CYCLES", inputs.len())];
    let mut compile = Command::new("iverilog");
    compile.args(sizes.map(|(name, size)| format!("-Pbench.{name}={size}")));
    Cost::of(compile.current_dir(folder).args(["-s", "bench", "-o", "bench", "bench.v"]).arg(file))?;
    let run = Cost::of(Command::new("vvp").current_dir(folder).args(["-n", "bench"]))?;
    let printed: Vec<_> = run.printed.lines().collect();
    Ok(printed.windows(expected.len()).position(|outputs| outputs == expected))
}

/// A line of bits for each row of values, with its first lane lowest.
fn binary(values: &[i64], lanes: usize, bits: u32) -> Vec<String> {
    let lane = |value: &i64| format!("{:01$b}", value & ((1 << bits) - 1), bits as usize);
    values.chunks(lanes).map(|row| row.iter().rev().map(lane).collect()).collect()
}
