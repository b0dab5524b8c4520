//! Which points are searched, and the design at each.

use super::Explorer;
use super::row::Settings;
use crate::cli::args::{Subject, number};
use crate::cli::params::Declared;
use crate::error::{Error, Result};

const MAX_POINTS: usize = 1 << 16;
/// Options that may be swept as if they were parameters, unless the design has one of that name.
const OPTIONS: [&str; 3] = ["clock", "bus_bits", "max_error"];

pub struct Space {
    pub points: Vec<Settings>,
    /// Whether the user listed the values, so that one which the design refuses is an error.
    pub is_given: bool,
    options: Vec<&'static str>,
}

impl Explorer<'_> {
    /// Each combination of the sweeps, or else of the values that the design offers for what is not set.
    pub(super) fn space(&self, declared: Declared) -> Result<Option<Space>> {
        let (subject, is_given) = (self.subject, !self.search.sweeps.is_empty());
        let is_set = |key: &str| match key {
            "clock" if subject.hardware.clock.is_some() => true,
            "bus_bits" if subject.hardware.bus_bits.is_some() => true,
            _ => subject.settings.iter().any(|(set, _)| set == key),
        };
        let listed = |(key, values): &(String, String)| {
            (key.clone(), values.split(',').map(|it| it.trim().into()).collect())
        };
        let axes: Vec<(String, Vec<String>)> = match is_given {
            true => self.search.sweeps.iter().map(listed).collect(),
            false => declared.knobs.into_iter().filter(|(key, _)| !is_set(key)).collect(),
        };
        let mut points = vec![Settings::new()];
        for (key, values) in &axes {
            if points[0].contains_key(key) || is_set(key) {
                return Err(Error::new(format!("`{key}` is swept, and also given elsewhere")));
            } else if values.is_empty() {
                return Err(Error::new(format!(
                    "`{}` offers no values of `{key}` to search",
                    subject.design
                )));
            } else if points.len() * values.len() > MAX_POINTS {
                return Err(Error::new(format!("the search is past the limit of {MAX_POINTS} points")));
            }
            let with = |old: &Settings, value: &String| {
                old.clone().into_iter().chain([(key.clone(), value.clone())]).collect()
            };
            points = points.iter().flat_map(|old| values.iter().map(move |value| with(old, value))).collect();
        }
        let options =
            OPTIONS.into_iter().filter(|key| declared.defaults.iter().all(|(known, _)| known != key));
        Ok((!axes.is_empty()).then(|| Space { points, is_given, options: options.collect() }))
    }
}

impl Space {
    /// The settings that are the design's own.
    pub fn parameters(&self, settings: &Settings) -> Settings {
        settings.clone().into_iter().filter(|(key, _)| !self.options.contains(&key.as_str())).collect()
    }

    /// The swept options that a plan does not hold.
    pub fn flags(&self, settings: &Settings) -> impl Iterator<Item = String> {
        let options = self.options.iter().filter(|&&key| key != "max_error");
        options.filter_map(|key| Some(format!(" --{} {}", key.replace('_', "-"), settings.get(*key)?)))
    }

    /// What the user would give to get a point's design.
    pub fn subject(&self, common: &Subject, settings: &Settings) -> Result<Subject> {
        let mut subject = common.clone();
        subject.settings.extend(self.parameters(settings));
        for (&key, text) in self.options.iter().filter_map(|key| Some((key, settings.get(*key)?))) {
            let faulty = || Error::new(format!("`{key}` must be a number, not `{text}`"));
            match key {
                "clock" => subject.hardware.clock = Some(text.parse().map_err(|_| faulty())?),
                "bus_bits" => subject.hardware.bus_bits = Some(text.parse().map_err(|_| faulty())?),
                _ => {
                    (subject.accuracy.max_error, subject.accuracy.sqnr) =
                        (Some(number(text).map_err(|_| faulty())?), None)
                }
            }
        }
        Ok(subject)
    }
}
