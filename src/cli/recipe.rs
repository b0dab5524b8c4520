//! A design that the command line can build by name.

use super::args::Choice;
use super::params::Params;
use crate::accel::Accel;
use crate::error::{Error, Result};
use crate::hardware::Buses;
use crate::ideal::Ideal;
use crate::target::Dsp;

/// A name, a line about the design, and the function that builds it from its parameters.
#[derive(Clone, Copy)]
pub struct Recipe {
    /// What the command line calls it.
    pub name: &'static str,
    pub(super) about: &'static str,
    function: Function,
}

#[derive(Clone, Copy)]
enum Function {
    Accel(fn(&Params) -> Result<Accel>),
    Ideal(fn(&Params) -> Result<Ideal>),
}

impl Recipe {
    /// A design for [`main`](super::main).
    pub const fn new(
        name: &'static str,
        about: &'static str,
        function: fn(&Params) -> Result<Accel>,
    ) -> Self {
        Self { name, about, function: Function::Accel(function) }
    }

    /// A design for [`main`](super::main) whose formats are yet to be chosen.
    pub const fn ideal(
        name: &'static str,
        about: &'static str,
        function: fn(&Params) -> Result<Ideal>,
    ) -> Self {
        Self { name, about, function: Function::Ideal(function) }
    }

    /// Builds the design. A faulty or unknown setting is an error.
    pub fn build(&self, params: Params) -> Result<Accel> {
        self.with_defaults(params).1
    }

    /// Each parameter with its default, and the design.
    pub(super) fn with_defaults(&self, params: Params) -> (Vec<(String, String)>, Result<Accel>) {
        let accel = match self.function {
            Function::Accel(function) => function(&params),
            Function::Ideal(function) => function(&params).and_then(|ideal| ideal.build()),
        };
        params.finish(self.name).map_or_else(|error| (Vec::new(), Err(error)), |declared| (declared, accel))
    }
}

pub(super) fn build(recipes: &[Recipe], choice: &Choice) -> Result<Accel> {
    let Some(recipe) = recipes.iter().find(|recipe| recipe.name == choice.design) else {
        let names: Vec<_> = recipes.iter().map(|recipe| recipe.name).collect();
        let error = Error::new(format!("there is no design `{}`", choice.design));
        return Err(error.help(format!("the designs are: {}", names.join(", "))));
    };
    let mut accel = recipe.build(Params::new(choice.settings.iter().cloned()))?;
    if choice.buses.is_some() || choice.bus_bits.is_some() {
        let Buses { count, bits } = Buses::default();
        accel = accel.buses(choice.buses.unwrap_or(count), choice.bus_bits.unwrap_or(bits))?;
    }
    accel = choice.interface.into_iter().fold(accel, Accel::interface);
    accel = choice.target.into_iter().fold(accel, Accel::target);
    accel = choice.dsp.or(choice.no_dsp.then_some(Dsp::None)).into_iter().fold(accel, Accel::dsp);
    match choice.clock {
        Some(mhz) => accel.clock(mhz),
        None => Ok(accel),
    }
}
