//! The gallery's designs with functions, against the same formulas in floating point.

use std::f64::consts::TAU;

use millrace::prelude::*;

use crate::support::gallery::build;
use crate::support::{Case, Workspace, check_all, random};

type Truth = fn(f64) -> f64;

const FLOAT_UNITS: [(&str, Truth); 2] = [("recip_f32", f64::recip), ("sqrt_f32", f64::sqrt)];

/// Each result must be one of the two binary32 numbers around the true value, or that value.
fn check_floats(design: &Accel, truth: Truth, x: Vec<u32>) {
    let y = design.sim().engine(Engine::Native).input("x", &x).run().unwrap().floats("y");
    assert_eq!(y.len(), x.len());
    for (x, y) in x.into_iter().zip(y) {
        let (exact, y) = (truth(f32::from_bits(x).into()), f32::from_bits(y as u32));
        let nearest = exact as f32;
        let is_right = match nearest.is_finite() && exact != 0.0 {
            true => f64::from(y.next_down()) < exact && exact < f64::from(y.next_up()) && y.is_finite(),
            false => y.to_bits() == nearest.to_bits() || (y.is_nan() && exact.is_nan()),
        };
        assert!(is_right, "{}: {y:e} at {x:#010x}, not {exact:e}", design.name());
    }
}

fn check_every_mantissa(unit: usize, exponents: impl IntoIterator<Item = u32>) {
    let design = build(FLOAT_UNITS[unit].0);
    for eighth in exponents.into_iter().flat_map(|exponent| 8 * exponent..8 * exponent + 8) {
        check_floats(&design, FLOAT_UNITS[unit].1, (eighth << 20..(eighth + 1) << 20).collect());
    }
}

#[test]
fn a_float_reciprocal_is_faithful_on_every_mantissa() {
    check_every_mantissa(0, [127]);
}

#[test]
fn a_float_root_is_faithful_on_every_mantissa_of_both_parities() {
    check_every_mantissa(1, [127, 128]);
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_of_every_subnormal_operand_and_result() {
    check_every_mantissa(0, [0, 1, 252, 253, 254]);
    check_every_mantissa(1, [0, 1, 254]);
}

#[test]
fn float_units_take_every_sign_and_exponent() {
    let edges = (0..23).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1, (1 << 23) - (1 << bit)]);
    let mantissas: Vec<u32> =
        edges.chain(random(100, 0..=(1 << 23) - 1, 1).into_iter().map(|it| it as u32)).collect();
    for (name, truth) in FLOAT_UNITS {
        let x = (0..512).flat_map(|high| mantissas.iter().map(move |low| high << 23 | low));
        check_floats(&build(name), truth, x.collect());
    }
}

#[test]
fn special_floats_and_a_whole_distance_are_exact_on_every_engine() {
    let (tiny, inf, nan) = (f32::MIN_POSITIVE, f32::INFINITY, f32::from_bits(0x7fc0_0000));
    let (signalling, quiet) = (f32::from_bits(0xff80_1234), f32::from_bits(0xffc0_1234));
    let x =
        [0.0, -0.0, inf, -inf, signalling, -4.0, tiny / 4.0, 1.0 / tiny, tiny * tiny.sqrt().recip() * 2.0];
    let (root, half) = (tiny.sqrt(), 2f32.powi(-31));
    let recips = [inf, -inf, 0.0, -0.0, quiet, -0.25, inf, tiny, 2f32.powi(62)];
    let roots = [0.0, -0.0, inf, nan, quiet, nan, root / 2.0, 1.0 / root, half];
    let floats = |name, y: [f32; 9]| {
        Case::of(name, build(name)).input("x", x.map(f32::to_bits)).expect("y", y.map(f32::to_bits))
    };
    let distance = Case::of("distance", build("distance")).input("x1", [5, -2048]).input("y1", [10, 7]);
    let distance = distance.input("x2", [8, 2047]).input("y2", [6, 7]).expect("distance", [5, 4095]);
    check_all([floats("recip_f32", recips), floats("sqrt_f32", roots), distance]);
}

