//! Many multiples of one value, from as few adders and registers as a greedy search finds.
//!
//! Working back from the last stage, it picks the multiples that the stage before must have (after
//! Kumm and others, "Pipelined adder graph optimization for high speed multiple constant
//! multiplication", 2012).

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::digits::{canonical, weight};
use super::network::{Network, Term};

/// Wider constants seldom help to make one another.
pub const WIDEST: usize = 26;
/// The search gives up after looking at this many ways to make each multiple, on average.
const MOST_WAYS: usize = 1 << 14;

/// What it is worth to a wanted multiple that another is had, in hundredths of an adder. To have it
/// early as it is saves more where registers are few, so each search draws that from a range.
const AS_IT_IS: std::ops::Range<i32> = 110..300;
const BY_ONE_ADDER: i32 = 100;
const HALF_WAY: i32 = 35;

/// `a` times `by[0]` plus `b` times `by[1]`, over 2^`down`. The factors are signed powers of two.
#[derive(Clone, Copy)]
struct Recipe {
    of: [i64; 2],
    by: [i64; 2],
    down: i32,
}

/// The term of each of the odd, positive `factors` times `input`, unless the search gives up.
pub fn multiples(
    network: &mut Network,
    input: Term,
    factors: &BTreeSet<i64>,
    rng: &mut Rng,
) -> Option<BTreeMap<i64, Term>> {
    let levels = factors.iter().map(|&factor| weight(factor).next_power_of_two().ilog2()).max()?;
    let (mut wanted, mut stages) = (factors.clone(), Vec::new());
    for level in (0..levels).rev() {
        let earlier = Stage::new(&wanted, 1 << level, rng).cover()?;
        stages.push(std::mem::replace(&mut wanted, earlier));
    }
    // A negated multiple may take a shorter adder, but then a whole one to give it out as it is.
    let (stays_positive, mut had) = (rng.bool(), BTreeMap::from([(1, input)]));
    for stage in stages.iter().rev() {
        let mut make = |&factor: &i64| {
            if let Some(&term) = had.get(&factor) {
                return Some((factor, term));
            }
            let recipes = had.keys().flat_map(|&partner| recipes(factor, partner));
            let cost = |recipe: &Recipe| {
                let passes = recipe.by.iter().map(|by| by.trailing_zeros() as i32).max().unwrap_or(0);
                (recipe.down - passes, recipe.of[0] + recipe.of[1])
            };
            let Recipe { of, by, down } =
                recipes.filter(|it| had.contains_key(&it.of[0])).min_by_key(cost)?;
            let mut terms = [0, 1].map(|side| had[&of[side]].times(by[side]));
            terms.sort_by_key(|term| (stays_positive && term.negated, term.shift, term.negated));
            Some((factor, network.lowered(terms, input.shift + down).scaled(-down, false)))
        };
        had = stage.iter().map(&mut make).collect::<Option<_>>()?;
    }
    Some(had)
}

/// The ways to make `wanted` from `partner`, which comes second, and one other multiple.
fn recipes(wanted: i64, partner: i64) -> impl Iterator<Item = Recipe> {
    let most = 4 * wanted.max(partner);
    let ups = (0..).take_while(move |up| partner << up < most).map(|up| (up, 0));
    let downs = (1..).take_while(move |down| wanted << down < most).map(|down| (0, down));
    ups.chain(downs).flat_map(move |(up, down)| {
        [1 << up, -1 << up].into_iter().filter_map(move |by: i64| {
            let rest = Some((wanted << down) - partner * by).filter(|&rest| rest != 0)?;
            Some(Recipe { of: [odd(rest), partner], by: [rest / odd(rest), by], down })
        })
    })
}

fn odd(value: i64) -> i64 {
    value.abs() >> value.trailing_zeros()
}

/// The choice of one stage's inputs.
struct Stage<'a> {
    wanted: Vec<i64>,
    is_made: Vec<bool>,
    /// The most digits that an input may have.
    heaviest: u32,
    rng: &'a mut Rng,
    /// For each candidate: what it costs, and what it is worth to each wanted multiple.
    candidates: FxHashMap<i64, (i32, Vec<(usize, i32)>)>,
    queue: BinaryHeap<(i32, i64)>,
    changed: FxHashSet<i64>,
}

impl<'a> Stage<'a> {
    fn new(wanted: &BTreeSet<i64>, heaviest: u32, rng: &'a mut Rng) -> Self {
        let (candidates, queue, changed) = Default::default();
        let (wanted, is_made) = (wanted.iter().copied().collect(), vec![false; wanted.len()]);
        Self { wanted, is_made, heaviest, rng, candidates, queue, changed }
    }

    fn cover(mut self) -> Option<BTreeSet<i64>> {
        let as_it_is = self.rng.i32(AS_IT_IS);
        for (place, wanted) in self.wanted.clone().into_iter().enumerate() {
            self.credit(wanted, place, as_it_is);
            for divisor in (2..=wanted.ilog2() + 1).flat_map(|up| [(1 << up) - 1, (1 << up) + 1]) {
                if wanted % divisor == 0 {
                    self.credit(wanted / divisor, place, BY_ONE_ADDER);
                }
            }
            let digits: Vec<i64> = canonical(wanted).collect();
            for length in digits.len().saturating_sub(self.heaviest as usize).max(1)..=digits.len() {
                digits.windows(length).for_each(|part| self.credit(odd(part.iter().sum()), place, HALF_WAY));
            }
        }
        let (mut inputs, mut ways) = (BTreeSet::new(), 0);
        while self.is_made.contains(&false) {
            let input = self.best()?;
            inputs.insert(input);
            for (place, worth) in std::mem::take(&mut self.candidates.get_mut(&input)?.1) {
                self.is_made[place] |= worth >= BY_ONE_ADDER;
            }
            for place in (0..self.wanted.len()).filter(|&place| !self.is_made[place]).collect::<Vec<_>>() {
                for recipe in recipes(self.wanted[place], input) {
                    self.credit(recipe.of[0], place, BY_ONE_ADDER);
                    ways += 1;
                }
            }
            (ways < MOST_WAYS * self.wanted.len()).then_some(())?;
        }
        Some(inputs)
    }

    fn credit(&mut self, candidate: i64, place: usize, worth: i32) {
        if weight(candidate) > self.heaviest {
            return;
        }
        let mut cost = || 2 * candidate.ilog2() as i32 + 4 * weight(candidate) as i32 + self.rng.i32(0..60);
        let (_, worths) = self.candidates.entry(candidate).or_insert_with(|| (cost(), Vec::new()));
        match worths.iter_mut().find(|(known, _)| *known == place) {
            Some((_, known)) => *known = worth.max(*known),
            None => worths.push((place, worth)),
        }
        self.changed.insert(candidate);
    }

    /// `None` if no multiple that is still wanted gains by it.
    fn score(&self, candidate: i64) -> Option<i32> {
        let (cost, worths) = &self.candidates[&candidate];
        let open = worths.iter().filter(|(place, _)| !self.is_made[*place]);
        open.map(|(_, worth)| *worth).reduce(|a, b| a + b).map(|worth| worth - cost)
    }

    fn best(&mut self) -> Option<i64> {
        for candidate in std::mem::take(&mut self.changed) {
            self.queue.extend(self.score(candidate).map(|score| (score, candidate)));
        }
        loop {
            let (known, candidate) = self.queue.pop()?;
            match self.score(candidate) {
                Some(score) if score >= known => return Some(candidate),
                score => self.queue.extend(score.map(|score| (score, candidate))),
            }
        }
    }
}
