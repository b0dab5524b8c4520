//! Adder graphs and multipliers: exact, and no larger than they should be.

use millrace::prelude::*;

use crate::support::{Case, check_under, random};

/// How many cells of the netlist have one of these kinds.
fn count(design: &Accel, kinds: &[&str]) -> usize {
    let netlist = design.text(millrace::Stage::Netlist).unwrap();
    let kind = |line: &str| Some(line.split_once(" = ")?.1.split([' ', '(']).next()?.to_owned());
    netlist.lines().filter_map(kind).filter(|kind| kinds.contains(&kind.as_str())).count()
}

fn adders(body: impl FnOnce()) -> usize {
    count(&accel("sums", body).unwrap().interface(Flow::Fixed), &["Add", "Sub"])
}

fn filter(taps: &[i64]) {
    let x = stream_in("x", signed(12));
    stream_out("y", sum(taps.iter().enumerate().map(|(k, &tap)| tap * x.delay(k))));
}

fn matrix(weights: &[Vec<i64>]) {
    let x = row_in("x", weights[0].len(), signed(8));
    row_out("y", weights.iter().map(|row| sum(row.iter().zip(&x).map(|(&weight, &x)| weight * x))));
}

#[test]
fn one_constant_takes_the_fewest_adders_that_it_can() {
    // 45 is 5 times 9, and 2295 is 9 times 255. Their shortest spellings have four digits.
    for (factor, fewest) in [(8, 0), (7, 1), (-7, 1), (45, 2), (2295, 2), (-8, 1)] {
        assert_eq!(adders(|| stream_out("y", stream_in("x", signed(12)) * factor)), fewest, "{factor}");
    }
}

#[test]
fn many_constants_make_one_another() {
    // 9 = 8 + 1, 7 = 8 - 1, 43 = 4 * 9 + 7 and 79 = 8 * 9 + 7; their own digits would take 7 adders.
    assert_eq!(adders(|| matrix(&[7, 9, 43, 79].map(|factor| vec![factor]))), 4);
}

#[test]
fn a_matrix_shares_its_sums() {
    // A Hadamard matrix of 8 takes 24 adders as a fast transform, and 56 as it stands.
    let sign = |row: usize, column: usize| 1 - 2 * i64::from((row & column).count_ones() % 2);
    let weights: Vec<Vec<i64>> = (0..8).map(|row| (0..8).map(|column| sign(row, column)).collect()).collect();
    assert_eq!(adders(|| matrix(&weights)), 24);
}

#[test]
fn a_run_of_zero_taps_is_one_memory() {
    let taps: Vec<i64> = (0..=1000).map(|k| i64::from(k % 1000 == 0)).collect();
    assert_eq!(accel("echo", || filter(&taps)).unwrap().analyze().unwrap().memory_bits, 1000 * 12);
}

#[test]
fn symmetric_taps_share_a_dsp_block() {
    let half = [1237, -2741, 5813, 9907];
    let taps: Vec<i64> = half.into_iter().chain(half.into_iter().rev()).collect();
    let blocks = |options: fn(Accel) -> Accel| {
        count(&options(accel("fir", || filter(&taps)).unwrap()), &["Mul", "Multiplier"])
    };
    assert_eq!(blocks(|design| design.target(Target::Ecp5)), 4);
    assert_eq!(blocks(|design| design.target(Target::Ecp5).dsp(Dsp::Variable)), 0);
    assert_eq!(blocks(|design| design), 0);
}

