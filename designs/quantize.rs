use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let format = |side: &str, bits: u32, frac: i32| {
        let bits = params.within(&format!("{side}_bits"), bits, 1..=2000);
        signed(bits).frac(params.within(&format!("{side}_frac"), frac, -1000..=1000))
    };
    let (from, to) = (format("in", 16, 8), format("out", 8, 4));
    let to = to.rounding(params.choice("rounding", Rounding::Even));
    let overflow = params.choice("overflow", Overflow::Saturate);

    accel("quantize", || {
        let x = stream_in("x", from);
        output("y").typed(&to).write(x.cast_by(&to, overflow));
    })
}
