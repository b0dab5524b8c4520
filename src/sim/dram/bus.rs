//! One bus of the DRAM model, by the rules of AMBA AXI4 (Arm IHI 0022, part A).
//!
//! It keeps its direction for as long as a burst is ready in it. A write takes effect only when it is
//! answered, so a design that reads too early sees old data.

use std::collections::VecDeque;

use super::{Contents, DramTiming, Traffic};
use crate::hardware::{Axi, Signal};
use crate::sim::pins::{Pins, Place};
use crate::sim::stream::{Offer, Staller};

/// The most bursts that wait in each direction.
const MOST_WAITING: usize = 64;

struct Burst {
    /// The array, and the byte within it, of the next beat.
    next: (usize, usize),
    beats_left: usize,
    /// The cycle from which it may move.
    due: u64,
    /// The data and then the strobes of each beat that it has written.
    written: Vec<u32>,
}

/// An address channel: address, length, size, kind, valid and ready.
struct Requests {
    pins: [Place; 6],
    offer: Offer,
    waiting: VecDeque<Burst>,
}

struct Reads {
    requests: Requests,
    /// Data, last, valid and ready.
    pins: [Place; 4],
}

struct Writes {
    requests: Requests,
    /// Data, strobes, last, valid and ready; and the answer's valid and ready.
    pins: [Place; 7],
    offer: Offer,
    unanswered: VecDeque<Burst>,
}

pub struct Bus {
    timing: DramTiming,
    reads: Option<Reads>,
    writes: Option<Writes>,
    is_writing: bool,
    /// The burst that has the bus.
    moving: Option<Burst>,
}

impl Requests {
    /// Takes a burst if one is handed over, and gives whether one is offered.
    #[inline(always)]
    fn observe(
        &mut self,
        driven: &[u32],
        sampled: &[u32],
        contents: &Contents,
        due: impl FnOnce() -> u64,
    ) -> Result<bool, String> {
        let (is_valid, is_ready) = (self.pins[4].is_set(sampled), self.pins[5].is_set(driven));
        if !self.offer.holds(sampled, &self.pins[..4], is_valid, is_ready) {
            return Err("a burst's address is withdrawn or changed before it is taken".into());
        } else if !is_valid || !is_ready {
            return Ok(is_valid);
        }
        self.take(sampled, contents, due()).map(|()| false)
    }

    #[inline(never)]
    fn take(&mut self, sampled: &[u32], contents: &Contents, due: u64) -> Result<(), String> {
        let [address, length, size, kind] = [0, 1, 2, 3].map(|pin| self.pins[pin].small(sampled));
        let (beats, bytes) = (length as usize + 1, contents.beat_bytes as u64);
        let next = match contents.locate(address, beats) {
            _ if kind != 1 || 1 << size != bytes || address % bytes != 0 => {
                Err("is not an incrementing burst of whole, aligned beats")
            }
            _ if address % 4096 + beats as u64 * bytes > 4096 => Err("crosses a 4 KB boundary"),
            found => found.ok_or("lies outside every array"),
        };
        let next = next.map_err(|why| format!("a burst of {beats} beats at {address:#x} {why}"))?;
        self.waiting.push_back(Burst { next, beats_left: beats, due, written: Vec::new() });
        Ok(())
    }
}

impl Bus {
    pub fn new(bus: usize, pins: &Pins, timing: DramTiming) -> Self {
        let place = |pin: Axi| pins.of_signal(Signal::Bus(bus, pin));
        let requests = |channel: [Axi; 6]| {
            pins.get(Signal::Bus(bus, channel[0]))?;
            Some(Requests { pins: channel.map(place), offer: Offer::default(), waiting: VecDeque::new() })
        };
        let reads = requests(Axi::READ_ADDRESS).map(|requests| Reads {
            requests,
            pins: [Axi::RData, Axi::RLast, Axi::RValid, Axi::RReady].map(place),
        });
        let writes = requests(Axi::WRITE_ADDRESS).map(|requests| {
            let pins =
                [Axi::WData, Axi::WStrb, Axi::WLast, Axi::WValid, Axi::WReady, Axi::BValid, Axi::BReady]
                    .map(place);
            Writes { requests, pins, offer: Offer::default(), unanswered: VecDeque::new() }
        });
        Self { timing, reads, writes, is_writing: false, moving: None }
    }

    fn requests(&mut self, writes: bool) -> Option<&mut Requests> {
        if writes {
            self.writes.as_mut().map(|it| &mut it.requests)
        } else {
            self.reads.as_mut().map(|it| &mut it.requests)
        }
    }

    pub fn is_busy(&self) -> bool {
        let has_reads = self.reads.as_ref().is_some_and(|it| !it.requests.waiting.is_empty());
        let has_writes = self
            .writes
            .as_ref()
            .is_some_and(|it| !it.requests.waiting.is_empty() || !it.unanswered.is_empty());
        self.moving.is_some() || has_reads || has_writes
    }

