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

/// A way to meet a goal.
struct Layout {
    segments: Vec<Segment>,
    degree: usize,
    /// A guess, made with no coefficient known.
    cost: Cost,
}

/// The estimate of the cheapest degree and segments, if any meet the goal within the budget.
pub fn estimate<'a>(curve: &dyn Curve, x: Wire<'a>, goal: &Goal) -> Option<Wire<'a>> {
    let mut layouts = layouts(curve, x, goal);
    layouts.sort_by_key(|layout| layout.cost);
    // A bit more or less decides whether a product fits a DSP block, so short ones are built to see.
    layouts.truncate(if goal.bits <= 40 { 4 } else { 1 });
    x.circuit().cheapest_of(&layouts, |layout| horner(curve, x, layout, goal))
}

fn layouts(curve: &dyn Curve, x: Wire<'_>, goal: &Goal) -> Vec<Layout> {
    let (range, mut layouts, mut budget) = (x.range(), Vec::new(), x.circuit().budget());
    for degree in 0..=goal.most_degree {
        if cost(1, degree, goal.bits, 0) > budget {
            break;
        }
        let fits = |segment: &Segment| error(curve, segment, degree, goal).is_some();
        let Some(uneven) = halved(&range, goal.most_segments, fits) else { continue };
        let (least, most) = widths(&uneven);
        let evens = (0..=2.min(least + range.frac()))
            .filter_map(|finer| Some((even(&range, least - finer, goal.most_segments)?, finer as u32)));
        for (segments, finer) in evens.chain((least < most).then_some((uneven, 0))) {
            let cost = cost(segments.len(), degree, goal.bits, finer) + locating_cost(&segments, x.bits());
            if cost / 2 < budget && segments.iter().all(fits) {
                budget = budget.min(cost);
                layouts.push(Layout { segments, degree, cost });
            }
        }
    }
    layouts
}

/// How far a segment's polynomial strays, unless that is more than its share.
fn error(curve: &dyn Curve, segment: &Segment, degree: usize, goal: &Goal) -> Option<f64> {
    let allowed = SHARE * (0.5 - goal.slack);
    let error = if segment.inputs.constant().is_some() { 0.0 } else { curve.error(segment, degree, allowed) };
    // The constant covers the error of the curve's values.
    (error <= allowed).then_some(error + 0.001)
}

/// Each coefficient is shorter than the one before by about the same number of bits, and by one more
/// for each time that the segments are `finer` than they need be.
fn cost(segments: usize, degree: usize, bits: u32, finer: u32) -> Cost {
    let term = |power: u32| {
        let bits = 3 + bits.saturating_sub(power * bits / (degree as u32 + 1) + power * finer);
        let step = if power > 0 { product_cost(bits, bits) + 2 * Cost::from(bits) } else { 0 };
        table_cost(segments, bits) + step
    };
    (0..=degree as u32).map(term).sum()
}

fn horner<'a>(curve: &dyn Curve, x: Wire<'a>, layout: &Layout, goal: &Goal) -> Option<Wire<'a>> {
    let &Layout { ref segments, degree, .. } = layout;
    let strays =
        segments.iter().try_fold(0.0, |worst, it| Some(error(curve, it, degree, goal)?.max(worst)))?;
    // The offset is at most 1, so no error grows. Each coefficient errs by half a step of `frac`, and
    // so does each product, as half a step is added to it. The shortened offsets share what is left.
    let (room, products) = (0.5 - goal.slack - strays, degree as f64);
    let guard = ((1.5 * products + 0.5) / room).log2().ceil();
    let (frac, left) = (goal.frac + guard as i32, (room * guard.exp2() - products - 0.5) / products);

    let fitted: Vec<_> = segments.iter().map(|it| interpolate(curve, it, degree, goal.frac)).collect();
    let place = locate(x, segments, &goal.name);
    let coefficient = |power: usize| {
        let half_step = |frac: i32, is_added: bool| Fixed::from_raw(is_added, frac + 1);
        let lift = &half_step(frac, power < degree) + &half_step(goal.frac, power == 0);
        let entry =
            |&n: &usize| (fitted[n].get(power).unwrap_or(&Fixed::ZERO) + &lift).round(frac, Rounding::Even);
        place.index.table(&format!("{}_c{power}", goal.name), place.order.iter().map(entry).collect())
    };
    Some((0..degree).rev().fold(coefficient(degree), |sum, power| {
        let needed = sum.range().abs().max().log2() + f64::from(frac) - left.log2();
        coefficient(power) + (sum * place.offset.floor(needed.ceil().max(0.0) as i32)).floor(frac)
    }))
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
