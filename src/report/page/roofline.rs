//! The page's account of how busy the bus and the multipliers are, and which of them sets the pace.

use maud::{Markup, html};

use super::widgets::{short, table, text};
use crate::accel::Accel;
use crate::error::Result;
use crate::ir::ValueId;
use crate::sim::Samples;
use crate::sim::trial::Trial;

/// A larger design takes long to co-simulate.
const MOST_OPERATIONS: usize = 50_000;
/// What is busy for this share of the cycles is the limit.
const SATURATED: f64 = 0.7;
/// The plot's corner, and the pixels for a factor of 2, along each axis. It spans 2^-6 to 2^6 of the ridge.
const RIDGE: [f64; 2] = [300.0, 40.0];
const OCTAVE: [f64; 2] = [40.0, 28.0];
const OCTAVES: f64 = 6.0;

struct Use {
    cycles: u64,
    /// What was done, and the most that can be in a cycle: of bytes, and of products.
    bytes: [u64; 2],
    products: [u64; 2],
}

pub fn section(accel: &Accel, multipliers: usize, samples: &Samples) -> Markup {
    let has_arrays = accel.design.ports.iter().any(|port| port.kind.is_array());
    if !has_arrays && multipliers == 0 {
        return html! { p { "The design has no bus and no multiplier of two variables, so only its schedule limits it." } };
    } else if accel.design.nodes.len() > MOST_OPERATIONS {
        return html! { p.cut { "A design of more than " (MOST_OPERATIONS) " operations is not co-simulated for this page." } };
    }
    match measure(accel, multipliers, samples) {
        Ok(found) => found.account(),
        Err(error) => html! { p { "The cycles could not be counted: " (error.message()) "." } },
    }
}

fn measure(accel: &Accel, multipliers: usize, samples: &Samples) -> Result<Use> {
    let run = samples.feed(accel.cosim().keep(0).on_show(|_| ()))?.run()?;
    let (is_product, mut products) = (accel.products()?, 0);
    if multipliers > 0 {
        let mut count = |id: ValueId, _| products += u64::from(is_product[id]);
        Trial::actual(
            &accel.design,
            &accel.plan,
            &samples.load(&accel.ideal.design)?,
            usize::MAX,
            Some(&mut count),
        );
    }
    let buses = accel.options.buses;
    Ok(Use {
        cycles: run.cycles.unwrap_or(0).max(1),
        bytes: [run.dram_bytes_read + run.dram_bytes_written, buses.count as u64 * u64::from(buses.bits / 8)],
        products: [products, multipliers as u64],
    })
}

impl Use {
    fn share(&self, [done, most]: [u64; 2]) -> f64 {
        done as f64 / (self.cycles * most.max(1)) as f64
    }

    fn account(&self) -> Markup {
        let (bus, multipliers) = (self.share(self.bytes), self.share(self.products));
        let busier = if bus >= multipliers { "the bus" } else { "the multipliers" };
        let row = |name: &str, figures @ [done, most]: [u64; 2]| {
            let each = short(done as f64 / self.cycles as f64);
            [
                text(name),
                text(done),
                text(each),
                text(most),
                text(format!("{:.1}%", 100.0 * self.share(figures))),
            ]
        };
        let rows = [("Bytes on the bus", self.bytes), ("Products", self.products)];
        html! {
            p {
                "One co-simulation, with the default DRAM model, takes " (self.cycles) " cycles. "
                @if bus.max(multipliers) >= SATURATED { "The limit is " strong { (busier) } "." }
                @else { "Neither is the limit, though " (busier) " would be first: see the schedule." }
            }
            (table(["", "In all", "A cycle", "At most", "Use"], rows.into_iter().filter(|it| it.1[0] > 0).map(|it| row(it.0, it.1))))
            @if bus > 0.0 && multipliers > 0.0 { div.scroll tabindex="0" { (plot(bus, multipliers)) } }
        }
    }
}

/// Both axes count from the ridge, where the bus and the multipliers would both be full.
fn plot(bus: f64, multipliers: f64) -> Markup {
    let at = |intensity: f64, rate: f64| {
        let [across, up] = [intensity, rate].map(|octaves| octaves.clamp(-OCTAVES, OCTAVES));
        [(RIDGE[0] + across * OCTAVE[0]).round(), (RIDGE[1] - up * OCTAVE[1]).round()]
    };
    let ([left, bottom], [right, top]) = (at(-OCTAVES, -OCTAVES), at(OCTAVES, 0.0));
    let [x, y] = at((multipliers / bus).log2(), multipliers.log2());
    html! {
        svg.plot viewBox="0 0 560 260" role="img" aria-label="Products a cycle against products a byte" {
            @for octave in [0, 2, 4, 6] {
                @let level = at(0.0, -f64::from(octave))[1];
                path.grid d={ "M" (left) " " (level) "H" (right) } {}
                text x=(left - 8.0) y=(level + 4.0) text-anchor="end" { (short(100.0 / f64::from(1 << octave))) "%" }
            }
            polyline points={ (left) "," (bottom) " " (RIDGE[0]) "," (top) " " (right) "," (top) } {}
            text x=(right) y=(top - 8.0) text-anchor="end" { "all multipliers busy" }
            text x=(left + 60.0) y=(bottom - 70.0) text-anchor="end" { "bus full" }
            text x=(RIDGE[0]) y=(bottom + 30.0) text-anchor="middle" { "products for each byte, on a logarithmic scale" }
            g.own { circle cx=(x) cy=(y) r="6" { title { "this design" } } }
        }
    }
}
