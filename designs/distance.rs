use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let bits = params.within("in_bits", 16, 1..=100);
    let [in_frac, out_frac] = [("in_frac", 4), ("out_frac", 8)].map(|(key, it)| params.within(key, it, -100..=100));

    accel("distance", || {
        let [x1, y1, x2, y2] = ["x1", "y1", "x2", "y2"].map(|name| stream_in(name, signed(bits).frac(in_frac)));
        let (dx, dy) = (x2 - x1, y2 - y1);
        stream_out("distance", (dx * dx + dy * dy).sqrt().round(out_frac));
    })
}
