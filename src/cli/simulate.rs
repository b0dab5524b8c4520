//! `sim` and `cosim`.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use super::Answer;
use super::args::{Bench, Data, Inputs};
use crate::accel::Accel;
use crate::error::{Error, Result};
use crate::report::table;
use crate::sim::{Activity, Engine, Outcome, Produced, Simulation, Simulator};

/// How many values of an output that has no file are shown.
const SHOWN: usize = 8;
/// A shorter run shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);

pub fn sim(
    accel: &Accel,
    inputs: &Inputs,
    data: &Data,
    bench: &Bench,
    engine: Option<Engine>,
) -> Result<Answer> {
    let has_cycles = engine == Some(Engine::Cycle);
    if !has_cycles && *bench != Bench::default() {
        let error = Error::new("stalls, waveforms and DRAM timing need an engine that has cycles");
        return Err(error.help("add `--engine cycle`"));
    }
    let simulation = engine.into_iter().fold(accel.sim(), Simulation::engine);
    let outcome = bench.set_up(with_data(simulation, inputs, data)?).run()?;
    let Outcome { engine, samples, model_seconds, hardware_seconds, .. } = outcome;
    let (text, mut json) = match outcome.cycles {
        Some(cycles) => in_cycles(
            format!("ran {samples} samples, {cycles} cycles, in {hardware_seconds:.3} s\n"),
            &outcome,
        ),
        None => (
            format!("ran {samples} samples in {model_seconds:.3} s\n"),
            json!({ "seconds": model_seconds, "cycles": null }),
        ),
    };
    json["engine"] = json!(engine);
    Ok(answer(text, json, outcome, data))
}

pub fn cosim(
    accel: &Accel,
    inputs: &Inputs,
    data: &Data,
    bench: &Bench,
    simulator: Simulator,
) -> Result<Answer> {
    let outcome = bench.set_up(with_data(accel.cosim(), inputs, data)?).simulator(simulator).verdict()?;
    let Outcome { values_compared, cycles, mismatch, .. } = &outcome;
    if *values_compared == 0 && mismatch.is_none() {
        eprintln!(
            "warning: nothing came out, so nothing was checked; give more data, or more `--idle-polls`"
        );
    }
    let verdict = if mismatch.is_none() { "matched" } else { "MISMATCH" };
    let headline = format!("{verdict}: {values_compared} values compared, {} cycles\n", cycles.unwrap_or(0));
    let (text, mut json) = in_cycles(headline, &outcome);
    json["matched"] = json!(mismatch.is_none());
    json["values_compared"] = json!(values_compared);
    json["mismatch"] = json!(mismatch.as_ref().map(Error::to_string));
    Ok(answer(text, json, outcome, data))
}

impl Bench {
    fn set_up<'a>(&self, simulation: Simulation<'a>) -> Simulation<'a> {
        self.trace
            .iter()
            .fold(simulation.stall(self.stall).spells(self.spells).dram(self.dram), Simulation::trace)
    }
}

/// What a run of the hardware has to say.
fn in_cycles(mut headline: String, outcome: &Outcome) -> (String, Value) {
    let Outcome { cycles, hardware_seconds, controllers, .. } = outcome;
    if outcome.dram_bytes_read + outcome.dram_bytes_written > 0 {
        headline += &format!(
            "DRAM: {} bytes read, {} written\n",
            outcome.dram_bytes_read, outcome.dram_bytes_written
        );
    }
    if controllers.len() > 1 || controllers.iter().any(|it| it.limit.is_some()) {
        let row = |it: &Activity| {
            [
                it.name.clone(),
                it.cycles.to_string(),
                it.iterations.to_string(),
                it.ii.to_string(),
                it.limit.clone().unwrap_or_default(),
            ]
        };
        headline +=
            &table(["loop", "cycles", "iterations", "interval", "limited by"], controllers.iter().map(row));
    }
    let json = json!({
        "cycles": cycles,
        "seconds": hardware_seconds,
        "model_seconds": outcome.model_seconds,
        "dram_bytes_read": outcome.dram_bytes_read,
        "dram_bytes_written": outcome.dram_bytes_written,
        "controllers": controllers,
    });
    (headline, json)
}

fn with_data<'a>(simulation: Simulation<'a>, inputs: &Inputs, data: &Data) -> Result<Simulation<'a>> {
    let mut simulation = inputs.feed(simulation)?;
    simulation = data.outputs.iter().fold(simulation, |it, (port, path)| it.output_file(port, path));
    for (port, text) in &data.frames {
        let lengths = text.split(',').map(|length| length.trim().parse()).collect::<Result<Vec<usize>, _>>();
        let faulty = |_| Error::new(format!("--frames {port}: `{text}` is not a list of lengths"));
        simulation = simulation.frames(port, lengths.map_err(faulty)?);
    }
    simulation = data.max_trips.into_iter().fold(simulation, Simulation::max_trips);
    simulation = data.idle_polls.into_iter().fold(simulation, Simulation::idle_polls);
    Ok(simulation.keep(SHOWN).progress(progress_bar()))
}

/// Draws on standard error, and only if that is a terminal.
pub fn progress_bar() -> impl FnMut(u64, Option<u64>) {
    let (mut started, mut bar) = (None, None);
    move |done, total| {
        if started.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            return;
        }
        let bar = bar.get_or_insert_with(|| {
            let template =
                if total.is_some() { "{wide_bar} {percent:>3}%, {eta} left" } else { "{spinner} {elapsed}" };
            let style =
                ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_length(total.unwrap_or(0).max(done));
        bar.set_position(done);
    }
}

/// Adds what both commands say.
fn answer(mut text: String, mut json: Value, outcome: Outcome, data: &Data) -> Answer {
    let counts = |counts: &[(String, u64)]| {
        counts.iter().map(|(port, count)| (port.clone(), json!(count))).collect::<Value>()
    };
    json["samples"] = json!(outcome.samples);
    json["inputs_rounded"] = counts(&outcome.rounded);
    json["inputs_unread"] = counts(&outcome.unread);
    json["outputs"] = json!(outcome.outputs);
    for (port, count) in &outcome.rounded {
        eprintln!("note: {count} of the values of `{port}` lay between two steps, and were rounded");
    }
    for (port, count) in &outcome.unread {
        eprintln!("warning: the design stopped with {count} of the values of `{port}` unread");
    }
    for Produced { name, count, values: first, .. } in
        outcome.outputs.iter().filter(|_| outcome.mismatch.is_none())
    {
        let values = first.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        text += &match data.outputs.iter().find(|(port, _)| port == name) {
            Some((_, path)) => format!("{name}: wrote {count} values to {path}\n"),
            None if *count > first.len() as u64 => format!("{name}: {values}, ... ({count} values)\n"),
            None => format!("{name}: {values}\n"),
        };
    }
    Answer { text, json, failure: outcome.mismatch }
}
