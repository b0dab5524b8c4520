//! What a clock does to a pipeline.

use dashu_int::IBig;
use millrace::prelude::*;

use crate::support::{Case, check_all, random};

fn at(mhz: f64, body: impl FnOnce()) -> Accel {
    accel("piped", body).unwrap().clock(mhz).unwrap()
}

fn interval(design: &Accel) -> u32 {
    design.analyze().unwrap().loops[0].ii
}

/// The width of each cell of this kind.
fn widths(design: &Accel, kind: &str) -> Vec<u32> {
    let width = |line: &str| line.split_once(&format!(" = {kind}"))?.0.rsplit_once(' ')?.1[1..].parse().ok();
    design.text(millrace::Stage::Netlist).unwrap().lines().filter_map(width).collect()
}

#[test]
fn a_wide_accumulator_is_cut_into_pieces_and_takes_a_value_each_cycle() {
    let design = at(250.0, || {
        let total = reg("total", 0);
        total.set((total.get() + stream_in("x", signed(200))).wrap(signed(200)));
        stream_out("y", total.get());
    });
    assert_eq!(interval(&design), 1);
    assert!(widths(&design, "Add").iter().all(|&bits| bits < 48));
    // Adding 1 to a run of ones carries through every piece.
    let ones: IBig = (IBig::ONE << 190) - 1;
    let x = [ones.clone(), IBig::ONE, IBig::NEG_ONE, -&ones, IBig::NEG_ONE, IBig::from(2)];
    let y = [ones.clone(), &ones + 1, ones, IBig::ZERO, IBig::NEG_ONE, IBig::ONE];
    check_all([Case::of("accumulator", design).input("x", x).expect("y", y)]);
}

#[test]
fn a_long_filter_of_wide_sums_is_no_deeper_than_a_short_one() {
    let latency = |taps: usize| {
        let taps = random(taps, -30_000..=30_000, 3);
        let design = at(250.0, || {
            let x = stream_in("x", signed(20));
            stream_out("y", sum(taps.iter().enumerate().map(|(k, &tap)| tap * x.delay(k))));
        });
        design.hardware().unwrap().interface.latency.unwrap()
    };
    assert!(latency(300) <= latency(30) + 4);
}

#[test]
fn registers_go_where_values_are_narrow() {
    // The square root takes many stages. Meanwhile, 4 bits can wait in place of their 12 multiples.
    let flip_flops = |multiples: i64| {
        let design = at(200.0, || {
            let (x, small) = (stream_in("x", unsigned(24)), stream_in("small", unsigned(4)));
            let late = x.sqrt().round(0);
            row_out("y", (0..multiples).map(|n| (small + 17 * n + 3).lt(late)));
        });
        let design = design.interface(Flow::Fixed);
        (
            widths(&design, "Register").iter().sum::<u32>(),
            design.hardware().unwrap().interface.latency.unwrap(),
        )
    };
    let ((few, latency), (many, _)) = (flip_flops(1), flip_flops(12));
    assert!(latency > 6 && many - few <= 11 * 2 * 9, "{few} and {many} over {latency} stages");
}

#[test]
fn a_value_waits_in_one_register_for_a_whole_interval() {
    // Eight reads of one stream take a cycle each, so each word but the last must wait for the row.
    let design = at(100.0, || {
        let x = input("x", unsigned(37));
        row_out("y", [(); 8].map(|()| x.read()));
    });
    assert_eq!(interval(&design), 8);
    let words = widths(&design, "Register").into_iter().filter(|&bits| bits == 37).count();
    assert!((7..=10).contains(&words), "{words} registers");
    let x = random(64, 0..=(1 << 37) - 1, 1);
    check_all([Case::of("rows", design).input("x", x.clone()).expect("y", x)]);
}

#[test]
fn the_bits_of_a_signed_value_are_a_subscript() {
    let case = Case::new("lookup", || {
        let x = stream_in("x", signed(4));
        stream_out("y", table("squares", (0..16).map(|n| n * n)).at((x + 1).wrap(signed(4)).bits(0..4)));
    });
    let case = case.made("registered", |design| design.clock(400.0).unwrap());
    check_all([case.input("x", -8..8).expect("y", (-7..9).map(|n: i64| (n & 15).pow(2)))]);
}

#[test]
fn inputs_of_any_range_are_taken_together() {
    let design =
        at(150.0, || stream_out("y", sum(["a", "b", "c", "d"].map(|name| stream_in(name, integer(3..=90))))));
    assert_eq!(interval(&design), 1);
}

#[test]
fn a_long_pipeline_takes_a_value_each_cycle_with_no_stall_in_its_stages() {
    let design =
        at(250.0, || stream_out("y", (0..40).fold(stream_in("x", signed(16)), |y, n| (y - n).abs())));
    let (hardware, x) = (design.hardware().unwrap(), random(300, -32768..=32767, 1));
    assert!(hardware.interface.latency.unwrap() > 30 && !hardware.verilog.contains("go1"));
    let y = x.iter().map(|&x| (0..40).fold(x, |y, n| (y - n).abs()));
    let cycles = 300 + u64::from(hardware.interface.latency.unwrap());
    check_all([Case::of("long", design).input("x", x.clone()).expect("y", y).within_cycles(cycles)]);
}

#[test]
fn feedback_is_added_last_however_it_was_written() {
    let design = at(150.0, || {
        let total = reg("total", 0);
        let terms = row_in("x", 9, signed(8));
        total.set(terms.iter().fold(total.get(), |total, &term| total + term).wrap(signed(16)));
        stream_out("y", total.get());
    });
    assert_eq!(interval(&design), 1);
}
