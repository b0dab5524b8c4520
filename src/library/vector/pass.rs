//! Lays a chain out as the steps of one loop.
//!
//! A stage that comes in order, or that has several uses close together, is computed once
//! in each step at its newest offset, and its older elements are kept: a sliding window. The loop
//! starts early enough to fill every window, and goes on until every stream is drained.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::lengths::{all, greater, known, minus, parts_or_else, same};
use super::stage::{Held, Order, Place, Stage, Use, lanes_around};
use super::{Vector, refuse};
use crate::builder::{Bit, Num, Reg, constant, mux, offset_by};

/// Reads of a memory that are further apart than this are cheaper than the window between them.
const WIDEST_GAP: usize = 32;

/// All that a loop wants of one stage.
struct Track<'a> {
    stage: Rc<Stage<'a>>,
    offsets: BTreeSet<usize>,
    /// One for each use.
    shifts: Vec<Option<Num>>,
    /// The first element to compute.
    first: usize,
}

impl<'a> Track<'a> {
    /// Adds the uses of a reader that starts at its element `first`, and runs `offset + shift` ahead.
    fn add(
        tracks: &mut BTreeMap<u64, Self>,
        uses: &[Use<'a>],
        first: usize,
        offset: usize,
        shift: Option<Num>,
    ) {
        for used in uses {
            let Use { stage, shift, .. } = shift.map_or_else(|| used.clone(), |by| used.shifted(by));
            let first = if stage.order == Order::Any { first + used.offset } else { 0 };
            let new = Self { stage: stage.clone(), offsets: BTreeSet::new(), shifts: Vec::new(), first };
            let track = tracks.entry(stage.id).or_insert(new);
            track.offsets.insert(offset + used.offset);
            track.shifts.push(shift);
            track.first = track.first.min(first);
        }
    }

    fn newest(&self) -> usize {
        self.offsets.last().copied().unwrap_or_default()
    }

    /// How many older elements are kept.
    fn span(&self) -> usize {
        self.newest() - self.offsets.first().copied().unwrap_or_default()
    }

    fn shift(&self) -> Option<Num> {
        self.shifts.iter().find_map(|&shift| shift)
    }

    fn is_held(&self) -> bool {
        let is_dense = self.offsets.iter().zip(self.offsets.iter().skip(1)).all(|(a, b)| b - a <= WIDEST_GAP);
        self.stage.order != Order::Any || (self.shifts.len() > 1 && is_dense && self.shift().is_none())
    }

    /// How many steps before the chain's first element it must start.
    fn lead(&self) -> Num {
        offset_by(constant(self.newest() as i64 - self.first as i64), self.shift().unwrap_or(constant(0)))
    }

    fn check(&self) {
        let shift = |shift: Option<Num>| shift.unwrap_or(constant(0));
        if !self.shifts.iter().all(|&other| same(shift(other), shift(self.shifts[0]))) {
            refuse("a stream or a scan is used at two places that are not a fixed distance apart");
        } else if self.stage.order == Order::Stream && self.stage.depth.take() != Some(lanes_around().len()) {
            refuse("a vector from a stream is consumed more than once");
        }
    }
}

pub struct Pass<'a, T> {
    vector: Vector<'a, T>,
    /// The stages that are held, each after those that it uses.
    tracks: Vec<Track<'a>>,
    /// The steps before the first element.
    lead: Num,
    pub steps: Num,
    /// Whether there may be steps after the last element.
    drains: bool,
    /// Whether windows are registers. Otherwise they are delays, which need a step written only once.
    is_repeated: bool,
}

