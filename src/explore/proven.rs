//! Meets a maximum error. Each trial is proven; the proof's worst cases join the model as new rows, and
//! the gap between the two moves the model's limits.

use super::descend::{Limits, descend};
use super::goal::Goal;
use super::model::{Model, Row};
use super::space::{Solution, Space, judged};
use crate::accuracy::figure;
use crate::accuracy::{Care, Output, Prover};
use crate::choices::{Choices, Place};
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Interval, Rounding};
use crate::ir::Op;

/// The share of its bound that the finest design's roundings may make up.
const TRACE: f64 = 1e-12;
const UNIFORM_FRACS: [i32; 9] = [4, 8, 12, 16, 20, 24, 32, 48, 64];
const MOST_TRIALS: usize = 14;
/// A trial that uses this share of the room for error, or the third that meets the goal and uses half, is the last.
const FULL: f64 = 0.93;
/// The share of the room that a trial aims at, which leaves some for an offset's own rounding.
const AIM: f64 = 0.985;

pub fn tune(space: &Space<'_>, most: f64) -> Result<Solution> {
    let (prover, goal) = (space.prover(&space.trimmed)?, Goal::max_error(most));
    let attempt = |care: Care, outputs: &[Output]| {
        let rows = space.rows(&prover, outputs, true, true);
        let search = |is_centred: bool| search(space, most, outputs, rows.clone(), is_centred, care);
        let (plain, centred) = rayon::join(|| search(false), || search(true));
        let mut found: Vec<Solution> = plain.into_iter().chain(centred).collect();
        found.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        found.into_iter().find_map(|it| judged(space.ideal, it.choices, &goal, care))
    };
    if let Some(solution) = attempt(Care::Quick, &prover.outputs(Care::Quick)) {
        return Ok(solution);
    }
    let outputs = prover.outputs(Care::Thorough);
    // A bound that is the whole range, or 0, does not shrink with more bits, so the search cannot steer by it.
    let is_possible = outputs.iter().all(|it| it.error.size() <= most * (1.0 + TRACE) + TRACE * TRACE);
    let uniform = |frac: i32| {
        let trims = Choices::uniform(&space.ideal.design, frac, Rounding::Even).trims;
        judged(space.ideal, Choices { trims, ..space.ideal.assumptions() }, &goal, Care::Thorough)
    };
    let last_resort = || UNIFORM_FRACS.into_iter().filter(|_| is_possible).find_map(uniform);
    attempt(Care::Thorough, &outputs)
        .or_else(last_resort)
        .ok_or_else(|| refusal(space, &prover, &outputs, most))
}

/// For each output, the greatest loads of its rows.
pub fn loads(model: &Model<'_>, rows: &[Row], limits: &Limits) -> Vec<[f64; 2]> {
    let mut most = vec![[0.0f64; 2]; limits.reaches.len()];
    for (row, &reaches) in rows.iter().zip(&model.reaches) {
        most[row.output] = [0, 1].map(|side| most[row.output][side].max(limits.loads(reaches)[side]));
    }
    most
}

