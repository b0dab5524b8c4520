//! Takes a program; gives each argument's range, from `:pre`.
//!
//! Only comparisons that must all hold are read. Leaving the others out can only widen the ranges.

use rustc_hash::{FxHashMap, FxHashSet};

use super::program::{Program, annotated, argument_name};
use super::sexpr::Sexpr;
use super::translate::{Translator, number};
use crate::error::{Error, Result};
use crate::fixed::{Bounds, Real};
use crate::ir::{Op, PortId, ValueId};

/// One value that is at most another.
struct Order {
    lesser: ValueId,
    greater: ValueId,
    may_be_equal: bool,
}

/// What has been read of a precondition.
#[derive(Default)]
struct Terms {
    orders: Vec<Order>,
    first_fault: Option<String>,
}

/// The tightest ends that are known of each value. An upper one says whether it is reached.
#[derive(Default)]
struct Ends {
    lower: FxHashMap<ValueId, Real>,
    upper: FxHashMap<ValueId, (Real, bool)>,
}

pub fn ranges<'a>(program: &Program<'a>) -> Result<Vec<(&'a str, Bounds)>> {
    // The precondition is written into a draft of its own, which is read and then dropped.
    let (mut scratch, mut arguments) = (Translator::new("", program.site), Vec::new());
    for (place, argument) in program.arguments.iter().enumerate() {
        let name = argument_name(argument)?;
        if scratch.scope.get(name).is_some() {
            return Err(argument.error(format!("there are two arguments named `{name}`")));
        }
        let value = scratch.writer.draft.op(Op::Arg(PortId::new(place)), &[])?;
        scratch.scope.bind(name, number(value));
        arguments.push((argument, name, value));
    }
    let mut terms = Terms::default();
    program.property(":pre").for_each(|term| terms.read(&mut scratch, term));
    let ends = Ends::of(&scratch, &terms.orders);
    let range = |(argument, name, value): (&Sexpr, &'a str, ValueId)| {
        let lacking = match (ends.lower.get(&value), ends.upper.get(&value)) {
            (Some(low), Some((high, is_closed))) => {
                let empty =
                    |_| argument.error(format!("`:pre` leaves `{name}` no value from {low} to {high}"));
                return Ok((name, Bounds::new(low, high, *is_closed).map_err(empty)?));
            }
            (None, None) => "range",
            (None, _) => "lower end",
            (_, None) => "upper end",
        };
        let error = argument.error(format!("the argument `{name}` has no {lacking}"));
        let error = terms.first_fault.iter().fold(error, Error::note);
        Err(error.help(format!("bound it by constants, as in `:pre (<= -1 {name} 1)`")))
    };
    arguments.into_iter().map(range).collect()
}

impl Terms {
    /// A term that cannot be translated says nothing, and spoils no other.
    fn read(&mut self, scratch: &mut Translator, term: &Sexpr) {
        let read = match term.call() {
            Some(("and", terms)) => return terms.iter().for_each(|term| self.read(scratch, term)),
            Some(("!", parts)) => annotated(term, parts).map(|(_, inner)| self.read(scratch, inner)),
            Some((form @ ("let" | "let*"), parts)) => scratch.within(form, parts, |scratch, body| {
                self.read(scratch, body);
                Ok(())
            }),
            _ => scratch
                .expression(term)
                .map(|condition| read_condition(scratch, condition.id, &mut self.orders)),
        };
        if let Err(error) = read {
            self.first_fault.get_or_insert(format!(
                "the term on line {} is ignored: {}",
                term.site.line,
                error.message()
            ));
        }
    }
}

fn read_condition(scratch: &Translator, condition: ValueId, orders: &mut Vec<Order>) {
    let (mut pending, mut seen) = (vec![(condition, true)], FxHashSet::default());
    let mut add = |lesser, greater, may_be_equal| orders.push(Order { lesser, greater, may_be_equal });
    while let Some((condition, holds)) = pending.pop() {
        let node = &scratch.writer.draft.design.nodes[condition];
        match (&node.op, &node.args[..], holds) {
            _ if !seen.insert((condition, holds)) => {}
            (Op::Xor, &[inner, _], _) => pending.push((inner, !holds)),
            (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => pending.extend([(a, holds), (b, holds)]),
            (Op::Less, &[a, b], true) => add(a, b, false),
            (Op::Less, &[a, b], false) => add(b, a, true),
            (Op::Equal, &[a, b], true) => [(a, b), (b, a)].into_iter().for_each(|(a, b)| add(a, b, true)),
            _ => {}
        }
    }
}

impl Ends {
    /// Passes the constants along the orders, so that `(<= 0 x y 1)` bounds both.
    fn of(scratch: &Translator, orders: &[Order]) -> Self {
        let mut ends = Self::default();
        for side in orders.iter().flat_map(|order| [order.lesser, order.greater]) {
            if let Some(value) = scratch.writer.constant(side) {
                ends.upper.insert(side, (value.clone(), true));
                ends.lower.insert(side, value);
            }
        }
        while orders.iter().chain(orders.iter().rev()).filter(|order| ends.tighten(order)).count() > 0 {}
        ends
    }

    /// Whether an end moved.
    fn tighten(&mut self, order: &Order) -> bool {
        let low = self.lower.get(&order.lesser).cloned();
        let low = low.filter(|low| self.lower.get(&order.greater).is_none_or(|known| low > known));
        let high = self
            .upper
            .get(&order.greater)
            .map(|(high, closed)| (high.clone(), *closed && order.may_be_equal));
        let high = high.filter(|high| self.upper.get(&order.lesser).is_none_or(|known| high < known));
        let has_moved = low.is_some() || high.is_some();
        self.lower.extend(low.map(|low| (order.greater, low)));
        self.upper.extend(high.map(|high| (order.lesser, high)));
        has_moved
    }
}
