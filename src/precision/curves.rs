//! Tighter ranges for values that use one input twice and are not linear in it, such as `x * (1 - x)`.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::analysis::Analysis;
use super::cone::Cone;
use super::flow::{FlowId, Kind};
use super::spread::Value;
use super::subdivide::{Effort, peak};
use crate::fixed::{Function, Interval};
use crate::ir::{Design, Op};

/// A value of more inputs than this counts as an input itself.
const MOST_INPUTS: usize = 8;
const MOST_NODES: usize = 256;
/// The operations that a design's ranges may evaluate, and the share of what is left that one end may take.
const BUDGET: usize = 1 << 20;
const SHARE: usize = 32;
/// Subdivision stops when it gains less than this share of a range.
const CLOSE_ENOUGH: f64 = 1.0 / 256.0;

/// How a value comes from others, which are independent for all that is known.
#[derive(Clone, Default)]
struct Shape {
    inputs: SmallVec<[FlowId; MOST_INPUTS]>,
    is_curved: bool,
    uses_one_twice: bool,
}

#[derive(Default)]
pub struct Curves {
    shapes: FxHashMap<FlowId, Shape>,
    spent: usize,
}

impl Analysis {
    /// Tightens the range of a node on no cycle, which has just been evaluated.
    pub fn subdivide(&mut self, design: &Design, id: FlowId) {
        let allowance = BUDGET.saturating_sub(self.curves.spent) / SHARE;
        let Some(shape) = (allowance > MOST_NODES).then(|| self.shape(id)).flatten() else { return };
        let is_binary = self.graph.nodes[id].inputs.iter().filter(|&&input| self.varies(input)).count() > 1;
        let is_loose = shape.is_curved && shape.uses_one_twice && is_binary;
        self.curves.shapes.insert(id, shape);
        if !is_loose {
            return;
        }
        let is_inside = |id: &FlowId| {
            self.curves.shapes.contains_key(id)
                || matches!(self.graph.nodes[*id].kind, Kind::Op(Op::Const(_)))
        };
        let mut cone = Cone::of(self, id, MOST_NODES, |id| self.law(design, Some(id).filter(is_inside)?));
        let (whole, fracs, size) = (cone.whole(), cone.fracs(), cone.members.len());
        let Some(range) = &self.ranges[id] else { return };
        let too_little = (Interval::from(range).width() * CLOSE_ENOUGH, 0.0);
        let effort = Effort { evaluations: allowance / size, least_splits: 8 * whole.len(), too_little };
        let [lo, hi] = [-1.0, 1.0].map(|sign| {
            // The middle of the box stands for the ideal value, which makes this the mean value form.
            let (peak, evaluations) = peak(&whole, &fracs, effort, |region| {
                let about_middle = |actual: Interval| {
                    let ideal = Interval::point(actual.middle());
                    Value { actual, ideal, error: actual - ideal }
                };
                let result = cone.evaluate(|leaf| about_middle(region[leaf]));
                result.map_or(f64::MIN, |result| (result.actual * Interval::point(sign)).hi)
            });
            self.curves.spent += evaluations * size;
            sign * peak.bound
        });
        if let Some(found) = Interval::new(lo, hi).exactly().filter(|_| lo <= hi) {
            self.ranges[id] = self.ranges[id].take().map(|range| range.tightened(&found));
        }
    }

    fn varies(&self, id: FlowId) -> bool {
        self.ranges[id].as_ref().is_some_and(|range| range.constant().is_none())
    }

    fn shape(&self, id: FlowId) -> Option<Shape> {
        let node = &self.graph.nodes[id];
        let varying = || node.inputs.iter().copied().filter(|&input| self.varies(input));
        let is_curved = match node.kind {
            _ if !self.varies(id) => return None,
            Kind::Op(Op::Function(Function::Custom(_), ..)) => return None,
            Kind::Op(Op::Function(..) | Op::Abs | Op::Min | Op::Max) => true,
            Kind::Op(Op::Mul) => varying().count() > 1,
            Kind::Op(Op::Add | Op::Sub | Op::Shift(_) | Op::Round(..) | Op::Saturate(_)) => false,
            _ => return None,
        };
        let is_square = matches!(node.kind, Kind::Op(Op::Mul)) && node.inputs[0] == node.inputs[1];
        let mut shape = Shape { is_curved, ..Shape::default() };
        for input in varying().skip(usize::from(is_square)) {
            let alone = Shape { inputs: smallvec![input], ..Shape::default() };
            let part = self.curves.shapes.get(&input).unwrap_or(&alone);
            shape.is_curved |= part.is_curved;
            shape.uses_one_twice |=
                part.uses_one_twice || part.inputs.iter().any(|it| shape.inputs.contains(it));
            shape.inputs.extend(part.inputs.iter().copied());
        }
        shape.inputs.sort_unstable();
        shape.inputs.dedup();
        (shape.inputs.len() <= MOST_INPUTS).then_some(shape)
    }
}
