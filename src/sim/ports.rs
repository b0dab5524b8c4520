//! The data of one run: where each input comes from, and where each output goes.

use index_vec::IndexVec;

use super::Inbox;
use super::feed::{Feed, Given};
use super::outcome::Outcome;
use super::replay::Patience;
use super::results::Results;
use super::simulation::Simulation;
use crate::accel::Accel;
use crate::data::{Layout, Staged};
use crate::error::{Error, Result};
use crate::fixed::Fixed;
use crate::ir::{Design, PortId, PortKind, ValueId};

pub(super) const DEFAULT_SAMPLES: u64 = 1000;
/// What the length of a Rust iterator that does not tell is taken to be.
const UNKNOWN_LENGTH: u64 = 1 << 20;
/// How many polls that find nothing a model gets at a time.
const GAPS: u64 = 64;

pub struct Ports<'a> {
    design: &'a Design,
    pub feeds: IndexVec<PortId, Option<Feed<'a>>>,
    /// The values of the arguments and arrays that come in.
    pub given: IndexVec<PortId, Vec<Fixed>>,
    pub results: IndexVec<PortId, Option<Results<'a>>>,
    /// How many values had been taken when a polled stream last got gaps, and how many gaps all have got since.
    gaps: (u64, u64),
    patience: Patience,
}

/// Takes what the user gave for each port, in the ports' order.
pub(super) fn by_port<T>(
    design: &Design,
    side: &str,
    given: &mut Vec<(String, T)>,
) -> Result<IndexVec<PortId, Option<T>>> {
    let is_on_side = if side == "input" { PortKind::is_input } else { PortKind::is_output };
    let ports = || design.ports.iter_enumerated().filter(|(_, port)| is_on_side(port.kind));
    let mut sorted: IndexVec<PortId, Option<T>> = design.ports.iter().map(|_| None).collect();
    for (name, item) in given.drain(..) {
        let Some((id, _)) = ports().find(|(_, port)| port.name == name) else {
            let known = ports().map(|(_, port)| format!("`{}`", port.name)).collect::<Vec<_>>().join(", ");
            let error = Error::new(format!("`{}` has no {side} `{name}`", design.name));
            return Err(
                error.help(format!("its {side}s are: {}", if known.is_empty() { "none" } else { &known }))
            );
        };
        if sorted[id].replace(item).is_some() {
            return Err(Error::new(format!("the {side} `{name}` is given twice")));
        }
    }
    Ok(sorted)
}

/// Refuses an output file that would replace another output, or an input.
fn check_paths(setup: &Simulation<'_>) -> Result<()> {
    let written: Vec<_> = setup.files.iter().map(|(_, path)| path).chain(&setup.trace).collect();
    for (place, &path) in written.iter().enumerate() {
        let real = path.canonicalize().ok();
        let is_this = |given: &Given<'_>| matches!(given, Given::File(input) if real.is_some() && input.canonicalize().ok() == real);
        if written[..place].contains(&path) {
            return Err(Error::in_file(path, "two outputs cannot share a file"));
        } else if let Some((name, _)) = setup.inputs.iter().find(|(_, given)| is_this(given)) {
            return Err(Error::in_file(path, format!("an output would replace the input `{name}`")));
        }
    }
    Ok(())
}

/// Gives each input array of run-time length the length of its data, unless only the length was given.
pub(super) fn set_lengths(
    design: &Design,
    feeds: &IndexVec<PortId, Option<Feed<'_>>>,
    given: &mut IndexVec<PortId, Vec<Fixed>>,
) -> Result<()> {
    for (array, data) in design.ports.iter().zip(feeds) {
        let (Some(length), Some(data)) = (array.length, data) else { continue };
        let rows = Fixed::from(data.count / array.columns() as u64);
        if !feeds[length].as_ref().is_some_and(Feed::is_given) {
            given[length] = vec![rows];
        } else if data.is_given() && given[length][0] != rows {
            let (name, stated) = (&design.ports[length].name, &given[length][0]);
            let error = Error::new(format!(
                "`{name}` is {stated}, but the data of `{}` has length {rows}",
                array.name
            ));
            return Err(error.help(format!("leave `{name}` out, and it is set from the data")));
        }
    }
    Ok(())
}

