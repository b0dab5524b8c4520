//! The cycle model: counts a run's cycles from the hardware's control alone.
//!
//! Whatever no handshake depends on is left out, which is all the arithmetic of most designs.

use index_vec::IndexVec;

use super::bench::Bench;
use super::ports::Ports;
use super::simulation::{Engine, Simulation};
use super::{Inbox, Pause, cycle};
use crate::error::Result;
use crate::ir::PortId;

impl Simulation<'_> {
    /// The cycles that co-simulation would count, without any results and much sooner. It is `None` if
    /// the hardware does not end. Errors in the run are not looked for, but a timed design runs whole.
    pub fn predict_cycles(self) -> Result<Option<u64>> {
        self.cycles_within(u64::MAX)
    }

    /// The same, but `None` too if there are more than `most`.
    pub(crate) fn cycles_within(mut self, most: u64) -> Result<Option<u64>> {
        let (accel, conditions) = (self.accel, self.conditions);
        if accel.design.is_timed() {
            // Only the software model can tell which of its outputs is the last.
            (self.files, self.trace) = (Vec::new(), None);
            return Ok(self.engine(Engine::Cycle).keep(0).run()?.cycles.filter(|&cycles| cycles <= most));
        }
        conditions.check(accel.options.flow)?;
        let (design, mut ports) = (&accel.design, Ports::open(&mut self)?);
        let steps = ports.expected_steps(accel);

        let circuit = accel.circuit(accel.options)?;
        let device = cycle::control(design, &circuit, conditions.cycles_for(steps).min(most))?;
        let mut bench = Bench::new(device, &circuit, conditions, &ports.given)?;
        let mut inboxes: IndexVec<PortId, Inbox> = vec![Inbox::default(); design.ports.len()].into();
        let runs_away = steps.saturating_mul(bench.stages()).saturating_add(conditions.patience.trips);
        while bench.cycles <= most
            && bench.now <= most.saturating_mul(2).max(1 << 12)
            && bench.free_cycles <= runs_away
        {
            match bench.run()? {
                Pause::Needs(port) => {
                    inboxes[port].values.clear();
                    ports.feeds[port].iter_mut().try_for_each(|feed| feed.fill(&mut inboxes[port]))?;
                    bench.give(port, &mut inboxes[port], 0);
                }
                Pause::Rests => {}
                Pause::Ended => {
                    return Ok(Some(bench.cycles)
                        .filter(|&it| it <= most && (bench.is_done || design.tree.is_endless())));
                }
            }
            bench.outputs.iter_mut().for_each(|values| values.clear());
        }
        Ok(None)
    }
}
