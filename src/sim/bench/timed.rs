//! What the bench does for a design that polls: it notes each poll, and decides where the run ends.

use super::Bench;
use crate::fixed::Fixed;
use crate::ir::{PortId, PortKind};
use crate::sim::pins::Place;
use crate::sim::stream::{Sink, Source};

/// No part of a timed design is further ahead of its polls than this.
const LAST_POLLS: u64 = 1024;

impl Bench<'_> {
    pub(super) fn note_polls(&mut self) {
        for source @ Source { stream, .. } in &self.sources {
            let asks = |[_, ready]: &[Place; 2]| ready.is_set(&self.sampled) && !self.has_run_dry;
            let Some([valid, _]) = stream.handshake.filter(asks) else { continue };
            self.vain_polls =
                if source.is_empty() { self.vain_polls + u64::from(stream.is_polled) } else { 0 };
            self.replays[stream.port].finds.extend(stream.is_polled.then_some(valid.is_set(&self.driven)));
        }
        let most = self.patience.polls(!self.sources.iter().all(Source::is_empty));
        self.has_run_dry |= self.vain_polls >= most;
        if self.has_run_dry || self.vain_polls > most.saturating_sub(LAST_POLLS) {
            let ports = self.circuit.interface.ports.iter().enumerate();
            for port in ports.filter(|(_, port)| port.kind == PortKind::ArgOut).map(|(id, _)| PortId::new(id))
            {
                self.last_args.insert((port, self.arg(port)));
            }
        }
    }

    /// Whether an argument shows this value. A timed design goes on polling, so there it may have passed.
    pub fn has_shown(&self, port: PortId, value: &Fixed) -> bool {
        self.arg(port) == *value || self.last_args.contains(&(port, value.clone()))
    }

    /// Drops the `outputs` that a timed design has sent beyond the model's, and counts the cycles of the rest.
    pub fn drop_extra_outputs(&mut self) {
        for Sink { stream, late, .. } in &self.sinks {
            let extra = self.outputs[stream.port].drain(..).len() / stream.fields();
            self.cycles = late.iter().rev().nth(extra).map_or(self.cycles, |&last| last.max(self.cycles));
        }
    }
}
