//! The gallery's designs that state an accuracy, against their definitions in `f64`.

use std::f64::consts::PI;

use millrace::prelude::*;

use crate::support::gallery::{build, build_with};
use crate::support::{Workspace, assert_mentions, random};

/// SciPy's six columns.
type Section = [f64; 6];

/// The step of a 16-bit sample.
const UNIT: f64 = 1.0 / 32768.0;

#[track_caller]
fn assert_within(actual: &[f64], expected: &[f64], error: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= error, "at index {index}: {actual}, not {expected}");
    }
}

fn csv<R: AsRef<[f64]>>(rows: &[R]) -> String {
    let line = |row: &R| row.as_ref().iter().map(f64::to_string).collect::<Vec<_>>().join(",") + "\n";
    rows.iter().map(line).collect()
}

/// A design of the gallery, with each of these parameters in a file.
fn with_files(name: &str, files: &[(&str, String)]) -> Result<Accel> {
    let workspace = Workspace::new();
    files.iter().for_each(|(key, text)| workspace.write(&format!("{key}.csv"), text));
    let paths: Vec<_> = files.iter().map(|(key, _)| workspace.path(&format!("{key}.csv"))).collect();
    build_with(name, files.iter().zip(&paths).map(|((key, _), path)| (*key, path.to_str().unwrap())))
}

fn resonator(radius: f64) -> Section {
    [1.0, 0.0, 0.0, 1.0, -2.0 * radius * (PI / 8.0).cos(), radius * radius]
}

/// In transposed direct form II, which shares no state with the design's form.
fn filtered(sections: &[Section], x: &[f64]) -> Vec<f64> {
    sections.iter().fold(x.to_vec(), |x, &[b0, b1, b2, a0, a1, a2]| {
        let step = |state: &mut (f64, f64), x: f64| {
            let y = (b0 * x + state.0) / a0;
            *state = (b1 * x - a1 * y + state.1, b2 * x - a2 * y);
            Some(y)
        };
        x.into_iter().scan((0.0, 0.0), step).collect()
    })
}

/// Drives a filter to its greatest output and then to its least, for `length` samples each.
fn check_worst_case(sections: &[Section], length: usize) -> (Accel, Vec<f64>) {
    let impulse: Vec<f64> = (0..length).map(|n| f64::from(n == 0)).collect();
    let response = filtered(sections, &impulse);
    let signs = |way: f64| response.iter().rev().map(move |h| if way * h > 0.0 { 1.0 - UNIT } else { -1.0 });
    let x: Vec<f64> = signs(1.0).chain(signs(-1.0)).collect();

    let design = with_files("iir", &[("sections", csv(sections))]).unwrap();
    let y = design.sim().input("x", &x).audit_ranges().run().unwrap().floats("y");
    assert_within(&y, &filtered(sections, &x), UNIT);
    let gain: f64 = response.iter().map(|h| h.abs()).sum();
    let ends = [y[length - 1], -y[2 * length - 1], design.range_of("y").unwrap().max().to_f64()];
    assert_within(&ends, &[gain; 3], gain / 100.0);
    (design, x)
}

#[test]
fn a_resonator_holds_its_worst_case() {
    for (radius, length) in [(0.9, 200), (0.99, 2000), (0.999, 20_000)] {
        check_worst_case(&[resonator(radius)], length);
    }
}

#[test]
fn four_sections_hold_their_worst_case_in_hardware() {
    let sections = [
        [0.2, 0.4, 0.2, 1.0, -0.3, 0.05],
        [0.6, 1.2, 0.6, 3.0, -1.1, 0.4],
        [-0.25, 0.0, 0.25, -1.0, 0.4, -0.3],
        [0.3, 0.6, 0.3, 1.0, -0.5, 0.7],
    ];
    let (design, x) = check_worst_case(&sections, 300);
    let y = design.cosim().input("x", &x).stall(0.3).run().unwrap().floats("y");
    assert_within(&y, &filtered(&sections, &x), UNIT);
}

#[test]
fn a_filter_that_is_not_stable_is_a_located_error() {
    let integrator = [1.0, 0.0, 0.0, 1.0, -1.0, 0.0];
    for section in [resonator(1.01), resonator(1.0), integrator] {
        let error = with_files("iir", &[("sections", csv(&[resonator(0.5), section]))]).unwrap_err();
        assert!(error.site().is_some_and(|site| site.file.ends_with("iir.rs")), "{error}");
        assert_mentions(error, &["`y"]);
    }
}

