//! A queue's hardware. Its flags are registers, so that a stall is known early in the cycle.

use dashu_int::IBig;

use super::netlist::{Netlist, Ram};
use super::timing::lookup_delay;
use crate::lower::{Arith, Channel, End, Id, Word};
use crate::target::{Delay, Fabric};

/// At a hurried clock, a wider queue of lookup tables is cut into columns, which take a pointer each.
const WIDEST_COLUMN: u32 = 64;
/// No deeper queue is read within a cycle, unless it is very narrow.
const DEEPEST_PROMPT: usize = 32;

#[derive(Clone, Copy)]
pub struct Size {
    pub ty: Word,
    /// It has room until it holds this many words, and one more if it has a reserve.
    pub depth: usize,
    /// The words that it takes beyond those.
    pub reserve: usize,
    /// The words that it starts with, which are only tokens.
    pub filled: usize,
    pub front: Front,
}

/// When a queue's first word must be there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Front {
    /// In the cycle after its push.
    Prompt,
    /// By the time that it is popped. A deep queue fetches it ahead.
    Fetched,
    /// Some stages after it is popped, so that a pop need not reach every block of a wide memory.
    Late,
}

impl Size {
    /// That of the queue that a channel leads to. An output has one only if it needs a reserve.
    pub fn of(&Channel { ty, end, reserve, is_patient, .. }: &Channel) -> Option<Self> {
        let (depth, filled) = match end {
            End::Queue { depth, filled } => (depth, filled),
            End::Port(..) => (reserve > 0).then_some((2, 0))?,
        };
        let front = if is_patient {
            Front::Late
        } else if filled > 0 {
            Front::Prompt
        } else {
            Front::Fetched
        };
        Some(Self { ty, depth, reserve, filled, front })
    }

    /// With a reserve, it uses all of its memory, so that it seldom runs dry after a stall.
    fn most(self) -> usize {
        if self.reserve > 0 { (self.depth + 1 + self.reserve).next_power_of_two() } else { self.depth }
    }

    fn words(self) -> usize {
        self.most().next_power_of_two()
    }

    /// The registers between its memory and its front.
    pub fn latency(self, fabric: Fabric) -> u32 {
        let (words, bits) = (self.words(), self.ty.bits);
        let is_prompt =
            self.front == Front::Prompt || words <= DEEPEST_PROMPT || fabric.is_distributed(words, bits);
        if is_prompt { 0 } else { fabric.read_latency(words, bits) }
    }
}

/// The cycles from a pop to its word, and then how far into a cycle the word is there.
pub fn front_delay(channel: &Channel, fabric: Fabric) -> (u32, Delay) {
    let (timing, size) = (fabric.device.timing(), Size::of(channel));
    let delay = match size.map(|size| (size, size.latency(fabric))) {
        None => timing.logic,
        Some((size, 0)) => lookup_delay(timing, size.words(), size.ty.bits.min(WIDEST_COLUMN)),
        Some((_, 1)) => timing.ram_output,
        Some(_) => timing.block_edge + timing.spread(channel.ty.bits),
    };
    (size.filter(|size| size.front == Front::Late).map_or(0, |size| size.latency(fabric)), delay)
}

/// A queue's registered state, before it is known what pushes and pops it.
pub struct Queue {
    pub has_word: Id,
    pub has_room: Id,
    pub front: Id,
    /// Whether its memory has a word, and then whether each register after that has one.
    pub holds: Vec<Id>,
    name: String,
    count: Id,
    size: Size,
    reset: Id,
}

impl Queue {
    pub fn new(netlist: &mut Netlist, name: &str, size: Size, reset: Id) -> Self {
        let (latency, filled) =
            (if size.front == Front::Late { 0 } else { size.latency(netlist.fabric) }, size.filled);
        let mut register = |role: &str, ty: Word, start: usize| {
            netlist.register(format!("{name}_{role}"), ty, Some((start.into(), reset)))
        };
        let count = register("count", Word::up_to(size.most()), filled);
        let has_room = register("has_room", Word::BIT, (filled + size.reserve < size.most()).into());
        let role = |place: u32| if place == latency { "has_word" } else { "has_more" };
        let holds: Vec<Id> =
            (0..=latency).map(|place| register(role(place), Word::BIT, (filled > 0).into())).collect();
        let front = netlist.wire(format!("{name}_front"), size.ty);
        Self {
            has_word: holds[latency as usize],
            has_room,
            front,
            holds,
            name: name.into(),
            count,
            size,
            reset,
        }
    }

