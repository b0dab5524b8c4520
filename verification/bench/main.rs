//! The benchmarks of `docs/benchmarks.md`. Each prints a Markdown table.

mod cycles;
#[path = "../support/gallery.rs"]
mod gallery;
mod generate;
mod measure;
mod simulate;
mod stream;
mod turnaround;

use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Prints a table, and may use the empty folder that it is given.
type Benchmark = fn(&std::path::Path) -> Result;
/// One measurement, which runs in a process of its own so that its peak memory is its own.
type Job = fn(&[&str]) -> Result<serde_json::Value>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("turnaround", turnaround::run),
    ("generate", generate::run),
    ("stream", stream::run),
    ("cycles", cycles::run),
    ("simulate", simulate::run),
];
const JOBS: &[(&str, Job)] =
    &[("generate", generate::job), ("stream", stream::job), ("window", cycles::window_job)];

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let result = match words.as_slice() {
        ["--job", name, rest @ ..] => {
            find(JOBS, name).and_then(|job| job(rest)).map(|figures| println!("{figures}"))
        }
        [] => BENCHMARKS.iter().try_for_each(|(name, _)| run(name)),
        names => names.iter().copied().try_for_each(run),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn run(name: &str) -> Result {
    let benchmark = find(BENCHMARKS, name)?;
    println!("\n## {name}\n");
    benchmark(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?.path())
}

fn find<T: Copy>(choices: &[(&str, T)], name: &str) -> Result<T> {
    let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
    let found = choices.iter().find(|choice| choice.0 == name);
    Ok(found.ok_or(format!("there is no `{name}`; choose from: {}", names.join(", ")))?.1)
}
