//! The whole chain, on echoes of planted targets in noise.

use std::f64::consts::TAU;

use crate::support::gallery::build;
use crate::support::{Workspace, assert_mentions};

const CODE: [f64; 13] = [1.0, 1.0, 1.0, 1.0, 1.0, -1.0, -1.0, 1.0, 1.0, -1.0, 1.0, -1.0, 1.0];
const PULSES: usize = 16;
const GATES: usize = 64;
/// Each target's gate and Doppler bin.
const TARGETS: [(usize, usize); 4] = [(0, 3), (20, 0), (41, 9), (63, 15)];
const AMPLITUDE: f64 = 0.2;
const NOISE: f64 = 0.21;

#[test]
fn the_chain_finds_planted_targets_and_nothing_else() {
    let (folder, mut rng, mut rows) = (Workspace::new(), fastrand::Rng::with_seed(5), String::new());
    for (pulse, sample) in (0..PULSES).flat_map(|pulse| (0..GATES + 12).map(move |sample| (pulse, sample))) {
        let [re, im] = [f64::cos, f64::sin].map(|part| {
            let echo = |&(gate, bin): &(usize, usize)| {
                Some(CODE.get(sample.checked_sub(gate)?)? * part(TAU * (bin * pulse) as f64 / PULSES as f64))
            };
            AMPLITUDE * TARGETS.iter().filter_map(echo).sum::<f64>() + NOISE * (2.0 * rng.f64() - 1.0)
        });
        rows += &format!("{re},{im}\n");
    }
    folder.write("echo.csv", rows);
    let outcome = folder
        .json("cosim radar --in echo=echo.csv --out detections=found.csv --out map=map.png --stall 0.1");
    assert_eq!(outcome["matched"], true);
    let found = folder.read("found.csv");
    let cells = found
        .lines()
        .enumerate()
        .flat_map(|(gate, row)| row.split(',').enumerate().map(move |(bin, it)| (gate, bin, it)));
    assert_eq!(cells.filter(|cell| cell.2 == "1").map(|cell| (cell.0, cell.1)).collect::<Vec<_>>(), TARGETS);

    let map = millrace::data::read_matrix(folder.path("map.png")).unwrap();
    let peak = 16.0 * (AMPLITUDE * 13.0 * PULSES as f64).powi(2).ln() + 89.0;
    assert!(
        TARGETS.iter().all(|&(gate, bin)| (map[gate][bin].to_f64() - peak).abs() < 5.0),
        "{peak} {map:?}"
    );
}

#[test]
fn the_roofline_names_the_limit() {
    let page = |line: &str| build(line).report().unwrap().html;
    assert_mentions(page("dram_copy n=16384"), &["The limit is <strong>the bus</strong>", "131072"]);
    assert_mentions(
        page("gemm m=16 n=16 k=16 par=1"),
        &["The limit is <strong>the multipliers</strong>", ">4096<"],
    );
    assert_mentions(page("dot n=8 par=1"), &["Neither is the limit"]);
}
