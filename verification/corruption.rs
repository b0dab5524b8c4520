//! Co-simulation fails when the Verilog is wrong.

use millrace::ErrorKind;
use millrace::prelude::*;
use millrace::sim::cosim_all;

use crate::support::gallery::build;
use crate::support::{Workspace, assert_mentions, assert_points_at};

fn offset() -> Accel {
    accel("offset", || {
        let x = stream_in("x", unsigned(8));
        stream_out("y", x.delay(1) + mux(x.eq(3), 77, 0));
    })
    .unwrap()
}

/// The Verilog with every `from` replaced.
fn corrupted(design: &Accel, from: &str, to: &str) -> String {
    let verilog = design.hardware().unwrap().verilog;
    assert_mentions(&verilog, &[from]);
    verilog.replace(from, to)
}

const VALID: &str = "assign y_tvalid = ";
const CORRUPTIONS: [(&str, &str, &str); 9] = [
    ("a wrong constant", "'d77", "'d76"),
    ("no reset", "if (rst)", "if (1'b0)"),
    ("an output that ignores ready", "~y_tready", "1'b0"),
    ("an input that ignores valid", "& x_tvalid", "& 1'b1"),
    ("an input that is never taken", "assign x_tready = ", "assign x_tready = 1'b0 & "),
    ("data that shows only with ready", "assign y_tdata = ", "assign y_tdata = !y_tready ? 0 : "),
    (
        "a valid that falls again",
        VALID,
        "reg t; always @(posedge clk) t <= !rst & !t; assign y_tvalid = t & ",
    ),
    ("an output that never comes", VALID, "assign y_tvalid = 1'b0 & "),
    (
        "an output that never stops",
        VALID,
        "reg t; always @(posedge clk) t <= !rst & y_tvalid; assign y_tvalid = t | ",
    ),
];

#[test]
fn every_corruption_is_a_mismatch() {
    let design = offset();
    for simulator in [Simulator::Verilator, Simulator::Icarus] {
        let run = || design.cosim().simulator(simulator).input("x", 0..100).stall(0.3);
        let wrong = CORRUPTIONS.map(|(_, from, to)| run().verilog(corrupted(&design, from, to)));
        let mut verdicts = cosim_all(wrong.into_iter().chain([run()])).unwrap();
        assert!(verdicts.pop().unwrap().unwrap().mismatch.is_none());
        for ((what, ..), verdict) in CORRUPTIONS.iter().zip(verdicts) {
            let kind = verdict.unwrap().mismatch.map(|error| error.kind());
            assert_eq!(kind, Some(ErrorKind::Mismatch), "{what}, under {simulator:?}");
        }
    }
}

#[test]
fn a_mismatch_is_explained_and_leaves_only_a_waveform() {
    let design = offset();
    for simulator in [Simulator::Verilator, Simulator::Icarus] {
        let workspace = Workspace::new();
        workspace.write("y.csv", "old");
        let run = design.cosim().simulator(simulator).verilog(corrupted(&design, "'d77", "'d76"));
        let run = run.output_file("y", workspace.path("y.csv")).trace(workspace.path("run.vcd"));
        let error = run.input("x", [9, 10, 3, 4]).run().unwrap_err();
        assert_mentions(&error, &["`y` at index 2", "the model gives 87", "the hardware gives 86"]);
        assert_points_at(&error, "stream_out(\"y\"");
        assert_mentions(workspace.read("run.vcd"), &["$enddefinitions", "y_tdata", "1010110 "]);
        assert_eq!(workspace.read("y.csv"), "old");
    }
}

/// A pin, the value that replaces its own, and what the DRAM model must say.
const BUS_CORRUPTIONS: [(&str, &str, &str); 8] = [
    ("m_axi_arburst", "2'd0", "not an incrementing burst"),
    ("m_axi_awsize", "3'd0", "not an incrementing burst"),
    ("m_axi_araddr", "64'd0", "outside every array"),
    ("m_axi_araddr", "64'd4092", "crosses a 4 KB boundary"),
    ("m_axi_wlast", "1'b0", "`wlast` is wrong"),
    ("m_axi_wlast", "1'b1", "`wlast` is wrong"),
    ("m_axi_wstrb", "4'hf", "may not change"),
    ("done", "m_axi_wvalid & m_axi_wready & m_axi_wlast", "`done` rises before"),
];

#[test]
fn the_dram_model_names_each_breach_of_the_protocol() {
    let design = build("dram_copy n=39 bits=8").buses(1, 32).unwrap();
    let runs = BUS_CORRUPTIONS.map(|(pin, value, _)| {
        let assignment = format!("assign {pin} = ");
        design.cosim().verilog(corrupted(&design, &assignment, &format!("{assignment}1'b1 ? {value} : ")))
    });
    for ((pin, value, complaint), verdict) in BUS_CORRUPTIONS.iter().zip(cosim_all(runs).unwrap()) {
        let mismatch = verdict.unwrap().mismatch.unwrap_or_else(|| panic!("{pin} = {value} passes"));
        assert_mentions(mismatch, &[complaint]);
    }
}
