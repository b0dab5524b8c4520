//! Arrays in DRAM. Each place that reads or writes one gets an engine, and talks to it through queues.
//!
//! Requests are made by a task of their own that runs ahead, so several are in flight (decoupled
//! access and execute; Smith, 1982). A read engine asks only for beats that it has room for, and a
//! write engine only for those that it already holds, so neither can hold the bus up.

mod arbiter;
mod axi;
mod engine;
mod reader;
mod rewrite;
mod sites;
mod writer;

pub use arbiter::connect;
pub use axi::Axi;
pub use rewrite::rewrite;

use super::kernel::Kernel;
use crate::error::{Error, Result};
use crate::ir::PortId;
use crate::lower::{Arith, ChannelId, Graph, Id, Memory, Word};

/// The memory buses of a design.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Buses {
    pub count: usize,
    pub bits: u32,
}

impl Default for Buses {
    fn default() -> Self {
        Self { count: 1, bits: 512 }
    }
}

impl Buses {
    pub fn new(count: usize, bits: u32) -> Result<Self> {
        if !(1..=64).contains(&count) || !(32..=1024).contains(&bits) || !bits.is_power_of_two() {
            let buses = if count == 1 { "bus" } else { "buses" };
            let error = Error::new(format!("there cannot be {count} {buses} of {bits} bits"));
            return Err(error.help("a design has 1 to 64 buses, of 32, 64, 128, 256, 512 or 1024 bits"));
        }
        Ok(Self { count, bits })
    }

    /// The low bits of an address that lie within a beat.
    pub fn byte_bits(self) -> u32 {
        (self.bits / 8).ilog2()
    }

    /// The type of the number of a beat in the host's memory.
    fn beat_address(self) -> Word {
        Word::unsigned(64 - self.byte_bits())
    }

    /// The longest burst. Bursts never pass a multiple of it, and so never a 4 KB boundary.
    fn longest_burst(self) -> usize {
        (4096 >> self.byte_bits()).min(64)
    }
}

/// How an array lies in beats.
#[derive(Clone, Copy)]
struct Geometry {
    buses: Buses,
    word_bits: u32,
    /// The words in a beat, and in the array.
    per_beat: u64,
    words: u64,
}

impl Geometry {
    fn of(memory: &Memory, buses: Buses) -> Result<Self> {
        let (word_bits, words) = (memory.ty.in_array().bits, memory.words() as u64);
        if word_bits > buses.bits {
            let error = Error::new(format!(
                "a word of `{}` has {} bits, and the bus only {}",
                memory.name, memory.ty.bits, buses.bits
            ));
            return Err(error.help("round or saturate what is written, or widen the bus"));
        }
        Ok(Self { buses, word_bits, per_beat: (buses.bits / word_bits).into(), words })
    }

    /// The bits of a word's place within its beat, and of a beat's within the array.
    fn index_bits(self) -> (u32, u32) {
        (self.per_beat.ilog2(), Word::up_to(self.beats() as usize).bits)
    }

    /// The type of a beat's number, counted from the last multiple of the longest burst before the array. The
    /// rest of an address is added only at the bus, so that no queue is as wide as one.
    fn near_address(self) -> Word {
        Word::up_to(self.beats() as usize + self.buses.longest_burst())
    }

    /// That number for a beat of the array at the byte address `base`.
    fn near<E>(self, graph: &mut Graph<E>, base: Id, beat: Id) -> Id {
        let first = graph.slice(base, self.buses.byte_bits(), self.buses.longest_burst().ilog2());
        graph.arith(Arith::Add, &[first, beat], self.near_address())
    }

    /// A burst in a queue: 8 bits for its length less one, and then its first beat's near number.
    fn burst_bits(self) -> u32 {
        8 + self.near_address().bits
    }

    fn beats(self) -> u64 {
        self.words.div_ceil(self.per_beat)
    }
}

/// An engine's queues to and from its bus.
pub struct Client {
    port: PortId,
    bus: usize,
    bursts: ChannelId,
    beats: ChannelId,
    /// The most beats in one of its bursts, and in its buffer.
    longest: usize,
    depth: usize,
    /// For a writer: a token for each burst that has been answered, and the bytes in one word.
    answers: Option<(ChannelId, u32)>,
}

#[derive(Default)]
pub struct Engines {
    pub kernels: Vec<Kernel>,
    pub clients: Vec<Client>,
    /// Queues whose words come back only after a trip to DRAM, in a loop that must not wait for it.
    pub round_trips: Vec<ChannelId>,
}

/// How many requests an engine may have in flight.
pub const IN_FLIGHT: usize = 64;
