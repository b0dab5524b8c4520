//! The worst-case peak gains of a linear network with delays, with a proven tail.
//!
//! Each impulse response is summed in plain doubles. What that leaves out (the tail, the doubles'
//! own rounding and the width of the factors) is itself an input to the network, so the true gains `G`
//! keep to `G <= sums + residuals * G`. Any `G` that bounds the right-hand side bounds them, and proves
//! the network stable (compare Volkova, Hilaire and Lauter, 2015).

use crate::fixed::Interval;

/// A response has died away when what is left of it is this share of its sum.
const SETTLED: f64 = 1.0 / (1u64 << 36) as f64;
/// This covers the rounding of sums of up to 2^28 positive terms.
const PADDED: f64 = 1.0 + 1.0 / (1 << 24) as f64;
/// Smaller numbers count as residuals, since their products could underflow.
const NEGLIGIBLE: f64 = 1e-140;
const MOST_HISTORY: usize = 1 << 22;

/// The sums of the positive and of the negative terms of a response.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gain {
    pub positive: f64,
    pub negative: f64,
}

impl Gain {
    pub const ONE: Self = Self { positive: 1.0, negative: 0.0 };

    pub fn of(slope: Interval) -> Self {
        Self { positive: slope.hi.max(0.0), negative: (-slope.lo).max(0.0) }
    }

    pub fn total(self) -> f64 {
        self.positive + self.negative
    }

    /// All responses to inputs that each lie in `input`, or are 0.
    pub fn response(self, input: Interval) -> Interval {
        let input = input.hull(Interval::ZERO);
        input * Interval::new(0.0, self.positive) - input * Interval::new(0.0, self.negative)
    }

    /// The gain through this and then the other.
    pub fn then(self, other: Self) -> Self {
        let end = |a: f64, b: f64| {
            let [first, second] = [(self.positive, a), (self.negative, b)]
                .map(|(x, y)| Interval::new(0.0, x) * Interval::new(0.0, y));
            (first + second).hi
        };
        Self { positive: end(other.positive, other.negative), negative: end(other.negative, other.positive) }
    }

    /// The gain of both side by side.
    pub fn and(self, other: Self) -> Self {
        let sum = |gain: Self| Interval::new(-gain.negative, gain.positive);
        Self::of(sum(self) + sum(other))
    }
}

/// Node `to` has `factor` times node `from`, as that was `lag` steps ago. With no lag, `from` comes first.
pub struct Edge {
    pub to: usize,
    pub from: usize,
    pub lag: usize,
    pub factor: Interval,
}

/// For each node, the gain to it from an input at each node. `None` unless the network is proven stable
/// before `budget` multiplications are spent.
pub fn gains(nodes: usize, edges: &[Edge], budget: &mut usize) -> Option<Vec<Vec<Gain>>> {
    let runs: Vec<_> =
        (0..nodes).map(|target| respond(nodes, edges, target, budget)).collect::<Option<_>>()?;
    let slack = |bounds: &[Vec<f64>], to: usize, from: usize| {
        PADDED * (0..nodes).map(|via| runs[to].1[via] * bounds[via][from]).sum::<f64>()
    };
    let improved = |bounds: &[Vec<f64>], margin: f64| -> Vec<Vec<f64>> {
        let bound = |to: usize, from: usize| margin * (runs[to].0[from].total() + slack(bounds, to, from));
        (0..nodes).map(|to| (0..nodes).map(|from| bound(to, from)).collect()).collect()
    };
    let mut bounds = vec![vec![0.0; nodes]; nodes];
    for _ in 0..8 {
        bounds = improved(&bounds, 1.01);
        *budget = budget.checked_sub(2 * nodes.pow(3))?;
        let next = improved(&bounds, PADDED);
        if next
            .iter()
            .flatten()
            .zip(bounds.iter().flatten())
            .all(|(next, bound)| next <= bound && bound.is_finite())
        {
            let gain = |to: usize, from: usize| {
                runs[to].0[from].and(Gain::of(Interval::within(slack(&next, to, from))))
            };
            return Some((0..nodes).map(|to| (0..nodes).map(|from| gain(to, from)).collect()).collect());
        }
    }
    None
}

