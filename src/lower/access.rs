//! Accesses to registers, memories and queues, with their subscripts as linear functions.

use super::affine::Affine;
use super::graph::Id;
use super::program::{Effect, Steady};
use super::translate::{Lowering, Place, Product};
use super::word::Word;
use crate::ir::{Args, Op, Role, StoreId, StoreKind, ValueId};

/// How many operations of a subscript are looked through for its linear form.
const SUBSCRIPT_EFFORT: usize = 64;

impl Lowering<'_> {
    pub fn access(&mut self, id: ValueId, store: StoreId) -> (Id, i32) {
        let (node, range) = (&self.design.nodes[id], &self.plan.stores[store]);
        let is_write = matches!(node.op, Op::Write(_) | Op::Enqueue(_));
        let array =
            if let StoreKind::Dram(port) = self.design.stores[store].kind { Some(port) } else { None };
        let mut args = Args::from_slice(&[Id::TRUE]);
        let effect = match self.places[store] {
            Place::Register(register) if is_write => Effect::Set(register),
            Place::Register(register) => Effect::Get(register),
            Place::Queue(channel) if is_write => Effect::Push(channel),
            Place::Queue(channel) => Effect::Pop(channel),
            Place::Memory(memory) if matches!(node.op, Op::Clear(_)) => Effect::Clear(memory),
            Place::Memory(memory) => {
                let indices = &node.args[..node.args.len() - usize::from(is_write)];
                let subscripts = indices.iter().map(|&index| self.subscript(index, &mut args)).collect();
                // Hardware drops a write outside a memory, and a read outside an array. Software stops.
                let drops = self.product == Product::Hardware && (is_write || array.is_some());
                for failed in indices.iter().filter_map(|index| self.failures.get(index)).filter(|_| drops) {
                    args[0] = self.program.graph.and_not(args[0], *failed);
                }
                if is_write { Effect::Store(memory, subscripts) } else { Effect::Load(memory, subscripts) }
            }
        };
        if is_write {
            args.push(self.written(id, range));
        }
        let is_input = array.is_some_and(|port| self.design.ports[port].kind.is_input());
        let cell = self.program.graph.effect(
            effect,
            &args,
            if is_input { self.carrier(range) } else { Word::of_range(range) },
        );
        if array.is_none() || is_write {
            return (cell, range.frac());
        }
        let lane = match self.design.tree.blocks[node.block].role {
            Role::Body(repeat) => self.indices.contains_key(&repeat).then_some(0),
            Role::Lane(lane) => self.is_in_kept_loop(node.block).then_some(lane),
            _ => None,
        };
        self.program.steady.extend(lane.map(|lane| (cell, Steady { lane, may_fail: args[0] != Id::TRUE })));
        (if is_input { self.admitted(cell, range) } else { cell }, range.frac())
    }

    fn is_in_kept_loop(&self, lane: crate::ir::BlockId) -> bool {
        let blocks = &self.design.tree.blocks;
        matches!(blocks[blocks[lane].parent].role, Role::Body(repeat) if self.indices.contains_key(&repeat))
    }

    /// An index as a function of `args`, to which its variables are added.
    fn subscript(&mut self, index: ValueId, args: &mut Args) -> Affine {
        // Past a failed check the design is in error, so the word that is read no longer matters.
        let unchecked = self.failures.contains_key(&index).then(|| self.design.nodes[index].args[0]);
        let linear = self.linear(unchecked.unwrap_or(index), &mut SUBSCRIPT_EFFORT.clone());
        let linear = linear.unwrap_or_else(|| Affine::variable(self.at(index, 0), 1));
        for &variable in linear.terms.keys() {
            if !args[1..].contains(&variable) {
                args.push(variable);
            }
        }
        linear.renamed(|variable| Id::new(args.iter().rposition(|&arg| arg == variable).unwrap_or_default()))
    }

    /// A whole-numbered value as a linear function of cells.
    fn linear(&self, value: ValueId, effort: &mut usize) -> Option<Affine> {
        let (node, range) = (&self.design.nodes[value], &self.plan.values[value]);
        *effort = effort.checked_sub(1)?;
        let factor = |arg: usize| {
            if let Op::Const(factor) = &self.design.nodes[node.args[arg]].op { factor.to_i64() } else { None }
        };
        let mut arg = |arg: usize| self.linear(node.args[arg], effort);
        let looked_through = match node.op {
            Op::Index(repeat) => self.indices.get(&repeat).map(|&index| Affine::variable(index, 1)),
            Op::Add | Op::Sub => {
                let sign = if matches!(node.op, Op::Add) { 1 } else { -1 };
                arg(0).zip(arg(1)).and_then(|(a, b)| a.plus(sign, &b))
            }
            Op::Mul => (0..2).find_map(|side| Affine::default().plus(factor(side)?, &arg(1 - side)?)),
            Op::Shift(places @ 0..32) => arg(0).and_then(|a| Affine::default().plus(1 << places, &a)),
            _ => None,
        };
        looked_through.or_else(|| match range.constant() {
            Some(value) => Affine::default().plus(value.to_i64()?, &Affine::constant(1)),
            None => Affine::default().plus(range.step().to_i64()?, &Affine::variable(self.cells[value], 1)),
        })
    }
}
