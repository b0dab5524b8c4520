//! A design with a rounding at every site, and the way from settings for those to finished choices.
//!
//! Every trial has the same operations, so what is learnt of one value in one trial holds for the next.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::goal::{Aim, Goal};
use super::measured::Judge;
use super::model::{Model, Row, Setting, Wiring, exact_frac};
use super::sites::{Kind, Site, sites};
use crate::accuracy::{Care, Output, Prover};
use crate::choices::{Choices, Place, Trim, Trimmed, Verdict};
use crate::error::Result;
use crate::fixed::{Fixed, Interval, MAX_BITS, Rounding};
use crate::ideal::Ideal;
use crate::ir::{Design, Op, ValueId};
use crate::precision::{Gain, Plan};

/// The finest design has this many fraction bits, and more for a small goal and for numbers far from 1.
const SPARE_BITS: i32 = 128;
const MOST_MORE_BITS: i32 = 700;
/// An output whose slopes vary is weighed at this many random points too, if all rows together stay small.
const POINTS: usize = 6;
const MOST_WEIGHTS: usize = 1 << 18;

pub struct Space<'a> {
    pub ideal: &'a Ideal,
    base: Choices,
    pub sites: Vec<Site>,
    /// The operations that lose each site's bits.
    pub nodes: Vec<Vec<ValueId>>,
    pub most_frac: i32,
    /// The finest design.
    pub trimmed: Trimmed,
    pub plan: Plan,
    pub wiring: Wiring,
}

#[derive(Clone)]
pub struct Solution {
    pub choices: Choices,
    pub verdict: Verdict,
    /// By the model.
    pub cost: f64,
}

fn with_settings(base: &Choices, sites: &[Site], settings: impl IntoIterator<Item = Setting>) -> Choices {
    let mut choices = base.clone();
    for (site, (frac, mode)) in sites.iter().zip(settings) {
        choices.trims.extend(site.places.iter().map(|&place| (place, Trim::new(frac, mode))));
    }
    choices
}

fn finest(sites: &[Site], most_frac: i32) -> Vec<Setting> {
    sites.iter().map(|site| (most_frac.min(site.finest), site.kind.mode())).collect()
}

/// How many bits the design's constants and ranges reach beyond those that most designs have.
fn scale_bits(design: &Design) -> i32 {
    let ends = design.ports.iter().flat_map(|port| &port.domain).flat_map(|domain| domain.bounds().ends());
    let numbers = design.nodes.indices().filter_map(|id| design.constant_at(id)).chain(ends.cloned());
    let sizes = numbers.map(|number| number.to_f64().abs()).filter(|size| size.is_normal());
    sizes.map(|size| size.log2().abs() as i32 - SPARE_BITS / 8).fold(0, i32::max)
}

impl<'a> Space<'a> {
    pub fn new(ideal: &'a Ideal, base: Choices, goal: &Goal) -> Result<Self> {
        let (goal_frac, may_flip) = match goal.0 {
            Aim::MaxError(error) if error > 0.0 => (-error.log2() as i32, false),
            Aim::MaxError(_) => (0, false),
            Aim::Measured(_) => (0, true),
        };
        let (all, most_frac) = (
            sites(&ideal.design, &base, may_flip, !ideal.options.device.wants_blocks()),
            SPARE_BITS + (goal_frac.max(0) + 2 * scale_bits(&ideal.design)).min(MOST_MORE_BITS),
        );
        let trimmed = with_settings(&base, &all, finest(&all, most_frac)).apply(&ideal.design)?;
        let design = &trimmed.design;
        let mut at: FxHashMap<Place, Vec<ValueId>> =
            trimmed.places.iter().map(|(&id, &place)| (place, vec![id])).collect();
        for (id, port) in design.nodes.indices().filter_map(|id| Some((id, design.input_of(id)?))) {
            at.entry(Place::Port(port)).or_default().push(id);
        }
        let (mut base, mut sites, mut nodes) = (base, Vec::new(), Vec::new());
        for site in all {
            let found: Vec<ValueId> =
                site.places.iter().filter_map(|place| at.remove(place)).flatten().collect();
            if !found.is_empty() {
                sites.push(site);
                nodes.push(found);
            } else if let Kind::Input(port) = site.kind {
                // An input that is never read needs only to have a step.
                let range =
                    ideal.design.ports[port].domain.as_ref().map(|it| it.range().max() - it.range().min());
                base.trims.insert(
                    site.places[0],
                    Trim::new(2 - range.unwrap_or_default().magnitude(), Rounding::Even),
                );
            }
        }
        let (plan, wiring) = (Plan::of(design)?, Wiring::of(design, &nodes));
        Ok(Self { ideal, base, sites, nodes, most_frac, trimmed, plan, wiring })
    }

