//! The page's first section: the area, the ports, and what is known of each output's error.

use maud::{Markup, html};

use super::widgets::{code, counted, exact, number, table, text};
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
        [
            code(&port.name),
            text(kind(port.kind)),
            text(range.format()),
            exact(range.min()),
            exact(range.max()),
        ]
    });
    let checks = accel.choices.assumed.len();
    let errors = analysis.outputs.iter().map(|it| {
        let standing = match it.error_bound {
            None => "no bound",
            Some(_) if it.assumed => "proven while the assumed ranges hold",
            Some(_) => "proven",
        };
        [code(&it.name), number(it.error_bound), number(it.error_found), text(standing)]
    });
    html! {
        dl.figures { @for (what, count) in figures.chain(latency) { div { dt { (what) } dd { (count) } } } }
        p.quiet { "The area is an estimate for the " (estimate.target.device()) "." }
        @for lack in estimate.area.excess(estimate.target) { p.warning { "It does not fit: " (lack) "." } }
        div #ports { (table(["Port", "Kind", "Format", "Min", "Max"], ports)) }
        div #errors { (table(["Output", "Error bound", "Error found", "Standing"], errors)) }
        p.quiet { "An error is the distance from the same design with no rounding. The error found was really reached." }
        @if let Some(goal) = &accel.verdict.goal {
            p #goal {
                "The formats were chosen for this goal: " b { (goal) } ". "
                @if accel.verdict.is_measured { span.warning { "It was measured on samples, and is not proven." } }
            }
        }
        @if checks > 0 {
            p.warning #assumed { "Assumed from samples, and checked at run time: " (counted(checks, "range")) "." }
        }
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
