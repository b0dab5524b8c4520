//! Measured mode: ranges from sample data, where the design asks for them or no proof finds any.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::goal::Goal;
use super::space::Space;
use crate::choices::Place;
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Function, Interval, Rounding};
use crate::ideal::Ideal;
use crate::ir::{Design, Op, StoreId, ValueId};
use crate::sim::Samples;
use crate::sim::trial::Trial;
use crate::sim::unrounded::Unrounded;

/// The significant bits in the ends of an assumed range.
const END_BITS: i32 = 8;

/// Some operands, and the range that they share.
type Assumption = Vec<(Place, [Fixed; 2])>;

impl Ideal {
    /// Takes ranges from the samples, each `headroom` times as wide as was seen: for values that are
    /// marked as [`measured`](crate::builder::Num::measured), and for those stores and operands of
    /// functions that have no range otherwise. Each is checked at run time, as `checked` is.
    pub fn measure(&self, samples: &Samples, headroom: f64) -> Result<Ideal> {
        if !(1.0..=1e9).contains(&headroom) {
            return Err(Error::new(format!("the headroom must be a factor from 1 to 1e9, not {headroom}")));
        }
        let design = &*self.design;
        let mut seen: IndexVec<ValueId, Option<Interval>> = vec![None; design.nodes.len()].into();
        let mut watch = |id: ValueId, value: Fixed| {
            seen[id] = Some(Interval::from(&value)).map(|now| seen[id].map_or(now, |it| it.hull(now)))
        };
        Trial::ideal(
            &Unrounded::new(design, 0, |_| None),
            &samples.load(design)?,
            usize::MAX,
            Some(&mut watch),
        )
        .whole()?;

        let last_operand = |id: ValueId| Place::Operand(id, design.nodes[id].args.len() - 1);
        let shared = |ops: &[ValueId]| -> Option<Assumption> {
            let all = ops.iter().filter_map(|&id| seen[id]).reduce(Interval::hull)?.hull(Interval::ZERO);
            let range = ends(all * Interval::point(headroom))?;
            Some(ops.iter().map(|&id| (last_operand(id), range.clone())).collect())
        };
        let operands = design.nodes.indices().filter(|&id| has_a_domain(design, id)).filter_map(|id| {
            let range = seen[*design.nodes[id].args.last()?]? * Interval::new(1.0 / headroom, headroom);
            Some(vec![(last_operand(id), ends(range)?)])
        });
        let mut writes: BTreeMap<StoreId, Vec<ValueId>> = BTreeMap::new();
        for (id, node) in design.nodes.iter_enumerated() {
            if let Op::Write(store) | Op::Enqueue(store) = node.op {
                writes.entry(store).or_default().push(id);
            }
        }
        let asked: Vec<Assumption> = design.measured.iter().filter_map(|&id| shared(&[id])).collect();
        let spare: Vec<Assumption> = operands.chain(writes.values().filter_map(|ops| shared(ops))).collect();

        let with = |kept: &[bool]| {
            let chosen = spare.iter().zip(kept).filter(|(_, kept)| **kept).map(|(assumption, _)| assumption);
            Ideal { assumed: asked.iter().chain(chosen).flatten().cloned().collect(), ..self.clone() }
        };
        let mut kept = vec![true; spare.len()];
        let mut spans = Vec::from_iter(std::iter::once(0..spare.len()));
        while let Some(span) = spans.pop() {
            kept[span.clone()].fill(false);
            if with(&kept).has_ranges().is_err() {
                kept[span.clone()].fill(true);
                let middle = span.start.midpoint(span.end);
                spans.extend([span.start..middle, middle..span.end].into_iter().filter(|_| span.len() > 1));
            }
        }
        let measured = with(&kept);
        measured.has_ranges().map(|()| measured)
    }

    fn has_ranges(&self) -> Result<()> {
        Space::new(self, self.assumptions(), &Goal::max_error(1.0)).map(drop)
    }
}

fn has_a_domain(design: &Design, id: ValueId) -> bool {
    let (below, above) = (Fixed::from(-1), Fixed::ONE);
    match &design.nodes[id].op {
        Op::Function(function, ..) | Op::Unrounded(function) => {
            !function.is_defined(&below, &above) || *function == Function::Exp
        }
        op => matches!(op, Op::Remainder),
    }
}

/// The ends as short numbers, rounded outward.
fn ends(range: Interval) -> Option<[Fixed; 2]> {
    let end = |end: f64, mode: Rounding| {
        Fixed::from_f64(end).map(|end| end.round(END_BITS - end.magnitude(), mode))
    };
    Some([end(range.lo, Rounding::Floor)?, end(range.hi, Rounding::Ceil)?])
}
