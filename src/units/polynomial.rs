//! Piecewise polynomials: a table for each coefficient, and Horner's rule with truncated products.
//!
//! Each segment's polynomial meets the curve at the Chebyshev nodes, which is close to the best
//! one (Muller, Elementary Functions). Errors here count steps of the result.

use std::f64::consts::PI;

use super::circuit::{Cost, Wire, product_cost, table_cost};
use super::segments::{Segment, even, halved, locate, locating_cost, widths};
use crate::fixed::{Fixed, Function, Rounding};

/// The bits that a curve's values have beyond those of the result.
pub const VALUE_GUARD: i32 = 20;
/// What is left of each end of a step even by a unit that adds no error of its own.
pub const LEAST_SLACK: f64 = 1.0 / 64.0;
/// The part of the error allowed that the polynomial may take. Truncation has the rest.
const SHARE: f64 = 0.7;

/// A function to approximate. Its segments here hold more than one input.
pub trait Curve {
    fn value(&self, x: &Fixed) -> Fixed;

    /// The distinct points at which the polynomial meets the curve.
    fn nodes(&self, segment: &Segment, degree: usize) -> Vec<Fixed>;

    /// How far that polynomial strays, or any figure above `enough` if it strays further.
    fn error(&self, segment: &Segment, degree: usize, enough: f64) -> f64;
}

/// What is asked of a polynomial.
pub struct Goal {
    /// For the tables.
    pub name: String,
    pub frac: i32,
    /// About how many bits the result has.
    pub bits: u32,
    /// The estimate lies above the curve by more than this, and by less than 1 minus this.
    pub slack: f64,
    pub most_segments: usize,
    pub most_degree: usize,
}

/// The estimate of the cheapest degree and segments, if any meet the goal within the budget.
pub fn estimate<'a>(curve: &dyn Curve, x: Wire<'a>, goal: &Goal) -> Option<Wire<'a>> {
    let (range, allowed) = (x.range(), SHARE * (0.5 - goal.slack));
    let (mut best, mut budget) = (None, x.circuit().budget().saturating_mul(2));
    for degree in 0..=goal.most_degree {
        if cost(1, degree, goal.bits) > budget {
            break;
        }
        let fits = |segment: &Segment| error(curve, segment, degree, allowed) <= allowed;
        let Some(uneven) = halved(&range, goal.most_segments, fits) else { continue };
        let even = even(&range, widths(&uneven).0, goal.most_segments).filter(|all| all.iter().all(fits));
        for segments in even.into_iter().chain([uneven]) {
            let cost = cost(segments.len(), degree, goal.bits) + locating_cost(&segments, x.bits());
            if cost < budget {
                (best, budget) = (Some((segments, degree)), cost);
            }
        }
    }
    let (segments, degree) = best?;
    let strays = segments.iter().map(|segment| error(curve, segment, degree, allowed)).fold(0.0, f64::max);
    Some(horner(curve, x, &segments, degree, goal, 0.5 - goal.slack - strays))
}

fn error(curve: &dyn Curve, segment: &Segment, degree: usize, enough: f64) -> f64 {
    // The constant covers the error of the curve's values.
    0.001 + if segment.inputs.constant().is_some() { 0.0 } else { curve.error(segment, degree, enough) }
}

/// Each coefficient is shorter than the one before by about the same number of bits.
fn cost(segments: usize, degree: usize, bits: u32) -> Cost {
    let term = |power: usize| {
        let bits = 3 + bits * (degree + 1 - power) as u32 / (degree + 1) as u32;
        table_cost(segments, bits)
            + if power > 0 { product_cost(bits, bits) + 2 * Cost::from(bits) } else { 0 }
    };
    (0..=degree).map(term).sum()
}

fn horner<'a>(
    curve: &dyn Curve,
    x: Wire<'a>,
    segments: &[Segment],
    degree: usize,
    goal: &Goal,
    room: f64,
) -> Wire<'a> {
    // The offset is at most 1, so no error grows. Each coefficient, each shortened offset and each
    // product errs by half a step of `frac`, once the coefficient after it has half a step added.
    let frac = goal.frac + ((3 * degree + 1) as f64 / 2.0 / room).log2().ceil() as i32;
    let fitted: Vec<_> =
        segments.iter().map(|segment| interpolate(curve, segment, degree, goal.frac)).collect();
    let place = locate(x, segments, &goal.name);
    let coefficient = |power: usize| {
        let lift = &Fixed::from_raw(u8::from(power < degree), frac + 1)
            + &Fixed::from_raw(u8::from(power == 0), goal.frac + 1);
        let entry =
            |&n: &usize| (fitted[n].get(power).unwrap_or(&Fixed::ZERO) + &lift).round(frac, Rounding::Even);
        place.index.table(&format!("{}_c{power}", goal.name), place.order.iter().map(entry).collect())
    };
    (0..degree).rev().fold(coefficient(degree), |sum, power| {
        coefficient(power) + (sum * place.offset.floor((frac + sum.magnitude() + 1).max(0))).floor(frac)
    })
}

/// The coefficients of the powers of a segment's offset, by Newton's divided differences.
pub fn interpolate(curve: &dyn Curve, segment: &Segment, degree: usize, frac: i32) -> Vec<Fixed> {
    let nodes =
        segment.inputs.constant().map_or_else(|| curve.nodes(segment, degree), |only| vec![only.clone()]);
    let (frac, centre) = (frac + VALUE_GUARD + 8 * nodes.len() as i32, segment.centre());
    let offsets: Vec<Fixed> = nodes.iter().map(|x| (x - &centre).shifted(1 - segment.width)).collect();
    let mut terms: Vec<Fixed> = nodes.iter().map(|x| curve.value(x)).collect();
    for order in 1..terms.len() {
        for n in (order..terms.len()).rev() {
            let (rise, run) = (&terms[n] - &terms[n - 1], &offsets[n] - &offsets[n - order]);
            terms[n] =
                Function::Divide.at(&[&rise, &run], frac, Rounding::Floor).expect("the nodes are distinct");
        }
    }
    for (order, offset) in offsets.iter().enumerate().rev() {
        for n in order + 1..terms.len() {
            terms[n - 1] = (&terms[n - 1] - &(offset * &terms[n])).round(frac, Rounding::Floor);
        }
    }
    terms
}

/// The Chebyshev nodes within `reach` of `centre`, from the highest down.
pub fn chebyshev(centre: Fixed, reach: Fixed, degree: usize) -> impl Iterator<Item = Fixed> {
    (0..=degree).map(move |n| {
        let cosine = (PI * (n as f64 + 0.5) / (degree + 1) as f64).cos();
        &centre + &(&reach * &Fixed::from_raw((cosine * f64::from(1 << 24)).round() as i32, 24))
    })
}
