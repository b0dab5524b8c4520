//! Tight bounds for the outputs, by subdividing the values that they are made from.

use rayon::prelude::*;

use super::cycles::STEADY;
use super::errors::{Prover, input_error};
use crate::fixed::{Interval, Rounding};
use crate::ir::{PortId, ValueId};
use crate::precision::{Cone, Effort, FlowId, Mix, Peak, Region, Value, peak};

/// The most operations in one output's cone, and in all.
const MOST_NODES: usize = 1 << 14;
const ALL_NODES: usize = 1 << 21;
/// An output of this many inputs or fewer is subdivided until it can be no further, if the budget lasts.
const FEW_POINTS: f64 = (1 << 19) as f64;

/// How many operations the subdivision of all outputs may evaluate. More care never gives a larger bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Care {
    Quick = 1 << 19,
    Thorough = 1 << 22,
}

/// An operation that gives data to an output.
pub struct Output {
    pub op: ValueId,
    pub port: PortId,
    pub error: Interval,
    /// `None` if it has no error, or no budget was left.
    pub subdivision: Option<Subdivision>,
}

/// An output as a function of its leaves.
pub struct Subdivision {
    pub cone: Cone,
    /// Where the error may be lowest, and where highest.
    pub worst: [Region; 2],
    /// Whether its slopes depend on the leaves.
    pub is_curved: bool,
    leaves: Vec<Box<dyn Fn(Interval) -> Value + Send + Sync>>,
}

impl Subdivision {
    /// The leaf of this number, where its actual value lies in an interval.
    pub fn leaf(&self, number: usize, actual: Interval) -> Value {
        self.leaves[number](actual)
    }

    pub fn evaluate(&self, cone: &mut Cone, region: &Region) -> Option<Interval> {
        Some(cone.evaluate(|number| self.leaf(number, region[number]))?.error)
    }

    /// A region of one random point.
    pub fn point(&self, rng: &mut fastrand::Rng) -> Region {
        let inside = |axis: &Interval| {
            if axis.is_finite() { Interval::point(axis.lo + rng.f64() * axis.width()) } else { *axis }
        };
        self.cone
            .whole()
            .iter()
            .map(inside)
            .zip(self.cone.fracs())
            .map(|(at, frac)| at.round(frac, Rounding::Floor))
            .collect()
    }

    fn peak(&self, sign: f64, budget: usize, care: Care) -> Peak {
        let (mut cone, whole, fracs) = (self.cone.clone(), self.cone.whole(), self.cone.fracs());
        let mut bound = |region: &Region| {
            self.evaluate(&mut cone, region).map_or(f64::MIN, |error| (error * Interval::point(sign)).hi)
        };
        let points: f64 = whole
            .iter()
            .zip(&fracs)
            .map(|(axis, &frac)| axis.width() * f64::from(frac).exp2() + 1.0)
            .product();
        let is_exhaustive = care == Care::Thorough && points <= FEW_POINTS;
        let (least_splits, budget) =
            if is_exhaustive { (usize::MAX, 2 * budget) } else { (32 * whole.len().min(8), budget) };
        let evaluations = budget / self.cone.members.len();
        let at_most = Peak { bound: bound(&whole), region: whole.clone() };
        let effort = Effort { evaluations, least_splits, too_little: (0.0, 1e-3) };
        let found = peak(&whole, &fracs, effort, bound).0;
        // Where subdividing gains nothing, no part is worse than another.
        if found.bound < 0.99 * at_most.bound { found } else { Peak { region: whole, ..found } }
    }
}

impl Prover<'_> {
    pub fn outputs(&self, care: Care) -> Vec<Output> {
        let design = self.design;
        let ops = design.nodes.indices().filter_map(|op| Some((op, design.output_of(op)?)));
        let (is_lost, mut room) = (self.divergence().is_some(), ALL_NODES);
        let output = |(op, port): (ValueId, PortId)| {
            let error = self.error_of(op);
            let subdivision = (!error.is_zero() && room > 0).then(|| self.subdivision(op)).flatten();
            room = room.saturating_sub(subdivision.as_ref().map_or(0, |it| it.cone.members.len()));
            Output { op, port, error: if is_lost { Interval::ALL } else { error }, subdivision }
        };
        let mut outputs: Vec<Output> = ops.map(output).collect();
        let curved = outputs.iter_mut().filter_map(|it| Some((&mut it.error, it.subdivision.as_mut()?)));
        let curved: Vec<_> = curved.filter(|_| !is_lost).collect();
        let share = care as usize / (2 * curved.iter().filter(|it| it.1.is_curved).count().max(1));
        curved.into_par_iter().for_each(|(error, subdivision)| {
            let side =
                |sign: f64| subdivision.peak(sign, if subdivision.is_curved { share } else { 0 }, care);
            let (low, high) = rayon::join(|| side(-1.0), || side(1.0));
            *error = error.meet(Interval::new(-low.bound, high.bound));
            subdivision.worst = [low.region, high.region];
        });
        outputs
    }

    /// Whether a node's error depends on its operands' values, other than through a constant's error.
    fn has_varying_slopes(&self, id: FlowId) -> bool {
        let (spread, inputs) = (&self.spreads[id], &self.analysis.graph.nodes[id].inputs);
        let is_steady = |(slope, &input): (&Interval, _)| {
            slope.width() <= STEADY * slope.size() || self.is_constant(input)
        };
        self.law(id).is_some() && (spread.mix != Mix::Sum || !spread.slopes.iter().zip(inputs).all(is_steady))
    }

    fn subdivision(&self, op: ValueId) -> Option<Subdivision> {
        let cone = self.cone(self.analysis.graph.of_value[op]?, MOST_NODES);
        let leaf = |&place: &usize| -> Box<dyn Fn(Interval) -> Value + Send + Sync> {
            let (id, design) = (cone.members[place], self.design);
            let (value, node) = (self.leaf(id), &self.analysis.graph.nodes[id]);
            let port = node.value.filter(|_| node.inputs.is_empty()).and_then(|it| design.input_of(it));
            match port
                .and_then(|port| design.ports[port].domain.as_ref())
                .filter(|_| value.error.is_finite())
                .map(input_error)
            {
                Some(error) => Box::new(move |actual| Value::new(actual, error(actual))),
                None => Box::new(move |actual| Value { actual, ..value }.narrowed()),
            }
        };
        Some(Subdivision {
            leaves: cone.leaves.iter().map(leaf).collect(),
            is_curved: cone.members.iter().any(|&id| self.has_varying_slopes(id)),
            worst: [cone.whole(), cone.whole()],
            cone,
        })
    }
}
