//! The networks of a design as graphs over its real values, for a plan to keep.

use index_vec::IndexVec;

use super::choose::Chooser;
use super::network::{Kind, Network, NodeId, Term};
use super::rows::{self, Row};
use crate::choices::{Adder, Adders, Tap};
use crate::ir::Design;
use crate::precision::Plan;
use crate::target::Fabric;

/// A graph for each set of sums that has products, on a fabric that gives constants no DSP blocks.
pub fn adder_graphs(design: &Design, plan: &Plan, fabric: Fabric, transposes: bool) -> Vec<Adders> {
    let mut groups = rows::groups(design, plan);
    groups.retain(|rows| {
        rows.iter().flat_map(|row| &row.inputs).any(|input| input.factor.significant_bits() > 1)
    });
    let mut chooser = Chooser::new(&groups, fabric);
    chooser.transposes = transposes;
    let graph = |rows: &Vec<Row>| {
        let (network, results) = chooser.cheapest(rows, plan);
        export(&network, rows, &results, plan)
    };
    groups.iter().map(graph).collect()
}

fn export(network: &Network, rows: &[Row], results: &[Term], plan: &Plan) -> Adders {
    let mut is_used: IndexVec<NodeId, bool> = network.nodes.iter().map(|_| false).collect();
    results.iter().for_each(|term| is_used[term.node] = true);
    for (id, node) in network.nodes.iter_enumerated().rev() {
        node.operands().iter().for_each(|&operand| is_used[operand] |= is_used[id]);
    }
    // A network counts in integers. Each is a graph's node, which is about as large as its inputs, shifted.
    let (mut nodes, mut taps) = (Vec::new(), IndexVec::<NodeId, Tap>::new());
    let tap =
        |taps: &IndexVec<NodeId, Tap>, term: Term| Tap(taps[term.node].0, taps[term.node].1 + term.shift);
    for (id, node) in network.nodes.iter_enumerated() {
        let (adder, scale) = match &node.kind {
            Kind::Leaf(value) => (Adder::Input(*value), plan.values[*value].frac()),
            Kind::Const(value) => (Adder::Constant(value.clone().into()), 0),
            &Kind::Delay(input, steps) => (Adder::Delay(Tap(taps[input].0, 0), steps), taps[input].1),
            Kind::Sum(terms) => {
                let operands = terms.map(|term| tap(&taps, term));
                let scale = operands[0].1.max(operands[1].1);
                let operands = operands.map(|Tap(node, shift)| Tap(node, shift - scale));
                (if terms[1].negated { Adder::Sub(operands) } else { Adder::Add(operands) }, scale)
            }
            Kind::Product(..) => unreachable!("no constant takes a DSP block"),
        };
        taps.push(Tap(nodes.len(), scale));
        nodes.extend(is_used[id].then_some(adder));
    }
    Adders {
        nodes,
        results: rows.iter().zip(results).map(|(row, &term)| (row.root, tap(&taps, term))).collect(),
    }
}
