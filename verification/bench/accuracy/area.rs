//! Cells after synthesis with chosen word lengths, beside the best uniform one of the same proven error.

use std::path::Path;

use millrace::prelude::*;

use super::{geometric_mean, programs};
use crate::measure::header;
use crate::{Result, choose, gallery};

/// The first of these that proves any error sets the goal.
const REFERENCE_FRACS: [i32; 4] = [16, 20, 24, 32];
const MODES: [Rounding; 3] = [Rounding::Floor, Rounding::HalfUp, Rounding::Even];
/// How far from the reference's fraction bits another mode's may be.
const REACH: i32 = 4;
const FILTERS: [(&str, &str); 2] = [("fir", "fir out_bits=exact"), ("iir", "iir")];

/// `chosen` names programs and filters.
pub fn run(_: &Path, chosen: &[&str]) -> Result {
    let (file, programs) = programs::read()?;
    let all = programs.iter().map(|it| &*it.name).chain(FILTERS.map(|it| it.0));
    let [names] = choose([all.collect()], chosen)?;
    header(&["Design", "Error", "Best uniform", "Cells", "Optimised: error", "Cells", "Saving"]);
    let mut shares = Vec::new();
    for name in names {
        let ideal = match FILTERS.iter().find(|it| it.0 == name) {
            Some((_, line)) => gallery::build(line).ideal(),
            None => Ideal::from_fpcore(&file, Some(name))?,
        };
        let reference = REFERENCE_FRACS.into_iter().find_map(|frac| uniform(&ideal, frac, Rounding::Even));
        let Uniform { accel, frac, error, .. } = reference.ok_or(format!("{name} has no error bound"))?;
        let ideal = accel.target(Target::Ecp5).dsp(Dsp::None).ideal();
        let (uniform_cells, best) = smallest_uniform(&ideal, frac, error)?;
        let optimised = ideal.optimise(&Goal::max_error(error))?;
        let bound = optimised.point()?.error_bound.filter(|&bound| bound <= error);
        let (bound, cells) = (bound.ok_or(format!("{name} misses its goal"))?, cells(&optimised)?);
        let share = cells as f64 / uniform_cells as f64;
        println!(
            "| {name} | {error:.3e} | {} bits, {:?} | {uniform_cells} | {bound:.3e} | {cells} | {:.1}% |",
            best.frac,
            best.mode,
            100.0 * (1.0 - share)
        );
        shares.push(share);
    }
    println!("\nSaving, by the geometric mean: {:.1}%.", 100.0 * (1.0 - geometric_mean(&shares)));
    Ok(())
}

struct Uniform {
    accel: Accel,
    frac: i32,
    mode: Rounding,
    error: f64,
}

/// Too few bits may leave a design with no bound, or with a divisor that can be 0.
fn uniform(ideal: &Ideal, frac: i32, mode: Rounding) -> Option<Uniform> {
    let accel = ideal.uniform(frac, mode).ok()?;
    Some(Uniform { error: accel.point().ok()?.error_bound?, accel, frac, mode })
}

/// Synthesises each mode at the fewest bits that prove `error`.
fn smallest_uniform(ideal: &Ideal, near: i32, error: f64) -> Result<(u64, Uniform)> {
    let fewest_bits = |mode| {
        (near - REACH..=near + REACH)
            .filter_map(|frac| uniform(ideal, frac, mode))
            .find(|it| it.error <= error)
    };
    let sized = MODES.into_iter().filter_map(fewest_bits).map(|it| Ok((cells(&it.accel)?, it)));
    let sized = sized.collect::<Result<Vec<_>>>()?;
    Ok(sized.into_iter().min_by_key(|it| it.0).ok_or("no uniform design proves the error")?)
}

fn cells(accel: &Accel) -> Result<u64> {
    let area = accel.synth()?.area()?;
    Ok(area.logic_cells.max(area.flip_flops))
}
