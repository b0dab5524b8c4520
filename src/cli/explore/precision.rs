//! One design at several accuracies.

use super::row::{Figures, Row};
use super::{Explorer, Found};
use crate::accel::Accel;
use crate::cli::recipe::Written;
use crate::error::{Error, Result};
use crate::explore::{Goal, Point};

impl Explorer<'_> {
    /// The smallest that meets the goal and any budget is chosen.
    pub(super) fn trade_off(&self) -> Result<Found> {
        let written = self.subject.written(self.recipes)?;
        let ideal = written.ideal();
        let goal = self.subject.goal()?.or(ideal.max_error.map(Goal::max_error));
        if goal.is_none() && (self.search.output.is_some() || self.search.synth) {
            let error = Error::new("a point is chosen by a goal, and there is none");
            return Err(error.help("add `--max-error E` or `--sqnr DB`"));
        }
        let has_bits = goal.is_some() || matches!(written, Written::Accel(_));
        let own = has_bits.then(|| self.subject.finish(written)).transpose()?;
        let own = own.map(|accel| Ok::<_, Error>((accel.point()?, accel))).transpose()?;

        let figures = |point: &Point| (point.error_bound, point.area);
        let mut others = ideal.neighbours(goal.as_ref())?;
        others.retain(|(point, _)| own.as_ref().is_none_or(|own| figures(&own.0) != figures(point)));
        // The search is greedy, so one for another goal may have done better.
        let others = others.into_iter().map(|(point, accel)| {
            let met = goal.as_ref().filter(|goal| goal.is_met_by(&point));
            (point, met.map(|goal| Accel { verdict: goal.stated_in(accel.verdict.clone()), ..accel }))
        });
        let own = own.map(|(point, accel)| (point, goal.is_some().then_some(accel)));
        let mut points: Vec<(Point, Option<Accel>)> = own.into_iter().chain(others).collect();
        if points.is_empty() {
            eprintln!("note: no error bound can be proven; `analyze` says why, and `--sqnr` needs none");
        }
        points.sort_by_key(|(point, _)| point.area);

        let row = |(point, _): &(Point, _)| Row {
            settings: Default::default(),
            figures: Figures { point: point.clone(), cycles: None, mhz: None },
            is_on_front: false,
        };
        let rows = points.iter().map(row).collect();
        // Products may count as logic here, so the whole device is no limit unless it is asked for.
        let excess = |point: &Point| self.search.budget.and_then(|_| self.budget().excess(point.estimate));
        let lack = points.iter().find(|(_, accel)| accel.is_some()).and_then(|(point, _)| excess(point));
        let chosen = points.into_iter().enumerate().find_map(|(place, (point, accel))| {
            let plan = accel.as_ref().filter(|_| excess(&point).is_none())?.precision();
            Some((place, accel?, plan))
        });
        if let (None, Some(lack)) = (&chosen, lack) {
            return Err(Error::unmet("no point fits the budget and meets the goal")
                .note(format!("the smallest: {lack}")));
        }
        Ok(Found { rows, chosen })
    }
}
