//! Takes a netlist, and gives the area that synthesis is expected to find, without running it.
//!
//! The netlist is taken apart into bits, and those that no pin depends on are dropped. Registers,
//! memories, carry chains and DSP blocks are billed as Yosys maps them, and the gates between them are
//! covered with lookup tables. A black box costs nothing.

mod blast;
mod gates;
mod luts;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::blast::{FlipFlop, blast, flip_flop};
use self::gates::{Bit, Column, Gates, Node, NodeId, Role, Unit, Usage};
use crate::hardware::{Netlist, Part, RamId};
use crate::lower::{Id, Word};
use crate::target::{Area, Bill, Item, Store, Target};

/// A Xilinx lookup table holds a run of this many flip-flops.
const SHIFT_REGISTER: std::ops::RangeInclusive<u64> = 3..=32;

/// A design's area by a model of the synthesis tools.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The family of devices.
    pub target: Target,
    /// The cells expected.
    #[serde(flatten)]
    pub area: Area,
    /// What the logic cells are made up of.
    #[serde(skip)]
    pub items: BTreeMap<Item, u64>,
    /// The block RAMs that each memory takes.
    #[serde(skip)]
    pub(crate) brams_of: BTreeMap<RamId, u64>,
}

impl Estimate {
    /// The area as one number: the greater of the logic cells and the flip-flops, which come in pairs,
    /// and for each DSP block and block RAM, as many cells as make the same share of the device.
    pub fn cells(&self) -> u64 {
        let (area, all) = (self.area, self.target.capacity());
        let blocks = [(area.dsps, all.dsps), (area.brams, all.brams)]
            .map(|(taken, held)| taken * all.logic_cells / held.max(1));
        area.logic_cells.max(area.flip_flops) + blocks[0] + blocks[1]
    }
}

pub fn estimate(netlist: &Netlist) -> Estimate {
    let target = netlist.fabric.device.target.unwrap_or_default();
    let (gates, needed) = blast(netlist, target);
    let usage = gates.usage(&needed);
    let (bill, flip_flops, brams_of) = Default::default();
    let mut count =
        Count { netlist, target, gates: &gates, usage: &usage, needed, bill, flip_flops, brams_of };
    for (unit, live) in gates.units.iter().zip(&usage.columns).filter(|(_, live)| !live.is_empty()) {
        count.unit(unit, live);
    }
    count.flip_flops();
    let Count { mut bill, needed, brams_of, .. } = count;
    bill += luts::cover(&gates, &usage.loads, &needed, target);
    Estimate { target, area: target.price(&bill), items: bill.items, brams_of }
}

struct Count<'a> {
    netlist: &'a Netlist,
    target: Target,
    gates: &'a Gates,
    usage: &'a Usage,
    /// The bits that pins and units take from general logic.
    needed: Vec<Bit>,
    bill: Bill,
    /// Each with its register and its column, unless a memory adds it.
    flip_flops: FxHashMap<FlipFlop, Option<(Id, usize)>>,
    brams_of: BTreeMap<RamId, u64>,
}

