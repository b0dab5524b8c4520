//! What one operation does to a value, to the ideal value that it stands for, and to their difference.

use super::analysis::Analysis;
use super::flow::{FlowId, Kind};
use super::rounder::Rounder;
use super::spread::{Mix, Spread, Value, scaled};
use crate::fixed::{Fixed, Function, Interval, Real, Rounding};
use crate::ir::{Design, Op};

/// An operation, with its constants as intervals.
#[derive(Clone)]
pub enum Law {
    Constant(Value),
    Add,
    Sub,
    Mul,
    Square,
    Scale(Interval),
    /// A copy that is charged with an error.
    Doubt(Interval),
    Min,
    Max,
    Abs,
    Less,
    Equal,
    Mux,
    Remainder,
    /// The result for each pair of bits, and whether the operands are whole numbers.
    Bitwise([[f64; 2]; 2], bool),
    Round(Rounder),
    Function(Function, Rounder),
    /// The actual limits, and the ideal ones.
    Saturate([[Interval; 2]; 2]),
    /// The least value of the word, and the power of two that it spans.
    Wrap(Interval, i32),
}

fn truth(may_fail: bool, may_hold: bool) -> Interval {
    Interval::new(f64::from(u8::from(!may_fail)), f64::from(u8::from(may_hold)))
}

/// The operands of a mux that a condition may pick.
fn picks(condition: Interval) -> impl Iterator<Item = usize> + Clone {
    [(!condition.is_zero()).then_some(1), condition.contains(0.0).then_some(2)].into_iter().flatten()
}

/// How many times a word's span is taken from a value to wrap it.
fn turns(value: Interval, least: Interval, top: i32) -> Interval {
    (value - least).round(-top, Rounding::Floor)
}

impl Law {
    /// The result's actual values, or its ideal ones, from those of the operands.
    #[inline]
    fn over(&self, [a, b, c]: [Interval; 3], is_ideal: bool) -> Interval {
        let rounded = |rounder: &Rounder, value| {
            if is_ideal && !rounder.is_meant { value } else { rounder.over(value) }
        };
        match self {
            Self::Constant(value) => [value.actual, value.ideal][usize::from(is_ideal)],
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Square => a.squared(),
            Self::Scale(factor) => scaled(a, *factor),
            Self::Doubt(error) => a - if is_ideal { *error } else { Interval::ZERO },
            Self::Min => a.lesser(b),
            Self::Max => a.greater(b),
            Self::Abs => a.abs(),
            Self::Less => truth(a.hi >= b.lo, a.lo < b.hi),
            Self::Equal => truth(!(a - b).is_zero(), (a - b).contains(0.0)),
            Self::Mux => picks(a).map(|n| [a, b, c][n]).reduce(Interval::hull).unwrap_or(Interval::ALL),
            Self::Remainder => Interval::new(0.0, b.size()),
            Self::Bitwise(table, true) if Interval::UNIT.covers(a.hull(b)) => {
                let results = picks(a).flat_map(|a| picks(b).map(move |b| table[2 - a][2 - b]));
                results.map(Interval::point).reduce(Interval::hull).unwrap_or(Interval::UNIT)
            }
            Self::Bitwise(..) => Interval::ALL,
            Self::Round(rounder) => rounded(rounder, a),
            Self::Function(function, rounder) => rounded(rounder, function.over(a, b)),
            Self::Saturate(limits) => {
                a.greater(limits[usize::from(is_ideal)][0]).lesser(limits[usize::from(is_ideal)][1])
            }
            &Self::Wrap(least, top) => {
                (a - turns(a, least, top)).meet(least + Interval::power_of_two(top) * Interval::UNIT)
            }
        }
    }

