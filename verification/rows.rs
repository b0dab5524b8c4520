//! Streams of rows, and `matvec`.

use millrace::prelude::*;

use crate::support::{Workspace, assert_mentions, assert_points_at};

#[test]
fn matvec_takes_a_row_a_cycle_and_writes_one_a_line() {
    let workspace = Workspace::new();
    workspace.write("w.csv", "1,2,3\n-40,0,127\n");
    workspace.write("x.csv", "1,1,1\n-128,5,127\n0,0,0\n");
    let design = "matvec --set weights=w.csv";
    for engine in
        ["sim", "sim --engine reference", "cosim --stall 0.4", "cosim --interface fixed --simulator icarus"]
    {
        workspace.json(&format!("{engine} {design} --in x=x.csv --out y=y.csv"));
        assert_eq!(workspace.read("y.csv"), "6,87\n263,21249\n0,0\n", "{engine}");
    }
    let latency = workspace.json(&format!("gen {design}"))["latency"].as_u64().unwrap();
    assert_eq!(workspace.json(&format!("cosim {design} --samples 50"))["cycles"], 50 + latency);
    workspace.write("fractions.csv", "1,2\n3,0.1\n");
    workspace
        .assert_refuses(&mut workspace.millrace("gen matvec --set weights=fractions.csv"), &["row 2", "0.1"]);
    workspace.write("x.csv", "1,1\n2,2\n3,3\n");
    workspace.assert_refuses(
        &mut workspace.millrace(&format!("sim {design} --in x=x.csv")),
        &["x.csv", "2 values", "a row of `x`"],
    );
}

#[test]
fn a_row_must_be_whole() {
    let design = accel("pairs", || stream_out("y", sum(row_in("x", 2, signed(8))))).unwrap();
    assert_mentions(
        design.sim().input("x", [1, 2, 3]).run().unwrap_err(),
        &["3 values do not fill rows of 2"],
    );
    let error = accel("pairs", || rows_out("y", 2).write([1, 2, 3])).unwrap_err();
    assert_mentions(&error, &["a row of 3 values is sent to a stream of 2"]);
    assert_points_at(&error, "rows_out");
}
