//! Meets a goal that is judged on samples, by bisecting the error that the model allows.

use index_vec::IndexVec;

use super::descend::{Limits, descend};
use super::goal::{Criterion, Test};
use super::model::{Model, Row};
use super::observe::unrounded;
use super::proven::loads;
use super::space::{Solution, Space};
use crate::accuracy::{Care, Prover};
use crate::choices::{Choices, Trimmed, Verdict};
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Interval};
use crate::ideal::Ideal;
use crate::ir::PortId;
use crate::sim::trial::{Inputs, Trial};
use crate::sim::{Outcome, Produced};

/// The errors that are tried first, and the closeness at which bisection ends, in bits below an output's range.
const FIRST_TRIES: [f64; 5] = [8.0, 16.0, 24.0, 40.0, 72.0];
const CLOSE_ENOUGH: f64 = 0.25;

pub struct Judge<'a> {
    ideal: &'a Ideal,
    criterion: &'a Criterion,
    inputs: Inputs,
    meant: IndexVec<PortId, Vec<Fixed>>,
}

impl<'a> Judge<'a> {
    /// `trimmed` is any design for the ideal one.
    pub fn new(ideal: &'a Ideal, trimmed: &Trimmed, prover: &Prover<'_>, test: &'a Test) -> Result<Self> {
        let inputs = test.samples.load(&ideal.design)?;
        let meant = match test.criterion {
            Criterion::Sqnr(_) => {
                Trial::ideal(&unrounded(&ideal.design, trimmed, prover), &inputs, usize::MAX, None).whole()?
            }
            Criterion::Custom(..) => IndexVec::new(),
        };
        if matches!(test.criterion, Criterion::Sqnr(_)) && meant.iter().flatten().all(Fixed::is_zero) {
            let error =
                Error::new("every output is 0 on the samples, so there is no signal to compare noise with");
            return Err(error.help("give samples that the design responds to"));
        }
        Ok(Self { ideal, criterion: &test.criterion, inputs, meant })
    }

    /// What the samples show, or why they do not meet the goal.
    pub fn verdict(&self, choices: &Choices) -> Result<Verdict> {
        let accel = self.ideal.with(choices.clone())?;
        let outputs = Trial::actual(&accel.design, &accel.plan, &self.inputs, usize::MAX, None).whole()?;
        let unmet = Error::unmet(format!("{} cannot be met", self.criterion));
        let verdict = Verdict { is_measured: true, ..Verdict::default() };
        match self.criterion {
            Criterion::Sqnr(least) => {
                let ratio = outputs
                    .iter()
                    .zip(&self.meant)
                    .map(|(actual, meant)| sqnr(actual, meant))
                    .fold(f64::INFINITY, f64::min);
                let unmet = unmet.note(format!("the finest formats that were tried reach {ratio:.1} dB"));
                (ratio >= *least)
                    .then_some(Verdict { sqnr_db: Some(ratio).filter(|it| it.is_finite()), ..verdict })
                    .ok_or(unmet)
            }
            Criterion::Custom(_, is_met) => {
                let ports = accel.design.ports.iter().zip(outputs).filter(|(port, _)| port.kind.is_output());
                let produced = |(port, values): (&crate::ir::Port, Vec<Fixed>)| Produced {
                    name: port.name.clone(),
                    count: values.len() as u64,
                    values,
                    frames: Vec::new(),
                };
                let outcome = Outcome { outputs: ports.map(produced).collect(), ..Outcome::default() };
                is_met(&outcome)
                    .then_some(verdict)
                    .ok_or(unmet.note("it fails with the finest formats that were tried"))
            }
        }
    }
}

/// In decibels. A value that only one side has is all noise.
fn sqnr(actual: &[Fixed], meant: &[Fixed]) -> f64 {
    let at = |values: &[Fixed], place: usize| values.get(place).cloned().unwrap_or_default();
    let errors = (0..actual.len().max(meant.len())).map(|place| &at(actual, place) - &at(meant, place));
    let power = |value: &Fixed| value.to_f64().powi(2);
    let noise: f64 = errors.map(|error| power(&error)).sum();
    if noise == 0.0 {
        f64::INFINITY
    } else {
        10.0 * libm::log10(meant.iter().map(power).sum::<f64>() / noise)
    }
}

pub fn tune(space: &Space<'_>, test: &Test) -> Result<Solution> {
    let prover = space.prover(&space.trimmed)?;
    let outputs = prover.outputs(Care::Quick);
    let (rows, judge) =
        (space.rows(&prover, &outputs, false, true), Judge::new(space.ideal, &space.trimmed, &prover, test)?);
    let spans: Vec<f64> =
        outputs.iter().map(|it| Interval::from(&space.plan.ports[it.port]).width()).collect();
    let search = |is_centred: bool| bisect(|bits| attempt(space, &judge, &rows, &spans, bits, is_centred));
    match rayon::join(|| search(false), || search(true)) {
        (Ok(plain), Ok(centred)) => Ok(if centred.cost < plain.cost { centred } else { plain }),
        (plain, centred) => plain.or_else(|error| centred.map_err(|_| error)),
    }
}

/// The cheapest solution among those that are tried. More bits tend to meet the goal, but need not.
fn bisect(attempt: impl Fn(f64) -> Result<Solution>) -> Result<Solution> {
    let (mut fails, mut first) = (-2.0, (FIRST_TRIES[0], attempt(FIRST_TRIES[0])));
    for bits in &FIRST_TRIES[1..] {
        if first.1.is_err() {
            (fails, first) = (first.0, (*bits, attempt(*bits)));
        }
    }
    let (mut meets, mut best) = (first.0, first.1?);
    while meets - fails > CLOSE_ENOUGH {
        let bits = (meets + fails) / 2.0;
        match attempt(bits) {
            Ok(found) => (meets, best) = (bits, if found.cost < best.cost { found } else { best }),
            Err(_) => fails = bits,
        }
    }
    Ok(best)
}

fn attempt(
    space: &Space<'_>,
    judge: &Judge<'_>,
    rows: &[Row],
    spans: &[f64],
    bits: f64,
    is_centred: bool,
) -> Result<Solution> {
    let mut limits =
        Limits { reaches: vec![[0.0; 2]; spans.len()], is_centred, least_bits: (bits / 4.0).max(2.0) as i32 };
    let bases = loads(&Model::new(space, space.finest(), rows), rows, &limits);
    limits.reaches = bases
        .iter()
        .zip(spans)
        .map(|(base, span)| base.map(|base| base + span * libm::exp2(-bits)))
        .collect();
    let model = descend(space, rows, &limits);
    let reaches = loads(&model, rows, &Limits { is_centred: false, ..limits });
    let offset = |(output, [down, up]): (usize, [f64; 2])| {
        space.offset(&model, output, Interval::new(-down, up)).filter(|_| is_centred)
    };
    let (choices, cost) =
        space.finished(&model, &reaches.into_iter().enumerate().filter_map(offset).collect::<Vec<_>>())?;
    Ok(Solution { verdict: judge.verdict(&choices)?, choices, cost })
}