#[test]
fn colours_are_within_three_quarters_of_a_level() {
    let corners = (0..8).flat_map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { 0 } else { 255 }));
    let rgb: Vec<i64> = corners.chain(random(30_000, 0..=255, 1)).collect();
    // The matrix of BT.601 for 8 bits, to five places.
    let matrix = [
        [16.0, 65.481, 128.553, 24.966],
        [128.0, -37.79684, -74.20316, 112.0],
        [128.0, 112.0, -93.78602, -18.21398],
    ];
    let convert = |rgb: &[i64]| {
        matrix.map(|row| row[0] + (0..3).map(|n| row[n + 1] * rgb[n] as f64 / 255.0).sum::<f64>())
    };
    let ycbcr = build("color").cosim().input("rgb", &rgb).run().unwrap().floats("ycbcr");
    assert_within(&ycbcr, &rgb.chunks(3).flat_map(convert).collect::<Vec<_>>(), 0.75 + 1e-5);
}

#[test]
fn a_cosine_transform_is_within_one_unit() {
    let cosine = |k: usize, n: usize| {
        ((2 * n + 1) as f64 * k as f64 * PI / 16.0).cos() / if k == 0 { 8f64.sqrt() } else { 2.0 }
    };
    let basis = |output: usize, pixel: usize| cosine(output / 8, pixel / 8) * cosine(output % 8, pixel % 8);
    let extremes = (0..64 * 64).map(|n| if basis(n / 64, n % 64) > 0.0 { 255 } else { 0 });
    let x: Vec<i64> = extremes.chain(random(64 * 100, 0..=255, 2)).collect();
    let output = |n: usize| (0..64).map(|pixel| basis(n % 64, pixel) * x[n / 64 * 64 + pixel] as f64).sum();
    let design = build("dct");
    let y = design.cosim().simulator(Simulator::Icarus).input("x", &x).run().unwrap().floats("y");
    assert_within(&y, &(0..x.len()).map(output).collect::<Vec<_>>(), 1.0);
}

/// Points around three centres in turn, and a network that scores how near each centre is.
fn classifier() -> (Vec<[f64; 2]>, Vec<(&'static str, String)>) {
    let centres = [0.3, 2.4, 4.5].map(|angle: f64| [0.4 * angle.cos(), 0.4 * angle.sin()]);
    let noise = random(600, -36..=36, 3);
    let point = |n: usize| {
        [0, 1].map(|axis| ((centres[n % 3][axis] * 128.0).round() + noise[2 * n + axis] as f64) / 128.0)
    };
    // The hidden layer splits the point's shadows on two turned axes by their signs.
    let axes = [0.0, 0.5, 1.0, 1.5].map(|turns| [(0.7 + turns * PI).cos(), (0.7 + turns * PI).sin()]);
    let scores = centres.map(|centre| axes.map(|axis| axis[0] * centre[0] + axis[1] * centre[1]));
    ((0..300).map(point).collect(), vec![("w1", csv(&axes)), ("w2", csv(&scores))])
}

#[test]
fn a_classifier_keeps_its_accuracy_in_less_area() {
    let (points, mut files) = classifier();
    let right = |scores: &[f64]| {
        let wins = |&(n, row): &(usize, &[f64])| row.iter().filter(|&&it| it >= row[n % 3]).count() == 1;
        scores.chunks(3).enumerate().filter(wins).count()
    };
    let x = points.concat();
    files.push(("samples", csv(&points)));
    let precise = with_files("mlp", &files).unwrap();
    let before = right(&precise.sim().input("x", &x).run().unwrap().floats("y"));
    assert!(before > 285, "{before}");

    let goal = Goal::measured("as accurate", Samples::default().input("x", &x), move |run| {
        right(&run.floats("y")) >= before
    });
    let small = precise.ideal().optimise(&goal).unwrap();
    assert!(right(&small.cosim().input("x", &x).run().unwrap().floats("y")) >= before);
    let [small, precise] = [small, precise].map(|design| design.analyze().unwrap().estimate.area.logic_cells);
    assert!(small < precise * 3 / 4, "{small} cells against {precise}");
}

#[test]
fn a_network_takes_its_ranges_from_samples_and_checks_them() {
    let (points, mut files) = classifier();
    files.push(("samples", csv(&points.iter().map(|point| point.map(|it| it / 4.0)).collect::<Vec<_>>())));
    let measured = with_files("mlp", &files).unwrap();
    // A score is the dot product of the point and a centre, and reaches 0.5 at a corner of the inputs' range.
    assert!(measured.range_of("y").unwrap().max().to_f64() < 0.3);
    assert_mentions(measured.sim().input("x", [-1.0, -1.0]).run().unwrap_err(), &["mlp.rs", "outside"]);
}
