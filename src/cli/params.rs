//! A design's parameters, as `--set` gives them.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::ValueEnum;

use crate::data::{read_list, read_matrix};
use crate::error::{Error, Result};
use crate::fixed::{Number, Real};

/// The settings for one build of a design. Asking for a parameter declares it. A faulty setting
/// gives the default for now, and is reported when the design's function returns.
#[derive(Default)]
pub struct Params {
    settings: Vec<(String, String)>,
    declared: RefCell<Declared>,
    errors: RefCell<Vec<Error>>,
}

/// What a design's function has asked for.
#[derive(Default)]
pub(super) struct Declared {
    /// Each parameter, with its default.
    pub defaults: Vec<(String, String)>,
    /// Those that `explore` searches, with their values.
    pub knobs: Vec<(String, Vec<String>)>,
}

impl Params {
    /// These settings, each a key and its value. The last one of a key counts.
    pub fn new<K: Into<String>, V: Into<String>>(settings: impl IntoIterator<Item = (K, V)>) -> Self {
        Self {
            settings: settings.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
            ..Self::default()
        }
    }

    /// Offers values of a parameter for `explore` to try. It should change only speed and area.
    /// The last offer for a key counts.
    pub fn search(&self, key: &str, values: impl IntoIterator<Item: Display>) {
        let values = values.into_iter().map(|value| value.to_string()).collect();
        let knobs = &mut self.declared.borrow_mut().knobs;
        knobs.retain(|(other, _)| other != key);
        knobs.push((key.into(), values));
    }

    /// A value of any type that can be read from text.
    pub fn get<T: FromStr + Display>(&self, key: &str, default: T) -> T {
        let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        let parse = |text: &str| {
            text.trim().parse().map_err(|_| invalid(key, text, &format!("a value of type {kind}")))
        };
        self.read(key, &default, parse).unwrap_or(default)
    }

    /// A whole number within `allowed`.
    pub fn within<T: FromStr + Display + PartialOrd>(
        &self,
        key: &str,
        default: T,
        allowed: RangeInclusive<T>,
    ) -> T {
        self.read(key, &default, |text| bounded(key, text, &allowed, "")).unwrap_or(default)
    }

    /// A whole number within `allowed`, or `None` if the setting is `word`.
    pub fn within_or<T: FromStr + Display + PartialOrd>(
        &self,
        key: &str,
        default: T,
        allowed: RangeInclusive<T>,
        word: &str,
    ) -> Option<T> {
        let parse = |text: &str| match text.trim().eq_ignore_ascii_case(word) {
            true => Ok(None),
            false => bounded(key, text, &allowed, &format!(", or `{word}`")).map(Some),
        };
        self.read(key, &default, parse).unwrap_or(Some(default))
    }

    /// One of the values of an enumeration, such as a rounding mode.
    pub fn choice<T: ValueEnum>(&self, key: &str, default: T) -> T {
        let name =
            |value: &T| value.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        let all = T::value_variants().iter().map(name).collect::<Vec<_>>().join(", ");
        let parse = |text: &str| {
            T::from_str(text.trim(), true).map_err(|_| invalid(key, text, &format!("one of {all}")))
        };
        self.read(key, &name(&default), parse).unwrap_or(default)
    }

    /// A list of numbers, from the data file that the setting names.
    pub fn list<T: Number>(&self, key: &str, default: impl IntoIterator<Item = T>) -> Vec<Real> {
        self.read(key, &"FILE", |path| read_list(path)).unwrap_or_else(|| self.reals(default))
    }

    /// Rows of numbers, from the data file that the setting names.
    pub fn matrix<T: Number>(
        &self,
        key: &str,
        default: impl IntoIterator<Item: IntoIterator<Item = T>>,
    ) -> Vec<Vec<Real>> {
        let default = || default.into_iter().map(|row| self.reals(row)).collect();
        self.read(key, &"FILE", |path| read_matrix(path)).unwrap_or_else(default)
    }

    fn reals<T: Number>(&self, values: impl IntoIterator<Item = T>) -> Vec<Real> {
        let reals: Result<Vec<Real>> = values.into_iter().map(|value| value.to_real()).collect();
        reals.map_err(|error| self.errors.borrow_mut().push(error)).unwrap_or_default()
    }

    fn read<T>(&self, key: &str, default: &dyn Display, parse: impl Fn(&str) -> Result<T>) -> Option<T> {
        self.declared.borrow_mut().defaults.push((key.into(), default.to_string()));
        let (_, text) = self.settings.iter().rfind(|(name, _)| name == key)?;
        parse(text).map_err(|error| self.errors.borrow_mut().push(error)).ok()
    }

    /// What was declared, unless a setting was faulty or belongs to none of them.
    pub(super) fn finish(self, design: &str) -> Result<Declared> {
        let (declared, mut errors) = (self.declared.into_inner(), self.errors.into_inner());
        let known = declared.defaults.iter().map(|(key, _)| key.as_str()).collect::<Vec<_>>().join(", ");
        for (key, _) in
            self.settings.iter().filter(|(key, _)| declared.defaults.iter().all(|(known, _)| known != key))
        {
            let error = Error::new(format!("`{design}` has no parameter `{key}`"));
            errors.push(
                error.help(format!("its parameters are: {}", if known.is_empty() { "none" } else { &known })),
            );
        }
        Error::all(errors).map(|()| declared)
    }
}

fn bounded<T: FromStr + Display + PartialOrd>(
    key: &str,
    text: &str,
    allowed: &RangeInclusive<T>,
    besides: &str,
) -> Result<T> {
    let value = text.trim().parse().ok().filter(|value| allowed.contains(value));
    value.ok_or_else(|| {
        invalid(key, text, &format!("a whole number from {} to {}{besides}", allowed.start(), allowed.end()))
    })
}

fn invalid(key: &str, text: &str, wanted: &str) -> Error {
    Error::new(format!("the parameter `{key}` must be {wanted}, not `{text}`"))
}
