//! Gappa's best bound on a program whose inputs, constants and operations are rounded down.
//!
//! It is told which operations are exact and how a quotient's error splits. The inputs' ranges are
//! then cut into ever more pieces, along whichever input helps most, for as long as time allows.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use process_control::{ChildExt, Control};

use super::programs::{Program, property};
use super::sexpr::Sexpr;
use crate::Result;

/// For all the runs on one program.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Cutting goes on while it leaves no more than this share of the bound.
const WORTHWHILE: f64 = 0.999;

pub struct Proof {
    pub bound: f64,
    /// Of the one run that gave the bound.
    pub seconds: f64,
    /// For each argument.
    pub pieces: Vec<u32>,
}

/// The bound with no cuts, and the best one.
pub fn prove(program: &Program, frac: i32, folder: &Path) -> Result<(f64, Proof)> {
    let (script, deadline) = (Script::of(program, frac)?, Instant::now() + TIME_LIMIT);
    let run = |pieces| script.run(pieces, folder, deadline);
    let mut best = run(vec![1; script.arguments.len()])?.ok_or("Gappa proves no bound")?;
    let uncut = best.bound;
    loop {
        let (before, start) = (best.bound, best.pieces.clone());
        for place in 0..start.len() {
            let mut pieces = start.clone();
            pieces[place] *= 4;
            best = run(pieces)?.filter(|proof| proof.bound < best.bound).unwrap_or(best);
        }
        if best.bound >= before * WORTHWHILE {
            return Ok((uncut, best));
        }
    }
}

/// A value's name as it is computed, and as a real number.
type Pair = [String; 2];

#[derive(Default)]
struct Script {
    arguments: Vec<String>,
    definitions: String,
    goal: String,
    hints: String,
    defined: HashMap<String, Pair>,
}

impl Script {
    fn of(program: &Program, frac: i32) -> Result<Self> {
        let mut script = Self { definitions: format!("@rnd = fixed<{},dn>;\n", -frac), ..Self::default() };
        let (mut scope, mut ranges) = (HashMap::new(), Vec::new());
        let pre = property(&program.parts, ":pre").ok_or("no `:pre`")?;
        let terms = if let Some(("and", terms)) = pre.call() { terms } else { std::slice::from_ref(pre) };
        for (place, term) in terms.iter().enumerate() {
            let words: Vec<_> = term.list().unwrap_or_default().iter().filter_map(Sexpr::word).collect();
            let ["<=" | "<", low, name, high] = words[..] else { return Err(unsupported(term)) };
            scope.insert(name, [format!("rnd(x{place})"), format!("x{place}")]);
            script.arguments.push(format!("x{place}"));
            ranges.push(format!("x{place} in [{low}, {high}]"));
        }
        let [rounded, real] = script.value(program.parts.last().ok_or("no body")?, &scope)?;
        script.goal = format!("{{ {} -> |{rounded} - {real}| in ? }}\n", ranges.join(" /\\ "));
        Ok(script)
    }

    fn value<'a>(&mut self, whole: &'a Sexpr, scope: &HashMap<&'a str, Pair>) -> Result<Pair> {
        if let Some(word) = whole.word() {
            return Ok(scope.get(word).cloned().unwrap_or([format!("rnd({word})"), format!("({word})")]));
        }
        match whole.call() {
            Some(("let", [bindings, body])) => {
                let mut inner = scope.clone();
                for binding in bindings.list().unwrap_or_default() {
                    let Some((name, [value])) = binding.call() else { return Err(unsupported(binding)) };
                    inner.insert(name, self.value(value, scope)?);
                }
                self.value(body, &inner)
            }
            Some(("-", [operand])) => {
                let negated = self.value(operand, scope)?.map(|name| format!("-{name}"));
                Ok(self.define(negated))
            }
            Some((op @ ("+" | "-" | "*" | "/"), [left, right])) => {
                let ([a, real_a], [b, real_b]) = (self.value(left, scope)?, self.value(right, scope)?);
                let real = format!("{real_a} {op} {real_b}");
                if op == "/" && !self.defined.contains_key(&real) {
                    let split = format!("(({a} - {real_a}) - ({real}) * ({b} - {real_b})) / {b}");
                    self.hints += &format!("{a} / {b} - {real} -> {split} {{ {b} <> 0, {real_b} <> 0 }};\n");
                }
                let rounding = if "*/".contains(op) { "rnd" } else { "" };
                Ok(self.define([format!("{rounding}({a} {op} {b})"), real]))
            }
            _ => Err(unsupported(whole)),
        }
    }

    fn define(&mut self, [rounded, real]: Pair) -> Pair {
        let place = self.defined.len();
        let names = self.defined.entry(real).or_insert_with_key(|real| {
            self.definitions += &format!("r{place} = {rounded};\ne{place} = {real};\n");
            [format!("r{place}"), format!("e{place}")]
        });
        names.clone()
    }

    /// Gives nothing if the time runs out, or no bound is found.
    fn run(&self, pieces: Vec<u32>, folder: &Path, deadline: Instant) -> Result<Option<Proof>> {
        let cut = self.arguments.iter().zip(&pieces).filter(|(_, pieces)| **pieces > 1);
        let cuts: Vec<_> = cut.map(|(name, pieces)| format!("{name} in {pieces}")).collect();
        let cuts = if cuts.is_empty() { String::new() } else { format!("$ {};\n", cuts.join(", ")) };
        let file = folder.join("program.g");
        std::fs::write(&file, [&*self.definitions, &self.goal, &self.hints, &cuts].concat())?;
        let (started, mut command) = (Instant::now(), Command::new("gappa"));
        command.arg("-Echange-threshold=0").arg(file).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().map_err(|cause| format!("gappa: {cause}; run `scripts/setup gappa`"))?;
        let limit = deadline.saturating_duration_since(started);
        let output = child.controlled_with_output().time_limit(limit).terminate_for_timeout().wait()?;
        let printed = output.filter(|it| it.status.success()).map(|it| [it.stdout, it.stderr].concat());
        let bound = printed.and_then(|printed| upper_end(&String::from_utf8_lossy(&printed)));
        Ok(bound.map(|bound| Proof { bound, seconds: started.elapsed().as_secs_f64(), pieces }))
    }
}

/// From a result such as `|r - e| in [0, 3b-16 {4.57764e-05, 2^(-14.415)}]`.
fn upper_end(printed: &str) -> Option<f64> {
    let end = printed.split_once("Results:")?.1.split_once(", ")?.1.split([' ', ']']).next()?;
    let (mantissa, exponent) = end.split_once('b').unwrap_or((end, "0"));
    Some(mantissa.parse::<f64>().ok()? * 2f64.powi(exponent.parse().ok()?))
}

fn unsupported(part: &Sexpr) -> Box<dyn std::error::Error> {
    part.error("this has no translation for Gappa").into()
}
