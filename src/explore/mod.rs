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
mod planned;
mod prices;
mod proven;
mod sites;
mod space;
mod trade_off;
mod witness;

use rayon::prelude::*;

pub use goal::Goal;
pub use observe::Observations;
pub use trade_off::Point;

use self::goal::Aim;
use self::space::{Solution, Space};
use crate::accel::Accel;
use crate::accuracy::Care;
use crate::choices::Choices;
use crate::error::Result;
use crate::ideal::Ideal;

impl Ideal {
    /// The smallest hardware found that meets the stated error; with none stated, the design as it
    /// was written.
    pub fn build(&self) -> Result<Accel> {
        self.max_error
            .map_or_else(|| self.with(Choices::default()), |error| self.optimise(&Goal::max_error(error)))
    }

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
            let accel = Accel { verdict: goal.stated_in(verdict), ..self.with(choices)? };
            Ok((accel.estimate_to_compare()?.cells(), accel))
        };
        let (plain, as_written) = rayon::join(
            || tune(self.assumptions()),
            || space::judged(self, self.assumptions(), goal, Care::Quick),
        );
        let in_graphs = || {
            let ways = plain.as_ref().ok().and_then(|plain| graphs::around(self, &plain.choices));
            ways.into_par_iter()
                .flatten()
                .filter_map(|way| tune(way).and_then(finish).ok())
                .collect::<Vec<_>>()
        };
        let ((plain, as_written), in_graphs) = rayon::join(
            || (plain.clone().and_then(finish), as_written.and_then(|it| finish(it).ok())),
            in_graphs,
        );
        let others = as_written.into_iter().chain(in_graphs).min_by_key(|(cells, _)| *cells);
        match (plain, others) {
            (Ok(plain), Some(other)) if plain.0 < other.0 => Ok(plain.1),
            (plain, other) => other.map_or(plain, Ok).map(|(_, accel)| accel),
        }
    }
}
