//! Evaluates a whole graph, bounding each cycle by a trip count, a filter's gain or a fixed point.
//!
//! Cycles are solved from the outermost loop in (Bourdoncle, 1993), with widening to thresholds
//! and then narrowing (Cousot and Cousot, 1992).

use std::collections::BTreeSet;

use super::analysis::{Analysis, Failure, hull};
use super::filter::Refusal;
use super::flow::{FlowId, Kind};
use crate::fixed::{Fixed, Function, Range, Rounding};
use crate::ir::{BlockId, Design, Op};
use crate::order;

/// A loop of at most this many trips is followed through all of them.
pub const SHORT_LOOP: usize = 64;
/// A longer one is too, if it has no fixed point and takes at most this many evaluations.
const LONG_LOOP_WORK: usize = 1 << 21;
const ROUNDS_BEFORE_WIDENING: usize = 3;
const NARROWING_ROUNDS: usize = 12;
/// The evaluations that a design may take, and how many more each node allows.
const WORK_LIMIT: (usize, usize) = (1 << 24, 256);

/// The nodes that feed one another through a loop.
pub struct Cycle<'a> {
    pub nodes: &'a [FlowId],
    /// Those of the outermost loop.
    pub carries: Vec<FlowId>,
    /// The rest, as they fall apart once the carries are given.
    pub parts: Vec<Vec<FlowId>>,
    /// The most trips of that loop, if they limit how often a value goes round.
    pub trips: Option<usize>,
}

impl Analysis {
    pub fn solve_all(&mut self, design: &Design) -> Result<(), Failure> {
        let mut nodes = Vec::new();
        self.order(design).iter().try_for_each(|part| {
            nodes.clear();
            nodes.extend(part.iter().map(|&node| FlowId::from_raw(node)));
            self.in_cycles.extend(nodes.iter().filter(|_| part.len() > 1));
            self.solve(design, &nodes)?;
            if let [alone] = nodes[..] {
                self.subdivide(design, alone);
            }
            Ok(())
        })
    }

    /// The graph's cycles and its other nodes, each after those that it needs.
    pub fn order(&self, design: &Design) -> order::Components {
        let needs = |node: usize| self.graph.needs(design, FlowId::new(node)).map(FlowId::index);
        order::components(self.graph.nodes.len(), needs)
    }

    /// The most times that a value goes round the outermost loop of a cycle, if that is known.
    pub fn most_trips(&self, design: &Design, nodes: &[FlowId]) -> Option<usize> {
        // A delay remembers earlier runs of the loop, which no trip count limits.
        let remembers = nodes.iter().any(|&id| matches!(self.graph.nodes[id].kind, Kind::Op(Op::Delay(_))));
        let trips = self.trips(design, self.carried_by(nodes[0])?).filter(|_| !remembers)?;
        Some(trips.max().to_i64().map_or(usize::MAX, |trips| trips as usize))
    }

