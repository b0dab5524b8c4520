//! Sample data, which can be run through a design again and again.

use std::path::{Path, PathBuf};

use index_vec::IndexVec;

use super::feed::{Feed, Given};
use super::ports::{DEFAULT_SAMPLES, by_port, set_lengths};
use super::{Inbox, Simulation};
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Grain, Number, Real};
use crate::ir::{Design, PortId};

/// A design that runs once is given so many of each stream, in the hope that they are enough.
const FOR_ONE_RUN: u64 = 1 << 16;
/// Of a longer stream, only so many values are used.
const MOST_VALUES: usize = 1 << 22;

/// Inputs on which to measure a design's ranges or its error. Those that are not given are generated.
#[derive(Clone, Default)]
#[must_use]
pub struct Samples {
    inputs: Vec<(String, Source)>,
    pub(crate) seed: u64,
    count: Option<u64>,
}

#[derive(Clone)]
enum Source {
    Values(Result<Vec<Real>>),
    File(PathBuf),
}

/// All the values of each input, with a stream's fields in order.
pub type Inputs = IndexVec<PortId, Vec<Fixed>>;

impl Samples {
    /// Gives an input its values.
    pub fn input<T: Number>(mut self, port: &str, values: impl IntoIterator<Item = T>) -> Self {
        let values = values.into_iter().take(MOST_VALUES << 4).map(|value| value.to_real()).collect();
        self.inputs.push((port.into(), Source::Values(values)));
        self
    }

    /// Gives an argument its value.
    pub fn arg(self, port: &str, value: impl Number) -> Self {
        self.input(port, [value])
    }

    /// Reads an input from a data file.
    pub fn input_file(mut self, port: &str, path: impl AsRef<Path>) -> Self {
        self.inputs.push((port.into(), Source::File(path.as_ref().into())));
        self
    }

    /// Seeds the generated inputs. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the length of each generated stream. The default is 1000, or that of the longest given one.
    pub fn count(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }

    /// How long a search that starts from these is, beside the usual one.
    pub(crate) fn effort(&self) -> f64 {
        self.count.unwrap_or(DEFAULT_SAMPLES) as f64 / DEFAULT_SAMPLES as f64
    }

    /// Gives a simulation the same inputs.
    pub(crate) fn feed<'a>(&self, simulation: Simulation<'a>) -> Result<Simulation<'a>> {
        let simulation = self.count.into_iter().fold(simulation.seed(self.seed), Simulation::samples);
        self.inputs.iter().try_fold(simulation, |simulation, (port, source)| match source {
            Source::Values(values) => Ok(simulation.input(port, values.clone()?)),
            Source::File(path) => Ok(simulation.input_file(port, path)),
        })
    }

    pub(crate) fn has_data(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// The values for a design as it was written.
    pub(crate) fn load(&self, design: &Design) -> Result<Inputs> {
        if self.count == Some(0) {
            return Err(Error::new("0 samples would show nothing"));
        }
        let given = |(name, source): &(String, Source)| {
            Ok((
                name.clone(),
                match source {
                    Source::Values(values) => Given::Values(Box::new(values.clone()?.into_iter().map(Ok))),
                    Source::File(path) => Given::File(path.clone()),
                },
            ))
        };
        let given = by_port(design, "input", &mut self.inputs.iter().map(given).collect::<Result<_>>()?)?;
        let feeds = design
            .ports
            .iter()
            .zip(given)
            .map(|(port, given)| given.map_or(Ok(None), |it| Feed::given(port, it)));
        let mut feeds: IndexVec<PortId, _> = feeds.collect::<Result<_>>()?;
        let mut inputs: Inputs =
            feeds.iter_mut().map(|feed| feed.as_mut().map_or(Ok(Vec::new()), read)).collect::<Result<_>>()?;
        let streams = design
            .ports
            .iter()
            .zip(&inputs)
            .filter(|(port, values)| port.kind.is_stream() && !values.is_empty());
        let longest = streams.map(|(port, values)| (values.len() / port.fields()) as u64).max();
        let count = self.count.or(longest).unwrap_or(DEFAULT_SAMPLES).max(if design.tree.is_endless() {
            1
        } else {
            FOR_ONE_RUN
        });
        let mut seeds = fastrand::Rng::with_seed(self.seed);
        for (id, port) in design.ports.iter_enumerated() {
            let seed = seeds.u64(..);
            if feeds[id].is_none() {
                feeds[id] = Feed::random(port, seed, Some(count));
                inputs[id] = feeds[id].as_mut().map_or(Ok(Vec::new()), read)?;
            }
        }
        set_lengths(design, &feeds, &mut inputs)?;
        Ok(inputs)
    }
}

fn read(feed: &mut Feed<'_>) -> Result<Vec<Fixed>> {
    let (at_start, mut inbox) = (feed.at_start()?, Inbox::default());
    while at_start.is_empty() && !inbox.closed && inbox.values.len() < MOST_VALUES {
        feed.fill(&mut inbox)?;
    }
    Ok(at_start.into_iter().chain(inbox.values).collect())
}

/// The steps that real inputs take in a design that has given them bits.
pub fn admitted(design: &Design, inputs: &Inputs) -> Inputs {
    let port = |(port, values): (&crate::ir::Port, &Vec<Fixed>)| {
        let Some(domain) = port.domain.as_ref().filter(|it| it.grain() == Grain::Rounded) else {
            return values.clone();
        };
        let step = |(place, value): (usize, &Fixed)| match domain.admit(value.clone().into()) {
            Ok((step, _)) if port.is_data(place % port.fields()) => step,
            _ => value.clone(),
        };
        values.iter().enumerate().map(step).collect()
    };
    design.ports.iter().zip(inputs).map(port).collect()
}
