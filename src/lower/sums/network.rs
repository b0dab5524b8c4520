//! A network of adders, multipliers and delays over integers, with each node's exact range.

use dashu_int::IBig;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fixed::{Fixed, Range};
use crate::lower::{Arith, Graph, Id, Word};

define_index_type! {
    pub struct NodeId = u32;
}

/// A node of more inputs than this counts as an input itself, when ranges are worked out.
const LARGEST_FORM: usize = 64;

/// A node times a signed power of two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term {
    pub node: NodeId,
    pub shift: i32,
    pub negated: bool,
}

impl Term {
    pub fn of(node: NodeId) -> Self {
        Self { node, shift: 0, negated: false }
    }

    pub fn scaled(self, shift: i32, negated: bool) -> Self {
        Self { node: self.node, shift: self.shift + shift, negated: self.negated ^ negated }
    }

    /// This times a signed power of two.
    pub fn times(self, digit: i64) -> Self {
        self.scaled(digit.trailing_zeros() as i32, digit < 0)
    }

    fn factor(self) -> Fixed {
        Fixed::from_raw(if self.negated { -1 } else { 1 }, -self.shift)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Leaf(Id),
    Const(IBig),
    /// The first term is not negated. Shifts below 0 drop bits that are always zero.
    Sum([Term; 2]),
    Product(NodeId, IBig),
    Delay(NodeId, u32),
}

type Form = SmallVec<[(NodeId, Fixed); 2]>;

pub struct Node {
    pub kind: Kind,
    range: Range,
    pub ty: Word,
    /// The levels of adders before its value is there.
    pub depth: u32,
    /// It as a linear function of independent nodes, in their order; empty if it is one of them.
    form: Form,
}

impl Node {
    /// The level at which a register of another kind could take the place of an adder's own.
    fn start(&self) -> u32 {
        self.depth - u32::from(matches!(self.kind, Kind::Sum(_)))
    }

    pub fn operands(&self) -> SmallVec<[NodeId; 2]> {
        match self.kind {
            Kind::Leaf(_) | Kind::Const(_) => SmallVec::new(),
            Kind::Sum(terms) => terms.iter().map(|term| term.node).collect(),
            Kind::Product(node, _) | Kind::Delay(node, _) => [node][..].into(),
        }
    }
}

#[derive(Default)]
pub struct Network {
    pub nodes: IndexVec<NodeId, Node>,
    known: FxHashMap<Kind, NodeId>,
}

impl Network {
    fn node(&mut self, kind: Kind, describe: impl FnOnce(&Self) -> (Range, u32, Form)) -> NodeId {
        if let Some(&known) = self.known.get(&kind) {
            return known;
        }
        let (range, depth, form) = describe(self);
        let range = Range::new(range.min().clone(), range.max().clone(), 0);
        let id = self.nodes.push(Node { kind: kind.clone(), ty: Word::of_range(&range), range, depth, form });
        self.known.insert(kind, id);
        id
    }

    /// An input, which lies in a range of integers.
    pub fn leaf(&mut self, id: Id, range: Range, depth: u32) -> NodeId {
        self.node(Kind::Leaf(id), |_| (range, depth, Form::new()))
    }

    pub fn constant(&mut self, value: &Fixed) -> Term {
        let frac = value.frac().unwrap_or(0);
        let node =
            self.node(Kind::Const(value.raw(frac)), |_| (Range::point(value.shifted(frac)), 0, Form::new()));
        Term::of(node).scaled(-frac, false)
    }

    /// The sum. The low bits of the lower term pass by the adder unless they are subtracted, so the
    /// result has that term's sign, except that it is positive where that is free or `must_be_positive`.
    pub fn add(&mut self, a: Term, b: Term, must_be_positive: bool) -> Term {
        let mut terms = [a, b];
        terms.sort_by_key(|term| (must_be_positive && term.negated, term.shift, term.negated, term.node));
        self.lowered(terms, a.shift.min(b.shift))
    }

    /// The sum of two terms, which is known to be a multiple of 2^`shift`.
    pub fn lowered(&mut self, terms: [Term; 2], shift: i32) -> Term {
        let negated = terms[0].negated;
        let terms = terms.map(|term| term.scaled(-shift, negated));
        let node = self.node(Kind::Sum(terms), |network| {
            let [a, b] = terms.map(|term| &network.nodes[term.node]);
            let (range, form) = network.combination(&terms.map(|term| (term.node, term.factor())));
            (range, a.depth.max(b.depth) + 1, form)
        });
        Term { node, shift, negated }
    }

