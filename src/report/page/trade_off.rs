//! The page's plot of area against error, with this design marked.

use maud::{Markup, html};

use super::widgets::{code, number, short, table, text};
use crate::accel::Accel;
use crate::error::Result;
use crate::explore::{Goal, Point};

const MOST_OPERATIONS: usize = 2000;
/// The left and right, and the bottom and top, of the plot within its picture.
const FRAME: [[f64; 2]; 2] = [[64.0, 544.0], [264.0, 24.0]];
/// About how many parts an axis has.
const PARTS: f64 = 6.0;

pub fn section(accel: &Accel) -> Result<Markup> {
    if accel.ideal.design.nodes.len() > MOST_OPERATIONS {
        return Ok(html! {
            p.cut { "A search of more than " (MOST_OPERATIONS) " operations is slow, so it is left to " (code("explore")) "." }
        });
    }
    let own = accel.point()?;
    let near = own.error_bound.filter(|&bound| bound > 0.0).map(Goal::max_error);
    Ok(match accel.ideal().trade_off(near.as_ref()) {
        Ok(points) => comparison(&own, points),
        Err(error) => html! { p { "No other formats could be chosen: " (error.message()) "." } },
    })
}

fn comparison(own: &Point, mut points: Vec<Point>) -> Markup {
    points.retain(|point| {
        place(point).is_some() && (point.error_bound, point.area) != (own.error_bound, own.area)
    });
    if points.is_empty() {
        return html! { p { "There is nothing to trade: no other formats were found that lose bits and have a bound." } };
    }
    let row = |label: &str, point: &Point| {
        let [logic, flip_flops, dsps, brams] = point.estimate.counts().map(|(_, count)| text(count));
        [text(label), number(point.error_bound), text(point.area), logic, flip_flops, dsps, brams]
    };
    let rows = points.iter().map(|point| row("", point));
    let header = ["", "Error bound", "Area", "Logic cells", "Flip-flops", "DSP blocks", "Block RAMs"];
    html! {
        p { "Each point is this design with its formats chosen for another error. The area weighs every kind of cell." }
        div.scroll tabindex="0" { (plot(own, &points)) }
        details { summary { "The points" } (table(header, [row("this design", own)].into_iter().chain(rows))) }
    }
}

/// The logarithm of the error, and the area.
fn place(point: &Point) -> Option<[f64; 2]> {
    Some([point.error_bound?.log2(), point.area as f64]).filter(|place| place[0].is_finite())
}

fn plot(own: &Point, points: &[Point]) -> Markup {
    let mut places: Vec<[f64; 2]> = points.iter().chain([own]).filter_map(place).collect();
    places.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let errors = Axis::over(places.iter().map(|it| it[0]), FRAME[0]);
    let areas = Axis::over(places.iter().map(|it| it[1]).chain([0.0, own.area as f64]), FRAME[1]);
    let dot = |point: &Point, radius: u32| {
        html! {
            @if let Some([error, area]) = place(point) {
                circle cx=(errors.at(error)) cy=(areas.at(area)) r=(radius) {
                    title { "error " (short(error.exp2())) ", area " (area) }
                }
            }
        }
    };
    let line: String =
        places.iter().map(|&[error, area]| format!("{},{} ", errors.at(error), areas.at(area))).collect();
    let ([[left, right], [bottom, top]], level) = (FRAME, areas.at(own.area as f64));
    html! {
        svg.plot viewBox="0 0 560 310" role="group" aria-label="Area against error" {
            @for tick in errors.ticks() {
                path.grid d={ "M" (errors.at(tick)) " " (top) "V" (bottom) } {}
                text x=(errors.at(tick)) y=(bottom + 20.0) text-anchor="middle" { "2" tspan dy="-5" { (tick) } }
            }
            @for tick in areas.ticks() {
                path.grid d={ "M" (left) " " (areas.at(tick)) "H" (right) } {}
                text x=(left - 8.0) y=(areas.at(tick) + 4.0) text-anchor="end" { (tick) }
            }
            text x=((left + right) / 2.0) y=(bottom + 40.0) text-anchor="middle" { "error bound" }
            text x=(left - 8.0) y=(top - 14.0) text-anchor="end" { "area" }
            polyline points=(line) {}
            @for point in points { (dot(point, 4)) }
            g.own {
                path d={ "M" (left) " " (level) "H" (right) } {}
                (dot(own, 6))
                text x=(right - 4.0) y=(level - 8.0) text-anchor="end" {
                    "this design"
                    @match own.error_bound { None => ", which has no bound", Some(0.0) => ", which is exact", _ => {} }
                }
            }
        }
    }
}

/// A scale from one round number to another.
struct Axis {
    low: f64,
    step: f64,
    parts: u32,
    pixels: [f64; 2],
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let (least, most) =
            values.fold((f64::MAX, f64::MIN), |(least, most), it| (least.min(it), most.max(it)));
        let mut steps = (0..20).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
        let step = steps.find(|step| step * PARTS >= most - least).unwrap_or(most - least);
        let low = (least / step).floor() * step;
        Self { low, step, parts: (((most - low) / step).ceil() as u32).max(1), pixels }
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (0..=self.parts).map(|part| self.low + f64::from(part) * self.step)
    }

    fn at(&self, value: f64) -> f64 {
        let share = (value - self.low) / (self.step * f64::from(self.parts));
        (self.pixels[0] + share * (self.pixels[1] - self.pixels[0])).round()
    }
}
