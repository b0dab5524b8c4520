//! Keeps stalls out of long pipelines, where the net that stops every register would limit the clock.
//!
//! Such a pipeline looks for room before a step sets out, and not where the step pushes. The queue
//! then keeps words in reserve for the steps that are under way, and the stages in between never stop.

use super::kernel::Action;
use super::schedule::Pipeline;
use crate::ir::PortKind;
use crate::lower::{End, Id, Program};
use crate::target::Fabric;

/// Even an easy clock leaves no time to stop more register bits than this.
const MOST_STOPPED: u64 = 1 << 13;

/// Chooses the stage at which each push waits, and gives the queues their reserves.
pub fn plan(pipeline: &mut Pipeline, program: &mut Program, fabric: Fabric) {
    let Pipeline { kernel, stages, .. } = &*pipeline;
    if !fabric.is_hurried() && pipeline.bits < MOST_STOPPED {
        return;
    }
    let takes = kernel.actions().filter(|(_, action)| matches!(action, Action::Pop(..) | Action::Peek(_)));
    let mut gates: Vec<u32> = takes.map(|(id, _)| stages[id]).chain([0]).collect();
    gates.sort_unstable();
    let mut early: Vec<(Id, u32)> = Vec::new();
    for (id, action) in kernel.actions() {
        let Action::Push(channel, _) = *action else { continue };
        let (gate, channel) =
            (gates[gates.partition_point(|&gate| gate <= stages[id]) - 1], &mut program.channels[channel]);
        if gate < stages[id] && !matches!(channel.end, End::Port(_, PortKind::ArgOut)) {
            channel.reserve += (stages[id] - gate).div_ceil(pipeline.interval) as usize + 1;
            early.push((id, gate));
        }
    }
    pipeline.early.extend(early);
}
