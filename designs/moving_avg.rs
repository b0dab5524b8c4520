use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let max_len = params.within("max_len", 1024, 1..=1 << 26);

    accel("moving_avg", || {
        let x = vector_in("x", max_len, fixed(-1.0..1.0, 15));
        x.zip_with(x.tail(), |a, b| (a + b) / 2).output("y");
    })
}
