use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let weights = params.matrix("weights", cosines(8, 64.0));
    let in_bits = params.within("in_bits", 8, 1..=2000);
    let is_whole = |weight: &Real| weight.exact().is_some_and(|weight| weight.is_on_step(0));
    if let Some((row, weight)) = (1..).zip(&weights).find_map(|(n, row)| Some((n, row.iter().find(|it| !is_whole(it))?))) {
        let error = Error::new(format!("row {row} of `weights` holds {weight}, which is not an integer"));
        return Err(error.help("scale the weights by a power of two, and round them"));
    }

    accel("matvec", || {
        let x = row_in("x", weights[0].len(), signed(in_bits));
        row_out("y", weights.iter().map(|row| sum(row.iter().zip(&x).map(|(w, &x)| w * x))));
    })
}

/// The matrix of a discrete cosine transform, scaled and rounded to integers.
fn cosines(size: u32, scale: f64) -> impl Iterator<Item = impl Iterator<Item = f64>> {
    let angle = std::f64::consts::PI / f64::from(2 * size);
    (0..size).map(move |k| (0..size).map(move |n| (scale * (angle * f64::from(k * (2 * n + 1))).cos()).round()))
}
