//! `explore` writes plans that meet their goals, and the other commands follow only plans that fit.

use serde_json::{Value, json};

use crate::support::{Workspace, assert_mentions, random};

const DIVIDER: &str = "(FPCore (a b) :pre (and (<= 1 a 10) (<= 2.2 b 47)) (/ (* a b) (+ a b 0.1)))";

fn with_programs() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("divider.fpcore", DIVIDER);
    workspace.write("square.fpcore", "(FPCore (x) :pre (<= -1 x 1) (* 0.7 (* x x)))");
    workspace.write("taps.csv", "0.3\n0.45\n-0.2\n");
    workspace
}

fn write_column(workspace: &Workspace, name: &str, values: &[f64]) {
    workspace.write(name, values.iter().map(|value| format!("{value}\n")).collect::<String>());
}

fn read_column(workspace: &Workspace, name: &str) -> Vec<f64> {
    workspace.read(name).lines().map(|line| line.parse().unwrap()).collect()
}

/// Both ends, and then decimals that lie on no binary step.
fn spread(low: f64, high: f64, seed: u64) -> Vec<f64> {
    let inner =
        random(300, 1..=999_982, seed).into_iter().map(|it| low + (high - low) * it as f64 / 999_983.0);
    [low, high].into_iter().chain(inner).collect()
}

fn figure(point: &Value, key: &str) -> f64 {
    point[key].as_f64().unwrap_or_else(|| panic!("there is no `{key}` in {point:#}"))
}

#[test]
fn the_hardware_of_a_plan_is_within_its_goal() {
    let (workspace, goal) = (with_programs(), 2f64.powi(-9));
    let report = workspace.json("explore divider.fpcore --max-error 2^-9 -o plan.json");
    assert!(figure(&report["chosen"], "error_bound") <= goal);
    assert!(report["points"].as_array().unwrap().contains(&report["chosen"]));
    let (a, b) = (spread(1.0, 10.0, 1), spread(2.2, 47.0, 2));
    write_column(&workspace, "a.csv", &a);
    write_column(&workspace, "b.csv", &b);
    let run = workspace.json("cosim divider.fpcore --plan plan.json --in a=a.csv --in b=b.csv --out y=y.csv");
    assert_eq!((&run["matched"], &run["values_compared"]), (&json!(true), &json!(a.len())));
    for ((y, a), b) in read_column(&workspace, "y.csv").into_iter().zip(a).zip(b) {
        assert!((y - a * b / (a + b + 0.1)).abs() <= goal, "{y} at {a}, {b}");
    }
}

#[test]
fn a_ratio_of_signal_to_noise_is_met_on_the_given_data() {
    let (workspace, x) = (with_programs(), spread(-1.0, 1.0, 3));
    write_column(&workspace, "x.csv", &x);
    workspace.json("sim square.fpcore --sqnr 50 --in x=x.csv --out y=y.csv --engine reference");
    let exact = || x.iter().map(|x| 0.7 * x * x);
    let noise: f64 =
        read_column(&workspace, "y.csv").iter().zip(exact()).map(|(y, it)| (y - it).powi(2)).sum();
    let db = 10.0 * (exact().map(|it| it * it).sum::<f64>() / noise).log10();
    assert!((50.0..62.0).contains(&db), "{db} dB");
}

#[test]
fn measured_ranges_are_stored_and_checked() {
    let workspace = Workspace::new();
    workspace.write("gap.fpcore", "(FPCore (a b) :pre (and (<= 0 a 4) (<= 0 b 4)) (/ 1 (- a b)))");
    write_column(&workspace, "a.csv", &[2.0, 3.0, 4.0]);
    write_column(&workspace, "b.csv", &[1.0, 1.0, 1.5]);
    let data = "--in a=a.csv --in b=b.csv";
    workspace.assert_refuses(&mut workspace.millrace("explore gap.fpcore --max-error 0.01"), &["divisor"]);
    workspace.json(&format!("explore gap.fpcore --max-error 0.01 --measure {data} -o plan.json"));
    let sim = "sim gap.fpcore --plan plan.json --engine reference --out y=y.csv";
    workspace.json(&format!("{sim} {data}"));
    let errors =
        read_column(&workspace, "y.csv").into_iter().zip([1.0, 0.5, 0.4]).map(|(y, it)| (y - it).abs());
    assert_eq!(errors.filter(|&error| error <= 0.01).count(), 3);
    workspace
        .assert_refuses(&mut workspace.millrace(&format!("{sim} --in a=a.csv --in b=a.csv")), &["outside"]);
}

