//! One stream at the test bench: its pins, how a transfer's fields lie on them, and the transfers that wait.

use std::collections::VecDeque;

use fastrand::Rng;

use super::conditions::Conditions;
use super::pins::{Pins, Place, deposit, extract};
use crate::emit::PortInfo;
use crate::fixed::{Fixed, Format};
use crate::hardware::Signal;
use crate::ir::PortId;

const FLAG: Format = Format { signed: false, bits: 1, frac: 0 };

pub struct Stream {
    pub port: PortId,
    pub is_polled: bool,
    /// A value, in the bits that it takes on the pins, and the values in one transfer.
    format: Format,
    lanes: usize,
    /// The pins that must hold still while a transfer waits.
    pub payload: Place,
    /// The valid and the ready, unless the interface is fixed.
    pub handshake: Option<[Place; 2]>,
    /// For frames: where the keep and last pins start among the payload's bits.
    frame: Option<[usize; 2]>,
}

impl Stream {
    pub fn new(port: PortId, info: &PortInfo, pins: &Pins) -> Self {
        let handshake =
            pins.get(Signal::Valid(port)).map(|valid| [valid, pins.of_signal(Signal::Ready(port))]);
        let bits = info.format.bits.max(1).next_multiple_of(if handshake.is_some() { 8 } else { 1 });
        let data = pins.of_signal(Signal::Data(port));
        let frame = info.lanes.map(|_| [Signal::Keep, Signal::Last].map(|pin| pins.of_signal(pin(port))));
        Self {
            port,
            is_polled: info.polled,
            format: Format { bits, ..info.format },
            lanes: info.lanes.unwrap_or(info.shape.iter().product()),
            payload: frame.map_or(data, |[_, last]| data.through(last)),
            handshake,
            frame: frame.map(|pins| pins.map(|pin| 32 * (pin.words().start - data.words().start))),
        }
    }

    pub fn fields(&self) -> usize {
        self.lanes + if self.frame.is_some() || self.is_polled { self.lanes + 1 } else { 0 }
    }

    /// The keep bits of a lane, which are -1 if it is kept.
    fn keep(&self) -> Format {
        Format { signed: true, bits: self.format.bits / 8, frac: 0 }
    }

    /// Appends the payloads of whole transfers, with noise in lanes that are not kept.
    pub fn encode(&self, fields: &[Fixed], payloads: &mut Vec<u32>, rng: &mut Rng) {
        let (old, size) = (payloads.len(), self.payload.words().len());
        payloads.resize(old + fields.len() / self.fields() * size, 0);
        for (fields, words) in fields.chunks(self.fields()).zip(payloads[old..].chunks_mut(size)) {
            for (lane, value) in fields[..self.lanes].iter().enumerate() {
                let low = lane * self.format.bits as usize;
                match self.frame {
                    Some(_) if fields[self.lanes + lane].is_zero() => {
                        deposit(words, low, self.format, &Fixed::from_small(rng.i64(..), self.format.frac));
                        continue;
                    }
                    Some([keep, _]) => deposit(words, keep + low / 8, self.keep(), &Fixed::from(-1)),
                    None => {}
                }
                deposit(words, low, self.format, value);
            }
            self.frame.iter().for_each(|&[_, last]| deposit(words, last, FLAG, &fields[2 * self.lanes]));
        }
    }

    /// Appends the fields of each payload. A lane that is kept only in part reads as -1.
    pub fn decode(&self, payloads: &[u32], fields: &mut VecDeque<Fixed>) {
        let lows = || (0..self.lanes).map(|lane| lane * self.format.bits as usize);
        for words in payloads.chunks(self.payload.words().len()) {
            lows().for_each(|low| fields.push_back(extract(words, low, self.format)));
            let Some([keep, last]) = self.frame else { continue };
            fields.extend(lows().map(|low| match extract(words, keep + low / 8, self.keep()).to_i64() {
                Some(whole @ (-1 | 0)) => Fixed::from(-whole),
                _ => Fixed::from(-1),
            }));
            fields.push_back(extract(words, last, FLAG));
        }
    }
}

pub struct Source {
    pub stream: Stream,
    /// The transfers, of which those before the word `next` have been taken.
    pub payloads: Vec<u32>,
    pub next: usize,
    pub closed: bool,
}

impl Source {
    pub fn is_empty(&self) -> bool {
        self.next == self.payloads.len()
    }

    /// Puts the next transfer on the pins.
    #[inline]
    pub fn show(&self, driven: &mut [u32]) {
        match &mut driven[self.stream.payload.words()] {
            [word] => *word = self.payloads[self.next],
            words => words.copy_from_slice(&self.payloads[self.next..][..words.len()]),
        }
    }

    pub fn advance(&mut self) {
        self.next += self.stream.payload.words().len();
    }
}

pub struct Sink {
    pub stream: Stream,
    pub offer: Offer,
    pub payloads: Vec<u32>,
    /// The cycle of each transfer since a timed design ran dry.
    pub late: Vec<u64>,
}

impl Sink {
    #[inline]
    pub fn take(&mut self, sampled: &[u32]) {
        match &sampled[self.stream.payload.words()] {
            &[word] => self.payloads.push(word),
            words => self.payloads.extend_from_slice(words),
        }
    }
}

/// Checks that what a module offers on a channel stays as it is until it is taken.
#[derive(Default)]
pub struct Offer(Vec<u32>);

impl Offer {
    /// Looks at one cycle, and gives whether the module kept that rule.
    #[inline(always)]
    pub fn holds(&mut self, words: &[u32], payload: &[Place], is_valid: bool, is_ready: bool) -> bool {
        (self.0.is_empty() && (is_ready || !is_valid)) || self.waits(words, payload, is_valid, is_ready)
    }

    #[inline(never)]
    fn waits(&mut self, words: &[u32], payload: &[Place], is_valid: bool, is_ready: bool) -> bool {
        let now = || payload.iter().flat_map(|place| &words[place.words()]);
        let holds = self.0.is_empty() || (is_valid && now().eq(&self.0));
        if is_ready || !is_valid {
            self.0.clear();
        } else if self.0.is_empty() {
            self.0.extend(now());
        }
        holds
    }
}

/// Stalls at random.
pub struct Staller {
    pub rng: Rng,
    seed: u64,
    /// The chance of a stall, out of 2^32.
    chance: u32,
    /// The length of a spell, or 0 for none, and the number of this one.
    spell_cycles: u64,
    spell: u64,
}

impl Staller {
    pub fn new(Conditions { seed, stall, spells, .. }: Conditions) -> Self {
        let (mut rng, chance) = (Rng::with_seed(seed), (stall * f64::from(u32::MAX)) as u32);
        Self { seed: rng.u64(..), rng, chance, spell_cycles: spells.into(), spell: 0 }
    }

    /// Makes a cycle's chances its own, so that they are the same whichever cycles were left out before it.
    #[inline]
    pub fn begin(&mut self, cycle: u64) {
        self.rng.seed(self.seed_for(cycle));
        self.spell = cycle.checked_div(self.spell_cycles).unwrap_or(0);
    }

    fn seed_for(&self, number: u64) -> u64 {
        self.seed.wrapping_add(number.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// Whether a valid or a ready may rise in this cycle.
    #[inline]
    pub fn allows(&mut self, pin: Place) -> bool {
        let is_away = || Rng::with_seed(self.seed_for(self.spell << 24 | pin.words().start as u64)).bool();
        (self.spell_cycles == 0 || !is_away()) && (self.chance == 0 || self.rng.u32(..) >= self.chance)
    }
}
