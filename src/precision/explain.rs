//! Says, in the user's terms, why a design has no plan.

use rustc_hash::FxHashSet;

use super::analysis::{Analysis, Failure};
use super::flow::{FlowId, Kind};
use crate::error::Error;
use crate::fixed::{Domain, Fixed, Function, Grain, MAX_BITS, Range};
use crate::ir::{Design, Op, Port, Purpose, Store, StoreKind, ValueId};

/// More errors than this are seldom read, and a generator loop can repeat one without end.
const MOST_ERRORS: usize = 10;

/// One error for each line, from `check` on each operation.
fn by_line(design: &Design, check: impl Fn(ValueId) -> Option<Error>) -> Vec<Error> {
    let mut errors: Vec<Error> = Vec::new();
    for (id, node) in design.nodes.iter_enumerated() {
        if errors.len() < MOST_ERRORS && errors.iter().all(|known| known.site() != Some(node.site)) {
            errors.extend(check(id).map(|error| error.at(node.site)));
        }
    }
    errors
}

/// The inputs, the constants and the functions that are used with no rounding.
pub fn inexact_values(design: &Design) -> Vec<Error> {
    let ends = design.tree.loops.iter().filter_map(|repeat| repeat.end);
    let used = design.nodes.iter().flat_map(|node| node.args.iter().copied()).chain(ends);
    let unrounded: FxHashSet<_> =
        used.filter(|&id| matches!(design.nodes[id].op, Op::Unrounded(_))).collect();
    let is_real = |port: &&Port| port.domain.as_ref().is_some_and(|domain| domain.grain() == Grain::Real);
    let ports = design.ports.iter().filter(is_real).map(|Port { name, site, .. }| {
        Error::new(format!("`{name}` has real values, and no step")).at(*site).help(
            "give it a step with `fixed(range, frac)`; an input of an `ideal` design takes one from the goal",
        )
    });
    let values = by_line(design, |id| {
        if let Op::Unrounded(function) = &design.nodes[id].op {
            let (what, example) = match function {
                Function::Divide => ("a quotient".into(), "(a / b)"),
                _ => (format!("the result of `{function}`"), ""),
            };
            return unrounded.contains(&id).then(|| {
                Error::new(format!("{what} has no binary form"))
                    .help(format!("give it bits with `{example}.round(frac)` before it is used"))
            });
        }
        design.nodes[id].args.iter().find_map(|&arg| match &design.nodes[arg].op {
            Op::Inexact(value) => Some(
                Error::new(format!("the constant {value} has no short binary form"))
                    .help("give it bits with `constant(c).round(frac)` or `constant(c).within(tolerance)`"),
            ),
            _ => None,
        })
    });
    ports.take(MOST_ERRORS).chain(values).collect()
}

/// Operations that the ranges show to be wrong whenever they run.
pub fn misuses(design: &Design, analysis: &Analysis) -> Vec<Error> {
    by_line(design, |id| {
        let node = &design.nodes[id];
        let flow = analysis.graph.of_value[id].filter(|&flow| analysis.may_run(flow))?;
        let range = analysis.ranges[flow].as_ref();
        match &node.op {
            Op::Read(store) if range.is_none() && !node.args.is_empty() => Some(
                Error::new(format!(
                    "`{}` is read before anything is written to it",
                    design.stores[*store].name
                ))
                .help("write it first; `once(|| ..)` does so before a streaming design starts"),
            ),
            Op::Dequeue(store) if range.is_none() => Some(
                Error::new(format!(
                    "`{}` is popped before anything can be pushed to it",
                    design.stores[*store].name
                ))
                .help("push first, or put the two sides in the arms of `parallel`"),
            ),
            Op::Call(foreign) => foreign
                .inputs
                .iter()
                .zip(&analysis.graph.nodes[flow].inputs)
                .find_map(|((name, domain), &arg)| misfit(name, domain, &analysis.refined_at(arg, flow)?)),
            Op::Remainder => undefined(&Function::Divide, design, id, &analysis.operands(flow)?),
            Op::Function(function, ..) => undefined(function, design, id, &analysis.operands(flow)?),
            Op::Write(store) => match design.stores[*store].kind {
                StoreKind::Dram(port) => {
                    misfit(&design.ports[port].name, design.ports[port].domain.as_ref()?, range?)
                }
                _ => None,
            },
            Op::Check(check) if matches!(check.purpose, Purpose::Assertion(_)) => None,
            Op::Check(check) => {
                let limits = analysis.limits.get(&flow)?;
                let operand = &limits.operand;
                if matches!(check.purpose, Purpose::Subscript(_)) && operand.frac() > 0 {
                    return Some(not_whole("an index", operand));
                }
                let value = operand.constant().map_or(operand.to_string(), ToString::to_string);
                limits.always_clips().then(|| Error::new(check.complaint(value)))
            }
            Op::Put(port, field) if design.ports[*port].is_data(*field) => {
                misfit(&design.ports[*port].name, design.ports[*port].domain.as_ref()?, range?)
            }
            Op::Index(_) => {
                let end = analysis.ranges[analysis.graph.nodes[flow].inputs[0]].as_ref()?;
                (end.frac() > 0).then(|| not_whole("a loop's length", end))
            }
            _ => None,
        }
    })
}

