//! Division and the function units.

mod accuracy;
mod division;
mod gallery;
mod language;
mod oracle;

use crate::support::setting;

/// The seeds that scripts/fuzz asks for.
fn long_run() -> std::ops::Range<u64> {
    let first = setting("FUZZ_SEED", 1000);
    first..first + 2 * setting("FUZZ_DESIGNS", 2000)
}
