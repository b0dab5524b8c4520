//! One input's values, from Rust, a file or a generator, checked against the port's type.

use std::path::{Path, PathBuf};

use super::random::Random;
use super::{BATCH, Inbox};
use crate::data::Reader;
use crate::error::{Error, Result};
use crate::fixed::{Domain, Fixed, Real};
use crate::ir::Port;

const LONGEST_SHOWN: usize = 60;
const RESIZE: &str = "`list` shows the parameters that set a design's sizes, and `--set` changes them";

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
    pub port: &'a Port,
    domain: &'a Domain,
    source: Source<'a>,
    /// The values in one transfer.
    values: usize,
    /// The lengths of the frames to come, the values left in this one, and the next value.
    frames: Box<dyn Iterator<Item = usize>>,
    left: usize,
    ahead: Option<Fixed>,
    /// How many values it has given, and how many of those lay between two steps.
    pub count: u64,
    pub rounded: u64,
    pub has_failed: bool,
    pub has_ended: bool,
}

impl<'a> Feed<'a> {
    fn new(
        port: &'a Port,
        source: Source<'a>,
        frames: impl Iterator<Item = usize> + 'static,
    ) -> Option<Self> {
        let (domain, frames) = (port.domain.as_ref().filter(|_| port.kind.is_input())?, Box::new(frames));
        Some(Self {
            port,
            domain,
            source,
            values: port.values(),
            frames,
            left: 0,
            ahead: None,
            count: 0,
            rounded: 0,
            has_failed: false,
            has_ended: false,
        })
    }

    /// `None` for an output. Frames are the rows of a file that has several, or else all the values.
    pub fn given(port: &'a Port, given: Given<'a>) -> Result<Option<Self>> {
        let path = match given {
            Given::Values(values) => return Ok(Self::new(port, Source::Values(values), std::iter::empty())),
            Given::File(path) => path,
        };
        let reader = match port.length {
            Some(_) => Reader::open_unless_empty(&path)?,
            None => Some(Reader::open_named(&path, &port.names)?),
        };
        let Some(reader) = reader else {
            return Self::given(port, Given::Values(Box::new(std::iter::empty())));
        };
        // Named columns never come laid flat.
        let row = (!reader.is_flat()? || port.names.len() > 1).then(|| reader.columns());
        check_rows(port, &reader, &path, row)?;
        Ok(Self::new(port, Source::File(reader.into()), row.into_iter().cycle()))
    }

    /// `None` for an output. A stream has `count` values.
    pub fn random(port: &'a Port, seed: u64, count: Option<u64>) -> Option<Self> {
        let random = Random::new(port.domain.as_ref()?.range(), seed, port.kind.is_stream());
        let (mut rng, longest) = (fastrand::Rng::with_seed(seed), 4 * port.fields());
        let source = Source::Random(
            random.into(),
            count.filter(|_| port.kind.is_stream()).map(|count| count.saturating_mul(port.columns() as u64)),
        );
        Self::new(port, source, std::iter::repeat_with(move || rng.usize(1..longest)))
    }

