//! How much of a device a design may take.

use std::str::FromStr;

use super::Explorer;
use crate::target::Area;

const KEYS: [&str; 4] = ["logic_cells", "flip_flops", "dsps", "brams"];

/// A share of every kind of cell, and counts that overrule it.
#[derive(Clone, Copy)]
pub struct Budget {
    share: f64,
    counts: [Option<u64>; 4],
}

const WHOLE: Budget = Budget { share: 1.0, counts: [None; 4] };

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut budget = WHOLE;
        for part in text.split(',').map(str::trim) {
            let faulty =
                || format!("`{part}` is neither a share such as 50%, nor a count of {}", KEYS.join(", "));
            if let Some(percent) = part.strip_suffix('%') {
                budget.share =
                    percent.trim().parse::<f64>().ok().filter(|it| *it >= 0.0).ok_or_else(faulty)? / 100.0;
                continue;
            }
            let (key, count) = part.split_once('=').ok_or_else(faulty)?;
            let place =
                KEYS.iter().position(|known| known.eq_ignore_ascii_case(key.trim())).ok_or_else(faulty)?;
            budget.counts[place] = Some(count.trim().parse().map_err(|_| faulty())?);
        }
        Ok(budget)
    }
}

/// The most of each kind of cell.
#[derive(Clone, Copy, Hash)]
pub struct Allowance([u64; 4]);

impl Allowance {
    /// The first kind of cell of which there are too many.
    pub fn excess(self, area: Area) -> Option<String> {
        let ((what, needed), allowed) =
            area.counts().into_iter().zip(self.0).find(|&((_, needed), most)| needed > most)?;
        Some(format!("it needs {needed} {what}, and the budget is {allowed}"))
    }
}

impl Explorer<'_> {
    pub(super) fn budget(&self) -> Allowance {
        let (Budget { share, counts }, all) = (self.search.budget.unwrap_or(WHOLE), self.target.capacity());
        Allowance(std::array::from_fn(|kind| {
            counts[kind].unwrap_or((all.counts()[kind].1 as f64 * share) as u64)
        }))
    }
}
