//! What a design's outputs must keep to.

use std::fmt;
use std::sync::Arc;

use super::Point;
use crate::choices::Verdict;
use crate::error::{Error, Result};
use crate::sim::{Outcome, Samples};

/// An accuracy for [`Ideal::optimise`](crate::Ideal::optimise) to meet.
#[derive(Clone)]
pub struct Goal(pub(super) Aim);

#[derive(Clone)]
pub(super) enum Aim {
    MaxError(f64),
    Measured(Test),
}

#[derive(Clone)]
pub(super) struct Test {
    pub samples: Samples,
    pub criterion: Criterion,
}

type Predicate = dyn Fn(&Outcome) -> bool + Send + Sync;

#[derive(Clone)]
pub(super) enum Criterion {
    Sqnr(f64),
    Custom(String, Arc<Predicate>),
}

impl Goal {
    /// No output is ever further than this from the design with no rounding. It is proven.
    pub fn max_error(error: f64) -> Self {
        Self(Aim::MaxError(error))
    }

    /// Each output's power is this many decibels above that of its error. It is measured on the samples.
    pub fn sqnr(decibels: f64, samples: Samples) -> Self {
        Self(Aim::Measured(Test { samples, criterion: Criterion::Sqnr(decibels) }))
    }

    /// `is_met` holds for the outputs that the samples give. The name says so in plans and messages.
    pub fn measured(
        name: &str,
        samples: Samples,
        is_met: impl Fn(&Outcome) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self(Aim::Measured(Test { samples, criterion: Criterion::Custom(name.into(), Arc::new(is_met)) }))
    }

    /// The verdict, with this as its goal.
    pub(crate) fn stated_in(&self, verdict: Verdict) -> Verdict {
        let max_error = if let Aim::MaxError(error) = self.0 { Some(error) } else { None };
        Verdict { goal: Some(self.to_string()), max_error, ..verdict }
    }

    /// Whether a design that was made for another goal of the same kind meets this one too.
    pub(crate) fn is_met_by(&self, point: &Point) -> bool {
        match &self.0 {
            Aim::MaxError(most) => point.error_bound.is_some_and(|bound| bound <= *most),
            Aim::Measured(Test { criterion: Criterion::Sqnr(least), .. }) => {
                point.sqnr_db.is_some_and(|it| it >= *least)
            }
            Aim::Measured(_) => false,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.0 {
            Aim::MaxError(error) if !(error.is_finite() && error >= 0.0) => {
                Err(Error::new(format!("a maximum error must be a number from 0 up, not {error}")))
            }
            Aim::Measured(Test { criterion: Criterion::Sqnr(decibels), .. }) if !decibels.is_finite() => Err(
                Error::new(format!("a signal-to-noise ratio must be a number of decibels, not {decibels}")),
            ),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Aim::MaxError(error) => write!(f, "a maximum error of {error:e}"),
            Aim::Measured(test) => test.criterion.fmt(f),
        }
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqnr(decibels) => write!(f, "a signal-to-noise ratio of {decibels} dB"),
            Self::Custom(name, _) => f.write_str(name),
        }
    }
}
