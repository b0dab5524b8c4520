use millrace::cli::Params;
use millrace::prelude::*;

use super::matrices::{frac_for, numbers_in, numbers_out};

/// The next filter's samples and taps load while this one computes, `par` taps a cycle.
pub fn design(params: &Params) -> Result<Accel> {
    let size = |key, default: usize| params.within(key, default, 1..=1 << 16);
    let (m, n, k) = (size("m", 3), size("n", 64), size("k", 8));
    let par = params.within("par", 4, 1..=256).min(k);
    params.search("par", [1, 2, 4, 8]);
    let frac = frac_for(k);
    let length = n + k - 1;

    accel("tdfir", || {
        let (x, h) = (numbers_in("x", [m, n], frac), numbers_in("h", [m, k], frac));
        let y = numbers_out("y", [m, length]);
        over(m).named("filters").each(|filter| {
            let samples = indexed(n, |i| x(filter * n + i)).store("samples");
            let taps = indexed(k, |j| h(filter * k + j)).store("taps");
            over(length).named("convolve").each(|i| {
                let sample = |j: Num| when_or(j.le(i) & (i - j).lt(n), complex(0, 0), || samples.at(i - j));
                let total = over(k).par(par).reduce(complex(0, 0), |j| taps.at(j) * sample(j), |a, b| a + b);
                y(filter * length + i, total.round(frac));
            });
        });
    })
}
