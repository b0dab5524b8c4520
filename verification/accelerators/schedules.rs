//! Schedules and lanes change cycles and memory, and never a bit.

use millrace::prelude::*;

use crate::support::gallery::build;
use crate::support::{Case, assert_mentions, check_all, controller};

/// Passes six blocks of 64 through two SRAMs.
fn staged(schedule: Schedule) -> Case {
    let case = Case::new("staged", || {
        let (scale, y) = (arg_in("scale", signed(8)), output("y"));
        over(6).schedule(schedule).each(|block| {
            let first = sram("first", 64).load(|i: Num| (64 * block + i) * scale);
            let second = sram("second", 64).load(|i: Num| first.at(i) + 1);
            over(64).each(|i| y.write(second.at(i) * 3));
        });
        arg_out("echo", scale);
    });
    case.input("scale", [-7]).expect("y", (0..6 * 64).map(|i| (i * -7 + 1) * 3))
}

#[test]
fn schedules_trade_memory_for_cycles() {
    let cases = [Schedule::Sequential, Schedule::Pipelined, Schedule::Streaming].map(staged);
    let bits = cases.each_ref().map(Case::memory_bits);
    assert!(bits[0] < bits[1], "{bits:?}");
    let cycles: Vec<u64> = check_all(cases).iter().map(|it| it.cycles.unwrap()).collect();
    // In blocks: three stages in turn; two to fill the pipeline; none to fill it.
    assert_eq!(cycles.iter().map(|it| it / 64).collect::<Vec<_>>(), [18, 8, 6], "{cycles:?}");
}

#[test]
fn a_named_loop_of_one_trip_is_still_reported() {
    let outcome = build("dot n=8 par=8").cosim().run().unwrap();
    assert_eq!(controller(&outcome, "compute").iterations, 1);
}

#[test]
fn lanes_on_an_outer_loop_save_cycles() {
    let outcomes = check_all([1, 4].map(|lanes| {
        let case = Case::new("outer", || {
            let scale = arg_in("scale", unsigned(4));
            arg_out("y", over(11).par(lanes).sum(|i| over(50).sum(|j| (i ^ j) * scale)));
        });
        case.input("scale", [7]).expect("y", [(0..550).map(|at| ((at / 50) ^ (at % 50)) * 7).sum::<i32>()])
    }));
    let [one, four] = [0, 1].map(|at| outcomes[at].cycles.unwrap());
    assert!(one <= 570 && 3 * four < one, "{one} and {four} cycles");
}

#[test]
fn an_interval_above_one_is_reported_with_its_limit() {
    let line = line!() + 3;
    let case = Case::new("pairs", || {
        let (x, y) = (input("x", unsigned(8)), output("y"));
        over(50).named("pairs").each(|_| y.write(x.read() - x.read()));
    });
    let analysis = case.design.analyze().unwrap();
    let outcomes = check_all([case.input("x", 0..100).expect("y", [-1; 50]).within_cycles(110)]);
    for pairs in
        [controller(&outcomes[0], "pairs"), analysis.loops.iter().find(|it| it.name == "pairs").unwrap()]
    {
        assert_eq!(pairs.ii, 2);
        assert_mentions(pairs.limit.as_ref().unwrap(), &["`x`", &format!("schedules.rs:{line}")]);
    }
}
