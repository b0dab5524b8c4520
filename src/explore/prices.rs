//! About how many cells an operation takes, at the widths of its operands and its result.
//!
//! Logic cells and flip-flops come in pairs, so each counts half. Products count as logic: a narrower one
//! is never dearer in DSP blocks, and a plan then suits both.

use rustc_hash::FxHashMap;

use crate::fixed::{Function, Rounding};
use crate::ir::{Op, Store, StoreKind};
use crate::target::{Dsp, Target};
use crate::units::rows_and_guard_bits;

/// An operand also waits in registers for the others, for about this many stages.
const WAIT: f64 = 0.6;

/// A value's bits: the position above the highest, and the fraction bits.
#[derive(Clone, Copy, Default)]
pub struct Bits {
    pub top: i32,
    pub frac: i32,
    /// For a constant, how many signed digits it has.
    pub digits: Option<u32>,
}

impl Bits {
    fn width(self) -> u32 {
        (self.top + self.frac).max(0) as u32
    }

    fn wires(self) -> f64 {
        if self.digits.is_some() { 0.0 } else { self.width().into() }
    }
}

#[derive(Clone)]
pub struct Prices {
    target: Target,
    /// Logic cells of adders, as `[bits, 0]`, and of products.
    known: FxHashMap<[u32; 2], f64>,
}

impl Prices {
    pub fn new(target: Target) -> Self {
        Self { target, known: FxHashMap::default() }
    }

    fn adder(&mut self, bits: i32) -> f64 {
        let (target, bits) = (self.target, bits.max(0) as u32);
        *self
            .known
            .entry([bits, 0])
            .or_insert_with(|| if bits == 0 { 0.0 } else { target.adder_area(bits).logic_cells as f64 })
    }

    fn product(&mut self, bits: [u32; 2]) -> f64 {
        // The mean of the neighbours, since rows come in pairs and a search would stall between them.
        let (target, bits) = (self.target, bits.map(|bits| bits.max(1)));
        let area =
            |more: u32| target.multiplier_area(bits.map(|bits| bits + more), Dsp::None).logic_cells as f64;
        *self.known.entry(bits).or_insert_with(|| (area(0) + area(1)) / 2.0)
    }

    /// `mode` is that of a rounding.
    pub fn operation(&mut self, op: &Op, mode: Rounding, [a, b, c]: [Bits; 3], result: Bits) -> f64 {
        let (width, waiting) = (result.wires(), WAIT * (a.wires() + b.wires() + c.wires()));
        let (logic, registers) = match op {
            _ if a.digits == Some(0) || b.digits == Some(0) => return 0.0,
            Op::Const(_) | Op::Shift(_) | Op::Wrap { .. } | Op::Write(_) | Op::Enqueue(_) => return 0.0,
            Op::Round(..) if mode == Rounding::Floor || a.frac <= result.frac => return 0.0,
            Op::Round(..) => (self.adder(result.width() as i32), width),
            // The low bits that only one operand has pass by the adder, unless they are subtracted.
            Op::Add => (self.adder(result.top + a.frac.min(b.frac)), width),
            Op::Sub => (self.adder(result.top + b.frac), width),
            Op::Mul => match [(a, b), (b, a)]
                .into_iter()
                .find_map(|(factor, other)| Some((factor.digits?, other)))
            {
                Some((1, _)) => return 0.0,
                Some((digits, other)) => {
                    let adders = f64::from(digits - 1);
                    (adders * self.adder(other.width() as i32 + 2), width + (adders - 1.0) * other.wires())
                }
                None => {
                    let logic = self.product([a.width(), b.width()]);
                    (logic, logic / 2.0 + width)
                }
            },
            Op::Function(function @ (Function::Product | Function::Square), ..) => {
                let b = if *function == Function::Square { a } else { b };
                let cut = a.frac + b.frac - result.frac - rows_and_guard_bits(a.width().min(b.width())).1;
                let triangle = |side: i32| f64::from(side.max(0)).powi(2) / 2.0;
                let dropped =
                    triangle(cut) - triangle(cut - a.width() as i32) - triangle(cut - b.width() as i32);
                let share = dropped / f64::from((a.width() + 2) * (b.width() + 2));
                let logic = self.product([a.width(), b.width()]) * (1.0 - share);
                (logic, logic / 2.0 + width)
            }
            // A row for each bit of the quotient, which holds the rest, the divisor and the other bits.
            Op::Function(Function::Divide, ..) => {
                let divisor = f64::from(b.width());
                (
                    width * (self.adder(b.width() as i32 + 1) + divisor),
                    width * (2.0 * divisor + (a.wires() + width) / 2.0),
                )
            }
            Op::Function(..) => {
                let logic = self.product([result.width(); 2]) + (a.wires() + b.wires()) * width / 4.0;
                (logic, logic / 2.0)
            }
            Op::Less | Op::Equal => (self.adder(a.top.max(b.top) + a.frac.max(b.frac)), 1.0),
            Op::Min | Op::Max | Op::Abs | Op::Saturate(_) | Op::Check(_) => {
                (width + self.adder(result.width() as i32), width)
            }
            Op::Delay(_) => return width / 2.0,
            _ => (width, width),
        };
        (logic + registers + waiting) / 2.0
    }

    pub fn store(&self, store: &Store, bits: Bits) -> f64 {
        let words = match store.kind {
            StoreKind::Queue { depth, .. } => depth,
            _ => store.words(),
        };
        // Block RAM holds about this many bits for the share of the device that a cell is.
        bits.wires() * (0.5 + words as f64 / 45.0)
    }
}
