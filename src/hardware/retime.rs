//! Moves operations between stages, to where the fewest register bits are needed.
//!
//! This is a linear program over difference constraints (Leiserson and Saxe, 1991). Each round finds
//! the best set of operations to move one way as a minimum cut (Picard, 1976), and moves it as far
//! as it can go.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

/// The rounds stop when their constraints add up to this, so a huge kernel gets few or none.
pub const EFFORT: usize = 1 << 19;

/// Stages, which all lie from 0 to `last`, to be chosen so that their weighted sum is least.
pub struct Problem {
    pub stages: Vec<u32>,
    /// `None` for one that must stay.
    pub weights: Vec<Option<i64>>,
    /// The second stage is at least the first plus the third. They hold at the start.
    pub constraints: Vec<(usize, usize, i64)>,
    pub last: u32,
}

impl Problem {
    pub fn solve(&mut self) {
        let mut idle = 0;
        for direction in [1, -1].into_iter().cycle().take(EFFORT / self.constraints.len().max(1)) {
            idle = if self.improve(direction) { 0 } else { idle + 1 };
            if idle == 2 {
                break;
            }
        }
    }

    /// Each constraint as the stage that would drag the other along, that other, and the room between them.
    fn drags(&self, direction: i64) -> impl Iterator<Item = (usize, usize, i64)> + '_ {
        self.constraints.iter().map(move |&(from, to, gap)| {
            let room = i64::from(self.stages[to]) - i64::from(self.stages[from]) - gap;
            if direction > 0 { (from, to, room) } else { (to, from, room) }
        })
    }

    fn room(&self, node: usize, direction: i64) -> i64 {
        i64::from(if direction > 0 { self.last - self.stages[node] } else { self.stages[node] })
    }

    fn improve(&mut self, direction: i64) -> bool {
        const ENDLESS: u64 = 1 << 48;
        let count = self.stages.len();
        let mut network = DiGraph::<(), u64>::with_capacity(count + 2, count + self.constraints.len());
        (0..count).for_each(|_| _ = network.add_node(()));
        let (source, sink) = (network.add_node(()), network.add_node(()));
        for (node, weight) in self.weights.iter().enumerate() {
            match weight.filter(|_| self.room(node, direction) > 0).map(|weight| weight * direction) {
                None => _ = network.add_edge(NodeIndex::new(node), sink, ENDLESS),
                Some(cost @ 1..) => _ = network.add_edge(NodeIndex::new(node), sink, cost as u64),
                Some(0) => {}
                Some(gain) => _ = network.add_edge(source, NodeIndex::new(node), gain.unsigned_abs()),
            }
        }
        for (from, to, _) in self.drags(direction).filter(|&(_, _, room)| room == 0) {
            network.add_edge(NodeIndex::new(from), NodeIndex::new(to), ENDLESS);
        }
        let (_, flows) = dinics(&network, source, sink);
        let (mut moves, mut pending) = (vec![false; count + 2], vec![source]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut moves[node.index()], true) {
                let onward =
                    network.edges_directed(node, Outgoing).filter(|it| flows[it.id().index()] < *it.weight());
                let back = network.edges_directed(node, Incoming).filter(|it| flows[it.id().index()] > 0);
                pending.extend(onward.map(|it| it.target()).chain(back.map(|it| it.source())));
            }
        }
        let moved = || (0..count).filter(|&node| moves[node]);
        let between = self.drags(direction).filter(|&(from, to, _)| moves[from] && !moves[to]).map(|it| it.2);
        let Some(step) = moved().map(|node| self.room(node, direction)).chain(between).min() else {
            return false;
        };
        moved().for_each(|node| self.stages[node] = (i64::from(self.stages[node]) + step * direction) as u32);
        true
    }
}
