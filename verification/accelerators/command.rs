//! Accelerators through the command line.

use std::fs::File;
use std::io::BufReader;

use serde_json::Value;

use super::plain;
use crate::support::{Workspace, random};

#[test]
fn sobel_goes_from_png_to_png() {
    let (workspace, image) = (Workspace::new(), random(7 * 11, 0..=60, 1));
    let bytes = |pixels: &[i64]| pixels.iter().map(|&it| it as u8).collect::<Vec<_>>();
    let encoder = png::Encoder::new(File::create(workspace.path("in.png")).unwrap(), 11, 7);
    encoder.write_header().unwrap().write_image_data(&bytes(&image)).unwrap();
    for engine in ["sim", "cosim"] {
        workspace.json(&format!(
            "{engine} sobel --set rows=7 --set cols=11 --in image=in.png --out edges={engine}.png"
        ));
        let file = BufReader::new(File::open(workspace.path(&format!("{engine}.png"))).unwrap());
        let mut edges = vec![0; 5 * 9];
        let frame = png::Decoder::new(file).read_info().unwrap().next_frame(&mut edges).unwrap();
        assert_eq!((frame.height, frame.width, edges), (5, 9, bytes(&plain::sobel(&image, 11))));
    }
}

#[test]
fn an_array_of_the_wrong_size_or_shape_is_refused() {
    let workspace = Workspace::new();
    let faults = [
        ("1,2,3\n", "ends after 3"),
        ("1,2,3\n4,5,6\n7,8,9\n", "too many"),
        ("1,2\n3,4\n5,6\n", "rows have 2"),
    ];
    for (text, complaint) in faults {
        workspace.write("a.csv", text);
        for engine in ["sim", "cosim"] {
            let line = format!("{engine} gemm --set m=2 --set n=1 --set k=3 --in a=a.csv --out c=c.csv");
            workspace.assert_refuses(&mut workspace.millrace(&line), &["`a`", complaint]);
        }
    }
}

#[test]
fn dot_and_gemm_report_their_multipliers_and_compute_cycles() {
    let workspace = Workspace::new();
    for (design, multipliers, cycles) in
        [("dot", 8, 128..=140), ("gemm --set par=4 --set m=4", 4, 1024..=1060)]
    {
        assert_eq!(workspace.json(&format!("analyze {design}"))["multipliers"], multipliers);
        let report = workspace.json(&format!("cosim {design}"));
        let is_compute = |it: &&Value| it["name"] == "compute";
        let compute = report["controllers"].as_array().unwrap().iter().find(is_compute).unwrap();
        assert!(compute["ii"] == 1 && cycles.contains(&compute["cycles"].as_u64().unwrap()), "{compute}");
    }
}
