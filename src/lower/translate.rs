//! Translates each real-valued operation into integer ones.

use std::collections::BTreeSet;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::affine::Affine;
use super::graph::{Arith, Id};
use super::program::{Channel, ChannelId, Effect, End, Memory, MemoryId, Program, Register, RegisterId};
use super::rounding::{clamp, round};
use super::word::Word;
use crate::fixed::{Fixed, Range};
use crate::ir::{
    Args, BlockId, Design, Loop, LoopId, Op, PortId, Role, Stmt, StoreId, StoreKind, Tree, ValueId,
};
use crate::precision::{Limits, Plan};

/// How many operations of a subscript are looked through for its linear form.
const SUBSCRIPT_EFFORT: usize = 64;

/// The integer program, in which each value counts the steps of its range in the plan.
pub fn lower(design: &Design, plan: &Plan) -> Program {
    let mut lowering = Lowering::new(design, plan);
    for id in design.nodes.indices().filter(|&id| design.nodes[id].op.is_global()) {
        lowering.operation(id);
    }
    lowering.statements(Tree::ROOT, Tree::ROOT);
    lowering.program.prune();
    lowering.program
}

#[derive(Clone, Copy)]
enum Place {
    Register(RegisterId),
    Memory(MemoryId),
}

struct Lowering<'a> {
    design: &'a Design,
    plan: &'a Plan,
    program: Program,
    cells: IndexVec<ValueId, Id>,
    places: IndexVec<StoreId, Place>,
    indices: FxHashMap<LoopId, Id>,
    /// For each check, the cell that says that it failed.
    failures: FxHashMap<ValueId, Id>,
    /// How far back each value is looked at, until its delay line is built.
    lags: FxHashMap<ValueId, BTreeSet<u32>>,
    taps: FxHashMap<(ValueId, u32), Id>,
    /// The first cell that no statement computes yet.
    unplaced: Id,
}

impl<'a> Lowering<'a> {
    fn new(design: &'a Design, plan: &'a Plan) -> Self {
        let mut program = Program::default();
        for ((id, port), range) in design.ports.iter_enumerated().zip(&plan.ports) {
            program.channels.push(Channel {
                name: port.name.clone(),
                ty: Word::of_range(range),
                end: End::Port(id, port.kind),
            });
        }
        let places = design.stores.iter().zip(&plan.stores).map(|(store, range)| {
            let (name, ty, raw) =
                (store.name.clone(), Word::of_range(range), |value: &Fixed| value.raw(range.frac()));
            if let StoreKind::Register(start) = &store.kind {
                return Place::Register(program.registers.push(Register {
                    name,
                    ty,
                    start: start.as_ref().map(raw),
                }));
            }
            let contents =
                matches!(store.kind, StoreKind::Table(_)).then(|| store.entries().iter().map(raw).collect());
            Place::Memory(program.memories.push(Memory { name, ty, shape: store.shape.clone(), contents }))
        });
        let places = places.collect();
        let mut lags: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
        for node in &design.nodes {
            if let Op::Delay(steps) = node.op {
                lags.entry(node.args[0]).or_default().insert(steps);
            }
        }
        let (cells, unplaced) = (vec![Id::FALSE; design.nodes.len()].into(), program.graph.cells.next_idx());
        let (indices, failures, taps) = Default::default();
        Self { design, plan, program, cells, places, indices, failures, lags, taps, unplaced }
    }

    /// Lowers the statements of the design's block `from` into the program's block `into`.
    fn statements(&mut self, from: BlockId, into: BlockId) {
        for &stmt in &self.design.tree.blocks[from].stmts {
            match stmt {
                Stmt::Eval(id) => self.operation(id),
                Stmt::When(condition, arms) => match self.at(condition, 0) {
                    Id::TRUE => self.statements(arms[0], into),
                    Id::FALSE => self.statements(arms[1], into),
                    condition => {
                        self.place(into);
                        let arms = arms.map(|arm| self.nested(arm, into, Role::Arm));
                        self.program.tree.blocks[into].stmts.push(Stmt::When(condition, arms));
                    }
                },
                Stmt::Loop(repeat) => self.repeat(repeat, into),
            }
        }
        self.place(into);
    }

    fn place(&mut self, into: BlockId) {
        let next = self.program.graph.cells.next_idx();
        for id in (std::mem::replace(&mut self.unplaced, next).index()..next.index()).map(Id::new) {
            if !self.program.is_global(id) {
                self.program.tree.blocks[into].stmts.push(Stmt::Eval(id));
            }
        }
    }

    fn nested(&mut self, from: BlockId, parent: BlockId, role: Role) -> BlockId {
        let (block, first) = (self.program.tree.add_block(parent, role), self.unplaced);
        self.statements(from, block);
        self.program.graph.forget_from(first);
        block
    }

