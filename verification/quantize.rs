//! Every rounding and overflow mode, on every value of small formats.

use dashu_int::IBig;
use millrace::prelude::*;

use crate::support::oracle::{OVERFLOWS, ROUNDINGS, fit, rescale, signed_samples};
use crate::support::{Case, Workspace, check_all, steps};

/// The input's bits and fraction bits, then the output's.
const CHANGES: [[i32; 4]; 8] = [
    [7, 3, 4, 1],
    [5, 1, 5, 0],
    [6, -1, 3, -3],
    [4, 0, 5, 2],
    [4, -2, 7, 0],
    [4, 6, 3, 1],
    [5, 3, 1, 0],
    [130, 70, 65, 6],
];

fn inputs(bits: i32) -> Vec<IBig> {
    if bits > 8 {
        return signed_samples(bits, 50);
    }
    (-(1 << (bits - 1))..1 << (bits - 1)).map(IBig::from).collect()
}

/// Each pair of modes, with its options for the command line.
fn modes() -> impl Iterator<Item = (String, Rounding, Overflow)> {
    ROUNDINGS.into_iter().flat_map(|(first, rounding)| {
        OVERFLOWS.map(|(second, overflow)| {
            (format!("--set rounding={first} --set overflow={second}"), rounding, overflow)
        })
    })
}

fn outputs([in_bits, from, out_bits, to]: [i32; 4], rounding: Rounding, overflow: Overflow) -> Vec<IBig> {
    inputs(in_bits).iter().map(|x| fit(rescale(x, from, to, rounding), out_bits, overflow)).collect()
}

#[test]
fn casts_agree_with_integer_arithmetic_on_every_engine() {
    check_all(CHANGES.map(|change @ [in_bits, in_frac, out_bits, out_frac]| {
        let case = Case::new(&format!("cast {change:?}"), || {
            let x = stream_in("x", signed(in_bits as u32).frac(in_frac));
            for (name, rounding, overflow) in modes() {
                let to = signed(out_bits as u32).frac(out_frac).rounding(rounding);
                stream_out(&name, x.cast_by(to, overflow));
            }
        });
        modes().fold(case.input("x", steps(inputs(in_bits), in_frac)), |case, (name, rounding, overflow)| {
            case.expect(&name, steps(outputs(change, rounding, overflow), out_frac))
        })
    }));
}

#[test]
fn the_gallery_design_takes_every_mode_by_name() {
    let workspace = Workspace::new();
    for change @ [in_bits, in_frac, out_bits, out_frac] in CHANGES {
        workspace.write_steps("x.csv", &inputs(in_bits), in_frac);
        for (options, rounding, overflow) in modes() {
            let line = format!(
                "cosim quantize --simulator icarus --in x=x.csv --out y=y.csv {options} --set in_bits={in_bits} \
                 --set in_frac={in_frac} --set out_bits={out_bits} --set out_frac={out_frac}"
            );
            workspace.json(&line);
            workspace.assert_steps("y.csv", &outputs(change, rounding, overflow), out_frac, &line);
        }
    }
}
