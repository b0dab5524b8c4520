//! Chooses which bits of each subscript pick a memory's bank.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;

use super::buffers::Buffers;
use super::{Run, Window};
use crate::hardware::timing::is_logic;
use crate::lower::{Affine, Memory, MemoryId, Program};

/// The most bits that pick a bank.
const MOST_BANK_BITS: u32 = 10;

/// `bits` bits of the subscript, from position `shift` up, pick the bank along this axis.
#[derive(Clone, Copy, Default)]
pub struct Axis {
    pub length: usize,
    pub shift: u32,
    pub bits: u32,
}

impl Axis {
    pub fn banks(self) -> usize {
        1 << self.bits
    }

    /// The length of one bank along this axis.
    pub fn rows(self) -> usize {
        if self.bits == 0 {
            self.length
        } else {
            self.length.div_ceil(1 << (self.shift + self.bits)) << self.shift
        }
    }

    /// The least banking that parts these offsets.
    fn parting(length: usize, offsets: impl Iterator<Item = i64> + Clone) -> Self {
        let least = offsets.clone().min().unwrap_or(0);
        let (all, span) = offsets
            .map(|offset| offset.abs_diff(least))
            .fold((0, 0), |(all, span), it| (all | it, it.max(span)));
        let shift = if all == 0 { 0 } else { all.trailing_zeros() };
        Self { length, shift, bits: u64::BITS - (span >> shift).leading_zeros() }
    }

    fn union(self, other: Self) -> Self {
        if self.bits == 0 || other.bits == 0 {
            return if self.bits == 0 { other } else { self };
        }
        let shift = self.shift.min(other.shift);
        Self { shift, bits: (self.shift + self.bits).max(other.shift + other.bits) - shift, ..self }
    }

    /// Whether offsets this far apart lie in one window.
    pub fn spans(self, distance: u64) -> bool {
        distance.is_multiple_of(1 << self.shift) && distance >> self.shift < self.banks() as u64
    }
}

pub struct Layout {
    /// With buffers, the first axis picks one.
    pub axes: Vec<Axis>,
    pub buffers: Option<Buffers>,
    /// The banks follow one another, with the last axis fastest.
    pub first_bank: MemoryId,
}

/// Accesses that would like a bank each.
struct Wish {
    axes: Vec<Axis>,
    members: usize,
    writes: bool,
}

impl Layout {
    /// Also adds the banks to the program.
    pub(super) fn choose(
        program: &mut Program,
        memory: MemoryId,
        runs: &[Run],
        buffers: Option<Buffers>,
    ) -> Self {
        let declared = &program.memories[memory];
        let mut axes: Vec<Axis> =
            declared.shape.iter().map(|&length| Axis { length, ..Axis::default() }).collect();
        let mut wishes = if is_logic(declared) { Vec::new() } else { wishes(program, &declared.shape, runs) };
        // A write that is refused costs cycles, and a read only a copy.
        wishes.sort_by_key(|wish| std::cmp::Reverse((wish.writes, wish.members)));
        let bits = |axes: &[Axis]| axes.iter().map(|axis| axis.bits).sum::<u32>();
        for wish in wishes {
            let merged: Vec<Axis> =
                axes.iter().zip(&wish.axes).map(|(ours, theirs)| ours.union(*theirs)).collect();
            let worth = (1usize << bits(&axes)) * wish.members * if wish.writes { 8 } else { 3 };
            let fits = merged
                .iter()
                .all(|axis| axis.bits == 0 || 1 << (axis.shift + axis.bits - 1).min(62) < axis.length);
            if fits && bits(&merged) <= MOST_BANK_BITS && 1 << bits(&merged) < worth {
                axes = merged;
            }
        }
        let contents = declared.contents.as_ref().map(|words| split(&axes, words));
        if let Some(buffers) = buffers {
            axes.insert(
                0,
                Axis {
                    length: buffers.count,
                    shift: 0,
                    bits: if buffers.are_banks { buffers.count.ilog2() } else { 0 },
                },
            );
        }
        let layout = Self { axes, buffers, first_bank: program.memories.next_idx() };
        let (name, ty, words) =
            (declared.name.clone(), declared.ty, layout.axes.iter().map(|axis| axis.rows()).product());
        for bank in 0..layout.banks() {
            let name = if layout.banks() == 1 { name.clone() } else { format!("{name}_bank{bank}") };
            let contents = contents.as_ref().map(|banks| banks[bank].clone());
            program.memories.push(Memory { contents, ..Memory::on_chip(name, ty, vec![words]) });
        }
        layout
    }

