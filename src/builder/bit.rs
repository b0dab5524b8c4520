//! Conditions, and choosing by them.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::num::{Num, Operand, constant};
use super::session;
use crate::fixed::Number;
use crate::ir::Op;

/// A condition. As an operand it is the number 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct Bit(pub(crate) Num);

impl Bit {
    /// Names the condition, in the Verilog, in waveforms and in messages.
    #[track_caller]
    pub fn named(self, name: &str) -> Bit {
        Bit(self.0.named(name))
    }

    /// The condition, if it is a constant.
    #[track_caller]
    pub fn value(self) -> Option<bool> {
        self.0.value().map(|value| !value.is_zero())
    }

    /// The condition as it was `steps` evaluations ago, and false until there have been that many.
    #[track_caller]
    pub fn delay(self, steps: usize) -> Bit {
        Bit(self.0.delay(steps))
    }
}

impl From<bool> for Bit {
    #[track_caller]
    fn from(value: bool) -> Self {
        Bit(constant(u8::from(value)))
    }
}

impl Operand for Bit {
    fn num(self) -> Num {
        self.0
    }
}

impl Not for Bit {
    type Output = Bit;
    #[track_caller]
    fn not(self) -> Bit {
        Bit(self.0 ^ 1)
    }
}

macro_rules! logic {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl $trait for Bit {
            type Output = Bit;
            #[track_caller]
            fn $method(self, other: Bit) -> Bit {
                Bit(Num::op(Op::$op, [self.0, other.0]))
            }
        }
    )*};
}
logic!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

/// What one part of a [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Any number.
    Num,
    /// A condition.
    Bit,
}

/// Anything made of numbers, which a [`mux`] can choose and a register can hold: a [`Num`], a
/// [`Bit`], a Rust number, or a tuple, an array or a [`record!`](crate::record) of them.
pub trait Value {
    /// The same thing inside a design: a Rust number becomes a [`Num`].
    type Wired: Value<Wired = Self::Wired> + Clone;

    /// Appends the numbers that this is made of, always as many and in the same order.
    #[track_caller]
    fn split(self, parts: &mut Vec<Num>);

    /// Puts the numbers from [`Value::split`] together again, taking each from `next`.
    fn join(next: &mut dyn FnMut(Part) -> Num) -> Self::Wired;

    /// This as a value of the current design.
    #[track_caller]
    fn wired(self) -> Self::Wired
    where
        Self: Sized,
    {
        let parts = parts_of(self);
        joined::<Self>(|part| parts[part])
    }
}

#[track_caller]
pub(crate) fn parts_of(value: impl Value) -> Vec<Num> {
    let mut parts = Vec::new();
    value.split(&mut parts);
    parts
}

/// The value whose n-th part is `part(n)`.
pub(crate) fn joined<T: Value>(part: impl Fn(usize) -> Num) -> T::Wired {
    let mut places = 0..;
    T::join(&mut |_| part(places.next().unwrap_or_default()))
}

macro_rules! single_values {
    ($([$($generics:tt)*] $type:ty => $wired:ident by $wrap:expr, |$value:ident| $num:expr;)*) => {$(
        impl<$($generics)*> Value for $type {
            type Wired = $wired;

            fn split(self, parts: &mut Vec<Num>) {
                let $value = self;
                parts.push($num);
            }

            fn join(next: &mut dyn FnMut(Part) -> Num) -> $wired {
                $wrap(next(Part::$wired))
            }
        }
    )*};
}
single_values! {
    [T: Number] T => Num by Operand::num, |number| number.num();
    [] Num => Num by Operand::num, |num| num;
    [] Bit => Bit by Bit, |bit| bit.0;
    [] bool => Bit by Bit, |truth| Bit::from(truth).0;
}

macro_rules! tuples {
    ($(($($part:ident $place:tt),*))*) => {$(
        impl<$($part: Value),*> Value for ($($part,)*) {
            type Wired = ($($part::Wired,)*);

            fn split(self, parts: &mut Vec<Num>) {
                $(self.$place.split(parts);)*
            }

            fn join(next: &mut dyn FnMut(Part) -> Num) -> Self::Wired {
                ($($part::join(next),)*)
            }
        }
    )*};
}
tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

impl Value for () {
    type Wired = ();

    fn split(self, _: &mut Vec<Num>) {}

    fn join(_: &mut dyn FnMut(Part) -> Num) {}
}

impl<T: Value, const N: usize> Value for [T; N] {
    type Wired = [T::Wired; N];

    fn split(self, parts: &mut Vec<Num>) {
        self.into_iter().for_each(|element| element.split(parts));
    }

    fn join(next: &mut dyn FnMut(Part) -> Num) -> Self::Wired {
        std::array::from_fn(|_| T::join(next))
    }
}

/// `then` where the condition holds, and `otherwise` where it does not. Both are computed.
#[track_caller]
pub fn mux<A: Value, B: Value<Wired = A::Wired>>(condition: Bit, then: A, otherwise: B) -> A::Wired {
    session::note_line();
    let (then, otherwise) = (parts_of(then), parts_of(otherwise));
    joined::<A>(|part| Num::op(Op::Mux, [condition.0, then[part], otherwise[part]]))
}

/// How many numbers a value is made of.
pub(crate) fn count_parts<T: Value>() -> usize {
    let mut parts = 0;
    T::join(&mut |_| {
        parts += 1;
        constant(0)
    });
    parts
}

/// Declares a struct of values that is itself a [`Value`], so that registers, memories and FIFOs
/// can hold it. Each field gets its own format.
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$doc:meta])* $open:vis $field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug)]
        $vis struct $name { $($(#[$doc])* $open $field: $type),* }

        impl $crate::builder::Value for $name {
            type Wired = Self;

            fn split(self, parts: &mut Vec<$crate::builder::Num>) {
                $($crate::builder::Value::split(self.$field, parts);)*
            }

            fn join(next: &mut dyn FnMut($crate::builder::Part) -> $crate::builder::Num) -> Self {
                Self { $($field: <$type as $crate::builder::Value>::join(next)),* }
            }
        }
    };
}
