//! Queues: how deep they must be, and their hardware.

use dashu_int::IBig;
use index_vec::IndexVec;

use super::dram::IN_FLIGHT;
use super::kernel::Action;
use super::netlist::{Netlist, Ram};
use super::schedule::Pipeline;
use crate::lower::{Arith, Channel, ChannelId, End, Id, Program, Word};
use crate::target::{Delay, Timing};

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

/// How far into a cycle a channel's first word is there.
pub fn front_delay(channel: &Channel, timing: &Timing) -> Delay {
    match channel.end {
        End::Queue { depth, .. } if depth > DEEPEST_IN_LOGIC => timing.ram_output + timing.logic,
        End::Queue { .. } => timing.logic + timing.spread(channel.ty.bits),
        End::Port(..) => timing.logic,
    }
}

#[derive(Clone, Copy)]
pub struct Size {
    /// It has room until it holds this many words, and one more if it has a reserve.
    pub depth: usize,
    /// The words that it takes beyond those.
    pub reserve: usize,
    /// The words that it starts with, which are only tokens.
    pub filled: usize,
}

/// A queue's registered state, before it is known what pushes and pops it.
pub struct Queue {
    pub has_word: Id,
    pub has_room: Id,
    pub front: Id,
    name: String,
    count: Id,
    words: usize,
    /// The count at which it has no room.
    limit: usize,
    reset: Id,
}

impl Queue {
    /// A queue that is read in the cycle after it is written.
    pub fn new(netlist: &mut Netlist, name: &str, ty: Word, size: Size, reset: Id) -> Self {
        let Size { depth, reserve, filled } = size;
        // With a reserve, it takes all the words that its memory has, so that it seldom runs dry after a stall.
        let most = if reserve > 0 { (depth + 1 + reserve).next_power_of_two() } else { depth };
        let limit = most - reserve;
        let mut register = |role: &str, ty: Word, start: usize| {
            netlist.register(format!("{name}_{role}"), ty, Some((start.into(), reset)))
        };
        let count = register("count", Word::up_to(most), filled);
        let has_word = register("has_word", Word::BIT, (filled > 0).into());
        let has_room = register("has_room", Word::BIT, (filled < limit).into());
        let front = netlist.wire(format!("{name}_front"), ty);
        Self {
            has_word,
            has_room,
            front,
            name: name.into(),
            count,
            words: most.next_power_of_two(),
            limit,
            reset,
        }
    }

    pub fn connect(&self, netlist: &mut Netlist, push: Id, value: Id, pop: Id) {
        // The push and the pop come late in the cycle, so they only choose between results.
        let (graph, words) = (&mut netlist.graph, self.words);
        let changes = graph.arith(Arith::Xor, &[push, pop], Word::BIT);
        let [more, fewer] =
            [Arith::Add, Arith::Sub].map(|op| graph.arith(op, &[self.count, Id::TRUE], graph[self.count].ty));
        let [fills, frees, empties] =
            [self.limit - 1, self.limit, 1].map(|count| graph.is(self.count, count));
        let (keeps_room, gains_room) = (graph.and_not(self.has_room, fills), graph.or(self.has_room, frees));
        let (keeps_word, count) = (graph.not(empties), graph.mux(push, more, fewer));
        let (has_word, has_room) = (graph.or(push, keeps_word), graph.mux(push, keeps_room, gains_room));
        for (register, next) in [(self.count, count), (self.has_word, has_word), (self.has_room, has_room)] {
            netlist.load(register, next, changes);
        }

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
