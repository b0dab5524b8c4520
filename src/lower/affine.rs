//! Subscripts as linear functions, so that later stages can tell which words an access touches.

use std::collections::BTreeMap;
use std::fmt;

use super::graph::{Arith, Graph, Id};
use super::sums::canonical;
use super::word::Word;

/// A constant plus multiples of variables. Within an access, a variable is an operand's place.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Affine {
    pub terms: BTreeMap<Id, i64>,
    pub constant: i64,
}

impl Affine {
    pub fn constant(constant: i64) -> Self {
        Self { terms: BTreeMap::new(), constant }
    }

    pub fn variable(id: Id, factor: i64) -> Self {
        Self { terms: BTreeMap::from([(id, factor)]), constant: 0 }
    }

    /// This plus `factor` times `other`, unless a coefficient grows past any address.
    pub fn plus(mut self, factor: i64, other: &Affine) -> Option<Self> {
        let sum = |ours: i64, theirs: i64| {
            ours.checked_add(theirs.checked_mul(factor)?).filter(|sum| sum.abs() < 1 << 48)
        };
        for (&id, &weight) in &other.terms {
            match sum(self.terms.remove(&id).unwrap_or(0), weight)? {
                0 => {}
                weight => _ = self.terms.insert(id, weight),
            }
        }
        self.constant = sum(self.constant, other.constant)?;
        Some(self)
    }

    /// This plus `factor` times `other`, modulo a power of two that is above any address.
    pub fn plus_wrapping(&self, factor: i64, other: &Affine) -> Self {
        let wrapped = |ours: i64, theirs: i64| ours.wrapping_add(theirs.wrapping_mul(factor)) << 16 >> 16;
        let mut sum = Self { constant: wrapped(self.constant, other.constant), terms: self.terms.clone() };
        for (&id, &theirs) in &other.terms {
            let ours = sum.terms.entry(id).or_default();
            *ours = wrapped(*ours, theirs);
        }
        sum.terms.retain(|_, weight| *weight != 0);
        sum
    }

    /// The same function of other variables.
    pub fn renamed(&self, mut rename: impl FnMut(Id) -> Id) -> Self {
        let mut renamed = Self::constant(self.constant);
        self.terms.iter().for_each(|(&id, weight)| *renamed.terms.entry(rename(id)).or_default() += weight);
        renamed
    }

    /// Computes this modulo 2^`bits`, with shifts and adds, where the variables are cells of `graph`.
    pub fn build<E>(&self, graph: &mut Graph<E>, bits: u32) -> Id {
        let ty = Word::unsigned(bits);
        let mut total = Id::FALSE;
        for (&id, &weight) in &self.terms {
            let term = times(graph, id, weight, ty);
            total = graph.arith(Arith::Add, &[total, term], ty);
        }
        let constant = graph.constant(ty.wrap(self.constant.into()));
        let total = graph.arith(Arith::Add, &[total, constant], ty);
        graph.slice(total, 0, bits)
    }
}

pub fn gcd(a: u64, b: u64) -> u64 {
    if a == 0 || b == 0 { a | b } else { dashu_base::Gcd::gcd(a, b) }
}

/// `id` times `factor`, by its canonical signed digits.
pub fn times<E>(graph: &mut Graph<E>, id: Id, factor: i64, ty: Word) -> Id {
    let digits: Vec<i64> = canonical(factor).take_while(|digit| digit.trailing_zeros() < ty.bits).collect();
    digits.into_iter().rev().fold(Id::FALSE, |total, digit| {
        let term = graph.shift(id, digit.trailing_zeros() as i32);
        graph.arith(if digit > 0 { Arith::Add } else { Arith::Sub }, &[total, term], ty)
    })
}

impl fmt::Debug for Affine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.terms.iter().try_for_each(|(id, weight)| write!(f, "{weight}*${} + ", id.index()))?;
        write!(f, "{}", self.constant)
    }
}
