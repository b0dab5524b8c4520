//! Pipelined loops and memories give the in-order result.

use millrace::prelude::*;

use crate::support::{Case, check_all};

#[test]
fn trip_counts() {
    let reduction = |trips: i32, total: i32, peak: i32| {
        let case = Case::new(&format!("trips{trips}"), || {
            let n = arg_in("n", integer(0..=13));
            arg_out("total", over(n).sum(|i| i + 7));
            arg_out("fixed_total", over(trips).sum(|i| i + 7));
            arg_out("peak", over(n).fold(-100, |peak, i| peak.max(i - 20)));
        });
        case.input("n", [trips])
            .expect("total", [total])
            .expect("fixed_total", [total])
            .expect("peak", [peak])
    };
    let counters = Case::new("counters", || {
        let (below, through) = (output("below"), output("through"));
        over(256).each(|i| below.write(i));
        over(0..=256).each(|i| through.write(i));
    });
    check_all([
        reduction(0, 0, -100),
        reduction(1, 7, -20),
        reduction(13, 169, -8),
        counters.expect("below", 0..256).expect("through", 0..=256),
    ]);
}

fn recurrence() -> Case {
    let mut w: Vec<u8> = (1..=8).collect();
    (8..64).for_each(|i| w.push(w[i - 3].wrapping_add(w[i - 8])));
    let case = Case::new("recurrence", || {
        let w = sram("w", 64);
        over(8).each(|i| w.write(i, i + 1));
        over(8..64).each(|i| w.write(i, (w.at(i - 3) + w.at(i - 8)).wrap(unsigned(8))));
        copy(&w, &output("y"));
    });
    case.expect("y", w)
}

fn histogram() -> Case {
    let x = [0, 0, 0, 1, 2, 1, 2, 3, 0, 1, 3, 0, 1].repeat(10);
    let counts = (0..4).map(|bin| x.iter().filter(|&&value| value == bin).count());
    let case = Case::new("histogram", || {
        let (values, counts) = (table("x", &x), sram("counts", 4));
        over(4).each(|i| counts.write(i, 0));
        over(x.len()).each(|i| {
            let bin = values.at(i);
            counts.write(bin, counts.at(bin) + 1);
        });
        copy(&counts, &output("y"));
    });
    case.expect("y", counts).within_cycles(x.len() as u64 + 30)
}

fn shift_chain() -> Case {
    let case = Case::new("shift_chain", || {
        let (x, y) = (input("x", signed(8)), output("y"));
        let [a, b, c] = ["a", "b", "c"].map(|name| reg(name, 0));
        over(50).each(|_| {
            c.set(b.get());
            b.set(a.get());
            a.set(x.read());
            y.write(c.get());
        });
    });
    case.input("x", 1..=50).expect("y", [0, 0].into_iter().chain(1..=48)).within_cycles(60)
}

/// Stalls catch its reads and writes in flight, and a repeated write would count twice.
fn running_counts() -> Case {
    let mut rng = fastrand::Rng::with_seed(0);
    let x: Vec<u8> = (0..200).map(|_| rng.u8(..4)).collect();
    let y = (0..x.len()).map(|n| x[..n].iter().filter(|&&earlier| earlier == x[n]).count());
    let case = Case::new("running_counts", || {
        let counts = sram("counts", 4);
        once(|| over(4).each(|i| counts.write(i, 0)));
        let x = stream_in("x", unsigned(2));
        let count = counts.at(x);
        counts.write(x, (count + 1).wrap(unsigned(8)));
        stream_out("y", count);
    });
    case.input("x", x.clone()).expect("y", y).within_cycles(220)
}

#[test]
fn feedback_through_registers_and_memories() {
    check_all([recurrence(), histogram(), shift_chain(), running_counts()]);
}

#[test]
fn an_unrolled_window_moves_every_cycle() {
    let pixel = |row: i32, column: i32| (row * 12 + column) * 7 % 256;
    let offsets = || (0..25).map(|k| (k / 5, k % 5, k + 1));
    let window = |place: i32| offsets().map(|(i, j, w)| pixel(place / 8 + i, place % 8 + j) * w).sum::<i32>();
    let case = Case::new("window", || {
        let (m, y) = (sram("m", [12, 12]), output("y"));
        copy(&input("x", unsigned(8)), &m);
        over(8).each(|r| over(8).each(|c| y.write(sum(offsets().map(|(i, j, w)| m.at((r + i, c + j)) * w)))));
    });
    let image = (0..144).map(|place| pixel(place / 12, place % 12));
    check_all([case.input("x", image).expect("y", (0..64).map(window)).within_cycles(144 + 64 + 20)]);
}

#[test]
fn a_long_delay_starts_from_zero() {
    let case = Case::new("echo", || stream_out("y", stream_in("x", signed(16)).delay(300)));
    check_all([case.input("x", 1..=700).expect("y", (1..=700).map(|n| (n - 300).max(0)))]);
}