    /// `late` has the enables of the stages that a late front takes.
    pub fn connect(&self, netlist: &mut Netlist, push: Id, value: Id, pop: Id, late: &[Id]) {
        let (mut fetch, mut enables) = (pop, late.to_vec());
        for pair in self.holds.windows(2) {
            let is_stuck = netlist.graph.and_not(self.has_word, pop);
            let advances = netlist.graph.not(is_stuck);
            netlist.load(pair[1], pair[0], advances);
            fetch = netlist.graph.and(self.holds[0], advances);
            enables.push(advances);
        }
        self.keep_count(netlist, push, fetch);

        let (words, Size { ty, reserve, .. }) = (self.size.words(), self.size);
        let [tail, head] = [("tail", push), ("head", fetch)].map(|(role, moves)| {
            let ty = Word::up_to(words - 1);
            let at = netlist.register(format!("{}_{role}", self.name), ty, Some((IBig::ZERO, self.reset)));
            let onward = netlist.graph.arith(Arith::Add, &[at, Id::TRUE], ty);
            netlist.load(at, onward, moves)
        });
        // The word at the tail is free, so a hurried clock need not wait to learn whether it is pushed.
        let is_hurried = netlist.fabric.is_hurried();
        let writes = if !is_hurried {
            push
        } else if reserve > 0 {
            Id::TRUE
        } else {
            self.has_room
        };
        let step = if is_hurried && enables.is_empty() { WIDEST_COLUMN } else { ty.bits };
        let column = |low: u32| {
            let ty = Word::unsigned(step.min(ty.bits - low));
            let write = Some([writes, tail, netlist.graph.slice(value, low, ty.bits)]);
            let ram = netlist.rams.push(Ram { name: self.name.clone(), ty, words, contents: None, write });
            (netlist.read(ram, head, &enables), ty.bits)
        };
        let columns: Vec<_> = (0..ty.bits).step_by(step as usize).map(column).collect();
        let front = netlist.graph.pack(&columns);
        netlist.drive(self.front, front);
    }

    /// The push and the fetch come late in the cycle, so they only choose between results. A fetch ahead
    /// comes later still, and is counted in the next cycle.
    fn keep_count(&self, netlist: &mut Netlist, push: Id, fetch: Id) {
        let (counted, owed) = if self.holds.len() > 1 {
            let fetched = netlist.flag(format!("{}_fetched", self.name), self.reset);
            (netlist.load(fetched, fetch, Id::TRUE), fetched)
        } else {
            (fetch, Id::FALSE)
        };
        let (graph, limit) = (&mut netlist.graph, self.size.most() - self.size.reserve);
        let [moves, changes] =
            [fetch, counted].map(|fetch| graph.arith(Arith::Xor, &[push, fetch], Word::BIT));
        let [more, fewer] =
            [Arith::Add, Arith::Sub].map(|op| graph.arith(op, &[self.count, Id::TRUE], graph[self.count].ty));
        let [fills, frees, has_one, has_two] =
            [limit - 1, limit, 1, 2].map(|count| graph.is(self.count, count));
        let (keeps_room, gains_room) = (graph.and_not(self.has_room, fills), graph.or(self.has_room, frees));
        let (empties, count) = (graph.mux(owed, has_two, has_one), graph.mux(push, more, fewer));
        let (keeps_word, has_room) = (graph.not(empties), graph.mux(push, keeps_room, gains_room));
        let holds = graph.or(push, keeps_word);
        netlist.load(self.count, count, changes);
        netlist.load(self.has_room, has_room, changes);
        netlist.load(self.holds[0], holds, moves);
    }
}
