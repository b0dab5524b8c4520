//! C expressions for integer arithmetic.
//!
//! An operation is signed only where its operands' types rule out overflow, and is otherwise done
//! modulo a power of two. Its result is proven to fit, so only a shift ever has to cut bits off.

use super::{CType, Writer};
use crate::ir::{Design, Op};
use crate::lower::{Arith, Effect, Id, Program, Word};

impl Writer<'_> {
    fn own_type(&self, id: Id) -> CType {
        CType::of(self.program.graph[id].ty)
    }

    /// A cell's value, in its own type.
    pub(super) fn value(&mut self, id: Id) -> String {
        self.value_as(id, self.own_type(id))
    }

    /// A cell's value in a type, modulo that type's size.
    pub(super) fn value_as(&mut self, id: Id, ty: CType) -> String {
        let (cell, own) = (&self.program.graph[id], self.own_type(id));
        let name = self.type_name(ty);
        if let Some(value) = cell.constant() {
            let text = ty.initialiser(&ty.word().wrap(value.clone()), &self.prefix);
            return if matches!(ty, CType::Limbs(_)) || ty.bytes() > 4 || ty == CType::COUNT {
                format!("({name}){text}")
            } else {
                text
            };
        }
        let text = match cell.effect() {
            Some(&Effect::Arg(port)) => format!("p->{}", self.members[port][0]),
            _ => self.variable(id),
        };
        match (own, ty) {
            _ if own == ty => text,
            (CType::Limbs(limbs), CType::Limbs(_)) => format!("{name}_shift({text}.limb, {limbs}, 0)"),
            (CType::Limbs(_), _) => format!("({name}){}_low({text})", self.type_name(own)),
            (_, CType::Limbs(_)) => format!(
                "{name}_from((u128){text}, {})",
                if cell.ty.signed { format!("{text} < 0") } else { "0".into() }
            ),
            _ => format!("({name}){text}"),
        }
    }

    /// The same, but leaving to C the promotion of a narrow type to `int`.
    fn operand(&mut self, id: Id, ty: CType) -> String {
        let is_promoted = ty == CType::Machine { bits: 32, signed: true } && self.own_type(id).bytes() < 4;
        if is_promoted && self.program.graph[id].constant().is_none() {
            self.value(id)
        } else {
            self.value_as(id, ty)
        }
    }

    /// An expression of type `from`, as one of type `to` that holds its value.
    fn converted(&mut self, text: String, from: CType, to: CType) -> String {
        match (from, to) {
            _ if from == to => text,
            (CType::Limbs(_), _) => format!("({}){}_low({text})", self.type_name(to), self.type_name(from)),
            _ => format!("({})({text})", self.type_name(to)),
        }
    }

    pub(super) fn arithmetic(&mut self, id: Id, op: &Arith) -> String {
        let graph = &self.program.graph;
        let (args, result) = (&graph[id].args, self.own_type(id));
        let (a, b) = (graph[args[0]].ty, graph[args[args.len() - 1]].ty);
        let (symbol, function, exact) = match *op {
            Arith::Add => ("+", "add", a.union(b).grown(1)),
            Arith::Sub => ("-", "sub", a.union(b).as_signed().grown(1)),
            Arith::Mul => ("*", "mul", Word { signed: a.signed || b.signed, bits: a.bits + b.bits }),
            Arith::And => ("&", "and", a.union(b)),
            Arith::Or => ("|", "or", a.union(b)),
            Arith::Xor => ("^", "xor", a.union(b)),
            Arith::Less => ("<", "less", a.union(b)),
            Arith::Equal => ("==", "equal", a.union(b)),
            Arith::Mux => {
                let [condition, then, otherwise] =
                    [self.value(args[0]), self.value_as(args[1], result), self.value_as(args[2], result)];
                return format!("{condition} ? {then} : {otherwise}");
            }
            Arith::Shift(places) => return self.shift(id, places),
            Arith::Const(_) | Arith::Concat(_) => unreachable!("software has no such statement"),
        };
        let is_test = matches!(op, Arith::Less | Arith::Equal);
        let ty = working_type(if is_test { CType::of(exact) } else { result }, exact);
        let [a, b] = [args[0], args[1]].map(|arg| self.operand(arg, ty));
        let text = match ty {
            CType::Limbs(_) => format!("{}_{function}({a}, {b})", self.type_name(ty)),
            _ => format!("{a} {symbol} {b}"),
        };
        if is_test { text } else { self.converted(text, ty, result) }
    }

    fn shift(&mut self, id: Id, places: i32) -> String {
        let cell = &self.program.graph[id];
        let (source, Word { signed, bits }, result) = (cell.args[0], cell.ty, self.own_type(id));
        let from = self.own_type(source);
        let cuts = !is_exact(self.design, self.program, id) && bits < result.word().bits;
        let (text, ty) = match (from, result) {
            (CType::Machine { bits: width, .. }, CType::Machine { .. }) if places < 0 => {
                let down = places.unsigned_abs();
                let moved = if down < width || from.word().signed {
                    format!("{} >> {}", self.value(source), down.min(width - 1))
                } else {
                    "0".into()
                };
                (format!("({})({moved})", self.type_name(result)), result)
            }
            (_, CType::Machine { .. }) if places == 0 => (self.value_as(source, result), result),
            (CType::Machine { .. }, CType::Machine { .. }) => {
                let unsigned = CType::Machine { bits: result.word().bits.max(32), signed: false };
                let moved = format!("{} << {places}", self.value_as(source, unsigned));
                (self.converted(moved, unsigned, result), result)
            }
            _ => {
                let (limbs, ty) = (
                    from.word().bits.div_ceil(64),
                    if result.bytes() > 16 { result } else { CType::Limbs(2) },
                );
                // A machine word is first given limbs, in a compound literal so that they have an address.
                let (address, limbs) = match from {
                    CType::Limbs(_) => (format!("{}.limb", self.value(source)), limbs),
                    _ => (
                        format!(
                            "({}[]){{{}}}->limb",
                            self.type_name(CType::Limbs(3)),
                            self.value_as(source, CType::Limbs(3))
                        ),
                        3,
                    ),
                };
                (format!("{}_shift({address}, {limbs}, {places})", self.type_name(ty)), ty)
            }
        };
        match result {
            CType::Limbs(_) if cuts => {
                format!("{}_wrap({text}, {bits}, {})", self.type_name(result), u8::from(signed))
            }
            CType::Machine { bits: width, .. } if cuts => {
                let (text, name) = (self.converted(text, ty, result), self.type_name(result));
                let unsigned = self.type_name(CType::Machine { bits: width.max(32), signed: false });
                match signed {
                    true => format!("({name})(({name})(({unsigned}){text} << {0}) >> {0})", width - bits),
                    false => {
                        format!("({name})({text} & {})", result.initialiser(&cell.ty.max(), &self.prefix))
                    }
                }
            }
            _ => self.converted(text, ty, result),
        }
    }
}

/// Whether a shift's result fits its type. A signed value is narrowed only to a range that it is
/// proven to lie in, unless the user wraps it.
pub fn is_exact(design: &Design, program: &Program, id: Id) -> bool {
    let cell = &program.graph[id];
    let places = if let Some(&Arith::Shift(places)) = cell.arith() { places } else { 0 };
    let is_wrap = cell.origin.is_none_or(|origin| matches!(design.nodes[origin].op, Op::Wrap { .. }));
    cell.ty.holds(program.graph[cell.args[0]].ty.grown(places)) || (cell.ty.signed && !is_wrap)
}

/// The type to work in, for a result of type `result` whose operands could give any value of `exact`.
fn working_type(result: CType, exact: Word) -> CType {
    let CType::Machine { bits, .. } = result else { return result };
    let bits = bits.max(32);
    CType::Machine { bits, signed: exact.as_signed().bits <= bits }
}
