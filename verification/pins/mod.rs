//! The control pins, under test benches that share nothing with millrace's own.

use millrace::prelude::*;

use crate::support::Workspace;

/// The lines that `bench` prints under Icarus.
fn printed(design: Result<Accel>, bench: &str) -> Vec<String> {
    let workspace = Workspace::new();
    let file = workspace.write_hardware(&design.unwrap());
    workspace.write("bench.sv", bench);
    workspace.tool("iverilog", &format!("-g2012 -o bench bench.sv {file}"));
    let output = workspace.tool("vvp", "-n bench");
    output.lines().filter(|line| !line.contains("$finish")).map(String::from).collect()
}

#[test]
fn each_start_runs_afresh_to_done() {
    let design = accel("squares", || {
        let (n, total) = (arg_in("n", integer(0..=10)), reg("total", 1));
        over(n).each(|i| total.set(total.get() + i * i));
        arg_output("total").typed(unsigned(16)).write(total.get());
    });
    let expected = [(10, 286), (4, 15), (0, 1), (4, 15)]
        .map(|(n, total)| format!("n={n} total={total} done=0 idle=1 fault=0"));
    assert_eq!(printed(design, include_str!("restart.sv")), expected);
}

#[test]
fn an_input_outside_its_range_raises_fault_until_reset() {
    let design = accel("digits", || stream_out("y", stream_in("x", integer(0..=9))));
    let expected = ["9 taken: 0", "15 not valid: 0", "10 taken: 1", "3 taken: 1", "reset: 0"];
    assert_eq!(printed(design, include_str!("fault.sv")), expected);
}

#[test]
fn a_dram_design_runs_again_without_a_reset() {
    let design = accel("running", || {
        let (a, total) = (dram_in_out("a", 5, unsigned(32)), reg("total", 0));
        let block = sram("block", 5).load(a);
        over(5).each(|i| {
            total.set((total.get() + block.at(i)).wrap(unsigned(32)));
            a.write(i, total.get());
        });
    });
    let expected = ["1 2 3 4 5 fault=0", "1 3 6 10 15 fault=0", "1 4 10 20 35 fault=0"];
    assert_eq!(printed(design.and_then(|it| it.buses(1, 32)), include_str!("dram_restart.sv")), expected);
}
