//! The functions whose results have no binary form, and their true values to any number of bits.

use std::fmt;
use std::sync::Arc;

use dashu_base::{Approximation, SquareRoot};
use dashu_float::round::mode::Down;
use dashu_float::{Context, Repr};
use dashu_int::UBig;

use super::{Fixed, MAX_BITS, Real, Rounding};

/// A function of real numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Divide,
    /// Products are exact, unless a plan makes them functions, which need less logic.
    Product,
    Square,
    Recip,
    Sqrt,
    Rsqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    /// The angle in (-π, π] of the point whose y and x are the operands. That of the origin is 0.
    Atan2,
    Custom(Custom),
}

/// A function of the user's own. It is equal only to its clones.
#[derive(Clone)]
pub struct Custom {
    pub name: Arc<str>,
    pub model: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
}

impl Function {
    pub fn arity(&self) -> usize {
        if matches!(self, Self::Divide | Self::Product | Self::Atan2) { 2 } else { 1 }
    }

    /// Whether its unit, for this mode, gives either of the steps around the true value.
    pub fn is_faithful(&self, mode: Rounding) -> bool {
        mode.is_nearest() && *self != Self::Divide
    }

    /// Whether the function has a value wherever its last operand lies from `min` to `max`.
    pub fn is_defined(&self, min: &Fixed, max: &Fixed) -> bool {
        match self {
            Self::Divide | Self::Recip => *min > Fixed::ZERO || max.is_negative(),
            Self::Rsqrt | Self::Log => *min > Fixed::ZERO,
            Self::Sqrt => !min.is_negative(),
            _ => true,
        }
    }

    /// The true value, correctly rounded; `None` where there is none. An exponential that is past
    /// the limit on widths gives a smaller value that is also past it.
    pub fn at(&self, args: &[&Fixed], frac: i32, mode: Rounding) -> Option<Fixed> {
        let (x, last) = (args[0], args[args.len() - 1]);
        if !self.is_defined(last, last) {
            return None;
        }
        let over = |top: &Fixed| Real::from(top.clone()).checked_div(&last.clone().into());
        let (floor, is_exact) = match self {
            Self::Divide => return Some(over(x)?.round(frac, mode)),
            Self::Product | Self::Square => return Some((x * last).round(frac, mode)),
            Self::Recip => return Some(over(&Fixed::ONE)?.round(frac, mode)),
            Self::Custom(custom) => {
                return Some(Fixed::from_f64((custom.model)(x.to_f64()))?.round(frac, mode));
            }
            Self::Sqrt => root(&x.clone().into(), frac + 1),
            Self::Rsqrt => root(&over(&Fixed::ONE)?, frac + 1),
            _ => self.transcendental(args, frac + 1),
        };
        // Every value strictly between two half steps rounds as their midpoint does.
        let sticky = Fixed::from_raw(u8::from(!is_exact), frac + 2);
        Some((&floor + &sticky).round(frac, mode))
    }

    /// The value rounded down, and whether that lost nothing.
    fn transcendental(&self, args: &[&Fixed], frac: i32) -> (Fixed, bool) {
        let (x, step) = (args[0], Fixed::power_of_two(-frac));
        let is_far = x.abs() > Fixed::from(frac.max(1));
        let top = match self {
            Self::Atan2 if x.is_zero() && !args[1].is_negative() => return (Fixed::ZERO, true),
            Self::Tanh if is_far && x.is_negative() => {
                return (Fixed::from(-1).round(frac, Rounding::Floor), false);
            }
            Self::Tanh if is_far => return (&Fixed::ONE.round(frac, Rounding::Ceil) - &step, false),
            Self::Exp if is_far && x.is_negative() => return (Fixed::ZERO, false),
            Self::Exp if *x > MAX_BITS.into() => return (Fixed::power_of_two(2 * MAX_BITS), true),
            Self::Exp => (x.to_f64() * std::f64::consts::LOG2_E) as i32 + 2,
            Self::Log => 16,
            _ => 2,
        };
        let (context, x) = (Context::<Down>::new((top + frac).max(2) as usize), &float(x));
        let value = match self {
            Self::Exp => context.exp(x, None),
            Self::Log => context.ln(x, None),
            Self::Sin => context.sin(x, None),
            Self::Cos => context.cos(x, None),
            Self::Tanh => context.tanh(x, None),
            _ => context.atan2(x, &float(args[1]), None),
        };
        let value = value.expect("the operands are in the function's domain");
        let is_exact = matches!(value, Approximation::Exact(_));
        let (mantissa, exponent) = value.value().into_repr().into_parts();
        let value = Fixed::from_raw(mantissa, -exponent as i32);
        (value.round(frac, Rounding::Floor), is_exact && value.is_on_step(frac))
    }

    /// [`Function::at`] to the nearest step, for an operand that is known to be in the domain.
    pub fn nearest(&self, x: &Fixed, frac: i32) -> Fixed {
        let args = [x, &Fixed::ONE];
        self.at(&args[..self.arity()], frac, Rounding::Even).expect("the operand is in the function's domain")
    }
}

/// π/2, within half a step.
pub fn half_pi(frac: i32) -> Fixed {
    Function::Atan2.nearest(&Fixed::ONE, frac + 1).shifted(1)
}

/// 2/π, within one step.
pub fn two_over_pi(frac: i32) -> Fixed {
    Function::Recip.nearest(&half_pi(frac.max(0) + 4), frac)
}

fn float(x: &Fixed) -> Repr<2> {
    let frac = x.frac().unwrap_or(0);
    Repr::new(x.raw(frac), -frac as isize)
}

/// The square root rounded down, and whether that lost nothing.
fn root(square: &Real, frac: i32) -> (Fixed, bool) {
    let steps = UBig::try_from(square.round(2 * frac, Rounding::Floor).raw(2 * frac)).unwrap_or_default();
    let root = Fixed::from_raw(steps.sqrt(), frac);
    let is_exact = square.exact() == Some(&(&root * &root));
    (root, is_exact)
}

/// The name of the call that makes it.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Custom(custom) => f.write_str(&custom.name),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model)
    }
}

impl Eq for Custom {}

impl std::hash::Hash for Custom {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