/// The solutions that a trial has shown to meet the goal.
fn search(
    space: &Space<'_>,
    most: f64,
    finest: &[Output],
    mut rows: Vec<Row>,
    is_centred: bool,
    care: Care,
) -> Vec<Solution> {
    let mut limits = Limits { reaches: vec![[0.0; 2]; finest.len()], is_centred, least_bits: 2 };
    let floors: Vec<[f64; 2]> = finest.iter().map(|it| limits.loads([-it.error.lo, it.error.hi])).collect();
    if floors.iter().flatten().any(|&floor| floor >= most) {
        return Vec::new();
    }
    let bases = loads(&Model::new(space, space.finest(), &rows), &rows, &limits);
    let aim = |output: usize, side: usize, scale: f64| {
        bases[output][side] + (most - floors[output][side]) * AIM * scale
    };
    limits.reaches = (0..floors.len()).map(|output| [0, 1].map(|side| aim(output, side, 1.0))).collect();
    let (mut found, mut last_found) = (Vec::new(), None);
    for number in 0..MOST_TRIALS {
        let model = descend(space, &rows, &limits);
        // The same trial would teach the same, and so come again and again.
        if last_found.take().is_some_and(|settings| settings == model.settings) {
            break;
        }
        let trial = space.trial(&model).ok();
        let prover = trial.as_ref().and_then(|trial| space.prover(trial).ok());
        let outputs = prover
            .as_ref()
            .map(|it| it.outputs(care))
            .filter(|all| all.iter().all(|it| it.error.is_finite()));
        let Some((prover, outputs)) = prover.zip(outputs) else {
            // So few bits have changed the design's nature: a divisor reaches 0, or a filter is unstable.
            limits.least_bits += 4;
            let shrunk = |(reach, base): (&[f64; 2], &[f64; 2])| {
                [0, 1].map(|side| base[side] + (reach[side] - base[side]) / 8.0)
            };
            limits.reaches = limits.reaches.iter().zip(&bases).map(shrunk).collect();
            continue;
        };
        let offset = |(number, output): (usize, &Output)| {
            space.offset(&model, number, output.error).filter(|_| is_centred)
        };
        let offsets: Vec<_> = outputs.iter().enumerate().map(offset).collect();
        let shifted = |(output, offset): (&Output, &Option<(Place, Fixed)>)| {
            let error = output.error + offset.as_ref().map_or(Interval::ZERO, |(_, offset)| offset.into());
            if is_centred { [error.size(); 2] } else { [-error.lo, error.hi] }
        };
        let proven: Vec<[f64; 2]> = outputs.iter().zip(&offsets).map(shifted).collect();
        let used = proven
            .iter()
            .flatten()
            .zip(floors.iter().flatten())
            .map(|(proven, floor)| (proven - floor) / (most - floor));
        let used = used.fold(0.0, f64::max);
        if used <= 1.0 {
            last_found = Some(model.settings.clone());
            let finished = space.finished(&model, &offsets.into_iter().flatten().collect::<Vec<_>>());
            found.extend(finished.ok().map(|(choices, cost)| Solution {
                choices,
                cost,
                verdict: Default::default(),
            }));
            if used >= FULL || (found.len() >= 3 && used > 0.5) {
                break;
            }
        }

        // A row that says much more than the proof is from a design that was too different.
        let is_stale = |row: &Row, reaches: [f64; 2]| {
            limits
                .loads(reaches)
                .iter()
                .any(|&load| load > 2.0 * proven[row.output][0].max(proven[row.output][1]))
        };
        rows = rows
            .iter()
            .zip(&model.reaches)
            .filter(|(row, reaches)| !is_stale(row, **reaches))
            .map(|it| it.0.clone())
            .collect();
        rows.extend(space.rows(&prover, &outputs, true, false));
        let modelled = loads(&Model::new(space, model.settings.clone(), &rows), &rows, &limits);
        // A search that keeps missing aims lower.
        let caution = if found.is_empty() { 0.9f64.powi((number * number / 4) as i32) } else { 1.0 };
        for (output, reach) in limits.reaches.iter_mut().enumerate() {
            *reach = [0, 1].map(|side| {
                let scale = (modelled[output][side] - bases[output][side])
                    / (proven[output][side] - floors[output][side]);
                aim(output, side, caution * if scale > 0.0 { scale.min(4.0) } else { 1.0 })
            });
        }
    }
    found
}

fn refusal(space: &Space<'_>, prover: &Prover<'_>, outputs: &[Output], most: f64) -> Error {
    let design = &space.trimmed.design;
    let error = Error::unmet(format!("{} cannot be met", Goal::max_error(most)));
    let Some(worst) = outputs.iter().max_by(|a, b| a.error.size().total_cmp(&b.error.size())) else {
        return error;
    };
    let name = &design.ports[worst.port].name;
    if !worst.error.is_finite() {
        let (cause, site) = prover.why_unbounded(worst.op);
        let error = error.at(site).note(format!("`{name}` has no error bound: {cause}"));
        return error.help("ask for a signal-to-noise ratio or another measured goal instead");
    } else if worst.error.size() < most {
        let error = error.at(design.nodes[worst.op].site);
        return error
            .note(format!("no formats were found that prove it for `{name}`"))
            .help("allow a larger error");
    }
    let (frac, bound) = (space.most_frac, figure(worst.error.size()));
    let error = error.note(format!(
        "with {frac} fraction bits wherever there is a choice, the bound for `{name}` is {bound}"
    ));
    let Some(&(cause, _)) = prover.parts(worst).first() else { return error.help("allow a larger error") };
    let is_chosen = space.trimmed.places.contains_key(&cause) || design.input_of(cause).is_some();
    let (why, help) = match design.nodes[cause].op {
        Op::Saturate(_) if prover.jumps_at(cause) => (
            "where this saturation acts in feedback, errors can build up to its whole range",
            "scale the filter so that it cannot act, leave it out, or ask for a signal-to-noise ratio instead",
        ),
        _ if prover.jumps_at(cause) => (
            "most of that is from here, where the least error before can make the value jump",
            "keep the inputs' ranges clear of the jump, or ask for a signal-to-noise ratio instead",
        ),
        Op::Round(..) | Op::Function(..) if !is_chosen => (
            "most of that is from this rounding, which the design asks for",
            "give it more bits, or leave it out",
        ),
        Op::Saturate(_) => {
            ("most of that is from this saturation's limits", "put them on its operand's step")
        }
        _ => ("this value has no binary form, or more bits than its port", "allow a larger error"),
    };
    error.at(design.nodes[cause].site).note(why).help(help)
}
