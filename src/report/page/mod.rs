//! Takes an accelerator, and gives one HTML page about it.
//!
//! The page has no script and fetches nothing, and the same design gives the same bytes. Every list and
//! picture has a limit, so that its size does not grow with the design's. All text goes through `maud`,
//! which escapes it.

mod dataflow;
mod memories;
mod ranges;
mod roofline;
mod schedule;
mod shares;
mod summary;
mod trade_off;
mod widgets;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::accel::Accel;
use crate::data::Staged;
use crate::error::Result;
use crate::sim::Samples;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A report on a design, for a browser.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// The whole document.
    pub html: String,
}

impl Page {
    /// Writes the page. The file changes in one step, or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        Staged::with_bytes(path.as_ref(), self.html.as_bytes())?.commit()
    }
}

impl Accel {
    /// A page of the design's formats, errors, area, schedule and memories.
    pub fn report(&self) -> Result<Page> {
        self.report_on(&Samples::default())
    }

    /// The same, with the histograms and the found errors of these samples.
    pub fn report_on(&self, samples: &Samples) -> Result<Page> {
        let analysis = self.analyze_on(samples)?;
        let netlist = &self.circuit(self.options_on_device())?.netlist;
        let sections = [
            ("summary", "Summary", summary::section(self, &analysis, netlist)),
            ("dataflow", "Dataflow", dataflow::section(self)?),
            ("shares", "Error", shares::section(&analysis.outputs)),
            ("ranges", "Ranges", ranges::section(&analysis)),
            ("trade-off", "Trade-off", trade_off::section(self)?),
            ("roofline", "Roofline", roofline::section(self, analysis.multipliers, samples)),
            ("schedule", "Schedule", schedule::section(&analysis.loops, &netlist.timetables)),
            ("memories", "Memories", memories::section(netlist, &analysis.estimate)),
        ];
        Ok(Page { html: document(self.name(), &sections).into_string() })
    }
}

/// Each section has an anchor, a heading and a body.
fn document(name: &str, sections: &[(&str, &str, Markup)]) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (name) " · millrace" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    p.quiet { "millrace " (env!("CARGO_PKG_VERSION")) }
                    h1 { (name) }
                    nav { @for (anchor, heading, _) in sections { a href={ "#" (anchor) } { (heading) } } }
                }
                main {
                    @for (anchor, heading, body) in sections { section id=(anchor) { h2 { (heading) } (body) } }
                }
            }
        }
    }
}
