//! Finds pairs of digits that recur among the sums, and adds each such pair once.
//!
//! This is two-term subexpression elimination (Hosangadi, Fallah and Kastner, 2005) over every
//! shortest spelling of each constant (Park and Kang, 2001). Counts only ever fall, so a pair is
//! counted again only when it comes to the top of the queue.

use std::collections::{BTreeMap, BinaryHeap};

use dashu_int::ops::UnsignedAbs;
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::digits::{alternatives, canonical, positions, weight};
use super::network::{Network, NodeId, Term};
use crate::fixed::Fixed;

/// A sum of multiples of nodes.
pub type Combination = Vec<(NodeId, Fixed)>;

/// Constants are cut into parts of this many bits, which machine words can work on.
const PART_BITS: usize = 48;
/// The pairs of a sum grow as the square of its digits, so they are sought among this many at a time.
const MOST_DIGITS: u32 = 200;

/// What it costs, in hundredths of an adder, that two terms lie a whole word apart, and for each level
/// that one waits for the other. Anything near these does about as well on random matrices.
const OVERHANG: i32 = 96;
const WAIT: i32 = 10;

/// How far scores are shaken, by turns, so that searches from different seeds go different ways.
const NOISES: [i32; 3] = [8, 30, 70];

/// The multiples of one term, by the sums that they are in.
struct Column {
    term: Term,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    sum: usize,
    value: i64,
    digits: [u64; 2],
}

impl Entry {
    fn new(sum: usize, value: i64) -> Self {
        Self { sum, value, digits: alternatives(value) }
    }
}

/// The first column, plus or minus the second one shifted up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Pair {
    columns: [u32; 2],
    shift: u8,
    subtracts: bool,
}

/// Each sum as terms that are yet to be added. With no `seed` for a search, nothing is shared.
pub fn terms(network: &mut Network, sums: &[Combination], seed: Option<u64>) -> Vec<Vec<Term>> {
    let mut columns = columns(sums);
    if let Some(seed) = seed {
        let (shared, alone): (Vec<_>, Vec<_>) =
            columns.into_iter().partition(|it| it.entries.len() > 1 || weight(it.entries[0].value) > 1);
        let mut search = Search::new(network, sums.len(), shared.iter().chain(&alone), seed);
        columns = tiles(shared).into_iter().flat_map(|tile| search.run(tile)).chain(alone).collect();
    }
    let mut terms = vec![Vec::new(); sums.len()];
    for Column { term, entries } in columns {
        entries
            .iter()
            .for_each(|it| terms[it.sum].extend(canonical(it.value).map(|digit| term.times(digit))));
    }
    terms
}

fn columns(sums: &[Combination]) -> Vec<Column> {
    let mut by_node: BTreeMap<NodeId, Vec<(usize, &Fixed)>> = BTreeMap::new();
    for (sum, combination) in sums.iter().enumerate() {
        combination.iter().for_each(|(node, factor)| by_node.entry(*node).or_default().push((sum, factor)));
    }
    let mut columns = Vec::new();
    for (node, factors) in by_node {
        let frac = factors.iter().filter_map(|(_, factor)| factor.frac()).max().unwrap_or(0);
        let mut parts: BTreeMap<usize, Vec<Entry>> = BTreeMap::new();
        for (sum, factor) in factors {
            let (mut rest, sign) =
                (factor.raw(frac).unsigned_abs(), if factor.is_negative() { -1 } else { 1 });
            while let Some(low) = rest.trailing_zeros().map(|low| low - low % PART_BITS) {
                let part = (&rest >> low) & ((1u64 << PART_BITS) - 1);
                parts.entry(low).or_default().push(Entry::new(sum, sign * part as i64));
                rest -= dashu_int::UBig::from(part) << low;
            }
        }
        let term = |low: usize| Term::of(node).scaled(low as i32 - frac, false);
        columns.extend(parts.into_iter().map(|(low, entries)| Column { term: term(low), entries }));
    }
    columns
}

