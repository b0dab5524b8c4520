//! Real-valued arithmetic as integer arithmetic.

use super::graph::{Arith, Id};
use super::rounding::{clamp, round};
use super::translate::Lowering;
use super::word::Word;
use crate::ir::{Op, ValueId};

impl Lowering<'_> {
    /// The cell of an operation's result, and its fraction bits.
    pub fn arithmetic(&mut self, id: ValueId) -> (Id, i32) {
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
                return (
                    round(&mut self.program.graph, self.product, first, (first_frac - to) as u32, mode, ty),
                    to,
                );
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

    pub fn limited(&mut self, id: ValueId) -> (Id, i32) {
        let (node, range) = (&self.design.nodes[id], &self.plan.values[id]);
        let value = self.at(node.args[0], range.frac());
        let (kept, outside) = clamp(
            &mut self.program.graph,
            self.product,
            value,
            range.frac(),
            &self.plan.limits[&id],
            Word::of_range(range),
        );
        if matches!(node.op, Op::Check(_)) {
            self.failures.insert(id, outside);
            self.fault(outside, value);
        }
        (kept, range.frac())
    }
}
