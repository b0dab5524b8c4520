//! The corner turn and CFAR.

use millrace::prelude::*;
use millrace::sim::{Outcome, Simulation, cosim_all};

use super::{BEAT, print_row};
use crate::support::gallery::build;
use crate::support::{Workspace, random};

fn transposes(line: &str, [rows, cols]: [usize; 2], a: &[i64], run: &Outcome) {
    let b = run.output("b");
    assert!(run.mismatch.is_none() && b.len() == a.len(), "{line}: {:?}", run.mismatch);
    assert!((0..a.len()).all(|place| b[place] == a[place % rows * cols + place / rows]), "{line}");
}

fn corner_turn(size @ [rows, cols]: [usize; 2], options: &str) -> (String, [usize; 2], Accel, Vec<i64>) {
    let line = format!("corner_turn rows={rows} cols={cols}{options}");
    let design = build(&line);
    (line, size, design, random(rows * cols, 0..=u32::MAX.into(), 1))
}

#[test]
fn a_corner_turn_of_any_size_is_the_transpose() {
    let small = " height=8 width=6 par=4";
    let cases = [([1, 1], ""), ([1, 37], ""), ([37, 1], ""), ([13, 17], small), ([16, 12], small)];
    let cases = cases.map(|(size, options)| corner_turn(size, options));
    let runs =
        cosim_all(cases.iter().map(|(.., design, a)| design.cosim().input("a", a).stall(0.2))).unwrap();
    cases.iter().zip(runs).for_each(|((line, size, _, a), run)| transposes(line, *size, a, &run.unwrap()));
}

/// A cube, in steps of 2^-10, and its window.
struct Cube {
    /// Beams, gates, dopplers, cells and guard.
    sizes: [usize; 5],
    cells: Vec<i64>,
    design: Accel,
    line: String,
}

impl Cube {
    /// Noise below 0.1, with targets of 50 at random places.
    fn new(
        sizes @ [beams, gates, dopplers, cells, guard]: [usize; 5],
        targets: usize,
        options: &str,
    ) -> Self {
        let line = format!(
            "cfar beams={beams} gates={gates} dopplers={dopplers} cells={cells} guard={guard}{options}"
        );
        let mut cells = random(beams * gates * dopplers, 0..=102, 2);
        random(targets, 0..=cells.len() as i64 - 1, 3)
            .into_iter()
            .for_each(|place| cells[place as usize] = 50 << 10);
        Self { sizes, cells, design: build(&line), line }
    }

    fn cosim(&self) -> Simulation<'_> {
        self.design.cosim().input("cube", self.cells.iter().map(|&cell| cell as f64 / 1024.0))
    }

    /// The definition, with both sides times 2N, so that it is exact.
    fn is_target(&self, place: usize) -> bool {
        let [_, gates, dopplers, cells, guard] = self.sizes;
        let (gate, power) = (place / dopplers % gates, |place: usize| self.cells[place].pow(2));
        let sides = (guard + 1..=guard + cells).flat_map(|far| {
            [
                (gate + far < gates).then(|| place + far * dopplers),
                (far <= gate).then(|| place - far * dopplers),
            ]
        });
        2 * cells as i64 * power(place) > 100 * sides.flatten().map(power).sum::<i64>()
    }

    /// Gives the places of the targets.
    fn check(&self, run: &Outcome) -> Vec<usize> {
        let found = run.output("detections");
        assert!(
            run.mismatch.is_none() && found.len() == self.cells.len(),
            "{}: {:?}",
            self.line,
            run.mismatch
        );
        let targets: Vec<usize> = (0..found.len()).filter(|&place| self.is_target(place)).collect();
        assert_eq!(
            (0..found.len()).filter(|&place| found[place] == 1).collect::<Vec<_>>(),
            targets,
            "{}",
            self.line
        );
        targets
    }
}

#[test]
fn cfar_is_right_at_edges_side_by_side_and_at_the_threshold() {
    let mut hard = Cube::new([2, 31, 3, 2, 1], 0, " par=3");
    hard.cells.fill(100);
    let planted = [
        (0, 60_000),
        (30, 65_535),
        (31, 60_000),
        (10, 50_000),
        (11, 50_000),
        (20, 1001),
        (25, 1000),
        (45, 999),
    ];
    planted.into_iter().for_each(|(gate, value)| hard.cells[3 * gate + 1] = value);
    let others = [
        ([1, 1, 1, 1, 0], ""),
        ([3, 7, 5, 11, 2], ""),
        ([2, 23, 1, 3, 0], " par=4"),
        ([2, 20, 6, 7, 3], " par=8"),
    ];
    let cubes: Vec<Cube> =
        [hard].into_iter().chain(others.map(|(sizes, options)| Cube::new(sizes, 3, options))).collect();
    let runs = cosim_all(cubes.iter().map(|cube| cube.cosim().stall(0.2))).unwrap();
    let targets: Vec<_> = cubes.iter().zip(runs).map(|(cube, run)| cube.check(&run.unwrap())).collect();
    assert_eq!(targets[0], [0, 10, 11, 20, 30, 31].map(|gate| 3 * gate + 1));
    assert!(targets.iter().all(|found| !found.is_empty()));
}

#[test]
#[ignore = "a long run, for scripts/bench"]
fn corner_turn_at_the_published_sizes() {
    for size in [[50, 5000], [750, 5000]] {
        let (line, size, design, a) = corner_turn(size, "");
        let run = design.cosim().input("a", &a).run().unwrap();
        transposes(&line, size, &a, &run);
        assert!(run.cycles.unwrap() * BEAT >= 8 * a.len() as u64);
        print_row(&line, &design, &run, a.len() as u64);
    }
}

#[test]
#[ignore = "a long run, for scripts/bench"]
fn cfar_at_the_published_sizes() {
    for sizes in [[16, 64, 24, 5, 4], [16, 9900, 16, 20, 16], [48, 1909, 64, 10, 8], [48, 3500, 128, 10, 8]] {
        let cube = Cube::new(sizes, 30, "");
        let run = cube.cosim().run().unwrap();
        assert!(cube.check(&run).len() >= 28);
        print_row(&cube.line, &cube.design, &run, cube.cells.len() as u64);
    }
}

#[test]
fn a_cube_with_its_axes_swapped_is_refused() {
    let (folder, cube) = (Workspace::new(), "cfar --engine reference --set beams=2");
    folder.json(&format!("sim {cube} --set gates=3 --set dopplers=5 --out detections=cube.npy"));
    folder.json(&format!("sim {cube} --set gates=3 --set dopplers=5 --in cube=cube.npy"));
    let mut swapped =
        folder.millrace(&format!("sim {cube} --set gates=5 --set dopplers=3 --in cube=cube.npy"));
    folder.assert_refuses(&mut swapped, &["cube.npy", "[3, 5]", "[2, 5, 3]"]);
}
