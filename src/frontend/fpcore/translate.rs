//! Takes an FPCore expression; gives its value in a draft. Numbers and conditions never mix.

use super::number::{digits, irrational, is_numeric, literal};
use super::operations::{Comparison, Meaning, OPERANDS, meaning};
use super::program::{annotated, variable_name};
use super::scope::{Kind, Scope, Value};
use super::sexpr::{self, Sexpr};
use super::writer::Writer;
use crate::error::{Error, Result, Site};
use crate::ir::{Op, ValueId};

const MAX_EXPONENT: u64 = 1024;
/// `!=` compares each operand with every other.
const MAX_DISTINCT: usize = 64;

pub struct Translator {
    pub writer: Writer,
    pub scope: Scope,
}

impl Translator {
    pub fn new(name: &str, site: Site) -> Self {
        Self { writer: Writer::new(name, site), scope: Scope::default() }
    }

    pub fn expression(&mut self, whole: &Sexpr) -> Result<Value> {
        let outer = std::mem::replace(&mut self.writer.draft.site, whole.site);
        let value = match (whole.word(), whole.call()) {
            (Some(word), _) => self.word(word),
            (_, Some(("!", parts))) => self.expression(annotated(whole, parts)?.1),
            (_, Some(("if", parts))) => self.choice(parts),
            (_, Some((form @ ("let" | "let*"), parts))) => self.within(form, parts, Self::expression),
            (_, Some(("digits", parts))) => self.digits(parts),
            (_, Some((name, operands))) => self.operation(name, operands),
            _ => Err(Error::new("this is not an expression")),
        };
        self.writer.draft.site = outer;
        value.map_err(|error| if error.site().is_some() { error } else { error.at(whole.site) })
    }

    fn of_kind(&mut self, kind: Kind, whole: &Sexpr) -> Result<ValueId> {
        match (self.expression(whole)?, kind) {
            (value, _) if value.kind == kind => Ok(value.id),
            (_, Kind::Number) => Err(whole.error("a condition stands where a number must")),
            (_, Kind::Condition) => Err(whole.error("a number stands where a condition must")),
        }
    }

    fn word(&mut self, word: &str) -> Result<Value> {
        if let Some(value) = self.scope.get(word) {
            Ok(value)
        } else if is_numeric(word) {
            self.writer.number(literal(word)?).map(number)
        } else if let "TRUE" | "FALSE" = word {
            self.writer.draft.number(&u8::from(word == "TRUE")).map(condition)
        } else if let "INFINITY" | "NAN" = word {
            Err(Error::new(format!("`{word}` is not a real number")))
        } else {
            let value = irrational(word).ok_or_else(|| Error::new(format!("`{word:.40}` is not defined")))?;
            self.writer.irrational(value).map(number)
        }
    }

    fn digits(&mut self, parts: &[Sexpr]) -> Result<Value> {
        let words: Option<Vec<_>> = parts.iter().map(Sexpr::word).collect();
        let value = words.and_then(|words| digits(&words));
        let wanted = "`digits` takes a mantissa, an exponent from -4096 to 4096, and a base of 2 or more";
        self.writer.number(value.ok_or_else(|| Error::new(wanted))?).map(number)
    }

    /// Calls `inside` on the body of a `let` or a `let*`, with its variables in scope.
    pub fn within<T>(
        &mut self,
        form: &str,
        parts: &[Sexpr],
        inside: impl FnOnce(&mut Self, &Sexpr) -> Result<T>,
    ) -> Result<T> {
        let malformed = || Error::new(format!("this is not of the form `({form} ([name value] ...) body)`"));
        let [bindings, body] = parts else { return Err(malformed()) };
        let (depth, mut waiting) = (self.scope.depth(), Vec::new());
        let bound = bindings.list().ok_or_else(malformed)?.iter().try_for_each(|binding| {
            let Some([name, value]) = binding.list() else { return Err(malformed().at(binding.site)) };
            let (name, value) = (variable_name(name)?, self.expression(value)?);
            self.name(value.id, name);
            if form == "let*" {
                self.scope.bind(name, value)
            } else {
                waiting.push((name, value))
            }
            Ok(())
        });
        waiting.into_iter().for_each(|(name, value)| self.scope.bind(name, value));
        let result = bound.and_then(|()| inside(self, body));
        self.scope.return_to(depth);
        result
    }

    /// Constants are shared, so they stay nameless; and an argument keeps its port's name.
    fn name(&mut self, value: ValueId, name: &str) {
        let design = &mut self.writer.draft.design;
        if !design.nodes[value].op.is_global() && !matches!(design.nodes[value].op, Op::Take(..)) {
            design.names.entry(value).or_insert_with(|| name.into());
        }
    }

