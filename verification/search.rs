//! `explore` over a design's parameters.

use std::process::Stdio;
use std::time::Duration;

use millrace::prelude::*;
use serde_json::Value;

use crate::support::Workspace;
use crate::support::gallery::build;

const DOT: &str = "dot --set n=96 --set bits=4 --bus-bits 32";

fn figure(point: &Value, key: &str) -> f64 {
    point[key].as_f64().unwrap_or_else(|| panic!("{point} has no {key}"))
}

fn settings(point: &Value) -> String {
    let settings = point["settings"].as_object().unwrap().iter();
    settings.map(|(key, value)| format!(" {key}={}", value.as_str().unwrap())).collect()
}

/// The cycles of a point of `DOT`, by a run of the whole hardware.
fn simulated(point: &Value) -> f64 {
    let design = build(&format!("dot n=96 bits=4{}", settings(point))).buses(1, 32).unwrap();
    design.sim().engine(Engine::Cycle).run().unwrap().cycles.unwrap() as f64
}

#[test]
fn the_front_and_the_choice_are_those_of_an_exhaustive_search() {
    let workspace = Workspace::new();
    let sweeps = "--sweep par=1,2,3,4,8,16 --sweep tile=8,32,96 --sweep schedule=pipelined,sequential";
    let report = workspace.json(&format!("explore {DOT} {sweeps} --budget dsps=4 -o plan.json"));
    let (points, chosen) = (report["points"].as_array().unwrap(), &report["chosen"]);
    assert_eq!(points.len(), 36);
    assert!(points.iter().any(|point| point["cycles"].is_null()), "no run is cut short");

    let fitting = points.iter().filter(|point| figure(&point["estimate"], "dsps") <= 4.0);
    let all: Vec<_> = fitting.map(|point| (point, [figure(point, "area"), simulated(point)])).collect();
    for &(point, [area, cycles]) in &all {
        let is_beaten =
            all.iter().any(|&(_, other)| other[0] <= area && other[1] <= cycles && other != [area, cycles]);
        assert_eq!(point["on_front"], !is_beaten, "{point}");
        assert!(point["cycles"].as_f64().is_none_or(|predicted| predicted == cycles), "{point}");
    }
    let fastest = all.iter().map(|it| it.1[1]).fold(f64::MAX, f64::min);
    assert!(
        figure(chosen, "simulated_cycles") <= 1.01 * fastest && figure(&chosen["estimate"], "dsps") <= 4.0
    );
    let planned = workspace.json(&format!("sim {DOT} --plan plan.json --engine cycle"));
    assert_eq!(planned["cycles"], chosen["cycles"]);
}

#[test]
fn a_design_offers_what_is_not_set() {
    let workspace = Workspace::new();
    let line = format!("explore {DOT} --set tile=32 --set schedule=pipelined");
    let report = workspace.json(&line);
    let tried: String = report["points"].as_array().unwrap().iter().map(settings).collect();
    assert_eq!(tried, " par=1 par=2 par=4 par=8 par=16 par=32");
    let printed = String::from_utf8(workspace.millrace(&line).output().unwrap().stdout).unwrap();
    assert!(
        printed.contains("<- chosen") && printed.lines().any(|line| line.contains('|') && line.contains('@'))
    );
}

#[test]
fn the_clock_and_the_error_are_searched_too() {
    let sweeps = "--sweep clock=50,200 --sweep max_error=2,0.6 --max-error 1";
    let report = Workspace::new().json(&format!("explore color {sweeps} --samples 100"));
    assert_eq!(settings(&report["chosen"]), " clock=200 max_error=0.6");
    assert_eq!(figure(&report["chosen"], "microseconds"), figure(&report["chosen"], "cycles") / 200.0);
}

#[test]
fn a_budget_that_nothing_fits_is_an_unmet_goal() {
    let workspace = Workspace::new();
    let output =
        workspace.millrace(&format!("explore {DOT} --sweep par=1,2 --budget 0.1%")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("the budget is 83"));
    let output = workspace.millrace("explore color --budget logic_cells=9 -o plan.json").output().unwrap();
    assert_eq!((output.status.code(), workspace.files().len()), (Some(1), 0));
    workspace
        .assert_refuses(&mut workspace.millrace("explore dot --budget luts=9"), &["luts=9", "logic_cells"]);
}

#[test]
fn an_interrupted_search_keeps_its_points_and_ends_as_an_unbroken_one() {
    let workspace = Workspace::new();
    let search = |cache: &str| {
        let mut command = workspace.millrace(&format!("explore {DOT} --json"));
        command.env("MILLRACE_CACHE", workspace.path(cache)).stdout(Stdio::piped());
        command
    };
    let kept = || {
        let entries =
            std::fs::read_dir(workspace.path("broken/millrace-builds")).into_iter().flatten().flatten();
        let files =
            entries.map(|entry| entry.path()).filter(|path| path.to_string_lossy().contains("point-"));
        files.map(|path| (path.metadata().unwrap().modified().unwrap(), path)).collect::<Vec<_>>()
    };
    let mut child = search("broken").spawn().unwrap();
    while kept().len() < 3 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let before = kept();

    let [resumed, unbroken] = ["broken", "fresh"].map(|cache| search(cache).output().unwrap().stdout);
    assert!(resumed == unbroken && !resumed.is_empty());
    let after = kept();
    assert!(before.len() >= 3 && after.len() == 60 && before.iter().all(|point| after.contains(point)));
}
