use std::array::from_fn;
use std::f64::consts::PI;

use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Ideal> {
    let out_frac = params.within("out_frac", 0, 0..=24);

    let transform = ideal("dct", || {
        let x = row_in("x", 64, unsigned(8));
        let rows: Vec<_> = x.chunks(8).map(cosines).collect();
        let columns: [_; 8] = from_fn(|v| cosines(&rows.iter().map(|row| row[v]).collect::<Vec<_>>()));
        row_out("y", (0..64).map(|place| columns[place % 8][place / 8].round(out_frac)));
    });
    Ok(transform?.max_error(0.5f64.powi(out_frac)))
}

/// The orthonormal DCT-II of eight values.
fn cosines(x: &[Num]) -> [Num; 8] {
    let mirrored = |x: &[Num]| -> (Vec<Num>, Vec<Num>) {
        x.iter().zip(x.iter().rev()).take(x.len() / 2).map(|(&a, &b)| (a + b, a - b)).unzip()
    };
    // An even cosine is the same at mirrored places, and an odd one changes sign. The even half splits again.
    let (even, odd) = mirrored(x);
    let (fourths, seconds) = mirrored(&even);
    let (total, middle) = mirrored(&fourths);
    from_fn(|k| {
        let terms = [&total, &odd, &seconds, &odd, &middle, &odd, &seconds, &odd][k];
        let scale = if k == 0 { 0.125f64.sqrt() } else { 0.5 };
        sum(terms.iter().enumerate().map(|(n, &x)| scale * (PI / 16.0 * (k * (2 * n + 1)) as f64).cos() * x))
    })
}
