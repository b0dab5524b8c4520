//! Builds a set of rows in several ways, and keeps the cheapest network.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::cost::{Cost, delay_bits};
use super::digits::weight;
use super::multiples::{WIDEST, multiples};
use super::network::{Network, NodeId, Term};
use super::rows::{Input, Row};
use super::sharing::{self, Combination, Taste};
use crate::fixed::Fixed;
use crate::ir::ValueId;
use crate::precision::Plan;
use crate::target::Fabric;

/// A design with this many bits of constants gets one try at each way, and a smaller one more.
const EFFORT: usize = 1 << 15;
const MOST_TRIES: usize = 24;

/// Where the delays stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Before the products, as they were written.
    Direct,
    /// Between the sums, so that all products are of present values and no tree is needed.
    Transposed,
}

/// How the products are made.
#[derive(Clone, Copy)]
enum Method {
    /// From pairs of digits that recur.
    Shared(Taste),
    /// From each input's multiples, which make one another. It has a seed.
    Multiples(u64),
    Blocks,
}

pub struct Chooser {
    fabric: Fabric,
    tries: u64,
    /// The DSP blocks that constants may still take. Half of the device's are left to variables.
    blocks: usize,
}

impl Chooser {
    pub fn new(groups: &[Vec<Row>], fabric: Fabric) -> Self {
        let inputs = groups.iter().flatten().flat_map(|row| &row.inputs);
        let bits: usize = inputs.map(|input| input.factor.significant_bits()).sum();
        let tries = (EFFORT / bits.max(1)).clamp(1, MOST_TRIES) as u64;
        Self { fabric, tries, blocks: fabric.device.blocks_for_constants() / 2 }
    }

    /// The network, and each row's term in it.
    pub fn cheapest(&mut self, rows: &[Row], plan: &Plan) -> (Network, Vec<Term>) {
        let inputs = || rows.iter().flat_map(|row| &row.inputs);
        let has_products = inputs().any(|input| input.factor.significant_bits() > 1);
        let taste = |seed: u64| Taste { spare_levels: (seed % 2) as i32, seed: seed / 2 };
        let mut methods = vec![Method::Shared(taste(0))];
        if has_products || rows.len() > 2 {
            methods.extend((1..self.tries).map(|seed| Method::Shared(taste(seed))));
        }
        if has_products {
            methods.extend((0..self.tries).map(Method::Multiples));
            methods.extend((self.blocks > 0).then_some(Method::Blocks));
        }
        let forms = &[Form::Direct, Form::Transposed][..1 + usize::from(inputs().any(|input| input.lag > 0))];
        let ways = forms.iter().flat_map(|&form| methods.iter().map(move |&method| (form, method)));
        let built = ways.filter_map(|(form, method)| build(rows, plan, form, method, self.fabric));
        let (network, results, cost) = built
            .filter(|(_, _, cost)| cost.blocks <= self.blocks)
            .min_by_key(|(_, _, cost)| cost.cells())
            .expect("sharing never gives up");
        self.blocks -= cost.blocks;
        (network, results)
    }
}

/// Where an input joins its row's running total: the oldest first, and then feedback, the most
/// urgent last, so that no loop gets longer than it was written.
type Turn = (Option<Reverse<u32>>, Reverse<u32>);

fn build(
    rows: &[Row],
    plan: &Plan,
    form: Form,
    method: Method,
    fabric: Fabric,
) -> Option<(Network, Vec<Term>, Cost)> {
    let mut network = Network::default();
    let (mut sums, mut turns) = (Vec::new(), Vec::new());
    let mut lines: BTreeMap<ValueId, BTreeSet<u32>> = BTreeMap::new();
    for row in rows {
        let mut parts: BTreeMap<Turn, Combination> = BTreeMap::new();
        parts.insert((None, Reverse(0)), Vec::new());
        for &Input { value, ref factor, source, lag, depth, feedback } in &row.inputs {
            let (value, later) = if form == Form::Transposed { (source, lag) } else { (value, 0) };
            if later < lag {
                lines.entry(source).or_default().insert(lag);
            }
            let range = &plan.values[value];
            let leaf = network.leaf(value, range.shifted(range.frac()), depth);
            parts
                .entry((feedback.map(Reverse), Reverse(later)))
                .or_default()
                .push((leaf, factor.shifted(-range.frac())));
        }
        turns.push(parts.keys().copied().collect::<Vec<_>>());
        sums.extend(parts.into_values());
    }
    let mut terms = products(&mut network, sums, method)?.into_iter();
    let results: Vec<Term> = rows
        .iter()
        .zip(turns)
        .map(|(row, turns)| total(&mut network, &row.constant, turns.into_iter().zip(&mut terms).collect()))
        .collect();
    let mut cost = network.cost(&results, fabric);
    for (source, lags) in lines {
        let gaps = lags.iter().zip([&0].into_iter().chain(&lags)).map(|(lag, before)| lag - before);
        cost.flip_flops +=
            gaps.map(|steps| delay_bits(steps, plan.values[source].format().bits)).sum::<u64>();
    }
    Some((network, results, cost))
}