#[test]
fn with_no_goal_nothing_is_chosen_or_written() {
    let workspace = with_programs();
    let before = workspace.files();
    let report = workspace.json("explore square.fpcore");
    assert!(report["chosen"].is_null() && workspace.files() == before);
    let [smallest, .., largest] = &report["points"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert!(figure(smallest, "area") < figure(largest, "area"));
    assert!(figure(smallest, "error_bound") > figure(largest, "error_bound"));
    assert_eq!((&smallest["settings"], smallest.get("cycles")), (&json!({}), Some(&Value::Null)));
}

#[test]
fn a_sweep_chooses_the_smallest_point_that_meets_the_goal() {
    let (workspace, fir) = (with_programs(), "fir --set taps=taps.csv --set in_bits=8");
    let report =
        workspace.json(&format!("explore {fir} --sweep out_bits=4,10,exact --max-error 4e-3 -o plan.json"));
    let (points, chosen) = (report["points"].as_array().unwrap(), &report["chosen"]);
    let swept: Vec<_> = points.iter().map(|point| &point["settings"]["out_bits"]).collect();
    assert_eq!(swept, ["10", "exact"]);
    assert!(points.iter().all(|point| figure(point, "area") >= figure(chosen, "area")));
    let plan: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
    assert_eq!(plan["settings"], chosen["settings"]);
    let analysis = workspace.json(&format!("analyze {fir} --plan plan.json"));
    assert!(figure(&analysis["outputs"][0], "error_bound") <= 4e-3);
    let overruled = format!("analyze {fir} --set out_bits=12 --plan plan.json");
    workspace.assert_refuses(&mut workspace.millrace(&overruled), &["does not fit"]);
}

#[test]
fn a_goal_that_cannot_be_met_has_status_1() {
    let workspace = with_programs();
    for line in ["--set out_bits=4", "--sweep out_bits=4,5"] {
        let line = format!("explore fir --set taps=taps.csv {line} --max-error 1e-6 -o plan.json");
        let output = workspace.millrace(&line).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_mentions(String::from_utf8_lossy(&output.stderr), &["fir.rs"]);
        assert!(!workspace.path("plan.json").exists());
    }
}

#[test]
fn plans_that_do_not_fit_are_refused() {
    let workspace = with_programs();
    workspace.json("explore square.fpcore --max-error 0.01 -o square.json");
    let plan = workspace.read("square.json");
    workspace.write("cut.json", &plan[..plan.len() / 2]);
    workspace.write("future.json", plan.replace("\"version\": 1", "\"version\": 99"));
    workspace.write("changed.fpcore", workspace.read("square.fpcore").replace("0.7", "0.9"));
    for (line, parts) in [
        ("gen divider.fpcore --plan square.json", &["square.json", "made for `square`"][..]),
        ("gen changed.fpcore --plan square.json", &["square.json", "does not fit"]),
        ("gen square.fpcore --plan cut.json", &["cut.json", "not a precision plan"]),
        ("gen square.fpcore --plan future.json", &["future.json", "version 99"]),
        ("gen square.fpcore --plan absent.json", &["absent.json"]),
        ("gen square.fpcore --plan square.json -o .", &["square.json", "replace"]),
    ] {
        workspace.assert_refuses(&mut workspace.millrace(line), parts);
    }
}

#[test]
fn faulty_options() {
    let workspace = with_programs();
    for (line, parts) in [
        ("explore square.fpcore -o plan.json", &["--max-error"][..]),
        ("explore square.fpcore --max-error 0.1 -o ./square.fpcore", &["replace"]),
        ("explore fir --set taps=taps.csv --max-error 0.1 -o taps.csv", &["replace"]),
        ("explore square.fpcore --max-error 0.1 -o nowhere/plan.json", &["nowhere"]),
        ("explore square.fpcore --max-error -1", &["maximum error", "-1"]),
        ("explore square.fpcore --max-error nan", &["maximum error", "NaN"]),
        ("explore square.fpcore --max-error 2^x", &["2^-15"]),
        ("explore square.fpcore --max-error 0.1 --sqnr 40", &["--max-error", "--sqnr"]),
        ("explore fir --sweep tapz=1,2", &["`tapz`", "taps"]),
        ("explore fir --sweep in_bits=8,many", &["`many`"]),
        ("explore fir --sweep in_bits=8,9 --set in_bits=10", &["`in_bits` is swept"]),
        ("explore fir --sweep clock=100,150 --clock 50", &["`clock` is swept"]),
        ("gen square.fpcore --uniform-frac 8 --max-error 0.1", &["--uniform-frac", "--max-error"]),
        ("gen square.fpcore --rounding floor", &["--uniform-frac"]),
        ("gen square.fpcore --measure", &["--in"]),
    ] {
        workspace.assert_refuses(&mut workspace.millrace(line), parts);
    }
}
