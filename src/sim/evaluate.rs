//! Runs a function on values, in one line: it becomes a design whose ports carry them.

use super::Engine;
use super::outcome::Outcome;
use crate::accel::accel;
use crate::builder::{Bit, Num, Type, arg_in, arg_out, fixed, session};
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Number, Range};
use crate::library::{Vector, vector_in};

/// Each input port's values.
type Inputs = Vec<(String, Vec<Fixed>)>;

/// What `function` gives for `values`, by the reference interpreter:
/// `eval(|v| v.map(|x| x * 2).sum(), [1, 2, 3])`.
#[track_caller]
pub fn eval<A: Argument, R: Answer>(function: impl FnOnce(A::Wired) -> R, values: A) -> Result<R::Plain> {
    let mut inputs = Inputs::new();

    let design = accel("eval", || {
        let back = session::mark();
        let result = function(values.declare("x", &mut inputs));
        back();
        result.send("y");
    })?;
    let simulation =
        inputs.iter().fold(design.sim().engine(Engine::Reference), |simulation, (port, values)| {
            simulation.input(port, values)
        });
    Ok(R::collect(&simulation.run()?, "y"))
}

/// What [`eval`] takes: a number, a list of numbers, or a tuple of these.
pub trait Argument {
    /// What the function gets: a [`Num`], a [`Vector`] of run-time length, or a tuple.
    type Wired;

    /// Declares the ports, and notes their values.
    fn declare(self, name: &str, inputs: &mut Inputs) -> Self::Wired;
}

/// What a function may give to [`eval`]: a [`Num`], a [`Bit`], a [`Vector`], or a tuple of these.
pub trait Answer {
    /// The same in Rust: a [`Fixed`], a `bool`, a `Vec`, or a tuple.
    type Plain;

    /// Declares the ports, and writes them.
    fn send(self, name: &str);

    /// Reads those ports' results.
    fn collect(outcome: &Outcome, name: &str) -> Self::Plain;
}

/// Notes a port's values, and gives the narrowest type that holds them and 0.
fn admit(name: &str, values: &[impl Number], inputs: &mut Inputs) -> Type {
    let short = |value: &_| {
        Number::to_short(value).ok_or_else(|| match Number::to_real(value) {
            Ok(value) => Error::new(format!("the value {value} has no short binary form"))
                .help("round it first, as `Real::round` does"),
            Err(error) => error,
        })
    };
    let values: Vec<Fixed> = session::with(|_| values.iter().map(short).collect()).unwrap_or_default();
    let range = Range::of(values.iter().chain([&Fixed::ZERO]));
    inputs.push((name.into(), values));
    fixed(&range, range.frac())
}

impl<T: Number> Argument for T {
    type Wired = Num;

    fn declare(self, name: &str, inputs: &mut Inputs) -> Num {
        arg_in(name, admit(name, &[self], inputs))
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<T: Number, $($generics)*> Argument for $list {
            type Wired = Vector<'static>;

            fn declare(self, name: &str, inputs: &mut Inputs) -> Self::Wired {
                vector_in(name, self.len().max(1), admit(name, &self, inputs))
            }
        }
    )*};
}
lists!([] Vec<T>, [const N: usize] [T; N]);

impl Answer for Num {
    type Plain = Fixed;

    fn send(self, name: &str) {
        arg_out(name, self);
    }

    fn collect(outcome: &Outcome, name: &str) -> Fixed {
        outcome.output(name)[0].clone()
    }
}

impl Answer for Bit {
    type Plain = bool;

    fn send(self, name: &str) {
        self.0.send(name);
    }

    fn collect(outcome: &Outcome, name: &str) -> bool {
        !Num::collect(outcome, name).is_zero()
    }
}

impl Answer for Vector<'_> {
    type Plain = Vec<Fixed>;

    fn send(self, name: &str) {
        self.output(name);
    }

    fn collect(outcome: &Outcome, name: &str) -> Vec<Fixed> {
        outcome.output(name).to_vec()
    }
}

macro_rules! tuples {
    ($(($($part:ident $place:tt),*))*) => {$(
        impl<$($part: Argument),*> Argument for ($($part,)*) {
            type Wired = ($($part::Wired,)*);

            fn declare(self, name: &str, inputs: &mut Inputs) -> Self::Wired {
                ($(self.$place.declare(&format!("{name}{}", $place), inputs),)*)
            }
        }

        impl<$($part: Answer),*> Answer for ($($part,)*) {
            type Plain = ($($part::Plain,)*);

            fn send(self, name: &str) {
                $(self.$place.send(&format!("{name}{}", $place));)*
            }

            fn collect(outcome: &Outcome, name: &str) -> Self::Plain {
                ($($part::collect(outcome, &format!("{name}{}", $place)),)*)
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2));
