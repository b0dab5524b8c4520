//! Any name gives legal Verilog.

use millrace::prelude::*;

use crate::support::{Case, check_all};

const AWKWARD: [&str; 16] = [
    "reg",
    "logic",
    "int",
    "a b",
    "a_b",
    "größe",
    "x*/",
    "/*x",
    "two\nlines",
    "9",
    "`define",
    "clk",
    "rst",
    "done",
    "delete",
    "verilator lint_off",
];

#[test]
fn ports_take_any_name() {
    let streams = Case::new("streams", || {
        let x = stream_in("module", signed(8));
        AWKWARD.iter().zip(0..).for_each(|(name, k)| stream_out(name, x + k));
    });
    let arguments = Case::new("arguments", || {
        arg_out("y", sum(AWKWARD.iter().zip(0..).map(|(name, k)| arg_in(name, unsigned(1)) << k)));
    });
    let numbered = || AWKWARD.iter().zip(0..);
    check_all([
        numbered()
            .fold(streams.input("module", [1, -5]), |case, (name, k)| case.expect(name, [k + 1, k - 5])),
        numbered().fold(arguments, |case, (name, k)| case.input(name, [k % 2])).expect("y", [0xaaaa]),
    ]);
}

#[test]
fn values_stores_and_loops_take_any_name_twice() {
    let names = || AWKWARD.iter().chain(&AWKWARD);
    let chain = |name, link: fn(Num, &&str) -> Num| {
        Case::new(name, || stream_out("y", names().fold(stream_in("x", signed(8)), link)))
            .input("x", [3, -128])
            .expect("y", [35, -96])
    };
    check_all([
        chain("values", |x, name| (x + 1).named(name)),
        chain("registers", |x, name| reg(name, x + 1).get()),
        chain("loops", |x, name| x + over(2).named(name).sum(|i| i)),
        chain("memories", |x, name| {
            let memory = sram(name, 2);
            memory.write(x.bits(0..1), x + 1);
            memory.at(x.bits(0..1))
        }),
    ]);
}

#[test]
fn designs_take_any_name() {
    check_all(["reg", "logic", "int", "a b", "größe", "x*/", "clk", "y_tdata"].map(|name| {
        Case::new(name, || stream_out("y", -stream_in("x", signed(4)))).input("x", [-8]).expect("y", [8])
    }));
}
