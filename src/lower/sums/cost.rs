//! About how much of a device a network takes, once it is pipelined.

use index_vec::IndexVec;

use super::network::{Kind, Network, NodeId, Term};
use crate::lower::{Word, tiling};
use crate::target::{Fabric, LONGEST_CHAIN};

/// The logic cells that it takes to enter and leave a carry chain.
const CHAIN_ENDS: u32 = 4;
/// The cells that a DSP block must save: about what one adder and its register take.
const BLOCK: u32 = 48;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub logic: u64,
    pub flip_flops: u64,
    pub blocks: usize,
}

impl Cost {
    /// A device has logic cells and flip-flops in pairs, so the greater count matters most.
    pub fn cells(self) -> u64 {
        let [fewer, more] = [self.logic.min(self.flip_flops), self.logic.max(self.flip_flops)];
        (fewer + 3 * more) / 2 + self.blocks as u64 * u64::from(BLOCK)
    }
}

/// The bits of a delay line.
pub fn delay_bits(steps: u32, bits: u32) -> u64 {
    u64::from(steps.min(LONGEST_CHAIN) * bits)
}

/// The levels of adders that a DSP block is as slow as.
pub fn product_levels(fabric: Fabric) -> u32 {
    fabric.product_latency().max(2)
}

impl Network {
    /// The cost of all the nodes, of which `results` are wanted together.
    pub fn cost(&self, results: &[Term], fabric: Fabric) -> Cost {
        let mut cost = Cost::default();
        for node in &self.nodes {
            let bits = node.ty.bits;
            match node.kind {
                Kind::Sum([first, second]) => {
                    let passes = if second.negated { second.shift } else { first.shift.max(second.shift) };
                    let chain = bits.saturating_add_signed(-passes).next_multiple_of(2);
                    cost.logic += u64::from(chain + CHAIN_ENDS);
                }
                Kind::Product(input, ref factor) => {
                    let operands = [self.nodes[input].ty, Word::of_value(factor)];
                    let tiles = fabric.device.blocks().map(|blocks| tiling(blocks, operands));
                    let blocks = tiles.map_or(1, |[a, b]| a.0 * b.0);
                    cost.logic += u64::from((blocks - 1) * bits);
                    cost.blocks += blocks as usize;
                }
                Kind::Delay(_, steps) => cost.flip_flops += delay_bits(steps, bits),
                Kind::Leaf(_) | Kind::Const(_) => {}
            }
        }
        cost.flip_flops +=
            self.pipeline_bits(results, product_levels(fabric)) / u64::from(fabric.adders_per_stage());
        cost
    }

    /// The register bits with one adder to a stage, when each adder waits for as long as that saves some.
    fn pipeline_bits(&self, results: &[Term], product_levels: u32) -> u64 {
        let end = results.iter().map(|term| self.nodes[term.node].depth).max().unwrap_or(0);
        let mut levels: IndexVec<NodeId, u32> = self.nodes.iter().map(|node| node.depth).collect();
        // The first and the last level at which each node is read.
        let mut reads: IndexVec<NodeId, (u32, u32)> = self.nodes.iter().map(|_| (u32::MAX, 0)).collect();
        results.iter().for_each(|term| reads[term.node] = (end, end));
        let start = |id: NodeId, level: u32| match self.nodes[id].kind {
            Kind::Sum(_) => level - 1,
            Kind::Product(..) => level - product_levels,
            _ => level,
        };
        for (id, node) in self.nodes.iter_enumerated() {
            node.operands()
                .iter()
                .for_each(|&input| reads[input].1 = reads[input].1.max(start(id, node.depth)));
        }
        let bits = |id: NodeId| {
            if matches!(self.nodes[id].kind, Kind::Const(_)) { 0 } else { self.nodes[id].ty.bits }
        };
        let mut total = 0;
        for (id, node) in self.nodes.iter_enumerated().rev() {
            let (operands, is_sum) = (node.operands(), matches!(node.kind, Kind::Sum(_)));
            let kept_longer = |level: u32| -> u32 {
                operands.iter().filter(|&&it| reads[it].1 < level).map(|&it| bits(it)).sum()
            };
            while is_sum && levels[id] < reads[id].0.min(end) && kept_longer(levels[id]) <= bits(id) {
                levels[id] += 1;
            }
            let level = start(id, levels[id]);
            operands.iter().for_each(|&it| reads[it] = (reads[it].0.min(level), reads[it].1.max(level)));
            total +=
                u64::from(bits(id) * reads[id].1.saturating_sub(if is_sum { level } else { levels[id] }));
        }
        total
    }
}
