//! Committed output is current. `UPDATE_SNAPSHOTS=1` rewrites it.

mod design;

use std::fs;
use std::path::Path;

use millrace::Stage;

use crate::support::{Workspace, assert_same, gallery::GALLERY};

fn assert_current(path: &str, text: &str) {
    if std::env::var("UPDATE_SNAPSHOTS").is_ok_and(|value| value == "1") {
        fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let kept = fs::read_to_string(path).unwrap_or_default();
    let [new, old] = [text, &kept].map(|text| text.split('\n').collect::<Vec<_>>());
    assert_same(&new, &old, &format!("{path} is stale; `UPDATE_SNAPSHOTS=1 cargo test` rewrites it"));
}

/// The path and the text of each file of a gallery design, from a process of its own.
fn generated(design: &str) -> [(String, String); 2] {
    let workspace = Workspace::new();
    workspace.json(&format!("gen {design}"));
    let paths = ["v", "json"].map(|extension| format!("hdl_out/{design}/{design}.{extension}"));
    paths.map(|path| (path.clone(), workspace.read(&path)))
}

#[test]
fn generated_hardware_is_current() {
    for (path, text) in ["fir", "table", "quantize"].into_iter().flat_map(generated) {
        assert_current(&path, &text);
    }
}

#[test]
fn stages_are_current() {
    let design = design::smooth().unwrap();
    for (name, stage) in [("ir", Stage::Ir), ("plan", Stage::Plan), ("program", Stage::Program)] {
        assert_current(&format!("verification/snapshots/smooth.{name}"), &design.text(stage).unwrap());
    }
}

#[test]
fn generation_is_deterministic() {
    for design in GALLERY {
        assert_eq!(generated(design.name), generated(design.name));
    }
    let verilog = || design::smooth().unwrap().hardware().unwrap().verilog;
    assert_eq!(verilog(), verilog());
}