    pub fn banks(&self) -> usize {
        self.axes.iter().map(|axis| axis.banks()).product()
    }

    /// The axes that the program's subscripts index.
    pub fn declared_axes(&self) -> &[Axis] {
        &self.axes[usize::from(self.buffers.is_some())..]
    }

    /// The banks that a window may touch.
    pub fn banks_of(&self, program: &Program, window: &Window) -> BTreeSet<MemoryId> {
        let buffers =
            self.axes[..self.axes.len() - window.base.len()].iter().map(|axis| axis.banks()).product();
        let of_member = |offsets: &Vec<i64>| {
            let axes = self.declared_axes().iter().zip(&window.base).zip(offsets);
            axes.fold((0..buffers).collect::<Vec<usize>>(), |outer, ((axis, base), offset)| {
                let known = known_bits(program, base).saturating_sub(axis.shift).min(axis.bits);
                let low = ((base.constant + offset) >> axis.shift) as usize % (1 << known);
                let inner = (low..axis.banks()).step_by(1 << known);
                outer
                    .into_iter()
                    .flat_map(|outer| inner.clone().map(move |inner| outer * axis.banks() + inner))
                    .collect()
            })
        };
        window
            .members
            .iter()
            .flat_map(|(_, offsets)| of_member(offsets))
            .map(|bank| self.first_bank + bank)
            .collect()
    }
}

/// How many low bits of a subscript are those of its constant.
pub fn known_bits(program: &Program, subscript: &Affine) -> u32 {
    program.stride(subscript).trailing_zeros()
}

fn wishes(program: &Program, shape: &[usize], runs: &[Run]) -> Vec<Wish> {
    let mut wishes = Vec::new();
    // Along one axis, the offsets that tasks write at: tasks with a bank each need not take turns.
    let mut rows = BTreeMap::<_, BTreeMap<i64, _>>::new();
    for run in runs {
        let mut kinds = BTreeMap::<_, BTreeSet<Vec<i64>>>::new();
        for access in &run.accesses {
            let terms: Vec<_> = access.subscripts.iter().map(|subscript| &subscript.terms).collect();
            kinds
                .entry((access.writes, terms))
                .or_default()
                .insert(access.subscripts.iter().map(|it| it.constant).collect());
            for (axis, subscript) in access.subscripts.iter().enumerate().filter(|_| access.writes) {
                rows.entry((axis, &subscript.terms, known_bits(program, subscript)))
                    .or_default()
                    .insert(subscript.constant, run.task);
            }
        }
        wishes.extend(kinds.into_iter().map(|((writes, _), offsets)| {
            let axes = shape
                .iter()
                .enumerate()
                .map(|(axis, &length)| Axis::parting(length, offsets.iter().map(|it| it[axis])));
            Wish { axes: axes.collect(), members: offsets.len(), writes }
        }));
    }
    for ((axis, _, known), offsets) in
        rows.into_iter().filter(|(_, offsets)| offsets.values().collect::<BTreeSet<_>>().len() > 1)
    {
        let mut axes: Vec<Axis> = shape.iter().map(|&length| Axis { length, ..Axis::default() }).collect();
        axes[axis] = Axis::parting(shape[axis], offsets.keys().copied());
        if axes[axis].shift + axes[axis].bits <= known {
            wishes.push(Wish { axes, members: offsets.len(), writes: true });
        }
    }
    wishes
}

/// A table's words, bank by bank.
fn split(axes: &[Axis], words: &[IBig]) -> Vec<Vec<IBig>> {
    let size = axes.iter().map(|axis| axis.rows()).product();
    let mut banks = vec![vec![IBig::ZERO; size]; axes.iter().map(|axis| axis.banks()).product()];
    for (place, word) in words.iter().enumerate() {
        let (mut stride, mut bank, mut address) = (words.len(), 0, 0);
        for axis in axes {
            stride /= axis.length;
            let index = place / stride % axis.length;
            bank = bank * axis.banks() + (index >> axis.shift) % axis.banks();
            address = address * axis.rows()
                + (index >> (axis.shift + axis.bits) << axis.shift)
                + index % (1 << axis.shift);
        }
        banks[bank][address] = word.clone();
    }
    banks
}
