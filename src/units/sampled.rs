//! A function of the user's own as a curve. Nothing is known of it but its values, so errors are
//! measured: at every input if there are few enough, and else at samples.

use super::circuit::{LOGIC_WORDS, Wire};
use super::polynomial::{self, Curve, Goal, LEAST_SLACK, chebyshev, interpolate};
use super::segments::Segment;
use crate::error::{Error, Result};
use crate::fixed::{Custom, Fixed, Function, Range, Rounding};
use crate::ir::Op;
use crate::precision::MOST_SAMPLES;

/// The most bits in an operand and in a result, which both pass through an `f64`.
const MOST_BITS: (u32, u32) = (53, 46);
const MOST_DEGREE: usize = 8;
/// How many segments a rough function may take in block RAM.
const MOST_SEGMENTS: usize = 4096;

/// Inputs are counted in their steps.
struct Sampled<'f> {
    custom: &'f Custom,
    range: Range,
    step: f64,
    first: i64,
    /// The value at the first input, and at every `stride`-th after it.
    values: Vec<f64>,
    stride: i64,
    frac: i32,
}

pub fn unit<'a>(custom: &Custom, x: Wire<'a>, result: &Range) -> Result<Wire<'a>> {
    let (name, frac, bits) = (&custom.name, result.frac(), result.format().bits);
    let (curve, function) = (Sampled::new(custom, x.range(), result)?, Function::Custom(custom.clone()));
    let fitted = |most_segments: usize| {
        let goal = Goal {
            name: name.to_string(),
            frac,
            bits,
            slack: LEAST_SLACK,
            most_segments,
            most_degree: MOST_DEGREE,
        };
        let y = polynomial::estimate(&curve, x, &goal)?.floor(frac);
        // A range that was only sampled is enforced.
        let [min, max] = [result.min(), result.max()].map(|end| x.circuit().constant(end.clone()));
        Some(if curve.stride == 1 { y } else { y.op(Op::Max, &[min]).op(Op::Min, &[max]) })
    };
    let within = |segments: usize, words: usize| {
        x.circuit()
            .cheapest(&[&|| fitted(segments), &|| super::lookup(&function, x, frac, Rounding::Even, words)])
    };
    let unit = within(LOGIC_WORDS, LOGIC_WORDS).or_else(|| within(MOST_SEGMENTS, 4 * MOST_SEGMENTS));
    unit.or_else(|| super::lookup(&function, x, frac, Rounding::Even, MOST_SAMPLES + 1)).ok_or_else(|| {
        Error::new(format!(
            "`{name}` is too rough for {MOST_SEGMENTS} polynomials to follow at {frac} fraction bits"
        ))
        .help("ask for fewer fraction bits, or round or narrow the operand")
    })
}

impl<'f> Sampled<'f> {
    fn new(custom: &'f Custom, range: Range, result: &Range) -> Result<Self> {
        let name = &custom.name;
        for (what, range, most) in [("operand", &range, MOST_BITS.0), ("result", result, MOST_BITS.1)] {
            if range.format().bits > most || range.frac().abs() > 900 {
                return Err(Error::new(format!("the {what} of `{name}` is past what an `f64` can tell"))
                    .note(format!("it needs {}; the limits are {most} bits and 900 fraction", range.format()))
                    .help("round it to fewer bits, or narrow the operand's range"));
            }
        }
        let (first, last) = ends(&range);
        let (step, stride) =
            (range.step().to_f64(), ((last - first) as u64).div_ceil(MOST_SAMPLES as u64).max(1));
        let value = |n: i64| match (custom.model)(n as f64 * step) {
            y if y.is_finite() => Ok(y),
            y => Err(Error::new(format!("`{name}` gives {y} at {}", n as f64 * step))
                .note(format!("its operand lies in {range}"))
                .help("keep the operand where the function has values, with `.checked(lo..=hi)`")),
        };
        [0.clamp(first, last), last].into_iter().try_for_each(|n| value(n).map(drop))?;
        let values = (first..=last).step_by(stride as usize).map(value).collect::<Result<_>>()?;
        Ok(Self { custom, range, step, first, values, stride: stride as i64, frac: result.frac() })
    }
}

fn ends(range: &Range) -> (i64, i64) {
    [range.min(), range.max()].map(|end| end.small_raw(range.frac()).unwrap_or(0)).into()
}

impl Curve for Sampled<'_> {
    fn value(&self, x: &Fixed) -> Fixed {
        Fixed::from_f64((self.custom.model)(x.to_f64())).unwrap_or_default()
    }

    fn nodes(&self, segment: &Segment, degree: usize) -> Vec<Fixed> {
        let (low, high) = (segment.inputs.min(), segment.inputs.max());
        let nodes = chebyshev((low + high).shifted(-1), (high - low).shifted(-1), degree);
        let mut nodes: Vec<Fixed> = nodes.map(|x| x.round(self.range.frac(), Rounding::Even)).collect();
        nodes.dedup();
        nodes
    }

    fn error(&self, segment: &Segment, degree: usize, enough: f64) -> f64 {
        let coefficients: Vec<f64> =
            interpolate(self, segment, degree, self.frac).iter().map(Fixed::to_f64).collect();
        let ((low, high), unit) = (ends(&segment.inputs), 2f64.powi(self.frac));
        let start = segment.start.small_raw(self.range.frac()).unwrap_or(0);
        let pitch = 2f64.powi(1 - segment.width - self.range.frac());
        // Samples may miss the very worst input, and Horner's rule in `f64` has an error of its own.
        let margin = if self.stride == 1 { unit } else { 1.25 * unit };
        let noise =
            coefficients.iter().zip(1..).map(|(c, n)| c.abs() * f64::from(n)).sum::<f64>() * f64::EPSILON;

        let spread = if self.stride == 1 { 8 } else { 256 }.min(high - low);
        let spread =
            (0..=spread).map(|n| low + (i128::from(high - low) * i128::from(n) / i128::from(spread)) as i64);
        let spread = spread.map(|n| (n, (self.custom.model)(n as f64 * self.step)));
        let known = (low - self.first + self.stride - 1) / self.stride..=(high - self.first) / self.stride;
        let known = known.map(|n| (self.first + n * self.stride, self.values[n as usize]));
        let mut worst = 0.0;
        for (n, y) in spread.chain(known) {
            let offset = (n - start) as f64 * pitch - 1.0;
            let error =
                (coefficients.iter().rfold(0.0, |sum, c| sum * offset + c) - y).abs() * margin + noise * unit;
            if error.is_nan() || error > enough {
                return f64::INFINITY;
            }
            worst = error.max(worst);
        }
        worst
    }
}
