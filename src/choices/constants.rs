//! The true value of each constant expression, and the value that it takes as an operand.

use index_vec::IndexVec;

use super::{Choices, Place, Trim};
use crate::fixed::{Fixed, Function, MAX_BITS, Real};
use crate::ir::{Design, Op, ValueId};

pub struct Constants(IndexVec<ValueId, Option<Real>>);

/// A constant's bits, and what they stand for.
#[derive(Clone)]
pub struct Constant {
    pub value: Fixed,
    pub meant: Real,
}

impl Constant {
    fn new(meant: Real, trim: &Trim) -> Self {
        Self { value: (&meant + &trim.offset.clone().into()).round(trim.frac, trim.mode), meant }
    }
}

impl Constants {
    pub fn of(design: &Design) -> Self {
        let mut values: IndexVec<ValueId, Option<Real>> = IndexVec::with_capacity(design.nodes.len());
        for (id, node) in design.nodes.iter_enumerated() {
            let folded = || {
                let args = node.args.iter().map(|&arg| values[arg].clone()).collect::<Option<Vec<_>>>()?;
                // Repeated squaring would otherwise take all memory.
                let is_short =
                    |part: &Fixed| part.significant_bits() as i32 + part.magnitude().abs() <= 4 * MAX_BITS;
                node.op
                    .apply_real(&args)
                    .filter(|value| <[_; 2]>::from(value.as_fraction()).iter().all(is_short))
            };
            values.push(design.constant_at(id).or_else(folded));
        }
        Self(values)
    }

    /// The true value of the constant at an operand or a reciprocal, if there is one.
    pub fn at(&self, design: &Design, place: Place) -> Option<Real> {
        match place {
            Place::Operand(id, n) => self.0[design.nodes[id].args[n]].clone(),
            Place::Reciprocal(id) if matches!(design.nodes[id].op, Op::Unrounded(Function::Divide)) => {
                Real::from(Fixed::ONE).checked_div(self.0[design.nodes[id].args[1]].as_ref()?)
            }
            _ => None,
        }
    }

    pub fn is_constant(&self, id: ValueId) -> bool {
        self.0[id].is_some()
    }

    /// That constant, if it has bits there: from the choices, or because it is written as a binary number.
    pub fn chosen(&self, design: &Design, choices: &Choices, place: Place) -> Option<Constant> {
        match (choices.trims.get(&place), place) {
            (Some(trim), _) => Some(Constant::new(self.at(design, place)?, trim)),
            (None, Place::Operand(id, n)) => match &design.nodes[design.nodes[id].args[n]].op {
                Op::Const(value) => Some(Constant { value: value.clone(), meant: value.clone().into() }),
                _ => None,
            },
            _ => None,
        }
    }
}
