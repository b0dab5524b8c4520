//! Each device's delays and costs, from the file that `scripts/fit` writes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Item, Target, Timing};

#[derive(Deserialize)]
pub struct Fitted {
    pub timing: Timing,
    /// The logic cells that one of each item takes.
    pub costs: BTreeMap<Item, f64>,
}

#[derive(Deserialize)]
struct File {
    ecp5: Fitted,
    ice40: Fitted,
    xilinx: Fitted,
}

static FILE: LazyLock<File> =
    LazyLock::new(|| serde_json::from_str(include_str!("fitted.json")).expect("scripts/fit wrote the file"));

impl Target {
    pub(super) fn fitted(self) -> &'static Fitted {
        match self {
            Self::Ecp5 => &FILE.ecp5,
            Self::Ice40 => &FILE.ice40,
            Self::Xilinx => &FILE.xilinx,
        }
    }
}
