//! Values on a module's pins, as the words that a simulator takes and gives.

use std::ops::Range;

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::rtl::{self, Module};
use crate::accel::Circuit;
use crate::emit::Interface;
use crate::fixed::{Fixed, Format};
use crate::hardware::{Mapped, Signal};
use crate::lower::Word;

/// Where a pin lies among the words of the inputs or of the outputs.
#[derive(Clone, Copy)]
pub struct Place {
    first: usize,
    words: usize,
}

impl Place {
    pub fn words(self) -> Range<usize> {
        self.first..self.first + self.words
    }

    /// From this pin to the end of one that follows it.
    pub fn through(self, last: Self) -> Self {
        Self { words: last.first + last.words - self.first, ..self }
    }

    /// Whether its lowest bit is set.
    pub fn is_set(self, words: &[u32]) -> bool {
        words[self.first] & 1 == 1
    }

    pub fn set(self, words: &mut [u32], level: bool) {
        words[self.first] = level.into();
    }

    /// The value of a pin of at most 64 bits.
    pub fn small(self, words: &[u32]) -> u64 {
        words[self.words()].iter().rev().fold(0, |high, &word| high << 32 | u64::from(word))
    }
}

/// Puts a value on the bits from `low` up, which must be 0.
#[inline]
pub fn deposit(words: &mut [u32], low: usize, Format { bits, frac, .. }: Format, value: &Fixed) {
    let mut put = |done: u32, part: u32| {
        let (at, part) =
            (low + done as usize, u64::from(part & u32::MAX >> (done + 32).saturating_sub(bits)));
        words[at / 32] |= (part << (at % 32)) as u32;
        words.get_mut(at / 32 + 1).into_iter().for_each(|word| *word |= (part << (at % 32) >> 32) as u32);
    };
    let parts = (0..bits).step_by(32);
    match value.small_raw(frac) {
        Some(small) => parts.for_each(|done| put(done, (small >> done.min(63)) as u32)),
        None => {
            let part = |done: u32| u32::try_from(Word::unsigned(32).wrap(value.raw(frac) >> done as usize));
            parts.for_each(|done| put(done, part(done).unwrap_or_default()));
        }
    }
}

/// The value on the bits from `low` up.
#[inline]
pub fn extract(words: &[u32], low: usize, Format { signed, bits, frac }: Format) -> Fixed {
    let words = words[low / 32..(low + bits as usize).div_ceil(32)].iter().rev();
    if (1..64).contains(&bits) {
        let all = words.fold(0, |high, &word| high << 32 | u128::from(word));
        let top = ((all >> (low % 32)) as u64) << (64 - bits);
        return Fixed::from_small(
            if signed { top as i64 >> (64 - bits) } else { (top >> (64 - bits)) as i64 },
            frac,
        );
    }
    let all = words.fold(IBig::ZERO, |high, &word| (high << 32) | IBig::from(word));
    Fixed::from_raw(Word { signed, bits: bits.max(1) }.wrap(all >> (low % 32)), frac)
}

/// The places of all of a module's pins.
pub struct Pins {
    /// Each with whether it is an output. Registers of a control port come after the pins.
    places: FxHashMap<Signal, (Place, bool)>,
    pub activity: Place,
    /// How many words the inputs and the outputs take, without the registers and with them.
    pub sizes: [usize; 2],
    pub whole_sizes: [usize; 2],
    /// The inputs, and the outputs with the activity last.
    pub lists: [Vec<rtl::Pin>; 2],
}

impl Pins {
    pub fn of(Circuit { interface, netlist }: &Circuit) -> Self {
        let (mut lists, mut sizes) = ([Vec::new(), Vec::new()], [0, 0]);
        let mut add = |is_output: bool, name: &str, bits: u32| {
            let (side, words) = (usize::from(is_output), rtl::words(bits));
            lists[side].push(rtl::Pin { name: name.into(), bits });
            sizes[side] += words;
            (Place { first: sizes[side] - words, words }, is_output)
        };
        let mut places: FxHashMap<_, _> = interface
            .pins
            .iter()
            .map(|pin| (pin.signal, add(pin.direction == "output", &pin.name, pin.bits)))
            .collect();
        let (activity, _) =
            add(true, &interface.activity, netlist.activity.map_or(1, |net| netlist.graph[net].ty.bits));
        let mut whole_sizes = sizes;
        for &Mapped { signal, words, .. } in &netlist.registers {
            let is_output = match signal {
                Signal::Data(port) => interface.ports[port.index()].kind.is_output(),
                _ => signal == Signal::Fault,
            };
            let size = &mut whole_sizes[usize::from(is_output)];
            places.insert(signal, (Place { first: *size, words: words as usize }, is_output));
            *size += words as usize;
        }
        Self { places, activity, sizes, whole_sizes, lists }
    }

    /// The module that has these pins.
    pub fn module(&self, interface: &Interface, verilog: String) -> Module {
        let [inputs, mut outputs] = self.lists.clone();
        let probes = outputs.split_off(outputs.len() - 1);
        Module { name: interface.module.clone(), clock: interface.clock, verilog, inputs, outputs, probes }
    }

    pub fn get(&self, signal: Signal) -> Option<Place> {
        Some(self.places.get(&signal)?.0)
    }

    pub fn is_driven(&self, signal: Signal) -> bool {
        !self.places[&signal].1
    }

    /// A pin that the design is known to have.
    pub fn of_signal(&self, signal: Signal) -> Place {
        self.places[&signal].0
    }
}
