//! `explore`: points of error, area and time, the one that is chosen, and its plan.

mod budget;
mod plot;
mod precision;
mod row;
mod search;
mod space;

use std::path::Path;

use serde_json::{Value, json};

pub use self::budget::Budget;
use self::row::{Row, table};
use super::Answer;
use super::args::{Search, Subject};
use super::recipe::Recipe;
use crate::accel::Accel;
use crate::choices::PrecisionPlan;
use crate::data::Staged;
use crate::error::{Error, Result};
use crate::sim::Engine;
use crate::target::Target;

struct Explorer<'a> {
    recipes: &'a [Recipe],
    subject: &'a Subject,
    search: &'a Search,
    target: Target,
}

struct Found {
    rows: Vec<Row>,
    /// The number of the chosen row, its design and its plan.
    chosen: Option<(usize, Accel, PrecisionPlan)>,
}

pub fn explore(recipes: &[Recipe], subject: &Subject, search: &Search) -> Result<Answer> {
    let (declared, target) = subject.declared(recipes);
    let explorer = Explorer { recipes, subject, search, target };
    if let Some(path) = &search.output {
        let swept =
            search.sweeps.iter().flat_map(|(_, values)| values.split(',')).map(|it| Path::new(it.trim()));
        subject.protect(swept, path)?;
        // A path that cannot be written is better found before the search than after it.
        drop(Staged::new(path)?);
    }
    let space = explorer.space(declared)?;
    let Found { rows, chosen } = match &space {
        Some(space) => explorer.search(space)?,
        None => explorer.trade_off()?,
    };
    let place = chosen.as_ref().map(|chosen| chosen.0);
    let mut text = table(&rows, place) + &plot::plot(&rows, place);
    let mut json = json!({ "points": rows.iter().map(Row::json).collect::<Value>(), "chosen": null });
    let Some((place, accel, plan)) = chosen else { return Ok(Answer { text, json, failure: None }) };

    json["chosen"] = rows[place].json();
    if space.is_some() {
        let run = subject.data.feed(accel.sim())?.engine(Engine::Cycle).keep(0).run()?;
        json["chosen"]["simulated_cycles"] = json!(run.cycles);
        text += &format!("simulation of the chosen point: {} cycles\n", run.cycles.unwrap_or(0));
    }
    let mut failure = None;
    if search.synth {
        let synthesis = accel.synth()?.run()?;
        json["chosen"]["synthesis"] = json!(synthesis);
        text += &format!("\n{synthesis}");
        let is_slow =
            synthesis.fmax_mhz.zip(synthesis.clock_mhz).is_some_and(|(reached, asked)| reached < asked);
        let lack = explorer.budget().excess(synthesis.area).or(is_slow.then(|| "it misses its clock".into()));
        failure =
            lack.map(|lack| Error::unmet(format!("synthesis does not confirm the chosen point: {lack}")));
    }
    if let Some(path) = search.output.as_ref().filter(|_| failure.is_none()) {
        plan.write(path)?;
        text += &format!("wrote {}\n", path.display());
        let swept = space.iter().flat_map(|space| space.flags(&rows[place].settings));
        let again: String =
            subject.settings.iter().map(|(key, _)| format!(" --set {key}=..")).chain(swept).collect();
        text += &if again.is_empty() { again } else { format!("with `--plan`, give again:{again}\n") };
    }
    Ok(Answer { text, json, failure })
}
