//! Stored plans.

use millrace::prelude::*;
use serde_json::{Value, json};

use super::{bound_of, step};
use crate::support::{Workspace, assert_mentions};

/// It has every kind of choice: an input, constants, a reciprocal, units, a graph and an assumed range.
fn mixer(gain: f64) -> Ideal {
    let write = || {
        let (x, level) = (stream_in("x", real(0.25..=2.0)), reg("level", 0));
        level.set(gain * level.get() + 0.3 * x + 0.21 * x.delay(1));
        stream_out("y", level.get().measured() * (x + 1) / 7 + 1.5 / x);
    };
    ideal("mixer", write).unwrap()
}

/// The design after a change to the JSON of its uniform plan.
pub fn edited(ideal: &Ideal, edit: impl Fn(&mut Value)) -> Result<Accel> {
    changed(ideal, &ideal.uniform(12, Rounding::Floor)?.precision(), edit)
}

fn changed(ideal: &Ideal, plan: &PrecisionPlan, edit: impl Fn(&mut Value)) -> Result<Accel> {
    let (folder, mut json) = (Workspace::new(), json!(plan));
    edit(&mut json);
    folder.write("plan.json", json.to_string());
    ideal.planned(&PrecisionPlan::read(folder.path("plan.json"))?)
}

fn optimised() -> Accel {
    let measured = mixer(0.7).measure(&Samples::default().input("x", [2.0; 40]), 1.25).unwrap();
    measured.optimise(&Goal::max_error(step(12))).unwrap()
}

#[test]
fn a_plan_gives_the_same_hardware_again() {
    let (folder, design) = (Workspace::new(), optimised());
    design.precision().write(folder.path("plan.json")).unwrap();
    let plan = PrecisionPlan::read(folder.path("plan.json")).unwrap();
    let again = mixer(0.7).planned(&plan).unwrap();
    assert_eq!(again.hardware().unwrap().verilog, design.hardware().unwrap().verilog);
    assert_eq!(json!(optimised().precision()), json!(plan));
    assert_mentions(mixer(0.71).planned(&plan).unwrap_err(), &["plan.json", "does not fit `mixer`"]);
}

/// This file is never written again: every release must open it.
#[test]
fn a_plan_of_version_1_keeps_its_bits() {
    let design =
        mixer(0.7).planned(&PrecisionPlan::read("verification/accuracy/version_1.json").unwrap()).unwrap();
    assert!(bound_of(&design) <= step(12));
    let x = [0.25, 2.0, 1.1, 0.7];
    let y = design.sim().engine(Engine::Reference).input("x", x).run().unwrap().floats("y");
    let mut level = 0.0;
    for (n, (x, before)) in x.into_iter().zip([0.0].into_iter().chain(x)).enumerate() {
        level = 0.7 * level + 0.3 * x + 0.21 * before;
        assert!((y[n] - (level * (x + 1.0) / 7.0 + 1.5 / x)).abs() <= step(12));
    }
    assert_eq!(y.iter().map(|y| y / step(17)).collect::<Vec<_>>(), [788199.0, 137915.0, 227624.0, 322617.0]);
}

#[test]
fn an_edited_plan_must_still_meet_its_goal() {
    let plan = optimised().precision();
    let with_input_bits =
        |frac: i32| changed(&mixer(0.7), &plan, |plan| plan["roundings"][0]["frac"] = json!(frac));
    assert!(bound_of(&with_input_bits(30).unwrap()) <= step(12));
    assert_mentions(with_input_bits(6).unwrap_err(), &["has been edited", "2.44140625e-4"]);
}

#[test]
fn a_graph_that_computes_something_else_is_refused() {
    let error = changed(&mixer(0.7), &optimised().precision(), |plan| {
        plan["adders"][0]["results"][0][1][1] = json!(3)
    });
    assert_mentions(error.unwrap_err(), &["does not fit", "adder graph 0 does not compute"]);
}

#[test]
fn no_change_to_a_number_makes_a_plan_panic_or_lie() {
    fn numbers(value: &Value, path: String, found: &mut Vec<String>) {
        match value {
            Value::Number(_) => found.push(path),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(n, it)| numbers(it, format!("{path}/{n}"), found))
            }
            Value::Object(fields) => {
                fields.iter().for_each(|(key, it)| numbers(it, format!("{path}/{key}"), found))
            }
            _ => {}
        }
    }
    let (ideal, plan, mut paths) = (mixer(0.7), optimised().precision(), Vec::new());
    numbers(&json!(plan), String::new(), &mut paths);
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..300 {
        let number =
            [rng.i64(-3..40), rng.i64(-3..40), 5000, i32::MIN.into(), u32::MAX.into()][rng.usize(..5)];
        let path = &paths[rng.usize(..paths.len())];
        match changed(&ideal, &plan, |plan| {
            *plan.pointer_mut(path).unwrap() = json!(number);
            plan["verdict"]["max_error"] = Value::Null;
        }) {
            Err(error) => assert_eq!(error.kind(), millrace::ErrorKind::Input, "{path} = {number}: {error}"),
            Ok(design) => {
                let output = design.accuracy(&Samples::default().count(10)).unwrap().outputs.remove(0);
                assert!(
                    output.error_bound.is_none() || output.error_found <= output.error_bound,
                    "{path} = {number}"
                );
                accepted += 1;
            }
        }
    }
    assert!((10..250).contains(&accepted), "{accepted}");
}
