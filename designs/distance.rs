use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let bits = params.within("in_bits", 16, 1..=100);
    let coordinate = signed(bits).frac(params.within("in_frac", 4, -100..=100));
    let out_frac = params.within("out_frac", 8, -100..=100);

    accel("distance", || {
        let [x1, y1, x2, y2] = ["x1", "y1", "x2", "y2"].map(|name| stream_in(name, &coordinate));
        let (dx, dy) = (x2 - x1, y2 - y1);
        stream_out("distance", (dx * dx + dy * dy).sqrt().round(out_frac));
    })
}
