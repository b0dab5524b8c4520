//! Keeps a command from writing over a file that it reads.

use std::path::Path;

use super::args::{Bench, Choice, Data, Subject};
use crate::error::{Error, Result};

impl Subject {
    /// Refuses an `output` that is the design's file, a data file, a setting, or one of `others`.
    pub fn protect<'a>(&'a self, others: impl IntoIterator<Item = &'a Path>, output: &Path) -> Result<()> {
        let Ok(existing) = output.canonicalize() else { return Ok(()) };
        let values = self.settings.iter().chain(&self.data.inputs).map(|(_, value)| Path::new(value));
        let mut read = values.chain(self.source_file()).chain(others);
        if read.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
            return Err(Error::in_file(output, "an output would replace this input"));
        }
        Ok(())
    }
}

impl Choice {
    pub fn protect(&self, output: &Path) -> Result<()> {
        self.subject.protect(self.plan.as_deref(), output)
    }

    /// The same for all that a simulation writes.
    pub fn protect_from(&self, data: &Data, bench: &Bench) -> Result<()> {
        let outputs = data.outputs.iter().map(|(_, path)| Path::new(path));
        outputs.chain(bench.trace.as_deref()).try_for_each(|output| self.protect(output))
    }
}
