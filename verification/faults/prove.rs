//! Proves with Yosys and ABC that a change to the Verilog is no fault: that from a reset on, under any inputs, every
//! pin does in every cycle what it did before. Data counts while its valid is high, and all state starts at 0.

use millrace::Hardware;
use millrace::prelude::*;

use crate::support::Workspace;

const SECONDS: u32 = 20;

/// The valid of a pin that is part of an AXI channel's payload.
fn valid_of(pin: &str) -> Option<String> {
    let (port, signal) = pin.rsplit_once('_')?;
    let channel = ["t", "ar", "aw", "w"].into_iter().find(|it| signal.starts_with(it))?;
    (!signal.ends_with("valid") && !signal.ends_with("ready")).then(|| format!("{port}_{channel}valid"))
}

/// A module whose output rises when the modules `sound` and `changed` differ.
fn miter(Hardware { interface, .. }: &Hardware) -> String {
    let (mut inputs, mut wires, mut differences) = (String::new(), String::new(), String::from("1'b0"));
    let mut connections = [(); 2].map(|()| String::from(".clk(clk)"));
    for pin in &interface.pins {
        let (name, top, is_input) = (&pin.name, pin.bits - 1, pin.direction == "input");
        for (list, side) in connections.iter_mut().zip(["sound", "changed"]) {
            *list += &match name.as_str() {
                "rst" => ", .rst(rst | !begun)".into(),
                _ if is_input => format!(", .{name}({name})"),
                _ => format!(", .{name}({side}_{name})"),
            };
        }
        if is_input {
            inputs += &format!("input [{top}:0] {name}, ");
            continue;
        }
        let valid = valid_of(name).filter(|valid| interface.pins.iter().any(|pin| pin.name == *valid));
        let counts = valid.map_or("1'b1".into(), |valid| format!("sound_{valid}"));
        wires += &format!("wire [{top}:0] sound_{name}, changed_{name};\n");
        differences += &format!(" | {counts} & (sound_{name} != changed_{name})");
    }
    let [sound, changed] = connections;
    format!(
        "module miter (input clk, {inputs}output differs);\nreg begun;\nalways @(posedge clk) begun <= 1;\n\
         {wires}sound a ({sound});\nchanged b ({changed});\nassign differs = begun & ({differences});\nendmodule\n"
    )
}

/// `false` also if no proof is found in time.
pub fn is_harmless(hardware: &Hardware, changed: &str) -> bool {
    let (workspace, module) = (Workspace::new(), &hardware.interface.module);
    workspace.write("sound.v", &hardware.verilog);
    workspace.write("changed.v", changed);
    workspace.write("miter.v", miter(hardware));
    let read = |name: &str| format!("read_verilog {name}.v; rename {module} {name}");
    let flatten = "read_verilog miter.v; hierarchy -top miter; proc; flatten; memory_collect; memory_map; \
        setundef -zero -undriven -init; opt_clean; techmap; setundef -zero -init; dffunmap; aigmap; opt_clean";
    workspace.write(
        "miter.ys",
        format!("{}; {}; {flatten}; write_aiger -zinit miter.aig", read("sound"), read("changed")),
    );
    workspace.tool("yosys", "-q miter.ys");
    workspace.write("prove.abc", format!("read miter.aig; strash; scleanup; scorr -F 2; pdr -T {SECONDS}"));
    workspace.tool("yosys-abc", "-f prove.abc").contains("Property proved")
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
