//! Queues: how deep they must be, and their hardware.

use dashu_int::IBig;
use index_vec::IndexVec;

use super::dram::IN_FLIGHT;
use super::kernel::Action;
use super::netlist::{Netlist, Ram};
use super::schedule::Pipeline;
use crate::lower::{Arith, ChannelId, End, Id, Program, Word};

/// A deeper queue is read a cycle ahead, so that it can be a block RAM.
const DEEPEST_IN_LOGIC: usize = 32;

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

/// A queue's registered state, before it is known what pushes and pops it.
pub struct Queue {
    pub has_word: Id,
    pub has_room: Id,
    pub front: Id,
    name: String,
    count: Id,
    depth: usize,
    reset: Id,
}

impl Queue {
    /// A queue that is read in the cycle after it is written. The words that fill it at the start
    /// are only tokens.
    pub fn new(netlist: &mut Netlist, name: &str, ty: Word, depth: usize, filled: usize, reset: Id) -> Self {
        let count =
            netlist.register(format!("{name}_count"), Word::up_to(depth), Some((filled.into(), reset)));
        let (is_empty, is_full) = (netlist.graph.is(count, 0), netlist.graph.is(count, depth));
        let (has_word, has_room) = (netlist.graph.not(is_empty), netlist.graph.not(is_full));
        netlist.name(has_word, format!("{name}_has_word"));
        netlist.name(has_room, format!("{name}_has_room"));
        let front = netlist.wire(format!("{name}_front"), ty);
        Self { has_word, has_room, front, name: name.into(), count, depth, reset }
    }

    pub fn connect(&self, netlist: &mut Netlist, push: Id, value: Id, pop: Id) {
        let graph = &mut netlist.graph;
        let (change, changes) = (graph.sub(push, pop), graph.arith(Arith::Xor, &[push, pop], Word::BIT));
        let count = graph.arith(Arith::Add, &[self.count, change], graph[self.count].ty);
        netlist.load(self.count, count, changes);

        let words = self.depth.next_power_of_two();
        let mut pointer = |role: &str, moves: Id| {
            let ty = Word::up_to(words - 1);
            let at = netlist.register(format!("{}_{role}", self.name), ty, Some((IBig::ZERO, self.reset)));
            let onward = netlist.graph.arith(Arith::Add, &[at, Id::TRUE], ty);
            (netlist.load(at, onward, moves), onward)
        };
        let ((tail, _), (head, onward)) = (pointer("tail", push), pointer("head", pop));
        let (ty, write) = (netlist.graph[self.front].ty, [push, tail, value]);
        let ram =
            netlist.rams.push(Ram { name: self.name.clone(), ty, words, contents: None, write: Some(write) });
        let front = if words <= DEEPEST_IN_LOGIC {
            netlist.read(ram, head, None)
        } else {
            let next = netlist.graph.mux(pop, onward, head);
            netlist.read_through(ram, next, Id::TRUE, &[write])
        };
        netlist.drive(self.front, front);
    }
}
