//! Takes a directed graph, and gives each vertex a layer and a place across it, and each edge a route.
//!
//! This is the method of Sugiyama, Tagawa and Toda (1981). The long edges of one vertex share their
//! waypoints, so there are no more of those than vertices times layers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::order::components;

const SWEEPS: usize = 12;
/// How strongly the middle pulls at each vertex, beside one neighbour. Without it, a cascade drifts sideways.
const CENTRING: f64 = 0.15;
/// The room that an edge takes where it passes through a layer.
const LANE: f64 = 10.0;

/// A vertex, or a waypoint of an edge.
#[derive(Clone, Copy)]
pub struct Spot {
    pub layer: usize,
    /// Where its middle is.
    pub across: f64,
    breadth: f64,
}

pub struct Layout {
    /// The vertices come first.
    pub spots: Vec<Spot>,
    pub routes: Vec<Route>,
    pub layers: usize,
    pub breadth: f64,
}

pub struct Route {
    /// A spot in each layer, from the lowest to the highest.
    pub spots: Vec<usize>,
    /// Whether the edge runs against that order.
    pub is_backward: bool,
}

/// Each vertex's depth. In a cycle, the edges that lead to earlier vertices count as reversed.
pub fn ranks(count: usize, edges: &BTreeSet<(usize, usize)>) -> Vec<usize> {
    let (mut sources, mut users) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(from, to) in edges {
        sources[to].push(from);
        users[from].push(to);
    }
    let mut ranks = vec![None; count];
    for &vertex in components(count, |vertex| sources[vertex].iter().copied()).iter().flatten() {
        let neighbours = sources[vertex as usize].iter().chain(&users[vertex as usize]);
        let deepest = neighbours.filter_map(|&other| ranks[other]).max();
        ranks[vertex as usize] = Some(deepest.map_or(0, |rank| rank + 1));
    }
    ranks.into_iter().flatten().collect()
}

impl Layout {
    /// Each vertex takes `breadth` across its layer.
    pub fn of(count: usize, edges: &BTreeSet<(usize, usize)>, breadth: f64) -> Self {
        let ranks = tightened(ranks(count, edges), edges);
        let mut spots: Vec<Spot> = ranks.iter().map(|&layer| Spot { layer, across: 0.0, breadth }).collect();
        let mut waypoints = BTreeMap::new();
        let routes = edges.iter().map(|&(from, to)| {
            let is_backward = ranks[to] < ranks[from];
            let (first, last) = if is_backward { (to, from) } else { (from, to) };
            let between = (ranks[first] + 1..ranks[last]).map(|layer| {
                *waypoints.entry((from, layer)).or_insert_with(|| {
                    spots.push(Spot { layer, across: 0.0, breadth: LANE });
                    spots.len() - 1
                })
            });
            Route { spots: [first].into_iter().chain(between).chain([last]).collect(), is_backward }
        });
        let (routes, layers) = (routes.collect(), ranks.iter().max().map_or(0, |last| last + 1));
        let mut layout = Self { spots, routes, layers, breadth: 0.0 };
        layout.untangle();

        let edge = |side: f64| layout.spots.iter().map(move |spot| spot.across + side * spot.breadth);
        let (low, high) = (edge(-0.5).fold(f64::MAX, f64::min), edge(0.5).fold(f64::MIN, f64::max));
        layout.spots.iter_mut().for_each(|spot| spot.across -= low);
        Self { breadth: high - low, ..layout }
    }

    /// Sweeps down and up, and moves each spot towards the mean of its neighbours in the layer just passed.
    fn untangle(&mut self) {
        let mut neighbours = vec![[BTreeSet::new(), BTreeSet::new()]; self.spots.len()];
        for pair in self.routes.iter().flat_map(|route| route.spots.windows(2)) {
            neighbours[pair[1]][0].insert(pair[0]);
            neighbours[pair[0]][1].insert(pair[1]);
        }
        let mut layers = vec![Vec::new(); self.layers];
        self.spots.iter().enumerate().for_each(|(number, spot)| layers[spot.layer].push(number));
        for sweep in 0..=SWEEPS {
            for layer in &layers {
                let wish = |&spot: &usize| {
                    let [passed, ahead] = [sweep, sweep + 1].map(|side| &neighbours[spot][side % 2]);
                    let near = if passed.is_empty() { ahead } else { passed };
                    let total: f64 = near.iter().map(|&other| self.spots[other].across).sum();
                    let pull = if self.spots[spot].breadth > LANE { CENTRING } else { 0.0 };
                    (total / (near.len() as f64 + pull), spot)
                };
                self.spread(layer.iter().map(wish).collect());
            }
            layers.reverse();
        }
    }

    /// Puts a layer's spots as near to their wishes as they can be without overlap, by pooling those that crowd.
    fn spread(&mut self, mut wishes: Vec<(f64, usize)>) {
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A pool's spots touch one another. It has the sum of the shifts that they wish for, and their count.
        let (mut pools, mut packed) = (Vec::<(f64, usize)>::new(), 0.0);
        let mean = |(total, count): (f64, usize)| total / count as f64;
        for &(wish, spot) in &wishes {
            let spot = &mut self.spots[spot];
            spot.across = packed + spot.breadth / 2.0;
            packed += spot.breadth;
            let mut pool = (wish - spot.across, 1);
            while let Some(before) = pools.pop_if(|before| mean(*before) > mean(pool)) {
                pool = (pool.0 + before.0, pool.1 + before.1);
            }
            pools.push(pool);
        }
        let shifts = pools.into_iter().flat_map(|pool| std::iter::repeat_n(mean(pool), pool.1));
        wishes.iter().zip(shifts).for_each(|(&(_, spot), shift)| self.spots[spot].across += shift);
    }
}

/// Moves each vertex down to just above its nearest neighbour there, unless that makes its edges longer.
fn tightened(mut ranks: Vec<usize>, edges: &BTreeSet<(usize, usize)>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..ranks.len()).collect();
    order.sort_by_key(|&vertex| Reverse(ranks[vertex]));
    for vertex in order {
        let own = edges.iter().filter(|edge| edge.0 == vertex || edge.1 == vertex);
        let (below, above): (Vec<_>, Vec<_>) =
            own.map(|&(from, to)| ranks[from].max(ranks[to])).partition(|&rank| rank > ranks[vertex]);
        if let Some(nearest) = below.iter().min().filter(|_| below.len() >= above.len()) {
            ranks[vertex] = nearest - 1;
        }
    }
    ranks
}
