//! A unit being built: a list of core operations, each with its range, and their estimated cost.

use std::cell::{Cell, RefCell};
use std::ops::{Add, BitOr, BitXor, Mul, Neg, Shl, Shr, Sub};

use crate::fixed::{Fixed, Range, Rounding};
use crate::ir::Op;
use crate::precision::range_of_op;

/// The most words in a table that is built from logic. A larger one is block RAM, which is slow.
pub const LOGIC_WORDS: usize = 256;

/// An area, in four-input lookup tables.
pub type Cost = u64;

pub fn table_cost(words: usize, bits: u32) -> Cost {
    words.div_ceil(16) as Cost * Cost::from(bits)
}

/// That of logic, or of 18-bit DSP blocks at the logic that each is worth.
pub fn product_cost(a: u32, b: u32) -> Cost {
    Cost::from((2 * a * b).min(200 * a.div_ceil(18) * b.div_ceil(18)))
}

pub enum Step {
    Op(Op),
    /// One of the unit's operands.
    Operand(usize),
    Table(String, Vec<Fixed>),
}

pub struct Gate {
    pub step: Step,
    /// The places of earlier gates.
    pub args: Vec<usize>,
    pub range: Range,
    /// That of all gates up to this one.
    cost: Cost,
}

#[derive(Default)]
pub struct Circuit {
    gates: RefCell<Vec<Gate>>,
    /// The cost of the best rival to what is being built.
    ceiling: Cell<Option<Cost>>,
}

/// A value in a circuit. Its operators are exact.
#[derive(Clone, Copy)]
pub struct Wire<'a> {
    circuit: &'a Circuit,
    place: usize,
}

impl Circuit {
    pub fn operand(&self, n: usize, range: &Range) -> Wire<'_> {
        self.push(Step::Operand(n), Vec::new(), range.clone(), 0)
    }

    pub fn constant(&self, value: Fixed) -> Wire<'_> {
        self.push(Step::Op(Op::Const(value.clone())), Vec::new(), Range::point(value), 0)
    }

    fn push(&self, step: Step, args: Vec<usize>, range: Range, cost: Cost) -> Wire<'_> {
        if let Some(value) = range.constant().filter(|_| !matches!(step, Step::Op(Op::Const(_)))) {
            return self.constant(value.clone());
        }
        let (cost, mut gates) = (self.cost() + cost, self.gates.borrow_mut());
        gates.push(Gate { step, args, range, cost });
        Wire { circuit: self, place: gates.len() - 1 }
    }

    fn cost(&self) -> Cost {
        self.gates.borrow().last().map_or(0, |gate| gate.cost)
    }

    /// What more may be spent before a rival is cheaper.
    pub fn budget(&self) -> Cost {
        self.ceiling.get().map_or(Cost::MAX, |ceiling| ceiling.saturating_sub(self.cost()))
    }

    /// Builds each of the rivals, and keeps the cheapest.
    pub fn cheapest<'a>(&'a self, rivals: &[&dyn Fn() -> Option<Wire<'a>>]) -> Option<Wire<'a>> {
        self.cheapest_of(rivals, |rival| rival())
    }

    /// The same, for rivals that one function builds.
    pub fn cheapest_of<'a, T>(
        &'a self,
        rivals: &[T],
        build: impl Fn(&T) -> Option<Wire<'a>>,
    ) -> Option<Wire<'a>> {
        let (start, ceiling) = (self.gates.borrow().len(), self.ceiling.get());
        let mut best = None;
        for rival in rivals {
            let wire = build(rival).filter(|_| self.budget() > 0);
            if wire.is_some() {
                self.ceiling.set(Some(self.cost()));
            }
            let gates = self.gates.borrow_mut().split_off(start);
            best = wire.map(|wire| (wire, gates)).or(best);
        }
        self.ceiling.set(ceiling);
        let (wire, gates) = best?;
        self.gates.borrow_mut().extend(gates);
        Some(wire)
    }
}

