//! How much an error in each value counts in an output, for some inputs.

use std::collections::BTreeMap;

use super::errors::Prover;
use super::outputs::Output;
use crate::fixed::Interval;
use crate::ir::ValueId;
use crate::precision::{FlowId, Gain, Kind, Region, guide};

pub type Weights = Vec<(ValueId, Gain)>;

/// Weights on their way back from an output.
#[derive(Default)]
struct Sweep {
    /// By the node's rank, so that all who use a value come before it.
    pending: BTreeMap<(usize, FlowId), Gain>,
    found: BTreeMap<FlowId, Gain>,
}

fn add<K: Ord>(weights: &mut BTreeMap<K, Gain>, key: K, gain: Gain) {
    let sum = weights.entry(key).or_default();
    *sum = sum.and(gain);
}

impl Prover<'_> {
    /// The region is one of the output's subdivision, if it has one.
    pub fn weights(&self, output: &Output, region: Option<&Region>) -> Weights {
        let mut sweep = Sweep::default();
        match output.subdivision.as_ref().zip(region) {
            Some((subdivision, region)) => {
                let mut cone = subdivision.cone.clone();
                if subdivision.evaluate(&mut cone, region).is_none() {
                    subdivision.evaluate(&mut cone, &subdivision.cone.whole());
                }
                for (place, &weight) in cone.weights().iter().enumerate() {
                    let (id, gain) = (subdivision.cone.members[place], Gain::of(weight));
                    match subdivision.cone.leaves.binary_search(&place) {
                        Ok(_) => self.pass(&mut sweep, None, id, gain),
                        Err(_) => add(&mut sweep.found, id, gain),
                    }
                }
            }
            None => self.analysis.graph.of_value[output.op]
                .into_iter()
                .for_each(|id| self.pass(&mut sweep, None, id, Gain::ONE)),
        }
        while let Some(((_, id), gain)) = sweep.pending.pop_last() {
            self.step_back(&mut sweep, id, gain);
        }
        let nodes = &self.analysis.graph.nodes;
        sweep.found.into_iter().filter_map(|(id, gain)| Some((nodes[id].value?, gain))).collect()
    }

    /// About how much each operation adds to the output's error where that is largest, the most first.
    pub fn parts(&self, output: &Output) -> Vec<(ValueId, f64)> {
        let part = |(id, gain): (ValueId, Gain)| {
            let response = gain.response(self.spreads[self.analysis.graph.of_value[id]?].own);
            let is_offset = self.design.meant_constants.get(&id).is_some_and(|meant| meant.to_f64() == 0.0);
            Some((id, response.width().min(output.error.width())))
                .filter(|part| part.1 > 0.0 && part.1.is_finite() && !is_offset)
        };
        let side = usize::from(output.error.hi >= -output.error.lo);
        let mut parts: Vec<_> = self
            .weights(output, output.subdivision.as_ref().map(|it| &it.worst[side]))
            .into_iter()
            .filter_map(part)
            .collect();
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        parts
    }

    /// An error in a cycle counts as many times as the cycle holds it.
    fn pass(&self, sweep: &mut Sweep, from: Option<FlowId>, to: FlowId, gain: Gain) {
        let enters = from.is_none_or(|from| self.ranks[from] != self.ranks[to]);
        let growth = self.growths.get(&self.ranks[to]).filter(|_| enters);
        let gain = growth.map_or(gain, |&growth| gain.then(Gain::of(Interval::point(growth))));
        if gain.total() > 0.0 {
            add(&mut sweep.pending, (self.ranks[to], to), gain);
        }
    }

    fn step_back(&self, sweep: &mut Sweep, id: FlowId, gain: Gain) {
        let Some(&(filter, anchor, _)) = self.anchors.get(&id) else {
            add(&mut sweep.found, id, gain);
            return self.pass_to_inputs(sweep, id, gain, |_| true);
        };
        let filter = &self.filters[filter];
        for (member, through) in filter.gains_to(anchor) {
            if filter.starts_at(member) {
                self.pass(sweep, Some(id), member, gain.then(through));
            } else {
                add(&mut sweep.found, member, gain.then(through));
                let is_carry = self.analysis.carried_by(member).is_some();
                self.pass_to_inputs(sweep, member, gain.then(through), |n| {
                    if is_carry { n == 0 } else { !filter.follows(member, n) }
                });
            }
        }
    }

    fn pass_to_inputs(&self, sweep: &mut Sweep, id: FlowId, gain: Gain, is_passed: impl Fn(usize) -> bool) {
        let node = &self.analysis.graph.nodes[id];
        for (n, (&input, &slope)) in node.inputs.iter().zip(&self.spreads[id].slopes).enumerate() {
            let goes_round =
                input > id && !self.anchors.contains_key(&input) && sweep.found.contains_key(&input);
            let once = self.growths.get(&self.ranks[id]).filter(|_| {
                n == 0 && matches!(node.kind, Kind::Carry(..)) && self.ranks[input] != self.ranks[id]
            });
            let slope = guide(slope) / Interval::point(once.copied().unwrap_or(1.0));
            if is_passed(n) && !goes_round {
                self.pass(sweep, Some(id), input, gain.then(Gain::of(slope)));
            }
        }
    }
}
