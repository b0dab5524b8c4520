//! Rounding and saturation as integer operations.

use super::graph::{Arith, Graph, Id};
use super::word::Word;
use crate::fixed::Rounding;
use crate::precision::Limits;

/// `value` without its `dropped` low bits: the floor, plus a carry that the mode decides.
pub fn round<E>(graph: &mut Graph<E>, value: Id, dropped: u32, mode: Rounding, ty: Word) -> Id {
    let floor = graph.shift(value, -(dropped as i32));
    let negative =
        if graph[value].ty.signed { graph.slice(value, graph[value].ty.bits - 1, 1) } else { Id::FALSE };
    let (odd, half) = (graph.slice(value, dropped, 1), graph.slice(value, dropped - 1, 1));
    let rest = graph.slice(value, 0, (dropped - 1).min(graph[value].ty.bits));
    let rest_is_zero = graph.is(rest, 0);
    let sticky = graph.not(rest_is_zero);
    let (positive, even) = (graph.not(negative), graph.not(odd));
    let (is_nearest, goes_up) = match mode {
        Rounding::Floor => (false, Id::FALSE),
        Rounding::Ceil => (false, Id::TRUE),
        Rounding::Zero => (false, negative),
        Rounding::Away => (false, positive),
        Rounding::Even => (true, odd),
        Rounding::Odd => (true, even),
        Rounding::HalfUp => (true, Id::TRUE),
        Rounding::HalfDown => (true, Id::FALSE),
        Rounding::HalfZero => (true, negative),
        Rounding::HalfAway => (true, positive),
    };
    let carry = if is_nearest {
        let past_a_tie = graph.or(sticky, goes_up);
        graph.and(half, past_a_tie)
    } else {
        let inexact = graph.or(half, sticky);
        graph.and(inexact, goes_up)
    };
    graph.arith(Arith::Add, &[floor, carry], ty)
}

/// `value`, which has `frac` fraction bits, kept within the limits; and whether it was outside.
pub fn clamp<E>(graph: &mut Graph<E>, value: Id, frac: i32, limits: &Limits, ty: Word) -> (Id, Id) {
    let [min, max] = [limits.range.min(), limits.range.max()].map(|end| graph.constant(end.raw(frac)));
    let below = if limits.clips_low() { graph.less(value, min) } else { Id::FALSE };
    let above = if limits.clips_high() { graph.less(max, value) } else { Id::FALSE };
    let outside = graph.or(below, above);
    let end = match (below, above) {
        (_, Id::FALSE) => min,
        _ => graph.mux(below, min, max),
    };
    (graph.arith(Arith::Mux, &[outside, end, value], ty), outside)
}
