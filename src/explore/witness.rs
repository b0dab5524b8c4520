//! Looks for inputs on which an output's error comes near its bound.
//!
//! It climbs from the region where the bound is reached, on the output's cone in doubles, which is far
//! quicker than the design. What it finds counts only once the design itself has been run on it.

use fastrand::Rng;

use crate::accuracy::{Prover, Subdivision};
use crate::fixed::{Fixed, Interval, Rounding};
use crate::ir::{Design, Op, PortId, PortKind, ValueId};
use crate::precision::Value;
use crate::sim::trial::{Inputs, Trial};
use crate::sim::unrounded::Unrounded;

/// An input is followed this far back through delays.
const LONGEST_LAG: u32 = 1 << 12;
/// How many times the climb starts afresh.
const STARTS: usize = 4;

/// An input's field, as it was some transfers ago.
#[derive(Clone, Copy)]
struct Source {
    port: PortId,
    field: usize,
    lag: usize,
}

fn source(design: &Design, id: ValueId) -> Option<Source> {
    let node = &design.nodes[id];
    match node.op {
        Op::Arg(port) => Some(Source { port, field: 0, lag: 0 }),
        Op::Take(_, field) => Some(Source { port: design.input_of(id)?, field, lag: 0 }),
        Op::Delay(steps @ ..=LONGEST_LAG) => {
            source(design, node.args[0]).map(|it| Source { lag: it.lag + steps as usize, ..it })
        }
        _ => None,
    }
}

/// A leaf's actual value, and how far its error lies from its lowest to its highest.
type Point = Vec<(f64, f64)>;

/// `base` cut short, with the worst values found for one side of an output. `None` unless the output
/// follows from inputs alone.
pub fn witness(
    design: &Design,
    prover: &Prover<'_>,
    (output, side): (&Subdivision, usize),
    base: &Inputs,
    (budget, steps_per_input): (usize, usize),
    seed: u64,
) -> Option<Inputs> {
    let leaves =
        output.cone.leaves.iter().map(|&place| prover.analysis.graph.nodes[output.cone.members[place]].value);
    let sources: Vec<Source> = leaves.map(|leaf| source(design, leaf?)).collect::<Option<_>>()?;
    let steps = (budget / output.cone.members.len()).min(steps_per_input * sources.len());
    let point = climb(output, side, steps, Rng::with_seed(seed))?;
    let last = sources.iter().map(|source| source.lag).max()?;
    let cut = |(port, values): (&crate::ir::Port, &Vec<Fixed>)| {
        let length = if port.kind.is_stream() { (last + 1) * port.fields() } else { values.len() };
        values.iter().cycle().take(length).cloned().collect()
    };
    let mut inputs: Inputs = design.ports.iter().zip(base).map(cut).collect();
    for (number, (Source { port, field, lag }, at)) in sources.into_iter().zip(point).enumerate() {
        let (domain, port_fields) = (design.ports[port].domain.as_ref()?, design.ports[port].fields());
        let real = &Fixed::from_f64(at.0)? - &Fixed::from_f64(error(output, number, at))?;
        let real = if domain.bounds().contains(&real.clone().into()) { real } else { domain.nearest(&real) };
        let transfer = if design.ports[port].kind.is_stream() { last - lag } else { 0 };
        *inputs[port].get_mut(transfer * port_fields + field)? = real;
    }
    Some(inputs)
}

/// The input that drives a filter furthest: the signs of its impulse response, backwards. `None` unless
/// the design has one plain stream in.
pub fn resonant(ideal: &Unrounded<'_>, base: &Inputs, budget: usize) -> Option<Inputs> {
    let mut streams =
        ideal.design.ports.iter_enumerated().filter(|(_, port)| port.kind == PortKind::StreamIn);
    let (id, port) = streams.next().filter(|(_, port)| port.fields() == 1 && streams.next().is_none())?;
    let (domain, mut inputs) = (port.domain.as_ref()?, base.clone());
    let (low, high, length) = (domain.range().min(), domain.range().max(), budget / ideal.design.nodes.len());
    let mut response = |first: &Fixed| {
        inputs[id] = std::iter::once(first).chain(std::iter::repeat_n(low, length)).cloned().collect();
        Trial::ideal(ideal, &inputs, budget, Some(&mut |_, _| ()))
            .outputs
            .into_iter()
            .find(|values| !values.is_empty())
    };
    let (kicked, still) = (response(high)?, response(low)?);
    inputs[id] = kicked
        .iter()
        .zip(&still)
        .rev()
        .map(|(kicked, still)| if kicked > still { high } else { low }.clone())
        .collect();
    Some(inputs)
}

fn error(output: &Subdivision, leaf: usize, (actual, lean): (f64, f64)) -> f64 {
    let error = output.leaf(leaf, Interval::point(actual)).error;
    error.lo + lean * error.width()
}

fn climb(output: &Subdivision, side: usize, evaluations: usize, mut rng: Rng) -> Option<Point> {
    let (mut cone, whole, fracs) = (output.cone.clone(), output.cone.whole(), output.cone.fracs());
    (!whole.is_empty() && whole.iter().all(|axis| axis.is_finite())).then_some(())?;
    let mut height = |point: &Point| {
        let leaf =
            |n: usize| Value::new(Interval::point(point[n].0), Interval::point(error(output, n, point[n])));
        cone.forwards(leaf).map_or(f64::MIN, |result| result.error.middle() * [-1.0, 1.0][side])
    };
    let on_step = |axis: usize, value: f64| {
        Interval::point(value).round(fracs[axis], Rounding::Even).lo.clamp(whole[axis].lo, whole[axis].hi)
    };
    let lean = |rng: &mut Rng| if rng.bool() { 1e-6 } else { 1.0 - 1e-6 };
    let start = |_| {
        let inside = |(axis, part): (usize, &Interval)| {
            (on_step(axis, part.lo + rng.f64() * part.width()), lean(&mut rng))
        };
        let mut best: Point = output.worst[side].iter().enumerate().map(inside).collect();
        let mut most = height(&best);
        for _ in 0..evaluations / STARTS {
            let mut point = best.clone();
            for _ in 0..rng.usize(1..=2) {
                // Moves of every size: long ones find the steep places, and short ones the unlucky roundings.
                let axis = rng.usize(..whole.len());
                let bits = (whole[axis].width().log2() + f64::from(fracs[axis])).clamp(1.0, 50.0);
                let stride = whole[axis].width() * (1.0 - rng.f64() * (bits + 1.0)).exp2();
                point[axis].0 = on_step(axis, point[axis].0 + stride * (2.0 * rng.f64() - 1.0));
                point[axis].1 = if rng.u8(..4) == 0 { lean(&mut rng) } else { point[axis].1 };
            }
            let found = height(&point);
            if found >= most {
                (best, most) = (point, found);
            }
        }
        (most, best)
    };
    (0..STARTS).map(start).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point)
}
