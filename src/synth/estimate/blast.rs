//! Takes a netlist of words, and gives it in bits, as synthesis sees it.
//!
//! Wiring and constants vanish, equal flip-flops are one, and sums lose the bits that cannot carry.

use std::iter::successors;

use dashu_int::ops::BitTest;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::gates::{Bit, Column, Gates, Node, Role, UnitId};
use crate::hardware::{Netlist, Part, RamId};
use crate::lower::{Arith, Id, Kind};
use crate::order::components;
use crate::target::{BlockUse, Store, Target};

/// What a flip-flop takes, its enable, and its reset with its start. Equal ones are merged.
pub type FlipFlop = (Bit, Id, Option<(Id, bool)>);

pub fn flip_flop(netlist: &Netlist, register: Id, column: usize, next: Bit) -> FlipFlop {
    let cell = &netlist.graph[register];
    let start = if let Some(Part::Register(start)) = cell.effect() { start.as_ref() } else { None };
    (next, cell.args[1], start.map(|start| (cell.args[2], start.bit(column))))
}

/// The gates, and the bits of the output pins.
pub fn blast(netlist: &Netlist, target: Target) -> (Gates, Vec<Bit>) {
    let (graph, live) = (&netlist.graph, netlist.live());
    let mut users: IndexVec<Id, Vec<Id>> = vec![Vec::new(); live.len()].into();
    for (id, cell) in graph.cells.iter_enumerated().filter(|&(id, _)| live[id]) {
        cell.args.iter().for_each(|&arg| users[arg].push(id));
    }
    let outputs = || netlist.pins.iter().filter(|pin| !pin.is_input);
    let written = netlist.rams.iter().filter_map(|ram| ram.write).flatten();
    outputs().map(|pin| pin.net).chain(written).for_each(|net| users[net].push(Id::FALSE));

    let (order, is_looped) = order(netlist);
    let (words, gates) = (vec![Vec::new(); live.len()].into(), Gates::new());
    let (flip_flops, addends) = Default::default();
    let mut blaster = Blaster { netlist, target, users, gates, words, flip_flops, addends };
    for id in order.into_iter().filter(|&id| live[id]) {
        blaster.words[id] = match &graph[id].kind {
            Kind::Arith(op) => blaster.arith(id, op),
            Kind::Effect(part) => blaster.part(id, part, is_looped[id]),
        };
    }
    blaster.gates.units.indices().for_each(|unit| blaster.connect(unit));
    let pins = outputs().flat_map(|pin| blaster.sized(pin.net, pin.ty.bits)).collect();
    (blaster.gates, pins)
}

/// The cells, each after those that its bits follow from, and which of them feed themselves.
fn order(netlist: &Netlist) -> (Vec<Id>, IndexVec<Id, bool>) {
    let cells = &netlist.graph.cells;
    let sorted = |is_looped: &IndexVec<Id, bool>| {
        components(cells.len(), |id| {
            let args = &cells[id].args;
            let needed = match cells[id].effect() {
                Some(Part::Register(_)) => usize::from(!is_looped[id]),
                Some(Part::Instance(_) | Part::Multiplier) => 0,
                Some(Part::Read(_) | Part::Blocks(_)) => usize::from(args.len() == 1),
                _ => args.len(),
            };
            args[..needed].iter().map(|arg| arg.index())
        })
    };
    let mut is_looped: IndexVec<Id, bool> = vec![false; cells.len()].into();
    for group in sorted(&is_looped).iter() {
        for id in group.iter().map(|&id| Id::from_raw(id)) {
            is_looped[id] = group.len() > 1 || cells[id].args.contains(&id);
        }
    }
    (sorted(&is_looped).iter().flatten().map(|&id| Id::from_raw(id)).collect(), is_looped)
}

/// A word to add, and whether it is subtracted.
type Addend = (Vec<Bit>, bool);

struct Blaster<'a> {
    netlist: &'a Netlist,
    target: Target,
    users: IndexVec<Id, Vec<Id>>,
    gates: Gates,
    words: IndexVec<Id, Vec<Bit>>,
    flip_flops: FxHashMap<FlipFlop, Bit>,
    /// The two words that each sum's carry chain adds.
    addends: FxHashMap<Id, [Addend; 2]>,
}