#[test]
fn option_prices_are_within_a_fifth_of_a_cent() {
    // Simpson's rule on the density.
    let normal = |d: f64| {
        let h = d.clamp(-9.0, 9.0) / 400.0;
        let weight = |n: i32| if n % 400 == 0 { 1.0 } else { f64::from(2 + n % 2 * 2) };
        0.5 + (0..=400).map(|n| weight(n) * (-(h * f64::from(n)).powi(2) / 2.0).exp()).sum::<f64>() * h
            / 3.0
            / TAU.sqrt()
    };
    let design = build("black_scholes");
    let ports = ["spot", "strike", "years", "rate", "volatility"];
    let columns = [0, 1, 2, 3, 4].map(|n| {
        let range = design.range_of(ports[n]).unwrap();
        let [low, high] = [range.min(), range.max()].map(|end| end.shifted(range.frac()).to_i64().unwrap());
        let corners = (0..32).map(|corner| if corner >> n & 1 == 0 { low } else { high });
        let steps = corners.chain(random(2000, low..=high, n as u64));
        steps.map(|steps| steps as f64 * range.step().to_f64()).collect::<Vec<_>>()
    });
    let simulation =
        ports.iter().zip(&columns).fold(design.sim(), |it, (port, column)| it.input(port, column));
    let run = simulation.run().unwrap();
    let (calls, puts) = (run.floats("call"), run.floats("put"));
    for row in 0..columns[0].len() {
        let [s, k, t, r, v] = columns.each_ref().map(|column| column[row]);
        let d1 = ((s / k).ln() + (r + v * v / 2.0) * t) / (v * t.sqrt());
        let (d2, present) = (d1 - v * t.sqrt(), k * (-r * t).exp());
        let errors = [
            s * normal(d1) - present * normal(d2) - calls[row],
            present * normal(-d2) - s * normal(-d1) - puts[row],
        ];
        assert!(errors.iter().all(|error| error.abs() < 0.002), "{errors:?} at {:?}", [s, k, t, r, v]);
    }
}

#[test]
fn a_down_converter_moves_a_tone_to_zero() {
    let (design, frequency, phase) = (build("ddc"), 0.2, 0.7);
    let x = (0..2000).map(|n| 0.9 * (TAU * frequency * f64::from(n) + phase).cos());
    let y = design.sim().arg("frequency", frequency).input("x", x).run().unwrap().floats("y");
    assert_eq!((y.len(), design.analyze().unwrap().loops[0].ii), (2 * 500, 1));
    for sample in y.chunks(2).skip(8) {
        assert!((sample[0] - 0.45 * phase.cos()).hypot(sample[1] - 0.45 * phase.sin()) < 0.002, "{sample:?}");
    }
}

/// A file of doubles, in version 1 of the format.
fn npy(shape: &str, values: &[f64]) -> Vec<u8> {
    let header =
        format!("{:<117}\n", format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}"));
    let data = values.iter().flat_map(|value| value.to_le_bytes());
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect()
}

#[test]
fn a_network_takes_its_weights_from_npy_files() {
    let workspace = Workspace::new();
    let (w1, b1, w2, b2) = ([0.3, -1.2, 0.8, 0.45, -0.6, -0.1], [0.1, -0.2, 0.7], [1.5, -0.4, 0.9], [-0.25]);
    for (name, shape, values) in
        [("w1", "(3, 2)", &w1[..]), ("b1", "(3,)", &b1), ("w2", "(1, 3)", &w2), ("b2", "(1,)", &b2)]
    {
        workspace.write(&format!("{name}.npy"), npy(shape, values));
    }
    let rows = [[0.5, -0.75], [-1.0, 0.25], [0.0, 0.875]];
    workspace.write("x.csv", rows.map(|[a, b]| format!("{a},{b}\n")).concat());
    let files = "--set w1=w1.npy --set b1=b1.npy --set w2=w2.npy --set b2=b2.npy --in x=x.csv --out y=y.csv";
    for (name, activate) in [("relu", (|x| x.max(0.0)) as Truth), ("tanh", f64::tanh)] {
        workspace.json(&format!("sim mlp {files} --set activation={name} --set frac=14"));
        let y: Vec<f64> = workspace.read("y.csv").lines().map(|line| line.parse().unwrap()).collect();
        for (n, [a, b]) in rows.into_iter().enumerate() {
            let exact: f64 =
                (0..3).map(|k| w2[k] * activate(w1[2 * k] * a + w1[2 * k + 1] * b + b1[k])).sum();
            assert!((y[n] - exact - b2[0]).abs() <= 0.5f64.powi(14), "{name}: {y:?}");
        }
    }
    workspace.assert_refuses(
        &mut workspace.millrace("sim mlp --set w1=w1.npy"),
        &["`w2` has 8 values", "the 3 rows of `w1`"],
    );
}
