//! The pins of one stream, and how a transfer's fields lie on them.

use std::collections::VecDeque;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use fastrand::Rng;

use super::pins::{Pins, Place};
use crate::emit::PortInfo;
use crate::fixed::{Fixed, Format};
use crate::hardware::Signal;
use crate::ir::PortId;
use crate::lower::Word;

pub struct Stream {
    pub port: PortId,
    /// A value, in the bits that it takes on the pins, and the values in one transfer.
    format: Format,
    lanes: usize,
    data: Place,
    /// The valid and the ready, unless the interface is fixed.
    pub handshake: Option<[Place; 2]>,
    /// For frames: the keep and last pins.
    frame: Option<[Place; 2]>,
}

impl Stream {
    pub fn new(port: PortId, info: &PortInfo, pins: &Pins) -> Self {
        let handshake =
            pins.get(Signal::Valid(port)).map(|valid| [valid, pins.of_signal(Signal::Ready(port))]);
        let bits = info.format.bits.max(1).next_multiple_of(if handshake.is_some() { 8 } else { 1 });
        Self {
            port,
            format: Format { bits, ..info.format },
            lanes: info.lanes.unwrap_or(info.shape.iter().product()),
            data: pins.of_signal(Signal::Data(port)),
            handshake,
            frame: info.lanes.map(|_| [Signal::Keep, Signal::Last].map(|pin| pins.of_signal(pin(port)))),
        }
    }

    pub fn fields(&self) -> usize {
        self.lanes + self.frame.map_or(0, |_| self.lanes + 1)
    }

    /// The pins that must hold still while a transfer waits.
    pub fn payload(&self) -> impl Iterator<Item = Place> + use<> {
        self.frame.into_iter().flatten().chain([self.data])
    }

    /// Puts the transfer at the front of `fields` on the pins, with noise in lanes that are not kept.
    #[inline]
    pub fn write(&self, words: &mut [u32], fields: &VecDeque<Fixed>, rng: &mut Rng) {
        if self.fields() == 1 {
            return self.data.write(words, &fields[0].raw(self.format.frac));
        }
        let (lanes, bits) = (self.lanes, self.format.bits);
        let is_kept = |lane: usize| self.frame.is_none() || !fields[lanes + lane].is_zero();
        let raw = |lane| if is_kept(lane) { fields[lane].raw(self.format.frac) } else { rng.i64(..).into() };
        self.data.write(words, &packed((0..lanes).map(raw), bits));
        if let Some([keep, last]) = self.frame {
            keep.write(words, &packed((0..lanes).map(|lane| -IBig::from(is_kept(lane))), bits / 8));
            last.set(words, !fields[2 * lanes].is_zero());
        }
    }

    /// Appends the fields of the transfer on the pins. A lane that is kept only in part reads as -1.
    #[inline]
    pub fn read(&self, words: &[u32], fields: &mut VecDeque<Fixed>) {
        if self.fields() == 1 {
            return fields.push_back(self.data.read(words, self.format));
        }
        let (Format { signed, bits, frac }, data) = (self.format, self.data.unsigned(words));
        fields.extend((0..self.lanes).map(|lane| {
            Fixed::from_raw(Word { signed, bits }.wrap((&data >> (lane * bits as usize)).into()), frac)
        }));
        let Some([keep, last]) = self.frame else { return };
        let (bytes, kept) = (bits as usize / 8, keep.unsigned(words));
        fields.extend((0..self.lanes).map(|lane| {
            match (0..bytes).filter(|byte| kept.bit(lane * bytes + byte)).count() {
                0 => Fixed::ZERO,
                count => Fixed::from(if count == bytes { 1 } else { -1 }),
            }
        }));
        fields.push_back(last.is_set(words).into());
    }
}

/// The low `bits` bits of each value, with the first lowest.
fn packed(values: impl DoubleEndedIterator<Item = IBig>, bits: u32) -> IBig {
    values.rfold(IBig::ZERO, |high, value| (high << bits as usize) | Word::unsigned(bits).wrap(value))
}

/// Checks that what a module offers on a channel stays as it is until it is taken.
#[derive(Default)]
pub struct Offer(Vec<u32>);

impl Offer {
    /// Looks at one cycle, and gives whether the module kept that rule.
    #[inline]
    pub fn holds(
        &mut self,
        words: &[u32],
        payload: impl Fn() -> Vec<Place>,
        is_valid: bool,
        is_ready: bool,
    ) -> bool {
        if self.0.is_empty() && (is_ready || !is_valid) {
            return true;
        }
        let now: Vec<u32> = payload().into_iter().flat_map(|place| &words[place.words()]).copied().collect();
        let holds = self.0.is_empty() || (is_valid && self.0 == now);
        self.0 = if is_ready { Vec::new() } else { now };
        holds
    }
}

/// Stalls at random.
pub struct Staller {
    pub rng: Rng,
    /// The chance of a stall, out of 2^32.
    chance: u32,
}

impl Staller {
    pub fn new(probability: f64, seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), chance: (probability * f64::from(u32::MAX)) as u32 }
    }

    /// Whether something may happen in this cycle.
    #[inline]
    pub fn allows(&mut self) -> bool {
        self.chance == 0 || self.rng.u32(..) >= self.chance
    }
}
