//! Finds the linear functions that a design computes, and which of them share inputs.
//!
//! A row reaches back through sums, shifts, products with constants and delays within its block. It
//! stops at a value with a name, and at a sum that something else uses too, so what the user shared
//! stays shared.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use petgraph::unionfind::UnionFind;

use crate::fixed::Fixed;
use crate::ir::{Design, Op, Tree, ValueId};
use crate::precision::Plan;

/// A value, as a constant plus multiples of others.
pub struct Row {
    pub root: ValueId,
    /// Another of the operations that it stands for, if there is one. That has no name.
    pub inner: Option<ValueId>,
    pub constant: Fixed,
    pub inputs: Vec<Input>,
}

#[derive(Clone)]
pub struct Input {
    pub value: ValueId,
    pub factor: Fixed,
    /// The value is `source` as it was `lag` runs of the row's block ago.
    pub source: ValueId,
    pub lag: u32,
    /// About how many levels of adders come before it.
    pub depth: u32,
    /// If the row feeds back into it, how many sums were written between it and the row's result.
    pub feedback: Option<u32>,
}

/// The rows that are worth a network, in sets that share no input.
pub fn groups(design: &Design, plan: &Plan) -> Vec<Vec<Row>> {
    let mut order = Vec::new();
    design.tree.operations(Tree::ROOT, &mut |id| order.push(id));
    let mut finder = Finder::new(design, plan, &order);
    let mut rows: Vec<Row> = order.iter().filter_map(|&id| finder.visit(id)).collect();

    let (mut sets, mut firsts) = (UnionFind::new(rows.len()), rustc_hash::FxHashMap::default());
    for (place, row) in rows.iter().enumerate() {
        for input in &row.inputs {
            sets.union(place, *firsts.entry((design.nodes[row.root].block, input.source)).or_insert(place));
        }
    }
    let mut groups: BTreeMap<usize, Vec<Row>> = BTreeMap::new();
    rows.drain(..).zip(sets.into_labeling()).for_each(|(row, set)| groups.entry(set).or_default().push(row));
    groups.into_values().collect()
}

/// How a value is used.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// The ways by which rows reach it, up to two.
    ways: u8,
    /// Whether anything but a row of its own block needs it.
    escapes: bool,
}

struct Finder<'a> {
    design: &'a Design,
    plan: &'a Plan,
    uses: IndexVec<ValueId, Uses>,
    depths: IndexVec<ValueId, u32>,
}

impl<'a> Finder<'a> {
    fn new(design: &'a Design, plan: &'a Plan, order: &[ValueId]) -> Self {
        let (uses, depths) =
            (vec![Uses::default(); design.nodes.len()].into(), vec![0; design.nodes.len()].into());
        let mut finder = Self { design, plan, uses, depths };
        for (value, _) in design.tree.controls() {
            finder.uses[value].escapes = true;
        }
        for &id in order.iter().rev() {
            let (node, is_linear) = (&design.nodes[id], finder.is_linear(id));
            let Uses { ways, escapes } = finder.uses[id];
            let ways = if finder.is_boundary(id) { 1 } else { ways + u8::from(escapes) };
            for &arg in &node.args {
                let uses = &mut finder.uses[arg];
                match is_linear && design.nodes[arg].block == node.block {
                    true => uses.ways = (uses.ways + ways).min(2),
                    false => uses.escapes = true,
                }
            }
        }
        finder
    }

