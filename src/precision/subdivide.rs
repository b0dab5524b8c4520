//! The peak of a function over a box, from above, by splitting whichever part may hold it (Moore, 1966).
//!
//! The budget counts evaluations and not seconds, so a result is the same on every machine.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::cone::Region;
use crate::fixed::{Interval, Rounding};

/// Each split is tried along this many of the widest axes.
const AXES_TRIED: usize = 6;
/// A split that gains less than this share counts as gaining nothing.
const SLIGHT: f64 = 1e-5;

#[derive(Clone, Copy)]
pub struct Effort {
    pub evaluations: usize,
    /// The search ends when it has made this many splits, and the later three quarters gained too little.
    pub least_splits: usize,
    /// That is this amount, plus this share of the bound.
    pub too_little: (f64, f64),
}

#[derive(Clone)]
pub struct Peak {
    pub bound: f64,
    /// Where the bound is reached.
    pub region: Region,
}

/// Each axis has steps of 2^-`frac`. Gives the peak and the evaluations that it took.
pub fn peak(
    whole: &Region,
    fracs: &[i32],
    effort: Effort,
    mut bound: impl FnMut(&Region) -> f64,
) -> (Peak, usize) {
    let mut parts = BinaryHeap::from([Peak { bound: bound(whole), region: whole.clone() }]);
    // Evaluations that could not halve each axis a few times would gain next to nothing.
    let is_futile = effort.evaluations < 8 * whole.len().pow(2);
    let (mut evaluations, mut marks, mut axes) = (1, Vec::new(), Vec::new());
    loop {
        let top = parts.pop().expect("a part gives way only to its halves");
        marks.push(top.bound);
        let has_stalled = marks.len() > effort.least_splits
            && marks[marks.len() / 4] - top.bound
                <= effort.too_little.0 + effort.too_little.1 * top.bound.abs()
            && top.bound.is_finite();
        axes.clear();
        axes.extend((0..whole.len()).filter_map(|axis| Some((axis, halves(top.region[axis], fracs[axis])?))));
        let share = |axis: usize| top.region[axis].width() / whole[axis].width();
        axes.sort_by(|a, b| share(b.0).total_cmp(&share(a.0)));
        axes.truncate(AXES_TRIED);
        if is_futile || has_stalled || axes.is_empty() || evaluations + 2 * axes.len() > effort.evaluations {
            return (top, evaluations);
        }
        evaluations += 2 * axes.len();
        let mut best: Option<(f64, [Peak; 2])> = None;
        for &(axis, halves) in &axes {
            let split = halves.map(|half| {
                let mut region = top.region.clone();
                region[axis] = half;
                Peak { bound: bound(&region).min(top.bound), region }
            });
            let gain: f64 =
                split.iter().filter(|half| half.bound < top.bound).map(|half| top.bound - half.bound).sum();
            let gain = if gain < SLIGHT * top.bound.abs() { 0.0 } else { gain };
            best = best.filter(|(most, _)| *most >= gain).or(Some((gain, split)));
        }
        parts.extend(best.into_iter().flat_map(|(_, split)| split));
    }
}

fn halves(range: Interval, frac: i32) -> Option<[Interval; 2]> {
    let middle = Interval::point(range.middle()).round(frac, Rounding::Floor);
    let next = (middle + Interval::power_of_two(-frac)).lo;
    (range.is_finite() && middle.hi < range.hi && next > range.lo)
        .then_some([Interval::new(range.lo, middle.hi), Interval::new(next, range.hi)])
}

impl Ord for Peak {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound.total_cmp(&other.bound)
    }
}

impl PartialOrd for Peak {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Peak {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Peak {}
