//! The page's histograms: the values that a signal took, within its range, within its format.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::widgets::{brief, code, exact, omission};
use crate::fixed::Fixed;
use crate::report::{Analysis, Signal};

const MOST_SIGNALS: usize = 24;
/// Each picture's own coordinates run from 0 to this, both ways.
const SIDE: f64 = 100.0;

pub fn section(Analysis { outputs, signals, .. }: &Analysis) -> Markup {
    let mut varying: Vec<_> = outputs.iter().chain(signals).filter(|it| it.min != it.max).collect();
    let (all, mut seen) = (varying.len(), BTreeSet::new());
    // Of the unnamed values, one of each kind from each line stands for the rest.
    varying.retain(|it| it.is_named || seen.insert((&it.source, it.name.split('#').next())));
    varying.sort_by_key(|it| (it.histogram.is_empty(), !it.is_named, !it.assumed));
    varying.truncate(MOST_SIGNALS);
    html! {
        p {
            "Each frame spans all that a format can hold. The band is the value's range: "
            span.chip.proven { "proven" } " or " span.chip.assumed { "assumed" } ". "
            "The bars count the values that the samples gave."
        }
        div.cards { @for signal in &varying { (card(signal)) } }
        (omission(varying.len(), all, "values, with the named ones first"))
    }
}

fn card(Signal { name, min, max, format, histogram, assumed, source, .. }: &Signal) -> Markup {
    let held = format.range();
    let place = |value: &Fixed| SIDE * (value - held.min()).shifted(-format.top()).to_f64();
    let (left, right) = (place(min), place(&(max + &held.step())));
    let (pitch, tallest) =
        ((right - left) / histogram.len() as f64, histogram.iter().copied().fold(1, u32::max));
    let bar = |(bin, &count): (usize, &u32)| {
        // A rare value is what a reader looks for, so one hit still shows.
        let height = (0.9 * SIDE * f64::from(count) / f64::from(tallest)).max(3.0);
        format!("M{:.2} {SIDE}v-{height:.0}h{pitch:.2}V{SIDE}z", left + bin as f64 * pitch)
    };
    let bars: String = histogram.iter().enumerate().filter(|(_, count)| **count > 0).map(bar).collect();
    html! {
        figure {
            figcaption.ends title=(source) { (code(name)) code.quiet { (brief(*format)) } }
            svg viewBox={ "0 0 " (SIDE) " " (SIDE) } preserveAspectRatio="none" role="img" aria-label="A histogram" {
                rect.assumed[*assumed].proven[!assumed] x=(format!("{left:.2}")) width=(format!("{:.2}", right - left))
                    height=(SIDE) {}
                path d=(bars) {}
            }
            div.ends.quiet { (exact(held.min())) (exact(held.max())) }
            div { "in [" (exact(min)) ", " (exact(max)) "]" @if histogram.is_empty() { ", not sampled" } }
        }
    }
}
