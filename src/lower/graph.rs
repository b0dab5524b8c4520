//! Graphs of integer operations. The integer program, each pipeline and the netlist are one.
//!
//! Arithmetic is done on whole integers and then wrapped to the cell's type. Building folds
//! constants and shares equal cells.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Index;

use dashu_int::IBig;
use hashbrown::HashTable;
use index_vec::IndexVec;
use rustc_hash::FxBuildHasher;

use super::word::Word;
use crate::ir::{Args, ValueId};

/// A cell of a graph.
pub type Id = ValueId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    Const(IBig),
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Less,
    Equal,
    /// The second operand if the first is 1, else the third.
    Mux,
    /// Times a power of two, rounded down. With 0 it only changes the type.
    Shift(i32),
    /// The first operand, above this many low bits of the second.
    Concat(u32),
}

#[derive(Clone, Debug)]
pub enum Kind<E> {
    Arith(Arith),
    /// What the stage that owns the graph adds to arithmetic.
    Effect(E),
}

#[derive(Clone, Debug)]
pub struct Cell<E> {
    pub kind: Kind<E>,
    pub args: Args,
    pub ty: Word,
    /// The operation of the design that the cell serves.
    pub origin: Option<ValueId>,
}

#[derive(Clone)]
pub struct Graph<E> {
    pub cells: IndexVec<Id, Cell<E>>,
    /// The origin of the cells that are added next.
    pub origin: Option<ValueId>,
    /// The arithmetic cells that may be shared, each with its hash.
    known: HashTable<(Id, u32)>,
}

impl<E> Cell<E> {
    pub fn effect(&self) -> Option<&E> {
        if let Kind::Effect(effect) = &self.kind { Some(effect) } else { None }
    }

    pub fn arith(&self) -> Option<&Arith> {
        if let Kind::Arith(arith) = &self.kind { Some(arith) } else { None }
    }

    pub fn constant(&self) -> Option<&IBig> {
        if let Kind::Arith(Arith::Const(value)) = &self.kind { Some(value) } else { None }
    }

    /// Whether the cell only rearranges bits, and so costs no logic.
    pub fn is_wiring(&self) -> bool {
        matches!(self.kind, Kind::Arith(Arith::Const(_) | Arith::Shift(_) | Arith::Concat(_)))
    }
}

impl<E> Default for Graph<E> {
    fn default() -> Self {
        let mut graph = Self { cells: IndexVec::new(), origin: None, known: HashTable::new() };
        graph.constant(0);
        graph.constant(1);
        graph
    }
}

impl<E> Index<Id> for Graph<E> {
    type Output = Cell<E>;
    fn index(&self, id: Id) -> &Cell<E> {
        &self.cells[id]
    }
}

impl Id {
    /// The constants 0 and 1, in every graph.
    pub const FALSE: Id = Id::from_raw_unchecked(0);
    pub const TRUE: Id = Id::from_raw_unchecked(1);
}

impl<E> Graph<E> {
    pub fn effect(&mut self, effect: E, args: &[Id], ty: Word) -> Id {
        self.cells.push(Cell { kind: Kind::Effect(effect), args: args.into(), ty, origin: self.origin })
    }

    pub fn constant(&mut self, value: impl Into<IBig>) -> Id {
        let value = value.into();
        let ty = Word::of_value(&value);
        self.shared(Arith::Const(value), &[], ty)
    }

    /// A cell with the value of `op` wrapped to `ty`. Its own type may be narrower.
    pub fn arith(&mut self, op: Arith, args: &[Id], ty: Word) -> Id {
        if args.iter().all(|&arg| self[arg].constant().is_some()) {
            let values: Vec<_> = args.iter().filter_map(|&arg| self[arg].constant()).collect();
            return self.constant(ty.wrap(evaluate(&op, &values)));
        }
        self.simplified(&op, args, ty).unwrap_or_else(|| self.shared(op, args, ty))
    }

    fn shared(&mut self, op: Arith, args: &[Id], ty: Word) -> Id {
        let (cells, origin, hash) = (&mut self.cells, self.origin, hash_of(&op, args, ty));
        let is_same = |&(id, known): &(Id, u32)| {
            known == hash
                && cells[id].arith() == Some(&op)
                && cells[id].args[..] == *args
                && cells[id].ty == ty
        };
        let entry = self.known.entry(spread(hash), is_same, |&(_, hash)| spread(hash));
        entry
            .or_insert_with(|| {
                (cells.push(Cell { kind: Kind::Arith(op), args: Args::from_slice(args), ty, origin }), hash)
            })
            .get()
            .0
    }

