//! Verilog expressions with every width explicit, so that its sizing and sign rules never apply.

use compact_str::{CompactString, CompactStringExt, format_compact};
use dashu_int::{IBig, UBig};
use index_vec::IndexVec;
use smallvec::SmallVec;

use crate::hardware::Netlist;
use crate::lower::{Arith, Id, Word};

/// Verilator takes no wider signed product. The low bits of an unsigned one are the same.
const WIDEST_SIGNED_PRODUCT: u32 = 512;

/// A run of bits within a concatenation.
enum Piece {
    Constant(IBig, u32),
    /// An expression of one bit.
    Condition(CompactString),
    Slice {
        net: Id,
        low: u32,
        bits: u32,
    },
    /// One bit, this many times.
    Repeat {
        net: Id,
        position: u32,
        times: u32,
    },
}

type Pieces = SmallVec<[Piece; 4]>;

pub struct Expressions<'a> {
    netlist: &'a Netlist,
    /// `None` for a cell that is written out wherever it is used.
    pub names: IndexVec<Id, Option<CompactString>>,
    /// The runs of each net that have been read.
    reads: Vec<(Id, u32, u32)>,
}

pub fn literal(value: &IBig, bits: u32) -> CompactString {
    let value = UBig::try_from(Word::unsigned(bits).wrap(value.clone())).unwrap_or_default();
    match bits {
        1 => format_compact!("1'b{value}"),
        _ if value < UBig::from(1u32 << 16) => format_compact!("{bits}'d{value}"),
        _ => format_compact!("{bits}'h{value:x}"),
    }
}

impl<'a> Expressions<'a> {
    pub fn new(netlist: &'a Netlist, names: IndexVec<Id, Option<CompactString>>) -> Self {
        Self { netlist, names, reads: Vec::new() }
    }

    pub fn name(&self, id: Id) -> &str {
        self.names[id].as_deref().unwrap_or_default()
    }

    /// A net's value, cut or extended to `bits` bits.
    pub fn sized(&mut self, id: Id, bits: u32) -> CompactString {
        let mut pieces = Pieces::new();
        self.gather(id, 0, bits, &mut pieces);
        self.joined(&pieces)
    }

    /// The same, for a place where it stands alone and needs no brackets.
    pub fn whole(&mut self, id: Id, bits: u32) -> CompactString {
        let cell = &self.netlist.graph[id];
        match cell.arith() {
            Some(op) if bits == 1 && self.names[id].is_none() && !cell.is_wiring() => self.definition(id, op),
            _ => self.sized(id, bits),
        }
    }

    /// The expression that defines an arithmetic cell.
    pub fn definition(&mut self, id: Id, op: &Arith) -> CompactString {
        let graph = &self.netlist.graph;
        let (args, bits) = (&graph[id].args, graph[id].ty.bits);
        let both = || graph[args[0]].ty.union(graph[args[1]].ty);
        let mut binary = |sign: &str, bits: u32, is_signed: bool| {
            let [a, b] = [args[0], args[1]].map(|arg| self.sized(arg, bits));
            if is_signed {
                format_compact!("$signed({a}) {sign} $signed({b})")
            } else {
                format_compact!("{a} {sign} {b}")
            }
        };
        match op {
            Arith::Add => binary("+", bits, false),
            Arith::Sub => binary("-", bits, false),
            Arith::Mul => binary("*", bits, both().signed && bits <= WIDEST_SIGNED_PRODUCT),
            Arith::And => binary("&", bits, false),
            Arith::Or => binary("|", bits, false),
            Arith::Xor if bits == 1 && args[1] == Id::TRUE => match self.sized(args[0], 1) {
                negation if negation.starts_with('~') => format_compact!("~({negation})"),
                operand => format_compact!("~{operand}"),
            },
            Arith::Xor => binary("^", bits, false),
            Arith::Equal => binary("==", both().bits, false),
            Arith::Less => binary("<", both().as_signed().bits, true),
            Arith::Mux => format_compact!(
                "{} ? {} : {}",
                self.sized(args[0], 1),
                self.sized(args[1], bits),
                self.sized(args[2], bits)
            ),
            Arith::Const(_) | Arith::Shift(_) | Arith::Concat(_) => {
                let mut pieces = Pieces::new();
                self.gather_wiring(id, 0, bits, &mut pieces);
                self.joined(&pieces)
            }
        }
    }

