//! The page's section on time: each loop's interval, and what each stage of each pipeline does.

use maud::{Markup, html};

use super::widgets::{bar, code, counted, omission, table, text};
use crate::hardware::Timetable;
use crate::sim::Activity;

const MOST_PIPELINES: usize = 24;
const MOST_KINDS_IN_A_STAGE: usize = 12;

pub fn section(loops: &[Activity], pipelines: &[Timetable]) -> Markup {
    let row = |it: &Activity| {
        let place = html! { (code(&it.name)) @if it.source != it.name { " at " (code(&it.source)) } };
        [place, text(it.ii), text(it.limit.as_deref().unwrap_or("nothing"))]
    };
    let mut pipelines: Vec<_> = pipelines.iter().collect();
    pipelines.sort_by_key(|it| std::cmp::Reverse(it.stages.len()));
    html! {
        p { "A loop starts an iteration every interval, in cycles. Each innermost loop is a pipeline, and so is each part of an engine for DRAM." }
        @if !loops.is_empty() { (table(["Loop", "Interval", "Limited by"], loops.iter().map(row))) }
        h3 { "Pipelines, deepest first" }
        @for (number, it) in pipelines.iter().take(MOST_PIPELINES).enumerate() {
            details open[number == 0] {
                summary { (code(&it.name)) " " (counted(it.stages.len(), "stage")) ", interval " (it.interval) }
                (stages(&it.stages))
            }
        }
        (omission(MOST_PIPELINES, pipelines.len(), "pipelines"))
    }
}

fn stages(stages: &[Vec<(String, usize)>]) -> Markup {
    let size = |stage: &Vec<(String, usize)>| stage.iter().map(|(_, count)| count).sum::<usize>();
    let largest = stages.iter().map(size).fold(1, usize::max);
    let busy = stages.iter().enumerate().filter(|(_, stage)| !stage.is_empty());
    let rows = busy.map(|(number, stage)| {
        let work = html! {
            @for (what, count) in stage.iter().take(MOST_KINDS_IN_A_STAGE) {
                span.chip { (what) @if *count > 1 { " " b { "×" (count) } } } " "
            }
            @if stage.len() > MOST_KINDS_IN_A_STAGE { "and more" }
        };
        [text(number), bar(size(stage) as f64 / largest as f64, size(stage)), work]
    });
    table(["Stage", "Operations", "What starts in it"], rows)
}
