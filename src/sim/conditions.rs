//! How the world around the hardware behaves in a run.

use super::dram::DramTiming;
use super::replay::Patience;
use crate::error::{Error, Result};
use crate::hardware::Flow;

#[derive(Clone, Copy, Default)]
pub struct Conditions {
    pub seed: u64,
    pub stall: f64,
    pub spells: u16,
    pub dram: DramTiming,
    pub patience: Patience,
}

impl Conditions {
    pub fn check(self, flow: Flow) -> Result<()> {
        match self.stall {
            0.0 if self.spells == 0 => Ok(()),
            0.0..=0.999 if flow == Flow::Fixed => {
                Err(Error::new("a fixed interface has no handshakes to stall"))
            }
            0.0..=0.999 => Ok(()),
            stall => Err(Error::new(format!("the chance of a stall must be from 0 to 0.999, not {stall}"))),
        }
    }

    pub fn cycles_for(self, steps: u64) -> u64 {
        (steps as f64 / (1.0 - self.stall)) as u64
    }
}
