//! Rounding and saturation as integer operations.
//!
//! Hardware does best with a few single bits beside a narrow adder, and software with whole words
//! that all have the same width, so each ends in its own way.

use dashu_int::IBig;

use super::graph::{Arith, Graph, Id};
use super::translate::Product;
use super::word::Word;
use crate::fixed::Rounding;
use crate::precision::Limits;

/// `value` without its `dropped` low bits.
pub fn round<E>(
    graph: &mut Graph<E>,
    product: Product,
    value: Id,
    dropped: u32,
    mode: Rounding,
    ty: Word,
) -> Id {
    let (from, floor) = (graph[value].ty, graph.shift(value, -(dropped as i32)));
    let bit = |graph: &mut Graph<E>, position: u32| match product {
        Product::Hardware => graph.slice(value, position, 1),
        _ => {
            let moved = graph.shift(value, -(position as i32));
            graph.arith(Arith::And, &[moved, Id::TRUE], from.union(Word::BIT))
        }
    };
    let flipped = |graph: &mut Graph<E>, bit: Id| graph.arith(Arith::Xor, &[bit, Id::TRUE], graph[bit].ty);
    // Whether an inexact value, or for a nearest mode a tie, goes up.
    let goes_up = match mode {
        Rounding::Floor | Rounding::HalfDown => Id::FALSE,
        Rounding::Ceil | Rounding::HalfUp => Id::TRUE,
        Rounding::Even | Rounding::Odd => bit(graph, dropped),
        _ if from.signed => bit(graph, from.bits - 1),
        _ => Id::FALSE,
    };
    let goes_up = if matches!(mode, Rounding::Odd | Rounding::Away | Rounding::HalfAway) {
        flipped(graph, goes_up)
    } else {
        goes_up
    };
    let is_nearest = !matches!(mode, Rounding::Floor | Rounding::Ceil | Rounding::Zero | Rounding::Away);
    if product != Product::Hardware {
        let sum = ty.grown(dropped as i32).union(from);
        let most = graph.constant((IBig::ONE << (dropped - u32::from(is_nearest)) as usize) - 1);
        let bias = graph.arith(if is_nearest { Arith::Add } else { Arith::Mul }, &[goes_up, most], sum);
        let biased = graph.arith(Arith::Add, &[value, bias], sum);
        return graph.arith(Arith::Shift(-(dropped as i32)), &[biased], ty);
    }
    let below = graph.slice(value, 0, (dropped - u32::from(is_nearest)).min(from.bits));
    let is_on_step = graph.is(below, 0);
    let sticky = graph.not(is_on_step);
    let carry = if is_nearest {
        let (half, past_a_tie) = (bit(graph, dropped - 1), graph.or(sticky, goes_up));
        graph.and(half, past_a_tie)
    } else {
        graph.and(sticky, goes_up)
    };
    graph.arith(Arith::Add, &[floor, carry], ty)
}

/// `value`, which has `frac` fraction bits, kept within the limits; and whether it was outside.
pub fn clamp<E>(
    graph: &mut Graph<E>,
    product: Product,
    value: Id,
    frac: i32,
    limits: &Limits,
    ty: Word,
) -> (Id, Id) {
    let [min, max] = [limits.range.min(), limits.range.max()].map(|end| graph.constant(end.raw(frac)));
    let below = if limits.clips_low() { graph.less(value, min) } else { Id::FALSE };
    let above = if limits.clips_high() { graph.less(max, value) } else { Id::FALSE };
    let outside = graph.or(below, above);
    if product == Product::Hardware {
        let end = if above == Id::FALSE { min } else { graph.mux(below, min, max) };
        return (graph.arith(Arith::Mux, &[outside, end, value], ty), outside);
    }
    let raised = graph.mux(below, min, value);
    let above = if above == Id::FALSE { above } else { graph.less(max, raised) };
    let kept = graph.mux(above, max, raised);
    (graph.resize(kept, ty), outside)
}
