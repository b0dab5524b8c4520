//! The gallery on the ECP5, when it is asked for 150 MHz.

use std::path::Path;

use millrace::prelude::*;

use crate::gallery::{GALLERY, build};
use crate::measure::header;
use crate::{Result, choose};

const MHZ: f64 = 150.0;

/// `chosen` names designs, and the widths of their bus.
pub fn run(_: &Path, chosen: &[&str]) -> Result {
    let [designs, widths] = choose([GALLERY.iter().map(|it| it.name).collect(), vec!["64", "512"]], chosen)?;
    header(&[
        "Design",
        "Bus",
        "Logic",
        "Flip-flops",
        "DSPs",
        "Block RAMs",
        "MHz",
        "Cycles",
        "With no clock",
        "Estimate",
    ]);
    for name in designs {
        let has_bus = build(name).hardware()?.interface.buses > 0;
        for &width in &widths[..if has_bus { widths.len() } else { 1 }] {
            let design = build(name).target(Target::Ecp5).buses(1, width.parse()?)?;
            let cycles = |design: &Accel| design.cosim().run().map(|outcome| outcome.cycles.unwrap_or(0));
            let (unhurried, design) = (cycles(&design)?, design.clock(MHZ)?);
            let found = design.synth()?.run()?;
            let counts = found.area.counts().map(|(_, count)| count.to_string()).join(" | ");
            let (bus, mhz) = (if has_bus { width } else { "" }, found.fmax_mhz.ok_or("no clock rate")?);
            let expected = found.estimate.ok_or("no estimate")?.logic_cells as f64;
            let error = 100.0 * (expected / found.area.logic_cells as f64 - 1.0);
            println!(
                "| `{name}` | {bus} | {counts} | {mhz:.0} | {} | {unhurried} | {error:+.1}% |",
                cycles(&design)?
            );
        }
    }
    Ok(())
}
