//! Complex numbers, as two real values that each get their own format, and ports that carry them.

use std::iter::Sum;
use std::ops::{Add, Mul, Neg, Shl, Shr, Sub};

use super::vector::{Vector, rows, streamed, vector_of};
use crate::builder::{
    Input, Num, Operand, Output, Span, Type, dram_in, dram_out, input, output, session, sum,
};
use crate::fixed::Rounding;

crate::record! {
    /// A complex number. `+`, `-`, `*`, `<<` and `>>` are exact, and take real operands too.
    pub struct Complex {
        /// The real part.
        pub re: Num,
        /// The imaginary part.
        pub im: Num,
    }
}

/// The number `re + j im`.
#[track_caller]
pub fn complex(re: impl Operand, im: impl Operand) -> Complex {
    Complex { re: re.num(), im: im.num() }
}

impl Complex {
    /// `change` of each part.
    #[track_caller]
    pub fn map(self, change: impl Fn(Num) -> Num) -> Self {
        session::note_line();
        Self { re: change(self.re), im: change(self.im) }
    }

    /// The conjugate.
    #[track_caller]
    pub fn conj(self) -> Self {
        Self { im: -self.im, ..self }
    }

    /// The squared magnitude.
    #[track_caller]
    pub fn norm_sqr(self) -> Num {
        self.re * self.re + self.im * self.im
    }

    /// [`Num::round`] of each part.
    #[track_caller]
    pub fn round(self, frac: i32) -> Self {
        self.map(|part| part.round(frac))
    }

    /// [`Num::round_by`] of each part.
    #[track_caller]
    pub fn round_by(self, frac: i32, mode: Rounding) -> Self {
        self.map(|part| part.round_by(frac, mode))
    }

    /// [`Num::saturate`] of each part.
    #[track_caller]
    pub fn saturate(self, range: impl Span) -> Self {
        self.map(|part| part.saturate(&range))
    }

    /// [`Num::delay`] of each part.
    #[track_caller]
    pub fn delay(self, steps: usize) -> Self {
        self.map(|part| part.delay(steps))
    }
}

macro_rules! operators {
    ($($([$generic:ident])? $trait:ident $method:ident |$a:ident: $left:ty, $b:ident: $right:ty| $body:expr;)*) => {$(
        impl$(<$generic: Operand>)? $trait<$right> for $left {
            type Output = Complex;
            #[track_caller]
            fn $method(self, $b: $right) -> Complex {
                let $a = self;
                $body
            }
        }
    )*};
}
operators! {
    Add add |a: Complex, b: Complex| complex(a.re + b.re, a.im + b.im);
    Sub sub |a: Complex, b: Complex| complex(a.re - b.re, a.im - b.im);
    Mul mul |a: Complex, b: Complex| complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    [T] Add add |a: Complex, b: T| complex(a.re + b, a.im);
    [T] Sub sub |a: Complex, b: T| complex(a.re - b, a.im);
    [T] Mul mul |a: Complex, b: T| b.num() * a;
    Add add |a: Num, b: Complex| b + a;
    Sub sub |a: Num, b: Complex| complex(a - b.re, -b.im);
    Mul mul |a: Num, b: Complex| b.map(|part| a * part);
    Add add |a: f64, b: Complex| a.num() + b;
    Sub sub |a: f64, b: Complex| a.num() - b;
    Mul mul |a: f64, b: Complex| a.num() * b;
    Add add |a: i64, b: Complex| a.num() + b;
    Sub sub |a: i64, b: Complex| a.num() - b;
    Mul mul |a: i64, b: Complex| a.num() * b;
    Shl shl |a: Complex, places: i32| a.map(|part| part << places);
    Shr shr |a: Complex, places: i32| a.map(|part| part >> places);
}

impl Neg for Complex {
    type Output = Self;
    #[track_caller]
    fn neg(self) -> Self {
        self.map(Neg::neg)
    }
}

impl Sum for Complex {
    #[track_caller]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let (re, im): (Vec<Num>, Vec<Num>) = terms.map(|term| (term.re, term.im)).unzip();
        complex(sum(re), sum(im))
    }
}

/// A stream of complex numbers into the design: each real part, and then its imaginary part.
#[derive(Clone, Copy, Debug)]
pub struct ComplexInput(Input);

/// A stream of complex numbers out of the design, in the same order.
#[derive(Clone, Copy, Debug)]
pub struct ComplexOutput(Output);

/// Declares an input stream whose parts both have the type `ty`. Its file has two columns.
#[track_caller]
pub fn complex_input(name: &str, ty: impl Into<Type>) -> ComplexInput {
    let stream = input(name, ty);
    pair_newest_port();
    ComplexInput(stream)
}

/// Declares an output stream. Its file has two columns.
#[track_caller]
pub fn complex_output(name: &str) -> ComplexOutput {
    let stream = output(name);
    pair_newest_port();
    ComplexOutput(stream)
}

fn pair_newest_port() {
    session::edit(|draft| draft.design.ports.last_mut().map(|port| port.is_complex = true));
}

impl ComplexInput {
    /// Waits for the next number, and takes it.
    #[track_caller]
    pub fn read(self) -> Complex {
        complex(self.0.read(), self.0.read())
    }

    /// The next `len` numbers, as [`Input::vector`] gives them.
    #[track_caller]
    pub fn vector<'a>(self, len: impl Operand) -> Vector<'a, Complex> {
        streamed(len, move || self.read())
    }
}

impl ComplexOutput {
    /// Sends a number.
    #[track_caller]
    pub fn write(self, value: Complex) {
        self.0.write(value.re);
        self.0.write(value.im);
    }
}

impl super::Writer<Complex> for ComplexOutput {
    fn write_at(&self, _: &super::Position<'_>, value: Complex) {
        self.write(value);
    }
}

/// Declares an input array of two columns and up to `max_len` rows, and gives its numbers.
#[track_caller]
pub fn complex_vector_in<'a>(name: &str, max_len: usize, ty: impl Into<Type>) -> Vector<'a, Complex> {
    let array = dram_in(name, [max_len, 2], ty);
    let numbers = rows(array).take(array.length()).map(|row| complex(row.at(0), row.at(1)));
    numbers.shared()
}

impl Vector<'_, Complex> {
    /// The exact sum of the elements; 0 if there are none.
    #[track_caller]
    pub fn sum(&self) -> Complex {
        self.fold(complex(0, 0), |total, term| total + term)
    }

    /// Declares an output array of two columns and run-time length, and writes the elements to it.
    #[track_caller]
    pub fn output(&self, name: &str) {
        let array = dram_out(name, [self.max_len().max(1), 2]);
        self.map(|number| vector_of([number.re, number.im])).write_rows_to(&array);
        array.set_length(self.len());
    }
}
