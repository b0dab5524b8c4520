//! Arithmetic that fixed-point libraries often get wrong, on variables and on constants.

use dashu_int::IBig;
use millrace::prelude::*;

use crate::support::oracle::{power, signed_samples};
use crate::support::{Case, check_all, steps};

/// `y` is `f` of a stream, and `folded` is `f` of a constant. The first input is the constant.
fn unary(name: &str, ty: Type, f: impl Fn(Num) -> Num, x: Vec<Fixed>, y: Vec<Fixed>) -> Case {
    let case = Case::new(name, || {
        stream_out("y", f(stream_in("x", ty)));
        stream_out("folded", f(constant(&x[0])));
    });
    case.input("x", x).expect("folded", vec![y[0].clone(); y.len()]).expect("y", y)
}

/// `f` of every signed byte, against `count`, which gives steps of 2^-`frac`.
fn on_bytes(name: &str, f: impl Fn(Num) -> Num, frac: i32, count: impl Fn(i32) -> i32) -> Case {
    unary(name, signed(8), f, steps(-128..128, 0), steps((-128..128).map(count), frac))
}

#[test]
fn signs_and_halves() {
    let halved = |name, mode, y: [i32; 3]| {
        unary(name, signed(8), |x| (x / 2).round_by(0, mode), steps([-3, 3, -4], 0), steps(y, 0))
    };
    check_all([
        on_bytes("square", |x| x * x, 0, |x| x * x),
        on_bytes("negation", |x| -x, 0, |x| -x),
        on_bytes("absolute", Num::abs, 0, i32::abs),
        on_bytes("half", |x| x / 2, 1, |x| x),
        on_bytes("clamp", |x| x.max(-5).min(100), 0, |x| x.clamp(-5, 100)),
        on_bytes("bounded", |x| x.clamp(-5, 100), 0, |x| x.clamp(-5, 100)),
        on_bytes("shifted_up", |x| x << x.bits(0..3), 0, |x| x << (x & 7)),
        on_bytes("shifted_down", |x| x >> (x.bits(0..3) - 2), 5, |x| (x << 7) >> (x & 7)),
        on_bytes("votes", |x| x.gt(3) + x.bit(1) * x, 0, |x| i32::from(x > 3) + (x >> 1 & 1) * x),
        on_bytes("logic", |x| (x & 0x3c) | (x ^ -7), 0, |x| (x & 0x3c) | (x ^ -7)),
        on_bytes("sign_bits", |x| x.bits(6..12), 0, |x| (x >> 6) & 63),
        halved("floored", Rounding::Floor, [-2, 1, -2]),
        halved("truncated", Rounding::Zero, [-1, 1, -2]),
    ]);
}

#[test]
fn steps_rounding_and_slices() {
    let narrow = |x: Num| (x * 0.75).round(0).saturate(-8..8);
    let slice = |x: Num| x.bits(8..24).cast(signed(32));
    let two_thirds = |x: Num| x * (constant(2) / 3).round(2);
    check_all([
        unary("round_and_saturate", signed(8), narrow, steps([10, 2, 6, -128], 0), steps([7, 2, 4, -8], 0)),
        unary("slice", signed(32), slice, steps([0x0080_0000, -0x0080_0000], 0), steps([32768; 2], 0)),
        unary("coarse", signed(8).frac(-2), |x| x / 8, steps([96, -4], 0), steps([24, -1], 1)),
        unary("two_thirds", signed(4), two_thirds, steps([1, -2], 0), steps([3, -6], 2)),
    ]);
}

#[test]
fn two_operands() {
    let binary = |name, ty: Type, f: fn(Num, Num) -> Num, [a, b]: [Vec<Fixed>; 2]| {
        Case::new(name, || stream_out("y", f(stream_in("a", &ty), stream_in("b", &ty))))
            .input("a", a)
            .input("b", b)
    };
    let pair = |a: [i32; 2], b: [i32; 2], frac| [steps(a, frac), steps(b, frac)];
    let address = |x: Num, y: Num| (x >> 4).floor() + (y >> 4).floor() * 40;
    let complex_square = Case::new("complex_square", || {
        let (re, im) = (stream_in("re", signed(2).frac(1)), stream_in("im", signed(2).frac(1)));
        stream_out("y_re", re * re - im * im);
        stream_out("y_im", re * im + im * re);
    });
    check_all([
        binary("product", signed(8), |a, b| a * b, pair([-128, -128], [-128, 127], 0))
            .expect("y", [16384, -16256]),
        binary("mean", signed(8).frac(7), |a, b| (a + b) >> 1, pair([0, 127], [1, 127], 7))
            .expect("y", steps([1, 254], 8)),
        binary("address", unsigned(8), address, pair([100, 255], [200, 255], 0)).expect("y", [486, 615]),
        binary("wrapped", unsigned(4), |a, b| (a - b).wrap(signed(4)), pair([2, 0], [8, 9], 0))
            .expect("y", [-6, 7]),
        complex_square.input("re", [-1]).input("im", [-1]).expect("y_re", [0]).expect("y_im", [2]),
    ]);
}

#[test]
fn resizing_across_machine_words_keeps_the_value() {
    const WIDER: [u32; 10] = [31, 32, 33, 63, 64, 65, 100, 127, 128, 129];
    check_all([1, 31, 32, 33, 64, 65, 128, 129].map(|bits| {
        let x = [vec![IBig::NEG_ONE], signed_samples(bits, 20)].concat();
        let widths = || WIDER.into_iter().filter(|&wider| wider >= bits as u32);
        let case = Case::new(&format!("resize{bits}"), || {
            let x = stream_in("x", signed(bits as u32));
            widths().for_each(|wider| output(&format!("y{wider}")).typed(signed(wider)).write(x));
            stream_out("back", (x + constant(power(200))).wrap(signed(bits as u32)));
        });
        let case = case.input("x", x.clone()).expect("back", x.clone());
        widths().fold(case, |case, wider| case.expect(&format!("y{wider}"), x.clone()))
    }));
}

#[test]
fn formats_have_the_fewest_bits() {
    let design = accel("formats", || {
        let (x, i) = (stream_in("x", signed(8)), stream_in("i", unsigned(2)));
        stream_out("table", table("values", [1.125, 2.25, 1.3125, 2.75]).at(i));
        for (name, range) in [("0 to 4", 0..=4), ("-4 to 3", -4..=3), ("-4 to 4", -4..=4)] {
            stream_out(name, stream_in(&format!("in {name}"), integer(range)));
        }
        stream_out("square", x * x);
        stream_out("product", x * x.delay(1));
        stream_out("negation", -x);
        stream_out("absolute", x.abs());
        stream_out("mean", (x + x.delay(1)) >> 1);
    })
    .unwrap();
    for (name, signed, bits, frac) in [
        ("table", false, 6, 4),
        ("0 to 4", false, 3, 0),
        ("-4 to 3", true, 3, 0),
        ("-4 to 4", true, 4, 0),
        ("square", false, 15, 0),
        ("product", true, 16, 0),
        ("negation", true, 9, 0),
        ("absolute", false, 8, 0),
        ("mean", true, 9, 1),
    ] {
        assert_eq!(design.range_of(name).unwrap().format(), Format { signed, bits, frac }, "{name}");
    }
}
