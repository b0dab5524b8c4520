//! The cycle engine behind a model that has been through the same data, and has found no error in it.

use index_vec::IndexVec;

use super::bench::Bench;
use super::conditions::Conditions;
use super::outcome::Outcome;
use super::ports::Ports;
use super::{Inbox, Pause, cycle};
use crate::accel::Circuit;
use crate::error::{Error, Result};
use crate::fixed::Fixed;
use crate::ir::{Design, PortId, PortKind};

pub struct Follower<'a> {
    pub bench: Bench<'a>,
    /// How many fields the model has sent to each stream.
    pub due: IndexVec<PortId, u64>,
}

impl<'a> Follower<'a> {
    pub fn new(
        circuit: &'a Circuit,
        conditions: Conditions,
        given: &IndexVec<PortId, Vec<Fixed>>,
        steps: u64,
    ) -> Result<Self> {
        let device = cycle::start(circuit, conditions.cycles_for(steps), None)?;
        Ok(Self { bench: Bench::new(device, circuit, conditions, given)?, due: vec![0; given.len()].into() })
    }

    /// Runs until it has sent what the model has, or to its end if the model `has_ended`. Gives the input
    /// that it needs more of first, if any.
    pub fn catch_up(
        &mut self,
        ports: &mut Ports<'_>,
        inboxes: &IndexVec<PortId, Inbox>,
        has_ended: bool,
    ) -> Result<Option<PortId>> {
        let owes = |ports: &Ports<'_>| {
            ports
                .results
                .iter()
                .zip(&self.due)
                .any(|(results, &due)| results.as_ref().is_some_and(|it| it.fields < due))
        };
        while has_ended || owes(ports) || self.bench.is_far_behind(inboxes) {
            let pause = self.bench.run()?;
            for (results, values) in ports.results.iter_mut().zip(&mut self.bench.outputs) {
                results
                    .iter_mut()
                    .try_for_each(|results| values.drain(..).try_for_each(|value| results.push(value)))?;
            }
            match pause {
                Pause::Rests => {}
                Pause::Needs(port) => return Ok(Some(port)),
                Pause::Ended => break,
            }
        }
        Ok(None)
    }

    /// Takes the arguments, the arrays and the figures.
    pub fn finish(self, design: &Design, ports: &mut Ports<'_>, outcome: &mut Outcome) -> Result<()> {
        if self.bench.has_faulted() || !(self.bench.is_done || design.tree.is_endless()) {
            return Err(Error::internal("the hardware does not end as the model does"));
        }
        for (id, port) in design.ports.iter_enumerated() {
            let Some(results) = ports.results[id].as_mut().filter(|_| !port.kind.is_stream()) else {
                continue;
            };
            port.length.into_iter().for_each(|length| results.cut_to(Some(&self.bench.arg(length))));
            if port.kind == PortKind::ArgOut {
                results.push(self.bench.arg(id))?;
            }
            self.bench.dram.contents.words(id).try_for_each(|word| results.push(word.unwrap_or_default()))?;
        }
        self.bench.finish(outcome)
    }
}