/// Runs the network backwards from `target`. Gives each node's sums, and its residual.
fn respond(nodes: usize, edges: &[Edge], target: usize, budget: &mut usize) -> Option<(Vec<Gain>, Vec<f64>)> {
    let plain = |edge: &Edge| Some(edge.factor.middle()).filter(|it| it.abs() > NEGLIGIBLE).unwrap_or(0.0);
    let mut users = vec![Vec::new(); nodes];
    edges.iter().for_each(|edge| users[edge.from].push((edge.to, edge.lag, plain(edge))));
    let span = (edges.iter().map(|edge| edge.lag).max().unwrap_or(0) + 1).next_power_of_two();
    (span * nodes <= MOST_HISTORY).then_some(())?;
    let place = |step: usize, node: usize| (step & (span - 1)) * nodes + node;
    let (mut history, mut sums, mut dropped) =
        (vec![0.0; span * nodes], vec![Gain::default(); nodes], vec![0.0; nodes]);
    let stride = span.max(64);
    for start in (0..).step_by(stride) {
        *budget = budget.checked_sub(stride * (edges.len() + nodes))?;
        let before = history.clone();
        for step in start..start + stride {
            for node in (0..nodes).rev() {
                let terms = users[node]
                    .iter()
                    .map(|&(to, lag, factor)| factor * history[place(step.wrapping_sub(lag), to)]);
                let mut weight = terms.sum::<f64>() + f64::from(u8::from(step == 0 && node == target));
                if weight.abs() < NEGLIGIBLE {
                    dropped[node] += std::mem::take(&mut weight).abs();
                }
                history[place(step, node)] = weight;
                sums[node].positive += weight.max(0.0);
                sums[node].negative += (-weight).max(0.0);
            }
        }
        let mut tails = vec![0.0; nodes];
        for edge in edges {
            let unspent = (1..=edge.lag).map(|back| history[place(start + stride - back, edge.to)].abs());
            tails[edge.from] += edge.factor.size() * unspent.sum::<f64>();
        }
        if !sums.iter().all(|sum| sum.total() < 1.0 / NEGLIGIBLE) {
            return None;
        } else if tails.iter().zip(&sums).all(|(tail, sum)| *tail <= SETTLED * sum.total()) {
            for edge in edges {
                let rounding = (users[edge.from].len() + 2) as f64 * f64::EPSILON * edge.factor.size();
                let doubt = (edge.factor - Interval::point(plain(edge))).size() + rounding;
                tails[edge.from] += doubt * sums[edge.to].total();
            }
            let padded =
                |sum: Gain| Gain { positive: sum.positive * PADDED, negative: sum.negative * PADDED };
            let residuals = tails.iter().zip(dropped).map(|(tail, dropped)| (tail + dropped) * PADDED);
            return Some((sums.into_iter().map(padded).collect(), residuals.collect()));
        } else if history == before {
            return None;
        }
    }
    None
}

#[test]
fn gains_are_those_of_geometric_series() {
    let pole = |factor: f64| {
        let edges = [Edge { to: 0, from: 0, lag: 1, factor: Interval::point(factor) }];
        gains(1, &edges, &mut (1 << 24)).map(|gains| gains[0][0])
    };
    for radius in [0.5, 0.999] {
        let (even, odd) = (1.0 / (1.0 - radius * radius), radius / (1.0 - radius * radius));
        let (slow, ringing) = (pole(radius).unwrap(), pole(-radius).unwrap());
        for (found, sum) in [(slow.positive, even + odd), (ringing.positive, even), (ringing.negative, odd)] {
            assert!(sum <= found && found < sum * 1.000001, "{found} for {sum}");
        }
    }
    assert!([1.0, -1.0, 1.0001].map(pole).iter().all(Option::is_none));
}
