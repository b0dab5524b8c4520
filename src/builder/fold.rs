//! Arithmetic on constants, done while the design is written so that results can be read back.

use std::sync::Arc;

use super::draft::Draft;
use crate::error::{Error, Result};
use crate::fixed::{Fixed, MAX_BITS, Number, Range, Real};
use crate::ir::{Op, ValueId};

impl Draft {
    /// The result of `op`, if it needs no hardware.
    pub fn folded(&mut self, op: &Op, args: &[ValueId]) -> Result<Option<ValueId>> {
        if let (Op::Mux, Some(condition)) = (op, args.first().and_then(|&first| self.constant_of(first))) {
            return Ok(Some(args[if condition.is_zero() { 2 } else { 1 }]));
        }
        let is_constant = |&arg: &ValueId| matches!(self.design.nodes[arg].op, Op::Const(_) | Op::Inexact(_));
        if self.is_literal || args.is_empty() || !args.iter().all(is_constant) {
            return Ok(None);
        }
        let Some(values) = args.iter().map(|&arg| self.constant_of(arg)).collect::<Option<Vec<_>>>() else {
            let values: Vec<Real> = args.iter().filter_map(|&arg| self.design.constant_at(arg)).collect();
            return self.fold_inexact(op, &values);
        };
        let value = match op.bounds() {
            None => op.apply(|n| values[n]),
            Some(bounds) => {
                let limits = bounds.steps(bounds.step_for(values[0].frac().unwrap_or(0)))?;
                let kept = values[0].clamp(limits.min(), limits.max());
                // A failing check stays, because a condition around it may never hold.
                (matches!(op, Op::Saturate(_)) || kept == values[0]).then(|| kept.clone())
            }
        };
        value.map(|value| self.exact(value)).transpose()
    }

    fn fold_inexact(&mut self, op: &Op, values: &[Real]) -> Result<Option<ValueId>> {
        if let (&Op::Round(frac, mode), [a]) = (op, values) {
            return self.exact(a.round(frac, mode)).map(Some);
        }
        let Some(value) = op.apply_real(values) else { return Ok(None) };
        Ok(Some(match value.exact().filter(|value| value.significant_bits() <= 32) {
            Some(short) => self.exact(short.clone())?,
            None => self.op(Op::Inexact(Arc::new(value)), &[])?,
        }))
    }

    fn exact(&mut self, value: Fixed) -> Result<ValueId> {
        if !Range::point(value.clone()).is_within_limits() {
            return Err(Error::new(format!("this constant is past the limit of {MAX_BITS} bits")));
        }
        self.op(Op::Const(value), &[])
    }

    /// A Rust number as a constant of the design.
    pub fn number(&mut self, number: &impl Number) -> Result<ValueId> {
        match number.to_short() {
            Some(value) => self.exact(value),
            None => self.op(Op::Inexact(Arc::new(number.to_real()?)), &[]),
        }
    }
}
