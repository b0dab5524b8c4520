//! Each value's error, from those of the values that it needs.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::fixed::{Bounds, Domain, Fixed, Grain, Interval, Real};
use crate::ir::{Design, Op, Set, ValueId};
use crate::precision::{Analysis, Cone, Filter, FlowId, Kind, Law, Mix, Rounder, Spread, Value};

/// A rounding that is only doubted errs as one to at least this many fraction bits does.
const DOUBT_FRAC: i32 = 128;
/// The most nodes that one sum looks back through for errors that cancel, and that all sums do.
const SUM_REACH: (usize, usize) = (1 << 12, 1 << 21);

pub struct Prover<'a> {
    pub(super) design: &'a Design,
    pub analysis: Analysis,
    /// The values that may have an error.
    pub(super) is_inexact: Set,
    pub(super) is_discrete: Set,
    doubted: FxHashSet<ValueId>,
    /// `None` for a node that never has a value.
    pub(super) values: IndexVec<FlowId, Option<Value>>,
    pub(super) spreads: IndexVec<FlowId, Spread>,
    /// The place of each node's cycle, or of the node itself, in the order of evaluation.
    pub(super) ranks: IndexVec<FlowId, usize>,
    /// For a cycle, about how many times over it holds the errors of one trip.
    pub(super) growths: FxHashMap<usize, f64>,
    pub(super) filters: Vec<Filter>,
    /// For each node that a filter bounds: which filter, which of its anchors, and the bound.
    pub(super) anchors: FxHashMap<FlowId, (usize, usize, Interval)>,
    pub(super) work: usize,
    pub(super) gain_budget: usize,
}

/// The limits of a saturation whose operand has an error. An index keeps whole ones.
pub fn ideal_limits(bounds: &Bounds, is_discrete: bool) -> [Real; 2] {
    match bounds.steps(bounds.step_for(0)) {
        Ok(steps) if is_discrete => [steps.min(), steps.max()].map(|end| end.clone().into()),
        _ => bounds.ends().map(Real::clone),
    }
}

/// The error of an input that takes one of these steps. At an end it takes the step inside its range.
pub fn input_error(domain: &Domain) -> impl Fn(Interval) -> Interval + use<> {
    let (range, [low, high]) = (domain.range(), domain.bounds().ends());
    let (steps, is_rounded) = (Interval::from(range), domain.grain() == Grain::Rounded);
    let rounder = Rounder::new(range.frac(), domain.mode(), None);
    let gaps = [(range.min(), low), (range.max(), high)]
        .map(|(step, end)| Interval::from(&(&Real::from(step.clone()) - end)));
    let inner = Interval::from(range.min()).hi..=Interval::from(range.max()).lo;
    move |taken: Interval| {
        let reached = [taken.lo <= *inner.start(), taken.hi >= *inner.end()];
        let error =
            (0..2).filter(|&end| reached[end]).fold(rounder.error(steps), |error, end| error.hull(gaps[end]));
        if is_rounded { error } else { Interval::ZERO }
    }
}

impl<'a> Prover<'a> {
    pub fn new(design: &'a Design) -> Result<Self> {
        Self::doubting(design, [])
    }

    /// Takes these operations to lose bits even where they have none to lose.
    pub fn doubting(design: &'a Design, doubted: impl IntoIterator<Item = ValueId>) -> Result<Self> {
        let (analysis, doubted) = (Analysis::of(design, true)?, FxHashSet::from_iter(doubted));
        let lossy =
            design.nodes.indices().filter(|&id| doubted.contains(&id) || loses_bits(design, &analysis, id));
        let size = analysis.graph.nodes.len();
        let mut prover = Self {
            design,
            is_inexact: design.descendants(lossy),
            doubted,
            is_discrete: design.discrete_values(),
            analysis,
            values: vec![None; size].into(),
            spreads: vec![Spread::default(); size].into(),
            ranks: vec![0; size].into(),
            growths: FxHashMap::default(),
            filters: Vec::new(),
            anchors: FxHashMap::default(),
            work: 0,
            gain_budget: 1 << 31,
        };
        prover.solve_all();
        Ok(prover)
    }

    fn solve_all(&mut self) {
        let (totals, mut reach) = (self.totals(), SUM_REACH.1);
        for (rank, part) in self.analysis.order(self.design).iter().enumerate() {
            let nodes: Vec<FlowId> = part.iter().map(|&node| FlowId::from_raw(node)).collect();
            nodes.iter().for_each(|&id| self.ranks[id] = rank);
            let &[id] = &nodes[..] else {
                self.solve_cycle(&nodes);
                continue;
            };
            self.evaluate(id);
            if totals[id] && reach > 0 && !self.error(id).is_zero() {
                self.try_filter(&nodes);
                let mut cone = self.cone(id, SUM_REACH.0);
                reach = reach.saturating_sub(cone.members.len());
                let leaves: Vec<Value> =
                    cone.leaves.iter().map(|&place| self.leaf(cone.members[place])).collect();
                let error = cone
                    .evaluate(|leaf| leaves[leaf])
                    .map_or(Interval::ALL, |it| it.error)
                    .meet(self.ceiling(id));
                self.values[id] =
                    self.values[id].map(|value| Value { error: value.error.meet(error), ..value }.narrowed());
            }
        }
    }

