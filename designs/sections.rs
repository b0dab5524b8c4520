//! The parameter `sections`, which `iir` and `biquads` share.

use millrace::cli::Params;
use millrace::prelude::*;

/// Each section's b0, b1, b2, a1 and a2, divided by its a0.
pub fn sections(params: &Params) -> Result<Vec<[Real; 5]>> {
    let divided = |row: &[Real]| {
        let [b0, b1, b2, a0, a1, a2] = row else { return None };
        let scale = Real::from(Fixed::ONE).checked_div(a0)?;
        Some([b0, b1, b2, a1, a2].map(|coefficient| coefficient * &scale))
    };
    let faulty = |number: usize| {
        Error::new(format!("row {number} of `sections` is not six numbers with an a0 other than 0"))
            .help("write each row as b0, b1, b2, a0, a1, a2")
    };
    let rows = params.matrix("sections", butterworth(4, 0.125));
    (1..).zip(&rows).map(|(number, row)| divided(row).ok_or_else(|| faulty(number))).collect()
}

/// A Butterworth low-pass by the bilinear transform, with its cutoff as a share of the sample rate.
fn butterworth(sections: u32, cutoff: f64) -> impl Iterator<Item = [f64; 6]> {
    use std::f64::consts::PI;
    let k = (PI * cutoff).tan();
    (0..sections).map(move |section| {
        let damping = 2.0 * (PI * f64::from(2 * section + 1) / f64::from(4 * sections)).cos();
        let a = [1.0 + damping * k + k * k, 2.0 * (k * k - 1.0), 1.0 - damping * k + k * k];
        [k * k, 2.0 * k * k, k * k, a[0], a[1], a[2]].map(|coefficient| coefficient / a[0])
    })
}
