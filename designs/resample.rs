use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let up: usize = params.within("up", 3, 1..=1024);
    let down: usize = params.within("down", 2, 1..=1024);
    let low_pass = super::fir::low_pass(8 * up.max(down) as u32, 0.5 / up.max(down) as f64);
    let taps = params.list("taps", low_pass.map(|tap| tap * up as f64));
    let in_bits = params.within("in_bits", 16, 1..=2000);
    let coef_bits = params.within("coef_bits", 16, 2..=2000);

    accel("resample", || {
        let (x, y) = (input("x", fixed(-1.0..1.0, in_bits - 1)), output("y"));
        let tap =
            |k: usize| taps.get(k).map(|tap| tap.round(coef_bits - 2, Rounding::Even)).unwrap_or_default();
        let branch = |age: usize| table("taps", (0..up).map(|phase| tap(age * up + phase)));
        let recent = regfile("recent", taps.len().div_ceil(up));

        // How far the next output lies past the newest input, at `up` times the input's rate.
        let phase = reg("phase", up);
        let before = phase.get();
        when(before.ge(up), || {
            recent.shift_in([x.read()]);
            phase.set(before - up);
        });
        let now = phase.get();
        when(now.lt(up), || {
            let terms = recent.regs().iter().rev().enumerate().map(|(age, x)| branch(age).at(now) * x.get());
            y.write(sum(terms).round(in_bits - 1).saturate(-1.0..1.0));
            phase.set(now + down);
        });
    })
}