    /// Which nodes end a sum: they add, and something that is not linear, or that leaves, takes the result.
    fn totals(&self) -> IndexVec<FlowId, bool> {
        let nodes = &self.analysis.graph.nodes;
        let mut is_taken = IndexVec::from(vec![false; nodes.len()]);
        let mut totals = is_taken.clone();
        for (id, node) in nodes.iter_enumerated().rev() {
            match node.kind {
                Kind::Op(Op::Add | Op::Sub) => totals[id] = is_taken[id],
                Kind::Op(Op::Shift(_) | Op::Round(..)) if !is_taken[id] => {}
                Kind::Op(Op::Mul)
                    if node
                        .inputs
                        .iter()
                        .any(|&input| nodes[input].inputs.is_empty() && self.is_constant(input)) => {}
                _ => node.inputs.iter().for_each(|&input| is_taken[input] = true),
            }
        }
        totals
    }

    pub(super) fn is_constant(&self, id: FlowId) -> bool {
        self.analysis.ranges[id].as_ref().is_some_and(|range| range.constant().is_some())
    }

    pub fn has_filters(&self) -> bool {
        !self.filters.is_empty()
    }

    /// The limits of the saturation that `value` is, or is rounded from, if that has no error.
    pub fn exact_limits(&self, value: ValueId) -> Option<[Fixed; 2]> {
        let nodes = &self.design.nodes;
        let mut sources = std::iter::successors(Some(value), |&id| nodes[id].args.first().copied());
        let value = sources.find(|&id| matches!(nodes[id].op, Op::Saturate(_)))?;
        let id = self.analysis.graph.of_value[value].filter(|_| !self.is_inexact[value])?;
        self.analysis.limits.get(&id).map(|limits| [limits.range.min().clone(), limits.range.max().clone()])
    }

    pub(super) fn error(&self, id: FlowId) -> Interval {
        self.values[id].map_or(Interval::ZERO, |value| value.error)
    }

    fn ceiling(&self, id: FlowId) -> Interval {
        self.anchors.get(&id).map_or(Interval::ALL, |anchor| anchor.2)
    }

    /// A value's error, wherever both designs compute it.
    pub fn error_of(&self, value: ValueId) -> Interval {
        match self.analysis.graph.of_value[value] {
            Some(id) if self.may_be_skipped(id) => Interval::ALL,
            id => id.map_or(Interval::ZERO, |id| self.error(id)),
        }
    }

    /// Whether one design may run the node where the other does not.
    fn may_be_skipped(&self, id: FlowId) -> bool {
        let nodes = &self.analysis.graph.nodes;
        let mut guards = std::iter::successors(nodes[id].guard, |&guard| nodes[guard].guard);
        guards.any(|guard| !self.error(nodes[guard].inputs[0]).is_zero())
    }

    pub(super) fn law(&self, id: FlowId) -> Option<Law> {
        let (law, node) = (self.analysis.law(self.design, id)?, &self.analysis.graph.nodes[id]);
        Some(match (law, &node.kind, node.value) {
            (Law::Saturate([actual, _]), Kind::Op(Op::Saturate(bounds)), Some(value))
                if self.is_inexact[value] =>
            {
                Law::Saturate([
                    actual,
                    ideal_limits(bounds, self.is_discrete[value]).each_ref().map(Interval::from),
                ])
            }
            (Law::Round(_), &Kind::Op(Op::Round(frac, mode)), Some(value))
                if self.doubted.contains(&value) && !loses_bits(self.design, &self.analysis, value) =>
            {
                Law::Doubt(Rounder::new(frac.max(DOUBT_FRAC), mode, None).error(Interval::ALL))
            }
            (law, ..) => law,
        })
    }

    /// The operations behind a node, back to state and to what a filter bounds.
    pub(super) fn cone(&self, id: FlowId, most: usize) -> Cone {
        let law = |id: FlowId| self.law(id).filter(|_| !self.anchors.contains_key(&id));
        let mut cone = Cone::of(&self.analysis, id, most, law);
        cone.limit_errors(|id| match self.analysis.graph.nodes[id].value {
            Some(value) if !self.is_inexact[value] => Interval::ZERO,
            _ if self.analysis.graph.nodes[id].guard.is_some() => Interval::ALL,
            _ => self.leaf(id).error,
        });
        cone
    }

    pub(super) fn leaf(&self, id: FlowId) -> Value {
        self.values[id].filter(|_| !self.may_be_skipped(id)).unwrap_or(Value::UNKNOWN)
    }