    /// `confine` is given the actual values, and may know better.
    #[inline]
    pub fn apply(&self, args: &[Value; 3], confine: impl FnOnce(Interval) -> Interval) -> (Value, Spread) {
        let actual = confine(self.over(args.map(|arg| arg.actual), false));
        let ideal = self.over(args.map(|arg| arg.ideal), true);
        let spread = self.spread(args, actual - ideal);
        (Value { actual, ideal, error: spread.error(|n| args[n].error) }.narrowed(), spread)
    }

    /// `apart` holds the result's error, if nothing tells better.
    #[inline]
    fn spread(&self, args: &[Value; 3], apart: Interval) -> Spread {
        let ([a, b, _], one, zero) = (args, Interval::ONE, Interval::ZERO);
        let is_exact = || args.iter().all(|arg| arg.error.is_zero());
        let both = |value: &Value| value.actual.hull(value.ideal);
        let lean = |gap: Interval| match gap {
            _ if gap.hi <= 0.0 => Spread::sum(&[one, zero]),
            _ if gap.lo >= 0.0 => Spread::sum(&[zero, one]),
            _ => Spread::new(Mix::Either, &[one, one], zero),
        };
        match self {
            Self::Constant(value) => Spread { own: value.error, ..Spread::default() },
            Self::Add => Spread::sum(&[one, one]),
            Self::Sub => Spread::sum(&[one, -one]),
            // The narrower factor counts at its ideal value, so a filter's gain is that of the ideal filter.
            Self::Mul if a.actual.width() < b.actual.width() => Spread::sum(&[b.actual, a.ideal]),
            Self::Mul => Spread::sum(&[b.ideal, a.actual]),
            Self::Square => Spread::sum(&[a.actual + a.ideal]),
            Self::Scale(factor) => Spread::sum(&[*factor]),
            Self::Doubt(error) => Spread::new(Mix::Sum, &[one], *error),
            Self::Min => lean((a.actual - b.actual).hull(a.ideal - b.ideal)),
            Self::Max => lean((b.actual - a.actual).hull(b.ideal - a.ideal)),
            Self::Abs => Spread::sum(&[match both(a) {
                value if value.lo >= 0.0 => one,
                value if value.hi <= 0.0 => -one,
                _ => Interval::within(1.0),
            }]),
            Self::Mux => choice(args),
            Self::Round(rounder) => rounder.after(Spread::sum(&[one]), a.actual, is_exact()),
            Self::Function(function, rounder) => {
                let slopes = function.slopes([a.ideal, b.ideal], [a.actual, b.actual]);
                let mut before = Spread::sum(&slopes);
                // Near 0 a root has no slope, but changes by no more than the root of the change.
                let reach = function.over(a.error.abs(), zero).hi;
                if *function == Function::Sqrt && reach < before.error(|_| a.error).size() {
                    before = Spread::new(
                        Mix::Jump,
                        &[Interval::point(reach / a.error.size())],
                        Interval::within(reach),
                    );
                }
                if !before.error(|n| args[n].error).is_finite() {
                    before = Spread::new(Mix::Jump, &slopes, apart);
                }
                rounder.after(before, function.over(a.actual, b.actual), is_exact())
            }
            Self::Saturate([actual, ideal]) => {
                let may_clip =
                    [both(a).lo < actual[0].hull(ideal[0]).hi, both(a).hi > actual[1].hull(ideal[1]).lo];
                let gaps = (0..2).filter(|&n| may_clip[n]).map(|n| actual[n] - ideal[n]);
                // The error lies between the operand's and that of a limit.
                gaps.reduce(Interval::hull)
                    .map_or(Spread::sum(&[one]), |gap| Spread::new(Mix::Either, &[one], gap))
            }
            _ if is_exact() => Spread::default(),
            &Self::Wrap(least, top) if turns(both(a), least, top).width() == 0.0 => Spread::sum(&[one]),
            Self::Less | Self::Equal => {
                let steepness = 1.0 / (both(a) - both(b)).size();
                Spread::new(Mix::Jump, &[Interval::within(steepness); 2], apart)
            }
            Self::Wrap(..) | Self::Remainder | Self::Bitwise(..) => {
                Spread::new(Mix::Jump, &[one, one], apart)
            }
        }
    }
}