#[test]
fn a_product_takes_the_blocks_that_its_width_needs_unless_told_otherwise() {
    let blocks = |a: Type, b: Type, options: fn(Accel) -> Accel| {
        let design = accel("product", || stream_out("y", stream_in("a", a) * stream_in("b", b))).unwrap();
        count(&options(design), &["Mul", "Multiplier"])
    };
    assert_eq!(blocks(signed(18), signed(18), |design| design), 1);
    assert_eq!(blocks(unsigned(18), unsigned(18), |design| design.target(Target::Ecp5)), 1);
    assert_eq!(blocks(signed(25), signed(18), |design| design.target(Target::Ecp5)), 2);
    assert_eq!(blocks(signed(18), signed(25), |design| design.target(Target::Xilinx)), 1);
    assert_eq!(blocks(signed(35), signed(35), |design| design), 4);
    assert_eq!(blocks(signed(18), signed(18), |design| design.dsp(Dsp::None)), 0);
    assert_eq!(blocks(signed(18), signed(18), |design| design.target(Target::Ice40)), 0);
}

#[test]
fn products_past_the_devices_blocks_are_logic() {
    let body = || {
        let (a, b) = (row_in("a", 160, signed(6)), row_in("b", 160, signed(6)));
        row_out("y", a.iter().zip(&b).map(|(&a, &b)| a * b));
    };
    let design = accel("products", body).unwrap().target(Target::Ecp5);
    assert_eq!((count(&design, &["Mul", "Multiplier"]), design.analyze().unwrap().multipliers), (156, 160));
}

#[test]
fn a_product_in_logic_is_exact_on_every_input() {
    let case = |(a_signed, b_signed): (bool, bool)| {
        let values = |is_signed: bool, bits: u32| {
            (0..1i64 << bits).map(move |n| n - (i64::from(is_signed) << (bits - 1)))
        };
        let pairs: Vec<_> =
            values(a_signed, 7).flat_map(|a| values(b_signed, 6).map(move |b| (a, b))).collect();
        let ty = |signed, bits| Format { signed, bits, frac: 0 };
        Case::new("product", || {
            stream_out("y", stream_in("a", ty(a_signed, 7)) * stream_in("b", ty(b_signed, 6)))
        })
        .made("in logic", |design| design.dsp(Dsp::None))
        .input("a", pairs.iter().map(|pair| pair.0))
        .input("b", pairs.iter().map(|pair| pair.1))
        .expect("y", pairs.iter().map(|(a, b)| a * b))
    };
    check_under(
        &[Simulator::Verilator],
        &[(true, true), (true, false), (false, true), (false, false)].map(case),
    );
}

#[test]
fn filters_and_matrices_are_exact_at_any_clock_on_any_device() {
    let mut cases = Vec::new();
    let ways = [(50.0, Target::Xilinx), (150.0, Target::Ecp5), (400.0, Target::Ice40)];
    for (seed, (clock, target)) in (0..).zip(ways) {
        let made =
            |case: Case| case.made(&format!("{target:?}"), |it| it.target(target).clock(clock).unwrap());
        let (taps, mut x) = (random(13, -30_000..=30_000, seed), random(40, -2048..=2047, seed));
        // These drive the sum to both its ends.
        x.extend(
            [1, -1]
                .iter()
                .flat_map(|sign| taps.iter().rev().map(move |tap| if tap * sign < 0 { -2048 } else { 2047 })),
        );
        let y =
            (0..x.len()).map(|n| taps.iter().zip(x[..=n].iter().rev()).map(|(tap, x)| tap * x).sum::<i64>());
        cases.push(made(Case::new("fir", || filter(&taps)).input("x", x.clone()).expect("y", y)));

        let weights: Vec<Vec<i64>> = (0..5).map(|row| random(6, -128..=127, 10 * seed + row)).collect();
        let mut x = random(60, -128..=127, seed);
        x.extend(weights.iter().flatten().map(|&weight| if weight < 0 { 127 } else { -128 }));
        let y = x
            .chunks(6)
            .flat_map(|x| weights.iter().map(move |row| row.iter().zip(x).map(|(w, x)| w * x).sum::<i64>()));
        cases.push(made(Case::new("matrix", || matrix(&weights)).input("x", x.clone()).expect("y", y)));
    }
    check_under(&[Simulator::Verilator], &cases);
}
