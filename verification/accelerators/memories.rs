//! Banking, forwarding and each kind of memory.

use std::time::Instant;

use millrace::prelude::*;

use super::plain;
use crate::support::{Case, check_all, controller, random};

fn bytes(count: usize) -> Vec<i64> {
    random(count, 0..=255, 1)
}

fn loaded(name: &str, shape: impl Shape) -> Sram {
    sram(name, shape).load(input("x", unsigned(8)))
}

#[test]
fn an_unrolled_window_takes_one_cycle() {
    let (x, kernel) = (bytes(11 * 13), Vec::from_iter(1..=25));
    let case = Case::new("window", || {
        let (m, y) = (loaded("m", [11, 13]), output("y"));
        let weigh = |r: Num, c: Num| sum((0..25).map(|k| m.at((r + k / 5, c + k % 5)) * (k + 1)));
        over(7).named("windows").each(|r| over(9).each(|c| y.write(weigh(r, c))));
    });
    // Two buffers, padded to 16 by 16, and no copies.
    assert!(case.memory_bits() <= 2 * 16 * 16 * 8, "{} bits", case.memory_bits());
    let outcomes = check_all([case.expect("y", plain::correlate(&x, 13, &kernel)).input("x", x)]);
    let windows = controller(&outcomes[0], "windows");
    assert!(windows.ii == 1 && windows.cycles <= 7 * 9 + 16, "{windows:?}");
}

/// `w[i] = next(w[i - 3], w[i - far])` from `far` given words, with its loop named `recur`.
fn recurrence(far: usize, next: fn(Num, Num) -> Num, expected: fn(i64, i64) -> i64) -> Case {
    let mut w = bytes(far);
    let case = Case::new("recurrence", || {
        let (w, x) = (sram("w", 200), input("x", unsigned(8)));
        over(far).each(|i| w.write(i, x.read()));
        over(far..200)
            .named("recur")
            .each(|i| w.write(i, next(w.at(i - 3), w.at(i - far)).wrap(unsigned(16))));
        copy(&w, &output("y"));
    });
    (far..200).for_each(|i| w.push(expected(w[i - 3], w[i - far]) & 0xffff));
    case.input("x", bytes(far)).expect("y", w)
}

#[test]
fn feedback_at_a_distance_of_three_runs_at_one_a_cycle() {
    let sum = recurrence(8, |a, b| a + b, |a, b| a + b);
    let two_stages = recurrence(3, |a, b| (a * b + 1).wrap(unsigned(16)) * a + 7, |a, b| (a * b + 1) * a + 7);
    for outcome in check_all([sum, two_stages]) {
        let recur = controller(&outcome, "recur");
        assert!(recur.ii == 1 && recur.cycles <= 216, "{recur:?}");
    }
}

#[test]
fn a_read_modify_write_sees_every_earlier_write() {
    let x: Vec<i64> =
        (1..=3).flat_map(|distance| (0..40).map(move |i| i % distance)).chain(random(80, 0..=3, 1)).collect();
    let case = Case::new("counts", || {
        let (x, count) = (stream_in("x", unsigned(2)), sram("count", 4));
        once(|| copy(&|_| 0, &count));
        count.write(x, (count.at(x) + 1).wrap(unsigned(8)));
        stream_out("y", count.at(x));
    });
    let y = (0..x.len()).map(|i| x[..=i].iter().filter(|&&it| it == x[i]).count());
    check_all([case.expect("y", y).input("x", x.clone()).within_cycles(220)]);
}

#[test]
fn a_read_that_lanes_share_costs_one_copy() {
    let x = bytes(64);
    let pairs = |lanes| {
        let case = Case::new("pairs", || {
            let (s, y) = (sram("s", 64), output("y"));
            once(|| copy(&input("x", unsigned(8)), &s));
            let i = stream_in("i", unsigned(6));
            y.write(over(64).par(lanes).sum(|j| s.at(i) * s.at(j)));
        });
        assert!(case.memory_bits() <= 2 * 64 * 8, "{} bits on {lanes} lanes", case.memory_bits());
        let y = x.iter().map(|it| it * x.iter().sum::<i64>());
        case.input("x", x.clone())
            .input("i", 0..64)
            .expect("y", y)
            .within_cycles(100 + 64 * 64 / lanes as u64)
    };
    let started = Instant::now();
    let wide = pairs(32);
    assert!(started.elapsed().as_secs() < 5);
    check_all([pairs(8), wide]);
}

#[test]
fn registers_and_lines_shift_in_order() {
    let x = bytes(60);
    let late = |by: usize| vec![0; by].into_iter().chain(x.clone()).take(60);
    let case = Case::new("shifts", || {
        let (x, [a, b, c]) = (stream_in("x", unsigned(8)), ["a", "b", "c"].map(|name| reg(name, 0)));
        c.set(b.get());
        b.set(a.get());
        a.set(x);
        stream_out("chain", c.get());
        let file = regfile("file", [2, 4]);
        file.shift_in([x, -x]);
        stream_out("file_out", -file.at((1, 0)));
        stream_out("above", LineBuffer::new(x, 7).at(2, 1));
    });
    let case = case.input("x", x.clone()).expect("chain", late(2)).expect("file_out", late(3));
    check_all([case.expect("above", late(15)).within_cycles(66)]);
}

record! {
    struct Sample { value: Num, is_odd: Bit }
}

/// Sends blocks of five records through a memory, which may reverse them.
fn through<M>(
    name: &str,
    reverses: bool,
    new: fn() -> M,
    put: fn(&M, Num, Sample),
    get: fn(&M, Num) -> Sample,
) -> Case {
    let case = Case::new(name, || {
        let (x, y, memory) = (input("x", unsigned(8)), output("y"), new());
        over(5).each(|i| {
            let value = x.read();
            put(&memory, i, Sample { value: value >> 1, is_odd: value.bit(0) });
        });
        over(5).each(|i| {
            let Sample { value, is_odd } = get(&memory, i);
            y.write(mux(is_odd, -value, value) * 2);
        });
    });
    let mut y: Vec<i64> = bytes(30).iter().map(|x| if x % 2 == 1 { -x } else { *x }).collect();
    y.chunks_mut(5).filter(|_| reverses).for_each(<[i64]>::reverse);
    case.input("x", bytes(30)).expect("y", y)
}

#[test]
fn records_pass_through_each_kind_of_memory() {
    let file = || RegFile::new("m", 5, Sample { value: constant(0), is_odd: false.into() });
    check_all([
        through(
            "in_sram",
            true,
            || Sram::<Sample>::new("m", 5),
            |m, i, it| m.write(i, it),
            |m, i| m.at(4 - i),
        ),
        through("in_file", true, file, |m, i, it| m.write(i, it), |m, i| m.at(4 - i)),
        through("in_fifo", false, || Fifo::<Sample>::new("m"), |m, _, it| m.push(it), |m, _| m.pop()),
        through("in_lifo", true, || Lifo::<Sample>::new("m", 5), |m, _, it| m.push(it), |m, _| m.pop()),
    ]);
}
