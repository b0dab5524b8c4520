//! What synthesis measured, as text.

use std::fmt;

use super::table;
use crate::synth::{Step, Synthesis};
use crate::target::Target;

impl fmt::Display for Synthesis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.area.counts().into_iter().zip(self.target.capacity().counts());
        let rows = counts.map(|((what, used), (_, held))| [what.into(), used.to_string(), held.to_string()]);
        writeln!(f, "{}", table([self.target.device(), "used", "of"], rows))?;
        let Some(mhz) = self.fmax_mhz else {
            return match self.target {
                Target::Xilinx => writeln!(f, "no clock rate: this family is not placed and routed"),
                _ => writeln!(f, "no clock rate: no path leads from a register to a register"),
            };
        };
        let row = |step: &Step| {
            let [net, source] = [&step.net, &step.source].map(|text| text.clone().unwrap_or_default());
            [format!("{:.2}", step.ns), net, step.verilog_line.to_string(), source]
        };
        writeln!(f, "{mhz:.1} MHz, limited by this path:\n")?;
        f.write_str(&table(["ns", "net", "Verilog line", "source"], self.critical_path.iter().map(row)))?;
        if !self.unregistered_pins.is_empty() {
            writeln!(f, "\nnot timed, and not registered: {}", self.unregistered_pins.join(", "))?;
        }
        Ok(())
    }
}
