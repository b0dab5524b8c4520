use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let in_bits = params.within("in_bits", 16, 1..=2000);
    let coef_bits = params.within("coef_bits", 16, 2..=2000);
    let sections = super::sections::sections(params)?;

    accel("biquads", || {
        let section = |x: Num, row: &[Real; 5]| {
            let [b0, b1, b2, a1, a2] = row.each_ref().map(|it| constant(it).round(coef_bits - 2));
            let (y1, y2) = (reg("y1", 0), reg("y2", 0));
            let exact = b0 * x + b1 * x.delay(1) + b2 * x.delay(2) - a2 * y2.get() - a1 * y1.get();
            let y = exact.round(in_bits - 1).saturate(-1.0..1.0);
            y2.set(y1.get());
            y1.set(y);
            y
        };
        stream_out("y", sections.iter().fold(stream_in("x", fixed(-1.0..1.0, in_bits - 1)), section));
    })
}
