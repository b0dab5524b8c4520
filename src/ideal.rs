//! A design over real numbers, and the ways to give it bits.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::accel::Accel;
use crate::builder::session;
use crate::choices::{Choices, Place};
use crate::error::Result;
use crate::fixed::{Fixed, Rounding, check_frac};
use crate::hardware::Options;
use crate::ir::Design;
use crate::precision::Plan;

/// A design whose constants, functions, inputs and feedback need have no bits yet. Make one with [`ideal`].
#[derive(Clone)]
pub struct Ideal {
    pub(crate) design: Arc<Design>,
    pub(crate) options: Options,
    /// The greatest error that the design allows itself.
    pub(crate) max_error: Option<f64>,
    pub(crate) assumed: BTreeMap<Place, [Fixed; 2]>,
}

/// Runs `body`, as [`accel`](crate::accel) does, but leaves the formats to be chosen.
///
/// ```
/// use millrace::prelude::*;
///
/// let third = ideal("third", || stream_out("y", stream_in("x", real(0.0..=1.0)) / 3))?;
/// let run = third.uniform(4, Rounding::Floor)?.sim().input("x", [0.9]).run()?;
/// assert_eq!(run.output("y"), [0.25]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn ideal(name: &str, body: impl FnOnce()) -> Result<Ideal> {
    Ideal::of(session::record(name, body)?.0)
}

impl Ideal {
    pub(crate) fn of(design: Design) -> Result<Self> {
        design.verify()?;
        Ok(Self {
            design: design.into(),
            options: Options::default(),
            max_error: None,
            assumed: BTreeMap::new(),
        })
    }

    /// The design's name.
    pub fn name(&self) -> &str {
        &self.design.name
    }

    /// States the greatest error that any output may have, for [`build`](Self::build).
    #[must_use]
    pub fn max_error(self, error: f64) -> Self {
        Self { max_error: Some(error), ..self }
    }

    /// Rounds every input, constant and operation's result to `frac` fraction bits, exactly as written.
    pub fn uniform(&self, frac: i32, mode: Rounding) -> Result<Accel> {
        check_frac(frac)?;
        self.with(Choices::uniform(&self.design, frac, mode))
    }

    /// The choices that all others add to.
    pub(crate) fn assumptions(&self) -> Choices {
        Choices { assumed: self.assumed.clone(), ..Choices::default() }
    }

    pub(crate) fn with(&self, mut choices: Choices) -> Result<Accel> {
        choices.assumed.extend(self.assumed.clone());
        let design = choices.apply(&self.design)?.design;
        design.verify()?;
        let plan = Plan::of(&design)?;
        Accel::of(design, plan, self, choices)
    }
}

impl std::fmt::Debug for Ideal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Ideal({:?})", self.name())
    }
}
