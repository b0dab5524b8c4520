//! Takes operations one by one; gives a draft with a node for each, in which equal ones are one node.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::number::IRRATIONAL_FRAC;
use crate::builder::Draft;
use crate::error::{Result, Site};
use crate::fixed::{Fixed, Function, MAX_BITS, Real, Rounding};
use crate::ir::{Args, Op, Role, StoreId, StoreKind, ValueId};

/// The most operations in an expression that counts as a constant.
const MAX_CONSTANT_SIZE: u32 = 256;

pub struct Writer {
    pub draft: Draft,
    numbers: FxHashMap<Real, ValueId>,
    operations: FxHashMap<(Discriminant<Op>, Option<Function>, Args), ValueId>,
}

impl Writer {
    pub fn new(name: &str, site: Site) -> Self {
        let mut draft = Draft::new(name, site);
        draft.is_literal = true;
        Self { draft, numbers: FxHashMap::default(), operations: FxHashMap::default() }
    }

    pub fn number(&mut self, value: Real) -> Result<ValueId> {
        self.shared_number(value, Draft::number)
    }

    /// A number of which `value` is only the first bits.
    pub fn irrational(&mut self, value: Real) -> Result<ValueId> {
        self.shared_number(value, |draft, value| draft.op(Op::Inexact(Arc::new(value.clone())), &[]))
    }

    fn shared_number(
        &mut self,
        value: Real,
        add: fn(&mut Draft, &Real) -> Result<ValueId>,
    ) -> Result<ValueId> {
        if let Some(&known) = self.numbers.get(&value) {
            return Ok(known);
        }
        let id = add(&mut self.draft, &value)?;
        self.numbers.insert(value, id);
        Ok(id)
    }

    /// An operation that has no parameter but its function.
    pub fn op(&mut self, op: Op, args: &[ValueId]) -> Result<ValueId> {
        let mut operands = Args::from(args);
        if matches!(op, Op::Add | Op::Mul | Op::Min | Op::Max | Op::Equal) {
            operands.sort();
        }
        let function = if let Op::Unrounded(function) = &op { Some(function.clone()) } else { None };
        let key = (discriminant(&op), function, operands);
        match self.operations.get(&key) {
            Some(&known) if self.draft.is_open(self.draft.design.nodes[known].block) => Ok(known),
            _ => self.draft.op(op, args).inspect(|&id| _ = self.operations.insert(key, id)),
        }
    }

    pub fn not(&mut self, condition: ValueId) -> Result<ValueId> {
        let always = self.draft.number(&1)?;
        self.draft.op(Op::Xor, &[condition, always])
    }

    /// By repeated squaring.
    pub fn power(&mut self, base: ValueId, exponent: i64) -> Result<ValueId> {
        match exponent {
            ..0 => {
                let operands = [self.power(base, 0)?, self.power(base, -exponent)?];
                self.op(Op::Unrounded(Function::Divide), &operands)
            }
            0 => self.number(Fixed::ONE.into()),
            1 => Ok(base),
            _ => {
                let root = self.power(base, exponent / 2)?;
                let square = self.op(Op::Mul, &[root, root])?;
                if exponent % 2 == 0 { Ok(square) } else { self.op(Op::Mul, &[square, base]) }
            }
        }
    }

    /// A register for the result of an `if`. Unlike a multiplexer's operands, arms know their condition.
    pub fn open_choice(&mut self) -> Result<StoreId> {
        let result = self.draft.store("choice", Vec::new(), StoreKind::Register(None));
        self.draft.design.stores[result].scope = self.draft.block();
        let start = self.draft.number(&0)?;
        self.draft.access(result, Op::Write, &[start])?;
        Ok(result)
    }

    pub fn open_arm(&mut self, condition: ValueId, side: usize) -> Result<()> {
        self.draft.open_arm(condition, side, Role::Arm)
    }

    pub fn close_arm(&mut self, result: StoreId, value: ValueId) -> Result<()> {
        self.draft.access(result, Op::Write, &[value]).map(|_| self.draft.close())
    }

    /// The real value of arithmetic on constants alone, which the draft keeps as it was written.
    pub fn constant(&self, value: ValueId) -> Option<Real> {
        let (mut folding, mut budget) = (Draft::new("", self.draft.site), MAX_CONSTANT_SIZE);
        self.copy_constant(value, &mut folding, &mut budget).and_then(|copy| folding.design.constant_at(copy))
    }

    fn copy_constant(&self, value: ValueId, folding: &mut Draft, budget: &mut u32) -> Option<ValueId> {
        *budget = budget.checked_sub(1)?;
        let node = &self.draft.design.nodes[value];
        let args: Args =
            node.args.iter().map(|&arg| self.copy_constant(arg, folding, budget)).collect::<Option<_>>()?;
        let copy = match node.op.clone() {
            Op::Unrounded(Function::Divide) => folding.divide(args[0], args[1]),
            op @ Op::Unrounded(_) => {
                folding.op(op, &args).and_then(|real| folding.round(real, IRRATIONAL_FRAC, Rounding::Even))
            }
            op => folding.op(op, &args),
        };
        copy.ok().filter(|&copy| folding.design.constant_at(copy).is_some_and(|value| is_short(&value)))
    }
}

/// Repeated squaring would otherwise make a fraction of any length.
fn is_short(value: &Real) -> bool {
    let (top, bottom) = value.as_fraction();
    [top, bottom].iter().all(|part| part.magnitude().abs().max(part.frac().unwrap_or(0)) <= MAX_BITS)
}
