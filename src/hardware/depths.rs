//! How deep each queue must be.

use index_vec::IndexVec;

use super::dram::IN_FLIGHT;
use super::kernel::Action;
use super::schedule::Pipeline;
use crate::lower::{ChannelId, End, Program};

/// Deepens each queue to hold what is in flight while its reader waits for a slower path.
pub fn size(program: &mut Program, pipelines: &[Pipeline], round_trips: &[ChannelId]) {
    // For each channel, the pipelines and stages that push to it, and those that pop it.
    let mut ends: IndexVec<ChannelId, [Vec<(usize, u32)>; 2]> =
        vec![Default::default(); program.channels.len()].into();
    for (number, pipeline) in pipelines.iter().enumerate() {
        for (id, action) in pipeline.kernel.actions() {
            if let Action::Push(channel, _) | Action::Pop(channel, _) = *action {
                ends[channel][usize::from(matches!(action, Action::Pop(..)))]
                    .push((number, pipeline.stages[id]));
            }
        }
    }
    let mut feeds: Vec<Vec<(usize, i64)>> = vec![Vec::new(); pipelines.len()];
    for ((id, channel), [pushes, pops]) in program.channels.iter_enumerated().zip(&ends) {
        if let (End::Queue { filled: 0, .. }, Some(&(from, pushed)), Some(&(to, popped))) =
            (channel.end, pushes.last(), pops.first())
        {
            let lag = if round_trips.contains(&id) { IN_FLIGHT as i64 } else { 1 };
            feeds[to].push((from, i64::from(pushed) + lag - i64::from(popped)));
        }
    }
    let mut starts = vec![0; pipelines.len()];
    let order = crate::order::components(pipelines.len(), |to| feeds[to].iter().map(|&(from, _)| from));
    for to in order.iter().flatten().map(|&to| to as usize) {
        starts[to] = feeds[to].iter().map(|&(from, lag)| starts[from] + lag).fold(0, i64::max);
    }
    for (channel, [pushes, pops]) in program.channels.iter_mut().zip(&ends) {
        if let End::Queue { depth, .. } = &mut channel.end {
            let time = |&(pipeline, stage): &(usize, u32)| starts[pipeline] + i64::from(stage);
            let wait = pushes
                .first()
                .map(time)
                .zip(pops.last().map(time))
                .map_or(0, |(pushed, popped)| popped - pushed);
            // The exchanges of one stage happen together, so each needs a word of its own to spare.
            let spare = (pushes.len() + pops.len()).saturating_sub(1);
            *depth = (*depth + spare).max(usize::try_from(wait + 1).unwrap_or(0) + spare.saturating_sub(1));
        }
    }
}
