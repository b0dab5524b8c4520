//! Division and the inexact functions. Each result is a real number until a rounding gives it bits.

use std::sync::Arc;

use super::bit::mux;
use super::draft::Draft;
use super::num::{Num, Operand};
use crate::error::{Error, Result};
use crate::fixed::{Custom, Fixed, Function, MAX_BITS, Real, Rounding};
use crate::ir::{Op, ValueId};

macro_rules! functions {
    ($($(#[$doc:meta])* $method:ident $function:ident)*) => {$(
        $(#[$doc])*
        ///
        /// Follow it with [`Num::round`], which is then within one unit of its last place.
        #[track_caller]
        pub fn $method(self) -> Num {
            Self::op(Op::Unrounded(Function::$function), [self])
        }
    )*};
}

impl Num {
    functions! {
        /// 1 over this, whose range must not hold 0.
        recip Recip
        /// The square root of this, which must not be negative.
        sqrt Sqrt
        /// 1 over the square root of this, which must be positive.
        rsqrt Rsqrt
        /// e to the power of this.
        exp Exp
        /// The natural logarithm of this, which must be positive.
        log Log
        /// The sine of this, in radians.
        sin Sin
        /// The cosine of this, in radians.
        cos Cos
        /// The hyperbolic tangent of this.
        tanh Tanh
    }

    /// The angle of the point (`x`, `self`), in (-π, π]. That of the origin is 0.
    ///
    /// Follow it with [`Num::round`], which is then within one unit of its last place.
    #[track_caller]
    pub fn atan2(self, x: impl Operand) -> Num {
        Self::op(Op::Unrounded(Function::Atan2), [self, x.num()])
    }

    /// Any function of this, as a piecewise polynomial. The name is for its tables and for messages.
    ///
    /// Follow it with [`Num::round`], which is then within one unit of its last place.
    #[track_caller]
    pub fn apply(self, name: &str, function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Num {
        Self::op(
            Op::Unrounded(Function::Custom(Custom { name: name.into(), model: Arc::new(function) })),
            [self],
        )
    }

    /// The exact remainder that is never negative. The divisor's range must not hold 0.
    #[track_caller]
    pub fn rem_euclid(self, divisor: impl Operand) -> Num {
        Self::op(Op::Remainder, [self, divisor.num()])
    }

    /// The exact remainder with the sign of this, as Rust's `%` has it.
    #[track_caller]
    pub(super) fn remainder(self, divisor: Num) -> Num {
        let rest = self.abs().rem_euclid(divisor);
        mux(self.lt(0), -rest, rest)
    }
}

impl Draft {
    /// `dividend / divisor`: a constant, an exact product, or else a quotient that needs rounding.
    pub fn divide(&mut self, dividend: ValueId, divisor: ValueId) -> Result<ValueId> {
        if let Some(by) = self.design.constant_at(divisor) {
            let over = |top: Real| top.checked_div(&by).ok_or_else(|| Error::new("division by zero"));
            if let (Some(top), Some(_)) = (self.constant_of(dividend), self.constant_of(divisor)) {
                return self.number(&over(top.clone().into())?);
            }
            let reciprocal = over(Fixed::ONE.into())?;
            if reciprocal.exact().is_some() || self.design.constant_at(dividend).is_some() {
                let reciprocal = self.number(&reciprocal)?;
                return self.op(Op::Mul, &[dividend, reciprocal]);
            }
        }
        // A constant with no binary form hands its denominator to the other side.
        let mut args = [dividend, divisor];
        for side in 0..2 {
            if let Op::Inexact(value) = &self.design.nodes[args[side]].op {
                let (numerator, denominator) = value.as_fraction();
                let denominator = self.number(&denominator)?;
                args[side] = self.number(&numerator)?;
                args[1 - side] = self.op(Op::Mul, &[args[1 - side], denominator])?;
            }
        }
        self.op(Op::Unrounded(Function::Divide), &args)
    }

    /// `value` at `frac` fraction bits. A function and its rounding become one operation.
    pub fn round(&mut self, value: ValueId, frac: i32, mode: Rounding) -> Result<ValueId> {
        let node = &self.design.nodes[value];
        let Op::Unrounded(function) = node.op.clone() else {
            return self.op(Op::Round(frac, mode), &[value]);
        };
        let rounded = self.function(function, &node.args.clone(), frac, mode)?;
        if let Some(name) = self.design.names.remove(&value) {
            self.design.names.insert(rounded, name);
        }
        Ok(rounded)
    }

    fn function(
        &mut self,
        function: Function,
        args: &[ValueId],
        frac: i32,
        mode: Rounding,
    ) -> Result<ValueId> {
        if let Some(result) = self.of_constants(&function, args, frac, mode) {
            return self.number(&result);
        }
        match function {
            Function::Recip if !mode.is_nearest() => {
                let one = self.number(&1)?;
                self.op(Op::Function(Function::Divide, frac, mode), &[one, args[0]])
            }
            _ if mode.is_nearest() || matches!(function, Function::Divide | Function::Sqrt) => {
                self.op(Op::Function(function, frac, mode), args)
            }
            _ => Err(Error::new(format!("`{function}` cannot be rounded by `{mode:?}`"))
                .note("its result is either of the two steps around the true value")
                .help("use `.round(frac)` first, with a few more bits")),
        }
    }

    fn of_constants(
        &self,
        function: &Function,
        args: &[ValueId],
        frac: i32,
        mode: Rounding,
    ) -> Option<Fixed> {
        let reals: Vec<Real> = args.iter().map(|&arg| self.design.constant_at(arg)).collect::<Option<_>>()?;
        if *function == Function::Recip {
            return Some(Real::from(Fixed::ONE).checked_div(&reals[0])?.round(frac, mode));
        }
        let values: Vec<Fixed> = reals.iter().map(|real| real.round(3 * MAX_BITS, Rounding::Even)).collect();
        function.at(&values.iter().collect::<Vec<_>>(), frac, mode)
    }
}
