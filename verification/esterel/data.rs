//! Esterel files on the command line, and columns that go by name.

use millrace::prelude::*;
use serde_json::json;

use super::CONTROLLER;
use crate::support::{Workspace, assert_mentions};

const SIM: &str = "sim m.strl --engine reference --in in=in.csv --out out=out.csv";

fn workspace(source: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("m.strl", source);
    workspace
}

/// It copies its inputs, whose names look like faulty numbers or differ only in case.
fn copier() -> Workspace {
    workspace(
        "module Copier: input O1, a, A; output X, Y, Z; loop
         present O1 then emit X end; present a then emit Y end; present A then emit Z end each tick.",
    )
}

#[test]
fn a_header_picks_columns_by_name() {
    let workspace = copier();
    for text in [
        "1,0,0\n0,1,0\n",
        "O1,a,A\n1,0,0\n0,1,0\n",
        "A,o1,a\n0,1,0\n0,0,1\n",
        "\u{feff}A trace\r\n\"a\"; \"A\"; \"O1\"\r\n0;0;1\r\n1;0;0\r\n",
        "# A a O1\n0 0 1\n0 1 0\n",
    ] {
        workspace.write("in.csv", text);
        assert_eq!(workspace.json(SIM)["samples"], 2);
        assert_eq!(workspace.read("out.csv"), "X,Y,Z\n1,0,0\n0,1,0\n", "{text}");
    }
}

#[test]
fn a_faulty_header_is_refused() {
    let workspace = copier();
    for (text, parts) in [
        ("O1,a,B\n1,0,0\n", ["row 1: there is no column `B`", "O1, a, A"]),
        ("O1,a\n1,0\n", ["`A` is missing", "O1, a, A"]),
        ("O1,a,a\n1,0,0\n", ["`a` is given twice", "in.csv"]),
        ("O1,a,A\n1,0\n", ["the header has 3 columns", "row 2 has 2"]),
        ("1\n0\n0\n", ["its rows have 1 values", "`in`"]),
        ("A,a,O1\n0,0,0\n2,0,0\n", ["row 3, column 1", "2 is outside"]),
        ("O1,a,A\n1.5,0,0\n", ["row 2, column 1", "1.5 is outside [0, 1]"]),
        ("O1,a,A\nTrue,False,False\n", ["row 2, column 1", "`True` is not a number"]),
        ("O1,a,A\nyes,no,no\n", ["holds no values", "1 or 0 for true or false"]),
    ] {
        workspace.write("in.csv", text);
        workspace.assert_refuses(&mut workspace.millrace(SIM), &parts);
    }
}

#[test]
fn a_broken_relation_is_the_fault_of_a_whole_row() {
    let workspace = workspace("module M: input A, B, C; relation A # B; halt.");
    workspace.write("in.csv", "A,B,C\n1,0,0\n1,1,0\n");
    workspace
        .assert_refuses(&mut workspace.millrace(SIM), &["in.csv, row 3: the row breaks `relation A # B`"]);
}

#[test]
fn a_plan_fits_only_the_statements_that_it_was_made_for() {
    let program = |delay: &str| format!("module M: input A, B; output O; every {delay} do emit O end.");
    let workspace = workspace(&program("2 A"));
    workspace.json("explore m.strl --max-error 1 -o m.json");
    workspace.write("m.strl", format!("% Lines do not count.\n{}", program("2 A")));
    workspace.json("gen m.strl --plan m.json");
    for delay in ["3 A", "2 B", "2 [not A]"] {
        workspace.write("m.strl", program(delay));
        workspace.assert_refuses(&mut workspace.millrace("gen m.strl --plan m.json"), &["have changed"]);
    }
}

#[test]
fn the_top_module_is_the_one_that_no_other_runs() {
    let workspace = workspace(CONTROLLER);
    let lock = workspace.json("gen m.strl --emit verilog,c");
    assert_eq!((&lock["name"], &lock["ports"][0]["columns"]), (&json!("Lock"), &json!(["Key", "Reset"])));
    assert_mentions(
        workspace.read("hdl_out/Lock/Lock.h"),
        &["void Lock_I_Key(void);", "void Lock_O_Alarm(void);"],
    );
    assert_eq!(workspace.json("cosim m.strl --simulator icarus --samples 200")["matched"], true);
    workspace
        .assert_refuses(&mut workspace.millrace("gen m.strl --set module=Door"), &["`Door`", "Timer, Lock"]);

    let two = "module A: output X; sustain X. module B: output Y; sustain Y.";
    workspace.write("two.strl", two);
    workspace.write("b.strl", two);
    workspace.assert_refuses(&mut workspace.millrace("gen two.strl"), &["--set module=", "A, B"]);
    assert_eq!(workspace.json("gen b.strl")["name"], "B");
    workspace.json("sim two.strl --set module=A --engine reference --samples 2 --out out=out.csv");
    assert_eq!(workspace.read("out.csv"), "X\n1\n1\n");
}

#[test]
fn any_rows_may_name_their_columns() {
    let swap = |names: [&'static str; 2]| {
        accel("swap", || {
            let row = rows_in("x", 2, signed(8)).named(names).read();
            rows_out("y", 2).named(["total", "first"]).write([row[0] + row[1], row[0]]);
        })
    };
    let workspace = Workspace::new();
    workspace.write("x.csv", "right,left\n1,20\n");
    let design = swap(["left", "right"]).unwrap();
    let run = design.sim().engine(Engine::Reference).input_file("x", workspace.path("x.csv"));
    run.output_file("y", workspace.path("y.csv")).run().unwrap();
    assert_eq!(workspace.read("y.csv"), "total,first\n21,20\n");
    assert_mentions(swap(["a", "a"]).unwrap_err(), &["two columns are named `a`"]);
    assert_mentions(swap(["a", "=1+1"]).unwrap_err(), &["cannot name a column"]);
}
