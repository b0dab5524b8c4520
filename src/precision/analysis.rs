//! The range of one node, from those of the nodes that it needs.

use std::borrow::Cow;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::curves::Curves;
use super::facts::Fact;
use super::flow::{FlowId, Graph, Kind};
use super::linear::{Form, Symbol};
use super::plan::Limits;
use super::{explain, interval};
use crate::error::Error;
use crate::fixed::{Fixed, Function, Range, Real, Rounding};
use crate::ir::{BlockId, Design, Op, StoreKind};

/// A form of at most this many terms is always worth its cost.
pub const SMALL_FORM: usize = 8;
/// The terms that larger forms may take in all, and how many more each node allows. Past that a
/// large form becomes one symbol, which keeps time and memory linear in the design's size.
const FORM_BUDGET: (usize, usize) = (1 << 21, 2);

/// Why a design has no plan.
pub enum Failure {
    /// The node is past the limit on widths.
    TooWide(FlowId, Range),
    /// The carries feed themselves, and nothing stops their growth. The nodes are the cycle's.
    Unbounded {
        carries: Vec<FlowId>,
        cycle: Vec<FlowId>,
        counted: bool,
        /// Whether the cycle is a linear filter that could not be proven stable.
        is_unstable: bool,
        last: Range,
    },
    /// Bounding the feedback through this carry takes too long.
    Tangled(FlowId),
    At(FlowId, Error),
}

pub struct Analysis {
    pub graph: Graph,
    /// `None` for a node that has no value yet, or never has one.
    pub ranges: IndexVec<FlowId, Option<Range>>,
    /// `None` for a node that is its own symbol.
    forms: IndexVec<FlowId, Option<Box<Form>>>,
    guards: FxHashMap<FlowId, Vec<Fact>>,
    pub limits: FxHashMap<FlowId, Limits>,
    /// The nodes that lie on a cycle.
    pub in_cycles: FxHashSet<FlowId>,
    /// Bounds from a filter's gains, while its cycle is evaluated.
    pub ceilings: FxHashMap<FlowId, Range>,
    pub curves: Curves,
    pub gain_budget: usize,
    form_budget: usize,
    /// How many nodes have been evaluated, counting repeats.
    pub work: usize,
    /// How many cycles, one within another, are being solved.
    pub cycles: usize,
}

type Outcome = Option<(Range, Option<Form>)>;

impl Analysis {
    /// Every range of a design. See [`Graph::of`] for `follows_arrays`.
    pub fn of(design: &Design, follows_arrays: bool) -> Result<Self, Error> {
        Error::all(explain::inexact_values(design))?;
        let mut analysis = Self::new(Graph::of(design, follows_arrays));
        analysis.solve_all(design).map_err(|failure| explain::failure(design, &analysis, failure))?;
        Ok(analysis)
    }

    pub fn new(graph: Graph) -> Self {
        let (ranges, forms, guards, limits, in_cycles, ceilings, curves) = Default::default();
        let mut analysis = Self {
            graph,
            ranges,
            forms,
            guards,
            limits,
            in_cycles,
            ceilings,
            curves,
            gain_budget: super::recursive::WHOLE_BUDGET,
            form_budget: FORM_BUDGET.0,
            work: 0,
            cycles: 0,
        };
        analysis.make_room();
        analysis
    }

    /// Makes room for nodes that were added to the graph.
    pub fn make_room(&mut self) {
        self.ranges.resize(self.graph.nodes.len(), None);
        self.forms.resize(self.graph.nodes.len(), None);
    }

    pub fn evaluate(&mut self, design: &Design, id: FlowId) -> Result<(), Failure> {
        self.work += 1;
        self.form_budget += FORM_BUDGET.1;
        let node = &self.graph.nodes[id];
        if let Kind::Guard { holds } = node.kind {
            self.guards.insert(id, self.facts(node.inputs[0], holds, self.facts_at(id)));
        }
        if let Kind::Op(op) = &node.kind
            && let Some(bounds) = op.bounds()
            && let Some(operand) = self.refined_at(node.inputs[0], id)
        {
            let range = interval::limits(bounds, &operand).map_err(|error| Failure::At(id, error))?;
            self.limits.insert(id, Limits { range, operand });
        }
        let (range, form) = self.outcome_of(design, id).map_err(|error| Failure::At(id, error))?.unzip();
        let form = form.flatten();
        if let Some(size) = form.as_ref().map(Form::size).filter(|&size| size > SMALL_FORM) {
            self.form_budget = self.form_budget.saturating_sub(size);
        }
        self.forms[id] = form.map(Box::new);
        let ceiling = self.ceilings.get(&id);
        self.assign(id, range.map(|range| ceiling.into_iter().fold(range, Range::tightened)))
    }

    pub fn assign(&mut self, id: FlowId, range: Option<Range>) -> Result<(), Failure> {
        match range {
            Some(range) if !range.is_within_limits() => return Err(Failure::TooWide(id, range)),
            range => self.ranges[id] = range,
        }
        Ok(())
    }