    /// The first cycle in which it can do anything, unless the design asks for more. `None` if it does.
    pub fn next_event(&self, sampled: &[u32]) -> Option<u64> {
        let requests =
            || self.reads.iter().map(|it| &it.requests).chain(self.writes.iter().map(|it| &it.requests));
        let waiting = requests().filter_map(|it| it.waiting.front()).filter(|_| self.moving.is_none());
        let bursts =
            waiting.chain(&self.moving).chain(self.writes.iter().filter_map(|it| it.unanswered.front()));
        let is_asked = requests().any(|it| it.pins[4].is_set(sampled));
        (!is_asked).then(|| bursts.map(|burst| burst.due).min().unwrap_or(u64::MAX))
    }

    pub fn drive(&mut self, now: u64, driven: &mut [u32], contents: &Contents, staller: &mut Staller) {
        for (writes, turnaround) in [(self.is_writing, 0), (!self.is_writing, self.timing.turnaround)] {
            let (is_free, due) =
                (self.moving.is_none(), now + u64::from(self.timing.overhead) + u64::from(turnaround));
            let Some(requests) = self.requests(writes) else { continue };
            requests.pins[5]
                .set(driven, requests.waiting.len() < MOST_WAITING && staller.allows(requests.pins[5]));
            if is_free && requests.waiting.front().is_some_and(|burst| burst.due <= now) {
                (self.moving, self.is_writing) =
                    (requests.waiting.pop_front().map(|burst| Burst { due, ..burst }), writes);
            }
        }
        let moving = self.moving.as_ref().filter(|burst| burst.due <= now);
        if let Some(Reads { pins: [data, last, valid, _], .. }) = self.reads
            && !valid.is_set(driven)
            && let Some(burst) = moving.filter(|_| !self.is_writing && staller.allows(valid))
        {
            contents.read(burst.next, &mut driven[data.words()]);
            last.set(driven, burst.beats_left == 1);
            valid.set(driven, true);
        }
        if let Some(Writes { pins: [.., ready, answers, _], ref unanswered, .. }) = self.writes {
            ready.set(driven, moving.is_some() && self.is_writing && staller.allows(ready));
            if unanswered.front().is_some_and(|burst| burst.due <= now) && staller.allows(answers) {
                answers.set(driven, true);
            }
        }
    }

    pub fn observe(
        &mut self,
        now: u64,
        driven: &mut [u32],
        sampled: &[u32],
        contents: &mut Contents,
        staller: &mut Staller,
    ) -> Result<Traffic, String> {
        let DramTiming { latency, jitter, .. } = self.timing;
        let mut due = || now + u64::from(latency) + u64::from(staller.rng.u16(..=jitter));
        let (mut is_asked, mut awaits_design, mut moves) = (false, false, false);
        // Any handshake wakes the design, and not only that of a beat.
        let is_taken = |it: &Requests| it.pins[4].is_set(sampled) && it.pins[5].is_set(driven);
        let mut wakes = self.reads.as_ref().is_some_and(|it| is_taken(&it.requests))
            || self.writes.as_ref().is_some_and(|it| is_taken(&it.requests));
        if let Some(Reads { requests, pins: [_, _, valid, ready] }) = &mut self.reads {
            is_asked |= requests.observe(driven, sampled, contents, &mut due)?;
            (moves, awaits_design) = (valid.is_set(driven) && ready.is_set(sampled), valid.is_set(driven));
            if moves {
                valid.set(driven, false);
                contents.bytes_read += contents.beat_bytes as u64;
            }
        }
        if let Some(Writes { requests, pins, offer, unanswered }) = &mut self.writes {
            let [data, strobes, last, valid, ready, answers, hears] = *pins;
            is_asked |= requests.observe(driven, sampled, contents, || now)?;
            if !offer.holds(sampled, &pins[..3], valid.is_set(sampled), ready.is_set(driven)) {
                return Err("a beat of write data is withdrawn or changed before it is taken".into());
            }
            if let Some(burst) =
                self.moving.as_mut().filter(|_| valid.is_set(sampled) && ready.is_set(driven))
            {
                if last.is_set(sampled) != (burst.beats_left == 1) {
                    return Err(format!("`wlast` is wrong with {} beats of a burst to go", burst.beats_left));
                }
                [data, strobes].iter().for_each(|pin| burst.written.extend_from_slice(&sampled[pin.words()]));
                moves = true;
            }
            awaits_design |= ready.is_set(driven) || answers.is_set(driven);
            if answers.is_set(driven) && hears.is_set(sampled) {
                answers.set(driven, false);
                wakes = true;
                unanswered.pop_front().map_or(Ok(()), |burst| contents.write(burst.next, &burst.written))?;
            }
        }
        if let Some(burst) = self.moving.as_mut().filter(|_| moves) {
            (burst.next.1, burst.beats_left) = (burst.next.1 + contents.beat_bytes, burst.beats_left - 1);
        }
        if let (Some(burst), Some(writes)) = (
            self.moving.take_if(|burst| burst.beats_left == 0),
            self.writes.as_mut().filter(|_| self.is_writing),
        ) {
            writes.unanswered.push_back(Burst { due: due(), ..burst });
        }
        Ok(match (is_asked || self.is_busy()) && !awaits_design {
            _ if moves || wakes => Traffic::Moving,
            true => Traffic::Delayed,
            false => Traffic::Still,
        })
    }
}
