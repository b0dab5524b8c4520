//! The square root of a binary32 number: a table of 256 seeds for its reciprocal, a Newton step on
//! that, and one on the root itself.

use millrace::cli::Params;
use millrace::prelude::*;

use super::recip_f32::{INFINITY, QUIET, floor, mantissa, small};

pub fn design(_: &Params) -> Result<Accel> {
    accel("sqrt_f32", || {
        let x = stream_in("x", unsigned(32));
        let (size, (m, zeros)) = (x.bits(0..31), mantissa(x, &[12, 6, 3, 1, 1]));
        // An odd power of two gives a factor of 2 to the mantissa.
        let exponent = x.bits(23..31).max(1) + 125 - zeros;
        let index = exponent.bits(0..1) << 7 | m.bits(-7..0);
        let m = mux(exponent.bit(0), m << 1, m);

        let middle = |n: i32| constant((257 + 2 * (n % 128)) << (n / 128)) / 256;
        let seeds = (0..256).map(|n| middle(n).rsqrt().round(9).value().unwrap_or_default());
        let seed = table("seeds", seeds).at(index);
        let y = seed + floor(seed * small(1 - floor(m, 15) * floor(seed * seed, 17), 6, 16) / 2, 16);
        let root = floor(floor(m, 15) * y, 15);
        let root = root + floor(y * small(m - root * root, 10, 25) / 2, 27);

        // The root's leading one adds to the exponent.
        let finite = (exponent.bits(1..9) << 23) + (root << 23).round_by(0, Rounding::HalfUp);
        let result = mux(x.bit(31), INFINITY | QUIET, mux(size.eq(INFINITY), INFINITY, finite.bits(0..31)));
        stream_out("y", mux(size.gt(INFINITY), x | QUIET, mux(size.eq(0), x, result)));
    })
}
