//! Bounds a counted accumulation in one pass, however many trips it takes.
//!
//! If every way round a cycle only adds bounded amounts to a carried value, that value ends
//! within its start plus the greatest gain times the number of times round.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::analysis::{Analysis, hull};
use super::flow::{FlowId, Kind};
use super::{contract, interval};
use crate::fixed::{Fixed, Function, Range, Rounding};
use crate::ir::{BlockId, Design, Op};

/// A value lies in `fixed`, or is some carried value plus `gain`.
#[derive(Clone, Default)]
struct Reach {
    fixed: Option<Range>,
    /// The place in the cycle of one carry that it may come from, and the amount added to it.
    gain: Option<(usize, Range)>,
}

impl Reach {
    /// Either value. Carries whose values mix share one bound.
    fn or(self, other: &Reach, families: &mut UnionFind<usize>) -> Self {
        let gain = match (self.gain, &other.gain) {
            (Some((a, ours)), Some((b, theirs))) => {
                families.union(a, *b);
                Some((a, ours.hull(theirs)))
            }
            (ours, theirs) => ours.or(theirs.clone()),
        };
        Self { fixed: hull(self.fixed.as_ref(), other.fixed.as_ref()), gain }
    }

    fn map(&self, change: impl Fn(&Range) -> Range) -> Self {
        let gain = self.gain.as_ref().map(|(carry, gain)| (*carry, change(gain)));
        Self { fixed: self.fixed.as_ref().map(change), gain }
    }

    fn bounded(&self) -> Option<&Range> {
        self.fixed.as_ref().filter(|_| self.gain.is_none())
    }
}

impl Analysis {
    /// Evaluates the cycle and returns true, if it is a counted accumulation.
    pub fn accumulate(&mut self, design: &Design, nodes: &[FlowId]) -> bool {
        let Some(bounds) = self.accumulated(design, nodes) else { return false };
        nodes.iter().all(|id| match bounds.get(id) {
            Some(range) => self.assign(*id, Some(range.clone())).is_ok(),
            None => self.evaluate(design, *id).is_ok() && self.kept_its_operand(*id),
        })
    }

    /// The bound takes saturation and wrapping never to happen, which is then checked.
    pub fn kept_its_operand(&self, id: FlowId) -> bool {
        let node = &self.graph.nodes[id];
        match node.kind {
            Kind::Op(Op::Wrap { .. } | Op::Saturate(_) | Op::Check(_)) => {
                self.ranges[node.inputs[0]].is_some()
                    && self.changes_nothing(id, self.ranges[node.inputs[0]].as_slice())
            }
            _ => true,
        }
    }

    /// The range of each carry.
    fn accumulated(&self, design: &Design, nodes: &[FlowId]) -> Option<FxHashMap<FlowId, Range>> {
        let mut families = UnionFind::new(nodes.len());
        // `None` for a node that is neither, which does no harm unless it is carried.
        let mut reaches: Vec<Option<Reach>> = Vec::with_capacity(nodes.len());
        let reach_of = |reaches: &[Option<Reach>], id: FlowId| match nodes.binary_search(&id) {
            Ok(place) => reaches.get(place).cloned().unwrap_or(Some(Reach::default())),
            Err(_) => Some(Reach { fixed: self.ranges[id].clone(), gain: None }),
        };
        for &id in nodes {
            let node = &self.graph.nodes[id];
            let inputs: Option<Vec<_>> = node.inputs.iter().map(|&input| reach_of(&reaches, input)).collect();
            let reach = inputs.and_then(|inputs| self.reach(id, reaches.len(), &inputs, &mut families));
            reaches.push(reach.or_else(|| match node.kind {
                Kind::Op(Op::Function(Function::Sin | Function::Cos | Function::Tanh, frac, _)) => {
                    Some(Reach { fixed: Some(contract::within_one(frac)), gain: None })
                }
                _ => None,
            }));
        }
        let carries: Vec<_> =
            nodes.iter().copied().enumerate().filter(|(_, id)| self.carried_by(*id).is_some()).collect();
        let mut incoming = Vec::new();
        for &(place, id) in &carries {
            let [entry, back] = [0, 1].map(|n| reach_of(&reaches, self.graph.nodes[id].inputs[n]));
            incoming.push(
                back?.or(&Reach { fixed: entry?.fixed, gain: Some((place, Range::ZERO)) }, &mut families),
            );
        }
        let mut totals: FxHashMap<usize, Reach> = FxHashMap::default();
        for (&(place, _), reach) in carries.iter().zip(incoming) {
            let total = totals.entry(families.find(place)).or_default();
            *total = reach.or(total, &mut families);
        }
        let loops: Vec<_> = carries.iter().filter_map(|&(_, id)| self.carried_by(id)).collect();
        let passes = Range::new(Fixed::ZERO, self.passes(design, nodes, loops)?, 0);
        let bound = |place: usize| {
            let Reach { fixed, gain } = &totals[&families.find(place)];
            let on_entry = &reaches[place].as_ref()?.gain.as_ref()?.1;
            Some(&(fixed.as_ref()? + on_entry) + &(&passes * &gain.as_ref()?.1))
        };
        carries.iter().map(|&(place, id)| Some((id, bound(place)?))).collect()
    }

