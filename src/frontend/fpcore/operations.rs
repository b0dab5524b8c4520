//! The operations of FPCore that a design may use, and what each is in the IR.

use crate::fixed::Function;
use crate::ir::Op;

pub enum Meaning {
    /// One operation on so many numbers.
    Plain(Op, usize),
    /// One operation on two numbers, which takes any more from the left.
    Folded(Op),
    /// Conditions, joined by an operation.
    Logic(Op),
    Not,
    Comparison(Comparison),
    Power,
    /// An FPCore expression of so many operands, named as in [`OPERANDS`].
    Formula(&'static str, usize),
}

/// A test of each two neighbouring operands.
pub struct Comparison {
    pub op: Op,
    pub is_swapped: bool,
    pub is_negated: bool,
}

pub const OPERANDS: [&str; 3] = ["a", "b", "c"];

/// What `name` means, given `count` operands.
pub fn meaning(name: &str, count: usize) -> Option<Meaning> {
    use Meaning::{Folded, Formula, Logic, Plain};
    let function = |function: Function| Plain(Op::Unrounded(function.clone()), function.arity());
    let comparison =
        |op, is_swapped, is_negated| Meaning::Comparison(Comparison { op, is_swapped, is_negated });
    Some(match name {
        "-" if count == 1 => Formula("(- 0 a)", 1),
        "+" => Folded(Op::Add),
        "-" => Folded(Op::Sub),
        "*" => Folded(Op::Mul),
        "/" => Folded(Op::Unrounded(Function::Divide)),
        "fabs" => Plain(Op::Abs, 1),
        "fmin" => Plain(Op::Min, 2),
        "fmax" => Plain(Op::Max, 2),
        "sqrt" => function(Function::Sqrt),
        "exp" => function(Function::Exp),
        "log" => function(Function::Log),
        "sin" => function(Function::Sin),
        "cos" => function(Function::Cos),
        "tanh" => function(Function::Tanh),
        "atan2" => function(Function::Atan2),
        "pow" => Meaning::Power,
        "<" => comparison(Op::Less, false, false),
        ">" => comparison(Op::Less, true, false),
        "<=" => comparison(Op::Less, true, true),
        ">=" => comparison(Op::Less, false, true),
        "==" => comparison(Op::Equal, false, false),
        "!=" => comparison(Op::Equal, false, true),
        "and" => Logic(Op::And),
        "or" => Logic(Op::Or),
        "not" => Meaning::Not,
        "cast" => Formula("a", 1),
        "fma" => Formula("(+ (* a b) c)", 3),
        "fdim" => Formula("(fmax (- a b) 0)", 2),
        "hypot" => Formula("(sqrt (+ (* a a) (* b b)))", 2),
        "tan" => Formula("(/ (sin a) (cos a))", 1),
        "atan" => Formula("(atan2 a 1)", 1),
        "exp2" => Formula("(exp (* a LN2))", 1),
        "expm1" => Formula("(- (exp a) 1)", 1),
        "log2" => Formula("(* (log a) LOG2E)", 1),
        "log10" => Formula("(* (log a) LOG10E)", 1),
        "log1p" => Formula("(log (+ 1 a))", 1),
        "sinh" => Formula("(* (- (exp a) (exp (- a))) 0.5)", 1),
        "cosh" => Formula("(* (+ (exp a) (exp (- a))) 0.5)", 1),
        _ => return None,
    })
}
