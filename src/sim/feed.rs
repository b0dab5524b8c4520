//! One input's values, from Rust, a file or a generator, checked against the port's type.

use std::path::PathBuf;

use super::random::Random;
use crate::data::Reader;
use crate::error::{Error, Result};
use crate::fixed::{Domain, Fixed, Real};
use crate::ir::Port;

/// Values that the user gave.
pub enum Given<'a> {
    Values(Box<dyn Iterator<Item = Result<Real>> + 'a>),
    File(PathBuf),
}

enum Source<'a> {
    Values(Box<dyn Iterator<Item = Result<Real>> + 'a>),
    File(Box<Reader>),
    /// With no count, it gives as many as are taken.
    Random(Box<Random>, Option<u64>),
}

pub struct Feed<'a> {
    port: &'a Port,
    domain: &'a Domain,
    source: Source<'a>,
    /// How many values it has given, and how many of those lay between two steps.
    pub count: u64,
    pub rounded: u64,
    pub has_failed: bool,
}

impl<'a> Feed<'a> {
    pub fn given(port: &'a Port, domain: &'a Domain, given: Given<'a>) -> Result<Self> {
        let source = match given {
            Given::Values(values) => Source::Values(values),
            Given::File(path) => {
                let reader = Reader::open(&path)?;
                reader.require_flat()?;
                Source::File(reader.into())
            }
        };
        Ok(Self { port, domain, source, count: 0, rounded: 0, has_failed: false })
    }

    pub fn random(port: &'a Port, domain: &'a Domain, seed: u64, count: Option<u64>) -> Self {
        let random = Random::new(domain.range(), seed, port.kind.is_stream());
        Self {
            port,
            domain,
            source: Source::Random(random.into(), count),
            count: 0,
            rounded: 0,
            has_failed: false,
        }
    }

    pub fn is_given(&self) -> bool {
        !matches!(self.source, Source::Random(..))
    }

    /// About how many values there are in all.
    pub fn length(&self) -> Option<u64> {
        match &self.source {
            Source::Values(values) => values.size_hint().1.map(|rest| self.count.saturating_add(rest as u64)),
            Source::File(reader) => reader.len_hint(),
            Source::Random(_, count) => *count,
        }
    }

    pub fn sample_rate(&self) -> Option<u32> {
        if let Source::File(reader) = &self.source { reader.sample_rate() } else { None }
    }

    pub fn next(&mut self) -> Result<Option<Fixed>> {
        self.read().inspect_err(|_| self.has_failed = true)
    }

    /// Reads to the end, unless a Rust iterator may have none, and gives how many values that was.
    pub fn count_rest(&mut self) -> Result<u64> {
        let before = self.count;
        while self.length().is_some() && self.next()?.is_some() {}
        Ok(self.count - before)
    }

    fn read(&mut self) -> Result<Option<Fixed>> {
        let value = match &mut self.source {
            Source::Random(_, count) if *count == Some(self.count) => return Ok(None),
            Source::Random(random, _) => Some(Ok(random.next().into())),
            Source::Values(values) => values.next(),
            Source::File(reader) => reader.next(),
        };
        let value = match value {
            None => return Ok(None),
            Some(Err(error)) if matches!(self.source, Source::Values(_)) => {
                return Err(self.error(error.message()));
            }
            Some(value) => value?,
        };
        let Some(step) = self.domain.admit(&value) else {
            let cause =
                format!("{value} is outside {}, the range of `{}`", self.domain.bounds(), self.port.name);
            return Err(self
                .error(&cause)
                .at(self.port.site)
                .help("scale the data, or widen the port's type"));
        };
        self.count += 1;
        self.rounded += u64::from(value.exact() != Some(&step));
        Ok(Some(step))
    }

    /// All the values, of which there must be exactly `size`.
    pub fn all(&mut self, size: usize) -> Result<Vec<Fixed>> {
        let values = std::iter::from_fn(|| self.next().transpose()).take(size).collect::<Result<Vec<_>>>()?;
        let wanted = format!("`{}` takes {size} value{}", self.port.name, if size == 1 { "" } else { "s" });
        if values.len() < size {
            return Err(Error::new(format!("{wanted}, but {} are given", values.len())));
        } else if self.is_given() && self.next()?.is_some() {
            self.count -= 1;
            return Err(self.error(&format!("{wanted}, and this is one too many")));
        }
        Ok(values)
    }

    fn error(&self, cause: &str) -> Error {
        Error::new(match &self.source {
            Source::File(reader) => format!("{}: {cause}", reader.place()),
            _ => format!("`{}`, row {} (counting from 0): {cause}", self.port.name, self.count),
        })
    }
}
