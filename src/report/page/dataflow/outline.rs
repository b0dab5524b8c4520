//! Takes a design, and gives the things that its picture shows, and the flows between them.
//!
//! A tree of additions is one sum, and so is the part of an adder graph that makes one.
//! Constants are left out, and so is the arithmetic on loops' indices
//! that only picks words and lanes.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::choices::{Choices, Trimmed};
use crate::ir::{Args, BlockId, Design, Op, PortId, Stmt, StoreId, Tree, ValueId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Thing {
    Port(PortId),
    Store(StoreId),
    Value(ValueId),
    /// The last addition of a tree, and the number of terms.
    Sum(ValueId, usize),
    /// The result of shifts, roundings and additions that stand for products by constants and their sum.
    Adders(ValueId),
}

pub struct Outline {
    /// In the order in which the design comes to them.
    pub things: Vec<Thing>,
    pub flows: Vec<(Thing, Thing)>,
}

/// An operation, and the values that flow into it.
type Step = (ValueId, Args);

impl Outline {
    pub fn of(trimmed: &Trimmed, choices: &Choices) -> Self {
        let (design, adders) = (&trimmed.design, adders(trimmed, choices));
        let steps = needed(design, steps(design));
        let roots = sums(design, &steps, &adders);
        let mut terms = FxHashMap::default();
        roots.values().for_each(|&root| *terms.entry(root).or_insert(2) += 1);

        let (mut things, mut flows) = (Vec::new(), Vec::new());
        let mut thing_of = FxHashMap::default();
        for (id, sources) in steps {
            let root = *roots.get(&id).or(adders.get(&id)).unwrap_or(&id);
            let thing = match design.nodes[id].op {
                _ if adders.contains_key(&id) => Thing::Adders(root),
                Op::Arg(port) | Op::Take(port, _) | Op::Put(port, _) => Thing::Port(port),
                Op::Write(store) | Op::Enqueue(store) | Op::Dequeue(store) => Thing::Store(store),
                Op::Shift(0) if !design.names.contains_key(&id) && thing_of.contains_key(&sources[0]) => {
                    thing_of[&sources[0]]
                }
                Op::Read(store) if sources.is_empty() => Thing::Store(store),
                Op::Read(store) => {
                    things.push(Thing::Store(store));
                    flows.push((Thing::Store(store), Thing::Value(id)));
                    Thing::Value(id)
                }
                _ => terms.get(&root).map_or(Thing::Value(id), |&terms| Thing::Sum(root, terms)),
            };
            flows.extend(sources.iter().filter_map(|source| Some((*thing_of.get(source)?, thing))));
            things.extend((root == id || adders.contains_key(&id)).then_some(thing));
            thing_of.insert(id, thing);
        }
        let mut seen = FxHashSet::default();
        things.retain(|&thing| seen.insert(thing));
        flows.retain(|(from, to)| from != to);
        Self { things, flows }
    }
}

/// The operations in order. A subscript or a condition flows in only if it depends on data.
fn steps(design: &Design) -> Vec<Step> {
    let mut order: Vec<_> =
        design.nodes.indices().filter(|&id| matches!(design.nodes[id].op, Op::Arg(_))).collect();
    design.tree.operations(Tree::ROOT, &mut |id| order.push(id));
    order.retain(|&id| !matches!(design.nodes[id].op, Op::Clear(_) | Op::Print(_)));
    let conditions = conditions(&design.tree);
    let mut is_data: IndexVec<ValueId, bool> = index_vec![false; design.nodes.len()];
    let step = |id: ValueId| {
        let node = &design.nodes[id];
        is_data[id] = matches!(node.op, Op::Arg(_) | Op::Take(..) | Op::Read(_) | Op::Dequeue(_))
            || node.args.iter().any(|&arg| is_data[arg]);
        let (subscripts, operands) = node.args.split_at(match node.op {
            Op::Read(store) | Op::Write(store) => design.stores[store].shape.len(),
            _ => 0,
        });
        let condition = conditions.get(&node.block).filter(|_| !node.op.has_result());
        let choices = subscripts.iter().chain(condition).filter(|&&choice| is_data[choice]);
        (id, choices.chain(operands).copied().collect())
    };
    order.into_iter().map(step).collect()
}

/// The condition of each arm.
fn conditions(tree: &Tree) -> FxHashMap<BlockId, ValueId> {
    let arms = tree.blocks.iter().flat_map(|block| &block.stmts).filter_map(|stmt| match *stmt {
        Stmt::When(condition, arms) => Some(arms.map(|arm| (arm, condition))),
        _ => None,
    });
    arms.flatten().collect()
}

/// The steps that lead to a store or an output.
fn needed(design: &Design, mut steps: Vec<Step>) -> Vec<Step> {
    let mut is_needed: IndexVec<ValueId, bool> =
        design.nodes.iter().map(|node| !node.op.has_result()).collect();
    for (id, sources) in steps.iter().rev() {
        sources.iter().for_each(|&source| is_needed[source] |= is_needed[*id]);
    }
    steps.retain(|&(id, _)| is_needed[id]);
    steps
}

/// For each operation of an adder graph, the sum that it was written for. A sum's operations follow those
/// of all earlier values.
fn adders(trimmed: &Trimmed, choices: &Choices) -> FxHashMap<ValueId, ValueId> {
    let results: FxHashSet<_> =
        choices.adders.iter().flat_map(|graph| &graph.results).map(|it| it.0).collect();
    let (mut roots, mut first) = (FxHashMap::default(), 0);
    for (id, image) in trimmed.images.iter_enumerated().filter_map(|(id, image)| Some((id, (*image)?))) {
        if results.contains(&id) {
            roots.extend((first..=image.index()).map(|part| (ValueId::new(part), image)));
        }
        first = first.max(image.index() + 1);
    }
    roots
}

/// For each addition that has no name and only feeds another, the last addition of its tree.
fn sums(
    design: &Design,
    steps: &[Step],
    adders: &FxHashMap<ValueId, ValueId>,
) -> FxHashMap<ValueId, ValueId> {
    let mut uses: IndexVec<ValueId, u32> = index_vec![0; design.nodes.len()];
    steps.iter().flat_map(|(_, sources)| sources).for_each(|&source| uses[source] += 1);
    let adds = |id: ValueId| matches!(design.nodes[id].op, Op::Add | Op::Sub) && !adders.contains_key(&id);
    let is_inner = |id: &&ValueId| adds(**id) && uses[**id] == 1 && !design.names.contains_key(id);
    let mut roots = FxHashMap::default();
    for (id, sources) in steps.iter().rev().filter(|step| adds(step.0)) {
        let root = *roots.get(id).unwrap_or(id);
        roots.extend(sources.iter().filter(is_inner).map(|&source| (source, root)));
    }
    roots
}
