//! Holds designs against expected outputs on every engine.

use dashu_int::IBig;
use millrace::prelude::*;
use millrace::sim::{Outcome, Simulation, cosim_all};

use super::{Workspace, assert_same};

type Port = (String, Vec<Fixed>);

/// A design, its inputs, and the outputs that they must give.
pub struct Case {
    design: Accel,
    inputs: Vec<Port>,
    expected: Vec<Port>,
    most_cycles: u64,
}

impl Case {
    #[track_caller]
    pub fn new(name: &str, body: impl FnOnce()) -> Self {
        let design = accel(name, body).unwrap();
        Self { design, inputs: Vec::new(), expected: Vec::new(), most_cycles: u64::MAX }
    }

    /// The values of a stream, or the one value of an argument.
    pub fn input(mut self, port: &str, values: impl IntoIterator<Item: Into<Fixed>>) -> Self {
        self.inputs.push((port.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    pub fn expect(mut self, port: &str, values: impl IntoIterator<Item: Into<Fixed>>) -> Self {
        self.expected.push((port.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    /// A limit on the cycles of a run without stalls.
    pub fn within_cycles(self, most_cycles: u64) -> Self {
        Self { most_cycles, ..self }
    }

    fn feed<'a>(&'a self, simulation: Simulation<'a>) -> Simulation<'a> {
        self.inputs.iter().fold(simulation, |simulation, (port, values)| simulation.input(port, values))
    }

    fn check(&self, engine: &str, outcome: Result<Outcome>) -> Outcome {
        let context = format!("`{}` on {engine}", self.design.name());
        let outcome = outcome.unwrap_or_else(|error| panic!("{context}: {error}"));
        assert!(outcome.mismatch.is_none(), "{context}: {:?}", outcome.mismatch);
        assert!(!self.expected.is_empty(), "{context}: nothing is expected");
        for (port, values) in &self.expected {
            assert_same(outcome.output(port), values, &format!("{context}, `{port}`"));
        }
        outcome
    }
}

/// Runs each case in the model, and in both simulators with and without stalls, and lints its Verilog.
pub fn check_all(cases: impl IntoIterator<Item = Case>) {
    let cases: Vec<Case> = cases.into_iter().collect();
    for case in &cases {
        case.check("the model", case.feed(case.design.sim()).audit_ranges().run());
    }
    for simulator in [Simulator::Verilator, Simulator::Icarus] {
        // The second pass finds the first one's build in the cache.
        for (seed, stall) in [(1, 0.0), (2, 0.5)] {
            let simulations = cases
                .iter()
                .map(|case| case.feed(case.design.cosim()).simulator(simulator).seed(seed).stall(stall));
            for (case, outcome) in cases.iter().zip(cosim_all(simulations).unwrap()) {
                let cycles = case.check(&format!("{simulator:?}, stall {stall}"), outcome).cycles.unwrap();
                let name = case.design.name();
                assert!(stall > 0.0 || cycles <= case.most_cycles, "`{name}` takes {cycles} cycles");
            }
        }
    }
    for case in &cases {
        let workspace = Workspace::new();
        workspace.lint(&workspace.write_hardware(&case.design));
    }
}

/// Counts of steps of 2^-`frac`, as numbers.
pub fn steps(counts: impl IntoIterator<Item: Into<IBig>>, frac: i32) -> Vec<Fixed> {
    counts.into_iter().map(|count| Fixed::from_raw(count, frac)).collect()
}