    fn repeat(&mut self, id: LoopId, into: BlockId) {
        let repeat = &self.design.tree.loops[id];
        if let Some(end) = repeat.end.map(|end| &self.plan.values[end]) {
            if *end.max() <= Fixed::ZERO {
                return;
            } else if *end.min() > Fixed::ZERO && *end.max() <= Fixed::from(repeat.step) {
                return self.statements(repeat.body, into);
            }
        }
        let end = repeat.end.map(|end| self.at(end, 0));
        self.place(into);
        let lowered = self.program.tree.loops.push(Loop { end, ..repeat.clone() });
        if let Some(end) = repeat.end {
            let ty = Word::of_value(&(self.plan.values[end].max().raw(0) - 1));
            self.indices.insert(id, self.program.graph.effect(Effect::Index(lowered), &[Id::TRUE], ty));
        }
        self.program.tree.loops[lowered].body = self.nested(repeat.body, into, Role::Body(lowered));
        self.program.tree.blocks[into].stmts.push(Stmt::Loop(lowered));
    }

    fn frac(&self, value: ValueId) -> i32 {
        self.plan.values[value].frac()
    }

    /// A value, in steps of 2^-`frac`.
    fn at(&mut self, value: ValueId, frac: i32) -> Id {
        self.program.graph.shift(self.cells[value], frac - self.frac(value))
    }

    /// A cell of `frac` fraction bits, in the format of `range`.
    fn fit(&mut self, cell: Id, frac: i32, range: &Range) -> Id {
        self.program.graph.arith(Arith::Shift(range.frac() - frac), &[cell], Word::of_range(range))
    }

    fn operation(&mut self, id: ValueId) {
        let range = &self.plan.values[id];
        self.program.graph.origin = Some(id);
        let (cell, frac) = match self.design.nodes[id].op {
            Op::Arg(port) | Op::Take(port) => self.input(id, port),
            Op::Put(port) => {
                let range = &self.plan.ports[port];
                let value = self.written(id, range);
                self.program.graph.effect(
                    Effect::Push(ChannelId::new(port.index())),
                    &[Id::TRUE, value],
                    Word::BIT,
                );
                return;
            }
            Op::Read(store) | Op::Write(store) | Op::Clear(store) => self.access(id, store),
            Op::Saturate(_) | Op::Check(_) => self.limited(id),
            _ if range.constant().is_some() => (Id::FALSE, 0),
            Op::Index(repeat) => (self.indices[&repeat], 0),
            Op::Delay(steps) => (self.tap(id, steps), range.frac()),
            _ => self.arithmetic(id),
        };
        self.cells[id] = match range.constant() {
            Some(value) => self.program.graph.constant(value.raw(range.frac())),
            None => self.fit(cell, frac, range),
        };
    }

    /// The value that a write or a send is given, in the format of `range`.
    fn written(&mut self, id: ValueId, range: &Range) -> Id {
        let args = &self.design.nodes[id].args;
        let value = args[args.len() - 1];
        self.fit(self.cells[value], self.frac(value), range)
    }

    /// The cell of an operation's result, and its fraction bits.
    fn arithmetic(&mut self, id: ValueId) -> (Id, i32) {
        let (node, range) = (&self.design.nodes[id], &self.plan.values[id]);
        let (ty, args) = (Word::of_range(range), &node.args);
        let (first, first_frac) = (self.cells[args[0]], self.frac(args[0]));
        let (second, second_frac) =
            args.get(1).map_or((first, first_frac), |&arg| (self.cells[arg], self.frac(arg)));
        let frac = match node.op {
            Op::Less | Op::Equal => first_frac.max(second_frac),
            _ => range.frac(),
        };
        let aligned =
            |this: &mut Self| -> [Id; 2] { [1, 0].map(|back| this.at(args[args.len() - 1 - back], frac)) };
        let (op, [a, b]) = match node.op {
            Op::Shift(places) => return (first, first_frac - places),
            Op::Mul => {
                let frac = first_frac + second_frac;
                return (
                    self.program.graph.arith(Arith::Mul, &[first, second], ty.grown(frac - range.frac())),
                    frac,
                );
            }
            Op::Abs => {
                let graph = &mut self.program.graph;
                let (negative, negated) =
                    (graph.less(first, Id::FALSE), graph.arith(Arith::Sub, &[Id::FALSE, first], ty));
                return (graph.arith(Arith::Mux, &[negative, negated, first], ty), first_frac);
            }
            Op::Round(to, _) if to >= first_frac => return (first, first_frac),
            Op::Round(to, mode) => {
                return (round(&mut self.program.graph, first, (first_frac - to) as u32, mode, ty), to);
            }
            Op::Wrap { top, signed } => {
                let word = Word { signed, bits: (top + first_frac).max(1) as u32 };
                return (self.program.graph.resize(first, word), first_frac);
            }
            Op::Mux => {
                let (condition, [a, b]) = (self.at(args[0], 0), aligned(self));
                return (self.program.graph.arith(Arith::Mux, &[condition, a, b], ty), frac);
            }
            Op::Min | Op::Max => {
                let ([a, b], graph) = (aligned(self), &mut self.program.graph);
                let takes_a = if matches!(node.op, Op::Min) { graph.less(a, b) } else { graph.less(b, a) };
                return (graph.arith(Arith::Mux, &[takes_a, a, b], ty), frac);
            }
            Op::Add => (Arith::Add, aligned(self)),
            Op::Sub => (Arith::Sub, aligned(self)),
            Op::And => (Arith::And, aligned(self)),
            Op::Or => (Arith::Or, aligned(self)),
            Op::Xor => (Arith::Xor, aligned(self)),
            Op::Less => (Arith::Less, aligned(self)),
            Op::Equal => (Arith::Equal, aligned(self)),
            ref other => unreachable!("{other} is not arithmetic"),
        };
        (self.program.graph.arith(op, &[a, b], ty), range.frac())
    }

