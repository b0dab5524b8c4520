//! The time to choose word lengths, as designs grow.

use std::path::Path;
use std::time::Instant;

use fastrand::Rng;
use millrace::prelude::*;

use crate::coefficients::random_taps;
use crate::measure::header;
use crate::{Result, choose, find};

/// Builds this many constants and products on an input, each of which needs rounding.
type Shape = fn(Num, usize) -> Num;

const SHAPES: &[(&str, Shape)] = &[("fir", fir), ("products", products)];
const SIZES: [&str; 3] = ["100", "1000", "10000"];
const MAX_ERROR: f64 = 1e-4;

/// `chosen` names shapes and sizes.
pub fn run(_: &Path, chosen: &[&str]) -> Result {
    let [shapes, sizes] = choose([SHAPES.iter().map(|it| it.0).collect(), SIZES.to_vec()], chosen)?;
    header(&["Shape", "Roundings", "Seconds", "Proven error", "Estimated area"]);
    for (name, size) in shapes.iter().flat_map(|name| sizes.iter().map(move |size| (name, size))) {
        let (shape, roundings) = (find(SHAPES, name)?, size.parse()?);
        let design = ideal(name, || stream_out("y", shape(stream_in("x", fixed(-1.0..1.0, 15)), roundings)))?;
        let started = Instant::now();
        let accel = design.optimise(&Goal::max_error(MAX_ERROR))?;
        let (seconds, point) = (started.elapsed().as_secs_f64(), accel.point()?);
        let bound = point.error_bound.filter(|&bound| bound <= MAX_ERROR).ok_or("the goal is missed")?;
        println!("| `{name}` | {size} | {seconds:.2} | {bound:.3e} | {} |", point.area);
    }
    Ok(())
}

fn fir(x: Num, roundings: usize) -> Num {
    sum(random_taps(roundings / 2).iter().enumerate().map(|(k, tap)| tap * x.delay(k)))
}

/// A sum of cubic terms in the last few samples.
fn products(x: Num, roundings: usize) -> Num {
    let mut rng = Rng::with_seed(0);
    let mut sample = || x.delay(rng.usize(..64));
    sum(random_taps(roundings / 4).iter().map(|weight| weight * sample() * sample() * sample()))
}
