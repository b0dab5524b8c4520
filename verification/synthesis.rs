//! Synthesis on each target, with the real tools, on designs small enough to be quick.

use millrace::prelude::*;
use millrace::synth::Synth;

use crate::support::{Workspace, assert_mentions, gallery, random};

const TARGETS: [Target; 3] = [Target::Ecp5, Target::Ice40, Target::Xilinx];
const COUNTER: &str =
    "module counter(input clk, output reg [11:0] y); always @(posedge clk) y <= y + 1; endmodule";
const PRODUCT: &str = "module product(input [7:0] a, b, output [15:0] y); assign y = a * b; endmodule";

/// Synthesises 4096 words of 16 bits for the iCE40, whose block RAMs hold 4096 bits each.
fn assert_block_ram(body: impl FnOnce()) {
    let area = accel("store", body).unwrap().target(Target::Ice40).synth().unwrap().area().unwrap();
    assert!(area.brams == 16 && area.flip_flops <= 200, "{area:?}");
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

#[test]
fn foreign_verilog_is_measured_on_every_target() -> Result<()> {
    for target in TARGETS {
        let measured = Synth::verilog(COUNTER, "counter", target, Dsp::Auto).run()?;
        assert_eq!((measured.area.flip_flops, measured.area.dsps, measured.area.brams), (12, 0, 0));
        assert!((1..30).contains(&measured.area.logic_cells), "{measured}");
        assert_eq!(measured.fmax_mhz.is_some_and(|mhz| mhz > 100.0), target != Target::Xilinx, "{measured}");
    }
    Ok(())
}

#[test]
fn a_product_takes_a_block_unless_told_not_to_and_logic_alone_has_no_clock_rate() -> Result<()> {
    for (dsp, blocks) in [(Dsp::Auto, 1), (Dsp::None, 0)] {
        let measured = Synth::verilog(PRODUCT, "product", Target::Ecp5, dsp).run()?;
        assert_eq!((measured.area.dsps, measured.fmax_mhz), (blocks, None));
        assert_eq!(measured.unregistered_pins, ["a", "b", "y"]);
    }
    Ok(())
}

#[test]
fn the_slowest_path_leads_to_the_line_that_makes_it() -> Result<()> {
    for target in [Target::Ecp5, Target::Ice40] {
        let mut line = 0;
        let design = accel("a b; exec -- touch $x", || {
            let total = reg("total; \"é\"", 0);
            line = line!() + 1;
            total.set((total.get() + stream_in("x y", unsigned(4))).wrap(unsigned(64)));
            stream_out("y", total.get());
        })?;
        let measured = design.target(target).synth()?.run()?;
        let (path, source) = (&measured.critical_path, format!("{}:{line}", file!()));
        assert!(path.iter().any(|step| step.source.as_ref() == Some(&source)), "{measured}");
        assert!(path.is_sorted_by(|a, b| a.ns <= b.ns), "{measured}");
        let period = 1e3 / measured.fmax_mhz.unwrap();
        assert!((path.last().unwrap().ns - period).abs() < 0.01, "{measured}");
    }
    Ok(())
}

#[test]
fn an_ice40_design_may_have_more_pins_than_its_package() -> Result<()> {
    let wide = "module wide(input clk, input [299:0] x, output reg [299:0] y);
        always @(posedge clk) y <= x ^ (y << 1); endmodule";
    let measured = Synth::verilog(wide, "wide", Target::Ice40, Dsp::None).run()?;
    assert!(measured.area.flip_flops == 300 && measured.fmax_mhz.is_some(), "{measured}");
    assert_eq!(measured.unregistered_pins, ["x"]);
    Ok(())
}

#[test]
fn a_design_that_does_not_fit_is_told_what_it_lacks() -> Result<()> {
    let design = accel("store", || stream_out("y", stream_in("x", signed(16)).delay(16_000)))?;
    let error = design.target(Target::Ice40).synth()?.run().unwrap_err();
    assert_mentions(error, &["does not fit the iCE40HX8K", "block RAMs, and the device has 32"]);
    Ok(())
}

#[test]
fn a_design_with_no_target_is_measured_as_for_the_ecp5() -> Result<()> {
    let (plain, aimed) = (gallery::build("fir"), gallery::build("fir").target(Target::Ecp5));
    assert_eq!(plain.analyze()?.estimate.area, aimed.estimate()?.area);
    assert!(plain.estimate()?.area.dsps > 0);
    Ok(())
}

#[test]
fn the_estimate_is_near_synthesis_on_every_target() -> Result<()> {
    for target in TARGETS {
        let design = accel("blend", || {
            let [a, b, c] = ["a", "b", "c"].map(|name| stream_in(name, signed(20)));
            let mixed = mux(a.lt(c), a * 5 - b.delay(2), b * 9 + c);
            stream_out("y", (mixed + c.delay(1) * 3).saturate(-3_000_000..=3_000_000));
        })?;
        let design = design.target(target).dsp(Dsp::None);
        let (expected, found) = (design.estimate()?.area.counts(), design.synth()?.area()?.counts());
        for ((what, expected), (_, found)) in expected.into_iter().zip(found) {
            assert!(expected.abs_diff(found) * 5 <= found, "{target:?}: {expected} {what}, not {found}");
        }
    }
    Ok(())
}

#[test]
fn an_operation_costs_about_what_it_adds_to_a_design() -> Result<()> {
    let words: Vec<i64> = random(64, 0..=0xffff, 1);
    let inputs = |bits| ["a", "b"].map(|name| stream_in(name, signed(bits)));
    for target in TARGETS {
        let check = |alone: millrace::Area, body: &dyn Fn() -> Num| -> Result<()> {
            let design = accel("one", || stream_out("y", body()))?.target(target).dsp(Dsp::None);
            let whole = design.interface(Flow::Fixed).clock(10.0)?.estimate()?.area;
            // On the iCE40, the design's registers take cells too.
            let spare = if target == Target::Ice40 { whole.flip_flops } else { 0 };
            let range = (whole.logic_cells * 3 / 4).saturating_sub(spare)..=whole.logic_cells * 5 / 4;
            assert!(range.contains(&alone.logic_cells), "{target:?}: {alone:?} in {whole:?}");
            Ok(())
        };
        check(target.adder_area(40), &|| sum(inputs(40)))?;
        check(target.multiplier_area([16, 16], Dsp::None), &|| {
            inputs(16).into_iter().reduce(|a, b| a * b).unwrap()
        })?;
        check(target.table_area(64, 16), &|| table("words", &words).at(stream_in("i", unsigned(6))))?;
    }
    assert_eq!(Target::Ecp5.multiplier_area([32, 18], Dsp::Auto).dsps, 2);
    Ok(())
}

#[test]
fn constant_repeated_and_unused_bits_cost_no_flip_flops() -> Result<()> {
    let flip_flops = |body: fn(Num) -> Num| {
        let design = accel("bits", || stream_out("y", body(stream_in("x", signed(8)))))?;
        design.interface(Flow::Fixed).estimate().map(|estimate| estimate.area.flip_flops)
    };
    let plain = flip_flops(|x| x.delay(3))?;
    assert!(plain >= 3 * 8);
    assert_eq!(flip_flops(|x| (x * 16).round(0).wrap(signed(30)).delay(3))?, plain);
    assert_eq!(flip_flops(|x| x.delay(3).wrap(unsigned(4)))?, flip_flops(|x| x.wrap(unsigned(4)).delay(3))?);
    Ok(())
}

#[test]
fn faulty_verilog_and_names_are_errors() {
    let error = |verilog, top| Synth::verilog(verilog, top, Target::Ice40, Dsp::None).area().unwrap_err();
    assert_mentions(error(COUNTER, "counter; log x"), &["cannot be the name of the top module"]);
    assert_mentions(error(COUNTER, "absent"), &["failed", "absent"]);
    assert_mentions(error("module (", "counter"), &["failed", "syntax error"]);
}

#[test]
fn the_command_prints_its_keys_and_seeds_share_one_synthesis() {
    let workspace = Workspace::new();
    let cache = workspace.path("a cache; of 'odd' name");
    let measure = |line: &str| {
        let output = workspace.millrace(line).env("MILLRACE_CACHE", &cache).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()
    };
    let first = measure("synth cic --set stages=1 --json");
    assert_eq!(first, measure("synth cic --set stages=1 --json --target ecp5 --seed 1"));
    assert_eq!(first["logic_cells"], measure("synth cic --set stages=1 --json --seed 2")["logic_cells"]);
    for key in ["logic_cells", "flip_flops", "dsps", "brams", "fmax_mhz"] {
        assert!(first[key].is_number(), "{key} in {first}");
    }
    let entries = |kind: &str| {
        let builds = std::fs::read_dir(cache.join("millrace-builds")).unwrap();
        builds.filter(|entry| entry.as_ref().unwrap().file_name().to_string_lossy().starts_with(kind)).count()
    };
    // nextpnr packs once, and routes once for each seed.
    assert_eq!((entries("yosys"), entries("nextpnr")), (1, 3));
}

#[test]
fn a_tool_that_outlasts_its_limit_is_ended() {
    let workspace = Workspace::new();
    let cache = tempfile::tempdir().unwrap();
    let mut command = workspace.millrace("synth fir --time-limit 0");
    workspace
        .assert_refuses(command.env("MILLRACE_CACHE", cache.path()), &["did not finish", "--time-limit"]);
}

#[test]
fn a_missing_tool_is_named() {
    let workspace = Workspace::new();
    for (target, tool) in [("ecp5", "`nextpnr-ecp5`"), ("ice40", "`nextpnr-ice40`"), ("xilinx", "`yosys`")] {
        let mut command = workspace.millrace(&format!("synth quantize --target {target}"));
        command.env("PATH", "").env("MILLRACE_TOOLS", workspace.path("empty"));
        workspace.assert_refuses(&mut command, &[tool, "scripts/setup synthesis"]);
    }
}
