//! Each accelerator of the gallery against plain Rust, at awkward sizes.

use millrace::prelude::Simulator;
use millrace::sim::Outcome;

use super::plain;
use crate::support::gallery::build;
use crate::support::{Case, check_under, controller, random};

/// Counts and widths. The cases of a test take them in turn.
const BUSES: [(usize, u32); 4] = [(1, 512), (2, 64), (1, 128), (3, 256)];

fn case(line: String) -> Case {
    Case::of(&line, build(&line))
}

fn check(cases: impl IntoIterator<Item = Case>) -> Vec<Outcome> {
    let cases =
        cases.into_iter().zip(BUSES.iter().cycle()).map(|(case, &(count, bits))| case.buses(count, bits));
    check_under(&[Simulator::Verilator], &cases.collect::<Vec<_>>())
}

fn shorts(count: usize, seed: u64) -> Vec<i64> {
    random(count, -32768..=32767, seed)
}

#[test]
fn dot() {
    let settings = [
        (1, "par=8"),
        (97, "par=1 tile=7 schedule=sequential"),
        (97, "par=3 tile=16"),
        (97, "par=4 tile=10 schedule=streaming"),
        (1031, "par=8 tile=100"),
    ];
    check(settings.map(|(n, options)| {
        let (a, b) = (shorts(n, 1), shorts(n, 2));
        case(format!("dot n={n} {options}")).expect("y", [plain::dot(&a, &b)]).input("a", a).input("b", b)
    }));
}

fn product(line: String, m: usize, n: usize, k: usize) -> Case {
    let (a, b) = (shorts(m * k, 1), shorts(k * n, 2));
    case(format!("{line} m={m} n={n}"))
        .expect("c", plain::matrix_product(&a, &b, k))
        .input("a", a)
        .input("b", b)
}

#[test]
fn outer_product() {
    let settings = [(1, 1, 8, 256), (7, 13, 3, 5), (7, 13, 1, 13), (3, 37, 4, 16)];
    check(settings.map(|(m, n, par, tile)| product(format!("outer_product par={par} tile={tile}"), m, n, 1)));
}

#[test]
fn gemm() {
    let settings = [
        (1, 1, 1, "par=2"),
        (5, 7, 11, "par=3 tile=2"),
        (5, 7, 11, "par=1 tile=4 schedule=sequential"),
        (5, 7, 11, "par=4 tile=3 schedule=streaming"),
        (3, 17, 5, "par=8 tile=8"),
    ];
    check(settings.map(|(m, n, k, options)| product(format!("gemm k={k} {options}"), m, n, k)));
}

#[test]
fn tpch_q6() {
    check([(1, 8), (211, 3), (211, 1), (211, 8)].map(|(n, par)| {
        // Dates and the other columns cluster at the edges of the filter.
        let dates: Vec<i64> =
            random(n, 0..=3, 1).iter().map(|&it| [8765, 8766, 9130, 9131][it as usize]).collect();
        let (quantities, discounts, prices) =
            (random(n, 21..=24, 2), random(n, 4..=8, 3), random(n, 0..=0xff_ffff, 4));
        let qualifies = |&i: &usize| {
            (8766..9131).contains(&dates[i]) && (5..=7).contains(&discounts[i]) && quantities[i] < 24
        };
        let revenue: i64 = (0..n).filter(qualifies).map(|i| prices[i] * discounts[i]).sum();
        let columns =
            [("ship_date", dates), ("quantity", quantities), ("discount", discounts), ("price", prices)];
        let case = case(format!("tpch_q6 n={n} par={par}")).expect("revenue", [revenue]);
        columns.into_iter().fold(case, |case, (name, values)| case.input(name, values))
    }));
}

/// Asserts that each `compute` loop took a cycle an element, apart from filling its pipeline.
#[track_caller]
fn assert_one_a_cycle(outcomes: &[Outcome], elements: impl IntoIterator<Item = usize>) {
    for (outcome, count) in outcomes.iter().zip(elements) {
        let compute = controller(outcome, "compute");
        assert_eq!((compute.ii, compute.iterations), (1, count as u64));
        assert!(compute.cycles <= count as u64 + 20, "{compute:?}");
    }
}

