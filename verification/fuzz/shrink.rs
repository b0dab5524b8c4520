//! Cuts a failing case down for as long as it still fails.

use super::case::{Case, Step};
use super::check::Verdict;

pub fn shrink(mut case: Case, mut why: String, check: impl Fn(&Case) -> Verdict) -> (Case, String) {
    // Going on from where the last cut was made saves trying again those that failed to help.
    let (mut next, mut has_shrunk) = (0, false);
    loop {
        match smaller(&case).into_iter().nth(next) {
            Some(candidate) => match check(&candidate) {
                Verdict::Failed(reason) => (case, why, has_shrunk) = (candidate, reason, true),
                _ => next += 1,
            },
            None if has_shrunk => (next, has_shrunk) = (0, false),
            None => return (case, why),
        }
    }
}

fn smaller(case: &Case) -> Vec<Case> {
    let mut cases =
        Vec::from_iter((case.samples > 1).then(|| Case { samples: case.samples / 2, ..case.clone() }));
    cases.extend((case.stall > 0.0).then(|| Case { stall: 0.0, ..case.clone() }));
    cases.extend(case.is_polled.then(|| Case { is_polled: false, ..case.clone() }));
    cases.extend(case.clock.map(|_| Case { clock: None, ..case.clone() }));
    cases.extend(
        case.streams.split_last().map(|(_, streams)| Case { streams: streams.into(), ..case.clone() }),
    );
    cases.extend(case.arrays.split_last().map(|(_, arrays)| Case { arrays: arrays.into(), ..case.clone() }));
    cases.extend(cuts(&case.steps).into_iter().map(|steps| Case { steps, ..case.clone() }));
    cases
}

/// The block without one step, with a step replaced by what it holds, or with a cut inside a step.
fn cuts(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut all = Vec::new();
    for (place, step) in steps.iter().enumerate().rev() {
        let with = |middle: &[Step]| [&steps[..place], middle, &steps[place + 1..]].concat();
        all.push(with(&[]));
        all.extend(step.blocks.iter().map(|block| with(block)));
        for (side, block) in step.blocks.iter().enumerate() {
            for cut in cuts(block) {
                let mut step = step.clone();
                step.blocks[side] = cut;
                all.push(with(&[step]));
            }
        }
    }
    all
}
