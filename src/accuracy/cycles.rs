//! The errors in feedback.
//!
//! Take the carried errors to stay within a guess, and every slope is known. The errors then follow a
//! linear system, which is solved: by its gains if it is a filter, and else by following it. If the
//! solution is within the guess, the guess held at every step.

use super::errors::Prover;
use crate::fixed::Interval;
use crate::ir::Op;
use crate::precision::{Cycle, Factors, FlowId, Kind, Mix, SHORT_LOOP, Spread, Value, Wanted};

/// How much room each guess leaves beyond the solution before it.
const MARGINS: [f64; 6] = [1.5, 1.5, 2.0, 4.0, 16.0, 256.0];
/// The trips that are followed before the rest are foretold.
const FIRST_TRIPS: usize = 3;
/// The evaluations for following a loop to its end, and for a whole design.
const WORK_LIMITS: (usize, usize) = (1 << 20, 1 << 24);
/// A slope is steady if it varies by less than this share.
pub(super) const STEADY: f64 = 1e-9;
const GAIN_BUDGET: usize = 1 << 28;
/// What stands for the trips of a loop that has no end.
const FAR: f64 = (1u64 << 32) as f64;

/// How far each carry's error reaches below zero, and above.
type Reaches = Vec<f64>;

impl Prover<'_> {
    pub(super) fn solve_cycle(&mut self, nodes: &[FlowId]) {
        let carries: Vec<FlowId> =
            nodes.iter().copied().filter(|&id| self.analysis.carried_by(id).is_some()).collect();
        let mut guess = vec![0.0; 2 * carries.len()];
        self.assume(nodes, &carries, &guess);
        let first = self.incoming(&carries);
        for margin in MARGINS.into_iter().map(Some).chain([None]) {
            if is_within(&self.incoming(&carries), &guess) {
                break;
            }
            if !self.try_filter(nodes) {
                self.follow(nodes);
            }
            let solution = self.reaches(&carries, |carry| self.error(carry));
            if is_within(&solution, &guess) {
                guess = solution;
                self.assume(nodes, &carries, &guess);
                break;
            }
            nodes.iter().for_each(|id| _ = self.anchors.remove(id));
            let widened = |(guess, found): (&f64, f64)| {
                margin.map_or(f64::INFINITY, |margin| guess.max(found * margin))
            };
            guess = guess.iter().zip(solution).map(widened).collect();
            self.assume(nodes, &carries, &guess);
        }
        // Every value is now right, so each can be narrowed from the others. That brings in limits.
        for &id in nodes.iter().cycle().take(2 * nodes.len()) {
            let before = self.error(id);
            self.evaluate(id);
            self.values[id] = self.values[id].map(|value| Value { error: value.error.meet(before), ..value });
        }
        if guess.contains(&f64::INFINITY) {
            // Only the limits hold the errors, so those are where they come from.
            let is_limit = |id: &&FlowId| {
                matches!(self.analysis.graph.nodes[**id].kind, Kind::Op(Op::Saturate(_) | Op::Wrap { .. }))
            };
            for &id in nodes.iter().filter(is_limit) {
                self.spreads[id] = Spread { own: self.error(id), mix: Mix::Jump, ..self.spreads[id] };
            }
            return;
        }
        let most = |reaches: &[f64]| reaches.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let growth = most(&self.reaches(&carries, |carry| self.error(carry))) / most(&first);
        if growth.is_finite() && !nodes.iter().any(|id| self.anchors.contains_key(id)) {
            self.growths.insert(self.ranks[nodes[0]], growth.max(1.0));
        }
    }

    /// Evaluates the cycle with these errors in its carries.
    fn assume(&mut self, nodes: &[FlowId], carries: &[FlowId], reaches: &[f64]) {
        for &id in nodes {
            self.evaluate(id);
            if let (Ok(place), Some(range)) = (carries.binary_search(&id), &self.analysis.ranges[id]) {
                let error = Interval::new(-reaches[2 * place], reaches[2 * place + 1]);
                self.values[id] = Some(Value::new(range.into(), error));
            }
        }
    }

    fn reaches(&self, carries: &[FlowId], error: impl Fn(FlowId) -> Interval) -> Reaches {
        carries
            .iter()
            .map(|&carry| error(carry).hull(Interval::ZERO))
            .flat_map(|error| [-error.lo, error.hi])
            .collect()
    }

    fn incoming(&self, carries: &[FlowId]) -> Reaches {
        self.reaches(carries, |carry| self.by_spread(carry))
    }

    fn by_spread(&self, id: FlowId) -> Interval {
        self.spreads[id].error(|n| self.error(self.analysis.graph.nodes[id].inputs[n]))
    }

    fn set_error(&mut self, id: FlowId, error: Interval) {
        self.values[id] = self.values[id].map(|value| Value { error, ..value });
    }

    /// Bounds a cycle, or a sum of what cycles give, by its gains. Gives whether it is a stable filter.
    pub(super) fn try_filter(&mut self, nodes: &[FlowId]) -> bool {
        let is_worth_it = match nodes {
            [_] => !self.filters.is_empty(),
            _ => self.analysis.most_trips(self.design, nodes).is_none_or(|trips| trips > SHORT_LOOP),
        };
        let allowed = GAIN_BUDGET.min(self.gain_budget);
        let (mut budget, factors) = (allowed, |id: FlowId| self.factors(id));
        let wanted = Wanted { nodes, factors: &factors, budget: &mut budget };
        let filter = is_worth_it.then(|| self.analysis.filter(self.design, wanted).ok()).flatten();
        self.gain_budget -= allowed - budget;
        let Some(filter) = filter else { return false };
        let bounds = filter.bounds(nodes[0], |id| {
            let Kind::Carry(..) = self.analysis.graph.nodes[id].kind else {
                let inputs = &self.analysis.graph.nodes[id].inputs;
                let outside =
                    |n: usize| if filter.follows(id, n) { Interval::ZERO } else { self.error(inputs[n]) };
                return if filter.starts_at(id) { self.error(id) } else { self.spreads[id].error(outside) };
            };
            self.error(if filter.starts_at(id) { id } else { self.analysis.graph.nodes[id].inputs[0] })
        });
        for (id, bound) in bounds.into_iter().filter(|(id, _)| nodes.binary_search(id).is_ok()) {
            let anchor = filter.anchors.partition_point(|anchor| *anchor < id);
            self.anchors.insert(id, (self.filters.len(), anchor, bound));
        }
        self.filters.push(filter);
        for &carry in nodes.iter().filter(|&&id| self.analysis.carried_by(id).is_some()).collect::<Vec<_>>() {
            let stored = self.anchors[&self.analysis.stored_in(carry)].2;
            self.set_error(carry, stored.hull(self.error(self.analysis.graph.nodes[carry].inputs[0])));
        }
        true
    }

    fn factors(&self, id: FlowId) -> Factors {
        let spread = &self.spreads[id];
        let is_steady = |slope: &Interval| {
            spread.mix == Mix::Sum && slope.is_finite() && slope.width() <= STEADY * slope.size()
        };
        spread.slopes.iter().map(|&slope| Some(slope).filter(is_steady)).collect()
    }

    /// Solves the linear system of the nodes' present spreads.
    fn follow(&mut self, nodes: &[FlowId]) {
        if let [alone] = *nodes {
            self.work += 1;
            return self.set_error(alone, self.by_spread(alone));
        }
        let cycle = self.analysis.cycle(self.design, nodes);
        let entry = |carry: FlowId| self.error(self.analysis.graph.nodes[carry].inputs[0]);
        let (mut now, mut left) =
            (self.reaches(&cycle.carries, entry), cycle.trips.map(|trips| trips.saturating_sub(1)));
        let (started, mut trips) = (self.work, 0);
        loop {
            let next = self.trip(&cycle, &now);
            if left == Some(0) || is_within(&next, &now) {
                return;
            }
            trips += 1;
            let foretold = (trips == FIRST_TRIPS).then(|| self.foretell(&cycle, &now, &next, left)).flatten();
            let is_spent = self.work > WORK_LIMITS.1 || self.work - started > WORK_LIMITS.0;
            let is_hopeless = trips >= FIRST_TRIPS + cycle.carries.len() && left.is_none();
            let last =
                foretold.or_else(|| is_hopeless.then(|| self.foretell(&cycle, &now, &next, left)).flatten());
            if last.is_some() || is_spent || is_hopeless {
                self.trip(&cycle, &last.unwrap_or(vec![f64::INFINITY; now.len()]));
                return;
            }
            now = now.iter().zip(next).map(|(now, next)| now.max(next)).collect();
            left = left.map(|left| left - 1);
        }
    }

    /// Evaluates the loop's body with these errors in its carries, and gives those that come back.
    fn trip(&mut self, cycle: &Cycle<'_>, reaches: &[f64]) -> Reaches {
        for (&carry, reach) in cycle.carries.iter().zip(reaches.chunks(2)) {
            self.set_error(carry, Interval::new(-reach[0], reach[1]));
        }
        cycle.parts.iter().for_each(|part| self.follow(part));
        self.incoming(&cycle.carries)
    }

    /// A bound after all the trips that are `left`, along a line from `now`. A trip is a convex function,
    /// so if it advances by at most one stride at both ends of the line, it does so all along it.
    fn foretell(
        &mut self,
        cycle: &Cycle<'_>,
        now: &[f64],
        next: &[f64],
        left: Option<usize>,
    ) -> Option<Reaches> {
        next.iter().chain(now).all(|reach| reach.is_finite() && self.work <= WORK_LIMITS.1).then_some(())?;
        let own: Reaches = now.iter().zip(next).map(|(now, next)| (next - now).max(0.0) * 1.0005).collect();
        let widest = vec![own.iter().copied().fold(0.0, f64::max); own.len()];
        let far = left.map_or(FAR, |left| left as f64);
        [own, widest].into_iter().find_map(|stride| {
            let line = |strides: f64, end: fn(Interval) -> f64| -> Reaches {
                let point = Interval::point;
                now.iter()
                    .zip(&stride)
                    .map(|(&now, &by)| end(point(now) + point(by) * point(strides)))
                    .collect()
            };
            let (outer, inner) = (|it: Interval| it.hi, |it: Interval| it.lo);
            let (end, start_holds) = (line(far, outer), is_within(next, &line(1.0, inner)));
            let back = self.trip(cycle, &end);
            let advances = back.iter().zip(&end).zip(&stride).filter(|(_, by)| **by > 0.0);
            let advance = advances.map(|((back, end), by)| (back - end) / by).fold(f64::MIN, f64::max);
            if advance < 0.0 {
                // Where the advance falls to nothing, the errors stop growing.
                let rest = line(far / (1.0 - advance) * 1.0005, outer);
                if is_within(&self.trip(cycle, &rest), &rest) {
                    return Some(rest);
                }
            }
            let keeps_pace = left.is_some() && start_holds && is_within(&back, &line(far + 1.0, inner));
            (keeps_pace || is_within(&back, &end)).then_some(end)
        })
    }
}

fn is_within(inner: &[f64], outer: &[f64]) -> bool {
    inner.iter().zip(outer).all(|(inner, outer)| inner <= outer)
}
