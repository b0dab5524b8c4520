//! Values as linear functions of other values, so that what cancels takes no range.
//!
//! This is affine arithmetic (Comba and Stolfi, 1993), with a symbol for each delayed copy too.

use std::cmp::Ordering;

use super::flow::FlowId;
use crate::fixed::{Fixed, Range};
use crate::ir::{BlockId, Tree};

/// A value that is not known to be linear in others, as it was `lag` runs of `clock` ago.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    /// `None` for the number 1, which is 0 until a delay has filled.
    pub node: Option<FlowId>,
    /// Whether it is only what the node, a rounding, adds to its operand.
    pub is_error: bool,
    clock: BlockId,
    pub lag: u32,
}

/// A constant plus multiples of symbols, in the symbols' order.
#[derive(Clone, Default)]
pub struct Form {
    constant: Fixed,
    terms: Vec<(Symbol, Fixed)>,
}

impl Form {
    pub fn constant(constant: Fixed) -> Self {
        Self { constant, terms: Vec::new() }
    }

    pub fn symbol(node: FlowId, is_error: bool) -> Self {
        let symbol = Symbol { node: Some(node), is_error, clock: Tree::ROOT, lag: 0 };
        Self { constant: Fixed::ZERO, terms: vec![(symbol, Fixed::ONE)] }
    }

    pub fn size(&self) -> usize {
        self.terms.len()
    }

    /// This plus `factor` times `other`.
    pub fn plus(&self, factor: &Fixed, other: &Form) -> Self {
        let mut terms = Vec::with_capacity(self.size() + other.size());
        let mut ours = self.terms.iter().peekable();
        for (symbol, weight) in &other.terms {
            let mut weight = factor * weight;
            while let Some((before, our_weight)) = ours.next_if(|(ours, _)| ours <= symbol) {
                match before.cmp(symbol) {
                    Ordering::Equal => weight = &weight + our_weight,
                    _ => terms.push((*before, our_weight.clone())),
                }
            }
            if !weight.is_zero() {
                terms.push((*symbol, weight));
            }
        }
        terms.extend(ours.cloned());
        Self { constant: &self.constant + &(factor * &other.constant), terms }
    }

    pub fn times(&self, factor: &Fixed) -> Self {
        Self::default().plus(factor, self)
    }

    /// This as it was `steps` runs of `clock` ago, unless it holds delays on another clock.
    pub fn delayed(&self, clock: BlockId, steps: u32) -> Option<Self> {
        let one = Symbol { node: None, is_error: false, clock, lag: 0 };
        let constant = (!self.constant.is_zero()).then(|| (one, self.constant.clone()));
        let older = |(symbol, weight): (Symbol, Fixed)| {
            let lag = symbol.lag.checked_add(steps)?;
            (symbol.lag == 0 || symbol.clock == clock).then_some((Symbol { clock, lag, ..symbol }, weight))
        };
        let terms =
            constant.into_iter().chain(self.terms.iter().cloned()).map(older).collect::<Option<_>>()?;
        Some(Self { constant: Fixed::ZERO, terms })
    }

    /// A factor that makes `other` cancel a symbol of this form when it is subtracted.
    pub fn multiple_of(&self, other: &Form) -> Option<Fixed> {
        other.terms.iter().find_map(|(symbol, theirs)| {
            let (_, ours) = self.terms.iter().find(|(ours, _)| ours == symbol)?;
            crate::fixed::Real::from(ours.clone()).checked_div(&theirs.clone().into())?.exact().cloned()
        })
    }

    /// The range, given each symbol's.
    pub fn range(&self, of_symbol: impl Fn(Symbol) -> Range) -> Range {
        self.terms.iter().fold(Range::point(self.constant.clone()), |sum, (symbol, weight)| {
            &sum + &(&of_symbol(*symbol) * &Range::point(weight.clone()))
        })
    }
}