impl Blaster<'_> {
    fn bit(&self, id: Id, place: u32) -> Bit {
        let word = &self.words[id];
        let above = word.last().filter(|_| self.netlist.graph[id].ty.signed);
        word.get(place as usize).or(above).copied().unwrap_or(Bit::ZERO)
    }

    fn sized(&self, id: Id, bits: u32) -> Vec<Bit> {
        (0..bits).map(|place| self.bit(id, place)).collect()
    }

    fn whole(&self, ids: &[Id]) -> Vec<Bit> {
        ids.iter().flat_map(|&id| &self.words[id]).copied().collect()
    }

    fn columns(&self, args: &[Id], bits: u32) -> Vec<Column> {
        (0..bits).map(|place| [self.bit(args[0], place), self.bit(args[1], place)]).collect()
    }

    fn bitwise(&mut self, args: &[Id], bits: u32, gate: impl Fn(&mut Gates, Bit, Bit) -> Bit) -> Vec<Bit> {
        self.columns(args, bits).into_iter().map(|[a, b]| gate(&mut self.gates, a, b)).collect()
    }

    fn arith(&mut self, id: Id, op: &Arith) -> Vec<Bit> {
        let graph = &self.netlist.graph;
        let (args, bits) = (&graph[id].args[..], graph[id].ty.bits);
        let both = || graph[args[0]].ty.union(graph[args[1]].ty);
        match *op {
            Arith::Const(ref value) => (0..bits).map(|place| Bit::of(value.bit(place as usize))).collect(),
            Arith::Shift(up) => {
                let moved = |place: u32| u32::try_from(i64::from(place) - i64::from(up));
                (0..bits)
                    .map(|place| moved(place).map_or(Bit::ZERO, |from| self.bit(args[0], from)))
                    .collect()
            }
            Arith::Concat(low) => {
                [self.sized(args[1], low.min(bits)), self.sized(args[0], bits.saturating_sub(low))].concat()
            }
            Arith::And => self.bitwise(args, bits, Gates::and),
            Arith::Or => self.bitwise(args, bits, Gates::or),
            Arith::Xor => self.bitwise(args, bits, Gates::xor),
            Arith::Mux => {
                let condition = self.bit(args[0], 0);
                self.bitwise(&args[1..], bits, |gates, a, b| gates.mux(condition, a, b))
            }
            Arith::Equal => {
                let same = self.bitwise(args, both().bits, |gates, a, b| !gates.xor(a, b));
                vec![self.gates.all(&same)]
            }
            Arith::Less if args[1] == Id::FALSE => vec![self.bit(args[0], u32::MAX)],
            Arith::Less => self.chain(self.columns(args, both().bits + 1), true).pop().into_iter().collect(),
            Arith::Add | Arith::Sub => self.sum(id, *op == Arith::Sub),
            Arith::Mul => self.gates.unit(Role::Block(id), Vec::new(), vec![[Bit::ZERO; 2]; bits as usize]),
        }
    }

    /// Yosys merges a sum into a sum that alone uses it, and takes three words to two in general logic.
    fn sum(&mut self, id: Id, subtracts: bool) -> Vec<Bit> {
        let graph = &self.netlist.graph;
        let (bits, mut addends) = (graph[id].ty.bits, Vec::new());
        for (&arg, is_subtracted) in graph[id].args.iter().zip([false, subtracts]) {
            let merges = self.users[arg].len() == 1 && graph[arg].ty.bits >= bits;
            match self.addends.remove(&arg).filter(|_| merges) {
                Some(inner) => {
                    addends.extend(inner.map(|(word, is_inner)| (word, is_inner != is_subtracted)))
                }
                None => addends.push((self.sized(arg, bits), is_subtracted)),
            }
        }
        while let [.., a, b, c] = &addends[..] {
            let (mut sums, mut carries) = (Vec::new(), vec![Bit::ZERO]);
            for place in 0..bits as usize {
                let [a, b, c] =
                    [a, b, c].map(|(word, negated)| if *negated { !word[place] } else { word[place] });
                let (sum, carry) = self.gates.full_adder(a, b, c);
                sums.push(sum);
                carries.push(carry);
            }
            addends.splice(addends.len() - 3.., [(sums, false), (carries, false)]);
        }
        let [a, b] = <[Addend; 2]>::try_from(addends).unwrap_or_default();
        let word = self.chain(a.0.iter().zip(&b.0).take(bits as usize).map(|(&a, &b)| [a, b]).collect(), b.1);
        self.addends.insert(id, [a, b]);
        word
    }

    fn chain(&mut self, columns: Vec<Column>, subtracts: bool) -> Vec<Bit> {
        let (count, mut word, mut rest) = (columns.len(), Vec::new(), &columns[..]);
        while let [[a, b], above @ ..] = rest
            && (*b == Bit::ZERO || *a == Bit::ZERO && !subtracts)
        {
            word.push(*a.max(b));
            rest = above;
        }
        while let [below @ .., [Bit::ZERO, Bit::ZERO], [Bit::ZERO, Bit::ZERO]] = rest {
            rest = &rest[..=below.len()];
        }
        if rest.len() >= self.target.shortest_chain() {
            word.extend(self.gates.unit(Role::Chain { subtracts }, Vec::new(), rest.to_vec()));
        } else {
            let mut carry = Bit::of(subtracts);
            for &[a, b] in rest {
                let sum;
                (sum, carry) = self.gates.full_adder(a, if subtracts { !b } else { b }, carry);
                word.push(sum);
            }
        }
        word.resize(count, word.last().copied().filter(|_| subtracts).unwrap_or(Bit::ZERO));
        word
    }

    /// Yosys moves into a Xilinx DSP block a register on each input, and two on its output.
    fn is_in_block(&self, register: Id) -> bool {
        let graph = &self.netlist.graph;
        let is_product = |id: Id| graph[id].arith() == Some(&Arith::Mul);
        let held = |id: Id| match graph[id].effect() {
            Some(Part::Register(None)) => Some(graph[id].args[0]).filter(|&it| self.users[it].len() == 1),
            _ => None,
        };
        self.target == Target::Xilinx
            && (self.users[register].iter().all(|&user| is_product(user))
                || successors(held(register), |&id| held(id)).take(2).any(is_product))
    }

    fn part(&mut self, id: Id, part: &Part, is_looped: bool) -> Vec<Bit> {
        let cell = &self.netlist.graph[id];
        let open = vec![[Bit::ZERO; 2]; cell.ty.bits as usize];
        match *part {
            Part::Input => open.iter().map(|_| self.gates.push(Node::Source)).collect(),
            Part::Wire => self.sized(cell.args[0], cell.ty.bits),
            Part::Instance(_) => self.gates.unit(Role::BlackBox(id), Vec::new(), open),
            Part::Multiplier => self.gates.unit(Role::Block(id), Vec::new(), open),
            Part::Read(ram) | Part::Blocks(ram) => self.read(id, ram, open),
            Part::Register(_) if is_looped || self.netlist.distinct.contains(&id) => {
                self.gates.unit(Role::Register(id), Vec::new(), open)
            }
            Part::Register(_) if self.is_in_block(id) => self.sized(cell.args[0], cell.ty.bits),
            Part::Register(_) => {
                let own = self.gates.unit(Role::Register(id), Vec::new(), open);
                let pairs = own.into_iter().zip(self.sized(cell.args[0], cell.ty.bits)).enumerate();
                let merged =
                    pairs.map(|(column, (own, next))| match flip_flop(self.netlist, id, column, next) {
                        (_, _, reset) if !next.varies() && reset.is_none_or(|it| Bit::of(it.1) == next) => {
                            next
                        }
                        key => *self.flip_flops.entry(key).or_insert(own),
                    });
                merged.collect()
            }
        }
    }

    fn read(&mut self, id: Id, ram: RamId, open: Vec<Column>) -> Vec<Bit> {
        let (graph, ram) = (&self.netlist.graph, &self.netlist.rams[ram]);
        let is_register = |id: Id| matches!(graph[id].effect(), Some(Part::Register(_)));
        let is_stored = |bit: &Bit| match self.gates.nodes[bit.node()] {
            Node::Output(unit, _) => matches!(self.gates.units[unit].role, Role::Register(_)),
            _ => !bit.varies(),
        };
        let (fabric, is_table) = (self.netlist.fabric, ram.contents.is_some());
        // Yosys moves a register from a RAM's address or its data into a block, unless the Verilog forbids.
        let has_register = matches!(self.users[id][..], [user] if is_register(user))
            || self.words[graph[id].args[0]].iter().all(is_stored);
        let blocks = match graph[id].effect() {
            Some(Part::Blocks(_)) => BlockUse::Always,
            _ if !is_table && fabric.is_hurried() && fabric.is_distributed(ram.words, ram.ty.bits) => {
                BlockUse::Never
            }
            _ if graph[id].args.len() > 1 || !is_table && has_register => BlockUse::IfCheaper,
            _ => BlockUse::Never,
        };
        let store = Store { words: ram.words as u64, is_table, blocks };
        let word = self.gates.unit(Role::Memory(id, store), Vec::new(), open);
        let Some(contents) = &ram.contents else { return word };

        // A small table merges with the logic around it. In any table, equal columns are one.
        let is_small = graph[id].args.len() == 1 && ram.words <= 1 << self.target.lut_inputs();
        let mut known = FxHashMap::default();
        let column = |(place, own): (usize, Bit)| {
            let bits: Vec<Bit> = contents.iter().map(|word| Bit::of(word.bit(place))).collect();
            match bits[..] {
                [first, ..] if bits.iter().all(|&bit| bit == first) => first,
                [_, ..] if is_small => self.gates.choose(&self.words[graph[id].args[0]], bits),
                _ => *known.entry(bits).or_insert(own),
            }
        };
        word.into_iter().enumerate().map(column).collect()
    }

    /// Gives a unit the operands that may come after it.
    fn connect(&mut self, unit: UnitId) {
        let (Role::Register(id) | Role::Memory(id, _) | Role::Block(id) | Role::BlackBox(id)) =
            self.gates.units[unit].role
        else {
            return;
        };
        let cell = &self.netlist.graph[id];
        let (controls, value) = match cell.effect() {
            Some(Part::Register(_)) => (self.whole(&cell.args[1..]), cell.args[0]),
            Some(&(Part::Read(ram) | Part::Blocks(ram))) => {
                let [enable, address, value] = self.netlist.rams[ram].write.unwrap_or([Id::FALSE; 3]);
                (self.whole(&[&cell.args[..], &[enable, address]].concat()), value)
            }
            _ => (self.whole(&cell.args), Id::FALSE),
        };
        self.gates.units[unit].controls = controls;
        self.gates.units[unit].columns = self.columns(&[value, Id::FALSE], cell.ty.bits);
    }
}