    fn choice(&mut self, parts: &[Sexpr]) -> Result<Value> {
        let [test, then, otherwise] = parts else {
            return Err(Error::new("this is not of the form `(if condition then otherwise)`"));
        };
        let test = self.of_kind(Kind::Condition, test)?;
        let result = self.writer.open_choice()?;
        self.writer.open_arm(test, 0)?;
        let Value { id: then, kind } = self.expression(then)?;
        self.writer.close_arm(result, then)?;
        self.writer.open_arm(test, 1)?;
        let otherwise = self.of_kind(kind, otherwise)?;
        self.writer.close_arm(result, otherwise)?;
        Ok(Value { id: self.writer.draft.access(result, Op::Read, &[])?, kind })
    }

    fn operation(&mut self, name: &str, operands: &[Sexpr]) -> Result<Value> {
        let meaning = meaning(name, operands.len()).ok_or_else(|| unsupported(name))?;
        let (kind, fewest, most) = match meaning {
            Meaning::Plain(_, count) | Meaning::Formula(_, count) => (Kind::Number, count, count),
            Meaning::Comparison(_) if name == "!=" => (Kind::Number, 2, MAX_DISTINCT),
            Meaning::Folded(_) | Meaning::Comparison(_) => (Kind::Number, 2, usize::MAX),
            Meaning::Power => (Kind::Number, 2, 2),
            Meaning::Logic(_) => (Kind::Condition, 1, usize::MAX),
            Meaning::Not => (Kind::Condition, 1, 1),
        };
        let count = operands.len();
        if !(fewest..=most).contains(&count) {
            let (side, limit) = if count < fewest { ("fewer", fewest) } else { ("more", most) };
            return Err(Error::new(format!(
                "`{name}` takes no {side} operands than {limit}, and has {count}"
            )));
        }
        let args = operands.iter().map(|it| self.of_kind(kind, it)).collect::<Result<Vec<_>>>()?;
        match meaning {
            Meaning::Plain(op, _) => self.writer.op(op, &args).map(number),
            Meaning::Folded(op) | Meaning::Logic(op) => Ok(Value { id: self.fold(&op, &args)?, kind }),
            Meaning::Not => self.writer.not(args[0]).map(condition),
            Meaning::Comparison(test) => self.compare(&test, &args, name == "!=").map(condition),
            Meaning::Power => self.power(args[0], args[1]).map(number),
            Meaning::Formula(text, _) => self.formula(text, &args),
        }
    }

    fn fold(&mut self, op: &Op, args: &[ValueId]) -> Result<ValueId> {
        args[1..].iter().try_fold(args[0], |left, &right| self.writer.op(op.clone(), &[left, right]))
    }

    fn compare(&mut self, test: &Comparison, args: &[ValueId], is_of_all_pairs: bool) -> Result<ValueId> {
        let mut outcomes = Vec::new();
        for (place, &a) in args.iter().enumerate() {
            for &b in args[place + 1..].iter().take(if is_of_all_pairs { usize::MAX } else { 1 }) {
                let holds =
                    self.writer.op(test.op.clone(), &if test.is_swapped { [b, a] } else { [a, b] })?;
                outcomes.push(if test.is_negated { self.writer.not(holds)? } else { holds });
            }
        }
        self.fold(&Op::And, &outcomes)
    }

    fn power(&mut self, base: ValueId, exponent: ValueId) -> Result<ValueId> {
        let whole = self.writer.constant(exponent).and_then(|value| value.exact()?.to_i64());
        let Some(exponent) = whole.filter(|whole| whole.unsigned_abs() <= MAX_EXPONENT) else {
            let wanted = format!("a whole constant from -{MAX_EXPONENT} to {MAX_EXPONENT}");
            let error = Error::new(format!("the exponent of `pow` must be {wanted}"));
            return Err(error.help("for a positive base x, write `(exp (* y (log x)))`"));
        };
        self.writer.power(base, exponent)
    }

    /// A formula sees its operands, and none of the program's variables.
    fn formula(&mut self, text: &str, args: &[ValueId]) -> Result<Value> {
        let formula = sexpr::read(text, self.writer.draft.site)?;
        let outer = std::mem::take(&mut self.scope);
        OPERANDS.iter().zip(args).for_each(|(name, &arg)| self.scope.bind(name, number(arg)));
        let value = self.expression(&formula[0]);
        self.scope = outer;
        value
    }
}

pub fn number(id: ValueId) -> Value {
    Value { id, kind: Kind::Number }
}

fn condition(id: ValueId) -> Value {
    Value { id, kind: Kind::Condition }
}

fn unsupported(name: &str) -> Error {
    let help = match name.trim_end_matches('*') {
        "while" | "for" | "tensor" | "array" | "ref" | "dim" | "size" => {
            "write a design with loops or arrays in Rust"
        }
        _ => "docs/fpcore.md lists the operations",
    };
    Error::new(format!("`{name:.40}` is not supported")).help(help)
}