    /// The range of `value` wherever the node `user` runs.
    pub fn refined_at(&self, value: FlowId, user: FlowId) -> Option<Range> {
        self.refined(value, self.facts_at(user))
    }

    /// The range of each input of a node, if it ever runs.
    pub fn operands(&self, id: FlowId) -> Option<Vec<Range>> {
        self.ranges[id].as_ref().filter(|_| self.may_run(id))?;
        self.graph.nodes[id].inputs.iter().map(|&input| self.refined_at(input, id)).collect()
    }

    fn facts_at(&self, id: FlowId) -> &[Fact] {
        self.graph.nodes[id].guard.and_then(|guard| self.guards.get(&guard)).map_or(&[], Vec::as_slice)
    }

    fn outcome_of(&self, design: &Design, id: FlowId) -> Result<Outcome, Error> {
        let node = &self.graph.nodes[id];
        let input = |n: usize| self.ranges[node.inputs[n]].as_ref();
        let range = match node.kind {
            Kind::Op(Op::Inexact(_) | Op::Unrounded(_)) | Kind::Unset => None,
            Kind::Op(Op::Mux) => self.choice(id),
            Kind::Op(ref op) => return self.arithmetic(design, id, op),
            Kind::Copy => {
                let range = self.refined_at(node.inputs[0], id);
                return Ok(range.map(|range| (range, Some(self.form(node.inputs[0]).into_owned()))));
            }
            Kind::Known(ref range) => Some(Range::clone(range)),
            Kind::Load => input(0).cloned(),
            Kind::Index { step } => input(0).map(|end| interval::index(end, step)),
            Kind::Join => hull(input(0), input(1)),
            Kind::Carry(body, _) if self.runs_once(design, body) => input(0).cloned(),
            Kind::Carry(..) => hull(input(0), input(1)),
            Kind::Exit(body) => self.exit(design, id, body),
            Kind::Guard { holds } => Some(self.reachability(id, holds)),
        };
        Ok(range.map(|range| (range, None)))
    }

    fn arithmetic(&self, design: &Design, id: FlowId, op: &Op) -> Result<Outcome, Error> {
        let node = &self.graph.nodes[id];
        let inputs = &node.inputs[..];
        // What is known now says nothing of a value's past.
        let facts = if matches!(op, Op::Delay(_)) { &[] } else { self.facts_at(id) };
        let args: Option<SmallVec<[Range; 2]>> = inputs.iter().map(|&arg| self.refined(arg, facts)).collect();
        let Some(args) = args else { return Ok(None) };
        let mut range = interval::of_op(op, &args.iter().collect::<SmallVec<[&Range; 2]>>())?;
        let form = |n: usize| self.form(inputs[n]);
        let form = match *op {
            Op::Add | Op::Sub => {
                let (a, b) = (form(0), form(1));
                let sum = a.plus(&Fixed::from(if matches!(op, Op::Add) { 1 } else { -1 }), &b);
                if sum.size() < a.size() + b.size() {
                    range = range.tightened(&self.range_of_form(&sum));
                }
                Some(sum)
            }
            Op::Mul if inputs[0] == inputs[1] => {
                range = &args[0].abs() * &args[0].abs();
                None
            }
            Op::Mul => (0..2).find_map(|n| Some(form(1 - n).times(args[n].constant()?))),
            Op::Shift(places) => Some(form(0).times(&Fixed::power_of_two(places))),
            Op::Less | Op::Equal => {
                range =
                    interval::comparison(op, &self.difference(inputs[0], inputs[1], &args[0] - &args[1]).0);
                None
            }
            Op::Delay(steps) => {
                node.value.and_then(|value| form(0).delayed(design.nodes[value].block, steps))
            }
            _ if self.changes_nothing(id, &args) => Some(form(0).into_owned()),
            // In `y + (x - y).round()`, the `y` within still cancels.
            Op::Round(..) => Some(self.small_form(inputs[0]).plus(&Fixed::ONE, &Form::symbol(id, true))),
            Op::Function(Function::Divide, ..) if self.cycles > 0 => args[1].constant().and_then(|divisor| {
                let reciprocal = Real::from(Fixed::ONE).checked_div(&divisor.clone().into())?;
                let product = self
                    .small_form(inputs[0])
                    .times(&reciprocal.round(reciprocal_frac(divisor), Rounding::Floor));
                Some(product.plus(&Fixed::ONE, &Form::symbol(id, true)))
            }),
            _ => None,
        };
        // A constant's form comes from its range.
        let form = form.filter(|_| range.constant().is_none());
        Ok(Some((range, form)))
    }