impl Count<'_> {
    fn unit(&mut self, unit: &Unit, live: &[bool]) {
        let places = (0..live.len()).filter(|&place| live[place]);
        let columns: Vec<Column> = places.clone().map(|place| unit.columns[place]).collect();
        let (target, bits) = (self.target, columns.len() as u64);
        let count = |is: &dyn Fn(&Column) -> bool| columns.iter().filter(|column| is(column)).count() as u64;
        self.needed.extend(&unit.controls);
        match unit.role {
            Role::Register(id) => {
                return places.for_each(|place| self.register(id, place, unit.columns[place][0]));
            }
            Role::Memory(id, store) => self.memory(id, store, unit, live),
            Role::Chain { subtracts } => {
                self.bill += target.adder(bits, count(&|[a, b]| a.varies() && b.varies()));
                self.bill += Bill::of([(Item::SubtractedBit, count(&|[_, b]| subtracts && b.varies()))]);
            }
            Role::Block(_) => self.bill.counted.dsps += 1,
            Role::BlackBox(_) => {}
        }
        self.needed.extend(columns.iter().flatten());
    }

    /// The register and the column that a bit comes from.
    fn holder(&self, bit: Bit) -> Option<(Id, usize)> {
        let Node::Output(unit, column) = self.gates.nodes[bit.node()] else { return None };
        let Role::Register(id) = self.gates.units[unit].role else { return None };
        Some((id, column as usize)).filter(|_| !bit.is_inverted())
    }

    fn is_private(&self, node: NodeId) -> bool {
        self.usage.loads[node] == 1
    }

    /// A choice of the flip-flop's own value becomes its enable, and one of a constant its reset.
    fn register(&mut self, id: Id, column: usize, mut next: Bit) {
        let key @ (_, enable, reset) = flip_flop(self.netlist, id, column, next);
        let is_repeated = self.flip_flops.insert(key, Some((id, column))).is_some();
        self.bill.counted.flip_flops += u64::from(is_repeated && self.netlist.distinct.contains(&id));
        let (mut start, mut has_enable) = (reset.map(|(_, start)| Bit::of(start)), enable != Id::TRUE);
        while let Node::Mux([condition, a, b]) = self.gates.nodes[next.node()]
            && self.is_private(next.node())
            && !next.is_inverted()
        {
            let is_own = |arm: Bit| self.holder(arm) == Some((id, column));
            let can_reset = |arm: Bit| !arm.varies() && !has_enable && start.is_none_or(|it| it == arm);
            let Some((taken, other)) =
                [(a, b), (b, a)].into_iter().find(|it| is_own(it.0) || can_reset(it.0))
            else {
                break;
            };
            (start, has_enable) = if taken.varies() { (start, true) } else { (Some(taken), false) };
            self.needed.push(condition);
            next = other;
        }
        self.needed.push(next);
    }

    fn memory(&mut self, id: Id, store: Store, unit: &Unit, live: &[bool]) {
        // A column that is always written with one value is dropped.
        let kept =
            || unit.columns.iter().zip(live).filter(|(column, _)| store.is_table || column[0].varies());
        let written: Vec<Bit> =
            kept().filter(|&(_, &is_live)| is_live).map(|(column, _)| column[0]).collect();
        let used_bits = written.len() as u64;
        let mut bill = self.target.memory(store, &kept().map(|(_, &is_live)| is_live).collect::<Vec<_>>());
        if let Some(ram) = self.netlist.graph[id].effect().and_then(Part::ram) {
            *self.brams_of.entry(ram).or_default() += bill.counted.brams;
        }
        let address = || unit.controls.iter().filter(|bit| bit.varies());
        match (bill.counted.brams > 0, self.netlist.graph[id].args.len() > 1) {
            (false, true) => bill.counted.flip_flops += used_bits,
            // The block reads a cycle early, so the write of that cycle goes round it.
            (true, false) => {
                self.flip_flops.extend(written.into_iter().map(|bit| ((bit, Id::TRUE, None), None)));
                let address_bits = Word::up_to(store.words as usize - 1).bits;
                bill += Bill::of([(Item::BypassBit, used_bits + u64::from(address_bits))]);
                bill.counted.flip_flops += 1;
            }
            // Yosys moves the register of a table's address to its data.
            (false, false) if store.is_table && address().all(|&bit| self.holder(bit).is_some()) => {
                let freed = address().filter(|bit| self.is_private(bit.node())).count() as u64;
                bill.counted.flip_flops += used_bits.saturating_sub(freed);
            }
            _ => {}
        }
        self.bill += bill;
    }

    fn flip_flops(&mut self) {
        let keys = self.flip_flops.keys();
        let has_table = |next: Bit| match self.gates.nodes[next.node()] {
            Node::Source => false,
            Node::Output(unit, _) if !matches!(self.gates.units[unit].role, Role::Chain { .. }) => false,
            _ => self.is_private(next.node()),
        };
        let lone = keys.filter(|key| !has_table(key.0)).count();
        let mut bill = Bill::of([(Item::LoneFlipFlop, lone as u64)]);
        bill.counted.flip_flops = self.flip_flops.len() as u64;
        if self.target == Target::Xilinx {
            for length in self.runs().into_iter().filter(|length| length >= SHIFT_REGISTER.start()) {
                bill += Bill::of([(Item::ShiftRegister, length.div_ceil(*SHIFT_REGISTER.end()))]);
                bill.counted.flip_flops -= length;
            }
        }
        self.bill += bill;
    }

    /// The lengths of the runs of flip-flops that share an enable, have no reset and feed only the next.
    fn runs(&self) -> Vec<u64> {
        let plain = self.flip_flops.iter().filter(|(key, _)| key.2.is_none());
        let plain: FxHashMap<_, _> = plain.filter_map(|(key, &place)| Some((place?, key))).collect();
        let before = |place: &(Id, usize)| {
            let &(next, enable, _) = plain[place];
            self.holder(next)
                .filter(|it| self.is_private(next.node()) && plain.get(it).is_some_and(|key| key.1 == enable))
        };
        let inner: FxHashSet<_> = plain.keys().filter_map(before).collect();
        let ends = plain.keys().filter(|place| !inner.contains(place));
        ends.map(|&end| std::iter::successors(Some(end), before).count() as u64).collect()
    }
}
