//! Looks through the cells that only rearrange bits.

use super::graph::{Arith, Graph, Id};
use super::word::Word;

/// Wiring that is nested deeper than this is taken as it is.
const DEEPEST: u32 = 24;

impl<E> Graph<E> {
    /// How many low bits of a value are seen to be 0.
    pub fn low_zeros(&self, mut id: Id) -> u32 {
        let mut zeros = 0;
        for _ in 0..DEEPEST {
            match self[id].arith() {
                Some(&Arith::Shift(places)) => (id, zeros) = (self[id].args[0], zeros + places),
                Some(Arith::Const(value)) => {
                    return (zeros + value.trailing_zeros().unwrap_or(0) as i32).max(0) as u32;
                }
                _ => break,
            }
        }
        zeros.max(0) as u32
    }

    /// How many low bits of a sum or a difference are just those of one operand.
    pub fn passing_bits(&self, id: Id) -> u32 {
        let [a, b] = [0, 1].map(|side| self.low_zeros(self[id].args[side]));
        if self[id].arith() == Some(&Arith::Add) { a.max(b) } else { b }
    }

    /// The sum of two values as wiring, if one lies wholly within the other's low zeros.
    pub fn joined(&mut self, values: [Id; 2], ty: Word) -> Option<Id> {
        let fits = |&[high, low]: &[Id; 2]| !self[low].ty.signed && self[low].ty.bits <= self.low_zeros(high);
        let [high, low] = [values, [values[1], values[0]]].into_iter().find(fits)?;
        let bits = self[low].ty.bits;
        let high = self.shift(high, -(bits as i32));
        Some(self.arith(Arith::Concat(bits), &[high, low], ty))
    }

    /// The same bits as [`Graph::slice`] gives, but taken from the cells that make them.
    pub fn field(&mut self, id: Id, low: u32, bits: u32) -> Id {
        self.field_within(id, low, bits, DEEPEST)
    }

    fn field_within(&mut self, id: Id, low: u32, bits: u32, depth: u32) -> Id {
        let (Word { signed, bits: width }, args) = (self[id].ty, self[id].args.clone());
        let (lower, boundary, dropped) = match self[id].arith() {
            _ if bits == 0 || depth == 0 => return self.slice(id, low, bits),
            Some(&Arith::Concat(boundary)) => (args[1], boundary, 0),
            Some(&Arith::Shift(places)) => (Id::FALSE, places.max(0) as u32, (-places).max(0) as u32),
            _ => return self.slice(id, low, bits),
        };
        let inside = width.saturating_sub(low).min(bits);
        let below = boundary.saturating_sub(low).min(inside);
        let lowest = self.field_within(lower, low, below, depth - 1);
        let middle = self.field_within(
            args[0],
            (low + below).saturating_sub(boundary) + dropped,
            inside - below,
            depth - 1,
        );
        let sign =
            if signed && inside < bits { self.field_within(id, width - 1, 1, depth - 1) } else { Id::FALSE };
        // A signed bit fills whatever field it is put in.
        let fill = self.resize(sign, Word { signed: true, bits: 1 });
        self.pack(&[(lowest, below), (middle, inside - below), (fill, bits - inside)])
    }
}
