//! The values and the slopes of functions over intervals.

use std::f64::consts::{FRAC_PI_2, PI};

use super::{Function, Interval};

/// `libm` gives these functions to within two units of the last place. This allows for thirty.
const SLACK: f64 = 1.0 / (1u64 << 47) as f64;

/// The values of a function that never decreases.
fn rising(x: Interval, function: fn(f64) -> f64) -> Interval {
    around(function(x.lo)).hull(around(function(x.hi)))
}

fn around(value: f64) -> Interval {
    let finite = Interval::new(value.min(f64::MAX), value.max(f64::MIN));
    finite * Interval::new(1.0 - SLACK, 1.0 + SLACK) + Interval::within(f64::MIN_POSITIVE)
}

/// The root of what is not negative.
fn root(x: Interval) -> Interval {
    let [lo, hi] = [x.lo, x.hi].map(|end| {
        let (end, root) = (end.max(0.0), end.max(0.0).sqrt());
        let is_exact = Interval::point(root).squared() == Interval::point(end);
        if is_exact { Interval::point(root) } else { Interval::new(root.next_down(), root.next_up()) }
    });
    lo.hull(hi)
}

/// A sine that is `phase` quarter turns ahead.
fn wave(x: Interval, phase: f64, function: fn(f64) -> f64) -> Interval {
    let turns = (x / around(FRAC_PI_2) + Interval::point(phase)) * Interval::point(0.25);
    let passes = |quarter: f64| {
        let from = turns - Interval::point(quarter / 4.0);
        from.lo.ceil() <= from.hi
    };
    let ends = if x.is_finite() { rising(x, function) } else { Interval::ALL };
    Interval::new(
        if passes(3.0) { -1.0 } else { ends.lo.max(-1.0) },
        if passes(1.0) { 1.0 } else { ends.hi.min(1.0) },
    )
}

/// Whether the angle of a point in this box may jump, at the origin or across the negative x axis.
fn is_torn(y: Interval, x: Interval) -> bool {
    y.contains(0.0) && x.lo <= 0.0 && (y.lo < 0.0 || x.hi >= 0.0)
}

impl Function {
    /// Every true value for operands in `a` and `b`. A root of a negative number counts as 0.
    pub fn over(&self, a: Interval, b: Interval) -> Interval {
        match self {
            Self::Divide => a / b,
            Self::Product => a * b,
            Self::Square => a.squared(),
            Self::Recip => Interval::ONE / a,
            Self::Sqrt => root(a),
            Self::Rsqrt => Interval::ONE / root(a),
            Self::Exp => rising(a, libm::exp).greater(Interval::ZERO),
            Self::Log if a.lo > 0.0 => rising(a, libm::log),
            Self::Sin => wave(a, 0.0, libm::sin),
            Self::Cos => wave(a, 1.0, libm::cos),
            Self::Tanh => rising(a, libm::tanh).meet(Interval::within(1.0)),
            Self::Atan2 if is_torn(a, b) => Interval::within(around(PI).hi),
            Self::Atan2 => {
                // Adding 0 makes a negative zero positive.
                let side =
                    |y: f64| around(libm::atan2(y + 0.0, b.lo)).hull(around(libm::atan2(y + 0.0, b.hi)));
                side(a.lo).hull(side(a.hi))
            }
            Self::Log | Self::Custom(_) => Interval::ALL,
        }
    }

    /// Factors for the changes in the operands, which give the change in the value when they go from a
    /// point of one box to a point of another.
    pub fn slopes(&self, from: [Interval; 2], to: [Interval; 2]) -> [Interval; 2] {
        let (x, one) = (from[0].hull(to[0]), Interval::ONE);
        let slope = match self {
            Self::Divide => return [one / to[1], -(from[0] / from[1]) / to[1]],
            Self::Product => return [from[1], to[0]],
            Self::Square => from[0] + to[0],
            Self::Atan2 => {
                let (y, x) = (x, from[1].hull(to[1]));
                let square = if is_torn(y, x) { Interval::ALL } else { x.squared() + y.squared() };
                return [x / square, -y / square];
            }
            Self::Recip => -one / (from[0] * to[0]),
            Self::Sqrt if x.lo < 0.0 => (one / (root(from[0]) + root(to[0]))).hull(Interval::ZERO),
            Self::Sqrt => one / (root(from[0]) + root(to[0])),
            Self::Rsqrt => Interval::point(-0.5) / (x * root(x)),
            Self::Exp => self.over(x, x),
            Self::Log if x.lo > 0.0 => one / x,
            Self::Sin => Self::Cos.over(x, x),
            Self::Cos => -Self::Sin.over(x, x),
            Self::Tanh => one - self.over(x, x).squared(),
            Self::Log | Self::Custom(_) => Interval::ALL,
        };
        [slope, Interval::ZERO]
    }
}

#[test]
fn values_and_slopes_enclose_those_of_big_numbers() {
    use super::{Fixed, Rounding};
    use Function::*;
    let mut rng = fastrand::Rng::with_seed(2);
    for function in [Divide, Product, Square, Recip, Sqrt, Rsqrt, Exp, Log, Sin, Cos, Tanh, Atan2] {
        for _ in 0..300 {
            let (centre, reach) = ([(); 2].map(|()| rng.i64(-99..99) << 8), 1 << rng.u32(..14));
            let mut draw = || centre.map(|it| Fixed::from_raw(it + rng.i64(-reach..=reach), 11));
            let (points, others) = ([draw(), draw()], draw());
            let value =
                |point: &[Fixed; 2]| function.at(&point.each_ref()[..function.arity()], 200, Rounding::Even);
            let [Some(from), Some(to)] = points.each_ref().map(value) else { continue };
            let boxes =
                points.each_ref().map(|it| [0, 1].map(|n| Interval::from(&it[n]).hull((&others[n]).into())));
            assert!(
                function.over(boxes[0][0], boxes[0][1]).covers((&from).into()),
                "{function} of {boxes:?}"
            );
            let slopes = function.slopes(boxes[0], boxes[1]);
            let change: Interval =
                (0..2).map(|n| slopes[n] * (&(&points[1][n] - &points[0][n])).into()).sum();
            assert!(change.covers((&(&to - &from)).into()), "{function} over {points:?}");
        }
    }
}