    fn limited(&mut self, id: ValueId) -> (Id, i32) {
        let (node, range) = (&self.design.nodes[id], &self.plan.values[id]);
        let value = self.at(node.args[0], range.frac());
        let (kept, outside) = clamp(
            &mut self.program.graph,
            value,
            range.frac(),
            &self.plan.limits[&id],
            Word::of_range(range),
        );
        if matches!(node.op, Op::Check(_)) {
            self.failures.insert(id, outside);
            self.fault(outside);
        }
        (kept, range.frac())
    }

    fn fault(&mut self, condition: Id) {
        if condition != Id::FALSE {
            self.program.graph.effect(Effect::Fault, &[condition], Word::BIT);
        }
    }

    /// Every width rests on the inputs' ranges, so bits that spell a value outside one are caught.
    fn input(&mut self, id: ValueId, port: PortId) -> (Id, i32) {
        let range = &self.plan.ports[port];
        let effect = match self.design.nodes[id].op {
            Op::Arg(_) => Effect::Arg(port),
            _ => Effect::Pop(ChannelId::new(port.index())),
        };
        let bits = self.program.graph.effect(effect, &[Id::TRUE], Word::of_range(range));
        let limits = Limits { range: range.clone(), operand: range.format().range() };
        let (kept, outside) =
            clamp(&mut self.program.graph, bits, range.frac(), &limits, Word::of_range(range));
        self.fault(outside);
        (kept, range.frac())
    }

    /// All delays of one value share a line, which is built where the first of them stands.
    fn tap(&mut self, id: ValueId, steps: u32) -> Id {
        let (source, range) = (self.design.nodes[id].args[0], &self.plan.values[id]);
        let (mut tap, mut reached) = (self.at(source, range.frac()), 0);
        for lag in self.lags.remove(&source).unwrap_or_default() {
            tap = self.program.graph.effect(
                Effect::Delay(lag - reached),
                &[Id::TRUE, tap],
                Word::of_range(range),
            );
            self.taps.insert((source, lag), tap);
            reached = lag;
        }
        self.taps[&(source, steps)]
    }

    fn access(&mut self, id: ValueId, store: StoreId) -> (Id, i32) {
        let (node, range) = (&self.design.nodes[id], &self.plan.stores[store]);
        let is_write = matches!(node.op, Op::Write(_));
        let mut args = Args::from_slice(&[Id::TRUE]);
        let effect = match (self.places[store], &node.op) {
            (Place::Register(register), Op::Read(_)) => Effect::Get(register),
            (Place::Register(register), _) => Effect::Set(register),
            (Place::Memory(memory), Op::Clear(_)) => Effect::Clear(memory),
            (Place::Memory(memory), _) => {
                let indices = &node.args[..node.args.len() - usize::from(is_write)];
                let subscripts = indices.iter().map(|&index| self.subscript(index, &mut args)).collect();
                // A write outside the memory is dropped.
                for failed in indices.iter().filter_map(|index| self.failures.get(index)).filter(|_| is_write)
                {
                    args[0] = self.program.graph.and_not(args[0], *failed);
                }
                if is_write { Effect::Store(memory, subscripts) } else { Effect::Load(memory, subscripts) }
            }
        };
        if is_write {
            args.push(self.written(id, range));
        }
        (self.program.graph.effect(effect, &args, Word::of_range(range)), range.frac())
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
        let factor = |arg: usize| self.plan.values[node.args[arg]].constant()?.to_i64();
        let mut arg = |arg: usize| self.linear(node.args[arg], effort);
        let looked_through = match node.op {
            _ if range.constant().is_some() => {
                return Affine::default().plus(range.min().to_i64()?, &Affine::constant(1));
            }
            Op::Index(repeat) => return Some(Affine::variable(self.indices[&repeat], 1)),
            Op::Add | Op::Sub => {
                let sign = if matches!(node.op, Op::Add) { 1 } else { -1 };
                arg(0).zip(arg(1)).and_then(|(a, b)| a.plus(sign, &b))
            }
            Op::Mul => (0..2).find_map(|side| Affine::default().plus(factor(side)?, &arg(1 - side)?)),
            Op::Shift(places @ 0..32) => arg(0).and_then(|a| Affine::default().plus(1 << places, &a)),
            _ => None,
        };
        looked_through.or_else(|| {
            Affine::default().plus(range.step().to_i64()?, &Affine::variable(self.cells[value], 1))
        })
    }
}
