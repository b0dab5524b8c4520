use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let sections = params.matrix("sections", butterworth(4, 0.125));
    let in_bits = params.within("in_bits", 16, 1..=2000);
    let coef_bits = params.within("coef_bits", 16, 2..=2000);
    if let Some(row) = sections.iter().position(|row| row.len() != 6 || row[3] != Fixed::ONE.into()) {
        let error = Error::new(format!("row {} of `sections` is not six numbers with a0 = 1", row + 1));
        return Err(error.help("write each row as b0, b1, b2, 1, a1, a2"));
    }

    accel("biquads", || {
        let section = |x: Num, row: &Vec<Real>| {
            let [b0, b1, b2, a1, a2] = [0, 1, 2, 4, 5].map(|k| constant(&row[k]).round(coef_bits - 2));
            let (y1, y2) = (reg("y1", 0), reg("y2", 0));
            let exact = b0 * x + b1 * x.delay(1) + b2 * x.delay(2) - a2 * y2.get() - a1 * y1.get();
            let y = exact.round(in_bits - 1).saturate(-1.0..1.0);
            y2.set(y1.get());
            y1.set(y);
            y
        };
        stream_out("y", sections.iter().fold(stream_in("x", fixed(-1.0..1.0, in_bits - 1)), section));
    })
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
