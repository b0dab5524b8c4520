//! Loops of each kind, with lanes and with bounds that are known only at run time.

use millrace::prelude::*;

use crate::support::{Case, check_all, random};

#[test]
fn idle_lanes_add_nothing() {
    let values = random(13, -100..=-1, 1);
    check_all([1, 2, 3, 16].map(|lanes| {
        let case = Case::new("prefixes", || {
            let (n, values) = (stream_in("n", integer(0..=13)), table("values", values.clone()));
            stream_out("sum", over(n).par(lanes).sum(|i| values.at(i)));
            stream_out("max", over(n).par(lanes).reduce(-999, |i| values.at(i), |a, b| a.max(b)));
            stream_out("none", over(0).par(lanes).fold(n, |total, i| total + i));
            stream_out("one", over(1).par(lanes).sum(|i| n + i));
        });
        let prefixes = || (0..=13).map(|n| values[..n].iter().copied());
        case.input("n", 0..=13)
            .expect("sum", prefixes().map(Iterator::sum::<i64>))
            .expect("max", prefixes().map(|it| it.fold(-999, i64::max)))
            .expect("none", 0..=13)
            .expect("one", 0..=13)
    }));
}

#[test]
fn counters_reach_their_ends() {
    let full = Case::new("full", || arg_out("y", over(256).sum(|i| i + 1))).expect("y", [256 * 257 / 2]);
    let (from, to) = ([0, 5, 9, 255, 3], [256, 5, 2, 256, 20]);
    let between = Case::new("between", || {
        let (from, to) = (stream_in("from", unsigned(8)), stream_in("to", integer(0..=256)));
        stream_out("y", over(from..to).step(3).par(2).sum(|i| i));
    });
    let sums = from.into_iter().zip(to).map(|(from, to)| (from..to).step_by(3).sum::<i64>());
    check_all([full, between.input("from", from).input("to", to).expect("y", sums)]);
}

#[test]
fn loops_end_early() {
    let values = [1, 4, 2, 9, 3, 12, 0];
    let early = [1, 3].map(|lanes| {
        let case = Case::new("early", || {
            let (limit, values) = (stream_in("limit", unsigned(4)), table("values", values));
            stream_out("y", over(7).par(lanes).take_while(|i| values.at(i).lt(limit)).sum(|i| values.at(i)));
        });
        let sums = (0..16).map(|limit| values.iter().take_while(|&&it| it < limit).sum::<i32>());
        case.input("limit", 0..16).expect("y", sums)
    });
    let collatz = Case::new("collatz", || {
        let next = |(n, steps): (Num, Num)| {
            (mux(n.bit(0), 3 * n + 1, (n >> 1).floor()).checked(0..=9999), (steps + 1).checked(0..=255))
        };
        stream_out("y", state_machine((stream_in("x", unsigned(5)), 0), |it| it.0.gt(1), next).1);
    });
    check_all(
        early.into_iter().chain([collatz.input("x", [1, 2, 6, 27, 7]).expect("y", [0, 1, 8, 111, 16])]),
    );
}

#[test]
fn whole_memories_are_reduced_and_folded() {
    let x = random(12, -128..=-1, 1);
    check_all([1, 2].map(|lanes| {
        let case = Case::new("columns", || {
            let (x, y) = (stream_in("x", signed(8)), output("y"));
            let (sums, peaks) = (sram("sums", 5).load(|_| 100), sram("peaks", 5));
            let part = |r: Num| sram("part", 5).load(|c: Num| x * (r + 1) - c);
            over(3).par(lanes).fold_into(sums, part, |a, b| a + b);
            over(3).par(lanes).reduce_into(peaks, part, |a, b| a.max(b));
            copy(&sums, &y);
            copy(&peaks, &output("peak"));
        });
        let each = |f: fn(i64, i64) -> i64| x.iter().flat_map(move |&x| (0..5).map(move |c| f(x, c)));
        case.input("x", x.clone())
            .expect("y", each(|x, c| 100 + 6 * x - 3 * c))
            .expect("peak", each(|x, c| x - c))
    }));
}
