//! The HPEC Challenge's radar kernels against independent doubles. The published sizes are for `scripts/bench`.

mod filters;
mod memory_bound;
mod qr;
mod radar;

use millrace::prelude::*;
use millrace::sim::Outcome;

/// The bytes in a beat of the default bus.
const BEAT: u64 = 64;

/// Prints a row of the table in `docs/radar.md`. `work` is the real products, or else the cells, that the kernel needs.
fn print_row(line: &str, design: &Accel, run: &Outcome, work: u64) {
    let (analysis, cycles) = (design.analyze_on(&Samples::default().count(1)).unwrap(), run.cycles.unwrap());
    let bus_use = (run.dram_bytes_read + run.dram_bytes_written) as f64 / (BEAT * cycles) as f64;
    println!(
        "| `{line}` | {cycles} | {:.1} | {:.1}% | {} | {} |",
        work as f64 / cycles as f64,
        100.0 * bus_use,
        analysis.multipliers,
        analysis.memory_bits.div_ceil(8000),
    );
}