    /// Whether a node that may lose bits loses none of an operand in this range.
    pub fn changes_nothing(&self, id: FlowId, args: &[Range]) -> bool {
        match self.graph.nodes[id].kind {
            Kind::Op(Op::Round(frac, _)) => args[0].frac() <= frac,
            Kind::Op(Op::Wrap { top, signed }) => {
                [args[0].min(), args[0].max()].into_iter().all(|end| end.wrap(top, signed) == *end)
            }
            _ => self.limits.get(&id).is_some_and(|limits| !limits.clips_low() && !limits.clips_high()),
        }
    }

    /// Each arm of a mux counts only where the condition picks it.
    fn choice(&self, id: FlowId) -> Option<Range> {
        let inputs = &self.graph.nodes[id].inputs;
        let condition = self.ranges[inputs[0]].as_ref()?;
        let arm = |n: usize, holds: bool| {
            let facts =
                condition.contains(&holds.into()).then(|| self.facts(inputs[0], holds, self.facts_at(id)))?;
            self.refined(inputs[n], &facts)
        };
        let all = hull(self.ranges[inputs[1]].as_ref(), self.ranges[inputs[2]].as_ref())?;
        Some(hull(arm(1, true).as_ref(), arm(2, false).as_ref())?.on_step_of(&all))
    }

    fn exit(&self, design: &Design, id: FlowId, body: BlockId) -> Option<Range> {
        let &[entry, back, carry] = &self.graph.nodes[id].inputs[..] else { return None };
        let (before, after) = (self.ranges[entry].as_ref(), self.ranges[back].as_ref());
        let Some(trips) = self.trips(design, body) else { return hull(before, after) };
        let range = if trips.min().is_zero() { hull(before, after)? } else { after?.clone() };
        let (Kind::Carry(_, store), Some(before)) = (&self.graph.nodes[carry].kind, before) else {
            return Some(range);
        };
        if !matches!(design.stores[*store].kind, StoreKind::Register(_)) || after.is_none() {
            return Some(range);
        }
        let gain = self.range_of_form(&self.form(back).plus(&-&Fixed::ONE, &self.form(carry)));
        Some(range.tightened(&(before + &(&trips * &gain))))
    }

    /// How often a loop runs, unless it has no end.
    pub fn trips(&self, design: &Design, body: BlockId) -> Option<Range> {
        let end = self.ranges[self.graph.end_of(design, body)?].as_ref();
        let repeat = design.tree.loop_of(body)?;
        let trips = interval::trips(end.unwrap_or(&Range::ZERO), repeat.step);
        Some(if repeat.until.is_some() {
            trips.hull(&trips.lesser(&Range::point(Fixed::ONE)))
        } else {
            trips
        })
    }

    pub fn runs_once(&self, design: &Design, body: BlockId) -> bool {
        self.trips(design, body).is_some_and(|trips| *trips.max() <= Fixed::ONE)
    }

    fn form(&self, id: FlowId) -> Cow<'_, Form> {
        self.form_within(id, self.form_budget.max(SMALL_FORM))
    }

    pub fn small_form(&self, id: FlowId) -> Cow<'_, Form> {
        self.form_within(id, SMALL_FORM)
    }

    fn form_within(&self, id: FlowId, most_terms: usize) -> Cow<'_, Form> {
        match (&self.forms[id], self.ranges[id].as_ref().and_then(Range::constant)) {
            (_, Some(value)) => Cow::Owned(Form::constant(value.clone())),
            (Some(form), _) if form.size() <= most_terms => Cow::Borrowed(form),
            _ => Cow::Owned(Form::symbol(id, false)),
        }
    }

    /// What a rounding adds to its operand, or a quotient to the product with a rounded reciprocal.
    fn error_of(&self, id: FlowId) -> Range {
        let node = &self.graph.nodes[id];
        let input = |n: usize| self.ranges[node.inputs[n]].clone().unwrap_or(Range::ZERO);
        match node.kind {
            Kind::Op(Op::Round(frac, mode)) => interval::rounding_error(frac, mode),
            Kind::Op(Op::Function(_, frac, mode)) => {
                let shortfall = -&interval::rounding_error(reciprocal_frac(input(1).min()), Rounding::Floor);
                &interval::rounding_error(frac, mode) + &(&input(0) * &shortfall)
            }
            _ => unreachable!("only a rounding has an error"),
        }
    }

    pub fn range_of_form(&self, form: &Form) -> Range {
        form.range(|symbol: Symbol| {
            let now = match symbol.node {
                Some(node) if symbol.is_error => self.error_of(node),
                Some(node) => self.ranges[node].clone().unwrap_or(Range::ZERO),
                None => Range::point(Fixed::ONE),
            };
            if symbol.lag == 0 { now } else { now.hull(&Range::ZERO) }
        })
    }
}

/// The fraction bits at which a divisor's reciprocal stands for it in a linear form.
fn reciprocal_frac(divisor: &Fixed) -> i32 {
    divisor.magnitude() + 64
}

/// The hull of whichever ranges exist.
pub fn hull(a: Option<&Range>, b: Option<&Range>) -> Option<Range> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.hull(b)),
        _ => a.or(b).cloned(),
    }
}
