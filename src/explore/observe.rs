//! Runs a design beside its ideal, and notes the values and the errors that really occur.

use std::collections::VecDeque;

use index_vec::IndexVec;
use rayon::prelude::*;

use super::witness::{resonant, witness};
use crate::accel::Accel;
use crate::accuracy::{Output, Prover};
use crate::choices::Trimmed;
use crate::error::Result;
use crate::fixed::{Fixed, Interval, Range};
use crate::ir::{Design, PortId, ValueId};
use crate::sim::Samples;
use crate::sim::trial::{Inputs, Trial};
use crate::sim::unrounded::Unrounded;

/// The operations for a run on generated samples, for one on the user's, and for all climbs to worst inputs.
const BUDGETS: [usize; 3] = [1 << 19, 1 << 22, 1 << 22];
/// The outputs, of those with the largest bounds, for which a worst input is looked for.
const MOST_CLIMBS: usize = 4;
const STEPS_PER_INPUT: usize = 1 << 14;
const BINS: usize = 32;

pub struct Observations {
    /// The largest error of each value and of each port, where both designs gave one.
    pub errors: IndexVec<ValueId, Option<f64>>,
    pub port_errors: IndexVec<PortId, Option<f64>>,
    /// How often each value lay in each of some equal parts of its range. Empty if it was never computed.
    pub histograms: IndexVec<ValueId, Vec<u32>>,
}

/// The ideal design that the errors of a trimmed one are counted from.
pub(super) fn unrounded<'a>(source: &'a Design, trimmed: &Trimmed, prover: &Prover<'_>) -> Unrounded<'a> {
    let finest = prover.analysis.ranges.iter().flatten().map(Range::frac).max().unwrap_or(0);
    Unrounded::new(source, finest, |id| prover.exact_limits(trimmed.images[id]?))
}

/// The distance between two values, rounded down, and without the ideal design's own last bits.
fn distance(actual: &Fixed, ideal: &Fixed, finest: &Fixed) -> f64 {
    Some((actual - ideal).abs()).filter(|distance| distance > finest).map_or(0.0, |it| Interval::from(&it).lo)
}

fn raise(most: &mut Option<f64>, error: f64) {
    *most = Some(most.map_or(error, |most| most.max(error)));
}

impl Observations {
    pub fn of(
        accel: &Accel,
        trimmed: &Trimmed,
        prover: &Prover<'_>,
        outputs: &[Output],
        samples: &Samples,
    ) -> Result<Self> {
        let (design, ideal) = (&trimmed.design, unrounded(&accel.ideal.design, trimmed, prover));
        let mut seen = Self {
            errors: vec![None; design.nodes.len()].into(),
            port_errors: vec![None; design.ports.len()].into(),
            histograms: vec![Vec::new(); design.nodes.len()].into(),
        };
        let inputs = samples.load(ideal.design)?;
        let mut worst: Vec<&Output> = outputs.iter().filter(|output| output.subdivision.is_some()).collect();
        worst.sort_by(|a, b| b.error.size().total_cmp(&a.error.size()));
        let sides = worst
            .iter()
            .take(MOST_CLIMBS)
            .flat_map(|it| it.subdivision.iter().flat_map(|it| [(it, 0), (it, 1)]));
        let sides: Vec<_> = sides.collect();
        let scaled = |budget: usize| (budget as f64 * samples.effort().min(1e3)) as usize;
        let budget = (scaled(BUDGETS[2]) / sides.len().max(1), scaled(STEPS_PER_INPUT));
        let witnesses: Vec<Inputs> = sides
            .par_iter()
            .filter_map(|&side| witness(design, prover, side, &inputs, budget, samples.seed))
            .collect();
        let budget = if samples.has_data() {
            BUDGETS[1]
        } else {
            scaled(BUDGETS[0]).clamp(BUDGETS[0] / 8, BUDGETS[1])
        };
        seen.run(accel, trimmed, &ideal, &inputs, budget, true);
        witnesses.iter().for_each(|inputs| seen.run(accel, trimmed, &ideal, inputs, BUDGETS[1], false));
        if prover.has_filters() {
            let resonant = resonant(&ideal, &inputs, budget);
            resonant.iter().for_each(|inputs| seen.run(accel, trimmed, &ideal, inputs, 4 * budget, false));
        }
        Ok(seen)
    }

    fn run(
        &mut self,
        accel: &Accel,
        trimmed: &Trimmed,
        ideal: &Unrounded<'_>,
        inputs: &Inputs,
        budget: usize,
        is_counted: bool,
    ) {
        let mut values: IndexVec<ValueId, VecDeque<Fixed>> = vec![VecDeque::new(); self.errors.len()].into();
        let actual = Trial::actual(
            &accel.design,
            &accel.plan,
            inputs,
            budget,
            Some(&mut |id, value| {
                values.get_mut(id).into_iter().for_each(|values| values.push_back(value.clone()))
            }),
        );
        for (id, values) in values.iter_enumerated().filter(|(_, values)| is_counted && !values.is_empty()) {
            let (range, counts) = (Interval::from(&accel.plan.values[id]), &mut self.histograms[id]);
            counts.resize(BINS, 0);
            values.iter().for_each(|value| {
                counts
                    [(((value.to_f64() - range.lo) / range.width() * BINS as f64) as usize).min(BINS - 1)] +=
                    1
            });
        }
        // Without its units' operations the ideal design does less, but each of its own costs more.
        let (budget, finest) = (values.iter().map(VecDeque::len).sum::<usize>() * 2 + 64, ideal.noise());
        let meant = Trial::ideal(
            ideal,
            inputs,
            budget,
            Some(&mut |id, meant| {
                if let Some((image, value)) =
                    trimmed.images[id].and_then(|image| Some((image, values[image].pop_front()?)))
                {
                    raise(&mut self.errors[image], distance(&value, &meant, &finest));
                }
            }),
        );
        for (port, most) in self.port_errors.iter_mut_enumerated() {
            actual.outputs[port]
                .iter()
                .zip(&meant.outputs[port])
                .for_each(|(value, meant)| raise(most, distance(value, meant, &finest)));
        }
    }
}
