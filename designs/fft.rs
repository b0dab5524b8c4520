use millrace::cli::Params;
use millrace::prelude::*;

/// Each run transforms `blocks` blocks with no gap, and then empties the pipeline.
pub fn design(params: &Params) -> Result<Accel> {
    let n: usize = params.within("n", 64, 1..=1 << 16);
    let blocks: usize = params.within("blocks", 1, 1..=1 << 16);
    let frac = params.within("bits", 16, 2..=48) - 1;
    let is_inverse = params.get("inverse", false);
    let forward = Fft::new(n, frac, frac + 1)?;
    let fft = if is_inverse { forward.inverse() } else { forward };

    accel("fft", || {
        let (x, y) = (rows_in("x", 2, fixed(-1.0..1.0, frac)).complex(), rows_out("y", 2));
        let bins = Sram::<Complex>::new("bins", n);
        over(fft.latency() + (blocks + 1) * n).named("transform").each(|time| {
            let read = || {
                let parts = x.read();
                complex(parts[0], parts[1])
            };
            let bin = fft.step(time, when_or(time.lt(blocks * n), complex(0, 0), read));

            // A bin takes the word that has just been sent. Bit reversal undoes itself, so two
            // orders alternate.
            let place = time + 1;
            let word = mux(place.bit(n.ilog2() as i32), fft.index(time), place % n);
            when(time.ge(fft.latency() + n), || {
                let due = bins.at(word);
                y.write([due.re, due.im]);
            });
            bins.write(word, bin);
        });
    })
}
