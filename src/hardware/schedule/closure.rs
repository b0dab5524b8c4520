//! The lightest set of nodes that is closed under implications, as a minimum cut (Picard, 1976).
//!
//! Weight flows from the heavy nodes to the light ones that imply them, in waves down a breadth-first
//! order (Karzanov, 1974). The maximum flows of `petgraph` take time for every node on every path.

/// The weight of a node that may not be chosen.
const ENDLESS: i64 = 1 << 40;
const UNREACHED: u32 = u32::MAX;

/// Which nodes to choose, as few as can be. To choose the first of a pair is to choose the second.
/// Gives `None` once `effort` is spent.
pub fn lightest_closure(
    weights: impl Iterator<Item = Option<i64>>,
    implications: Vec<[usize; 2]>,
    effort: &mut usize,
) -> Option<Vec<bool>> {
    let mut excess: Vec<i64> = weights.map(|weight| weight.unwrap_or(ENDLESS)).collect();
    // Each node's implications, which side of them it is on, and the node on the other.
    let mut starts = vec![0; excess.len() + 1];
    implications.iter().flatten().for_each(|&node| starts[node] += 1);
    (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
    let mut ends = vec![(0, 0, 0); 2 * implications.len()];
    for (pair, nodes) in implications.iter().enumerate().rev() {
        for side in [1, 0] {
            starts[nodes[side]] -= 1;
            ends[starts[nodes[side]]] = (pair, side, nodes[1 - side]);
        }
    }
    let around = |node: usize| ends[starts[node]..starts[node + 1]].iter().copied();
    // What has flowed from the second node of each pair to the first, and so may flow back.
    let mut flows = vec![0; implications.len()];
    let (mut order, mut distances) = (Vec::new(), vec![UNREACHED; excess.len()]);
    loop {
        *effort = effort.checked_sub(excess.len() + implications.len())?;
        order.drain(..).for_each(|node| distances[node] = UNREACHED);
        order.extend((0..excess.len()).filter(|&node| excess[node] < 0));
        order.iter().for_each(|&node| distances[node] = 0);
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            for (_, _, other) in around(node).filter(|&(pair, side, _)| side == 0 || flows[pair] > 0) {
                if distances[other] == UNREACHED {
                    distances[other] = distances[node] + 1;
                    order.push(other);
                }
            }
            next += 1;
        }
        if order.iter().all(|&node| excess[node] <= 0) {
            return Some(distances.iter().map(|&distance| distance != UNREACHED).collect());
        }
        for &node in order.iter().rev() {
            if excess[node] <= 0 {
                continue;
            }
            for (pair, side, other) in around(node).filter(|it| distances[it.2] < distances[node]) {
                let spare = excess[node];
                let moved = if side == 1 { spare } else { spare.min(flows[pair]) };
                flows[pair] += if side == 1 { moved } else { -moved };
                (excess[node], excess[other]) = (excess[node] - moved, excess[other] + moved);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_closed_set_is_lighter_or_as_light_with_fewer_nodes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let weights: Vec<_> = (0..8).map(|_| (rng.u8(..9) > 0).then(|| rng.i64(-9..9))).collect();
            let pairs: Vec<_> = (0..rng.usize(..12)).map(|_| [rng.usize(..8), rng.usize(..8)]).collect();
            let is_closed = |set: &u32| pairs.iter().all(|[from, to]| set >> from & 1 <= set >> to & 1);
            let weight =
                |set: u32| (0..8).filter(|n| set >> n & 1 == 1).map(|n| weights[n]).sum::<Option<i64>>();
            let best = (0..256)
                .filter(is_closed)
                .filter_map(|set| Some((weight(set)?, set.count_ones(), set)))
                .min();
            let found = lightest_closure(weights.iter().copied(), pairs.clone(), &mut 10_000).unwrap();
            assert_eq!(found, (0..8).map(|n| best.unwrap().2 >> n & 1 == 1).collect::<Vec<_>>());
        }
    }
}