fn undefined(function: &Function, design: &Design, id: ValueId, operands: &[Range]) -> Option<Error> {
    let (range, &operand) = operands.last().zip(design.nodes[id].args.last())?;
    let (trouble, wanted) = match function {
        _ if function.is_defined(range.min(), range.max()) => return None,
        Function::Divide | Function::Recip => ("the divisor may be 0".into(), "on one side of 0"),
        Function::Sqrt => (format!("the operand of `{function}` may be negative"), "from 0 up"),
        _ => (format!("the operand of `{function}` may be 0 or negative"), "above 0"),
    };
    let error = Error::new(trouble).note(format!("{} lies in {range}", design.describe(operand)));
    let has_both_signs = range.min().is_negative() && *range.max() > Fixed::ZERO;
    let error = match function {
        Function::Divide | Function::Recip if has_both_signs => {
            error.note("a range has no gaps, so testing a divisor of either sign against 0 is not enough")
        }
        _ => error,
    };
    Some(error.help(format!(
        "it needs a range {wanted}: narrow the inputs', compare this very value in a `when` or an `if`, or assume one with `.checked(lo..=hi)` or, from data that keeps to one, `--measure`"
    )))
}

fn misfit(port: &str, declared: &Domain, range: &Range) -> Option<Error> {
    (!declared.range().covers(range)).then(|| {
        Error::new(format!("`{port}` cannot hold every value that is written to it"))
            .note(format!("the value lies in {range:?}, and the port holds {:?}", declared.range()))
            .help("round and saturate the value with `.cast(type)`")
    })
}

fn not_whole(what: &str, range: &Range) -> Error {
    Error::new(format!("{what} must be a whole number"))
        .note(format!("this one lies in {range:?}"))
        .help("add `.floor()`")
}

pub fn failure(design: &Design, analysis: &Analysis, failure: Failure) -> Error {
    let value_of = |id: FlowId| analysis.graph.nodes[id].value;
    let located = |error: Error, id: FlowId| match value_of(id) {
        Some(value) => error.at(design.nodes[value].site),
        None => error,
    };
    let store_of = |carry: FlowId| match analysis.graph.nodes[carry].kind {
        Kind::Carry(_, store) => store,
        _ => unreachable!("feedback goes through a carry"),
    };
    match failure {
        Failure::At(id, error) => located(error, id),
        Failure::TooWide(id, range) => {
            let name = value_of(id).map_or("a register".into(), |value| design.describe(value));
            let error = Error::new(format!("{name} is past the limit of {MAX_BITS} bits"))
                .note(format!("it needs at least {}", range.format()))
                .help("round, saturate or wrap the values that it comes from");
            located(error, id)
        }
        Failure::Tangled(carry) => {
            let Store { name, site, .. } = &design.stores[store_of(carry)];
            Error::new(format!("the feedback through `{name}` is too deeply nested to bound"))
                .at(*site)
                .help("nest fewer loops around it")
        }
        Failure::Unbounded { carries, cycle, counted, is_unstable, last } => {
            let store = store_of(carries[carries.len() - 1]);
            let Store { name, site, .. } = &design.stores[store];
            let nodes = || cycle.iter().filter_map(|&id| Some(&design.nodes[value_of(id)?]));
            let write = nodes().rfind(
                |node| matches!(node.op, Op::Write(written) | Op::Enqueue(written) if written == store),
            );
            let site = write.map_or(*site, |write| write.site);
            if last.frac() > MAX_BITS / 2 {
                return Error::new(format!("`{name}` needs more fraction bits each time round"))
                    .at(site)
                    .help("add `.round(frac)` to the value that is written back");
            }
            let growth =
                if counted { format!("past the limit of {MAX_BITS} bits") } else { "without bound".into() };
            let error = Error::new(format!("`{name}` can grow {growth}")).at(site);
            if is_unstable {
                return error
                    .note("its feedback is an unstable filter: a pole is on or outside the unit circle, or too near it to tell")
                    .help("check the coefficients, their signs and their bits; or add `.saturate(lo..hi)` or `.checked(lo..hi)`");
            }
            let sums = nodes().filter(|node| !counted && matches!(node.op, Op::Add | Op::Sub));
            let term = sums.flat_map(|node| &node.args).find_map(|&arg| {
                let flow = analysis.graph.of_value[arg].filter(|flow| cycle.binary_search(flow).is_err())?;
                let name = design.name_of(arg).map_or("a term".into(), |name| format!("`{name}`"));
                Some(format!("{name} lies in {}", analysis.ranges[flow].as_ref()?))
            });
            let error = term.into_iter().fold(error, |error, term| {
                error.note(format!("{term}, and nothing limits how often it is added"))
            });
            let hint = if matches!(design.stores[store].kind, StoreKind::Memory) {
                Some(
                    "a memory starts afresh only where it is declared in a loop, or filled by `copy` or `load`",
                )
            } else {
                nodes()
                    .any(|node| matches!(node.op, Op::Equal))
                    .then_some("`eq` stops a counter only at a constant; `ge` does at any limit")
            };
            hint.into_iter()
                .fold(error, Error::note)
                .help("add `.saturate(lo..hi)`, `.wrap(signed(bits))` or `.checked(lo..hi)`, sum over a counted loop, or take its range from data with `--measure`")
        }
    }
}
