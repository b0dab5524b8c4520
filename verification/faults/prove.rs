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
    // A proof over time knows no rules of the bus, and its buffers are too large for it.
    is_same_logic(hardware, changed)
        || (hardware.interface.buses == 0 && is_same_over_time(hardware, changed))
}

/// Whether both give the same pins and the same next state, from any state.
fn is_same_logic(Hardware { verilog, interface, .. }: &Hardware, changed: &str) -> bool {
    let sets_register = |line: &&str| line.trim_start().starts_with("initial") && !line.contains('[');
    let cut = "memory_map -rom-only; opt_clean -purge; expose -evert t:$mem_v2; expose -evert-dff";
    verilog.lines().filter(sets_register).eq(changed.lines().filter(sets_register))
        && are_equal([verilog, changed].map(String::from), &interface.module, cut)
}

fn is_same_over_time(hardware: &Hardware, changed: &str) -> bool {
    let wrapped = |verilog: &str| [verilog, "`default_nettype wire\n", &wrapper(hardware)].concat();
    are_equal([&hardware.verilog, changed].map(wrapped), "wrapper", "memory_map")
}

/// Whether two modules called `top` have the same outputs, after Yosys's `passes`.
fn are_equal(sources: [String; 2], top: &str, passes: &str) -> bool {
    let (workspace, mut script) = (Workspace::new(), String::new());
    for (name, source) in ["sound", "changed"].into_iter().zip(sources) {
        workspace.write(&format!("{name}.v"), source);
        script += &format!(
            "read_verilog {name}.v; hierarchy -top {top}; proc; flatten; memory_collect; setundef -zero -init; \
             {passes}; rename {top} {name}; design -stash {name}\n"
        );
    }
    script += "design -copy-from sound sound; design -copy-from changed changed; miter -equiv -flatten sound changed miter; \
        hierarchy -top miter; opt_merge; opt_clean; techmap; setundef -zero -undriven -init; dffunmap; aigmap; opt_clean; \
        write_aiger -zinit miter.aig";
    workspace.write("miter.ys", script);
    // The two have other pins where a change leaves a register unused.
    if !workspace.command("yosys", "-q miter.ys").output().unwrap().status.success() {
        return false;
    }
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

#[test]
fn only_a_word_that_no_address_reaches_leaves_the_logic_the_same() {
    let design = accel("odd", || {
        let (i, words) = (stream_in("i", unsigned(3)), table("words", [11, 23, 37, 41, 53, 67, 79, 83]));
        let kept = sram("kept", 8).load(|k| k);
        stream_out("y", words.at(i.max(2)) + kept.at(i));
    });
    let hardware = design.unwrap().hardware().unwrap();
    for (old, expected) in [("'d23;", true), ("'d41;", false)] {
        assert!(hardware.verilog.contains(old), "{}", hardware.verilog);
        assert_eq!(is_same_logic(&hardware, &hardware.verilog.replace(old, "'d1;")), expected, "{old}");
    }
}
