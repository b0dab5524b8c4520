//! Yosys puts large stores in block RAM.

use millrace::prelude::*;

use crate::support::Workspace;

/// Synthesises 4096 words of 16 bits for the iCE40, whose block RAMs hold 4096 bits each.
fn assert_block_ram(body: impl FnOnce()) {
    let workspace = Workspace::new();
    let file = workspace.write_hardware(&accel("store", body).unwrap());
    workspace.write(
        "check.ys",
        "synth_ice40\nselect -assert-count 16 t:SB_RAM40_4K\nselect -assert-max 200 t:SB_DFF*",
    );
    workspace.tool("yosys", &format!("-q -s check.ys {file}"));
}

#[test]
fn a_large_sram_is_block_ram() {
    assert_block_ram(|| {
        let memory = sram("memory", 4096);
        memory.write(stream_in("to", unsigned(12)), stream_in("x", signed(16)));
        stream_out("y", memory.at(stream_in("from", unsigned(12))));
    });
}

#[test]
fn a_long_delay_is_block_ram() {
    assert_block_ram(|| stream_out("y", stream_in("x", signed(16)).delay(4000)));
}