    fn reach(
        &self,
        id: FlowId,
        place: usize,
        inputs: &[Reach],
        families: &mut UnionFind<usize>,
    ) -> Option<Reach> {
        let fixed = |range: Range| Reach { fixed: Some(range), gain: None };
        Some(match &self.graph.nodes[id].kind {
            Kind::Carry(..) => {
                let entry = Reach { fixed: None, gain: inputs[0].gain.clone() };
                Reach { fixed: None, gain: Some((place, Range::ZERO)) }.or(&entry, families)
            }
            Kind::Join | Kind::Exit(_) | Kind::Op(Op::Min | Op::Max) => {
                inputs[0].clone().or(&inputs[1], families)
            }
            Kind::Op(Op::Mux) => inputs[1].clone().or(&inputs[2], families),
            Kind::Guard { .. } | Kind::Op(Op::Less | Op::Equal) => fixed(interval::truth(true, true)),
            Kind::Copy | Kind::Load => inputs[0].clone(),
            Kind::Known(range) => fixed(Range::clone(range)),
            Kind::Op(op) if inputs.iter().all(|input| input.bounded().is_some()) => fixed(
                interval::of_op(op, &inputs.iter().filter_map(Reach::bounded).collect::<Vec<_>>()).ok()?,
            ),
            Kind::Op(Op::Wrap { .. } | Op::Saturate(_) | Op::Check(_)) => inputs[0].clone(),
            Kind::Op(Op::Add) => (0..2)
                .find_map(|n| inputs[n].bounded().map(|term| inputs[1 - n].map(|range| range + term)))?,
            Kind::Op(Op::Sub) => inputs[1].bounded().map(|term| inputs[0].map(|range| range - term))?,
            Kind::Op(Op::Round(frac, _)) => inputs[0].map(|range| {
                let step = Fixed::power_of_two(-frac);
                let [min, max] = [range.min() - &step, range.max() + &step];
                Range::new(min.round(*frac, Rounding::Floor), max.round(*frac, Rounding::Ceil), *frac)
            }),
            _ => return None,
        })
    }

    /// The most times that a value can pass from the end of one of these loops' bodies to its start.
    fn passes(&self, design: &Design, cycle: &[FlowId], mut loops: Vec<BlockId>) -> Option<Fixed> {
        loops.sort_unstable();
        loops.dedup();
        let most_trips = |body: BlockId| {
            let settled = cycle.binary_search(&self.graph.end_of(design, body)?).is_err();
            Some(self.trips(design, body).filter(|_| settled)?.max().clone())
        };
        let mut total = Fixed::ZERO;
        for &body in &loops {
            let mut passes = (&most_trips(body)? - &Fixed::ONE).max(Fixed::ZERO);
            for outer in design.tree.outwards(body).skip(1).filter(|outer| loops.binary_search(outer).is_ok())
            {
                passes = &passes * &most_trips(outer)?;
            }
            total = &total + &passes;
        }
        Some(total)
    }
}
