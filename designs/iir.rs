use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Ideal> {
    let in_bits = params.within("in_bits", 16, 1..=64);
    let out_frac = params.within("out_frac", 15, 0..=40);
    let sections = super::sections::sections(params)?;

    let filter = ideal("iir", || {
        // Direct form I. A section's last two outputs are the next one's last two inputs.
        let section = |[x, x1, x2]: [Num; 3], [b0, b1, b2, a1, a2]: &[Real; 5]| {
            let (last, before_last) = (reg("y1", 0), reg("y2", 0));
            let (y1, y2) = (last.get(), before_last.get());
            let y = b0 * x + b1 * x1 + b2 * x2 - a2 * y2 - a1 * y1;
            before_last.set(y1);
            last.set(y);
            [y, y1, y2]
        };
        let x = stream_in("x", fixed(-1.0..1.0, in_bits - 1));
        let [y, ..] = sections.iter().fold([x, x.delay(1), x.delay(2)], section);
        stream_out("y", y.round(out_frac));
    });
    Ok(filter?.max_error(0.5f64.powi(out_frac)))
}
