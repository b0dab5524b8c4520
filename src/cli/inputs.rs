//! Takes the options that give a design's inputs; passes them on.

use super::args::Inputs;
use crate::error::{Error, Result};
use crate::fixed::Real;
use crate::sim::Simulation;

impl Inputs {
    pub fn feed<'a>(&self, mut simulation: Simulation<'a>) -> Result<Simulation<'a>> {
        for (port, text) in &self.args {
            let faulty = |error: Error| Error::new(format!("--arg {port}: {}", error.message()));
            simulation = simulation.arg(port, text.trim().parse::<Real>().map_err(faulty)?);
        }
        simulation = self.inputs.iter().fold(simulation, |it, (port, path)| it.input_file(port, path));
        simulation = self.samples.into_iter().fold(simulation, Simulation::samples);
        Ok(simulation.seed(self.seed.unwrap_or_default()))
    }
}
