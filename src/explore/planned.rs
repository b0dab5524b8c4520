//! Takes a stored plan; gives its design, and holds one that has been edited against its goal.

use std::collections::BTreeMap;

use super::Goal;
use crate::accel::Accel;
use crate::accuracy::figure;
use crate::choices::{PrecisionPlan, Verdict};
use crate::error::{Error, ErrorKind, Result};
use crate::ideal::Ideal;

impl Ideal {
    /// Follows a stored plan. One that was made for another design is refused, and so is one that has been
    /// edited until it misses its maximum error.
    pub fn planned(&self, plan: &PrecisionPlan) -> Result<Accel> {
        let (choices, verdict) = plan.choices_for(&self.design)?;
        let misfit = |error: Error| match error.kind() {
            ErrorKind::Internal => {
                plan.misfit(&self.design, "an adder graph reads a value that it cannot see")
            }
            _ => error.site().into_iter().fold(plan.misfit(&self.design, error.message()), Error::at),
        };
        let accel = Self { assumed: BTreeMap::new(), ..self.clone() }.with(choices).map_err(misfit)?;
        if !plan.is_edited(&accel.choices) {
            return Ok(Accel { verdict, ..accel });
        }
        // What was measured cannot be measured again, so it is no longer claimed.
        let Some(most) = verdict.max_error else { return Ok(accel) };
        match accel.error_bound()? {
            error_bound @ Some(bound) if bound <= most => Ok(Accel {
                verdict: Verdict { error_bound, ..Goal::max_error(most).stated_in(verdict) },
                ..accel
            }),
            bound => Err(Error::unmet(format!(
                "the plan has been edited, and no longer meets {}",
                Goal::max_error(most)
            ))
            .note(format!("its error bound is {}", bound.map_or("gone".into(), figure)))
            .help("give back some bits, or change `max_error` in its `verdict`")),
        }
    }
}