    pub fn finest(&self) -> Vec<Setting> {
        finest(&self.sites, self.most_frac)
    }

    /// The model's settings, with each rounding that drops nothing as fine as can be.
    pub fn trial(&self, model: &Model<'_>) -> Result<Trimmed> {
        let setting = |(site, finest): (usize, Setting)| {
            if self.is_idle(model, site) { finest } else { model.settings[site] }
        };
        with_settings(&self.base, &self.sites, self.finest().into_iter().enumerate().map(setting))
            .apply(&self.ideal.design)
    }

    fn is_idle(&self, model: &Model<'_>, site: usize) -> bool {
        let (node, frac) = (&self.trimmed.design.nodes[self.nodes[site][0]], model.settings[site].0);
        // In feedback a rounding may drop nothing only because it is there, so those before a store stay.
        let is_stored = |place: Place| matches!(place, Place::Operand(id, _) if matches!(self.ideal.design.nodes[id].op, Op::Write(_) | Op::Enqueue(_)));
        let [a, b] = [node.args.first(), node.args.last()].map(|arg| arg.map_or(0, |&arg| model.frac(arg)));
        exact_frac(&node.op, a, b).is_some_and(|exact| exact <= frac)
            && !is_stored(self.sites[site].places[0])
    }

    /// Every site counts as inexact, so that each gets its weight.
    pub fn prover<'t>(&self, trial: &'t Trimmed) -> Result<Prover<'t>> {
        let prover = Prover::doubting(&trial.design, self.nodes.iter().flatten().copied())?;
        Plan::from_analysis(&trial.design, &prover.analysis)?;
        Ok(prover)
    }

    /// The weights in each output where its error is worst, and at some other `points`.
    pub fn rows(
        &self,
        prover: &Prover<'_>,
        outputs: &[Output],
        takes_worst: bool,
        takes_points: bool,
    ) -> Vec<Row> {
        let (mut rng, mut rows) = (fastrand::Rng::with_seed(0), Vec::new());
        let size: usize = outputs.iter().flat_map(|it| &it.subdivision).map(|it| it.cone.members.len()).sum();
        for (number, output) in outputs.iter().enumerate() {
            let curved = output
                .subdivision
                .as_ref()
                .filter(|it| it.is_curved && takes_points && size * POINTS < MOST_WEIGHTS);
            let mut regions: Vec<_> = curved
                .iter()
                .flat_map(|it| (0..POINTS).map(|_| it.point(&mut rng)).collect::<Vec<_>>())
                .map(Some)
                .collect();
            if takes_worst || curved.is_none() {
                regions
                    .extend((0..2).map(|side| output.subdivision.as_ref().map(|it| it.worst[side].clone())));
            }
            regions.dedup();
            rows.extend(regions.iter().map(|region| Row {
                output: number,
                weights: self.relevant(prover.weights(output, region.as_ref())),
            }));
        }
        rows
    }

    /// The weights of the operations that make errors. A constant's error may come to have either sign.
    fn relevant(&self, weights: Vec<(ValueId, Gain)>) -> Vec<(ValueId, Gain)> {
        let design = &self.trimmed.design;
        let relevant = |(id, gain): (ValueId, Gain)| match design.nodes[id].op {
            _ if !gain.total().is_finite() => None,
            Op::Const(_) => Some((id, Gain::of(Interval::within(gain.positive.max(gain.negative))))),
            Op::Round(..) | Op::Function(..) => Some((id, gain)),
            _ => design.input_of(id).map(|_| (id, gain)),
        };
        weights.into_iter().filter_map(relevant).collect()
    }

    /// Where an output's offset goes, which is before its last rounding, and the value there in a trial.
    fn offset_place(&self, output: usize) -> Option<(Place, ValueId)> {
        let source = &self.ideal.design;
        let ops: Vec<ValueId> = source.nodes.indices().filter(|&id| source.output_of(id).is_some()).collect();
        let operand = |id: &ValueId| source.nodes[*id].args.last().copied();
        let is_passed = |id: &ValueId| {
            matches!(source.nodes[*id].op, Op::Saturate(_) | Op::Round(..))
                && !source.meant_roundings.contains(id)
        };
        let last = std::iter::successors(Some(ops[output]), |id| operand(id).filter(is_passed)).last()?;
        let value = self.trimmed.images[operand(&last)?]
            .filter(|&value| self.plan.values[value].constant().is_none())?;
        Some((Place::Operand(last, source.nodes[last].args.len() - 1), value))
    }

    /// The constant that brings an output's errors nearest to being centred, if that is worth an adder.
    pub fn offset(&self, model: &Model<'_>, output: usize, error: Interval) -> Option<(Place, Fixed)> {
        let (place, value) =
            self.offset_place(output).filter(|_| error.middle().abs() > error.width() / 16.0)?;
        let close_enough = 6 - error.width().log2() as i32;
        let offset =
            Fixed::from_f64(-error.middle())?.round(model.frac(value).min(close_enough), Rounding::Even);
        (!offset.is_zero()).then_some((place, offset))
    }

    /// The choices for a model's settings, without those that change nothing, and their cost.
    pub fn finished(&self, model: &Model<'_>, offsets: &[(Place, Fixed)]) -> Result<(Choices, f64)> {
        let source = &self.ideal.design;
        let trial = self.trial(model)?;
        let plan = Plan::of(&trial.design)?;
        let mut choices = self.base.clone();
        let is_needed: IndexVec<ValueId, bool> = trial.images.iter().map(Option::is_some).collect();
        for (number, site) in self.sites.iter().enumerate() {
            let ((frac, mode), node) = (model.settings[number], &trial.design.nodes[self.nodes[number][0]]);
            let (frac, is_idle) = match node.op {
                Op::Round(frac, _) => (frac, plan.values[node.args[0]].frac() <= frac),
                _ => (frac, self.is_idle(model, number)),
            };
            let is_kept = |place: &&Place| match **place {
                Place::Operand(id, n) => {
                    is_needed[id]
                        && !matches!(&source.nodes[source.nodes[id].args[n]].op, Op::Const(it) if it.is_on_step(frac))
                }
                Place::Reciprocal(id) => is_needed[id],
                _ => true,
            };
            choices.trims.extend(
                site.places
                    .iter()
                    .filter(|_| !is_idle)
                    .filter(is_kept)
                    .map(|&place| (place, Trim::new(frac, mode))),
            );
        }
        let mut cost = model.cost;
        for (place, offset) in offsets {
            let Place::Operand(id, n) = *place else { continue };
            let range = trial.images[source.nodes[id].args[n]].map(|value| &plan.values[value]);
            let keeps_all = Trim::new(range.map_or(MAX_BITS, |range| range.frac()), Rounding::Floor);
            choices.trims.entry(*place).or_insert(keeps_all).offset = offset.clone();
            cost += range.map_or(0.0, |range| f64::from(range.format().bits + 2));
        }
        Ok((choices, cost))
    }
}

/// The largest error of any output, if each has a bound.
pub fn bound_of(outputs: &[Output]) -> Option<f64> {
    Some(outputs.iter().map(|output| output.error.size()).fold(0.0, f64::max))
        .filter(|bound| bound.is_finite())
}

/// The choices as a solution, if they make a design that meets the goal.
pub fn judged(ideal: &Ideal, choices: Choices, goal: &Goal, care: Care) -> Option<Solution> {
    let trimmed = choices.apply(&ideal.design).ok()?;
    let prover = Prover::new(&trimmed.design).ok()?;
    let error_bound = bound_of(&prover.outputs(care));
    let verdict = match &goal.0 {
        Aim::MaxError(most) => error_bound.filter(|bound| bound <= most).map(|_| Verdict::default())?,
        Aim::Measured(test) => Judge::new(ideal, &trimmed, &prover, test).ok()?.verdict(&choices).ok()?,
    };
    Some(Solution { choices, verdict: Verdict { error_bound, ..verdict }, cost: 0.0 })
}
