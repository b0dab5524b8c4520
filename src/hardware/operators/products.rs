//! A product as products that each fit a DSP block, or as rows of logic, and their sum.

use dashu_int::IBig;

use crate::lower::{Addend, Arith, Graph, Id, Word, add_up, tiling};
use crate::target::Device;

/// A factor of at most this many bits takes less logic than it is worth spending a block on.
const NARROW: u32 = 2;
/// Recoding a factor pays from this many bits on.
const WORTH_RECODING: u32 = 6;

pub struct Multipliers {
    device: Device,
    /// The blocks that are not yet taken.
    left: usize,
}

impl Multipliers {
    pub fn new(device: Device) -> Self {
        Self { device, left: device.target.and(device.blocks()).map_or(usize::MAX, |blocks| blocks.count) }
    }

    pub fn product<E>(&mut self, graph: &mut Graph<E>, factors: [Id; 2], ty: Word) -> Id {
        let mut addends = Vec::new();
        self.gather(graph, factors, 0, ty.bits, &mut addends);
        addends.retain(|addend| addend.shift < ty.bits);
        let total = add_up(graph, &addends);
        graph.resize(total, ty)
    }

    /// Appends the addends of a product that is shifted up, and then cut to `bits` bits.
    fn gather<E>(
        &mut self,
        graph: &mut Graph<E>,
        factors: [Id; 2],
        mut shift: u32,
        bits: u32,
        addends: &mut Vec<Addend>,
    ) {
        let factors = factors.map(|factor| {
            let zeros = graph.low_zeros(factor).min(graph[factor].ty.bits - 1);
            shift += zeros;
            graph.shift(factor, -(zeros as i32))
        });
        let Some(kept @ 1..) = bits.checked_sub(shift) else { return };
        let mut factors =
            factors.map(|it| graph.resize(it, Word { bits: graph[it].ty.bits.min(kept), ..graph[it].ty }));
        factors.sort_by_key(|&factor| std::cmp::Reverse(graph[factor].ty.bits));
        let types = factors.map(|factor| graph[factor].ty);
        let blocks = self.device.blocks().filter(|_| types[1].bits > NARROW && self.left > 0);
        match blocks.map(|blocks| tiling(blocks, types)) {
            None => rows(graph, factors, shift, addends),
            Some([(1, _), (1, _)]) => {
                self.left -= 1;
                let ty = Word {
                    signed: types[0].signed || types[1].signed,
                    bits: kept.min(types[0].bits + types[1].bits),
                };
                addends.push(Addend { cell: graph.arith(Arith::Mul, &factors, ty), shift, negated: false });
            }
            Some(tiles) => {
                let [wide, narrow] = [0, 1].map(|side| parts(graph, factors[side], tiles[side]));
                for (&(a, low_a), &(b, low_b)) in wide.iter().flat_map(|a| narrow.iter().map(move |b| (a, b)))
                {
                    self.gather(graph, [a, b], shift + low_a + low_b, bits, addends);
                }
            }
        }
    }
}

/// A value as `count` parts, each with the position of its lowest bit. Only the top one has a sign.
fn parts<E>(graph: &mut Graph<E>, value: Id, (count, bits): (u32, u32)) -> Vec<(Id, u32)> {
    let part = |place: u32| match place * bits {
        low if place + 1 < count => (graph.slice(value, low, bits), low),
        low => (graph.shift(value, -(low as i32)), low),
    };
    (0..count).map(part).collect()
}

/// The partial products of a multiplier in logic.
///
/// Pairs of bits are recoded as digits from -1 to 2, so that each bit of a row depends on four
/// others, which is one lookup table. A negated row is inverted, and the next row brings its 1.
fn rows<E>(graph: &mut Graph<E>, [mut a, mut b]: [Id; 2], shift: u32, addends: &mut Vec<Addend>) {
    if graph[a].constant().is_some() {
        (a, b) = (b, a);
    }
    let (ty, bits) = (graph[a].ty, graph[b].ty.bits);
    let digits = if bits < WORTH_RECODING || graph[b].constant().is_some() { 0 } else { bits / 2 };
    let ones = ((IBig::ONE << (2 * digits as usize)) - 1) / 3;
    let rest = [graph[b].ty.min(), graph[b].ty.max()]
        .map(|end| Word::of_value(&((end + &ones) >> (2 * digits as usize))));
    let (ones, rest) = (graph.constant(ones), rest[0].union(rest[1]));
    let recoded = graph.arith(Arith::Add, &[b, ones], rest.grown(2 * digits as i32));
    let mut owed = None;
    let mut add = |graph: &mut Graph<E>, row: Id, position: u32, negated: bool, owes: Option<Id>| {
        let (cell, position) = match std::mem::replace(&mut owed, owes) {
            None => (row, position),
            Some(one) => {
                let one = if negated { graph.resize(one, Word { signed: true, bits: 1 }) } else { one };
                let row = if negated { graph.add(row, one) } else { row };
                let low = graph.slice(one, 0, 2);
                (graph.arith(Arith::Concat(2), &[row, low], graph[row].ty.grown(2)), position - 2)
            }
        };
        addends.push(Addend { cell, shift: shift + position, negated });
    };
    for position in (0..digits).map(|digit| 2 * digit) {
        let [low, high] = [0, 1].map(|up| graph.slice(recoded, position + up, 1));
        let (twice, all) = (graph.shift(a, 1), graph.constant(-1));
        let inverted = graph.arith(Arith::Xor, &[a, all], ty.as_signed());
        let (above, below) = (graph.mux(low, twice, a), graph.mux(low, Id::FALSE, inverted));
        let (row, is_not_negated) = (graph.mux(high, above, below), graph.or(low, high));
        let owes = graph.not(is_not_negated);
        add(graph, row, position, false, Some(owes));
    }
    for place in 0..rest.bits {
        let (bit, is_sign) =
            (graph.slice(recoded, 2 * digits + place, 1), rest.signed && place + 1 == rest.bits);
        let row = graph.mux(bit, a, Id::FALSE);
        add(graph, row, 2 * digits + place, is_sign, None);
    }
}
