//! The JSON keys that outside scripts rely on.

use serde_json::{Value, json};

use crate::support::Workspace;

#[track_caller]
fn assert_keys(object: &Value, keys: &str) {
    for key in keys.split(' ') {
        assert!(object.get(key).is_some(), "`{key}` is not in {object:#}");
    }
}

#[test]
fn list_and_gen() {
    let workspace = Workspace::new();
    assert_keys(&workspace.json("list")["designs"][0], "name about parameters inputs outputs");
    let mut report = workspace.json("gen fir -o out");
    assert_keys(&report, "module free_running latency ports pins");
    let files = report.as_object_mut().unwrap().remove("files");
    assert_eq!(files, Some(json!(["out/fir.v", "out/fir.json"])));
    assert_eq!(report, serde_json::from_str::<Value>(&workspace.read("out/fir.json")).unwrap());
}

#[test]
fn sim_counts_samples_and_rounded_inputs() {
    let workspace = Workspace::new();
    workspace.write("x.csv", "0.1\n0.5\n0.3\n");
    let report = workspace.json("sim fir --in x=x.csv");
    assert!(report["seconds"].is_number());
    assert_eq!((&report["samples"], &report["inputs_rounded"]), (&json!(3), &json!({ "x": 2 })));
}

#[test]
fn cosim_counts_cycles_by_the_declared_latency() {
    let workspace = Workspace::new();
    let report = workspace.json("cosim fir --samples 50");
    assert_keys(&report, "matched values_compared seconds dram_bytes_read dram_bytes_written");
    assert_keys(&report["controllers"][0], "name cycles iterations ii");
    assert_eq!(report["cycles"], 50 + workspace.json("gen fir")["latency"].as_u64().unwrap());
}

#[test]
fn analyze_gives_exact_ranges() {
    let report = Workspace::new().json("analyze quantize");
    assert_keys(&report, "multipliers memory_bits");
    assert_keys(&report["estimate"], "target logic_cells flip_flops dsps brams");
    for signal in [&report["outputs"][0], &report["signals"][0]] {
        assert_keys(signal, "name min max error_bound error_found format");
    }
    let y = &report["outputs"][0];
    assert_eq!((y["min"].as_f64(), y["max"].as_f64()), (Some(-8.0), Some(7.9375)));
    assert_eq!(y["format"], json!({ "signed": true, "bits": 8, "frac": 4 }));
}