/// Adds up the parts of a row in turn, with the delays between them.
fn total(network: &mut Network, constant: &Fixed, mut parts: Vec<(Turn, Vec<Term>)>) -> Term {
    if let Some((_, present)) =
        parts.iter_mut().find(|(turn, _)| *turn == (None, Reverse(0)) && !constant.is_zero())
    {
        present.push(network.constant(constant));
    }
    parts.retain(|(_, terms)| !terms.is_empty());
    let last_positive = parts.iter().rposition(|(_, terms)| terms.iter().any(|term| !term.negated));
    let mut running: Option<(Term, u32)> = None;
    for (place, ((_, Reverse(lag)), terms)) in parts.into_iter().enumerate() {
        let part = network.tree(terms, last_positive == Some(place));
        let earlier = running.map(|(earlier, since)| network.delay(earlier, since - lag));
        let must_be_positive = last_positive.is_some_and(|last| last <= place);
        running = Some((earlier.map_or(part, |earlier| network.add(earlier, part, must_be_positive)), lag));
    }
    let total = match running {
        Some((total, lag)) => network.delay(total, lag),
        None => network.constant(&Fixed::ZERO),
    };
    network.positive(total)
}

/// Each sum as terms that are yet to be added.
fn products(network: &mut Network, mut sums: Vec<Combination>, method: Method) -> Option<Vec<Vec<Term>>> {
    if sums.len() == 1 || matches!(method, Method::Blocks) {
        sums = sums.into_iter().map(|sum| folded(network, sum)).collect();
    }
    match method {
        Method::Shared(taste) => Some(sharing::terms(network, &sums, Some(taste))),
        Method::Blocks => {
            let is_dear = |factor: &Fixed| {
                odd_part(factor).0.to_i64().is_none_or(|odd| odd >> 48 > 0 || weight(odd) > 2)
            };
            let (dear, cheap): (Vec<Combination>, Vec<Combination>) =
                sums.into_iter().map(|sum| sum.into_iter().partition(|(_, factor)| is_dear(factor))).unzip();
            let mut terms = sharing::terms(network, &cheap, None);
            for (terms, dear) in terms.iter_mut().zip(dear) {
                terms.extend(dear.iter().map(|(node, factor)| {
                    let (odd, shift, negated) = odd_part(factor);
                    network.product(Term { node: *node, shift, negated }, odd.raw(0))
                }));
            }
            Some(terms)
        }
        Method::Multiples(seed) => {
            let small =
                |factor: &Fixed| odd_part(factor).0.to_i64().filter(|_| factor.significant_bits() <= WIDEST);
            let mut factors: BTreeMap<NodeId, BTreeSet<i64>> = BTreeMap::new();
            for (node, factor) in sums.iter().flatten() {
                factors.entry(*node).or_default().insert(small(factor)?);
            }
            // Where sums have many inputs in common, sharing pairs does far better.
            (factors.len() <= 4 || sums.len() == 1).then_some(())?;
            let mut rng = Rng::with_seed(seed);
            let make =
                |(&node, factors)| Some((node, multiples(network, Term::of(node), factors, &mut rng)?));
            let made: BTreeMap<_, _> = factors.iter().map(make).collect::<Option<_>>()?;
            let term = |(node, factor): &(NodeId, Fixed)| {
                let (_, shift, negated) = odd_part(factor);
                Some(made[node][&small(factor)?].scaled(shift, negated))
            };
            sums.iter().map(|sum| sum.iter().map(term).collect()).collect()
        }
    }
}

/// A factor as an odd, positive integer, a power of two and whether it is negative.
fn odd_part(factor: &Fixed) -> (Fixed, i32, bool) {
    let frac = factor.frac().unwrap_or(0);
    (factor.abs().shifted(frac), -frac, factor.is_negative())
}

/// Adds first the inputs whose factors are alike, as those of a symmetric filter are.
fn folded(network: &mut Network, sum: Combination) -> Combination {
    let (mut alike, mut folded) = (BTreeMap::<_, Vec<Term>>::new(), Vec::new());
    for (node, factor) in sum {
        match factor.significant_bits() {
            1 => folded.push((node, factor)),
            _ => alike.entry(factor.abs()).or_default().push(Term::of(node).scaled(0, factor.is_negative())),
        }
    }
    folded.extend(alike.into_iter().map(|(factor, terms)| {
        let Term { node, shift, negated } = network.tree(terms, false);
        (node, if negated { -&factor } else { factor }.shifted(shift))
    }));
    folded
}