#[test]
fn sobel_takes_a_pixel_a_cycle() {
    let settings = [(3, 3, 255), (3, 13, 40), (11, 3, 40), (37, 41, 255), (37, 41, 40), (37, 41, 0)];
    let outcomes = check(settings.map(|(rows, cols, brightest)| {
        let image = random(rows * cols, 0..=brightest, 1);
        let case = case(format!("sobel rows={rows} cols={cols}")).within_cycles(image.len() as u64 + 200);
        case.expect("edges", plain::sobel(&image, cols)).input("image", image)
    }));
    assert_one_a_cycle(&outcomes, settings.map(|(rows, cols, _)| rows * cols));
}

#[test]
fn histogram_takes_an_element_a_cycle() {
    let repeating = |distance: i64| ((0..1009).map(|i| i % distance).collect(), 7);
    let settings = [(vec![0, 0], 1), repeating(1), repeating(2), repeating(3), (random(1009, 0..=12, 1), 13)];
    let outcomes = check(settings.clone().map(|(x, bins)| {
        let case = case(format!("histogram n={} bins={bins}", x.len())).within_cycles(x.len() as u64 + 200);
        case.expect("counts", plain::histogram(&x, bins)).input("x", x)
    }));
    assert_one_a_cycle(&outcomes, settings.map(|(x, _)| x.len()));
}

#[test]
fn histogram_of_one_element() {
    check([case("histogram n=1 bins=3".into()).input("x", [2]).expect("counts", [0, 0, 1])]);
}

#[test]
fn kmeans() {
    // The last has equal points, so ties and empty clusters.
    let settings = [(1, 1, 1, 1, 4, 255), (23, 3, 2, 3, 2, 255), (23, 3, 2, 0, 1, 255), (13, 5, 3, 2, 3, 1)];
    check(settings.map(|(n, k, dims, rounds, par, greatest)| {
        let points = random(n * dims, 0..=greatest, 1);
        let case = case(format!("kmeans n={n} k={k} dims={dims} rounds={rounds} par={par}"));
        case.expect("centres", plain::kmeans(&points, dims, k, rounds)).input("points", points)
    }));
}

#[test]
fn smith_waterman() {
    check([(1, 1, 1), (13, 17, 1), (13, 17, 3), (7, 1, 2), (5, 4, 4)].map(|(m, n, par)| {
        let (a, b) = (random(m, 0..=3, 1), random(n, 0..=3, 2));
        let [score, row, col] = plain::smith_waterman(&a, &b);
        let case = case(format!("smith_waterman m={m} n={n} par={par}")).input("a", a).input("b", b);
        case.expect("score", [score]).expect("row", [row]).expect("col", [col])
    }));
}

#[test]
fn spmv() {
    let ragged = [0, 0, 1, 8, 8, 8, 31, 37];
    let settings = [(&[0, 1][..], 1, 1), (&ragged, 11, 1), (&ragged, 11, 3), (&ragged, 101, 2)];
    check(settings.map(|(starts, cols, par): (&[usize], usize, usize)| {
        let (rows, entries) = (starts.len() - 1, starts[starts.len() - 1]);
        let (columns, values, x) =
            (random(entries, 0..=cols as i64 - 1, 1), shorts(entries, 2), shorts(cols, 3));
        let y = starts
            .windows(2)
            .map(|row| (row[0]..row[1]).map(|e| values[e] * x[columns[e] as usize]).sum::<i64>());
        let case = case(format!("spmv rows={rows} cols={cols} entries={entries} par={par}")).expect("y", y);
        case.input("starts", starts.to_vec()).input("columns", columns).input("values", values).input("x", x)
    }));
}

#[test]
fn merge_sort() {
    check([shorts(1, 1), shorts(2, 1), shorts(37, 1), (0..16).rev().collect(), random(13, -1..=1, 1)].map(
        |x| {
            let mut sorted = x.clone();
            sorted.sort_unstable();
            case(format!("merge_sort n={}", x.len())).input("x", x).expect("y", sorted)
        },
    ));
}

/// The DRAM model refuses a burst that crosses 4 KB, and a `done` before the last answer.
#[test]
fn dram_copy_splits_long_transfers_into_legal_bursts() {
    // The second is 257 beats long.
    check([(1, 8), (514, 32), (1031, 33), (4099, 5), (2053, 16)].map(|(n, bits)| {
        let a = random(n, 0..=(1 << bits) - 1, 1);
        case(format!("dram_copy n={n} bits={bits}")).input("a", a.clone()).expect("b", a)
    }));
}
