//! The order in which to visit a graph that has cycles.

/// Sets of nodes, one after another.
pub struct Components {
    nodes: Vec<u32>,
    /// Where each set ends.
    ends: Vec<u32>,
}

impl Components {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        let start = |number: usize| number.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        self.ends.iter().enumerate().map(move |(number, &end)| &self.nodes[start(number)..end as usize])
    }
}

/// The strongly connected components of nodes `0..count`, each sorted and after those that it `needs`.
///
/// This is Tarjan's algorithm (1972). It keeps its own stack, because a design can be one long chain,
/// and asks for edges as it goes, because a copy of the graph costs more than the search.
pub fn components<I: Iterator<Item = usize>>(count: usize, needs: impl Fn(usize) -> I) -> Components {
    const UNSEEN: u32 = 0;
    const PLACED: u32 = u32::MAX;
    // For each node on `open`, the lowest height there that it is known to reach, from 1.
    let mut lowest = vec![UNSEEN; count];
    let (mut open, mut path) = (Vec::new(), Vec::new());
    let mut found = Components { nodes: Vec::with_capacity(count), ends: Vec::new() };
    for root in 0..count {
        let mut entering = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node as u32);
                lowest[node] = open.len() as u32;
                path.push((node, lowest[node], needs(node)));
            }
            let Some((node, height, edges)) = path.last_mut() else { break };
            let (node, height) = (*node, *height);
            match edges.next() {
                Some(next) if lowest[next] == UNSEEN => entering = Some(next),
                Some(next) => lowest[node] = lowest[node].min(lowest[next]),
                None if lowest[node] == height => {
                    path.pop();
                    let component = &mut open[height as usize - 1..];
                    component.sort_unstable();
                    component.iter().for_each(|&member| lowest[member as usize] = PLACED);
                    found.nodes.extend(open.drain(height as usize - 1..));
                    found.ends.push(found.nodes.len() as u32);
                }
                None => {
                    path.pop();
                    path.last()
                        .into_iter()
                        .for_each(|&(parent, ..)| lowest[parent] = lowest[parent].min(lowest[node]));
                }
            }
        }
    }
    found
}

#[test]
fn agrees_with_petgraph() {
    let mut rng = fastrand::Rng::with_seed(0);
    for count in 1..60 {
        let needs: Vec<Vec<usize>> =
            (0..count).map(|_| (0..rng.usize(..3)).map(|_| rng.usize(..count)).collect()).collect();
        let edges =
            needs.iter().zip(0u32..).flat_map(|(needs, from)| needs.iter().map(move |&to| (from, to as u32)));
        let graph = petgraph::graph::DiGraph::<(), ()>::from_edges(
            edges.clone().chain((0..count as u32).map(|it| (it, it))),
        );
        let found = components(count, |node| needs[node].iter().copied());
        let place = |node: u32| found.iter().position(|component| component.contains(&node)).unwrap();
        let expected = petgraph::algo::kosaraju_scc(&graph);
        assert_eq!(found.iter().count(), expected.len());
        assert!(
            expected
                .iter()
                .all(|it| it.iter().all(|node| place(node.index() as u32) == place(it[0].index() as u32)))
        );
        assert!(edges.into_iter().all(|(from, to)| place(to) <= place(from)));
    }
}
