//! Takes a cell; gives its exact value. A file keeps to one decimal mark, point or comma.

use super::lines::is_failed_formula;
use crate::error::{Error, Result};
use crate::fixed::Real;

/// What programs write in place of a number.
const PLACEHOLDERS: [&str; 12] =
    ["nan", "inf", "infinity", "∞", "na", "n/a", "null", "none", "missing", "true", "false", ""];

/// Reads the cells of one file.
pub(super) struct Numbers {
    decimal_mark: Option<char>,
    /// Whether `1,234` might mean a thousand and more. Between semicolons, it does not.
    commas_may_group: bool,
    points: Points,
    /// Whether a value has had no mark. A fixed count of places would give every value one.
    has_whole: bool,
}

/// Between semicolons, where the comma is often the decimal mark, `1.234` may mean a thousand and more.
enum Points {
    Unseen,
    /// Every one so far may mark thousands, and this is the first.
    Doubtful(String),
    Decimal,
}

impl Numbers {
    pub(super) fn new(separator: char) -> Self {
        let points = if separator == ';' { Points::Unseen } else { Points::Decimal };
        Self { decimal_mark: None, commas_may_group: separator != ';', points, has_whole: false }
    }

    /// What is still in doubt when every cell has been read.
    pub(super) fn doubt(&self) -> Option<String> {
        let Points::Doubtful(cell) = &self.points else { return None };
        self.has_whole.then(|| format!("`{cell}` may have a decimal point or a thousands separator"))
    }

    pub(super) fn read(&mut self, cell: &str) -> Result<Real> {
        let value = parse(cell)?;
        let Some(mark) = cell.chars().find(|mark| matches!(mark, '.' | ',')) else {
            self.has_whole = true;
            return Ok(value);
        };
        match self.points {
            Points::Decimal => {}
            _ if !may_be_grouped(cell, '.') => self.points = Points::Decimal,
            Points::Unseen => self.points = Points::Doubtful(cell.into()),
            Points::Doubtful(_) => {}
        }
        let doubt = match self.decimal_mark.replace(mark) {
            Some(earlier) if earlier != mark => format!("has `{mark}` where earlier values have `{earlier}`"),
            None if self.commas_may_group && may_be_grouped(cell, ',') => {
                "may have a decimal comma or a thousands separator".to_owned()
            }
            _ => return Ok(value),
        };
        Err(Error::new(format!("`{cell}` {doubt}")))
    }
}

/// A decimal, with either decimal mark and either minus sign.
pub(super) fn parse(cell: &str) -> Result<Real> {
    if cell.is_empty() {
        return Err(Error::new("the cell is empty"));
    }
    if cell.is_ascii() && !cell.contains(',') {
        return cell.parse();
    }
    // The error quotes the cell as the user wrote it.
    cell.replace(',', ".").replace('−', "-").parse().or_else(|_| cell.parse())
}

pub(super) fn is_number(cell: &str) -> bool {
    parse(cell).is_ok()
}

/// Whether `cell` is more like a number gone wrong (`0.5x`, `O.5`, `nan`) than a name (`x1`).
pub(super) fn resembles_number(cell: &str) -> bool {
    let word = cell.split_whitespace().find(|word| !matches!(*word, "+" | "-")).unwrap_or_default();
    let mut rest = word.chars();
    let is_mistyped = match rest.next() {
        Some('O' | 'l') if is_number(rest.as_str()) => true,
        Some(first) if first.is_alphabetic() => word.contains('.') && is_number(rest.as_str()),
        _ => word.contains(char::is_numeric),
    };
    let follows_word = cell.split_once(' ').is_some_and(|(_, last)| last.contains('.') && is_number(last));
    let unsigned = cell.strip_prefix(['+', '-']).unwrap_or(cell).to_lowercase();
    is_mistyped || follows_word || is_failed_formula(word) || PLACEHOLDERS.contains(&unsigned.as_str())
}

fn may_be_grouped(cell: &str, mark: char) -> bool {
    cell.trim_start_matches(['+', '-', '−']).split_once(mark).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    })
}
