//! Finds sums of an input's delays times constants, which a block computes in a loop of their own.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::lower::{Arith, Id, Program, Word};

/// A sum of fewer terms is as fast written out.
const FEWEST_TERMS: usize = 4;
/// The types that vector units multiply and add fastest.
pub const SAMPLE: Word = Word { signed: true, bits: 16 };
const SUM: Word = Word { signed: true, bits: 32 };

#[derive(Clone)]
pub struct Filter {
    pub source: Id,
    /// The factor for each lag.
    weights: BTreeMap<u32, i16>,
}

impl Filter {
    /// The longest lag, and an even number of factors from that lag down.
    pub fn taps(&self) -> (u32, Vec<i16>) {
        let [newest, oldest] = [self.weights.first_key_value(), self.weights.last_key_value()]
            .map(|end| end.map_or(0, |end| *end.0));
        let mut taps: Vec<i16> =
            (newest..=oldest).rev().map(|lag| self.weights.get(&lag).copied().unwrap_or(0)).collect();
        taps.resize(taps.len().next_multiple_of(2), 0);
        (oldest, taps)
    }

    /// This plus `factor` times `other`.
    fn plus(mut self, factor: i16, other: &Filter) -> Option<Self> {
        for (&lag, weight) in &other.weights {
            let sum = self.weights.entry(lag).or_default();
            *sum = sum.checked_add(weight.checked_mul(factor)?)?;
        }
        (self.source == other.source).then_some(self)
    }

    fn times(&self, factor: i16) -> Option<Self> {
        Self { source: self.source, weights: BTreeMap::new() }.plus(factor, self)
    }
}

/// The filters among `cells`, given each tap's source and lag. `is_exact` says that a shift cuts nothing off.
pub fn find(
    program: &Program,
    cells: &[Id],
    taps: impl Iterator<Item = (Id, (Id, u32))>,
    is_exact: impl Fn(Id) -> bool,
) -> BTreeMap<Id, Filter> {
    let graph = &program.graph;
    let taps = taps.filter(|&(id, _)| SAMPLE.holds(graph[id].ty));
    let mut sums: FxHashMap<Id, Filter> =
        taps.map(|(id, (source, lag))| (id, Filter { source, weights: [(lag, 1)].into() })).collect();
    for &id in cells.iter().filter(|&&id| SUM.holds(graph[id].ty)) {
        let args = &graph[id].args;
        let sum = || match *graph[id].arith()? {
            Arith::Add => sums.get(&args[0])?.clone().plus(1, sums.get(&args[1])?),
            Arith::Sub => sums.get(&args[0])?.clone().plus(-1, sums.get(&args[1])?),
            Arith::Mul => (0..2).find_map(|side| {
                sums.get(&args[1 - side])?.times(graph[args[side]].constant()?.try_into().ok()?)
            }),
            Arith::Shift(places @ 0..15) if is_exact(id) => sums.get(&args[0])?.times(1 << places),
            _ => None,
        };
        sums.extend(sum().map(|sum| (id, sum)));
    }
    let is_dense = |filter: &Filter| {
        filter.weights.len() >= FEWEST_TERMS && filter.taps().1.len() <= 4 * filter.weights.len()
    };
    sums.into_iter().filter(|(_, filter)| is_dense(filter)).collect()
}
