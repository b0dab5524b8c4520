//! Values on a module's pins, as the words that a simulator takes and gives.

use std::ops::Range;

use dashu_int::{IBig, UBig};
use rustc_hash::FxHashMap;

use super::rtl::{self, Module};
use crate::accel::Hardware;
use crate::fixed::{Fixed, Format};
use crate::hardware::Signal;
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

    pub fn is_set(self, words: &[u32]) -> bool {
        words[self.first] != 0
    }

    pub fn set(self, words: &mut [u32], level: bool) {
        words[self.first] = level.into();
    }

    pub fn write(self, words: &mut [u32], raw: &IBig) {
        let short = i128::try_from(raw).ok();
        for (place, word) in words[self.words()].iter_mut().enumerate() {
            *word = match short {
                Some(short) => (short >> (32 * place).min(127)) as u32,
                None => u32::try_from((raw >> (32 * place)) & IBig::from(u32::MAX)).unwrap_or_default(),
            };
        }
    }

    pub fn unsigned(self, words: &[u32]) -> UBig {
        words[self.words()].iter().rev().fold(UBig::ZERO, |high, &word| (high << 32) | word)
    }

    pub fn read(self, words: &[u32], format: Format) -> Fixed {
        match words[self.words()] {
            [word] if format.signed => Fixed::from_small(
                ((word << (32 - format.bits)) as i32 >> (32 - format.bits)).into(),
                format.frac,
            ),
            [word] => Fixed::from_small(word.into(), format.frac),
            _ => Fixed::from_raw(
                Word { signed: format.signed, bits: format.bits }.wrap(self.unsigned(words).into()),
                format.frac,
            ),
        }
    }
}

/// The places of all of a module's pins.
pub struct Pins {
    places: FxHashMap<Signal, Place>,
    pub activity: Place,
    /// How many words the inputs and the outputs take.
    pub sizes: [usize; 2],
    /// The outputs' names, in order.
    pub sampled: Vec<String>,
}

impl Pins {
    /// The module to simulate, and where its pins lie.
    pub fn of(hardware: &Hardware, verilog: String) -> (Module, Self) {
        let Hardware { interface, netlist, .. } = hardware;
        let (mut lists, mut sizes) = ([Vec::new(), Vec::new()], [0, 0]);
        let mut add = |is_output: bool, name: &str, bits: u32| {
            let (side, words) = (usize::from(is_output), rtl::words(bits));
            lists[side].push(rtl::Pin { name: name.into(), bits });
            sizes[side] += words;
            Place { first: sizes[side] - words, words }
        };
        let places = interface
            .pins
            .iter()
            .map(|pin| (pin.signal, add(pin.direction == "output", &pin.name, pin.bits)))
            .collect();
        let activity =
            add(true, &interface.activity, netlist.activity.map_or(1, |net| netlist.graph[net].ty.bits));
        let [inputs, mut outputs] = lists;
        let sampled = outputs.iter().map(|pin| pin.name.clone()).collect();
        let probes = outputs.split_off(outputs.len() - 1);
        (
            Module { name: interface.module.clone(), verilog, inputs, outputs, probes },
            Self { places, activity, sizes, sampled },
        )
    }

    pub fn get(&self, signal: Signal) -> Option<Place> {
        self.places.get(&signal).copied()
    }

    /// A pin that the design is known to have.
    pub fn of_signal(&self, signal: Signal) -> Place {
        self.places[&signal]
    }
}