    fn constant(&self, id: ValueId) -> Option<&'a Fixed> {
        self.plan.values[id].constant()
    }

    fn is_linear(&self, id: ValueId) -> bool {
        let node = &self.design.nodes[id];
        self.constant(id).is_none()
            && match node.op {
                Op::Add | Op::Sub | Op::Shift(_) => true,
                Op::Mul => node.args.iter().any(|&arg| self.constant(arg).is_some()),
                _ => false,
            }
    }

    /// Whether rows take the value as it is, and do not look into it.
    fn is_boundary(&self, id: ValueId) -> bool {
        let Uses { ways, escapes } = self.uses[id];
        let is_shared = ways + u8::from(escapes) > 1;
        !self.is_linear(id)
            || (is_shared && !self.is_plain_product(id))
            || self.design.names.contains_key(&id)
    }

    /// Whether it is a multiple of an input, which each row may as well take for itself.
    fn is_plain_product(&self, id: ValueId) -> bool {
        let node = &self.design.nodes[id];
        matches!(node.op, Op::Mul | Op::Shift(_)) && node.args.iter().all(|&arg| !self.is_linear(arg))
    }

    /// Notes the value's depth, and gives its row if a plain operation would not do as well.
    fn visit(&mut self, id: ValueId) -> Option<Row> {
        let node = &self.design.nodes[id];
        let within = node.args.iter().filter(|&&arg| self.design.nodes[arg].block == node.block);
        self.depths[id] = within.map(|&arg| self.depths[arg]).max().unwrap_or(0)
            + match node.op {
                Op::Mul | Op::Read(_) if !node.args.is_empty() => 2,
                Op::Add | Op::Sub | Op::Less | Op::Min | Op::Max | Op::Abs | Op::Saturate(_) => 1,
                _ => 0,
            };
        if !self.is_linear(id) || !(self.is_boundary(id) || self.uses[id].escapes) {
            return None;
        }
        let row = self.row(id);
        let deepest = row.inputs.iter().map(|input| input.depth).max().unwrap_or(0);
        let digits: usize = row.inputs.iter().map(|input| input.factor.significant_bits().div_ceil(3)).sum();
        self.depths[id] = deepest + digits.next_power_of_two().ilog2();
        (row.inner.is_some() || matches!(node.op, Op::Mul)).then_some(row)
    }

    fn row(&self, root: ValueId) -> Row {
        let nodes = &self.design.nodes;
        let (mut constant, mut inputs, mut inner) = (Fixed::ZERO, Vec::new(), None);
        let mut pending = vec![(root, Fixed::ONE, 0)];
        while let Some((id, factor, sums)) = pending.pop() {
            let (node, is_ours) = (&nodes[id], nodes[id].block == nodes[root].block);
            if let Some(value) = self.constant(id) {
                constant = &constant + &(&factor * value);
                continue;
            } else if id != root && (!is_ours || self.is_boundary(id)) {
                let feedback = (self.plan.feeds_back[id] && self.plan.feeds_back[root]).then_some(sums);
                let (source, lag) = match node.op {
                    Op::Delay(lag)
                        if is_ours && feedback.is_none() && self.constant(node.args[0]).is_none() =>
                    {
                        (node.args[0], lag)
                    }
                    _ => (id, 0),
                };
                let depth = if is_ours { self.depths[id] } else { 0 };
                inputs.push(Input { value: id, factor, source, lag, depth, feedback });
                continue;
            }
            inner = inner.or((id != root).then_some(id));
            match (&node.op, &node.args[..]) {
                (Op::Add, &[a, b]) => pending.extend([(b, factor.clone(), sums + 1), (a, factor, sums + 1)]),
                (Op::Sub, &[a, b]) => pending.extend([(b, -&factor, sums + 1), (a, factor, sums + 1)]),
                (&Op::Shift(places), &[a]) => pending.push((a, factor.shifted(places), sums)),
                (_, args) => {
                    let product = (0..2)
                        .find_map(|side| Some((args[1 - side], &factor * self.constant(args[side])?, sums)));
                    pending.extend(product);
                }
            }
        }
        inputs.sort_by_key(|input| (input.source, input.lag, input.feedback));
        inputs.dedup_by(|later, earlier| {
            let is_same = (later.source, later.lag) == (earlier.source, earlier.lag);
            is_same.then(|| earlier.factor = &earlier.factor + &later.factor).is_some()
        });
        inputs.retain(|input| !input.factor.is_zero());
        Row { root, inner, constant, inputs }
    }
}
