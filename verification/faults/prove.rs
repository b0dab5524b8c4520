//! Proves with Yosys and ABC that a change to the Verilog is no fault: that from a reset on, under any inputs, every
//! pin does in every cycle what it did before. Data counts while its valid is high, and all state starts at 0.

use millrace::Hardware;
use millrace::prelude::*;

use crate::support::Workspace;

const SECONDS: u32 = 10;

/// The valid of a pin that is part of an AXI channel's payload.
fn valid_of(pin: &str) -> Option<String> {
    let (port, signal) = pin.rsplit_once('_')?;
    let channel = ["t", "ar", "aw", "w"].into_iter().find(|it| signal.starts_with(it))?;
    (!signal.ends_with("valid") && !signal.ends_with("ready")).then(|| format!("{port}_{channel}valid"))
}

/// A module around the design that resets it first, and shows only what counts.
fn wrapper(Hardware { interface, .. }: &Hardware) -> String {
    let (mut ports, mut body, mut connections) = (String::new(), String::new(), String::new());
    for pin in &interface.pins {
        let (name, top, is_input) = (&pin.name, pin.bits - 1, pin.direction == "input");
        ports += &format!(", {} [{top}:0] {name}", pin.direction);
        connections += &match name.as_str() {
            "rst" => ", .rst(rst | !begun)".into(),
            _ if is_input => format!(", .{name}({name})"),
            _ => format!(", .{name}(raw_{name})"),
        };
        if !is_input {
            let valid = valid_of(name).filter(|valid| interface.pins.iter().any(|pin| pin.name == *valid));
            let counts = valid.unwrap_or("begun".into());
            body += &format!("wire [{top}:0] raw_{name};\nassign {name} = {counts} ? raw_{name} : 0;\n");
        }
    }
    format!(
        "module wrapper (input clk{ports});\nreg begun;\nalways @(posedge clk) begun <= 1;\n\
         {body}{} inside (.clk(clk){connections});\nendmodule\n",
        interface.module
    )
}

/// `false` also if no proof is found in time.
pub fn is_harmless(hardware: &Hardware, changed: &str) -> bool {
    let (workspace, mut script) = (Workspace::new(), String::new());
    for (name, verilog) in [("sound", hardware.verilog.as_str()), ("changed", changed)] {
        workspace
            .write(&format!("{name}.v"), [verilog, "`default_nettype wire\n", &wrapper(hardware)].concat());
        script += &format!(
            "read_verilog {name}.v; hierarchy -top wrapper; proc; flatten; memory_collect; setundef -zero -init; \
             memory_map; rename wrapper {name}; design -stash {name}\n"
        );
    }
    script += "design -copy-from sound sound; design -copy-from changed changed; miter -equiv -flatten sound changed miter; \
        hierarchy -top miter; opt_clean; techmap; setundef -zero -undriven -init; dffunmap; aigmap; opt_clean; \
        write_aiger -zinit miter.aig";
    workspace.write("miter.ys", script);
    workspace.tool("yosys", "-q miter.ys");
    workspace.write("prove.abc", "read miter.aig; strash; scleanup; lcorr; dc2; &get; &scorr; &put; pdr -t");
    let proof =
        workspace.command("prlimit", &format!("--cpu={SECONDS} yosys-abc -f prove.abc")).output().unwrap();
    String::from_utf8_lossy(&proof.stdout).contains("Property proved")
}

#[test]
fn only_a_change_that_no_pin_shows_is_proven_harmless() {
    let design = accel("next", || stream_out("y", stream_in("x", unsigned(4)) + 1)).unwrap();
    let hardware = design.hardware().unwrap();
    for (old, new, expected) in [("y_out <= 5'd0", "y_out <= 5'd9", true), (" + ", " - ", false)] {
        assert!(hardware.verilog.contains(old), "{}", hardware.verilog);
        assert_eq!(is_harmless(&hardware, &hardware.verilog.replace(old, new)), expected, "{new}");
    }
}