    /// Appends `bits` bits of a net's value from position `low` up, lowest first.
    fn gather(&mut self, id: Id, low: u32, bits: u32, pieces: &mut Pieces) {
        let cell = &self.netlist.graph[id];
        let inside = cell.ty.bits.saturating_sub(low).min(bits);
        if let Some(value) = cell.constant() {
            return pieces.push(Piece::Constant(value >> low as usize, bits));
        } else if inside > 0 && self.names[id].is_none() && !cell.is_wiring() {
            let text = self.whole(id, 1);
            pieces.push(Piece::Condition(if self.netlist.graph.negated(id).is_some() {
                text
            } else {
                format_compact!("({text})")
            }));
        } else if inside > 0 && self.names[id].is_none() {
            self.gather_wiring(id, low, inside, pieces);
        } else if inside > 0 {
            self.reads.push((id, low, low + inside));
            pieces.push(Piece::Slice { net: id, low, bits: inside });
        }
        let times = bits - inside;
        if times > 0 {
            let mut top = Pieces::from_iter([Piece::Constant(IBig::ZERO, 1)]);
            if cell.ty.signed {
                self.gather(id, cell.ty.bits - 1, 1, &mut top);
            }
            pieces.extend(top.pop().map(|top| match top {
                Piece::Condition(text) => Piece::Condition(format_compact!("{{{times}{{{text}}}}}")),
                Piece::Constant(value, _) => Piece::Constant(-(value & IBig::ONE), times),
                Piece::Slice { net, low: position, .. } | Piece::Repeat { net, position, .. } => {
                    Piece::Repeat { net, position, times }
                }
            }));
        }
    }

    /// The same, for bits within a cell that only rearranges others.
    fn gather_wiring(&mut self, id: Id, low: u32, bits: u32, pieces: &mut Pieces) {
        let cell = &self.netlist.graph[id];
        let (lower, boundary, dropped) = match cell.arith() {
            Some(&Arith::Concat(boundary)) => (cell.args[1], boundary, 0),
            Some(&Arith::Shift(places)) => (Id::FALSE, places.max(0) as u32, (-places).max(0) as u32),
            _ => unreachable!("only wiring goes without a name"),
        };
        let below = boundary.saturating_sub(low).min(bits);
        if below > 0 {
            self.gather(lower, low, below, pieces);
        }
        if bits > below {
            self.gather(cell.args[0], low + below - boundary + dropped, bits - below, pieces);
        }
    }

    fn slice(&self, net: Id, low: u32, bits: u32) -> CompactString {
        match bits {
            _ if bits == self.netlist.graph[net].ty.bits => self.name(net).into(),
            1 => format_compact!("{}[{low}]", self.name(net)),
            _ => format_compact!("{}[{}:{low}]", self.name(net), low + bits - 1),
        }
    }

    fn joined(&self, pieces: &[Piece]) -> CompactString {
        let text = |piece: &Piece| match *piece {
            Piece::Condition(ref text) => text.clone(),
            Piece::Constant(ref value, bits) => literal(value, bits),
            Piece::Slice { net, low, bits } => self.slice(net, low, bits),
            Piece::Repeat { net, position, times: 1 } => self.slice(net, position, 1),
            Piece::Repeat { net, position, times } => {
                format_compact!("{{{times}{{{}}}}}", self.slice(net, position, 1))
            }
        };
        match pieces {
            [only] => text(only),
            _ => format_compact!(
                "{{{}}}",
                pieces.iter().rev().map(text).collect::<SmallVec<[_; 4]>>().join_compact(", ")
            ),
        }
    }

    /// The bits of named nets that no expression has read.
    pub fn unread(&mut self) -> Vec<CompactString> {
        self.reads.sort_unstable();
        let (mut reads, mut unread) = (self.reads.iter().peekable(), Vec::new());
        for id in self.names.indices().filter(|&id| self.names[id].is_some()) {
            let (width, mut reached) = (self.netlist.graph[id].ty.bits, 0);
            while reached < width || reads.peek().is_some_and(|read| read.0 == id) {
                let &(_, low, high) = reads.next_if(|read| read.0 == id).unwrap_or(&(id, width, width));
                if low > reached {
                    unread.push(self.slice(id, reached, low - reached));
                }
                reached = reached.max(high);
            }
        }
        unread
    }
}
