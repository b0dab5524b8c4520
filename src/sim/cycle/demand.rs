//! Takes a machine; gives it without the cells of which no bit reaches an output.
//!
//! A queue's word holds flags beside its data, so whole cells would keep all the arithmetic that feeds it.

use index_vec::IndexVec;

use super::machine::{LIMB_BITS, Machine, Step};
use crate::lower::{Arith, Id, Kind, Word};

const ALL: u64 = u64::MAX;

pub fn prune(mut machine: Machine) -> Machine {
    let demands = demands(&machine);
    let operands = machine.graph.cells.iter_mut().flat_map(|cell| &mut cell.args);
    let written = machine.arrays.iter_mut().flat_map(|array| array.write.iter_mut().flatten());
    operands.chain(written).filter(|id| demands[**id] == 0).for_each(|id| *id = Id::FALSE);
    machine
}

/// The bits of each cell that matter.
fn demands(machine: &Machine) -> IndexVec<Id, u64> {
    let mut demands: IndexVec<Id, u64> = vec![0; machine.graph.cells.len()].into();
    let roots = machine.outputs.iter().flat_map(|output| [output.value, output.enable]);
    let roots = roots.chain(machine.motions.iter().map(|motion| motion.moves));
    let mut open: Vec<(Id, u64)> = roots.map(|id| (id, ALL)).collect();
    while let Some((id, wanted)) = open.pop() {
        let cell = &machine.graph[id];
        let bits = demands[id] | own_bits(cell.ty, wanted);
        if std::mem::replace(&mut demands[id], bits) == bits {
            continue;
        }
        let of_operands = match cell.kind {
            Kind::Arith(Arith::Add | Arith::Sub | Arith::Mul) => [ALL >> bits.leading_zeros(); 2],
            Kind::Arith(Arith::And | Arith::Or | Arith::Xor) => [bits; 2],
            Kind::Arith(Arith::Shift(up @ 0..)) => [bits.unbounded_shr(up as u32); 2],
            Kind::Arith(Arith::Shift(down)) => [raised(bits, down.unsigned_abs()); 2],
            Kind::Arith(Arith::Concat(low)) => [bits.unbounded_shr(low), bits & !ALL.unbounded_shl(low)],
            Kind::Arith(Arith::Mux) => [ALL, bits],
            Kind::Effect(Step::Register(_) | Step::Delay(_)) => [bits, ALL],
            _ => [ALL; 2],
        };
        open.extend(cell.args.iter().enumerate().map(|(place, &arg)| (arg, of_operands[place.min(1)])));
        if let Some(&Step::Read(array)) = cell.effect() {
            open.extend(machine.arrays[array].write.into_iter().flatten().zip([ALL, ALL, bits]));
        }
    }
    demands
}

/// Those that are shifted out at the top stand for the sign.
fn raised(bits: u64, places: u32) -> u64 {
    bits.unbounded_shl(places) | u64::from(bits.leading_zeros() < places) << (LIMB_BITS - 1)
}

/// Above a word's own bits lie copies of its sign, or zeros.
fn own_bits(Word { signed, bits }: Word, wanted: u64) -> u64 {
    let own = ALL >> (LIMB_BITS - bits);
    wanted & own | u64::from(signed && wanted & !own != 0) << (bits - 1)
}
