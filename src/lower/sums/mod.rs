//! Sums and products with constants, as shared graphs of shifts and adds.
//!
//! `rows` finds each linear function that a block computes, however it was written. `choose` builds
//! several networks for each set of rows that share inputs, and keeps the cheapest. Every network
//! is exact, so none changes a bit.

mod choose;
mod cost;
mod digits;
mod export;
mod multiples;
mod network;
mod rows;
mod sharing;
mod tree;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

pub use self::digits::canonical;
pub use self::export::adder_graphs;
use self::network::{Network, NodeId, Term};
use super::graph::{Graph, Id};
use super::program::Effect;
use super::word::Word;
use crate::fixed::{Format, Range};
use crate::ir::{Design, ValueId};
use crate::precision::Plan;
use crate::target::Fabric;

/// The networks of a design, and the cells that have been built for them.
#[derive(Default)]
pub struct Sums {
    networks: Vec<(Network, IndexVec<NodeId, Option<Id>>)>,
    /// For each row: its network, its term there, and the operation that its inner adders serve.
    results: FxHashMap<ValueId, (usize, Term, Option<ValueId>)>,
}

impl Sums {
    pub fn of(design: &Design, plan: &Plan, fabric: Fabric) -> Self {
        let (mut sums, groups) = (Self::default(), rows::groups(design, plan));
        let mut chooser = choose::Chooser::new(&groups, fabric);
        for rows in &groups {
            let (network, results) = chooser.cheapest(rows, plan);
            let number = sums.networks.len();
            sums.results
                .extend(rows.iter().zip(results).map(|(row, term)| (row.root, (number, term, row.inner))));
            let cells = network.nodes.iter().map(|_| None).collect();
            sums.networks.push((network, cells));
        }
        sums
    }

    /// The cell of a value and its fraction bits, if a network computes it. `cells` has its inputs'.
    pub fn build(
        &mut self,
        value: ValueId,
        graph: &mut Graph<Effect>,
        cells: &IndexVec<ValueId, Id>,
    ) -> Option<(Id, i32)> {
        let &(number, term, inner) = self.results.get(&value)?;
        let (network, built) = &mut self.networks[number];
        let delay = |graph: &mut Graph<Effect>, input, steps, ty| {
            graph.effect(Effect::Delay(steps), &[Id::TRUE, input], ty)
        };
        let origin = std::mem::replace(&mut graph.origin, inner.or(Some(value)));
        for operand in network.nodes[term.node].operands() {
            network.build(operand, built, graph, |leaf| cells[leaf], delay);
        }
        graph.origin = origin;
        Some((network.build(term.node, built, graph, |leaf| cells[leaf], delay), -term.shift))
    }
}

/// A cell times a power of two, which is added or subtracted.
#[derive(Clone, Copy)]
pub struct Addend {
    pub cell: Id,
    pub shift: u32,
    pub negated: bool,
}

/// The exact sum, as a tree of narrow adders.
pub fn add_up<E>(graph: &mut Graph<E>, addends: &[Addend]) -> Id {
    let mut network = Network::default();
    let term = |&Addend { cell, shift, negated }: &Addend| {
        let Word { signed, bits } = graph[cell].ty;
        let range: Range = Format { signed, bits, frac: 0 }.range();
        Term { node: network.leaf(cell, range, 0), shift: shift as i32, negated }
    };
    let terms = addends.iter().filter(|addend| addend.cell != Id::FALSE).map(term).collect();
    let total = network.tree(terms, true);
    let mut built = network.nodes.iter().map(|_| None).collect();
    let cell =
        network.build(total.node, &mut built, graph, |cell| cell, |_, _, _, _| unreachable!("no delay"));
    graph.shift(cell, total.shift)
}