    pub fn cycle<'a>(&self, design: &Design, nodes: &'a [FlowId]) -> Cycle<'a> {
        // In program order, a cycle begins with a carry of its outermost loop.
        let (carries, rest): (Vec<_>, Vec<_>) =
            nodes.iter().partition(|&&id| self.carried_by(id) == self.carried_by(nodes[0]));
        Cycle { nodes, carries, parts: self.components(design, &rest), trips: self.most_trips(design, nodes) }
    }

    /// The strongly connected components of the sorted `nodes`, each after those that it needs.
    fn components(&self, design: &Design, nodes: &[FlowId]) -> Vec<Vec<FlowId>> {
        let needs = |place: usize| {
            self.graph.needs(design, nodes[place]).filter_map(|id| nodes.binary_search(&id).ok())
        };
        let parts = order::components(nodes.len(), needs);
        parts.iter().map(|part| part.iter().map(|&place| nodes[place as usize]).collect()).collect()
    }

    fn solve(&mut self, design: &Design, nodes: &[FlowId]) -> Result<(), Failure> {
        if let [alone] = *nodes {
            return self.evaluate(design, alone);
        }
        if self.work > WORK_LIMIT.0 + WORK_LIMIT.1 * self.graph.nodes.len() {
            return Err(Failure::Tangled(nodes[0]));
        }
        if self.most_trips(design, nodes).is_some_and(|trips| trips > 1) && self.accumulate(design, nodes) {
            return Ok(());
        }
        let (cycle, mut is_unstable) = (self.cycle(design, nodes), false);
        self.cycles += 1;
        let result = match cycle.trips {
            Some(trips) if trips <= SHORT_LOOP => self.follow(design, &cycle, trips),
            _ => match self.recursive(design, &cycle) {
                Ok(Ok(())) => Ok(()),
                refusal => {
                    is_unstable = matches!(refusal, Ok(Err(Refusal::Unstable)));
                    self.widen(design, &cycle).or_else(|failure| match cycle.trips {
                        Some(trips) if trips <= LONG_LOOP_WORK / self.effort(nodes) => {
                            self.follow(design, &cycle, trips)
                        }
                        _ => Err(failure),
                    })
                }
            },
        };
        self.cycles -= 1;
        result.map_err(|failure| match failure {
            Failure::TooWide(_, last) if cycle.trips != Some(1) => self.unbounded(&cycle, is_unstable, last),
            other => other,
        })
    }

    /// How many plain operations take as long to evaluate as these nodes.
    fn effort(&self, nodes: &[FlowId]) -> usize {
        let effort = |&id: &FlowId| match self.graph.nodes[id].kind {
            Kind::Op(Op::Function(Function::Custom(_), ..)) => 1 << 14,
            Kind::Op(Op::Function(..)) => 1 << 5,
            _ => 1,
        };
        nodes.iter().map(effort).sum()
    }

    pub fn carried_by(&self, id: FlowId) -> Option<BlockId> {
        match self.graph.nodes[id].kind {
            Kind::Carry(body, _) => Some(body),
            _ => None,
        }
    }

    fn unbounded(&self, cycle: &Cycle<'_>, is_unstable: bool, last: Range) -> Failure {
        let mut carries = cycle.carries.clone();
        carries.sort_by_key(|&id| self.ranges[id].as_ref().map(|range| range.format().bits));
        Failure::Unbounded {
            carries,
            cycle: cycle.nodes.to_vec(),
            counted: cycle.trips.is_some(),
            is_unstable,
            last,
        }
    }

    /// Evaluates the first iteration.
    pub fn enter(&mut self, design: &Design, cycle: &Cycle<'_>) -> Result<(), Failure> {
        for &carry in &cycle.carries {
            self.ranges[carry] = self.ranges[self.graph.nodes[carry].inputs[0]].clone();
        }
        cycle.parts.iter().try_for_each(|part| self.solve(design, part))
    }

    /// Gives each carry the range that `next` makes of its present one and of all that flows into
    /// it, and evaluates the body again. Returns whether anything changed.
    pub fn round(
        &mut self,
        design: &Design,
        cycle: &Cycle<'_>,
        mut next: impl FnMut(usize, Range, Range) -> Range,
    ) -> Result<bool, Failure> {
        let mut changes = Vec::new();
        for (place, &carry) in cycle.carries.iter().enumerate() {
            let [entry, back] = [0, 1].map(|n| self.ranges[self.graph.nodes[carry].inputs[n]].as_ref());
            let range = match (self.ranges[carry].clone(), hull(entry, back)) {
                (Some(now), Some(incoming)) => Some(next(place, now, incoming)),
                (now, incoming) => now.or(incoming),
            };
            if range != self.ranges[carry] {
                changes.push((carry, range));
            }
        }
        if changes.is_empty() {
            return Ok(false);
        }
        changes.into_iter().try_for_each(|(carry, range)| self.assign(carry, range))?;
        cycle.parts.iter().try_for_each(|part| self.solve(design, part))?;
        Ok(true)
    }

    fn follow(&mut self, design: &Design, cycle: &Cycle<'_>, trips: usize) -> Result<(), Failure> {
        self.enter(design, cycle)?;
        for _ in 1..trips {
            if !self.round(design, cycle, |_, now, incoming| now.hull(&incoming))? {
                break;
            }
        }
        Ok(())
    }

    fn widen(&mut self, design: &Design, cycle: &Cycle<'_>) -> Result<(), Failure> {
        self.follow(design, cycle, ROUNDS_BEFORE_WIDENING)?;
        let thresholds = self.thresholds(cycle);
        let mut jumps = vec![0; cycle.carries.len()];
        while self.round(design, cycle, |place, now, incoming| {
            widened(&now, &incoming, &thresholds, &mut jumps[place])
        })? {}
        for _ in 0..NARROWING_ROUNDS {
            if !self.round(design, cycle, |_, now, incoming| now.tightened(&incoming))? {
                break;
            }
        }
        Ok(())
    }

    /// The values at which growth is likely to stop: limits, and whatever the cycle is compared with.
    fn thresholds(&self, cycle: &Cycle<'_>) -> BTreeSet<Fixed> {
        let mut ranges = Vec::new();
        for &id in cycle.nodes {
            let node = &self.graph.nodes[id];
            ranges.extend(self.limits.get(&id).map(|limits| &limits.range));
            if let Kind::Op(Op::Less | Op::Equal | Op::Min | Op::Max) = node.kind {
                let outside = node.inputs.iter().filter(|input| cycle.nodes.binary_search(input).is_err());
                ranges.extend(outside.filter_map(|&input| self.ranges[input].as_ref()));
            }
        }
        ranges
            .into_iter()
            .flat_map(|range| [range.min().clone(), range.max().clone()])
            .chain([Fixed::ZERO])
            .collect()
    }
}

/// A range that holds both, with each end that moved pushed on to a likely stop.
fn widened(now: &Range, incoming: &Range, thresholds: &BTreeSet<Fixed>, jumps: &mut i32) -> Range {
    let both = now.hull(incoming);
    let (frac, step) = (both.frac(), both.step());
    let rises = *both.max() >= now.max() + &now.step();
    let falls = both.min() < now.min();
    let (mut min, mut max) = (both.min().clone(), both.max().clone());
    // After many doublings, stride faster: narrowing takes back an overshoot.
    let stride = (*jumps - 80).max(0);
    if rises {
        let power = &Fixed::power_of_two(max.magnitude().max(-frac) + stride) - &step;
        let near = thresholds.range(&max - &step..).next().into_iter();
        let stops = near.flat_map(|stop| [stop - &step, stop.clone(), stop + &step]);
        let stop = stops.chain([power.clone()]).filter(|stop| *stop >= max).min();
        *jumps += i32::from(stop.as_ref() == Some(&power));
        max = stop.unwrap_or(max).round(frac, Rounding::Floor);
    }
    if falls {
        let power = -&Fixed::power_of_two((&min + &step).magnitude().max(-frac) + stride);
        let near = thresholds.range(..=&min + &step).next_back().into_iter();
        let stops = near.flat_map(|stop| [stop + &step, stop.clone(), stop - &step]);
        let stop = stops.chain([power.clone()]).filter(|stop| *stop <= min).max();
        *jumps += i32::from(stop.as_ref() == Some(&power));
        min = stop.unwrap_or(min).round(frac, Rounding::Ceil);
    }
    if rises || falls { Range::new(min, max, frac) } else { both }
}
