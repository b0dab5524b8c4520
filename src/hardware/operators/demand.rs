//! How many low bits of each cell anything depends on.

use index_vec::IndexVec;

use crate::hardware::kernel::{Action, Kernel};
use crate::lower::{Arith, Id, Kind, Program, Word};

const ALL: u32 = u32::MAX;

/// Each cell's type without the high bits that nothing reads; `None` if that leaves none.
pub fn types(kernel: &Kernel, program: &Program) -> IndexVec<Id, Option<Word>> {
    let graph = &kernel.graph;
    let mut demands: IndexVec<Id, u32> = vec![0; graph.cells.len()].into();
    let mut types: IndexVec<Id, Option<Word>> = vec![None; graph.cells.len()].into();
    for &id in kernel.cells.iter().rev() {
        let cell = &graph[id];
        let is_whole = cell.effect().is_some() || cell.constant().is_some();
        let bits = if is_whole { cell.ty.bits } else { demands[id].min(cell.ty.bits) };
        if bits == 0 {
            continue;
        }
        types[id] = Some(Word { bits, ..cell.ty });
        for (place, &arg) in cell.args.iter().enumerate() {
            let demand = match (&cell.kind, place) {
                (Kind::Arith(Arith::Less | Arith::Equal), _) | (Kind::Arith(Arith::Mux), 0) => ALL,
                (&Kind::Arith(Arith::Shift(places)), _) => bits.saturating_add_signed(-places),
                (&Kind::Arith(Arith::Concat(low)), 0) => bits.saturating_sub(low),
                (&Kind::Arith(Arith::Concat(low)), _) => bits.min(low),
                (Kind::Arith(_), _) => bits,
                (&Kind::Effect(Action::Set(register)), 1) => program.registers[register].ty.bits,
                (Kind::Effect(_), _) => ALL,
            };
            demands[arg] = demands[arg].max(demand);
        }
    }
    types
}
