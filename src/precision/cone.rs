//! The operations that make one value from a few others, evaluated over a box of those.
//!
//! A pass forwards gives every value and slope. A pass backwards adds up the slopes along all paths
//! from each error to the result, so that what cancels takes no room (after Solovyev and others, 2015).

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::analysis::Analysis;
use super::flow::FlowId;
use super::law::Law;
use super::spread::{Mix, Spread, Value, scaled};
use crate::fixed::Interval;

/// An interval for each leaf.
pub type Region = SmallVec<[Interval; 4]>;

#[derive(Clone)]
struct Node {
    /// `None` for a leaf.
    law: Option<Law>,
    args: SmallVec<[usize; 3]>,
    /// All that its actual value can be, wherever in the cone it is computed.
    room: Interval,
    frac: i32,
    /// What is already known of its error.
    error: Interval,
}

#[derive(Clone)]
pub struct Cone {
    /// In order, so the last is the result.
    pub members: Vec<FlowId>,
    /// The places among them of the values that are taken as given.
    pub leaves: Vec<usize>,
    nodes: Vec<Node>,
    values: Vec<Value>,
    spreads: Vec<Spread>,
    weights: Vec<Interval>,
}

impl Cone {
    /// Reaches back from `result` through at most `most` nodes that have a `law`.
    pub fn of(analysis: &Analysis, result: FlowId, most: usize, law: impl Fn(FlowId) -> Option<Law>) -> Self {
        let (mut pending, mut found) = (BTreeSet::from([result]), Vec::new());
        while let Some(id) = pending.pop_last() {
            let inputs = &analysis.graph.nodes[id].inputs;
            let law = (found.len() < most || inputs.is_empty()).then(|| law(id)).flatten();
            pending.extend(inputs.iter().filter(|_| law.is_some()));
            found.push((id, law));
        }
        let members: Vec<FlowId> = found.iter().rev().map(|(id, _)| *id).collect();
        let node = |(id, law): (FlowId, Option<Law>)| {
            let (flow, range) = (&analysis.graph.nodes[id], analysis.ranges[id].as_ref());
            let inputs = flow.inputs.iter().filter(|_| law.is_some());
            let args = inputs.map(|input| members.partition_point(|member| member < input)).collect();
            // A cone computes both arms of a condition, and an arm's ranges hold only where it runs.
            let room =
                range.filter(|_| law.is_none() || flow.guard.is_none()).map_or(Interval::ALL, Interval::from);
            Node { law, args, room, error: Interval::ALL, frac: range.map_or(i32::MAX, |range| range.frac()) }
        };
        let nodes: Vec<Node> = found.into_iter().rev().map(node).collect();
        let (leaves, size) =
            ((0..nodes.len()).filter(|&place| nodes[place].law.is_none()).collect(), nodes.len());
        let (values, spreads, weights) =
            (vec![Value::default(); size], vec![Spread::default(); size], Vec::new());
        Self { members, leaves, nodes, values, spreads, weights }
    }

    pub fn limit_errors(&mut self, known: impl Fn(FlowId) -> Interval) {
        self.nodes.iter_mut().zip(&self.members).for_each(|(node, &id)| node.error = known(id));
    }

    /// All that the leaves can be.
    pub fn whole(&self) -> Region {
        self.leaves.iter().map(|&place| self.nodes[place].room).collect()
    }

    /// The fraction bits of each leaf.
    pub fn fracs(&self) -> Vec<i32> {
        self.leaves.iter().map(|&place| self.nodes[place].frac).collect()
    }

    /// The result, given each leaf by its number. `None` if the leaves are never like that, or a check then fails.
    pub fn forwards(&mut self, leaf: impl Fn(usize) -> Value) -> Option<Value> {
        for (number, &place) in self.leaves.iter().enumerate() {
            self.values[place] = leaf(number);
            self.spreads[place].own = self.values[place].error;
        }
        for (place, Node { law, args, room, frac, error }) in self.nodes.iter().enumerate() {
            let Some(law) = law else { continue };
            let args = std::array::from_fn(|n| args.get(n).map(|&arg| self.values[arg]).unwrap_or_default());
            (self.values[place], self.spreads[place]) =
                law.apply(&args, |actual| actual.meet(*room).on_step(*frac));
            if self.values[place].actual.hi < room.lo || self.values[place].actual.lo > room.hi {
                return None;
            }
            self.values[place].error = self.values[place].error.meet(*error);
        }
        self.values.last().copied()
    }

    /// The same, with errors that cancel.
    pub fn evaluate(&mut self, leaf: impl Fn(usize) -> Value) -> Option<Value> {
        let result = self.forwards(leaf)?;
        self.backwards(|spread| spread.mix == Mix::Sum, |slope| slope);
        let own = |place: usize| match &self.spreads[place] {
            spread if spread.mix == Mix::Sum => spread.own,
            _ => self.values[place].error,
        };
        let terms = (0..self.nodes.len()).filter(|&place| !own(place).is_zero());
        let error = terms.map(|place| own(place) * self.weights[place]).sum();
        Some(Value { error: result.error.meet(error), ..result }.narrowed())
    }

    /// About how much an error in each member changes the result, where it was last evaluated.
    pub fn weights(&mut self) -> &[Interval] {
        self.backwards(|_| true, guide);
        &self.weights
    }

    fn backwards(&mut self, passes: impl Fn(&Spread) -> bool, adjusted: impl Fn(Interval) -> Interval) {
        self.weights.clear();
        self.weights.resize(self.nodes.len() - 1, Interval::ZERO);
        self.weights.push(Interval::ONE);
        for (place, node) in
            self.nodes.iter().enumerate().rev().filter(|(place, _)| passes(&self.spreads[*place]))
        {
            for (&arg, &slope) in node.args.iter().zip(&self.spreads[place].slopes) {
                self.weights[arg] = self.weights[arg] + scaled(self.weights[place], adjusted(slope));
            }
        }
    }
}

/// A slope as a guide to where errors come from, for which any figure is better than none.
pub fn guide(slope: Interval) -> Interval {
    if slope.is_finite() { slope } else { Interval::within(1.0) }
}
