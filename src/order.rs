//! The order in which to visit a graph that has cycles.

use petgraph::graph::{DiGraph, NodeIndex};

/// The strongly connected components of nodes `0..count`, where an edge `(a, b)` says that `a`
/// needs `b`. Each component is sorted, and comes after those that it needs.
pub fn components(count: usize, needs: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, 2 * count);
    (0..count).for_each(|_| _ = graph.add_node(()));
    for (from, to) in needs {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
    }
    // Kosaraju's algorithm does not recurse, so a long chain cannot overflow the stack.
    let sorted = |mut component: Vec<NodeIndex>| {
        component.sort_unstable();
        component.into_iter().map(NodeIndex::index).collect()
    };
    petgraph::algo::kosaraju_scc(&graph).into_iter().map(sorted).collect()
}
