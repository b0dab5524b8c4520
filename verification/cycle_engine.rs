//! What is particular to the cycle engine. The gallery's test and the fuzzer hold it against Verilator.

use std::collections::HashMap;

use dashu_int::IBig;
use millrace::prelude::*;
use millrace::sim::DramTiming;

use crate::support::Workspace;
use crate::support::gallery::build;
use crate::support::oracle::signed_samples;
use crate::support::{Case, behaviour, check_under};

#[test]
fn arithmetic_is_right_across_the_ends_of_machine_words() {
    let case = |bits: i32| {
        let (a, mut b) = (signed_samples(bits, 60), signed_samples(bits, 60));
        b.rotate_left(1);
        let each = |f: fn(&IBig, &IBig) -> IBig| a.iter().zip(&b).map(|(a, b)| f(a, b)).collect::<Vec<_>>();
        let case = Case::new(&format!("wide{bits}"), || {
            let (a, b) = (stream_in("a", signed(bits as u32)), stream_in("b", signed(bits as u32)));
            stream_out("product", a * b);
            stream_out("difference", a.abs() - b);
            stream_out("larger", a.abs().max(b) ^ (a >> 33).floor());
        });
        let case = case
            .expect("product", each(|a, b| a * b))
            .expect("difference", each(|a, b| a.clone().max(-a) - b));
        let case = case.expect("larger", each(|a, b| a.clone().max(-a).max(b.clone()) ^ (a >> 33)));
        case.input("a", a).input("b", b)
    };
    let on_ecp5 = case(70).made("on an ECP5", |design| design.target(Target::Ecp5).clock(150.0).unwrap());
    let cases: Vec<Case> =
        [32, 33, 63, 64, 65, 128, 129, 200].map(case).into_iter().chain([on_ecp5]).collect();
    check_under(&[Simulator::Cycle], &cases);
}

#[test]
fn jumping_over_waits_for_dram_changes_no_count() {
    let design = build("spmv rows=6 cols=6 entries=12");
    let dram = DramTiming { latency: 3000, jitter: 500, overhead: 20, turnaround: 70 };
    for stall in [0.0, 0.4] {
        let [verilator, cycle] = [design.cosim(), design.sim().engine(Engine::Cycle)]
            .map(|run| run.dram(dram).stall(stall).run().unwrap());
        assert!(verilator.cycles.unwrap() > 6000);
        assert_eq!(behaviour(&verilator), behaviour(&cycle));
    }
}

#[test]
fn the_cycle_model_counts_a_run_of_more_cycles_than_one_loop_may_have_trips() {
    let design = accel("countdown", || {
        let left = reg("left", stream_in("x", integer(0..=9)) + 50);
        repeat_while(|| left.get().gt(0), || left.set((left.get() - 1).max(0)));
        stream_out("y", left.get());
    });
    let cycles = design.unwrap().sim().samples(100).max_trips(64).predict_cycles().unwrap();
    assert!(cycles > Some(100 * 50), "{cycles:?}");
}

#[test]
fn the_cycle_model_names_a_loop_that_runs_away() {
    let design = accel("stuck", || {
        let x = stream_in("x", unsigned(4));
        repeat_until(|| x.gt(7));
        stream_out("y", x);
    });
    let error = design.unwrap().sim().input("x", [9, 3]).max_trips(60).predict_cycles().unwrap_err();
    assert!(error.message().contains("gone round 60 times"), "{error}");
}

#[test]
fn a_black_box_runs_as_its_model() {
    let square = black_box("square", "", [("a", integer(3..=9))], ("y", unsigned(7)), 2, |it| {
        assert!(it[0] >= Fixed::from(3), "a bubble reaches the model");
        &it[0] * &it[0]
    });
    let design =
        accel("squares", || stream_out("y", square.call(stream_in("x", integer(3..=9))) + 1)).unwrap();
    let outcome = design.sim().engine(Engine::Cycle).stall(0.5).input("x", [3, 9, 5]).run().unwrap();
    assert_eq!(outcome.output("y"), [10, 82, 26]);
}

/// Each signal's value just before each rising edge of the clock.
fn waveform(text: &str) -> Vec<HashMap<String, u64>> {
    let (mut names, mut values, mut cycles) = (HashMap::new(), HashMap::new(), Vec::new());
    for line in text.lines() {
        let (value, code) = match line.split(' ').collect::<Vec<_>>()[..] {
            ["$var", _, _, code, name, _] => {
                names.insert(code, name.to_owned());
                continue;
            }
            [vector, code] if vector.starts_with('b') => (&vector[1..], code),
            [scalar] if scalar.starts_with(['0', '1']) => scalar.split_at(1),
            _ => continue,
        };
        if names[code] == "clk" && value == "1" {
            cycles.push(values.clone());
        }
        values.insert(names[code].clone(), u64::from_str_radix(value, 2).unwrap());
    }
    cycles
}

#[test]
fn the_command_counts_cycles_and_writes_a_waveform_with_no_verilator() {
    let workspace = Workspace::new();
    workspace.write("x.csv", "1\n2.5\n-1\n");
    let mut command = workspace.millrace("sim quantize --engine cycle --in x=x.csv --trace waves.vcd --json");
    let output = command.env("VERILATOR_ROOT", "/nowhere").env("CXX", "false").output().unwrap();
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(json["cycles"], workspace.json("cosim quantize --in x=x.csv")["cycles"]);
    let cycles = waveform(&workspace.read("waves.vcd"));
    let sent = cycles.iter().filter(|it| it["y_tvalid"] & it["y_tready"] == 1).map(|it| it["y_tdata"]);
    assert_eq!(sent.collect::<Vec<_>>(), [16, 40, 256 - 16]);
}

#[test]
fn stalls_are_refused_by_an_engine_with_no_cycles() {
    let workspace = Workspace::new();
    workspace.assert_refuses(&mut workspace.millrace("sim fir --stall 0.5"), &["--engine cycle"]);
}
