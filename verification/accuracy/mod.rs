//! Error bounds, filters' ranges, the optimiser, measured mode and plans.

mod bounds;
mod formula;
mod fuzz;
mod goals;
mod plans;

use millrace::prelude::*;
use millrace::report::Signal;

/// The only output.
fn output_of(design: &Accel) -> Signal {
    design.accuracy(&Samples::default()).unwrap().outputs.remove(0)
}

fn bound_of(design: &Accel) -> f64 {
    let output = output_of(design);
    let bound = output.error_bound.unwrap_or_else(|| panic!("{:?}", output.why_unbounded));
    assert!(output.error_found.unwrap() <= bound, "{output:?}");
    bound
}

fn step(frac: i32) -> f64 {
    f64::from(-frac).exp2()
}
