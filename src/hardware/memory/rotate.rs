//! The logic between a window and the banks: an address for each bank, and a rotator for the data.
//!
//! Bits of the window's place that are known when it is built fold away, and with them the rotator.

use super::layout::{Axis, Layout, known_bits};
use super::windows::{Window, WindowId};
use crate::hardware::kernel::Action;
use crate::lower::{Affine, Arith, Graph, Id, Program, Word};

/// Where a window lies in this step.
pub struct Place<'a> {
    layout: &'a Layout,
    window: &'a Window,
    id: WindowId,
    /// For each axis, the bits that pick the bank of the window's corner, lowest first.
    corner: Vec<Vec<Id>>,
    /// Each bank's address.
    addresses: Vec<Id>,
}

impl<'a> Place<'a> {
    /// `base` is the window's, as functions of the kernel's cells, and `buffer` the one in use.
    pub fn new(
        graph: &mut Graph<Action>,
        program: &Program,
        layout: &'a Layout,
        (id, window): (WindowId, &'a Window),
        base: &[Affine],
        buffer: Option<Id>,
    ) -> Self {
        let reach =
            |axis: usize| window.members.iter().map(|(_, offsets)| offsets[axis] as u64).max().unwrap_or(0);
        let declared = base
            .iter()
            .zip(&window.base)
            .enumerate()
            .map(|(axis, (local, base))| (local.clone(), known_bits(program, base), reach(axis)));
        let subscripts = buffer.map(|buffer| (Affine::variable(buffer, 1), 0, 0)).into_iter().chain(declared);
        let ty = Word::up_to(layout.axes.iter().map(|axis| axis.rows()).product::<usize>() - 1);
        let (mut corner, mut addresses) = (Vec::new(), vec![Id::FALSE]);
        for (&axis, (subscript, known, reach)) in layout.axes.iter().zip(subscripts) {
            let (bits, rows) = along(graph, axis, &subscript, known, reach);
            let starts: Vec<Id> = addresses
                .iter()
                .map(|&outer| Affine::variable(outer, axis.rows() as i64).build(graph, ty.bits))
                .collect();
            addresses = starts
                .iter()
                .flat_map(|&start| rows.iter().map(move |&row| [start, row]))
                .map(|args| graph.arith(Arith::Add, &args, ty))
                .collect();
            corner.push(bits);
        }
        Self { layout, window, id, corner, addresses }
    }

    /// Each member's word.
    pub fn read(&self, graph: &mut Graph<Action>, ty: Word) -> Vec<Id> {
        let read = |(bank, &address)| {
            graph.effect(Action::Read(self.layout.first_bank + bank, self.id), &[Id::TRUE, address], ty)
        };
        let mut words: Vec<Id> = self.addresses.iter().enumerate().map(read).collect();
        for (bit, turn) in self.turns() {
            words = (0..words.len())
                .map(|slot| graph.mux(bit, words[turn.forwards(slot)], words[slot]))
                .collect();
        }
        self.slots().map(|slot| words[slot]).collect()
    }

    /// Writes each member's value where its guard holds.
    pub fn write(&self, graph: &mut Graph<Action>, members: &[(Id, Id)]) {
        let mut slots = vec![None; self.addresses.len()];
        self.slots().zip(members).for_each(|(slot, &member)| slots[slot] = Some(member));
        for (bit, turn) in self.turns().into_iter().rev() {
            let mut pick = |turned: Option<(Id, Id)>, still: Option<(Id, Id)>| {
                let guards = [turned, still].map(|side| side.map_or(Id::FALSE, |side| side.0));
                let value = graph.mux(bit, turned.or(still)?.1, still.or(turned)?.1);
                Some((graph.mux(bit, guards[0], guards[1]), value)).filter(|picked| picked.0 != Id::FALSE)
            };
            slots = (0..slots.len()).map(|slot| pick(slots[turn.backwards(slot)], slots[slot])).collect();
        }
        for (bank, (slot, &address)) in slots.into_iter().zip(&self.addresses).enumerate() {
            if let Some((guard, value)) = slot {
                graph.effect(
                    Action::Write(self.layout.first_bank + bank, self.id),
                    &[guard, address, value],
                    Word::BIT,
                );
            }
        }
    }

    /// Each member's place in the window, which is its bank when the corner is in the first one.
    fn slots(&self) -> impl Iterator<Item = usize> {
        self.window.members.iter().map(|(_, offsets)| {
            let axes = self.layout.declared_axes().iter().zip(offsets);
            axes.fold(0, |slot, (axis, &offset)| slot * axis.banks() + (offset >> axis.shift) as usize)
        })
    }

    /// The rotator's stages from the banks on. The longest turns come first, so a small window needs few muxes.
    fn turns(&self) -> Vec<(Id, Turn)> {
        let (mut turns, mut ring) = (Vec::new(), self.addresses.len());
        for bits in &self.corner {
            let stride = ring >> bits.len();
            turns.extend(
                bits.iter()
                    .enumerate()
                    .rev()
                    .map(|(position, &bit)| (bit, Turn { ring, by: stride << position })),
            );
            ring = stride;
        }
        turns
    }
}

/// A rotation of each run of `ring` slots.
#[derive(Clone, Copy)]
struct Turn {
    ring: usize,
    by: usize,
}

impl Turn {
    fn forwards(self, slot: usize) -> usize {
        slot - slot % self.ring + (slot + self.by) % self.ring
    }

    fn backwards(self, slot: usize) -> usize {
        Self { by: self.ring - self.by, ..self }.forwards(slot)
    }
}

/// The bits that pick the corner's bank along one axis, and each bank's row. `known` low bits of the
/// subscript are constant, and the window reaches `reach` beyond it.
fn along(
    graph: &mut Graph<Action>,
    axis: Axis,
    subscript: &Affine,
    known: u32,
    reach: u64,
) -> (Vec<Id>, Vec<Id>) {
    let top = axis.shift + axis.bits;
    let width = Word::up_to(axis.length - 1).bits.max(top);
    let index = subscript.build(graph, width);
    let bits: Vec<Id> = (axis.shift..top)
        .map(|position| {
            if position < known {
                graph.constant(subscript.constant >> position & 1)
            } else {
                graph.slice(index, position, 1)
            }
        })
        .collect();
    let (low, high) = (graph.slice(index, 0, axis.shift), graph.slice(index, top, width - top));
    let row = |graph: &mut Graph<Action>, high: Id| graph.pack(&[(low, axis.shift), (high, width - top)]);
    // A window that stays within the known bits never spills into the next row.
    let known = known.min(top);
    if reach == 0 || (subscript.constant as u64 % (1 << known)) + reach < 1 << known {
        return (bits, vec![row(graph, high); axis.banks()]);
    }
    let corner = graph.pack(&bits.iter().map(|&bit| (bit, 1)).collect::<Vec<_>>());
    let next = graph.add(high, Id::TRUE);
    let rows = [next, high].map(|high| row(graph, high));
    let pick = |bank: usize| {
        let bank = graph.constant(bank);
        let spills = graph.less(bank, corner);
        graph.mux(spills, rows[0], rows[1])
    };
    (bits, (0..axis.banks()).map(pick).collect())
}
