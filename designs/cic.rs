use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let rate: usize = params.within("rate", 8, 1..=1 << 20);
    let stages = params.within("stages", 3, 1..=16);
    let in_bits = params.within("in_bits", 16, 1..=2000);
    // The result fits this word, so whatever the integrators lose by wrapping cancels in the combs.
    let word = signed(in_bits + stages * rate.next_power_of_two().ilog2());

    accel("cic", || {
        let (x, y) = (stream_in("x", signed(in_bits)), output("y"));
        let integrated = (0..stages).fold(x, |x, _| {
            let total = reg("total", 0);
            total.set((total.get() + x).wrap(&word));
            total.get()
        });
        downsample(integrated, rate, |x| y.write((0..stages).fold(x, |x, _| (x - x.delay(1)).wrap(&word))));
    })
}