impl<'a, T: 'a> Pass<'a, T> {
    /// `is_repeated` says that several steps will be written, as lanes are.
    pub fn new(vector: &Vector<'a, T>, is_repeated: bool) -> Self {
        let (mut wanted, mut tracks) = (BTreeMap::new(), Vec::new());
        Track::add(&mut wanted, &vector.uses, 0, 0, None);
        while let Some((_, track)) = wanted.pop_last() {
            if track.is_held() {
                track.check();
                Track::add(&mut wanted, &track.stage.uses, track.first, track.newest(), track.shift());
                tracks.insert(0, track);
            }
        }
        let (len, lead) = (vector.len, tracks.iter().map(Track::lead).fold(constant(0), greater));
        let needed = if known(lead) == Some(0) { len } else { mux(len.gt(0), len + lead, 0) };
        let streams = tracks.iter().filter(|track| track.stage.order == Order::Stream);
        let steps =
            streams.map(|track| offset_by(track.stage.len, minus(lead, track.lead()))).fold(needed, greater);
        let is_repeated = is_repeated || lanes_around().iter().any(|&lanes| lanes > 1);
        Self { vector: vector.clone(), tracks, lead, steps, drains: !same(steps, needed), is_repeated }
    }

    /// Whether each step gives the element of the same number.
    pub fn is_plain(&self) -> bool {
        known(self.lead) == Some(0) && !self.drains
    }

    pub fn reads_a_stream(&self) -> bool {
        self.tracks.iter().any(|track| track.stage.order == Order::Stream)
    }

    /// What the registers that [`Self::step`] needs must hold before the first step.
    pub fn starts(&self) -> Vec<Num> {
        let of =
            |track: &Track<'a>| [track.stage.starts.clone(), vec![constant(0); self.kept(track)]].concat();
        self.tracks.iter().flat_map(of).collect()
    }

    /// How many registers a track's window takes.
    fn kept(&self, track: &Track<'a>) -> usize {
        if self.is_repeated { track.span() * track.stage.parts } else { 0 }
    }

    /// Writes one step. Gives whether it has an element, and the way to compute that and its index.
    pub fn step(&self, step: Num, mut registers: &[Reg]) -> (Bit, impl Fn() -> (Num, T)) {
        let mut held = Held::new();
        for track in &self.tracks {
            let (state, rest) = registers.split_at(track.stage.starts.len());
            let (window, rest) = rest.split_at(self.kept(track));
            let newest = self.newest(track, step, state, &held);
            self.slide(track, &newest, window, &mut held);
            registers = rest;
        }
        let element = move || {
            let index = minus(step, self.lead);
            (index, (self.vector.element)(Place { index, offset: 0, held: Some(&held) }))
        };
        (is_within(step, self.lead, self.drains.then_some(self.vector.len)), element)
    }

    fn newest(&self, track: &Track<'a>, step: Num, state: &[Reg], held: &Held) -> Vec<Num> {
        let (stage, first, wait) = (&track.stage, constant(track.first), minus(self.lead, track.lead()));
        let count = (self.drains || track.shift().is_some()).then(|| minus(stage.len, first));
        parts_or_else(is_within(step, wait, count), &vec![constant(0); stage.parts], || {
            let index = offset_by(minus(step, wait), first);
            (stage.compute)(Place { index, offset: track.newest(), held: Some(held) }, state)
        })
    }

    fn slide(&self, track: &Track<'a>, newest: &[Num], window: &[Reg], held: &mut Held) {
        let line: Vec<Num> = newest.iter().copied().chain(window.iter().map(|older| older.get())).collect();
        window.iter().zip(&line).for_each(|(older, &newer)| older.set(newer));
        for &offset in &track.offsets {
            let age = track.newest() - offset;
            let parts = match self.is_repeated {
                true => line[age * newest.len()..][..newest.len()].to_vec(),
                false => newest.iter().map(|part| part.delay(age)).collect(),
            };
            held.insert((track.stage.id, offset), parts);
        }
    }
}

/// Whether `step` is one of the `count` from `start` on. With no count, they last to the loop's end.
fn is_within(step: Num, start: Num, count: Option<Num>) -> Bit {
    if count.and_then(known) == Some(0) {
        return false.into();
    }
    all([
        (known(start) != Some(0)).then(|| step.ge(start)),
        count.map(|count| step.lt(offset_by(start, count))),
    ])
}
