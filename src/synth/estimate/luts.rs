//! Takes gates and the bits that are needed of them, and gives the lookup tables that cover them.
//!
//! Each gate keeps its few best cuts by area flow (Mishchenko et al., "Combinational and sequential
//! mapping with priority cuts", 2007).

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::gates::{Bit, Gates, Node, NodeId};
use crate::target::{Bill, Item, Target};

const CUTS_KEPT: usize = 4;

/// The inputs of a lookup table. In all but a fourfold choice they are in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cut {
    count: usize,
    nodes: [NodeId; 6],
}

impl Default for Cut {
    fn default() -> Self {
        Self { count: 0, nodes: [Bit::ZERO.node(); 6] }
    }
}

impl FromIterator<NodeId> for Cut {
    fn from_iter<I: IntoIterator<Item = NodeId>>(leaves: I) -> Self {
        let mut cut = Self::default();
        for leaf in leaves {
            (cut.nodes[cut.count], cut.count) = (leaf, cut.count + 1);
        }
        cut
    }
}

impl Cut {
    fn leaves(&self) -> &[NodeId] {
        &self.nodes[..self.count]
    }

    /// The inputs of both, unless there are more than `most`.
    fn with(mut self, other: &Cut, most: usize) -> Option<Cut> {
        for &leaf in other.leaves() {
            if self.leaves().contains(&leaf) {
                continue;
            }
            *self.nodes[..most].get_mut(self.count)? = leaf;
            self.count += 1;
        }
        self.nodes[..self.count].sort_unstable();
        Some(self)
    }
}

/// Each node's cuts, the best first.
struct Cuts {
    all: Vec<Cut>,
    ends: Vec<usize>,
}

impl Cuts {
    fn of(&self, id: NodeId) -> &[Cut] {
        &self.all[self.ends[id.index()]..self.ends[id.index() + 1]]
    }
}

pub fn cover(gates: &Gates, loads: &IndexVec<NodeId, u32>, needed: &[Bit], target: Target) -> Bill {
    let best = best_cuts(gates, loads, target.lut_inputs());
    // An inverter is free wherever a table comes before it or after it.
    let mut roots: FxHashSet<Bit> = needed.iter().copied().filter(|bit| bit.varies()).collect();
    roots.retain(|bit| bit.is_inverted() || !best.of(bit.node()).is_empty());
    let mut is_covered: IndexVec<NodeId, bool> = vec![false; loads.len()].into();
    roots.iter().for_each(|bit| is_covered[bit.node()] = true);
    let mut open: Vec<NodeId> = roots.iter().map(|bit| bit.node()).collect();
    let (mut count, mut deep) = (0, 0);
    while let Some(id) = open.pop() {
        let fourfold = fourfold_choice(gates, loads, id).filter(|_| target == Target::Ecp5);
        let cut = fourfold.as_ref().or(best.of(id).first());
        let mut feeders =
            cut.into_iter().flat_map(Cut::leaves).filter(|&&leaf| !best.of(leaf).is_empty()).peekable();
        count += 1 + u64::from(fourfold.is_some());
        deep += u64::from(feeders.peek().is_some());
        open.extend(feeders.filter(|&&leaf| !std::mem::replace(&mut is_covered[leaf], true)));
    }
    Bill::of([(Item::Lut, count), (Item::DeepLut, deep)])
}

/// The inputs of a choice among four bits. An ECP5 makes one of two tables, and the multiplexer between them.
fn fourfold_choice(gates: &Gates, loads: &IndexVec<NodeId, u32>, id: NodeId) -> Option<Cut> {
    let Node::Mux([outer, a, b]) = gates.nodes[id] else { return None };
    let [Node::Mux(ours), Node::Mux(theirs)] = [a, b].map(|arm| &gates.nodes[arm.node()]) else {
        return None;
    };
    let is_whole = ours[0].node() == theirs[0].node() && loads[a.node()] == 1 && loads[b.node()] == 1;
    let inputs = ours.iter().chain(&theirs[1..]).chain([&outer]);
    (is_whole && inputs.clone().all(|bit| bit.varies())).then(|| inputs.map(|bit| bit.node()).collect())
}

/// Only gates have cuts.
fn best_cuts(gates: &Gates, loads: &IndexVec<NodeId, u32>, inputs: usize) -> Cuts {
    let mut best = Cuts { all: Vec::new(), ends: vec![0; loads.len() + 1] };
    // Each load's share of the tables that make a node.
    let mut flow: IndexVec<NodeId, f32> = vec![0.0; loads.len()].into();
    let (mut cuts, mut joined, mut ranked) = (Vec::new(), Vec::new(), Vec::new());
    for (id, node) in gates.nodes.iter_enumerated() {
        if loads[id] > 0 && !node.operands().is_empty() {
            cuts.push(Cut::default());
            for operand in node.operands().iter().filter(|bit| bit.varies()).map(|bit| bit.node()) {
                let alone = Cut::from_iter([operand]);
                for cut in cuts.drain(..) {
                    joined.extend(
                        best.of(operand).iter().chain([&alone]).filter_map(|it| cut.with(it, inputs)),
                    );
                }
                std::mem::swap(&mut cuts, &mut joined);
            }
            let area = |cut: &Cut| 1.0 + cut.leaves().iter().map(|&leaf| flow[leaf]).sum::<f32>();
            // The bits of a positive float are in its own order.
            ranked.extend(cuts.drain(..).map(|cut| (area(&cut).to_bits(), cut)));
            ranked.sort_unstable();
            ranked.dedup();
            flow[id] = f32::from_bits(ranked[0].0) / loads[id] as f32;
            best.all.extend(ranked.drain(..).take(CUTS_KEPT).map(|(_, cut)| cut));
        }
        best.ends[id.index() + 1] = best.all.len();
    }
    best
}
