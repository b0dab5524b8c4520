//! Takes the options that name a design and its precision; gives the accelerator.

use std::path::Path;

use super::args::{Choice, HardwareOptions, Subject};
use super::params::{Declared, Params};
use super::recipe::{Recipe, Written};
use crate::accel::Accel;
use crate::choices::PrecisionPlan;
use crate::error::{Error, Result};
use crate::explore::Goal;
use crate::hardware::{Buses, Options};
use crate::ideal::Ideal;
use crate::target::{Dsp, Target};

/// The fraction bits of an FPCore program for which nothing is asked.
const DEFAULT_FRAC: i32 = 16;

pub fn build(recipes: &[Recipe], choice: &Choice) -> Result<Accel> {
    let subject = &choice.subject;
    if let Some(path) = &choice.plan {
        let plan = PrecisionPlan::read(path)?;
        let settings = plan.settings.clone().into_iter().chain(subject.settings.clone()).collect();
        return Subject { settings, ..subject.clone() }.written(recipes)?.ideal().planned(&plan);
    }
    let written = subject.written(recipes)?;
    match choice.uniform_frac {
        Some(frac) => written.ideal().uniform(frac, choice.rounding.unwrap_or_default()),
        None => subject.finish(written),
    }
}

impl Subject {
    pub fn source_file(&self) -> Option<&Path> {
        self.file("fpcore").or(self.file("strl"))
    }

    fn file(&self, extension: &str) -> Option<&Path> {
        Some(Path::new(&self.design))
            .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension)))
    }

    fn params(&self) -> Params {
        Params::new(self.settings.clone())
    }

    /// The one parameter of a source file, which picks a part of it.
    fn part(&self, key: &str) -> Result<Option<String>> {
        let params = self.params();
        let name: String = params.get(key, String::new());
        params.finish(&self.design)?;
        Ok(Some(name).filter(|name| !name.is_empty()))
    }

    /// The parameters of a design of the gallery, and any design's target. A fault shows when it is written.
    pub(super) fn declared(&self, recipes: &[Recipe]) -> (Declared, Target) {
        let (declared, written) =
            find(recipes, &self.design).map(|recipe| recipe.write(self.params())).ok().unzip();
        let own = written.and_then(|written| written.ok()?.options().device.target);
        (declared.unwrap_or_default(), self.hardware.target.or(own).unwrap_or_default())
    }

    /// The design with its parameters, and with the options for its hardware.
    pub(super) fn written(&self, recipes: &[Recipe]) -> Result<Written> {
        let mut written = if let Some(path) = self.file("fpcore") {
            Written::Ideal(Ideal::from_fpcore(path, self.part("name")?.as_deref())?)
        } else if let Some(path) = self.file("strl") {
            Written::Accel(Accel::from_esterel(path, self.part("module")?.as_deref())?.into())
        } else {
            find(recipes, &self.design)?.write(self.params()).1?
        };
        self.hardware.apply(written.options())?;
        if self.accuracy.measure {
            written = Written::Ideal(written.ideal().measure(&self.data.samples()?, self.accuracy.headroom)?);
        }
        Ok(written)
    }

    pub(super) fn goal(&self) -> Result<Option<Goal>> {
        Ok(match self.accuracy.sqnr {
            Some(db) => Some(Goal::sqnr(db, self.data.samples()?)),
            None => self.accuracy.max_error.map(Goal::max_error),
        })
    }

    /// Gives the design the bits that the user's goal asks for, or else those that it states.
    pub(super) fn finish(&self, written: Written) -> Result<Accel> {
        if let Some(goal) = self.goal()? {
            return written.ideal().optimise(&goal);
        } else if self.file("fpcore").is_none() {
            return written.build();
        }
        eprintln!("note: using `--uniform-frac {DEFAULT_FRAC}`; `--max-error` chooses the formats for you");
        written.ideal().uniform(DEFAULT_FRAC, Default::default())
    }
}

fn find<'a>(recipes: &'a [Recipe], name: &str) -> Result<&'a Recipe> {
    recipes.iter().find(|recipe| recipe.name == name).ok_or_else(|| {
        let names: Vec<_> = recipes.iter().map(|recipe| recipe.name).collect();
        let error = Error::new(format!("there is no design `{name}`"));
        error.help(format!("give a .fpcore or .strl file, or one of: {}", names.join(", ")))
    })
}

impl HardwareOptions {
    fn apply(&self, options: &mut Options) -> Result<()> {
        if self.buses.is_some() || self.bus_bits.is_some() {
            let Buses { count, bits } = Buses::default();
            options.buses = Buses::new(self.buses.unwrap_or(count), self.bus_bits.unwrap_or(bits))?;
        }
        options.flow = self.interface.unwrap_or(options.flow);
        options.control = self.control.unwrap_or(options.control);
        options.device.target = self.target.or(options.device.target);
        options.device.dsp = self.dsp.or(self.no_dsp.then_some(Dsp::None)).unwrap_or(options.device.dsp);
        self.clock.map_or(Ok(()), |mhz| options.set_clock(mhz))
    }
}
