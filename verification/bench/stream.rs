//! Peak memory of a long co-simulation, and what the harness adds to the two engines' own time.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use millrace::prelude::{accel, fixed, signed, stream_in, stream_out, sum};
use serde_json::{Value, json};

use crate::Result;
use crate::measure::{self, Cost, best, header, millrace};

pub fn run(folder: &Path) -> Result {
    header(&["Design", "Through", "Samples", "Model s", "Hardware s", "Harness adds", "MB"]);
    for (design, through) in
        [("fir", "library"), ("fir", "wav"), ("fir", "npy"), ("quantize", "library"), ("quantize", "npy")]
    {
        for samples in ["100000", "1000000"] {
            let mut command = match through {
                "library" => measure::job("stream", &[design, samples])?,
                extension => with_files(folder, "cosim", design, extension, samples)?,
            };
            // The first run builds.
            Cost::of(&mut command)?;
            let cost = best(|| Cost::of(&mut command))?;
            let (model, hardware) =
                cost.figure("model_seconds").zip(cost.figure("seconds")).ok_or("the times are missing")?;
            let total = cost.figure("total_seconds").unwrap_or(cost.wall_seconds);
            let share = 100.0 * (total / (model + hardware) - 1.0);
            println!(
                "| `{design}` | {through} | {samples} | {model:.3} | {hardware:.3} | {share:.0}% | {:.0} |",
                cost.megabytes
            );
        }
    }
    Ok(())
}

/// The command line, from a file to a file. The input is the design's own output for random data.
pub fn with_files(
    folder: &Path,
    action: &str,
    design: &str,
    extension: &str,
    samples: &str,
) -> Result<Command> {
    let in_folder = |line: String| {
        let mut command = millrace();
        command.current_dir(folder).args(line.split(' '));
        command
    };
    let unchanged = if design == "quantize" { " --set out_bits=16 --set out_frac=8" } else { "" };
    Cost::of(&mut in_folder(format!("sim {design} --samples {samples} --out y=x.{extension}{unchanged}")))?;
    Ok(in_folder(format!("{action} {design} --json --in x=x.{extension} --out y=y.{extension}")))
}

/// The same kinds of design through the library, on generated input.
pub fn job(arguments: &[&str]) -> Result<Value> {
    let [name, samples] = arguments else { return Err("give a design and a length".into()) };
    let design = accel(name, || {
        if *name == "fir" {
            let (x, mut rng) = (stream_in("x", fixed(-1.0..1.0, 15)), fastrand::Rng::with_seed(0));
            let y = sum((0..32).map(|k| (x.delay(k) * rng.i16(-4096..4096)) >> 15));
            stream_out("y", y.round(15).saturate(-1.0..1.0));
        } else {
            stream_out("y", stream_in("x", signed(16).frac(8)).cast(signed(8).frac(4)));
        }
    })?;
    let started = Instant::now();
    let outcome = design.cosim().samples(samples.parse()?).keep(0).run()?;
    Ok(json!({
        "total_seconds": started.elapsed().as_secs_f64(),
        "model_seconds": outcome.model_seconds,
        "seconds": outcome.hardware_seconds,
    }))
}
