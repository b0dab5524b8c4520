//! How near accelerators come to the limits of their multipliers and their bus.

use std::path::Path;

use millrace::prelude::{
    Accel, Num, Tiled, accel, copy, dram_in, dram_out, input, output, over, sram, sum, unsigned,
};
use serde_json::{Value, json};

use crate::Result;
use crate::gallery::build;
use crate::measure::{self, Cost, best, header};

/// The cycles of a dot product of 1024 and a matrix product of 32³, with the data on the chip.
const RECORDED: [(&str, u32, u64, u64); 4] = [
    ("Veriloggen", 8, 162, 4130),
    ("Calyx, pipelined by hand", 1, 1029, 32773),
    ("Calyx, plain loop", 1, 6147, 196_611),
    ("Polyphony", 1, 1028, 38978),
];
const COPIED_WORDS: usize = 1 << 18;
/// Words of 32 bits in a beat of the default bus.
const BEAT_WORDS: usize = 16;

pub fn run(folder: &Path) -> Result {
    header(&["Tool", "Multipliers", "Dot product, 1024", "Matrix product, 32³"]);
    println!("| The limit | 8 | 128 | 4096 |");
    println!("| millrace | 8 | {} | {} |", compute_cycles("dot")?, compute_cycles("gemm")?);
    println!("| Veriloggen | 8 | {} | not run |", veriloggen_cycles(folder)?);
    for (peer, multipliers, dot, gemm) in RECORDED {
        println!("| {peer} (recorded, not run) | {multipliers} | {dot} | {gemm} |");
    }

    println!();
    header(&["Design", "Limited by", "Least cycles", "Cycles", "Use"]);
    for (line, products) in [("dot n=65536 par=8", 1 << 16), ("gemm m=128 n=128 k=128 par=16", 1 << 21)] {
        let design = build(line);
        let multipliers = design.analyze()?.multipliers;
        print_use(
            &format!("`{line}`"),
            &format!("{multipliers} multipliers"),
            products / multipliers,
            &design,
        )?;
    }
    let (line, beats) = (format!("dram_copy n={COPIED_WORDS}"), 2 * COPIED_WORDS / BEAT_WORDS);
    print_use(&format!("`{line}`"), "the bus", beats, &build(&line))?;
    print_use("The same, from word 3 to word 9", "the bus", beats, &unaligned_copy()?)?;

    println!();
    header(&["Window", "Lanes", "Reads a cycle", "Generation, CPU s"]);
    for (side, lanes) in [(8, 1), (3, 64), (5, 64)] {
        let cost = best(|| Cost::of(&mut measure::job("window", &[&side.to_string(), &lanes.to_string()])?))?;
        println!("| {side}×{side} | {lanes} | {} | {:.2} |", side * side * lanes, cost.cpu_seconds);
    }
    Ok(())
}

fn compute_cycles(line: &str) -> Result<u64> {
    let loops = build(line).cosim().run()?.controllers;
    Ok(loops.iter().find(|it| it.name == "compute").ok_or("there is no `compute` loop")?.cycles)
}

fn veriloggen_cycles(folder: &Path) -> Result<f64> {
    Ok(Cost::of(measure::python("veriloggen_dot.py").current_dir(folder))?
        .figure("cycles")
        .ok_or("Veriloggen gave no cycles")?)
}

fn print_use(label: &str, resource: &str, least: usize, design: &Accel) -> Result {
    let cycles = design.cosim().keep(0).run()?.cycles.ok_or("no cycles were counted")?;
    println!("| {label} | {resource} | {least} | {cycles} | {:.1}% |", 100.0 * least as f64 / cycles as f64);
    Ok(())
}

fn unaligned_copy() -> millrace::Result<Accel> {
    accel("unaligned_copy", || {
        let size = COPIED_WORDS + BEAT_WORDS;
        let (a, b) = (dram_in("a", size, unsigned(32)), dram_out("b", size));
        copy(&a.tile(3..3 + COPIED_WORDS), &b.tile(9..9 + COPIED_WORDS));
    })
}

/// Generates a design whose lanes each weigh a square window of one SRAM.
pub fn window_job(arguments: &[&str]) -> Result<Value> {
    let [side, lanes] = arguments else { return Err("give a side and a number of lanes".into()) };
    let (side, lanes): (usize, usize) = (side.parse()?, lanes.parse()?);
    let design = accel("window", || {
        let (image, y) = (sram("image", [64, 256]).load(input("x", unsigned(8))), output("y"));
        let weigh =
            |r: Num, c: Num| sum((0..side * side).map(|k| image.at((r + k / side, c + k % side)) * (k + 1)));
        over(65 - side)
            .each(|r| y.write(over(257 - side).par(lanes).reduce(0, |c| weigh(r, c), |a, b| a.max(b))));
    })?;
    Ok(json!({ "verilog_bytes": design.hardware()?.verilog.len() }))
}
