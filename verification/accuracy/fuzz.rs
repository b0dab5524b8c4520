//! Soundness: on random designs, no input leaves a range or exceeds a bound.

use fastrand::Rng;
use millrace::ErrorKind;
use millrace::prelude::*;
use millrace::sim::cosim_all;

use super::formula::Formula;
use crate::support::setting;

const SAMPLES: usize = 60;
/// What doubles may be off by.
const TOLERANCE: f64 = 1e-7;

#[derive(Debug, Default)]
struct Tally {
    designs: u64,
    optimised: u64,
    /// Goals that a uniform design meets, and the optimiser does not.
    unmet: u64,
    /// Outputs and signals with a bound above 0, and those where over half of it was reached.
    bounded: u64,
    close: u64,
    unbounded: u64,
    refused: u64,
}

impl Tally {
    /// Holds every error that the search finds against its bound, and gives the first output's bound.
    fn searched(&mut self, design: &Accel, seed: u64) -> Option<f64> {
        let accuracy = design.accuracy(&Samples::default().seed(seed).count(SAMPLES as u64)).unwrap();
        for signal in accuracy.outputs.iter().chain(&accuracy.signals) {
            let Some((bound, found)) = signal.error_bound.zip(signal.error_found) else { continue };
            assert!(found <= bound, "seed {seed}: {signal:?}\n{}", design.text(millrace::Stage::Ir).unwrap());
            self.bounded += u64::from(bound > 0.0);
            self.close += u64::from(found > bound / 2.0);
        }
        self.designs += 1;
        self.unbounded += u64::from(accuracy.outputs[0].error_bound.is_none());
        accuracy.outputs[0].error_bound
    }

    fn accepted(&mut self, design: Result<Accel>, seed: u64) -> Option<Accel> {
        self.refused += u64::from(design.is_err());
        design.inspect_err(|error| assert!(error.kind() != ErrorKind::Internal, "seed {seed}: {error}")).ok()
    }

    /// The same against doubles, which share nothing with millrace.
    fn computed(&mut self, formula: &Formula, design: &Accel, seed: u64) -> Option<f64> {
        let (bound, mut rng) = (self.searched(design, seed), Rng::with_seed(seed));
        let mut value = |&(low, high, frac): &(f64, f64, Option<i32>)| {
            let value = (low + (1.4 * rng.f64() - 0.2) * (high - low)).clamp(low + 1e-9, high - 1e-9);
            frac.map_or(value, |frac| (value / super::step(frac)).round() * super::step(frac))
        };
        let rows: Vec<Vec<f64>> =
            (0..SAMPLES).map(|_| formula.inputs.iter().map(&mut value).collect()).collect();
        let column = |n: usize| rows.iter().map(|row| row[n]).collect::<Vec<_>>();
        let run =
            (0..formula.inputs.len()).fold(design.sim(), |run, n| run.input(&format!("x{n}"), column(n)));
        let run =
            run.audit_ranges().run().unwrap_or_else(|error| panic!("seed {seed}: {formula:?}: {error}"));
        for (actual, meant) in run.floats("y").into_iter().zip(formula.compute(&rows)) {
            let most = bound.unwrap_or(f64::INFINITY) + TOLERANCE * (1.0 + meant.abs());
            assert!(
                (actual - meant).abs() <= most,
                "seed {seed}: {actual} for {meant}, past {bound:?} in {formula:?}"
            );
        }
        bound
    }

    /// Gives the design that was optimised for the error of a uniform one, for every `period`-th seed.
    fn formula(&mut self, seed: u64, period: u64) -> Option<Accel> {
        let mut rng = Rng::with_seed(seed);
        let formula = Formula::draw(&mut rng);
        let (ideal, mode) = (formula.design(), Rounding::all()[rng.usize(..10)]);
        let uniform = self.accepted(ideal.uniform(rng.i32(4..16), mode), seed)?;
        let goal = self.computed(&formula, &uniform, seed).filter(|_| seed.is_multiple_of(period))?;
        let optimised = ideal.optimise(&Goal::max_error(goal));
        self.unmet += u64::from(optimised.is_err());
        let optimised = self.accepted(optimised, seed)?;
        let bound = self.computed(&formula, &optimised, seed);
        assert!(bound.is_some_and(|bound| bound <= goal), "seed {seed}: {bound:?} for a goal of {goal}");
        self.optimised += 1;
        Some(ideal.planned(&optimised.precision()).unwrap())
    }

    /// A design of the differential fuzzer, which has every kind of statement.
    fn mixed(&mut self, seed: u64) -> Option<()> {
        let written = self.accepted(crate::fuzz::design(seed), seed)?;
        let rounded = written.ideal().uniform((seed % 5) as i32, Rounding::all()[seed as usize % 10]);
        let design = if seed.is_multiple_of(2) { written } else { self.accepted(rounded, seed)? };
        self.searched(&design, seed);
        let run =
            design.sim().audit_ranges().seed(seed).max_trips(5000).keep(0).samples(SAMPLES as u64).run();
        assert!(
            !run.as_ref().is_err_and(|error| error.kind() == ErrorKind::Internal),
            "seed {seed}: {:?}",
            run.err()
        );
        Some(())
    }

    fn assert_is_telling(&self) {
        println!("{self:?}");
        assert!(self.refused < self.designs && self.close > self.designs, "{self:?}");
        assert!(self.unmet * 20 <= self.optimised, "{self:?}");
    }
}

#[test]
fn bounds_hold_on_random_formulas_and_the_optimised_hardware_matches() {
    let mut tally = Tally::default();
    let optimised: Vec<Accel> = (0..100).filter_map(|seed| tally.formula(seed, 6)).collect();
    tally.assert_is_telling();
    assert!(tally.optimised >= 10 && tally.unbounded * 4 < tally.designs, "{tally:?}");
    for outcome in cosim_all(optimised.iter().map(|design| design.cosim().samples(40))).unwrap() {
        assert!(outcome.unwrap().mismatch.is_none());
    }
}

#[test]
fn bounds_hold_on_random_designs_of_every_kind() {
    let mut tally = Tally::default();
    (0..40).for_each(|seed| _ = tally.mixed(seed));
    tally.assert_is_telling();
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_of_bounds() {
    let (mut tally, wanted) = (Tally::default(), setting("FUZZ_DESIGNS", 2000) * 5 / 2);
    for seed in setting("FUZZ_SEED", 1000).. {
        if seed % 3 == 0 {
            _ = tally.mixed(seed / 3)
        } else {
            _ = tally.formula(seed, 16)
        }
        if tally.designs >= wanted {
            return tally.assert_is_telling();
        }
    }
}