    /// Stops sharing the cells from `first` on, which have gone out of scope.
    pub fn forget_from(&mut self, first: Id) {
        for (id, cell) in (first.index()..)
            .map(Id::new)
            .zip(&self.cells.raw[first.index()..])
            .filter(|(_, cell)| cell.constant().is_none())
        {
            if let Some(op) = cell.arith()
                && let Ok(entry) =
                    self.known.find_entry(spread(hash_of(op, &cell.args, cell.ty)), |&(known, _)| known == id)
            {
                entry.remove();
            }
        }
    }

    fn simplified(&mut self, op: &Arith, args: &[Id], ty: Word) -> Option<Id> {
        const ZERO: Id = Id::FALSE;
        const ONE: Id = Id::TRUE;
        let is_bit = |id: Id| self[id].ty == Word::BIT;
        let same = match (op, args) {
            (Arith::Add | Arith::Or | Arith::Xor, &[a, ZERO] | &[ZERO, a]) | (Arith::Sub, &[a, ZERO]) => a,
            (Arith::Mul | Arith::And, &[_, ZERO] | &[ZERO, _]) => ZERO,
            (Arith::Mul, &[a, ONE] | &[ONE, a]) => a,
            (Arith::And, &[a, ONE] | &[ONE, a]) if is_bit(a) => a,
            (Arith::Or, &[a, ONE] | &[ONE, a]) if is_bit(a) => ONE,
            (Arith::And | Arith::Or, &[a, b]) if a == b => a,
            (Arith::Sub | Arith::Xor | Arith::Less, &[a, b]) if a == b => ZERO,
            (Arith::Equal, &[a, b]) if a == b => ONE,
            (Arith::Less, &[ZERO, a]) if is_bit(a) => a,
            (Arith::Less, &[a, ONE]) if is_bit(a) => self.not(a),
            (Arith::Xor, &[a, ONE]) => self.negated(a)?,
            (Arith::Mux, &[ONE, a, _] | &[ZERO, _, a] | &[a, ONE, ZERO]) => a,
            (Arith::Mux, &[_, a, b]) if a == b => a,
            (Arith::Shift(0), &[a]) if ty.holds(self[a].ty) => return Some(a),
            (&Arith::Shift(places), &[a]) if !self[a].ty.signed && places <= -(self[a].ty.bits as i32) => {
                ZERO
            }
            (&Arith::Shift(places), &[_]) if places >= ty.bits as i32 => ZERO,
            (Arith::Less | Arith::Equal, &[a, b]) => {
                let ends = |id: Id| match self[id].constant() {
                    Some(value) => (value.clone(), value.clone()),
                    None => (self[id].ty.min(), self[id].ty.max()),
                };
                let ((a_min, a_max), (b_min, b_max)) = (ends(a), ends(b));
                match op {
                    Arith::Less if a_max < b_min => ONE,
                    Arith::Less if a_min >= b_max => ZERO,
                    Arith::Equal if a_max < b_min || b_max < a_min => ZERO,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(self.resize(same, ty))
    }

    /// The condition that `id` is the negation of, if it is one.
    pub fn negated(&self, id: Id) -> Option<Id> {
        match (self[id].arith(), &self[id].args[..]) {
            (Some(Arith::Xor), &[inner, Id::TRUE]) if self[inner].ty == Word::BIT && !self[id].ty.signed => {
                Some(inner)
            }
            _ => None,
        }
    }

    pub fn resize(&mut self, a: Id, ty: Word) -> Id {
        self.arith(Arith::Shift(0), &[a], ty)
    }

    /// `a` times 2^`places`, rounded down.
    pub fn shift(&mut self, a: Id, places: i32) -> Id {
        self.arith(Arith::Shift(places), &[a], self[a].ty.grown(places))
    }

    /// `bits` bits of `a` from position `low` up, unsigned.
    pub fn slice(&mut self, a: Id, low: u32, bits: u32) -> Id {
        if bits == 0 {
            Id::FALSE
        } else {
            self.arith(Arith::Shift(-(low as i32)), &[a], Word::unsigned(bits))
        }
    }

    /// Each field, with its width, from the lowest up, as one unsigned word.
    pub fn pack(&mut self, fields: &[(Id, u32)]) -> Id {
        match *fields {
            [] => Id::FALSE,
            [(field, bits)] => self.slice(field, 0, bits),
            [(_, 0), ..] => self.pack(&fields[1..]),
            [.., (_, 0)] => self.pack(&fields[..fields.len() - 1]),
            _ => {
                let width = |fields: &[(Id, u32)]| fields.iter().map(|(_, bits)| bits).sum();
                let (low, high) = fields.split_at(fields.len() / 2);
                let args = [self.pack(high), self.pack(low)];
                self.arith(Arith::Concat(width(low)), &args, Word::unsigned(width(fields)))
            }
        }
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.arith(Arith::Add, &[a, b], self[a].ty.union(self[b].ty).grown(1))
    }

    pub fn sub(&mut self, a: Id, b: Id) -> Id {
        self.arith(Arith::Sub, &[a, b], Word { signed: true, ..self[a].ty.union(self[b].ty).grown(1) })
    }

    pub fn less(&mut self, a: Id, b: Id) -> Id {
        self.arith(Arith::Less, &[a, b], Word::BIT)
    }

    pub fn equal(&mut self, a: Id, b: Id) -> Id {
        self.arith(Arith::Equal, &[a, b], Word::BIT)
    }

    pub fn is(&mut self, a: Id, value: impl Into<IBig>) -> Id {
        let value = self.constant(value);
        self.equal(a, value)
    }

    pub fn mux(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        self.arith(Arith::Mux, &[condition, then, otherwise], self[then].ty.union(self[otherwise].ty))
    }

    pub fn not(&mut self, a: Id) -> Id {
        self.arith(Arith::Xor, &[a, Id::TRUE], Word::BIT)
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.arith(Arith::And, &[a, b], Word::BIT)
    }

    pub fn and_not(&mut self, a: Id, b: Id) -> Id {
        let not_b = self.not(b);
        self.and(a, not_b)
    }

    pub fn or(&mut self, a: Id, b: Id) -> Id {
        self.arith(Arith::Or, &[a, b], Word::BIT)
    }

    /// Whether any of the conditions holds, as a balanced tree.
    pub fn any(&mut self, conditions: &[Id]) -> Id {
        match *conditions {
            [] => Id::FALSE,
            [only] => only,
            _ => {
                let (left, right) = conditions.split_at(conditions.len() / 2);
                let (left, right) = (self.any(left), self.any(right));
                self.or(left, right)
            }
        }
    }

    /// The value whose condition holds, given that at most one does. Any value, if none does.
    pub fn one_of(&mut self, choices: &[(Id, Id)]) -> Id {
        match *choices {
            [] => Id::FALSE,
            [(_, only)] => only,
            _ => {
                let (left, right) = choices.split_at(choices.len() / 2);
                let is_left = self.any(&left.iter().map(|choice| choice.0).collect::<Vec<_>>());
                let (left, right) = (self.one_of(left), self.one_of(right));
                self.mux(is_left, left, right)
            }
        }
    }

    /// Which cells the `roots` depend on, through operands and through whatever `also` adds.
    pub fn reachable(
        &self,
        mut roots: Vec<Id>,
        mut also: impl FnMut(Id, &mut Vec<Id>),
    ) -> IndexVec<Id, bool> {
        let mut live = IndexVec::from_vec(vec![false; self.cells.len()]);
        while let Some(id) = roots.pop() {
            if !std::mem::replace(&mut live[id], true) {
                roots.extend(&self[id].args);
                also(id, &mut roots);
            }
        }
        live
    }

    /// Prints one cell, with constant operands in place.
    pub fn print(&self, f: &mut fmt::Formatter<'_>, id: Id) -> fmt::Result
    where
        E: fmt::Debug,
    {
        write!(f, "{id}: {} = ", self[id].ty)?;
        match &self[id].kind {
            Kind::Arith(op) => write!(f, "{op:?}")?,
            Kind::Effect(effect) => write!(f, "{effect:?}")?,
        }
        self[id].args.iter().try_for_each(|&arg| match self[arg].constant() {
            Some(value) => write!(f, " {value}"),
            None => write!(f, " {arg}"),
        })
    }
}

fn hash_of(op: &Arith, args: &[Id], ty: Word) -> u32 {
    FxBuildHasher.hash_one((op, args, ty)) as u32
}

/// The table looks at both ends of a 64-bit hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) * 0x1_0000_0001
}

fn evaluate(op: &Arith, args: &[&IBig]) -> IBig {
    match *op {
        Arith::Const(ref value) => value.clone(),
        Arith::Add => args[0] + args[1],
        Arith::Sub => args[0] - args[1],
        Arith::Mul => args[0] * args[1],
        Arith::And => args[0] & args[1],
        Arith::Or => args[0] | args[1],
        Arith::Xor => args[0] ^ args[1],
        Arith::Less => (args[0] < args[1]).into(),
        Arith::Equal => (args[0] == args[1]).into(),
        Arith::Mux => args[if args[0].is_zero() { 2 } else { 1 }].clone(),
        Arith::Shift(up @ 0..) => args[0] << up as usize,
        Arith::Shift(down) => args[0] >> down.unsigned_abs() as usize,
        Arith::Concat(low) => (args[0] << low as usize) | (args[1] & ((IBig::ONE << low as usize) - 1)),
    }
}
