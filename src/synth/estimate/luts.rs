//! Takes gates and the bits that are needed of them, and gives the lookup tables that cover them.
//!
//! Each gate keeps its few best cuts by area flow (Mishchenko et al., "Combinational and sequential
//! mapping with priority cuts", 2007).

use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::gates::{Bit, Gates, Node, NodeId};
use crate::target::{Bill, Item, Target};

const CUTS_KEPT: usize = 4;

/// The inputs of a lookup table, in order.
type Cut = SmallVec<[NodeId; 6]>;

pub fn cover(gates: &Gates, loads: &IndexVec<NodeId, u32>, needed: &[Bit], target: Target) -> Bill {
    let best = best_cuts(gates, loads, target.lut_inputs());
    // An inverter is free wherever a table comes before it or after it.
    let mut roots: FxHashSet<Bit> = needed.iter().copied().filter(|bit| bit.varies()).collect();
    roots.retain(|bit| bit.is_inverted() || !best[bit.node()].is_empty());
    let mut is_covered: IndexVec<NodeId, bool> = vec![false; best.len()].into();
    roots.iter().for_each(|bit| is_covered[bit.node()] = true);
    let mut open: Vec<NodeId> = roots.iter().map(|bit| bit.node()).collect();
    let (mut count, mut deep) = (0, 0);
    while let Some(id) = open.pop() {
        let fourfold = fourfold_choice(gates, loads, id).filter(|_| target == Target::Ecp5);
        let cut = fourfold.as_ref().or(best[id].first());
        let mut feeders = cut.into_iter().flatten().filter(|&&leaf| !best[leaf].is_empty()).peekable();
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
fn best_cuts(gates: &Gates, loads: &IndexVec<NodeId, u32>, inputs: usize) -> IndexVec<NodeId, Vec<Cut>> {
    let mut best: IndexVec<NodeId, Vec<Cut>> = vec![Vec::new(); loads.len()].into();
    // Each load's share of the tables that make a node.
    let mut flow: IndexVec<NodeId, f32> = vec![0.0; loads.len()].into();
    for (id, node) in
        gates.nodes.iter_enumerated().filter(|&(id, node)| loads[id] > 0 && !node.operands().is_empty())
    {
        let mut cuts = vec![Cut::new()];
        for operand in node.operands().iter().filter(|bit| bit.varies()).map(|bit| bit.node()) {
            let alone: Cut = smallvec![operand];
            let others = || best[operand].iter().chain([&alone]);
            let joined = cuts.iter().flat_map(|cut| others().map(|other| union(cut, other)));
            cuts = joined.filter(|cut| cut.len() <= inputs).collect();
        }
        let area = |cut: &Cut| 1.0 + cut.iter().map(|&leaf| flow[leaf]).sum::<f32>();
        cuts.sort_by(|a, b| area(a).total_cmp(&area(b)).then_with(|| (a.len(), a).cmp(&(b.len(), b))));
        cuts.dedup();
        cuts.truncate(CUTS_KEPT);
        flow[id] = area(&cuts[0]) / loads[id] as f32;
        best[id] = cuts;
    }
    best
}

fn union(a: &Cut, b: &Cut) -> Cut {
    let mut leaves: SmallVec<[NodeId; 12]> = a.iter().chain(b).copied().collect();
    leaves.sort_unstable();
    leaves.dedup();
    Cut::from_slice(&leaves)
}
