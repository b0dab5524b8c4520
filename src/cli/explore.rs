//! `explore`: points of error against area, the one that meets a goal, and its plan.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::Answer;
use super::args::{Search, Subject};
use super::params::Params;
use super::recipe::{Recipe, Written};
use crate::accel::Accel;
use crate::choices::PrecisionPlan;
use crate::data::Staged;
use crate::error::{Error, ErrorKind, Result};
use crate::explore::{Goal, Point};
use crate::report::table;

const MAX_POINTS: usize = 1024;

/// A value for each swept parameter.
type Settings = BTreeMap<String, String>;

struct Row {
    settings: Settings,
    point: Point,
    cycles: Option<u64>,
    /// Only of a design that meets a goal.
    plan: Option<PrecisionPlan>,
}

struct Explorer<'a> {
    recipes: &'a [Recipe],
    subject: &'a Subject,
    search: &'a Search,
}

pub fn explore(recipes: &[Recipe], subject: &Subject, search: &Search) -> Result<Answer> {
    let explorer = Explorer { recipes, subject, search };
    if let Some(path) = &search.output {
        let swept =
            search.sweeps.iter().flat_map(|(_, values)| values.split(',')).map(|it| Path::new(it.trim()));
        subject.protect(swept, path)?;
        // A path that cannot be written is better found before the search than after it.
        drop(Staged::new(path)?);
    }
    let rows = if search.sweeps.is_empty() { explorer.trade_off()? } else { explorer.sweep()? };
    let chosen = rows.iter().filter(|row| row.plan.is_some()).min_by_key(|row| row.point.area);
    let mut text = text(&rows, chosen);
    if let Some((path, plan)) = search.output.as_ref().zip(chosen.and_then(|row| row.plan.as_ref())) {
        plan.write(path)?;
        text += &format!("wrote {}\n", path.display());
    }
    let json =
        json!({ "points": rows.iter().map(Row::json).collect::<Value>(), "chosen": chosen.map(Row::json) });
    Ok(Answer { text, json, failure: None })
}

impl Explorer<'_> {
    /// One design at several accuracies.
    fn trade_off(&self) -> Result<Vec<Row>> {
        let (written, has_goal) = self.written(&Settings::new())?;
        let ideal = written.ideal();
        let has_bits = has_goal || matches!(written, Written::Accel(_));
        let own = has_bits
            .then(|| self.row(&self.subject.finish(written)?, Settings::new(), has_goal))
            .transpose()?;
        let goal = self.subject.goal()?.or(ideal.max_error.map(Goal::max_error));
        let mut neighbours = ideal.neighbours(goal.as_ref())?;
        let figures = |point: &Point| (point.error_bound, point.area);
        neighbours.retain(|(point, _)| own.as_ref().is_none_or(|row| figures(&row.point) != figures(point)));
        // The search is greedy, so one for another goal may have done better.
        let is_better = |goal: &&Goal, point: &Point| {
            goal.is_met_by(point) && own.iter().all(|own| point.area < own.point.area)
        };
        let row = |(point, accel): (Point, Accel)| match goal.as_ref().filter(|goal| is_better(goal, &point))
        {
            Some(goal) => self.row(
                &Accel { verdict: goal.stated_in(accel.verdict.clone()), ..accel },
                Settings::new(),
                true,
            ),
            None => Ok(Row { settings: Settings::new(), point, cycles: None, plan: None }),
        };
        let mut rows = neighbours.into_iter().map(row).collect::<Result<Vec<Row>>>()?;
        rows.extend(own);
        if rows.is_empty() {
            eprintln!("note: no error bound can be proven; `analyze` says why, and `--sqnr` needs none");
        }
        rows.sort_by_key(|row| row.point.area);
        Ok(rows)
    }

    /// A design for each combination of settings, but for those that cannot meet the goal.
    fn sweep(&self) -> Result<Vec<Row>> {
        let (mut rows, mut unmet) = (Vec::new(), Vec::new());
        for settings in combinations(self.search, self.subject)? {
            let with = format!("with {}", shown(&settings));
            let row = self
                .written(&settings)
                .and_then(|(written, has_goal)| self.row(&self.subject.finish(written)?, settings, has_goal));
            match row {
                Ok(row) => rows.push(row),
                Err(error) if error.kind() == ErrorKind::Unmet => unmet.push((with, error)),
                Err(error) => return Err(error.note(with)),
            }
        }
        if rows.is_empty() {
            return Error::all(unmet.into_iter().map(|(with, error)| error.note(with)).collect())
                .map(|()| rows);
        }
        unmet.iter().for_each(|(with, error)| eprintln!("note: {with}: {}", error.message()));
        Ok(rows)
    }

    /// The design, and whether it has a goal: the user's, or its own.
    fn written(&self, swept: &Settings) -> Result<(Written, bool)> {
        let settings = self.subject.settings.iter().cloned().chain(swept.clone());
        let written = self.subject.written(self.recipes, Params::new(settings))?;
        let has_goal = self.subject.goal()?.is_some() || written.ideal().max_error.is_some();
        if !has_goal && self.search.output.is_some() {
            let error = Error::new("a plan is chosen by a goal, and there is none");
            return Err(error.help("add `--max-error E` or `--sqnr DB`"));
        }
        Ok((written, has_goal))
    }

    fn row(&self, accel: &Accel, settings: Settings, has_goal: bool) -> Result<Row> {
        let run =
            self.search.cycles.then(|| self.subject.data.feed(accel.cosim())?.keep(0).run()).transpose()?;
        let mut plan = has_goal.then(|| accel.precision());
        plan.iter_mut().for_each(|plan| plan.settings.clone_from(&settings));
        Ok(Row { settings, point: accel.point()?, cycles: run.and_then(|run| run.cycles), plan })
    }
}

