//! The estimate beside synthesis, on the designs of the gallery that it was not fitted to.

use std::path::Path;

use millrace::Target;

use crate::fit::FITTED_GALLERY;
use crate::gallery::{GALLERY, build};
use crate::measure::header;
use crate::{Result, TARGETS, choose};

/// `chosen` names targets and designs.
pub fn run(_: &Path, chosen: &[&str]) -> Result {
    let is_fitted = |name: &str| FITTED_GALLERY.iter().any(|(line, _)| line.split(' ').next() == Some(name));
    let designs = GALLERY.iter().map(|recipe| recipe.name).filter(|name| !is_fitted(name)).collect();
    let [designs, names] = choose([designs, TARGETS.map(|it| it.0).to_vec()], chosen)?;
    header(&["Target", "Design", "Logic cells", "Error", "Flip-flops", "Error", "DSPs", "Block RAMs"]);
    for (name, target) in TARGETS.into_iter().filter(|it| names.contains(&it.0)) {
        for &design in &designs {
            // Queues of 512 bits alone would fill an iCE40.
            let accel =
                build(design).target(target).buses(1, if target == Target::Ice40 { 32 } else { 512 })?;
            let (expected, found) = (accel.estimate()?.area.counts(), accel.synth()?.area()?.counts());
            let [cells, flip_flops, dsps, brams] = std::array::from_fn(|k| (expected[k].1, found[k].1));
            let relative = |(expected, found): (u64, u64)| {
                format!("{found} | {:+.1}%", 100.0 * (expected as f64 - found as f64) / found.max(1) as f64)
            };
            let exact = |(expected, found): (u64, u64)| match found {
                _ if found == expected => found.to_string(),
                _ => format!("{found} (estimated {expected})"),
            };
            let columns = [relative(cells), relative(flip_flops), exact(dsps), exact(brams)];
            println!("| {name} | `{design}` | {} |", columns.join(" | "));
        }
    }
    Ok(())
}
