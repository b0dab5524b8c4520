//! Checks that choices from a file name places that a design has.

use super::{Adder, Adders, Choices, Constants, Place, Tap};
use crate::builder::MAX_WORDS;
use crate::fixed::{Function, MAX_BITS, Range};
use crate::ir::{Design, Op, ValueId};

fn is_near(places: i32) -> bool {
    places.unsigned_abs() <= MAX_BITS as u32
}

impl Choices {
    /// The first thing that is wrong, if anything is.
    pub(super) fn fault(&self, design: &Design) -> Option<String> {
        if let Some(graph) = self.adders.iter().position(|graph| !graph.fits(design)) {
            return Some(format!("adder graph {graph} is malformed"));
        }
        let (constants, words) = (Constants::of(design), |place: &Place| serde_json::json!(place));
        let is_operand =
            |place: &Place| matches!(place, Place::Operand(..)) && self.has(design, &constants, *place);
        let strays = self.trims.keys().filter(|&&place| !self.has(design, &constants, place));
        if let Some(place) = strays.chain(self.assumed.keys().filter(|place| !is_operand(place))).next() {
            return Some(format!("the design has no place {}", words(place)));
        }
        let (place, _) = self
            .trims
            .iter()
            .find(|(_, trim)| !is_near(trim.frac) || !Range::point(trim.offset.clone()).is_within_limits())?;
        Some(format!("the rounding at {} is past the limit of {MAX_BITS} bits", words(place)))
    }

    fn has(&self, design: &Design, constants: &Constants, place: Place) -> bool {
        let op = |id: ValueId| design.nodes.get(id).map(|node| &node.op);
        match place {
            Place::Port(port) => design.real_inputs().any(|real| real == port),
            Place::Result(id) => op(id).is_some_and(|op| op.has_result() && !op.is_global()),
            Place::Unit(id) => op(id).is_some_and(|op| {
                matches!(op, Op::Mul | Op::Unrounded(_)) && !matches!(op, Op::Unrounded(Function::Divide))
            }),
            Place::Operand(id, n) => {
                op(id).is_some_and(|op| !matches!(op, Op::Delay(_)) && n < design.nodes[id].args.len())
            }
            Place::Reciprocal(id) => op(id).is_some() && constants.at(design, place).is_some(),
            Place::Tap(graph, node, side) => {
                self.adders.get(graph).and_then(|graph| graph.nodes.get(node)?.taps().get(side)).is_some()
            }
        }
    }
}

impl Adders {
    fn fits(&self, design: &Design) -> bool {
        let is_before = |end: usize| move |&Tap(node, shift): &Tap| node < end && is_near(shift);
        let value = |id: ValueId| design.nodes.get(id).filter(|node| node.op.has_result());
        let is_sound = |(place, adder): (usize, &Adder)| {
            adder.taps().iter().all(is_before(place))
                && match adder {
                    Adder::Input(id) => value(*id).is_some(),
                    Adder::Constant(value) => Range::point(value.clone()).is_within_limits(),
                    Adder::Delay(_, steps) => (1..=MAX_WORDS).contains(&(*steps as usize)),
                    _ => true,
                }
        };
        let block = |id: ValueId| value(id).filter(|node| !node.op.is_global()).map(|node| node.block);
        let Some(first) = self.results.first().and_then(|(root, _)| block(*root)) else { return false };
        self.nodes.iter().enumerate().all(is_sound)
            && self
                .results
                .iter()
                .all(|(root, tap)| block(*root) == Some(first) && is_before(self.nodes.len())(tap))
    }
}
