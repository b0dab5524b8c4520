use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let weights = params.matrix("weights", cosines(8, 64.0));
    let in_bits = params.within("in_bits", 8, 1..=2000);
    check_whole(&weights)?;

    accel("matvec", || {
        let x = row_in("x", weights[0].len(), signed(in_bits));
        row_out("y", weights.iter().map(|row| sum(row.iter().zip(&x).map(|(w, &x)| w * x))));
    })
}

fn check_whole(weights: &[Vec<Real>]) -> Result<()> {
    for (number, row) in (1..).zip(weights) {
        if let Some(weight) = row.iter().find(|it| !it.exact().is_some_and(|it| it.is_on_step(0))) {
            let cause = format!("row {number} of `weights` holds {weight}, which is not an integer");
            return Err(Error::new(cause).help("scale the weights by a power of two, and round them"));
        }
    }
    Ok(())
}

/// The matrix of a discrete cosine transform, scaled and rounded to integers.
fn cosines(size: u32, scale: f64) -> impl Iterator<Item = impl Iterator<Item = f64>> {
    let angle = std::f64::consts::PI / f64::from(2 * size);
    let entry = move |k: u32, n: u32| (scale * (angle * f64::from(k * (2 * n + 1))).cos()).round();
    (0..size).map(move |k| (0..size).map(move |n| entry(k, n)))
}
