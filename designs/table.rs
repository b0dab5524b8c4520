use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let values = params.list("values", [1.125, 2.25, 1.3125, 2.75]);
    let tolerance = params.get("tolerance", Real::from(Fixed::ZERO));

    accel("table", || {
        let i = stream_in("i", integer(0..=values.len() - 1));
        stream_out("y", Table::within("values", &values, tolerance).at(i));
    })
}