fn combinations(search: &Search, subject: &Subject) -> Result<Vec<Settings>> {
    let mut all = vec![Settings::new()];
    for (key, values) in &search.sweeps {
        let values: Vec<&str> = values.split(',').map(str::trim).collect();
        if all[0].contains_key(key) || subject.settings.iter().any(|(set, _)| set == key) {
            return Err(Error::new(format!("`{key}` is swept, and also given elsewhere")));
        } else if all.len() * values.len() > MAX_POINTS {
            return Err(Error::new(format!("the sweeps are past the limit of {MAX_POINTS} points")));
        }
        let with = |old: &Settings, value: &str| {
            old.clone().into_iter().chain([(key.clone(), value.into())]).collect()
        };
        all = all.iter().flat_map(|old| values.iter().map(move |value| with(old, value))).collect();
    }
    Ok(all)
}

impl Row {
    fn json(&self) -> Value {
        let Point { error_bound, sqnr_db, area, estimate, .. } = &self.point;
        json!({
            "settings": self.settings,
            "error_bound": error_bound,
            "sqnr_db": sqnr_db,
            "area": area,
            "estimate": estimate,
            "cycles": self.cycles,
        })
    }
}

fn shown(settings: &Settings) -> String {
    settings.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

fn text(rows: &[Row], chosen: Option<&Row>) -> String {
    let cells = |row: &Row| {
        let Point { error_bound, sqnr_db, area, estimate, .. } = &row.point;
        let [logic, flip_flops, dsps, brams] = estimate.counts().map(|(_, count)| count.to_string());
        let is_chosen = chosen.is_some_and(|chosen| std::ptr::eq(chosen, row));
        let remark = [&*shown(&row.settings), if is_chosen { "<- chosen" } else { "" }].join(" ");
        let [error, sqnr, cycles] = [
            error_bound.map(|error| format!("{error:.3e}")),
            sqnr_db.map(|db| format!("{db:.1}")),
            row.cycles.map(|cycles| cycles.to_string()),
        ]
        .map(|figure| figure.unwrap_or("-".into()));
        [error, sqnr, area.to_string(), logic, flip_flops, dsps, brams, cycles, remark.trim().into()]
    };
    let header =
        ["error bound", "SQNR dB", "area", "logic", "flip-flops", "DSPs", "block RAMs", "cycles", ""];
    table(header, rows.iter().map(cells))
}
