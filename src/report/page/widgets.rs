//! What the sections share: numbers, tables and notes, as HTML.

use maud::{Markup, html};

use crate::fixed::{Fixed, Format};

/// The most rows of a table.
pub const MOST_ROWS: usize = 64;

/// A number to five significant digits, or a whole one in full.
pub fn short(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e12 {
        return format!("{}", value as i64);
    }
    let rounded: f64 = format!("{value:.4e}").parse().unwrap_or(value);
    if (1e-3..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

/// The same for an exact number, which may be too large for an `f64`.
pub fn short_fixed(value: &Fixed) -> String {
    let power = value.magnitude() - 1;
    match power.abs() < 1000 || value.is_zero() {
        true => short(value.to_f64()),
        false => format!("{}×2^{power}", short(value.shifted(-power).to_f64())),
    }
}

/// A number, which shows all its digits under the pointer. One that does not exist is a dash.
pub fn number(value: impl Into<Option<f64>>) -> Markup {
    value.into().map_or(text("–"), |value| datum(&value.to_string(), &short(value)))
}

/// An exact number, which shows all its digits under the pointer.
pub fn exact(value: &Fixed) -> Markup {
    datum(&value.to_string(), &short_fixed(value))
}

fn datum(full: &str, short: &str) -> Markup {
    html! { data value=(full) title=[(full != short).then_some(full)] { (short) } }
}

/// A format in few letters, such as `s16.15`.
pub fn brief(Format { signed, bits, frac }: Format) -> String {
    format!("{}{bits}.{frac}", if signed { 's' } else { 'u' })
}

/// A count and its noun.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Says so if only `shown` of `all` things are there.
pub fn omission(shown: usize, all: usize, things: &str) -> Markup {
    html! { @if shown < all { p.cut { "Showing " (shown) " of " (all) " " (things) "." } } }
}

/// A table of the first rows, which scrolls sideways where it lacks room.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [Markup; N]>) -> Markup {
    let mut rows = rows.into_iter();
    let shown: Vec<_> = rows.by_ref().take(MOST_ROWS).collect();
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for heading in header { th { (heading) } } } }
                tbody { @for row in &shown { tr { @for cell in row { td { (cell) } } } } }
            }
        }
        (omission(shown.len(), shown.len() + rows.count(), "rows"))
    }
}

/// One of the user's names, or a place in their source.
pub fn code(text: &str) -> Markup {
    html! { code { (text) } }
}

/// Plain text.
pub fn text(value: impl std::fmt::Display) -> Markup {
    html! { (value.to_string()) }
}

/// A bar that is filled to `share`, and its figure.
pub fn bar(share: f64, figure: impl maud::Render) -> Markup {
    html! { span.bar { span style=(format!("width:{:.1}%", 100.0 * share)) {} } (figure) }
}
