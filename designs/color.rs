use millrace::cli::Params;
use millrace::prelude::*;

/// The shares of red and blue in luma, by ITU-R BT.601.
const RED: f64 = 0.299;
const BLUE: f64 = 0.114;

pub fn design(params: &Params) -> Result<Ideal> {
    let out_frac = params.within("out_frac", 0, 0..=24);

    let converter = ideal("color", || {
        let rgb = row_in("rgb", 3, unsigned(8));
        let (red, green, blue) = (rgb[0], rgb[1], rgb[2]);
        let luma = RED * red + (1.0 - RED - BLUE) * green + BLUE * blue;
        let y = 16 + 219.0 / 255.0 * luma;
        let cb = 128 + 112.0 / 255.0 / (1.0 - BLUE) * (blue - luma);
        let cr = 128 + 112.0 / 255.0 / (1.0 - RED) * (red - luma);
        row_out("ycbcr", [y, cb, cr].map(|part| part.round(out_frac)));
    });
    Ok(converter?.max_error(0.75 * 0.5f64.powi(out_frac)))
}
