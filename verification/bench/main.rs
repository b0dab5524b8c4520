//! The benchmarks of `docs/benchmarks.md`. Each prints a Markdown table.

mod accuracy;
mod clock;
mod coefficients;
mod commands;
mod control;
mod cycles;
mod engine;
mod estimate;
mod fit;
#[path = "../support/gallery.rs"]
mod gallery;
mod generate;
mod hardware;
mod measure;
mod reactive;
mod search;
mod simulate;
mod stream;
#[path = "../support/threads.rs"]
mod threads;
mod turnaround;

use std::process::ExitCode;

use millrace::{Error, Site, Target};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Prints a table. It is given an empty folder, and the names of the rows that were chosen.
type Benchmark = fn(&std::path::Path, &[&str]) -> Result;
/// One measurement, which runs in a process of its own so that its peak memory is its own.
type Job = fn(&[&str]) -> Result<serde_json::Value>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("turnaround", |folder, _| turnaround::run(folder)),
    ("generate", |folder, _| generate::run(folder)),
    ("stream", |folder, _| stream::run(folder)),
    ("cycles", |folder, _| cycles::run(folder)),
    ("simulate", |folder, _| simulate::run(folder)),
    ("search", |folder, _| search::run(folder)),
    ("commands", commands::run),
    ("engine", engine::run),
    ("reactive", |folder, _| reactive::run(folder)),
    ("hardware", hardware::run),
    ("clock", clock::run),
    ("control", control::run),
    ("estimate", estimate::run),
    ("bounds", accuracy::bounds::run),
    ("area", accuracy::area::run),
    ("optimise", accuracy::optimise::run),
];
const TARGETS: [(&str, Target); 3] =
    [("ecp5", Target::Ecp5), ("ice40", Target::Ice40), ("xilinx", Target::Xilinx)];
const JOBS: &[(&str, Job)] = &[
    ("command", commands::job),
    ("generate", generate::job),
    ("stream", stream::job),
    ("window", cycles::window_job),
];

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let result = match words.as_slice() {
        ["--job", name, rest @ ..] => {
            find(JOBS, name).and_then(|job| job(rest)).map(|figures| println!("{figures}"))
        }
        ["--fit", chosen @ ..] => in_folder(fit::run, chosen),
        [] => BENCHMARKS.iter().try_for_each(|(name, _)| run(name)),
        names => names.iter().copied().try_for_each(run),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::FAILURE
}

/// A name may be followed by `=` and a list of the rows to run.
fn run(word: &str) -> Result {
    let mut words = word.split(['=', ',']);
    let name = words.next().unwrap_or_default();
    let benchmark = find(BENCHMARKS, name)?;
    println!("\n## {name}\n");
    in_folder(benchmark, &words.collect::<Vec<_>>())
}

fn in_folder(benchmark: Benchmark, chosen: &[&str]) -> Result {
    benchmark(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?.path(), chosen)
}

fn find<T: Copy>(choices: &[(&str, T)], name: &str) -> Result<T> {
    let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
    let found = choices.iter().find(|choice| choice.0 == name);
    Ok(found.ok_or(format!("there is no `{name}`; choose from: {}", names.join(", ")))?.1)
}

/// Of each kind of name, those that are chosen, or all if none is.
fn choose<'a, const N: usize>(kinds: [Vec<&'a str>; N], chosen: &[&str]) -> Result<[Vec<&'a str>; N]> {
    let all: Vec<_> = kinds.iter().flatten().map(|&name| (name, ())).collect();
    chosen.iter().try_for_each(|name| find(&all, name))?;
    Ok(kinds.map(|mut names| {
        if names.iter().any(|name| chosen.contains(name)) {
            names.retain(|name| chosen.contains(name));
        }
        names
    }))
}