impl<'a> Ports<'a> {
    /// Opens every file, so that a fault in one is found before anything is built.
    pub fn open(setup: &mut Simulation<'a>) -> Result<Self> {
        check_paths(setup)?;
        let (design, plan) = (&setup.accel.design, &setup.accel.plan);
        let (inputs, frames) =
            (by_port(design, "input", &mut setup.inputs)?, by_port(design, "input", &mut setup.frames)?);
        // A timed design would poll a stream that has no end for ever.
        let is_led = !design.is_timed()
            && inputs.iter().zip(&design.ports).any(|(given, port)| given.is_some() && port.kind.is_stream());
        let samples = setup.samples.or((design.tree.is_endless() && !is_led).then_some(DEFAULT_SAMPLES));
        if samples == Some(0) {
            return Err(Error::new("a run of 0 samples would check nothing"));
        }
        let mut seeds = fastrand::Rng::with_seed(setup.conditions.seed);
        let (mut feeds, mut given) = (IndexVec::new(), IndexVec::new());
        for ((port, input), frames) in design.ports.iter().zip(inputs).zip(frames) {
            let seed = seeds.u64(..);
            let mut feed = input
                .map_or_else(|| Ok(Feed::random(port, seed, samples)), |input| Feed::given(port, input))?;
            feed.iter_mut().zip(frames).try_for_each(|(feed, lengths)| feed.cut_into(lengths))?;
            given.push(feed.as_mut().map_or(Ok(Vec::new()), Feed::at_start)?);
            feeds.push(feed);
        }
        set_lengths(design, &feeds, &mut given)?;

        let files = by_port(design, "output", &mut setup.files)?;
        let sample_rate = feeds.iter().flatten().find_map(Feed::sample_rate);
        let results = design.ports.iter_enumerated().map(|(id, port)| {
            let layout = Layout {
                range: plan.ports[id].clone(),
                row: port.row(),
                names: port.names.clone(),
                is_complex: port.is_complex && port.kind.is_array(),
                sample_rate,
            };
            port.kind
                .is_output()
                .then(|| Results::new(port, files[id].as_deref(), &layout, setup.keep))
                .transpose()
        });
        Ok(Self {
            design,
            results: results.collect::<Result<_>>()?,
            feeds,
            given,
            gaps: (0, 0),
            patience: setup.conditions.patience,
        })
    }

    /// Gives a model more of an input. A polled one has no gaps until its data ends, and then nothing else.
    pub fn fill(&mut self, port: PortId, inboxes: &mut IndexVec<PortId, Inbox>) -> Result<()> {
        let old = inboxes[port].values.len();
        self.feeds[port].iter_mut().try_for_each(|feed| feed.fill(&mut inboxes[port]))?;
        if self.design.ports[port].is_polled && inboxes[port].values.len() > old {
            // Gaps are counted from the last value that is taken, so they come in a later turn.
            inboxes[port].closed = false;
        } else if self.design.ports[port].is_polled {
            let feeds =
                self.feeds.iter().zip(&*inboxes).filter_map(|(feed, inbox)| Some((feed.as_ref()?, inbox)));
            let taken = feeds.clone().map(|(feed, inbox)| feed.taken(inbox)).sum();
            let mut streams = feeds.filter(|(feed, _)| feed.port.kind.is_stream());
            let has_data = streams.any(|(feed, inbox)| !feed.has_ended || feed.taken(inbox) < feed.count);
            let polls = if self.gaps.0 == taken { self.gaps.1 } else { 0 };
            let more = self.patience.polls(has_data).saturating_sub(polls).min(GAPS);
            inboxes[port].values.extend((0..more).flat_map(|_| self.design.ports[port].gap()));
            (inboxes[port].closed, self.gaps) = (more == 0, (taken, polls + more));
        }
        Ok(())
    }

    /// About how many iterations the run will take.
    pub fn expected_steps(&self, accel: &Accel) -> u64 {
        let transfers = |feed: &Feed<'_>| Some(feed.length()? / feed.port.values() as u64);
        let runs = if self.design.tree.is_endless() {
            self.longest().and_then(transfers).unwrap_or(UNKNOWN_LENGTH)
        } else {
            1
        };
        runs.saturating_mul(accel.steps_per_run())
    }

    pub fn report(&self, progress: &mut dyn FnMut(u64, Option<u64>)) {
        let (read, length) = self.longest().map_or((0, None), |feed| (feed.count, feed.length()));
        progress(read, length.filter(|_| self.design.tree.is_endless()));
    }

    /// A design may be `starved`, at an operation and its port, only once it is streaming and has taken some.
    pub fn check_end(&self, starved: Option<(ValueId, PortId)>) -> Result<()> {
        let Some((node, port)) = starved.map(|(id, port)| (&self.design.nodes[id], port)) else {
            return Ok(());
        };
        let count = self.feeds[port].as_ref().map_or(0, |feed| feed.count);
        if count > 0 && self.design.tree.is_in_endless_loop(node.block) {
            return Ok(());
        }
        let name = &self.design.ports[port].name;
        Err(Error::new(format!("`{name}` ends after {count} values, and the design needs more"))
            .at(node.site))
    }

    fn longest(&self) -> Option<&Feed<'a>> {
        self.feeds.iter().flatten().filter(|feed| feed.port.kind.is_stream()).max_by_key(|feed| feed.length())
    }

    /// Adds the counts to the outcome and, unless there was a mismatch, puts every file in place.
    pub fn close(self, inboxes: &IndexVec<PortId, Inbox>, outcome: &mut Outcome) -> Result<()> {
        let has_matched = outcome.mismatch.is_none();
        for ((port, inbox), mut feed) in
            self.design.ports.iter().zip(inboxes).zip(self.feeds).filter_map(|(it, feed)| Some((it, feed?)))
        {
            let taken = feed.taken(inbox);
            let row = if port.lanes.is_some() { 1 } else { port.values() };
            outcome.samples = outcome.samples.max(taken / row as u64);
            if feed.is_given() && has_matched {
                feed.drain()?;
                outcome.unread.extend((feed.count > taken).then(|| (port.name.clone(), feed.count - taken)));
            }
            outcome.rounded.extend((feed.rounded > 0).then(|| (port.name.clone(), feed.rounded)));
        }
        let mut files = Vec::new();
        for mut results in self.results.into_iter().flatten() {
            files.extend(if has_matched { results.finish()? } else { None });
            outcome.outputs.push(results.produced);
        }
        files.into_iter().try_for_each(Staged::commit)
    }
}
