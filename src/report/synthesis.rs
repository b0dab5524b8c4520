//! What synthesis measured, and what was expected of it, as text.

use std::fmt;

use super::table;
use crate::synth::{Estimate, Step, Synthesis};
use crate::target::Target;

impl fmt::Display for Synthesis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (used, held) = (self.area.counts(), self.target.capacity().counts());
        let rows = (0..used.len()).map(|row| {
            let expected = self.estimate.map(|area| area.counts()[row].1.to_string());
            [
                used[row].0.into(),
                used[row].1.to_string(),
                expected.unwrap_or_default(),
                held[row].1.to_string(),
            ]
        });
        writeln!(f, "{}", table([self.target.device(), "used", "estimated", "available"], rows))?;
        if self.estimate.is_some() {
            writeln!(f, "`gen` writes this hardware when it is given `--target {}`", self.target.option())?;
        }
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
        let miss = self
            .clock_mhz
            .filter(|&asked| mhz < asked)
            .map(|asked| format!(", short of the {asked:.0} asked for"));
        writeln!(f, "{mhz:.1} MHz{}, limited by this path:\n", miss.unwrap_or_default())?;
        f.write_str(&table(["ns", "net", "Verilog line", "source"], self.critical_path.iter().map(row)))?;
        if !self.unregistered_pins.is_empty() {
            writeln!(f, "\nnot timed, and not registered: {}", self.unregistered_pins.join(", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.area.counts().map(|(what, count)| format!("{count} {what}"));
        let (option, device) = (self.target.option(), self.target.device());
        write!(f, "estimated with `--target {option}`, on the {device}: {}", counts.join(", "))?;
        self.area.excess(self.target).try_for_each(|lack| write!(f, "\nit does not fit: {lack}"))
    }
}
