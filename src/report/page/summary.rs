//! The page's first section: the area, the ports, and what is known of each output's error.

use maud::{Markup, html};

use super::widgets::{code, number, table, text};
use crate::accel::Accel;
use crate::hardware::Netlist;
use crate::ir::PortKind;
use crate::report::Analysis;

pub fn section(accel: &Accel, analysis: &Analysis, netlist: &Netlist) -> Markup {
    let estimate = &analysis.estimate;
    let latency = netlist.latency.map(|cycles| ("cycles of latency", cycles.into()));
    let figures = estimate
        .area
        .counts()
        .into_iter()
        .chain([("multipliers", analysis.multipliers as u64), ("bits of memory", analysis.memory_bits)]);
    let ports = accel.design.ports.iter().zip(&accel.plan.ports).map(|(port, range)| {
        let [min, max] = [range.min(), range.max()].map(|end| number(end.to_f64()));
        [code(&port.name), text(kind(port.kind)), text(range.format()), min, max]
    });
    html! {
        dl.figures { @for (what, count) in figures.chain(latency) { div { dt { (what) } dd { (count) } } } }
        p.quiet { "The area is an estimate for the " (estimate.target.device()) "." }
        @for lack in estimate.area.excess(estimate.target) { p.warning { "It does not fit: " (lack) "." } }
        (table(["Port", "Kind", "Format", "Min", "Max"], ports))
    }
}

fn kind(kind: PortKind) -> &'static str {
    match kind {
        PortKind::ArgIn => "argument in",
        PortKind::ArgOut => "argument out",
        PortKind::StreamIn => "stream in",
        PortKind::StreamOut => "stream out",
        PortKind::DramIn => "array in",
        PortKind::DramOut => "array out",
        PortKind::DramInOut => "array in and out",
    }
}