    /// Cuts the stream into frames of these lengths, over and over.
    pub fn cut_into(&mut self, lengths: Vec<usize>) -> Result<()> {
        if self.port.lanes.is_none() || self.port.is_polled {
            return Err(Error::new(format!("`{}` is not a stream of frames", self.port.name)));
        } else if lengths.is_empty() || lengths.contains(&0) {
            return Err(Error::new(format!("a frame of `{}` needs at least one value", self.port.name)));
        }
        self.frames = Box::new(lengths.into_iter().cycle());
        Ok(())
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

    /// All the values of an argument or an array, and none of a stream. An array of run-time length
    /// is padded to its size.
    pub fn at_start(&mut self) -> Result<Vec<Fixed>> {
        if self.port.kind.is_stream() {
            return Ok(Vec::new());
        }
        let size: usize = self.port.shape.iter().product();
        let mut values =
            std::iter::from_fn(|| self.next().transpose()).take(size).collect::<Result<Vec<_>>>()?;
        let (limit, plural) =
            (if self.port.length.is_some() { "at most " } else { "" }, if size == 1 { "" } else { "s" });
        let wanted = format!("`{}` takes {limit}{size} value{plural}", self.port.name);
        if self.port.length.is_some() && values.len() % self.port.columns() != 0 {
            return Err(self.error(&format!(
                "{} values do not fill rows of {}",
                values.len(),
                self.port.columns()
            )));
        } else if self.port.length.is_none() && values.len() < size {
            let cause = format!("{wanted}, but the data ends after {}", values.len());
            return Err(self.error(&cause).help(RESIZE));
        } else if self.is_given() && self.next()?.is_some() {
            self.count -= 1;
            return Err(self.error(&format!("{wanted}, and this is one too many")).help(RESIZE));
        }
        values.resize(size, self.domain.nearest_zero());
        Ok(values)
    }

    /// Adds a batch of whole transfers to an inbox, or closes it.
    pub fn fill(&mut self, inbox: &mut Inbox) -> Result<()> {
        let enough = inbox.values.len() + BATCH;
        while inbox.values.len() < enough && !inbox.closed {
            match self.port.lanes {
                None => self.row(inbox)?,
                Some(lanes) => {
                    match self.ahead.take().map_or_else(|| self.next(), |value| Ok(Some(value)))? {
                        Some(first) => self.beat(first, lanes, inbox)?,
                        None => inbox.closed = true,
                    }
                }
            }
        }
        self.has_ended = inbox.closed;
        Ok(())
    }

    #[inline(always)]
    fn row(&mut self, inbox: &mut Inbox) -> Result<()> {
        for place in 0..self.values {
            match self.next()? {
                Some(value) => inbox.values.push_back(value),
                None if place == 0 => {
                    inbox.closed = true;
                    break;
                }
                None => {
                    return Err(
                        self.error(&format!("{} values do not fill rows of {}", self.count, self.values))
                    );
                }
            }
        }
        if self.port.relations.is_empty() || inbox.closed { Ok(()) } else { self.keep_relations(inbox) }
    }

    /// Refuses a given row that breaks a relation, and takes signals out of a generated one until it is sound.
    fn keep_relations(&mut self, inbox: &mut Inbox) -> Result<()> {
        let (port, first) = (self.port, inbox.values.len() - self.values);
        let mut relations = port.relations.iter();
        while let Some(relation) = relations.next() {
            let offenders = relation.rule.offenders(|column| !inbox.values[first + column.index()].is_zero());
            match &mut self.source {
                _ if offenders.is_empty() => {}
                Source::Random(random, _) => {
                    inbox.values[first + offenders[random.below(offenders.len())].index()] = Fixed::ZERO;
                    relations = port.relations.iter();
                }
                _ => {
                    inbox.values.truncate(first);
                    (self.has_failed, self.count) = (true, self.count - self.values as u64);
                    let cause = format!("the row breaks `{}`", relation.rule.words(&port.names));
                    let row = self.count / self.values as u64;
                    return Err(self.error_at(row, Reader::row_place, &cause).at(relation.site));
                }
            }
        }
        Ok(())
    }

    fn beat(&mut self, first: Fixed, lanes: usize, inbox: &mut Inbox) -> Result<()> {
        if self.left == 0 {
            self.left = self.frames.next().unwrap_or(usize::MAX);
        }
        let mut kept = 0;
        self.ahead = Some(first);
        while let Some(value) = self.ahead.take_if(|_| kept < lanes && self.left > 0) {
            inbox.values.push_back(value);
            (kept, self.left, self.ahead) = (kept + 1, self.left - 1, self.next()?);
        }
        inbox.values.extend(std::iter::repeat_n(self.domain.nearest_zero(), lanes - kept));
        let flags = (0..lanes).map(|lane| lane < kept).chain([self.left == 0 || self.ahead.is_none()]);
        inbox.values.extend(flags.map(Fixed::from));
        Ok(())
    }

    /// How many of the values that were read the design has taken, given what is left in its inbox.
    pub fn taken(&self, inbox: &Inbox) -> u64 {
        let (fields, lanes) = (self.port.fields(), self.port.lanes);
        let is_value = |(place, field): &(usize, &Fixed)| {
            lanes.is_none_or(|lanes| (lanes..2 * lanes).contains(&(place % fields)) && !field.is_zero())
        };
        self.count
            - (inbox.values.iter().enumerate().filter(is_value).count() + usize::from(self.ahead.is_some()))
                as u64
    }

    /// Reads to the end, unless a Rust iterator may have none.
    pub fn drain(&mut self) -> Result<()> {
        while self.length().is_some() && self.next()?.is_some() {}
        Ok(())
    }

    #[inline(always)]
    fn next(&mut self) -> Result<Option<Fixed>> {
        let value = match &mut self.source {
            Source::Random(_, count) if *count == Some(self.count) => None,
            Source::Random(random, _) => {
                self.count += 1;
                return Ok(Some(random.next()));
            }
            Source::Values(values) => values.next(),
            Source::File(reader) => reader.next(),
        };
        let (step, is_exact) = match value {
            None => return Ok(None),
            Some(Ok(value)) => self.domain.admit(value).map_err(|value| self.outside(&value))?,
            Some(Err(error)) if matches!(self.source, Source::Values(_)) => {
                return Err(self.error(error.message()));
            }
            Some(Err(error)) => return Err(error),
        };
        self.count += 1;
        self.rounded += u64::from(!is_exact);
        Ok(Some(step))
    }

    #[cold]
    fn outside(&mut self, value: &Real) -> Error {
        self.has_failed = true;
        let value = match value.to_string() {
            long if long.len() > LONGEST_SHOWN => format!("{long:.12}... ({} characters)", long.len()),
            short => short,
        };
        let cause = format!("{value} is outside {}, the range of `{}`", self.domain.bounds(), self.port.name);
        self.error(&cause).at(self.port.site).help("scale the data, or widen the port's type")
    }

    fn error(&self, cause: &str) -> Error {
        self.error_at(self.count, Reader::place, cause)
    }

    fn error_at(&self, row: u64, place: fn(&Reader) -> String, cause: &str) -> Error {
        Error::new(match &self.source {
            Source::File(reader) => format!("{}: {cause}", place(reader)),
            _ => format!("`{}`, row {row} (counting from 0): {cause}", self.port.name),
        })
    }
}

/// Refuses a file whose rows, of `row` values unless it is a plain list, are not the port's.
fn check_rows(port: &Port, reader: &Reader, path: &Path, row: Option<usize>) -> Result<()> {
    let fits = |row: usize| row == port.columns() || (port.is_complex && row == 2);
    let long_axes = |axes: &[usize]| axes.iter().copied().filter(|&axis| axis > 1).collect::<Vec<_>>();
    // A row of one axis may be the design's laid flat, but not where real values would pair up.
    let is_other = |axes: &Vec<usize>| {
        *axes != long_axes(&port.row()) && (axes.len() > 1 || (port.is_complex && axes[..] != [2]))
    };
    let axes = reader.row().filter(|_| port.kind.is_array() && row.is_some() && !port.row().is_empty());
    if port.is_complex && port.kind.is_stream() && reader.columns() != 2 {
        let cause = format!("`{}` is complex, but the file's rows are not pairs", port.name);
        return Err(Error::in_file(path, cause).help("give two columns, or a complex `.npy`"));
    } else if let Some(axes) = axes.map(long_axes).filter(is_other) {
        let parts = if port.is_complex { ", with a last axis for the parts of a complex value" } else { "" };
        let cause =
            format!("its rows are of size {axes:?}, but `{}` is of size {:?}{parts}", port.name, port.shape);
        return Err(Error::in_file(path, cause));
    } else if !port.row().is_empty() && !row.is_none_or(fits) {
        let (columns, name, shape) = (reader.columns(), &port.name, &port.shape);
        let whole = if port.kind.is_stream() { "a row of " } else { "" };
        return Err(Error::in_file(
            path,
            format!("its rows have {columns} values, but {whole}`{name}` is of size {shape:?}"),
        ));
    } else if port.row().is_empty() && (port.lanes.is_none() || port.is_polled) {
        reader.require_flat()?;
    }
    Ok(())
}
