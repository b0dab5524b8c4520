//! The page's picture of the design: its operations and their formats, as SVG.

mod graph;
mod layout;
mod outline;

use maud::{Markup, html};

use self::graph::{Class, Graph, Vertex};
use self::layout::{Layout, Route};
use self::outline::Outline;
use super::widgets::{brief, omission, short_fixed};
use crate::accel::Accel;
use crate::error::Result;

/// A box's width and height, in pixels.
const BOX: [f64; 2] = [136.0, 38.0];
/// The room between the boxes of a layer, and between layers.
const GAP: f64 = 10.0;
const LAYER_GAP: f64 = 34.0;
/// What fits in a box.
const MOST_LETTERS: usize = 17;
/// What fits in the page.
const PAGE_WIDTH: f64 = 1100.0;

pub fn section(accel: &Accel) -> Result<Markup> {
    let trimmed = accel.trimmed()?;
    Ok(drawing(Graph::of(&Outline::of(&trimmed, &accel.choices), &trimmed.design, &accel.plan)))
}

fn drawing(whole: Graph) -> Markup {
    let all = whole.vertices.len();
    let condensed = whole.condensed();
    let merged = condensed.vertices.len();
    let graph = condensed.end();
    if graph.vertices.is_empty() {
        return html! { p { "This design has no operations." } };
    }
    let [across, down] = [0, 1].map(|axis| Picture::of(&graph, axis));
    let picture = if across.size()[0] <= down.size()[0].max(PAGE_WIDTH) { across } else { down };
    html! {
        p {
            "A format such as " code { "s16.15" } " is signed, with 16 bits, of which 15 are fraction bits. "
            "Point at a box for its range and its line. A dashed arrow leads back."
        }
        p {
            span.chip.port { "port" } " " span.chip.store { "register or memory" } " "
            span.chip.lossy { "loses bits" } " " span.chip.exact { "exact" }
        }
        @if merged < all {
            p.cut { "The " (all) " boxes are too many to draw, so those of one kind from one line are merged." }
        }
        (omission(graph.vertices.len(), merged, "merged boxes, which are the last ones"))
        div.scroll tabindex="0" { (picture.svg(&graph)) }
    }
}

struct Picture {
    layout: Layout,
    /// The axis along which data flows: 0 for to the right, and 1 for down.
    axis: usize,
}

impl Picture {
    fn of(graph: &Graph, axis: usize) -> Self {
        Self { layout: Layout::of(graph.vertices.len(), &graph.edges, BOX[1 - axis] + GAP), axis }
    }

    fn point(&self, along: f64, across: f64) -> [f64; 2] {
        if self.axis == 0 { [along, across] } else { [across, along] }.map(f64::round)
    }

    /// How far along a layer starts.
    fn start(&self, layer: usize) -> f64 {
        GAP / 2.0 + layer as f64 * (BOX[self.axis] + LAYER_GAP)
    }

    fn size(&self) -> [f64; 2] {
        self.point(self.start(self.layout.layers) - LAYER_GAP + GAP / 2.0, self.layout.breadth)
    }

    fn svg(&self, graph: &Graph) -> Markup {
        let [width, height] = self.size();
        html! {
            svg.graph viewBox={ "0 0 " (width) " " (height) } style={ "--width:" (width) "px" } role="group" aria-label="The dataflow graph" {
                marker #arrow viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6"
                    orient="auto-start-reverse" { path d="M0 0L8 4L0 8z" {} }
                @for route in &self.layout.routes {
                    path.edge.backward[route.is_backward] d=(self.path(route)) {}
                }
                @for (vertex, spot) in graph.vertices.iter().zip(&self.layout.spots) {
                    @let [x, y] = self.point(self.start(spot.layer) + BOX[self.axis] / 2.0, spot.across);
                    g transform=(format!("translate({x} {y})")) { (labelled_box(vertex)) }
                }
            }
        }
    }

    /// Straight through each layer, and curved between them.
    fn path(&self, route: &Route) -> String {
        // A backward edge keeps clear of a forward one between the same boxes.
        let aside = if route.is_backward { 4.0 } else { 0.0 };
        let hop = |(number, pair): (usize, &[usize])| {
            let [from, to] = [pair[0], pair[1]].map(|spot| self.layout.spots[spot]);
            let corners = [(1.0, from), (0.5, from), (0.5, to), (0.0, to)].map(|(short_by, spot)| {
                let [x, y] = self.point(self.start(to.layer) - short_by * LAYER_GAP, spot.across + aside);
                format!("{x} {y}")
            });
            format!("{}{}C{}", if number == 0 { 'M' } else { 'L' }, corners[0], corners[1..].join(" "))
        };
        route.spots.windows(2).enumerate().map(hop).collect()
    }
}

/// A box around the origin.
fn labelled_box(Vertex { label, class, site, count, range, formats, .. }: &Vertex) -> Markup {
    let class = match class {
        Class::Port => "port",
        Class::Store => "store",
        Class::Lossy => "lossy",
        Class::Exact => "exact",
    };
    let label = if *count > 1 { format!("{count} × {label}") } else { label.clone() };
    let fitted: String = match label.chars().count() > MOST_LETTERS {
        true => label.chars().take(MOST_LETTERS - 1).chain(['…']).collect(),
        false => label.clone(),
    };
    let mut formats = formats.map(brief).to_vec();
    formats.dedup();
    html! {
        title { (label) "\n[" (short_fixed(range.min())) ", " (short_fixed(range.max())) "]\n" (site.to_string()) }
        rect class=(class) x=(-BOX[0] / 2.0) y=(-BOX[1] / 2.0) width=(BOX[0]) height=(BOX[1]) rx="6" {}
        text y="-3" { (fitted) }
        text.quiet y="12" { (formats.join(" to ")) }
    }
}