    pub(super) fn evaluate(&mut self, id: FlowId) {
        self.work += 1;
        let Some(actual) = self.analysis.ranges[id].as_ref().map(Interval::from) else { return };
        let (value, spread) = self.outcome(id, actual);
        self.values[id] = Some(Value { error: value.error.meet(self.ceiling(id)), ..value }.narrowed());
        self.spreads[id] = spread;
    }

    fn outcome(&self, id: FlowId, actual: Interval) -> (Value, Spread) {
        let (node, one, zero) = (&self.analysis.graph.nodes[id], Interval::ONE, Interval::ZERO);
        let given = |own: Interval| (Value::new(actual, own), Spread { own, ..Spread::default() });
        let unknown = |ideal: Interval| {
            let error = actual - ideal;
            (
                Value { actual, ideal, error },
                Spread::new(Mix::Jump, &[one; 3][..node.inputs.len().min(3)], error),
            )
        };
        let one_of = |count: usize, start: Option<Interval>| {
            let spread = Spread::new(Mix::Either, &[one; 2][..count], zero);
            let ideals = node.inputs[..count].iter().filter_map(|&input| Some(self.values[input]?.ideal));
            let ideal = ideals.chain(start).reduce(Interval::hull).unwrap_or(Interval::ALL);
            (Value { actual, ideal, error: spread.error(|n| self.error(node.inputs[n])) }, spread)
        };
        let port =
            node.value.and_then(|value| self.design.ports[self.design.input_of(value)?].domain.as_ref());
        let is_inexact = |&value: &ValueId| self.is_inexact[value];
        match node.kind {
            _ if node.value.is_some_and(|value| !is_inexact(&value)) => given(zero),
            Kind::Load
                if node.value.is_some_and(|it| self.design.subscripts_of(it).iter().any(is_inexact)) =>
            {
                let rounding = port.map_or(zero, |port| input_error(port)(actual));
                unknown(self.values[node.inputs[0]].map_or(Interval::ALL, |words| words.ideal - rounding))
            }
            _ if port.is_some_and(|port| port.grain() == Grain::Rounded) => {
                given(port.map_or(zero, |port| input_error(port)(actual)))
            }
            Kind::Load => one_of(1, None),
            Kind::Op(Op::Delay(_)) => one_of(1, Some(zero)),
            Kind::Join | Kind::Carry(..) | Kind::Exit(_) => one_of(2, None),
            Kind::Known(_) if node.inputs.iter().any(|&input| !self.error(input).is_zero()) => {
                unknown(actual)
            }
            Kind::Known(_) | Kind::Index { .. } | Kind::Guard { .. } => given(zero),
            // What the arms compute is known only where the actual design takes them.
            Kind::Op(Op::Mux) if node.value.is_none() => match self.error(node.inputs[0]).is_zero() {
                true => self.by_law(id, &Law::Mux, actual, Value::new(actual, zero)),
                false => unknown(Interval::ALL),
            },
            _ => self
                .law(id)
                .map_or_else(|| unknown(Interval::ALL), |law| self.by_law(id, &law, actual, Value::UNKNOWN)),
        }
    }

    fn by_law(&self, id: FlowId, law: &Law, actual: Interval, unset: Value) -> (Value, Spread) {
        let inputs = &self.analysis.graph.nodes[id].inputs;
        let operand = |&input: &FlowId| {
            let value = self.values[input].unwrap_or(unset);
            let here = self.analysis.graph.nodes[id].guard.and_then(|_| self.analysis.refined_at(input, id));
            Value { actual: here.as_ref().map_or(value.actual, Interval::from), ..value }.narrowed()
        };
        law.apply(&std::array::from_fn(|n| inputs.get(n).map(operand).unwrap_or_default()), |_| actual)
    }
}

/// Whether an operation makes an error of its own.
fn loses_bits(design: &Design, analysis: &Analysis, id: ValueId) -> bool {
    let (node, is_meant) = (&design.nodes[id], design.meant_roundings.contains(&id));
    let flow_of = |value: ValueId| analysis.graph.of_value[value];
    let frac_of = |value: ValueId| Some(analysis.ranges[flow_of(value)?].as_ref()?.frac());
    match &node.op {
        Op::Const(_) => design.meant_constants.contains_key(&id),
        Op::Round(frac, _) => !is_meant && frac_of(node.args[0]).is_none_or(|from| from > *frac),
        // An end that lies between two steps gives way to the one inside.
        Op::Saturate(bounds) => flow_of(id).and_then(|id| analysis.limits.get(&id)).is_some_and(|limits| {
            let ([low, high], is_not) = (bounds.ends(), |end: &Real, step: &Fixed| end.exact() != Some(step));
            (limits.clips_low() && is_not(low, limits.range.min()))
                || (limits.clips_high() && bounds.contains(high) && is_not(high, limits.range.max()))
        }),
        Op::Function(function, _, mode) => !is_meant || function.is_faithful(*mode),
        _ => design
            .input_of(id)
            .and_then(|port| design.ports[port].domain.as_ref())
            .is_some_and(|it| it.grain() == Grain::Rounded),
    }
}
