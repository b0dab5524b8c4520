//! The page's section on where each output's error comes from.

use maud::{Markup, html};

use super::widgets::{bar, code, counted, number, omission, table, text};
use crate::report::Signal;

const MOST_OUTPUTS: usize = 8;
const MOST_SHARES: usize = 12;

pub fn section(outputs: &[Signal]) -> Markup {
    html! {
        @for output in outputs.iter().take(MOST_OUTPUTS) {
            @let name = code(&output.name);
            @match (output.error_bound, &output.why_unbounded) {
                (Some(0.0), _) => p { (name) " is exact." },
                (Some(bound), _) => {
                    p { "The parts of the bound of " (number(bound)) " on the error of " (name) ":" }
                    (shares(output))
                },
                (None, why) => p.warning { (name) " has no bound" @if let Some(why) = why { ": " (why) } "." },
            }
        }
        (omission(MOST_OUTPUTS, outputs.len(), "outputs"))
    }
}

fn shares(output: &Signal) -> Markup {
    let (largest, rest) = output.shares.split_at(output.shares.len().min(MOST_SHARES));
    let percent =
        |share: f64| bar(share, html! { data value=(share) { (format!("{:.1}%", 100.0 * share)) } });
    let rows = largest.iter().map(|it| [percent(it.share), code(&it.name), code(&it.source)]);
    let others =
        [percent(rest.iter().map(|it| it.share).sum()), text(counted(rest.len(), "other")), text("")];
    table(["Share", "Rounding", "Source"], rows.chain((!rest.is_empty()).then_some(others)))
}
