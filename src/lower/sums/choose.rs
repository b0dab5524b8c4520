//! Builds a set of rows in several ways, and keeps the cheapest network.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use super::cost::{Cost, delay_bits, product_levels};
use super::digits::weight;
use super::multiples::{WIDEST, multiples};
use super::network::{Network, NodeId, Term};
use super::rows::{Input, Row};
use super::sharing::{self, Combination};
use crate::fixed::Fixed;
use crate::ir::ValueId;
use crate::precision::Plan;
use crate::target::Fabric;

/// A design with this many bits of constants gets one try, and a smaller one more.
const EFFORT: usize = 1 << 16;
const MOST_TRIES: usize = 128;
/// Each way gets this share of the tries, and then the best way gets them all.
const HEATS: u64 = 16;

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
    Shared,
    /// From each input's multiples, which make one another.
    Multiples,
    Blocks,
}

pub struct Chooser {
    fabric: Fabric,
    tries: u64,
    /// The DSP blocks that constants may still take. Half of the device's are left to variables.
    blocks: usize,
    /// Whether delays always stand between the sums, where trimming narrows them too.
    pub transposes: bool,
}

impl Chooser {
    pub fn new(groups: &[Vec<Row>], fabric: Fabric) -> Self {
        let inputs = groups.iter().flatten().flat_map(|row| &row.inputs);
        let bits: usize = inputs.map(|input| input.factor.significant_bits()).sum();
        let tries = (EFFORT / bits.max(1)).clamp(1, MOST_TRIES) as u64;
        Self { fabric, tries, blocks: fabric.device.blocks_for_constants() / 2, transposes: false }
    }

    /// The network, and each row's term in it.
    pub fn cheapest(&mut self, rows: &[Row], plan: &Plan) -> (Network, Vec<Term>) {
        let inputs = || rows.iter().flat_map(|row| &row.inputs);
        let has_products = inputs().any(|input| input.factor.significant_bits() > 1);
        let methods = [Method::Shared, Method::Multiples, Method::Blocks];
        let methods = &methods[..if has_products { 2 + usize::from(self.blocks > 0) } else { 1 }];
        let has_delays = inputs().any(|input| input.lag > 0);
        let forms = &[Form::Direct, Form::Transposed]
            [usize::from(has_delays && self.transposes)..=usize::from(has_delays)];
        let ways: Vec<_> =
            forms.iter().flat_map(|&form| methods.iter().map(move |&method| (form, method))).collect();
        let tries = if has_products || rows.len() > 2 { self.tries } else { 1 };
        let best = |ways: &[(Form, Method)], seeds: Range<u64>| {
            let tried = ways.iter().flat_map(|&way| seeds.clone().map(move |seed| (way, seed)));
            let built =
                tried.filter_map(|(way, seed)| Some((build(rows, plan, way, seed, self.fabric)?, way)));
            built
                .filter(|((_, _, cost), _)| cost.blocks <= self.blocks)
                .min_by_key(|((_, _, cost), _)| cost.cells())
        };
        // With so many constants one way must do, and a long filter's taps do best as multiples.
        let is_huge = inputs().map(|input| input.factor.significant_bits()).sum::<usize>() > EFFORT;
        let quick =
            (is_huge && rows.len() == 1).then(|| best(&[(forms[forms.len() - 1], Method::Multiples)], 0..1));
        let (first, way) = quick
            .flatten()
            .or_else(|| best(&ways, 0..tries.div_ceil(HEATS)))
            .expect("sharing never gives up");
        let later = best(
            &[way],
            tries.div_ceil(HEATS)..if matches!(way.1, Method::Blocks) { tries.min(2) } else { tries },
        );
        let (network, results, cost) =
            later.map(|it| it.0).filter(|it| it.2.cells() < first.2.cells()).unwrap_or(first);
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
    (form, method): (Form, Method),
    seed: u64,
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
    let mut terms = products(&mut network, sums, method, seed, fabric)?.into_iter();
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
fn products(
    network: &mut Network,
    mut sums: Vec<Combination>,
    method: Method,
    seed: u64,
    fabric: Fabric,
) -> Option<Vec<Vec<Term>>> {
    if sums.len() == 1 || matches!(method, Method::Blocks) {
        sums = sums.into_iter().map(|sum| folded(network, sum)).collect();
    }
    match method {
        Method::Shared => Some(sharing::terms(network, &sums, Some(seed))),
        Method::Blocks => {
            // Whether a factor of two digits is worth a block is left to the cost.
            let is_dear = |factor: &Fixed| {
                odd_part(factor)
                    .0
                    .to_i64()
                    .is_none_or(|odd| odd >> 48 > 0 || weight(odd) > 1 + (seed % 2) as u32)
            };
            let (dear, cheap): (Vec<Combination>, Vec<Combination>) =
                sums.into_iter().map(|sum| sum.into_iter().partition(|(_, factor)| is_dear(factor))).unzip();
            let mut terms = sharing::terms(network, &cheap, None);
            for (terms, dear) in terms.iter_mut().zip(dear) {
                terms.extend(dear.iter().map(|(node, factor)| {
                    let (odd, shift, negated) = odd_part(factor);
                    network.product(Term { node: *node, shift, negated }, odd.raw(0), product_levels(fabric))
                }));
            }
            Some(terms)
        }
        Method::Multiples => {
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
            _ => {
                let (odd, shift, negated) = odd_part(&factor);
                alike.entry(odd).or_default().push(Term { node, shift, negated });
            }
        }
    }
    folded.extend(alike.into_iter().map(|(factor, terms)| {
        let Term { node, shift, negated } = network.tree(terms, false);
        (node, if negated { -&factor } else { factor }.shifted(shift))
    }));
    folded
}
