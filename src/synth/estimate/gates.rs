//! A netlist bit by bit: gates, and the units that synthesis keeps whole.
//!
//! Building folds constants and shares equal gates. A gate comes after its operands.

use std::ops::Not;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

use crate::lower::Id;
use crate::target::Store;

define_index_type! { pub struct NodeId = u32; }
define_index_type! { pub struct UnitId = u32; }

/// A node's value, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit(u32);

impl Bit {
    pub const ZERO: Bit = Bit(0);
    pub const ONE: Bit = Bit(1);

    pub fn of(value: bool) -> Bit {
        Bit(value.into())
    }

    pub fn node(self) -> NodeId {
        NodeId::from_raw(self.0 >> 1)
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn varies(self) -> bool {
        self.0 > 1
    }

    fn inverted_if(self, condition: bool) -> Bit {
        Bit(self.0 ^ u32::from(condition))
    }
}

impl Not for Bit {
    type Output = Bit;
    fn not(self) -> Bit {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    /// A constant or a pin.
    Source,
    And([Bit; 2]),
    Xor([Bit; 2]),
    /// The condition, and the values if it is set and if it is not.
    Mux([Bit; 3]),
    /// A unit's bit in one of its columns.
    Output(UnitId, u32),
}

impl Node {
    /// The operands of a gate.
    pub fn operands(&self) -> &[Bit] {
        match self {
            Node::And(bits) | Node::Xor(bits) => bits,
            Node::Mux(bits) => bits,
            Node::Source | Node::Output(..) => &[],
        }
    }
}

pub enum Role {
    /// The cell of the netlist.
    Register(Id),
    /// A read port, by its cell.
    Memory(Id, Store),
    Chain {
        subtracts: bool,
    },
    /// A DSP block. Every product in a netlist fits one.
    Block(Id),
    BlackBox(Id),
}

/// A bit of a unit needs the controls and its own column, and in a chain also the columns below.
pub struct Unit {
    pub role: Role,
    pub controls: Vec<Bit>,
    pub columns: Vec<Column>,
}

pub type Column = [Bit; 2];

pub struct Gates {
    pub nodes: IndexVec<NodeId, Node>,
    pub units: IndexVec<UnitId, Unit>,
    known: FxHashMap<Node, Bit>,
}

/// What the pins depend on.
pub struct Usage {
    pub loads: IndexVec<NodeId, u32>,
    pub columns: IndexVec<UnitId, Vec<bool>>,
}

impl Gates {
    pub fn new() -> Self {
        Self { nodes: vec![Node::Source].into(), units: IndexVec::new(), known: FxHashMap::default() }
    }

    pub fn push(&mut self, node: Node) -> Bit {
        Bit(self.nodes.push(node).raw() << 1)
    }

    pub fn shared(&mut self, node: Node) -> Bit {
        *self.known.entry(node).or_insert_with(|| Bit(self.nodes.push(node).raw() << 1))
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (Bit::ZERO, _) => Bit::ZERO,
            (a, b) if a == Bit::ONE || a == b => b,
            (a, b) if a == !b => Bit::ZERO,
            (a, b) => self.shared(Node::And([a, b])),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let [low, high] = [a.min(b), a.max(b)].map(|bit| bit.inverted_if(bit.is_inverted()));
        let plain = match low {
            _ if low == high => Bit::ZERO,
            Bit::ZERO => high,
            _ => self.shared(Node::Xor([low, high])),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    /// A constant choice stays a choice, since a flip-flop's reset may take it.
    pub fn mux(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (condition, then, otherwise) {
            (Bit::ONE, it, _) | (Bit::ZERO, _, it) | (it, Bit::ONE, Bit::ZERO) => it,
            (it, Bit::ZERO, Bit::ONE) => !it,
            _ if then == otherwise => then,
            _ => self.shared(Node::Mux([condition, then, otherwise])),
        }
    }

    pub fn all(&mut self, bits: &[Bit]) -> Bit {
        match *bits {
            [] => Bit::ONE,
            [only] => only,
            _ => {
                let (left, right) = bits.split_at(bits.len() / 2);
                let (left, right) = (self.all(left), self.all(right));
                self.and(left, right)
            }
        }
    }

    /// The bit that an address chooses, lowest bit first.
    pub fn choose(&mut self, address: &[Bit], mut choices: Vec<Bit>) -> Bit {
        for &bit in address {
            choices = choices.chunks(2).map(|pair| self.mux(bit, pair[pair.len() - 1], pair[0])).collect();
        }
        choices[0]
    }

    /// The sum and the carry of three bits.
    pub fn full_adder(&mut self, a: Bit, b: Bit, c: Bit) -> (Bit, Bit) {
        let differ = self.xor(a, b);
        (self.xor(differ, c), self.mux(differ, c, a))
    }

    /// Adds a unit, and gives the bit of each column.
    pub fn unit(&mut self, role: Role, controls: Vec<Bit>, columns: Vec<Column>) -> Vec<Bit> {
        let count = columns.len() as u32;
        let unit = self.units.push(Unit { role, controls, columns });
        (0..count).map(|column| self.push(Node::Output(unit, column))).collect()
    }

    pub fn usage(&self, pins: &[Bit]) -> Usage {
        let mut loads: IndexVec<NodeId, u32> = vec![0; self.nodes.len()].into();
        let mut columns: IndexVec<UnitId, Vec<bool>> = vec![Vec::new(); self.units.len()].into();
        let mut wanted = pins.to_vec();
        while let Some(bit) = wanted.pop() {
            loads[bit.node()] += 1;
            if loads[bit.node()] > 1 {
                continue;
            }
            wanted.extend_from_slice(self.nodes[bit.node()].operands());
            let Node::Output(id, column) = self.nodes[bit.node()] else { continue };
            let (unit, live, column) = (&self.units[id], &mut columns[id], column as usize);
            if live.is_empty() {
                live.resize(unit.columns.len(), false);
                wanted.extend_from_slice(&unit.controls);
            }
            let lowest = if matches!(unit.role, Role::Chain { .. }) { 0 } else { column };
            for column in (lowest..=column).rev() {
                if std::mem::replace(&mut live[column], true) {
                    break;
                }
                wanted.extend(unit.columns[column]);
            }
        }
        Usage { loads, columns }
    }
}
