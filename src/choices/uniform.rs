//! One step for every input, constant and result.

use super::{Choices, Place, Trim};
use crate::fixed::{Grain, Rounding};
use crate::ir::{Design, Op, Port, PortId, StoreKind};

impl Design {
    /// The inputs of real numbers.
    pub fn real_inputs(&self) -> impl Iterator<Item = PortId> + '_ {
        let is_real = |port: &Port| port.domain.as_ref().is_some_and(|domain| domain.grain() != Grain::Exact);
        self.ports.indices().filter(move |&id| !self.ports[id].kind.is_output() && is_real(&self.ports[id]))
    }
}

impl Choices {
    /// Subscripts, counts and conditions keep their steps.
    pub fn uniform(design: &Design, frac: i32, mode: Rounding) -> Self {
        let (mut places, discrete) =
            (Vec::from_iter(design.real_inputs().map(Place::Port)), design.discrete_values());
        for (id, node) in design.nodes.iter_enumerated() {
            // A constant or an argument has no statement of its own to be rounded in.
            let is_loose = |&n: &usize| design.nodes[node.args[n]].op.is_global() && !discrete[node.args[n]];
            places.extend((0..node.args.len()).filter(is_loose).map(|n| Place::Operand(id, n)));
            let may_be_finer = match node.op {
                Op::Add | Op::Sub | Op::Mul | Op::Shift(_) | Op::Saturate(_) | Op::Call(_) => true,
                Op::Take(..) => design.input_of(id).is_some(),
                Op::Read(store) => {
                    matches!(design.stores[store].kind, StoreKind::Table(_) | StoreKind::Dram(_))
                }
                ref op => op.is_unit(),
            };
            places.extend((may_be_finer && !discrete[id]).then_some(Place::Result(id)));
        }
        Self {
            trims: places.into_iter().map(|place| (place, Trim::new(frac, mode))).collect(),
            ..Self::default()
        }
    }
}