/// Runs of columns, within which no sum has too many digits.
fn tiles(columns: Vec<Column>) -> Vec<Vec<Column>> {
    let (mut tiles, mut digits) = (Vec::<Vec<Column>>::new(), FxHashMap::<usize, u32>::default());
    for column in columns {
        let is_full = |entry: &Entry| digits.get(&entry.sum).is_some_and(|&count| count >= MOST_DIGITS);
        if tiles.is_empty() || column.entries.iter().any(is_full) {
            tiles.push(Vec::new());
            digits.clear();
        }
        column.entries.iter().for_each(|entry| *digits.entry(entry.sum).or_default() += weight(entry.value));
        tiles.last_mut().into_iter().zip([column]).for_each(|(tile, column)| tile.push(column));
    }
    tiles
}

struct Search<'a> {
    network: &'a mut Network,
    noise: i32,
    rng: Rng,
    /// The depth of the deepest input.
    base: u32,
    /// Kraft's sum of each sum's digits. A tree of n levels can hold 2^n.
    loads: Vec<f64>,
    limit: f64,
    columns: Vec<Column>,
    /// The columns that each sum has had.
    members: FxHashMap<usize, Vec<u32>>,
    queue: BinaryHeap<(i32, Pair, u32)>,
}

impl<'a> Search<'a> {
    fn new<'b>(
        network: &'a mut Network,
        sums: usize,
        columns: impl Iterator<Item = &'b Column> + Clone,
        seed: u64,
    ) -> Self {
        let base = columns.clone().map(|column| network.nodes[column.term.node].depth).max().unwrap_or(0);
        let (rng, loads) = (Rng::with_seed(seed), vec![0.0; sums]);
        let noise = NOISES[seed as usize % NOISES.len()];
        let (members, queue) = Default::default();
        let mut search =
            Self { network, noise, rng, base, loads, limit: 0.0, columns: Vec::new(), members, queue };
        for Column { term, entries } in columns {
            let load = search.load(*term);
            entries.iter().for_each(|entry| search.loads[entry.sum] += load * f64::from(weight(entry.value)));
        }
        let heaviest = search.loads.iter().fold(1.0, |most, &load| f64::max(most, load)).ceil() as u64;
        // Now and then, a sum may take one more level than it must.
        search.limit = (heaviest.next_power_of_two() << u8::from(seed % 4 == 3)) as f64;
        search
    }

    fn load(&self, term: Term) -> f64 {
        2f64.powi(self.network.nodes[term.node].depth as i32 - self.base as i32)
    }

    fn run(&mut self, tile: Vec<Column>) -> Vec<Column> {
        self.members.clear();
        tile.into_iter().for_each(|column| self.admit(column));
        while let Some((score, pair, count)) = self.queue.pop() {
            match self.uses(pair) {
                uses if uses.len() as u32 >= count => self.share(pair, &uses),
                uses if uses.len() > 1 => {
                    self.offer(score - 100 * (count as i32 - uses.len() as i32), pair, uses.len() as u32)
                }
                _ => {}
            }
        }
        std::mem::take(&mut self.columns)
    }

    fn offer(&mut self, score: i32, pair: Pair, count: u32) {
        if score > 0 {
            self.queue.push((score, pair, count));
        }
    }

    fn entry(&self, column: u32, sum: usize) -> Option<usize> {
        self.columns[column as usize].entries.binary_search_by_key(&sum, |entry| entry.sum).ok()
    }

    /// Adds a column, and queues its pairs with itself and with those before it.
    fn admit(&mut self, column: Column) {
        let new = self.columns.len() as u32;
        column.entries.iter().for_each(|entry| self.members.entry(entry.sum).or_default().push(new));
        self.columns.push(column);
        let mut counts: FxHashMap<Pair, u32> = FxHashMap::default();
        let digits = |entry: Entry| {
            [0, 1].into_iter().flat_map(move |sign| positions(entry.digits[sign]).map(move |at| (at, sign)))
        };
        for &ours in &self.columns[new as usize].entries {
            for &other in &self.members[&ours.sum] {
                let Some(place) = self.entry(other, ours.sum) else { continue };
                for (there, their_sign) in digits(self.columns[other as usize].entries[place]) {
                    for (here, sign) in digits(ours).filter(|&(here, _)| other != new || here > there) {
                        let columns = if here >= there { [other, new] } else { [new, other] };
                        let pair = Pair {
                            columns,
                            shift: here.abs_diff(there) as u8,
                            subtracts: sign != their_sign,
                        };
                        *counts.entry(pair).or_default() += 1;
                    }
                }
            }
        }
        let mut counts: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 1).collect();
        counts.sort_unstable();
        for (pair, count) in counts {
            let noise = self.rng.i32(0..self.noise);
            self.offer(100 * (count as i32 - 1) - self.penalty(pair) + noise, pair, count);
        }
    }

    fn terms(&self, pair: Pair) -> [Term; 2] {
        let [low, high] = pair.columns.map(|column| self.columns[column as usize].term);
        [low, high.scaled(pair.shift.into(), pair.subtracts)]
    }

    fn penalty(&self, pair: Pair) -> i32 {
        let terms = self.terms(pair);
        let [a, b] = terms.map(|term| self.network.span(term));
        let [early, late] = terms.map(|term| self.network.nodes[term.node].depth);
        let (overhang, width) = ((a.0 - b.0).abs() + (a.1 - b.1).abs(), (a.1 - a.0).max(b.1 - b.0) + 4);
        OVERHANG * overhang / width + WAIT * early.abs_diff(late).min(16) as i32
    }

    /// Where the pair can stand for two digits: each a sum, and the digit of its first column.
    fn uses(&self, pair: Pair) -> Vec<(usize, i64)> {
        let [low, high] = self.terms(pair).map(|term| self.load(term));
        let [first, second] = pair.columns.map(|column| &self.columns[column as usize].entries);
        let mut uses = Vec::new();
        for sum in if first.len() < second.len() { first } else { second }.iter().map(|entry| entry.sum) {
            let [Some(a), Some(b)] = pair.columns.map(|column| self.entry(column, sum)) else { continue };
            let (a, b, mut load) = (first[a], second[b], self.loads[sum]);
            let mut values = [a.value, b.value];
            for sign in [0, 1] {
                let matches = a.digits[sign] & b.digits[sign ^ usize::from(pair.subtracts)] >> pair.shift;
                for digit in positions(matches).map(|position| (1 - 2 * sign as i64) << position) {
                    let rest = pair.without(values, digit);
                    let saved = (0..2).map(|side| weight(values[side]) as i32 - weight(rest[side]) as i32);
                    let wanted = if pair.columns[0] == pair.columns[1] { 2 } else { 1 };
                    if saved.into_iter().all(|saved| saved == wanted)
                        && load + (low - high).abs() <= self.limit
                    {
                        (values, load) = (rest, load + (low - high).abs());
                        uses.push((sum, digit));
                    }
                }
            }
        }
        uses
    }

    fn share(&mut self, pair: Pair, uses: &[(usize, i64)]) {
        let [low, high] = self.terms(pair);
        let mut entries: Vec<Entry> = Vec::new();
        for &(sum, digit) in uses {
            let places = pair.columns.map(|column| (column as usize, self.entry(column, sum).unwrap_or(0)));
            let values = places.map(|(column, place)| self.columns[column].entries[place].value);
            for ((column, place), rest) in places.into_iter().zip(pair.without(values, digit)) {
                self.columns[column].entries[place] = Entry::new(sum, rest);
            }
            self.loads[sum] += (self.load(low) - self.load(high)).abs();
            let before = entries.pop_if(|entry| entry.sum == sum).map_or(0, |entry| entry.value);
            entries.push(Entry::new(sum, before + digit));
        }
        pair.columns
            .iter()
            .for_each(|&column| self.columns[column as usize].entries.retain(|it| it.value != 0));
        let term = self.network.add(low, high, false);
        self.admit(Column { term, entries });
    }
}

impl Pair {
    /// The two columns' values in a sum, less `digit` times the pair.
    fn without(self, values: [i64; 2], digit: i64) -> [i64; 2] {
        let high = (if self.subtracts { -digit } else { digit }) << self.shift;
        if self.columns[0] == self.columns[1] {
            [values[0] - digit - high; 2]
        } else {
            [values[0] - digit, values[1] - high]
        }
    }
}