impl<'a> Wire<'a> {
    pub fn circuit(self) -> &'a Circuit {
        self.circuit
    }

    pub fn range(self) -> Range {
        self.circuit.gates.borrow()[self.place].range.clone()
    }

    pub fn bits(self) -> u32 {
        self.range().format().bits
    }

    /// The least `n` such that this always lies between -2^`n` and 2^`n`.
    pub fn magnitude(self) -> i32 {
        self.range().abs().max().magnitude()
    }

    /// The gates, ending with this.
    pub fn finish(self) -> Vec<Gate> {
        self.op(Op::Shift(0), &[]);
        self.circuit.gates.take()
    }

    /// Narrows the range to ends that are proven by other means than intervals.
    pub fn assume(self, min: &Fixed, max: &Fixed) -> Self {
        let range = &mut self.circuit.gates.borrow_mut()[self.place].range;
        *range = range.between(min, max).expect("what is proven is possible");
        self
    }

    /// This, which is proven to be no further from zero than `most`.
    pub fn assume_within(self, most: &Fixed) -> Self {
        self.assume(&-most, most)
    }

    /// An operation with this as its first operand.
    pub fn op(self, op: Op, others: &[Wire<'a>]) -> Self {
        let wires = [&[self], others].concat();
        let ranges: Vec<Range> = wires.iter().map(|wire| wire.range()).collect();
        let range = range_of_op(&op, &ranges.iter().collect::<Vec<_>>()).expect("a unit has no bounds");
        let ones = |range: &Range| range.constant().map(|value| value.significant_bits() as u32);
        let cost = match op {
            Op::Shift(_) | Op::Wrap { .. } | Op::Or | Op::Round(_, Rounding::Floor) => 0,
            // A constant takes an adder for about every fourth bit.
            Op::Mul => match (0..2).find_map(|n| Some(ones(&ranges[n])? / 4 * wires[1 - n].bits())) {
                Some(adders) => adders.into(),
                None => product_cost(wires[0].bits(), wires[1].bits()),
            },
            Op::Equal => (self.bits() / 3).into(),
            Op::Less => self.bits().into(),
            _ => range.format().bits.into(),
        };
        self.circuit.push(Step::Op(op), wires.iter().map(|wire| wire.place).collect(), range, cost)
    }

    /// The entry of `values` at this index. The last one stands for any that are missing.
    pub fn table(self, name: &str, mut values: Vec<Fixed>) -> Self {
        let (index, words) = (self.range(), values.len());
        values.resize(index.max().to_i64().unwrap_or(0) as usize + 1, values[words - 1].clone());
        if let [first, second] = &values[..] {
            return self.mux(second.clone(), first.clone());
        }
        let range = Range::of(if index.constant().is_some() { &values[values.len() - 1..] } else { &values });
        // Synthesis merges a run of equal entries.
        let cost = table_cost(values.chunk_by(Fixed::eq).count(), range.format().bits);
        self.circuit.push(Step::Table(name.into(), values), vec![self.place], range, cost)
    }

    pub fn floor(self, frac: i32) -> Self {
        if self.range().frac() <= frac { self } else { self.op(Op::Round(frac, Rounding::Floor), &[]) }
    }

    /// The bits below 2^`top`, as an unsigned number.
    pub fn below(self, top: i32) -> Self {
        self.op(Op::Wrap { top, signed: false }, &[])
    }

    /// The bit of weight 2^`position`.
    pub fn bit(self, position: i32) -> Self {
        (self >> position).floor(0).below(1)
    }

    /// The sum with `low`, which is not negative and is less than this one's step, so that no bit carries.
    pub fn join(self, low: impl Signal<'a>) -> Self {
        let low = low.on(self.circuit);
        let sum = &self.range() + &low.range();
        (self | low).assume(sum.min(), sum.max())
    }

    pub fn is_negative(self) -> Self {
        self.bit(self.magnitude().max(-self.range().frac()))
    }

    pub fn is_zero(self) -> Self {
        self.op(Op::Equal, &[self.circuit.constant(Fixed::ZERO)])
    }

    /// `then` where this is 1, and `otherwise` where it is 0.
    pub fn mux(self, then: impl Signal<'a>, otherwise: impl Signal<'a>) -> Self {
        let arms = [then.on(self.circuit), otherwise.on(self.circuit)];
        match self.range().constant() {
            Some(condition) => arms[usize::from(condition.is_zero())],
            None => self.op(Op::Mux, &arms),
        }
    }

    /// This with every bit flipped: its negative, less one step of 2^-`frac`.
    pub fn flipped(self, frac: i32) -> Self {
        let flipped = &-&self.range() - &Range::point(Fixed::power_of_two(-frac));
        (self ^ Fixed::from_raw(-1, frac)).assume(flipped.min(), flipped.max())
    }

    pub fn flipped_if(self, condition: Self, frac: i32) -> Self {
        condition.mux(self.flipped(frac), self)
    }

    pub fn negated_if(self, condition: Self) -> Self {
        if condition.range().max().is_zero() { self } else { condition.mux(-self, self) }
    }

    pub fn abs(self) -> Self {
        let range = self.range().abs();
        self.negated_if(self.is_negative()).assume(range.min(), range.max())
    }
}

/// A wire, or a constant that stands for one.
pub trait Signal<'a> {
    fn on(self, circuit: &'a Circuit) -> Wire<'a>;
}

impl<'a> Signal<'a> for Wire<'a> {
    fn on(self, _: &'a Circuit) -> Wire<'a> {
        self
    }
}

impl<'a, T: Into<Fixed>> Signal<'a> for T {
    fn on(self, circuit: &'a Circuit) -> Wire<'a> {
        circuit.constant(self.into())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<'a, T: Signal<'a>> $trait<T> for Wire<'a> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.op(Op::$op, &[other.on(self.circuit)])
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitOr bitor Or, BitXor bitxor Xor);

impl Neg for Wire<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        0.on(self.circuit) - self
    }
}

impl Shl<i32> for Wire<'_> {
    type Output = Self;
    fn shl(self, places: i32) -> Self {
        if places == 0 { self } else { self.op(Op::Shift(places), &[]) }
    }
}

impl Shr<i32> for Wire<'_> {
    type Output = Self;
    fn shr(self, places: i32) -> Self {
        self.shl(-places)
    }
}
