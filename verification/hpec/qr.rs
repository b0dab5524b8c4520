//! `qr`, whose factors are multiplied out in doubles.

use millrace::prelude::*;
use millrace::sim::Outcome;

use super::print_row;
use crate::support::gallery::build;
use crate::support::random;

const EPSILON: f64 = 1.0 / (1 << 23) as f64;

/// A real and an imaginary part.
type Entry = [f64; 2];
/// The entry in a row and a column.
type Matrix<'a> = &'a dyn Fn(usize, usize) -> Entry;

/// Entries whose parts are uniform in [-1, 1], and finer than any input's step.
fn noise(count: usize, seed: u64) -> Vec<Entry> {
    let parts = random(2 * count, -(1 << 40)..=1 << 40, seed);
    parts.chunks(2).map(|pair| [0, 1].map(|part| pair[part] as f64 / (1i64 << 40) as f64)).collect()
}

fn times([a, b]: Entry, [c, d]: Entry) -> Entry {
    [a * c - b * d, a * d + b * c]
}

/// The greatest distance from an entry of `expected` to that of the product of `left` and `right`.
fn worst_error(
    [rows, inner, columns]: [usize; 3],
    left: impl Fn(usize, usize) -> Entry,
    right: impl Fn(usize, usize) -> Entry,
    expected: impl Fn(usize, usize) -> Entry,
) -> f64 {
    let error = |place: usize| {
        let (i, j) = (place / columns, place % columns);
        let terms = (0..inner).map(|k| times(left(i, k), right(k, j)));
        let [re, im] = terms.fold(expected(i, j), |rest, term| [rest[0] - term[0], rest[1] - term[1]]);
        re.hypot(im)
    };
    (0..rows * columns).map(error).fold(0.0, f64::max)
}

/// Co-simulates `design` on `a`. Gives the worst errors of A − QR and I − QQᴴ, as shares of the tolerance.
fn check(label: &str, design: &Accel, [m, n]: [usize; 2], a: &[Entry]) -> (Outcome, [f64; 2]) {
    let run = design.cosim().input("a", a.concat()).run().unwrap_or_else(|error| panic!("{label}: {error}"));
    assert!(run.mismatch.is_none(), "{label}: {:?}", run.mismatch);
    let (q, r) = (run.floats("q"), run.floats("r"));
    assert_eq!((q.len(), r.len()), (2 * m * m, 2 * m * n), "{label}");
    let q = |i: usize, j: usize| q.as_chunks().0[i * m + j];
    let r = |i: usize, j: usize| r.as_chunks().0[i * n + j];
    assert!((0..m).all(|i| (0..i.min(n)).all(|j| r(i, j) == [0.0; 2])), "{label}: R is not triangular");
    let errors = [
        worst_error([m, m, n], q, r, |i, j| a[i * n + j]),
        worst_error([m, m, m], q, |i, j| [q(j, i)[0], -q(j, i)[1]], |i, j| [f64::from(i == j), 0.0]),
    ];
    let shares = errors.map(|error| error / (5.0 * m as f64 * EPSILON));
    assert!(shares.iter().all(|&share| share <= 1.0), "{label}: {shares:?} of the tolerance");
    (run, shares)
}

fn check_hard_matrices(m: usize, n: usize, par: usize) {
    let line = format!("qr m={m} n={n} par={par}");
    let (design, noise) = (build(&line), noise(m * n, 1));
    let at = |i: usize, j: usize| noise[i * n + j];
    let shrunk = |entry: Entry, places: usize| entry.map(|part| part * 0.5f64.powi(places as i32));
    let matrices: [(&str, Matrix<'_>); 10] = [
        ("random", &at),
        ("zeros", &|_, _| [0.0; 2]),
        ("zero columns", &|i, j| if j % 2 == 0 { [0.0; 2] } else { at(i, j) }),
        ("zero rows", &|i, j| if i < m / 2 { [0.0; 2] } else { at(i, j) }),
        ("equal columns", &|i, j| at(i, j % 2)),
        ("rank one", &|i, j| shrunk(times(at(i, 0), at(0, j)), 1)),
        ("tiny", &|i, j| shrunk(at(i, j), 24)),
        ("tiny pivots", &|i, j| shrunk(at(i, j), 26 * (n - 1 - j) / (n - 1).max(1))),
        ("full scale", &|i, j| at(i, j).map(f64::signum)),
        ("one corner", &|_, _| [-1.0; 2]),
    ];
    for (name, entry) in matrices {
        let a: Vec<Entry> = (0..m * n).map(|place| entry(place / n, place % n)).collect();
        check(&format!("{line}, {name}"), &design, [m, n], &a);
    }
}

#[test]
fn a_tall_matrix_meets_the_tolerance() {
    // The norm of a full-scale column of 31 all but fills its format.
    check_hard_matrices(31, 7, 4);
}

#[test]
fn square_and_wide_matrices_meet_the_tolerance() {
    check_hard_matrices(5, 5, 2);
    check_hard_matrices(3, 11, 3);
}

#[test]
fn sizes_of_one_meet_the_tolerance() {
    [[1, 1], [7, 1], [1, 3]].into_iter().for_each(|[m, n]| check_hard_matrices(m, n, 1));
}

#[test]
#[ignore = "for scripts/bench"]
fn published_sizes_meet_the_tolerance_and_the_targets() {
    for (m, n, most_cycles) in [(500, 100, 3_640_000), (180, 60, 280_000), (150, 150, 413_000)] {
        let line = format!("qr m={m} n={n} par=8");
        let design = build(&line);
        let (run, shares) = check(&line, &design, [m, n], &noise(m * n, 2));
        // Half of the published count of operations are products.
        print_row(&line, &design, &run, (4 * (2 * m * m * n - n * n * n / 3)) as u64);
        println!("{line}: A − QR and I − QQᴴ reach {shares:.5?} of the tolerance");
        assert!(run.cycles.unwrap() <= most_cycles, "{line}");
        assert!(design.analyze_on(&Samples::default().count(1)).unwrap().multipliers <= 128, "{line}");
    }
}

#[test]
fn files_are_complex() {
    let folder = crate::support::Workspace::new();
    folder.write("a.csv", "0,0.5\n0,0\n0,0\n0.25,0\n");
    folder.json("sim qr --set m=2 --set n=2 --engine reference --in a=a.csv --out r=r.npy");
    let header = String::from_utf8_lossy(&std::fs::read(folder.path("r.npy")).unwrap()).into_owned();
    crate::support::assert_mentions(header, &["'<c16'", "(2, 2"]);
    let r = millrace::data::read_matrix(folder.path("r.npy")).unwrap();
    let size = |row: usize| r[row][2 * row].to_f64().hypot(r[row][2 * row + 1].to_f64());
    assert!((size(0) - 0.5).abs() < 10.0 * EPSILON && (size(1) - 0.25).abs() < 10.0 * EPSILON, "{r:?}");
}
