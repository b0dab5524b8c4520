//! Searches: for the formats that meet a goal in the least area, and for a design's worst input.
//!
//! `sites` lists where bits may be lost. `model` prices each choice in area and in error, `descend` takes
//! bits away for as long as the model allows, and `proven` or `measured` holds the result against the goal
//! and corrects the model. All that is then done again inside the sums' adder graphs (`graphs`).

mod assume;
mod descend;
mod goal;
mod graphs;
mod measured;
mod model;
mod observe;
mod prices;
mod proven;
mod sites;
mod space;
mod trade_off;
mod witness;

pub use goal::Goal;
pub use observe::Observations;
pub use trade_off::Point;

use self::goal::Aim;
use self::space::{Solution, Space};
use crate::accel::Accel;
use crate::choices::{Choices, Verdict};
use crate::error::{Error, Result};
use crate::ideal::Ideal;

impl Ideal {
    /// The smallest hardware found that meets the goal. One that cannot be met is an error that says why.
    pub fn optimise(&self, goal: &Goal) -> Result<Accel> {
        goal.check()?;
        let tune = |base: Choices| -> Result<Solution> {
            let space = Space::new(self, base, goal)?;
            match &goal.0 {
                Aim::MaxError(error) => proven::tune(&space, *error),
                Aim::Measured(test) => measured::tune(&space, test),
            }
        };
        let finish = |Solution { choices, verdict, .. }: Solution| -> Result<(u64, Accel)> {
            let verdict = Verdict { goal: Some(goal.to_string()), ..verdict };
            let accel = Accel { verdict, ..self.with(choices)? };
            Ok((accel.estimate()?.cells(), accel))
        };
        let base = Choices { assumed: self.assumed.clone(), ..Choices::default() };
        let (plain, as_written) =
            rayon::join(|| tune(base.clone()), || space::judged(self, base.clone(), goal));
        let in_graphs = || tune(graphs::around(self, &plain.as_ref().ok()?.choices)?).ok();
        let ((plain, as_written), in_graphs) = rayon::join(
            || (plain.clone().and_then(finish), as_written.map(finish)),
            || in_graphs().map(finish),
        );
        let mut refusal: Option<Error> = None;
        let found = as_written.into_iter().chain([plain]).chain(in_graphs);
        let found = found.filter_map(|it| it.map_err(|error| refusal = refusal.take().or(Some(error))).ok());
        let smallest = found.min_by_key(|(cells, _)| *cells).map(|(_, accel)| accel);
        smallest.ok_or_else(|| refusal.expect("a search either finds a design or says why not"))
    }
}
