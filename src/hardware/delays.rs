//! Turns each delay into registers, or into a ring in a memory where it is long.

use dashu_int::IBig;
use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::guards::Nest;
use crate::ir::{Design, Op, Stmt, Tree};
use crate::lower::{Affine, Arith, Effect, Id, Kind, Memory, Program, Register, Word};
use crate::target::LONGEST_CHAIN;

pub fn expand(nest: &mut Nest, design: &Design) {
    for block in nest.program.tree.blocks.indices() {
        let mut stmts = Vec::new();
        for stmt in std::mem::take(&mut nest.program.tree.blocks[block].stmts) {
            if let Stmt::Eval(id) = stmt
                && let Some(&Effect::Delay(steps)) = nest.program.graph[id].effect()
            {
                let origin = nest.program.graph[id].origin;
                let source = origin.map(|origin| &design.nodes[origin]).and_then(|node| match node.op {
                    Op::Delay(_) => design.name_of(node.args[0]),
                    _ => Some("sum"),
                });
                let line = Line { id, steps, name: format!("{}_delay", source.unwrap_or("value")) };
                nest.program.graph.origin = origin;
                let oldest = if steps <= LONGEST_CHAIN {
                    line.chain(nest, &mut stmts)
                } else {
                    line.ring(nest, &mut stmts)
                };
                let cell = &mut nest.program.graph.cells[id];
                (cell.kind, cell.args) = (Kind::Arith(Arith::Shift(0)), [oldest][..].into());
            }
            stmts.push(stmt);
        }
        nest.program.tree.blocks[block].stmts = stmts;
    }
}

/// Makes one delay of two in a row, where nothing else uses the value between them.
pub fn join_lines(program: &mut Program) {
    let Program { graph, tree, .. } = program;
    let mut uses: IndexVec<Id, u32> = vec![0; graph.cells.len()].into();
    let mut delays = Vec::new();
    tree.operations(Tree::ROOT, &mut |id| {
        graph[id].args.iter().for_each(|&arg| uses[arg] += 1);
        delays.extend(matches!(graph[id].effect(), Some(Effect::Delay(_))).then_some(id));
    });
    let controls = tree.blocks.iter().flat_map(|block| &block.stmts).filter_map(|&stmt| tree.control(stmt));
    controls.chain(tree.loops.iter().filter_map(|repeat| repeat.until)).for_each(|id| uses[id] += 1);
    let mut joined = FxHashSet::default();
    for id in delays {
        let input = graph[id].args[1];
        if let (Some(&Effect::Delay(earlier)), Some(&Effect::Delay(later))) = (graph[input].effect(), graph[id].effect())
            && uses[input] == 1
            // The taps of one line are made together, so they share a block and its guard.
            && graph[id].origin == graph[input].origin
        {
            let source = graph[input].args[1];
            (graph.cells[id].kind, graph.cells[id].args[1]) =
                (Kind::Effect(Effect::Delay(earlier + later)), source);
            joined.insert(Stmt::Eval(input));
        }
    }
    tree.blocks.iter_mut().for_each(|block| block.stmts.retain(|stmt| !joined.contains(stmt)));
}

struct Line {
    id: Id,
    steps: u32,
    name: String,
}

impl Line {
    /// The delay's guard, its input and its type.
    fn parts(&self, nest: &Nest) -> (Id, Id, Word) {
        let cell = &nest.program.graph[self.id];
        (cell.args[0], cell.args[1], cell.ty)
    }

    fn register(&self, nest: &mut Nest, suffix: &str, ty: Word) -> crate::lower::RegisterId {
        nest.program.registers.push(Register {
            name: format!("{}{suffix}", self.name),
            ty,
            start: Some(IBig::ZERO),
        })
    }

    fn chain(&self, nest: &mut Nest, stmts: &mut Vec<Stmt>) -> Id {
        let (guard, input, ty) = self.parts(nest);
        (0..self.steps).fold(input, |newer, _| {
            let register = self.register(nest, "", ty);
            nest.extend(stmts, |graph| {
                let older = graph.effect(Effect::Get(register), &[guard], ty);
                graph.effect(Effect::Set(register), &[guard, newer], ty);
                older
            })
        })
    }

    fn ring(&self, nest: &mut Nest, stmts: &mut Vec<Stmt>) -> Id {
        let (guard, input, ty) = self.parts(nest);
        let last = self.steps as usize - 1;
        let memory = nest.program.memories.push(Memory::on_chip(self.name.clone(), ty, vec![last + 1]));
        nest.rings.insert(memory, self.steps);
        let (pointer, filled) =
            (self.register(nest, "_at", Word::up_to(last)), self.register(nest, "_filled", Word::BIT));
        // Whether the pointer is at its end is worked out a step ahead.
        let at_end = self.register(nest, "_wraps", Word::BIT);
        nest.extend(stmts, |graph| {
            let wraps = graph.effect(Effect::Get(at_end), &[guard], Word::BIT);
            let at = graph.effect(Effect::Get(pointer), &[guard], Word::up_to(last));
            let is_filled = graph.effect(Effect::Get(filled), &[guard], Word::BIT);
            let place = || [Affine::variable(Id::new(1), 1)].into();
            let oldest = graph.effect(Effect::Load(memory, place()), &[guard, at], ty);
            graph.effect(Effect::Store(memory, place()), &[guard, at, input], ty);
            let (nears_end, onward) =
                (graph.is(at, last - 1), graph.arith(Arith::Add, &[at, Id::TRUE], Word::up_to(last)));
            let (next, fills) = (graph.mux(wraps, Id::FALSE, onward), graph.and(guard, wraps));
            graph.effect(Effect::Set(at_end), &[guard, nears_end], Word::BIT);
            graph.effect(Effect::Set(pointer), &[guard, next], Word::BIT);
            graph.effect(Effect::Set(filled), &[fills, Id::TRUE], Word::BIT);
            graph.mux(is_filled, oldest, Id::FALSE)
        })
    }
}
