use std::f64::consts::TAU;

use millrace::cli::Params;
use millrace::prelude::*;

use super::fir::{filter, low_pass};

pub fn design(params: &Params) -> Result<Accel> {
    let rate: usize = params.within("rate", 4, 1..=1024);
    let taps = params.list("taps", low_pass(8 * rate as u32, 0.5 / rate as f64));
    let frac = params.within("bits", 16, 2..=32) - 1;

    accel("ddc", || {
        let frequency = arg_in("frequency", fixed(-0.5..0.5, 32));
        let x = stream_in("x", fixed(-1.0..1.0, frac));

        let phase = reg("phase", 0);
        let turns = phase.get().round_by(frac + 3, Rounding::Floor);
        phase.set((phase.get() + frequency).wrap(0..1));
        let cos = turns.apply("cos", |turns| (TAU * turns).cos());
        let sin = turns.apply("sin", |turns| (-TAU * turns).sin());
        let mixed = (complex(cos.round(frac), sin.round(frac)) * x).round(frac);

        downsample(mixed.map(|part| filter(part, &taps, frac)), rate, |y| {
            let y = y.round(frac).saturate(-1.0..1.0);
            row_out("y", [y.re, y.im]);
        });
    })
}
