//! Says, in the user's terms, why an error has no bound.

use super::errors::Prover;
use crate::error::Site;
use crate::fixed::Function;
use crate::ir::{BlockId, Op, Role, Stmt, StoreKind, ValueId};
use crate::precision::{FlowId, Kind, Mix};

impl Prover<'_> {
    /// Where the two designs may come to do different things, after which no values correspond.
    pub fn divergence(&self) -> Option<(String, Site)> {
        let design = self.design;
        let may_flip = |value: ValueId| !self.error_of(value).is_zero();
        let flipping = design.tree.controls().filter(|&(control, _)| may_flip(control));
        let mut causes = flipping.filter_map(|(control, block)| match design.tree.blocks[block].role {
            Role::Body(_) => Some(("rounding can change how often a loop runs", control)),
            _ => (!self.only_sets_registers(block))
                .then_some(("rounding can flip a condition that decides more than a value", control)),
        });
        let stray = || Some(("rounding can change the index of a write", self.stray_writes().next()?));
        causes.next().or_else(stray).map(|(what, value)| (what.into(), design.nodes[value].site))
    }

    fn only_sets_registers(&self, block: BlockId) -> bool {
        let design = self.design;
        design.tree.blocks[block].stmts.iter().all(|stmt| match *stmt {
            Stmt::Eval(id) => match design.nodes[id].op {
                Op::Read(store) | Op::Write(store) => {
                    matches!(design.stores[store].kind, StoreKind::Register(_))
                }
                ref op => op.is_arithmetic() || matches!(op, Op::Check(_) | Op::Print(_)),
            },
            Stmt::When(_, arms) => arms.iter().all(|&arm| self.only_sets_registers(arm)),
            Stmt::Loop(_) | Stmt::Fork(_) => false,
        })
    }

    fn stray_writes(&self) -> impl Iterator<Item = ValueId> + '_ {
        let writes =
            self.design.nodes.indices().filter(|&id| matches!(self.design.nodes[id].op, Op::Write(_)));
        writes
            .flat_map(|id| self.design.subscripts_of(id))
            .copied()
            .filter(|&index| !self.error_of(index).is_zero())
    }

    /// Whether an operation's error is not in proportion to those of its operands.
    pub fn jumps_at(&self, op: ValueId) -> bool {
        self.analysis.graph.of_value[op].is_some_and(|id| self.spreads[id].mix == Mix::Jump)
    }

    /// The cause, for an operation whose error has no bound.
    pub fn why_unbounded(&self, op: ValueId) -> (String, Site) {
        let (design, nodes) = (self.design, &self.analysis.graph.nodes);
        if let Some(divergence) = self.divergence() {
            return divergence;
        }
        let is_lost = |id: &FlowId| !self.error(*id).is_finite();
        let earlier =
            |id: &FlowId| nodes[*id].inputs.iter().copied().filter(|input| input < id).find(is_lost);
        let first = std::iter::successors(self.analysis.graph.of_value[op], earlier).last();
        let site = |id: FlowId| design.nodes[nodes[id].value.unwrap_or(op)].site;
        match first.map(|id| (&nodes[id].kind, id)) {
            Some((Kind::Carry(_, store), _)) => {
                let store = &design.stores[*store];
                (format!("errors can build up in the feedback through `{}`", store.name), store.site)
            }
            Some((Kind::Op(Op::Function(Function::Custom(custom), ..)), id)) => {
                (format!("the operand of `{}` is rounded, and its slope is not known", custom.name), site(id))
            }
            Some((Kind::Op(Op::Function(function, ..)), id)) => (
                format!("the operand of `{function}` is within its error of a point with no value"),
                site(id),
            ),
            Some((Kind::Op(Op::Mux), id)) => {
                ("rounding can flip this condition".into(), site(nodes[id].inputs[0]))
            }
            Some((Kind::Op(Op::And | Op::Or | Op::Xor), id)) => {
                ("rounding can change these bits".into(), site(id))
            }
            other => (
                "this value is too large for its error to be bounded".into(),
                other.map_or(design.nodes[op].site, |it| site(it.1)),
            ),
        }
    }
}
