//! Takes an operation's size, and gives what it costs on a device.
//!
//! An operation is a bill of items, by the rules that Yosys maps it with. Flip-flops and blocks are
//! counted outright, and each other item's price in logic cells is fitted to synthesis runs.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{Area, Device, Dsp, Target};

/// A piece of hardware that has a price in logic cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Item {
    /// A lookup table of general logic.
    Lut,
    /// What more one takes where another feeds it, since Yosys then spends area on speed.
    DeepLut,
    /// What it takes to enter and to leave a carry chain.
    Chain,
    /// A bit of a carry chain.
    ChainBit,
    /// What more a chain's bit takes where both operands vary.
    PairedBit,
    /// What more it takes where a varying operand is subtracted.
    SubtractedBit,
    /// A flip-flop that has no lookup table of its own before it.
    LoneFlipFlop,
    /// A shift register in a lookup table.
    ShiftRegister,
    /// The part of a table that fills one lookup table.
    TableLut,
    /// A RAM made of lookup tables.
    LutRam,
    /// A choice between two banks, or words, of a memory, for one bit.
    BankBit,
    /// A bit that bypasses a block RAM, for a read that must see the last cycle's write.
    BypassBit,
}

/// The parts of some hardware.
#[derive(Clone, Debug, Default)]
pub struct Bill {
    pub items: BTreeMap<Item, u64>,
    /// What is counted outright. It has no logic cells.
    pub counted: Area,
}

impl Bill {
    pub fn of(items: impl IntoIterator<Item = (Item, u64)>) -> Self {
        Self { items: items.into_iter().collect(), counted: Area::default() }
    }
}

impl AddAssign for Bill {
    fn add_assign(&mut self, other: Self) {
        other.items.into_iter().for_each(|(item, count)| *self.items.entry(item).or_default() += count);
        self.counted.flip_flops += other.counted.flip_flops;
        self.counted.dsps += other.counted.dsps;
        self.counted.brams += other.counted.brams;
    }
}

/// A memory with one read port.
#[derive(Clone, Copy)]
pub struct Store {
    pub words: u64,
    pub is_table: bool,
    pub blocks: BlockUse,
}

/// Whether a memory is made of block RAMs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockUse {
    Never,
    IfCheaper,
    Always,
}

impl Target {
    /// The estimated area of a sum of two words that overlap in `bits` bits.
    pub fn adder_area(self, bits: u32) -> Area {
        self.price(&self.adder(bits.into(), bits.into()))
    }

    /// The estimated area of a product of two signed words, without its registers.
    pub fn multiplier_area(self, bits: [u32; 2], dsp: Dsp) -> Area {
        let [wide, narrow] = [bits[0].max(bits[1]), bits[0].min(bits[1])].map(u64::from);
        let mut bill = Bill::default();
        let (sums, sum_bits) = if let Some(blocks) = (Device { target: Some(self), dsp }).blocks() {
            // Each part below the top one is unsigned, and so gives up a bit.
            let parts = |bits: u64, most: u32| bits.saturating_sub(1).div_ceil(u64::from(most) - 1).max(1);
            bill.counted.dsps = parts(wide, blocks.bits[0]) * parts(narrow, blocks.bits[1]);
            (bill.counted.dsps - 1, wide)
        } else {
            // Two bits of the narrower factor choose each row.
            let rows = narrow / 2 + 1;
            bill += Bill::of([(Item::Lut, rows * (wide + 1))]);
            (rows, wide + narrow / 3)
        };
        (0..sums).for_each(|_| bill += self.adder(sum_bits, sum_bits));
        self.price(&bill)
    }

    /// The estimated area of a table, in logic or in block RAMs.
    pub fn table_area(self, words: usize, bits: u32) -> Area {
        let store = Store { words: words.max(1) as u64, is_table: true, blocks: BlockUse::IfCheaper };
        self.price(&self.memory(store, &vec![true; bits as usize]))
    }

    pub(crate) fn price(self, bill: &Bill) -> Area {
        let cost = |item| self.fitted().costs.get(item).copied().unwrap_or_default();
        let cells: f64 = bill.items.iter().map(|(item, &count)| cost(item) * count as f64).sum();
        Area { logic_cells: cells.round() as u64, ..bill.counted }
    }

    pub(crate) fn lut_inputs(self) -> usize {
        if self == Self::Xilinx { 6 } else { 4 }
    }

    /// A narrower sum is general logic.
    pub(crate) fn shortest_chain(self) -> usize {
        if self == Self::Ecp5 { 5 } else { 3 }
    }

    /// A carry chain of `bits` bits, in `paired` of which both operands vary.
    pub(crate) fn adder(self, bits: u64, paired: u64) -> Bill {
        // An ECP5's chain is made of pairs of cells.
        let bits = if self == Self::Ecp5 { bits.next_multiple_of(2) } else { bits };
        Bill::of([(Item::Chain, 1), (Item::ChainBit, bits), (Item::PairedBit, paired)])
    }

    /// A memory or a table, in whatever Yosys scores as cheapest: logic, lookup-table RAMs or block RAMs.
    /// It chooses for the whole width, and then drops the parts in which no bit is `used`.
    pub(crate) fn memory(self, Store { words, is_table, blocks: block_use }: Store, used: &[bool]) -> Bill {
        let parts =
            |width: u64| used.chunks(width as usize).filter(|part| part.contains(&true)).count() as u64;
        let (bits, used_bits) = (used.len() as u64, parts(1));
        // Depths and widths, and the scores of Yosys's memory libraries.
        const WIDE: &[(u64, u64)] = &[(512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)];
        let (lut_rams, blocks): ((&[_], u64), (&[_], u64)) = match self {
            Self::Ecp5 => ((&[(16, 4)], 4), (WIDE, 128)),
            Self::Ice40 => ((&[], 0), (&[(256, 16), (512, 8), (1024, 4), (2048, 2)], 64)),
            Self::Xilinx => ((&[(32, 6), (64, 3)], 8), (WIDE, 129)),
        };
        let tiled = |(shapes, score): (&[(u64, u64)], u64)| {
            let tilings = shapes.iter().map(|&(depth, width)| {
                let banks = words.div_ceil(depth);
                let score = banks * bits.div_ceil(width) * score + (banks - 1) * (bits + 1) / 2;
                (score, banks * parts(width), (banks - 1) * used_bits)
            });
            tilings.min()
        };

        let mut options = Vec::new();
        if is_table {
            let luts = words.div_ceil(1 << self.lut_inputs());
            options.push((words * bits / 16, Bill::of([(Item::TableLut, luts * used_bits)])));
        } else {
            let stored = words * used_bits;
            let mut bill = Bill::of([(Item::BankBit, stored - used_bits), (Item::LoneFlipFlop, stored)]);
            bill.counted.flip_flops = stored;
            options.push((words * bits, bill));
            options.extend(tiled(lut_rams).map(|(score, count, choices)| {
                (score + 2, Bill::of([(Item::LutRam, count), (Item::BankBit, choices)]))
            }));
        }
        if let Some((score, count, choices)) = tiled(blocks).filter(|_| block_use != BlockUse::Never) {
            let mut bill = Bill::of([(Item::BankBit, choices)]);
            bill.counted.brams = count;
            options.push((if block_use == BlockUse::Always { 0 } else { score }, bill));
        }
        options.into_iter().min_by_key(|option| option.0).unwrap_or_default().1
    }
}
