//! Adds terms up in the fewest levels, pairing those whose bits overlap most.

use super::network::{Network, Term};
use crate::fixed::Fixed;

impl Network {
    /// The sum of `terms`. It may be negated, unless it `must_be_positive`.
    pub fn tree(&mut self, mut terms: Vec<Term>, must_be_positive: bool) -> Term {
        let mut positives = terms.iter().filter(|term| !term.negated).count();
        terms.reverse();
        terms.sort_by_key(|term| std::cmp::Reverse(self.nodes[term.node].depth));
        let (mut ready, mut level): (Vec<Term>, u32) = (Vec::new(), 0);
        while ready.len() + terms.len() > 1 {
            if let (0 | 1, Some(next)) = (ready.len(), terms.last()) {
                level = level.max(self.nodes[next.node].depth);
            }
            while let Some(term) = terms.pop_if(|term| self.nodes[term.node].depth <= level) {
                ready.push(term);
            }
            ready.sort_by_key(|&term| self.span(term).0 + self.span(term).1);
            let left_out = (ready.len() % 2 == 1).then(|| ready.remove(self.odd_one(&ready)));
            let mut add = |pair: &[Term]| {
                let before = pair.iter().filter(|term| !term.negated).count();
                let sum = self.add(pair[0], pair[1], must_be_positive && positives == 1);
                positives = positives + usize::from(!sum.negated) - before;
                sum
            };
            ready = ready.chunks(2).map(&mut add).chain(left_out).collect();
            level += 1;
        }
        let total = ready.pop().or(terms.pop()).unwrap_or_else(|| self.constant(&Fixed::ZERO));
        if must_be_positive { self.positive(total) } else { total }
    }

    /// The term to leave for the next level, so that the others pair off into the fewest bits.
    fn odd_one(&self, terms: &[Term]) -> usize {
        let bits = |first: usize| {
            let [a, b] = [terms[first], terms[first + 1]].map(|term| self.span(term));
            2 * a.1.max(b.1) - a.0 - b.0
        };
        let mut paired: i32 = (1..terms.len()).step_by(2).map(bits).sum();
        let cost = |place: &usize| {
            if *place > 0 {
                paired += bits(place - 2) - bits(place - 1);
            }
            paired + self.nodes[terms[*place].node].ty.bits as i32
        };
        (0..terms.len()).step_by(2).min_by_key(cost).unwrap_or(0)
    }
}
