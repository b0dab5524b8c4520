//! The cycle model: counts a run's cycles from the hardware's control alone.
//!
//! Whatever no handshake depends on is left out, which is all the arithmetic of most designs.

use index_vec::IndexVec;

use super::bench::Bench;
use super::ports::Ports;
use super::simulation::{Engine, Simulation};
use super::{Inbox, Pause, cycle};
use crate::accel::Accel;
use crate::error::Result;
use crate::fixed::Fixed;
use crate::ir::{BlockId, Op, PortId, Stmt};

impl Simulation<'_> {
    /// The cycles that co-simulation would count, without any results and much sooner. It is `None` if
    /// the hardware stops before its end. Errors in the run are not looked for, but a design runs whole if
    /// it is timed, or has a loop with no count that need not take an input.
    pub fn predict_cycles(self) -> Result<Option<u64>> {
        self.cycles_within(u64::MAX)
    }

    /// The same, but `None` too if there are more than `most`.
    pub(crate) fn cycles_within(mut self, most: u64) -> Result<Option<u64>> {
        let (accel, conditions) = (self.accel, self.conditions);
        if accel.design.is_timed() || may_run_away(accel) {
            // Only the software model can tell which output is the last, or that a loop has run away.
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
        while bench.cycles <= most && bench.now <= most.saturating_mul(2).max(1 << 12) {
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

fn may_run_away(accel: &Accel) -> bool {
    accel.design.tree.loops.iter().any(|repeat| repeat.end.is_none() && !always_takes(accel, repeat.body))
}

/// Whether every run of a block takes a value from an input stream.
fn always_takes(accel: &Accel, block: BlockId) -> bool {
    let (design, takes) = (&accel.design, |&block: &BlockId| always_takes(accel, block));
    design.tree.blocks[block].stmts.iter().any(|stmt| match *stmt {
        Stmt::Eval(id) => matches!(design.nodes[id].op, Op::Take(..)),
        Stmt::When(_, arms) => arms.iter().all(takes),
        Stmt::Fork(fork) => design.tree.forks[fork].iter().any(takes),
        Stmt::Loop(repeat) => {
            let repeat = &design.tree.loops[repeat];
            repeat.end.is_none_or(|end| *accel.plan.values[end].min() > Fixed::ZERO) && takes(&repeat.body)
        }
    })
}
