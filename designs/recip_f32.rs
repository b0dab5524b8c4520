//! The reciprocal of a binary32 number, as on MONARCH: a table for the exponent, a table of 256
//! seeds for the mantissa, and two Newton steps.

use millrace::cli::Params;
use millrace::prelude::*;

pub const INFINITY: i64 = 0xff << 23;
/// The bit that makes a NaN quiet.
pub const QUIET: i64 = 1 << 22;

pub fn design(_: &Params) -> Result<Accel> {
    accel("recip_f32", || {
        let x = stream_in("x", unsigned(32));
        let (size, exponent) = (x.bits(0..31), x.bits(23..31));
        // A subnormal with more leading zeros than this has no finite reciprocal.
        let (m, zeros) = mantissa(x, &[1, 1]);

        let seeds = (0..256).map(|n| (constant(512) / (513 + 2 * n)).round(9).value().unwrap_or_default());
        let seed = table("seeds", seeds).at(m.bits(-8..0));
        let y = seed + floor(seed * small(1 - floor(m, 16) * seed, 8, 16), 15);
        let y = y + floor(y * small(1 - m * y, 13, 27), 27);

        // The two greatest exponents give subnormals. The result's leading one adds to its exponent.
        let y = mux(exponent.eq(254), y >> 2, mux(exponent.eq(253), y >> 1, y));
        let exponents = table("exponents", (0..256).map(|exponent: i32| (252 - exponent).clamp(0, 251)));
        let finite = ((exponents.at(exponent) + zeros) << 23) + (y << 24).round_by(0, Rounding::HalfUp);

        let special = mux(size.eq(INFINITY), 0, size | QUIET);
        let result = mux(exponent.eq(255), special, mux(m.bit(0), finite.bits(0..31), INFINITY));
        stream_out("y", x.bits(31..32) << 31 | result);
    })
}

/// The mantissa of `x`, shifted up by each of `strides` that leaves it below 2; and the places in all.
pub fn mantissa(x: Num, strides: &[i32]) -> (Num, Num) {
    let start = x.bits(23..31).ne(0).num() | x.bits(0..23) >> 23;
    strides.iter().fold((start, constant(0)), |(m, zeros), &places| {
        let fits = m.bits(1 - places..1).eq(0);
        (mux(fits, (m << places).wrap(0..2), m), zeros + mux(fits, places, 0))
    })
}

pub fn floor(x: Num, frac: i32) -> Num {
    x.round_by(frac, Rounding::Floor)
}

/// A residue that is nearer to 0 than 2^-`zeros`, without its leading zeros and past `frac` bits.
pub fn small(residue: Num, zeros: i32, frac: i32) -> Num {
    floor(residue, frac).wrap(signed((frac - zeros + 1) as u32).frac(frac))
}
