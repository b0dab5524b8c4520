use millrace::cli::Params;
use millrace::prelude::*;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Op {
    Recip,
    Sqrt,
    Rsqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
}

pub fn design(params: &Params) -> Result<Accel> {
    let (function, lo, hi): (fn(Num) -> Num, i32, i32) = match params.choice("op", Op::Recip) {
        Op::Recip => (Num::recip, 1, 2),
        Op::Sqrt => (Num::sqrt, 0, 4),
        Op::Rsqrt => (Num::rsqrt, 1, 4),
        Op::Exp => (Num::exp, -4, 4),
        Op::Log => (Num::log, 1, 8),
        Op::Sin => (Num::sin, -4, 4),
        Op::Cos => (Num::cos, -4, 4),
        Op::Tanh => (Num::tanh, -4, 4),
    };
    let [lo, hi] = [("lo", lo), ("hi", hi)].map(|(key, end)| params.get(key, Real::from(Fixed::from(end))));
    let [in_frac, out_frac] = ["in_frac", "out_frac"].map(|key| params.within(key, 15, -1000..=1000));

    accel("function", || {
        let x = stream_in("x", fixed(lo..=hi, in_frac));
        stream_out("y", function(x).round(out_frac));
    })
}