fn choice(args: &[Value; 3]) -> Spread {
    let (condition, mut slopes) = (args[0], [Interval::ZERO; 3]);
    picks(condition.actual.hull(condition.ideal)).for_each(|n| slopes[n] = Interval::ONE);
    if condition.error.is_zero() {
        let mix = if slopes[1] == slopes[2] { Mix::Either } else { Mix::Sum };
        return Spread { slopes, own: Interval::ZERO, mix };
    }
    let pairs =
        picks(condition.actual).flat_map(|taken| picks(condition.ideal).map(move |meant| (taken, meant)));
    let jumps = pairs
        .filter(|(taken, meant)| taken != meant)
        .map(|(taken, meant)| args[taken].actual - args[meant].ideal);
    slopes[0] = args[1].actual - args[2].actual;
    let own = jumps.chain([args[1].error, args[2].error]).reduce(Interval::hull).unwrap_or_default();
    Spread { slopes, own, mix: Mix::Jump }
}

impl Analysis {
    /// The law of a node that follows from its inputs' present values. A saturation has the same limits
    /// in the ideal design, until error analysis says otherwise.
    pub fn law(&self, design: &Design, id: FlowId) -> Option<Law> {
        let node = &self.graph.nodes[id];
        let op = match &node.kind {
            Kind::Copy => return Some(Law::Scale(Interval::ONE)),
            Kind::Op(op) => op,
            _ => return None,
        };
        let frac_of = |n: usize| self.ranges[node.inputs[n]].as_ref().map(|range| range.frac());
        let is_meant = node.value.is_some_and(|value| design.meant_roundings.contains(&value));
        Some(match *op {
            Op::Const(ref value) => {
                let meant = node.value.and_then(|id| design.meant_constants.get(&id));
                let error =
                    meant.map_or(Interval::ZERO, |meant| (&(&Real::from(value.clone()) - meant)).into());
                Law::Constant(Value::new(value.into(), error))
            }
            Op::Add => Law::Add,
            Op::Sub => Law::Sub,
            Op::Mul if node.inputs[0] == node.inputs[1] => Law::Square,
            Op::Mul => Law::Mul,
            Op::Min => Law::Min,
            Op::Max => Law::Max,
            Op::Abs => Law::Abs,
            Op::Less => Law::Less,
            Op::Equal => Law::Equal,
            Op::Mux => Law::Mux,
            Op::Remainder => Law::Remainder,
            Op::Shift(places) => Law::Scale(Interval::power_of_two(places)),
            // A run in which a check fails is an error, of which nothing is claimed.
            Op::Check(_) => Law::Scale(Interval::ONE),
            Op::And | Op::Or | Op::Xor => {
                let bits = [Fixed::ZERO, Fixed::ONE];
                let bit = |a: usize, b: usize| op.apply(|n| &bits[[a, b][n]]).map_or(0.0, |it| it.to_f64());
                Law::Bitwise([0, 1].map(|a| [0, 1].map(|b| bit(a, b))), frac_of(0)?.max(frac_of(1)?) <= 0)
            }
            Op::Round(frac, mode) => Law::Round(Rounder::new(frac, mode, frac_of(0)).meant(is_meant)),
            Op::Function(ref function, frac, mode) => {
                Law::Function(function.clone(), Rounder::of_function(function, frac, mode).meant(is_meant))
            }
            Op::Saturate(_) => {
                let limits = &self.limits.get(&id)?.range;
                Law::Saturate([[limits.min().into(), limits.max().into()]; 2])
            }
            Op::Wrap { top, signed } => {
                Law::Wrap(if signed { -Interval::power_of_two(top - 1) } else { Interval::ZERO }, top)
            }
            _ => return None,
        })
    }
}