    pub fn positive(&mut self, term: Term) -> Term {
        if !term.negated {
            return term;
        }
        let zero = self.constant(&Fixed::ZERO).scaled(term.shift, false);
        self.add(zero, term, true)
    }

    /// A product in a DSP block that has this many registers.
    pub fn product(&mut self, term: Term, factor: IBig, latency: u32) -> Term {
        let node = self.node(Kind::Product(term.node, factor.clone()), |network| {
            let (range, form) = network.combination(&[(term.node, factor.into())]);
            (range, network.nodes[term.node].start() + latency, form)
        });
        Term { node, ..term }
    }

    pub fn delay(&mut self, term: Term, steps: u32) -> Term {
        if steps == 0 {
            return term;
        }
        let node = self.node(Kind::Delay(term.node, steps), |network| {
            let input = &network.nodes[term.node];
            (input.range.hull(&Range::ZERO), input.start(), Form::new())
        });
        Term { node, ..term }
    }

    fn combination(&self, parts: &[(NodeId, Fixed)]) -> (Range, Form) {
        let range_of = |parts: &[(NodeId, Fixed)]| {
            parts.iter().fold(Range::ZERO, |sum, (node, factor)| {
                &sum + &(&self.nodes[*node].range * &Range::point(factor.clone()))
            })
        };
        let mut form = Form::new();
        for (node, factor) in parts {
            match &self.nodes[*node].form[..] {
                [] => form.push((*node, factor.clone())),
                inner => form.extend(inner.iter().map(|(node, weight)| (*node, weight * factor))),
            }
        }
        let before = form.len();
        form.sort_by_key(|(node, _)| *node);
        form.dedup_by(|later, earlier| {
            (later.0 == earlier.0).then(|| earlier.1 = &earlier.1 + &later.1).is_some()
        });
        let range = range_of(if form.len() < before { &form } else { parts });
        (range, if form.len() <= LARGEST_FORM { form } else { Form::new() })
    }

    /// The positions of a term's lowest bit, and of the one above its highest.
    pub fn span(&self, term: Term) -> (i32, i32) {
        (term.shift, term.shift + self.nodes[term.node].ty.bits as i32)
    }

    /// The cell of a node. `built` has those of the nodes that have been built before.
    pub fn build<E>(
        &self,
        wanted: NodeId,
        built: &mut IndexVec<NodeId, Option<Id>>,
        graph: &mut Graph<E>,
        leaf: impl Fn(Id) -> Id,
        delay: impl Fn(&mut Graph<E>, Id, u32, Word) -> Id,
    ) -> Id {
        let mut pending = vec![wanted];
        while let Some(&id) = pending.last() {
            let Node { kind, ty, .. } = &self.nodes[id];
            let operands = self.nodes[id].operands();
            if let Some(&missing) = operands.iter().find(|&&operand| built[operand].is_none()) {
                pending.push(missing);
                continue;
            }
            let cells: SmallVec<[Id; 2]> = operands.iter().filter_map(|&operand| built[operand]).collect();
            built[id] = built[id].or_else(|| {
                Some(match kind {
                    Kind::Leaf(id) => leaf(*id),
                    Kind::Const(value) => graph.constant(value.clone()),
                    Kind::Sum(terms) => {
                        let low = terms[0].shift.min(terms[1].shift);
                        let args = [0, 1].map(|side| graph.shift(cells[side], terms[side].shift - low));
                        let op = if terms[1].negated { Arith::Sub } else { Arith::Add };
                        let sum = graph.arith(op, &args, ty.grown(-low));
                        graph.shift(sum, low)
                    }
                    Kind::Product(_, factor) => {
                        let factor = graph.constant(factor.clone());
                        graph.arith(Arith::Mul, &[cells[0], factor], *ty)
                    }
                    Kind::Delay(_, steps) => delay(graph, cells[0], *steps, *ty),
                })
            });
            pending.pop();
        }
        built[wanted].unwrap_or(Id::FALSE)
    }
}
