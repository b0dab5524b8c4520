//! An AXI4 master: takes the engines' bursts in turn, and returns what comes back in the same order.

use dashu_int::IBig;

use super::engine::unpack;
use super::{Axi, Buses, Client, IN_FLIGHT};
use crate::hardware::assemble::Shared;
use crate::hardware::netlist::{Netlist, Part, Signal};
use crate::hardware::queue::{Front, Queue, Size};
use crate::lower::{Arith, Graph, Id, Word};

/// A reader's claim on its buffer is checked two cycles late, so it must leave room for this many bursts.
const CLAIMS_UNSEEN: usize = 3;

pub fn connect(netlist: &mut Netlist, shared: &mut Shared, clients: &[Client], buses: Buses) {
    for bus in 0..buses.count {
        let (writers, readers): (Vec<_>, Vec<_>) =
            clients.iter().filter(|it| it.bus == bus).partition(|it| it.answers.is_some());
        let mut master = Master { netlist, shared, buses, bus };
        if !readers.is_empty() {
            master.reads(&readers);
        }
        if !writers.is_empty() {
            master.writes(&writers);
        }
    }
}

/// Whether a net holds the number of this one of the clients.
fn names(graph: &mut Graph<Part>, net: Id, number: usize, clients: &[&Client]) -> Id {
    if clients.len() == 1 { Id::TRUE } else { graph.is(net, number) }
}

struct Master<'a> {
    netlist: &'a mut Netlist,
    shared: &'a mut Shared,
    buses: Buses,
    bus: usize,
}

/// A burst that is put on an address channel in this cycle.
struct Grant {
    /// Whether it is each client's.
    to: Vec<Id>,
    any: Id,
    client: Id,
    /// The client of the last burst before this cycle, and that burst's length less one.
    previous: Id,
    last: Id,
}

