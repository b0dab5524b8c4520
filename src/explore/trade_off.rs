//! What accuracy costs: a design's error and area, and those of the same design for other goals.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::goal::{Aim, Criterion, Goal, Test};
use super::space::{Space, bound_of};
use crate::accel::Accel;
use crate::accuracy::{Care, Prover};
use crate::error::{ErrorKind, Result};
use crate::fixed::Interval;
use crate::ideal::Ideal;
use crate::synth::{Estimate, estimate};
use crate::target::{Area, Dsp};

/// How many bits more accurate than a goal the other points are.
const AROUND_A_GOAL: [i32; 4] = [4, 2, -2, -4];
/// With no goal, the errors in bits below the outputs' range.
const BELOW_THE_RANGE: [i32; 5] = [22, 18, 14, 10, 6];
const DECIBELS_PER_BIT: f64 = 6.0;

/// One design's accuracy and size.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Point {
    /// The proven bound on the error of every output, if there is one.
    pub error_bound: Option<f64>,
    /// The signal-to-noise ratio that was measured, if that was the goal.
    pub sqnr_db: Option<f64>,
    /// The estimate as one number: see [`Estimate::cells`].
    pub area: u64,
    /// The cells that synthesis is expected to find: with no DSP blocks, unless a target or `Dsp::Variable`
    /// asks for them.
    pub estimate: Area,
}

impl Accel {
    /// Unless blocks are asked for, products count as logic, where a narrower one is always smaller.
    pub(super) fn estimate_to_compare(&self) -> Result<Estimate> {
        let mut options = self.options_on_device();
        if !self.options.device.wants_blocks() {
            options.device.dsp = Dsp::None;
        }
        Ok(estimate(&self.circuit(options)?.netlist))
    }

    pub(crate) fn error_bound(&self) -> Result<Option<f64>> {
        Ok(bound_of(&Prover::new(&self.trimmed()?.design)?.outputs(Care::Thorough)))
    }

    /// This design's proven error and estimated area.
    pub fn point(&self) -> Result<Point> {
        let (error_bound, estimate) = rayon::join(|| self.error_bound(), || self.estimate_to_compare());
        Ok(self.point_of(error_bound?, &estimate?))
    }

    pub(crate) fn point_of(&self, error_bound: Option<f64>, estimate: &Estimate) -> Point {
        Point { error_bound, sqnr_db: self.verdict.sqnr_db, area: estimate.cells(), estimate: estimate.area }
    }
}

impl Ideal {
    /// The smallest hardware found for goals either side of this one, or of the stated one, the most
    /// accurate first. With neither, the goals span the outputs' range. Those that cannot be met are left out.
    pub fn trade_off(&self, goal: Option<&Goal>) -> Result<Vec<Point>> {
        Ok(self.neighbours(goal)?.into_iter().map(|(point, _)| point).collect())
    }

    /// The same, with each point's design.
    pub(crate) fn neighbours(&self, goal: Option<&Goal>) -> Result<Vec<(Point, Accel)>> {
        let goals: Vec<Goal> = match goal.map(|goal| goal.0.clone()).or(self.max_error.map(Aim::MaxError)) {
            Some(Aim::MaxError(error)) => {
                AROUND_A_GOAL.map(|bits| Goal::max_error(error * f64::from(-bits).exp2())).into()
            }
            Some(Aim::Measured(Test { samples, criterion: Criterion::Sqnr(decibels) })) => AROUND_A_GOAL
                .map(|bits| Goal::sqnr(decibels + f64::from(bits) * DECIBELS_PER_BIT, samples.clone()))
                .into(),
            Some(Aim::Measured(_)) => Vec::new(),
            None => self.spanning_goals()?,
        };
        let point = |goal: &Goal| match self.optimise(goal) {
            Err(error) if error.kind() == ErrorKind::Unmet => None,
            found => Some(found.and_then(|accel| Ok((accel.point()?, accel)))),
        };
        let mut points: Vec<_> = goals.par_iter().filter_map(point).collect::<Result<_>>()?;
        points.dedup_by(|(a, _), (b, _)| (a.error_bound, a.area) == (b.error_bound, b.area));
        Ok(points)
    }

    fn spanning_goals(&self) -> Result<Vec<Goal>> {
        let space = Space::new(self, self.assumptions(), &Goal::max_error(1.0))?;
        let outputs = space.prover(&space.trimmed)?.outputs(Care::Quick);
        let span =
            outputs.iter().map(|it| Interval::from(&space.plan.ports[it.port]).size()).fold(0.0, f64::max);
        let Some(floor) = bound_of(&outputs).filter(|_| span.is_normal()) else { return Ok(Vec::new()) };
        let errors = BELOW_THE_RANGE.into_iter().map(|bits| (span.log2().ceil() - f64::from(bits)).exp2());
        Ok(errors.filter(|&error| error >= floor).map(Goal::max_error).collect())
    }
}
