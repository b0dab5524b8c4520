//! Rust's operators on values.

use std::iter::Sum;
use std::ops::{Add, AddAssign, BitAnd, BitOr, BitXor, Div, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use super::bit::Bit;
use super::num::{Num, Operand, sum};
use crate::fixed::{Fixed, Real};
use crate::ir::Op;

// Only one float and one integer type stand on the left, so that a literal there infers its type.
macro_rules! binary {
    ($trait:ident $method:ident, |$a:ident, $b:ident| $body:expr) => {
        impl<T: Operand> $trait<T> for Num {
            type Output = Num;
            #[track_caller]
            fn $method(self, other: T) -> Num {
                let ($a, $b) = (self, other.num());
                $body
            }
        }
        binary!($trait $method for f64, &f64, i64, Real, &Real, Fixed, &Fixed);
    };
    ($trait:ident $method:ident for $($left:ty),*) => {$(
        impl $trait<Num> for $left {
            type Output = Num;
            #[track_caller]
            fn $method(self, other: Num) -> Num {
                self.num().$method(other)
            }
        }
    )*};
}
binary!(Add add, |a, b| Num::op(Op::Add, [a, b]));
binary!(Sub sub, |a, b| Num::op(Op::Sub, [a, b]));
binary!(Mul mul, |a, b| Num::op(Op::Mul, [a, b]));
binary!(BitAnd bitand, |a, b| Num::op(Op::And, [a, b]));
binary!(BitOr bitor, |a, b| Num::op(Op::Or, [a, b]));
binary!(BitXor bitxor, |a, b| Num::op(Op::Xor, [a, b]));
binary!(Div div, |a, b| a.derive(|session, a| session.draft.divide(a, session.open(b.0)?)));
binary!(Rem rem, |a, b| a.remainder(b));

/// A condition counts as 0 or 1.
macro_rules! on_bits {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Operand> $trait<T> for Bit {
            type Output = Num;
            #[track_caller]
            fn $method(self, other: T) -> Num {
                self.num().$method(other)
            }
        }
    )*};
}
on_bits!(Add add, Sub sub, Mul mul);

macro_rules! assigning {
    ($($trait:ident $method:ident $plain:ident),*) => {$(
        impl<T: Operand> $trait<T> for Num {
            #[track_caller]
            fn $method(&mut self, other: T) {
                *self = self.$plain(other);
            }
        }
    )*};
}
assigning!(AddAssign add_assign add, SubAssign sub_assign sub, MulAssign mul_assign mul);

impl Neg for Num {
    type Output = Num;
    #[track_caller]
    fn neg(self) -> Num {
        0 - self
    }
}

impl Sum for Num {
    #[track_caller]
    fn sum<I: Iterator<Item = Num>>(terms: I) -> Num {
        sum(terms)
    }
}
