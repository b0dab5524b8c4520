//! The command line, for the gallery and for any crate with designs of its own.
//!
//! ```no_run
//! use millrace::cli::{Params, Recipe};
//! use millrace::prelude::*;
//!
//! fn gain(params: &Params) -> Result<Accel> {
//!     let factor = params.get("factor", 3);
//!     accel("gain", || stream_out("y", stream_in("x", signed(8)) * factor))
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     millrace::cli::main(&[Recipe::new("gain", "Multiplies a stream by a constant", gain)])
//! }
//! ```

mod args;
mod build;
mod completions;
mod doctor;
mod explore;
mod generate;
mod inputs;
mod list;
mod new;
mod params;
mod protect;
mod recipe;
mod report;
mod simulate;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

pub use params::Params;
pub use recipe::Recipe;

use self::args::{Cli, Command};
use self::build::build;
use crate::error::{Error, ErrorKind, Result};
use crate::synth::Synth;

/// What a command has to say, in both forms.
struct Answer {
    text: String,
    json: serde_json::Value,
    /// A mismatch, which is reported after the rest.
    failure: Option<Error>,
}

/// Runs the command that the process was given, on `recipes`.
pub fn main(recipes: &[Recipe]) -> ExitCode {
    let cli = Cli::parse();
    let failure = answer(&cli, recipes).and_then(|answer| {
        let text = if cli.json { format!("{:#}\n", answer.json) } else { answer.text };
        match std::io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                Err(Error::new(format!("standard output: {error}")))
            }
            _ => answer.failure.map_or(Ok(()), Err),
        }
    });
    let Err(error) = failure else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::from(if matches!(error.kind(), ErrorKind::Mismatch | ErrorKind::Unmet) { 1 } else { 2 })
}

fn answer(cli: &Cli, recipes: &[Recipe]) -> Result<Answer> {
    match &cli.command {
        Command::New(options) => new::new(options),
        Command::Doctor => Ok(doctor::doctor()),
        Command::Completions { shell } => Ok(completions::completions(recipes, *shell)),
        Command::List => Ok(list::list(recipes)),
        Command::Gen { design, output, emit, technique } => {
            generate::generate(recipes, design, output.as_deref(), emit, *technique)
        }
        Command::Sim { design, data, engine, bench } => {
            design.protect_from(data, bench)?;
            simulate::sim(&build(recipes, design)?, &design.subject.data, data, bench, *engine)
        }
        Command::Cosim { design, data, simulator, bench } => {
            design.protect_from(data, bench)?;
            simulate::cosim(&build(recipes, design)?, &design.subject.data, data, bench, *simulator)
        }
        Command::Synth { design, time_limit } => {
            // Here the seed is the placer's, and must not change the design.
            let mut design = design.clone();
            let seed = u32::try_from(design.subject.data.seed.take().unwrap_or(1));
            let seed = seed.map_err(|_| Error::new("the placer's seed has at most 32 bits"))?;
            let synth = build(recipes, &design)?.synth()?.seed(seed);
            let limit = time_limit.map(|seconds| Duration::from_secs(seconds.into()));
            let synthesis = limit.into_iter().fold(synth, Synth::time_limit).run()?;
            Ok(Answer { text: synthesis.to_string(), json: serde_json::json!(synthesis), failure: None })
        }
        Command::Report { design, output } => {
            output.iter().try_for_each(|file| design.protect(file))?;
            report::report(&build(recipes, design)?, &design.subject.data.samples()?, output.as_deref())
        }
        Command::Explore { design, search } => explore::explore(recipes, design, search),
        Command::Analyze { design, all, stage } => {
            let accel = build(recipes, design)?;
            if let Some(stage) = *stage {
                let text = accel.text(stage)?;
                return Ok(Answer { json: serde_json::json!({ "text": text }), text, failure: None });
            }
            let analysis = accel.analyze_on(&design.subject.data.samples()?)?;
            let text = if *all { format!("{analysis:#}") } else { analysis.to_string() };
            Ok(Answer {
                text,
                json: if cli.json { serde_json::json!(analysis) } else { ().into() },
                failure: None,
            })
        }
    }
}
