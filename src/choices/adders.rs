//! A graph of shifts and adds that stands for some sums of a design, and the check that it does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::constants::Constant;
use super::{Choices, Constants, Place};
use crate::fixed::{Fixed, MAX_BITS, Real};
use crate::ir::{Design, Op, ValueId};

/// A check gives up after this many terms.
const MOST_TERMS: usize = 1 << 22;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adders {
    /// Each reads only those before it.
    pub nodes: Vec<Adder>,
    /// The sums, which all lie in one block.
    pub results: Vec<(ValueId, Tap)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Adder {
    Input(ValueId),
    Constant(Fixed),
    Add([Tap; 2]),
    Sub([Tap; 2]),
    Delay(Tap, u32),
}

/// A node, and the power of two that it is multiplied by.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Tap(pub usize, pub i32);

impl Adder {
    pub fn taps(&self) -> &[Tap] {
        match self {
            Self::Input(_) | Self::Constant(_) => &[],
            Self::Add(taps) | Self::Sub(taps) => taps,
            Self::Delay(tap, _) => std::slice::from_ref(tap),
        }
    }
}

/// A value as it was some runs ago, or for `None` the number 1.
pub type Past = (Option<ValueId>, u32);

/// The factors of a linear function, with its constants as they are rounded and as they are meant.
#[derive(Default)]
struct Terms(BTreeMap<Past, Constant>);

impl Terms {
    fn add(&mut self, term: Past, factor: &Constant, times: &Constant) {
        let sum = self.0.entry(term).or_insert_with(|| exactly(Fixed::ZERO));
        sum.value = &sum.value + &(&factor.value * &times.value);
        sum.meant = &sum.meant + &(&factor.meant * &times.meant);
    }
}

fn exactly(value: Fixed) -> Constant {
    Constant { meant: value.clone().into(), value }
}

fn is_too_large(factor: &Fixed) -> bool {
    factor.magnitude().abs().max(factor.significant_bits() as i32) > 2 * MAX_BITS
}

impl Adders {
    /// What the sum `root` has more than the graph's `result`, because its constants were rounded: a true
    /// factor for each term. `None` unless the two are equal with the rounded constants.
    pub fn shortfall(
        &self,
        (root, result): (ValueId, Tap),
        design: &Design,
        choices: &Choices,
        constants: &Constants,
    ) -> Option<Vec<(Past, Real)>> {
        let (one, block) = (exactly(Fixed::ONE), design.nodes[root].block);
        let (mut terms, mut shortfall) = (self.negated_terms(result)?, Vec::new());
        terms.0.keys().all(|(id, _)| *id < Some(root)).then_some(())?;
        terms.add((Some(root), 0), &one, &one);
        for _ in 0..MOST_TERMS {
            let Some(((id, lag), factor)) = terms.0.pop_last() else { return Some(shortfall) };
            if is_too_large(&factor.value) || (lag > 0 && design.nodes[id?].block != block) {
                return None;
            } else if factor.value.is_zero() {
                shortfall.extend((factor.meant != Fixed::ZERO.into()).then_some(((id, lag), factor.meant)));
                continue;
            }
            let (id, node) = (id?, &design.nodes[id?]);
            let constant = |place: Place| constants.chosen(design, choices, place);
            let mut operand = |n: usize, times: &Constant| match constant(Place::Operand(id, n)) {
                Some(value) => {
                    let meant = &value.meant * &times.meant;
                    terms.add((None, lag), &factor, &Constant { value: &value.value * &times.value, meant })
                }
                None => terms.add((Some(node.args[n]), lag), &factor, times),
            };
            match node.op {
                Op::Add | Op::Sub => {
                    operand(0, &one);
                    operand(1, &exactly(Fixed::from(if matches!(node.op, Op::Add) { 1 } else { -1 })));
                }
                Op::Shift(places) if !choices.assumed.contains_key(&Place::Operand(id, 0)) => {
                    operand(0, &exactly(Fixed::power_of_two(places)))
                }
                Op::Mul => {
                    let (n, times) = (0..2).find_map(|n| Some((1 - n, constant(Place::Operand(id, n))?)))?;
                    operand(n, &times);
                }
                Op::Delay(steps) if node.block == block => {
                    terms.add((Some(node.args[0]), lag.checked_add(steps)?), &factor, &one)
                }
                _ => operand(0, &constant(Place::Reciprocal(id))?),
            }
        }
        None
    }

    /// The linear function at a tap, negated.
    fn negated_terms(&self, Tap(node, shift): Tap) -> Option<Terms> {
        let mut pending = BTreeMap::from([((node, 0u32), -&Fixed::power_of_two(shift))]);
        let mut terms = Terms::default();
        for _ in 0..MOST_TERMS {
            let Some(((node, lag), factor)) = pending.pop_last() else { return Some(terms) };
            (!is_too_large(&factor)).then_some(())?;
            let adder = &self.nodes[node];
            match adder {
                Adder::Input(id) => {
                    terms.add((Some(*id), lag), &exactly(factor.clone()), &exactly(Fixed::ONE))
                }
                Adder::Constant(value) => {
                    terms.add((None, lag), &exactly(factor.clone()), &exactly(value.clone()))
                }
                _ => {}
            }
            let lag = lag.checked_add(if let Adder::Delay(_, steps) = adder { *steps } else { 0 })?;
            for (side, &Tap(node, shift)) in adder.taps().iter().enumerate() {
                let (sum, part) = (pending.entry((node, lag)).or_default(), factor.shifted(shift));
                *sum =
                    if matches!((adder, side), (Adder::Sub(_), 1)) { &*sum - &part } else { &*sum + &part };
            }
        }
        None
    }
}
