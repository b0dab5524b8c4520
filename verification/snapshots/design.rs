//! The design whose stages are kept beside this file. They name its lines, so it stands alone.

use millrace::prelude::*;

pub fn smooth() -> Result<Accel> {
    accel("smooth", || {
        let (x, weights) = (input("x", signed(8)), table("weights", [0.25, 0.5, 0.25]));
        let mean = over(3).sum(|i| x.read() * weights.at(i));
        stream_out("y", (mean - mean.delay(1)).round(0).saturate(-128..128));
    })
}
