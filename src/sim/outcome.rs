//! What a simulation found.

use serde::Serialize;

use crate::error::Error;
use crate::fixed::Fixed;
use crate::hardware::Controller;

/// The results and the figures of one run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Each output's name, how many values it gave, and those that were kept.
    pub outputs: Vec<(String, u64, Vec<Fixed>)>,
    /// The values taken from the longest input.
    pub samples: u64,
    /// For each input that had any, how many values lay between two steps and were rounded.
    pub rounded: Vec<(String, u64)>,
    /// For each given input that had any, how many values were left when the design stopped.
    pub unread: Vec<(String, u64)>,
    /// The time in the software model, without building or files.
    pub model_seconds: f64,
    /// The time in the Verilog simulator and its test bench.
    pub hardware_seconds: f64,
    /// How many of the hardware's results were held against the model's.
    pub values_compared: u64,
    /// From the first cycle after reset or start, to the last output or `done`.
    pub cycles: Option<u64>,
    /// What each loop did in hardware.
    pub controllers: Vec<Activity>,
    /// The first difference between the hardware and the model.
    pub mismatch: Option<Error>,
}

impl Outcome {
    /// An output's values. In a co-simulation they are the hardware's.
    ///
    /// # Panics
    /// If the design has no output of that name.
    #[track_caller]
    pub fn output(&self, name: &str) -> &[Fixed] {
        let names = || self.outputs.iter().map(|output| &output.0).collect::<Vec<_>>();
        let found = self.outputs.iter().find(|output| output.0 == name);
        &found.unwrap_or_else(|| panic!("there is no output `{name}`; the outputs are {:?}", names())).2
    }

    /// An output's values, each as the nearest `f64`.
    ///
    /// # Panics
    /// If the design has no output of that name.
    #[track_caller]
    pub fn floats(&self, name: &str) -> Vec<f64> {
        self.output(name).iter().map(Fixed::to_f64).collect()
    }
}

/// What one loop did in hardware.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// The loop's name, or else its source line.
    pub name: String,
    /// The cycles in which one of its pipelines moved. Waiting does not count.
    pub cycles: u64,
    /// The iterations that it ended.
    pub iterations: u64,
    /// The initiation interval of its slowest innermost loop.
    pub ii: u32,
    /// What keeps the interval above 1.
    pub limit: Option<String>,
    /// The loop's source line.
    pub source: String,
}

impl Activity {
    /// A loop that has not run.
    pub(crate) fn of(controller: &Controller) -> Self {
        let limit = controller
            .limit
            .as_ref()
            .map(|(what, site)| site.map_or(what.clone(), |site| format!("{what}, at {site}")));
        Self {
            name: controller.name.clone(),
            cycles: 0,
            iterations: 0,
            ii: controller.interval,
            limit,
            source: controller.site.to_string(),
        }
    }
}