impl Master<'_> {
    fn input(&mut self, pin: Axi, bits: u32) -> Id {
        self.netlist.input(Signal::Bus(self.bus, pin), Word::unsigned(bits))
    }

    fn output(&mut self, pin: Axi, net: Id, bits: u32) {
        self.netlist.output(Signal::Bus(self.bus, pin), net, Word::unsigned(bits));
    }

    /// Every burst has ID 0, so answers come in order. Many slaves want the pins all the same.
    fn identify(&mut self, request: Axi, answer: Axi) {
        self.output(request, Id::FALSE, 1);
        self.input(answer, 1);
    }

    fn register(&mut self, name: &str, bits: u32) -> Id {
        self.netlist.register(name, Word::unsigned(bits), Some((IBig::ZERO, self.shared.clear)))
    }

    /// A flag that shows `condition` a cycle late.
    fn late(&mut self, name: &str, condition: Id) -> Id {
        let flag = self.register(name, 1);
        self.netlist.load(flag, condition, Id::TRUE)
    }

    fn queue(&mut self, name: &str, bits: u32, depth: usize, reserve: usize) -> Queue {
        let size = Size { ty: Word::unsigned(bits), depth, reserve, filled: 0, front: Front::Prompt };
        Queue::new(self.netlist, name, size, self.shared.clear)
    }

    /// A register that offers a word on a channel. Gives it, and whether it can take another.
    fn offer(&mut self, name: &str, [valid, ready]: [Axi; 2]) -> (Id, Id) {
        let full = self.register(&format!("{name}_full"), 1);
        self.output(valid, full, 1);
        let ready = self.input(ready, 1);
        let waits = self.netlist.graph.and_not(full, ready);
        (full, self.netlist.graph.not(waits))
    }

    /// Adds its array's address to the burst that was granted in the cycle before, and offers it on an address
    /// channel. Gives whether there is room for another.
    fn announce(
        &mut self,
        name: &str,
        pins: [Axi; 6],
        clients: &[&Client],
        [is_granted, client, beat, last]: [Id; 4],
    ) -> Id {
        let (beats, within) = (self.buses.beat_address(), self.buses.longest_burst().ilog2());
        let held = self.register(name, beats.bits + 8);
        let (full, has_room) = self.offer(name, [pins[4], pins[5]]);
        let graph = &mut self.netlist.graph;
        let base = |(number, it): (usize, &&Client)| {
            let base = graph.shift(self.shared.args[&it.port], -((self.buses.byte_bits() + within) as i32));
            (graph.is(client, number), base)
        };
        let bases: Vec<_> = clients.iter().enumerate().map(base).collect();
        let mut chosen = [graph.one_of(&bases), beat, last, is_granted];
        // A choice among many addresses leaves no time for the long sum.
        if self.netlist.fabric.is_hurried() && clients.len() > 2 {
            let is_chosen = self.register(&format!("{name}_is_chosen"), 1);
            for (net, role) in chosen.iter_mut().zip(["base", "beat", "last"]) {
                *net = self.netlist.delayed(format!("{name}_chosen_{role}"), *net, has_room);
            }
            chosen[3] = self.netlist.load(is_chosen, is_granted, has_room);
        }
        let ([base, beat, last, is_granted], graph) = (chosen, &mut self.netlist.graph);
        let page = graph.shift(beat, -(within as i32));
        let page = graph.add(base, page);
        let (burst, loads) = (
            graph.pack(&[(last, 8), (beat, within), (page, beats.bits - within)]),
            graph.and(is_granted, has_room),
        );
        let [last, beat] = unpack(graph, held, [8, beats.bits]);
        let (address, size) =
            (graph.shift(beat, self.buses.byte_bits() as i32), graph.constant(self.buses.byte_bits()));
        // A kind of 1 is an incrementing burst.
        for (pin, (net, bits)) in pins.into_iter().zip([(address, 64), (last, 8), (size, 3), (Id::TRUE, 2)]) {
            self.output(pin, net, bits);
        }
        self.netlist.load(held, burst, loads);
        self.netlist.load(full, is_granted, has_room);
        has_room
    }

    /// Drives an address channel, round robin among the clients that are `able` to ask. Whose turn it is
    /// is settled a cycle ahead, which keeps that choice off the path to their queues.
    fn grant(&mut self, name: &str, pins: [Axi; 6], clients: &[&Client], able: &[Id]) -> Grant {
        let widths = clients.iter().map(|it| self.netlist.graph[self.shared.links[it.bursts].front].ty.bits);
        let (bits, client_bits) = (widths.max().unwrap_or(0), Word::up_to(clients.len() - 1).bits);
        let [held, turn, previous, full] =
            [("granted", bits), ("turn", client_bits), ("client", client_bits), ("is_granted", 1)]
                .map(|(role, bits)| self.register(&format!("{name}_{role}"), bits));
        let [last, beat] = unpack(&mut self.netlist.graph, held, [8, bits - 8]);
        let has_room = self.announce(name, pins, clients, [full, previous, beat, last]);

        let graph = &mut self.netlist.graph;
        let asks: Vec<Id> = clients
            .iter()
            .zip(able)
            .map(|(client, &able)| graph.and(self.shared.links[client.bursts].has_word, able))
            .collect();
        // The turn passes to the next client that asks, and failing that to the first.
        let mut next = turn;
        for is_after in [false, true] {
            for (number, &asks) in asks.iter().enumerate().rev() {
                let number = graph.constant(number);
                let is_due = if is_after { graph.less(turn, number) } else { Id::TRUE };
                let claims = graph.and(asks, is_due);
                next = graph.mux(claims, number, next);
            }
        }
        let (mut to, mut fronts) = (Vec::new(), Vec::new());
        for (number, client) in clients.iter().enumerate() {
            let (has_turn, link) =
                (names(graph, turn, number, clients), &mut self.shared.links[client.bursts]);
            let may_go = graph.and(has_turn, has_room);
            to.push(graph.and(may_go, asks[number]));
            link.pops.push(to[number]);
            fronts.push((has_turn, link.front));
        }
        let (any, burst) = (graph.any(&to), graph.one_of(&fronts));
        self.netlist.load(held, burst, any);
        self.netlist.load(turn, next, has_room);
        self.netlist.load(previous, turn, any);
        self.netlist.load(full, any, has_room);
        Grant { to, any, client: turn, previous, last }
    }

    /// A response channel, which is always ready. Gives whether a response is there; a bad one is a fault.
    fn response(&mut self, [code, valid, ready]: [Axi; 3]) -> Id {
        let (code, valid) = (self.input(code, 2), self.input(valid, 1));
        self.output(ready, Id::TRUE, 1);
        let is_error = self.netlist.graph.slice(code, 1, 1);
        self.shared.faults.push(self.netlist.graph.and(valid, is_error));
        valid
    }

    fn reads(&mut self, clients: &[&Client]) {
        let order = self.queue("read_order", Word::up_to(clients.len() - 1).bits, IN_FLIGHT, 0);
        // The beats that each client has asked for and not yet used.
        let claimed: Vec<Id> = clients
            .iter()
            .map(|client| self.register("read_claim", Word::up_to(client.depth).bits))
            .collect();
        let able = clients.iter().zip(&claimed).map(|(client, &claimed)| {
            let too_many = self.netlist.graph.constant(client.depth + 1 - CLAIMS_UNSEEN * client.longest);
            let has_room = self.netlist.graph.less(claimed, too_many);
            let had_room = self.late("read_has_room", has_room);
            self.netlist.graph.and(had_room, order.has_room)
        });
        let able: Vec<Id> = able.collect();
        self.identify(Axi::ArId, Axi::RId);
        let grant = self.grant("read_burst", Axi::READ_ADDRESS, clients, &able);
        let (data, is_last) = (self.input(Axi::RData, self.buses.bits), self.input(Axi::RLast, 1));
        let arrives = self.response([Axi::RResp, Axi::RValid, Axi::RReady]);
        let is_hurried = self.netlist.fabric.is_hurried();
        let data = if is_hurried { self.netlist.delayed("read_beat", data, Id::TRUE) } else { data };
        for (number, (client, &claimed)) in clients.iter().zip(&claimed).enumerate() {
            let graph = &mut self.netlist.graph;
            let is_ours = names(graph, order.front, number, clients);
            let (takes, uses) =
                (graph.and(arrives, is_ours), graph.any(&self.shared.links[client.beats].pops));
            let takes = if is_hurried { self.late("read_taken", takes) } else { takes };
            self.shared.links[client.beats].pushes.push((takes, data));
            let (was_used, was_granted) =
                (self.late("read_used", uses), self.late("read_granted", grant.to[number]));
            // The claim gains the burst's length less one, or else -1, and then 1 unless a beat was used.
            let graph = &mut self.netlist.graph;
            let (all, not_used) = (graph.constant(-1), graph.not(was_used));
            let change = graph.mux(was_granted, grant.last, all);
            let [a, b] = [(claimed, Id::TRUE), (change, not_used)]
                .map(|(high, low)| graph.arith(Arith::Concat(1), &[high, low], graph[claimed].ty.grown(1)));
            let sum = graph.arith(Arith::Add, &[a, b], graph[claimed].ty.grown(1));
            let next = graph.shift(sum, -1);
            self.netlist.load(claimed, next, Id::TRUE);
        }
        let ends = self.netlist.graph.and(arrives, is_last);
        order.connect(self.netlist, grant.any, grant.client, ends, &[]);
    }

    fn writes(&mut self, clients: &[&Client]) {
        let client_bits = Word::up_to(clients.len() - 1).bits;
        let (order, unsent) = (
            self.queue("write_order", client_bits, IN_FLIGHT, 0),
            self.queue("write_unsent", client_bits + 9, 8, 2),
        );
        let able = self.netlist.graph.and(order.has_room, unsent.has_room);
        self.identify(Axi::AwId, Axi::BId);
        let grant = self.grant("write_burst", Axi::WRITE_ADDRESS, clients, &vec![able; clients.len()]);

        let (bits, bytes) = (self.buses.bits, self.buses.bits / 8);
        let (held, sent) = (self.register("write_beat", bits + bytes + 1), self.register("write_sent", 8));
        let fields = unpack(&mut self.netlist.graph, held, [bits, bytes, 1]);
        for (pin, (net, bits)) in
            [Axi::WData, Axi::WStrb, Axi::WLast].into_iter().zip(fields.into_iter().zip([bits, bytes, 1]))
        {
            self.output(pin, net, bits);
        }
        let (full, has_room) = self.offer("write_beat", [Axi::WValid, Axi::WReady]);
        let answered = self.response([Axi::BResp, Axi::BValid, Axi::BReady]);

        // Whether a beat is its burst's last is worked out a beat ahead, and the burst leaves its queue
        // a cycle after that beat, which leaves one idle cycle between bursts.
        let [is_under_way, comes_last, has_ended] =
            ["write_under_way", "write_comes_last", "write_ended"].map(|name| self.register(name, 1));
        let was_granted = self.late("write_granted", grant.any);
        let graph = &mut self.netlist.graph;
        let [sender, before_last, is_single] = unpack(graph, unsent.front, [client_bits, 8, 1]);
        let has_burst = graph.and_not(unsent.has_word, has_ended);
        let (is_last, may_send) =
            (graph.mux(is_under_way, comes_last, is_single), graph.and(has_burst, has_room));
        let mut beats = Vec::new();
        for (number, client) in clients.iter().enumerate() {
            let Some((answers, word_bytes)) = client.answers else { continue };
            let [is_sender, is_answered] = [sender, order.front].map(|it| names(graph, it, number, clients));
            self.shared.links[answers].pushes.push((graph.and(answered, is_answered), Id::FALSE));
            let link = &mut self.shared.links[client.beats];
            let is_ready = graph.and(is_sender, link.has_word);
            let sends = graph.and(may_send, is_ready);
            link.pops.push(sends);
            let strobes = (0..bytes / word_bytes).map(|word| {
                let is_written = graph.arith(
                    Arith::Shift(-((bits + word) as i32)),
                    &[link.front],
                    Word { signed: true, bits: 1 },
                );
                (is_written, word_bytes)
            });
            let beat: Vec<_> =
                std::iter::once((link.front, bits)).chain(strobes).chain([(is_last, 1)]).collect();
            beats.push((sends, graph.pack(&beat)));
        }
        let (sends, beat) =
            (graph.any(&beats.iter().map(|beat| beat.0).collect::<Vec<_>>()), graph.one_of(&beats));
        let (onward, ends) = (graph.add(sent, Id::TRUE), graph.and(sends, is_last));
        let (next, goes_on) = (graph.mux(is_last, Id::FALSE, onward), graph.not(is_last));
        let (nears_end, fewer, is_single) =
            (graph.equal(sent, before_last), graph.sub(grant.last, Id::TRUE), graph.is(grant.last, 0));
        let burst = graph.pack(&[(grant.previous, client_bits), (fewer, 8), (is_single, 1)]);
        self.netlist.load(is_under_way, goes_on, sends);
        self.netlist.load(comes_last, nears_end, sends);
        self.netlist.load(held, beat, sends);
        self.netlist.load(sent, next, sends);
        self.netlist.load(full, sends, has_room);
        self.netlist.load(has_ended, ends, Id::TRUE);
        unsent.connect(self.netlist, was_granted, burst, has_ended, &[]);
        order.connect(self.netlist, grant.any, grant.client, answered, &[]);
    }
}
