//! Writes a case as a design, through the public API.

use millrace::prelude::*;

use super::case::{Action, Case, Fit, Pick, Step, Test};
use super::memory::Memory;

/// An operand of a product is cut down to a word if it may have more bits than this.
pub const WIDEST_FACTOR: u32 = 150;

/// Each function, with what keeps its operand in its domain.
pub const FUNCTIONS: [fn(Num, Num) -> Num; 10] = [
    |x, _| (-0.125 - x.abs()).recip(),
    |x, _| x.abs().sqrt(),
    |x, _| x.max(0.25).rsqrt(),
    |x, _| x.min(9).exp(),
    |x, _| (x.abs() + 0.5).log(),
    |x, _| x.sin(),
    |x, _| x.cos(),
    |x, _| x.tanh(),
    |y, x| y.atan2(x),
    |x, _| x.round(8).wrap(-8..8).apply("bump", |x| (x.abs() - 1.0).atan()),
];

pub fn design(case: &Case) -> Result<Accel> {
    let design = accel("fuzzed", || {
        let inputs: Vec<_> =
            case.streams.iter().enumerate().map(|(n, &it)| (input(&format!("x{n}"), it), it.bits)).collect();
        let streams = ["y0", "y1", "y2"].into_iter().filter(|_| !case.is_fixed).map(output);
        let outputs = streams.chain([arg_output("last")]).collect();
        let mut scope = Scope { inputs, outputs, is_top: true, ..Scope::default() };
        scope
            .values
            .extend(case.args.iter().enumerate().map(|(n, &it)| (arg_in(&format!("a{n}"), it), it.bits)));
        scope.values.extend(scope.inputs.iter().map(|(input, bits)| (input.read(), *bits)));
        let found = case.is_polled.then(|| polled("p", signed(5)).poll());
        scope
            .values
            .extend(found.into_iter().flat_map(|(has_come, value)| [(has_come.num(), 1), (value, 5)]));
        scope.registers.push(reg("first", 1));
        scope.frames =
            case.frames.map(|lanes| (frames_in("f", integer(3..=900), lanes), frames_out("g", lanes)));
        scope.declare(&[6], false);
        scope.declare_arrays(&case.arrays);
        case.steps.iter().for_each(|step| scope.step(step));
        // Whatever is not seen is optimised away, and so not tested.
        row_out("newest", (0..1 + case.seed as usize % 3).map(|pick| scope.value(pick)));
        stream_out("all", sum(scope.values.iter().map(|value| value.0)));
        arg_out("registers", sum(scope.registers.iter().map(|register| register.get())));
    })?
    .buses(case.buses, case.bus_bits)?;
    let design = case.target.into_iter().fold(design.dsp(case.dsp), Accel::target);
    let design = case.clock.into_iter().try_fold(design, Accel::clock)?;
    if !case.is_fixed {
        return Ok(design.control(if case.seed % 5 == 1 { Control::AxiLite } else { Control::Pins }));
    }
    let design = design.interface(Flow::Fixed);
    let is_refused =
        design.hardware().is_err_and(|error| error.message().contains("cannot have a fixed interface"));
    Ok(if is_refused { design.interface(Flow::Stream) } else { design })
}

#[derive(Clone, Default)]
pub struct Scope {
    /// Each value, with a rough idea of its bits.
    pub values: Vec<(Num, u32)>,
    /// Each loop's index, and its least and greatest value.
    pub indices: Vec<(Num, i64, i64)>,
    pub registers: Vec<Reg>,
    /// A register that starts afresh in each run, and that only ever grows.
    pub total: Option<Reg>,
    pub memories: Vec<Memory>,
    pub inputs: Vec<(Input, u32)>,
    pub outputs: Vec<Output>,
    pub frames: Option<(FramesIn, FramesOut)>,
    /// Output arrays, of the same sizes as the input arrays.
    pub results: Vec<Dram>,
    pub is_top: bool,
    pub has_lanes: bool,
    /// How many times lanes repeat this block.
    pub copies: usize,
    pub formats: Vec<Format>,
}

pub fn picked<T>(pool: &[T], pick: Pick) -> Option<&T> {
    pool.iter().rev().nth(pick % pool.len().max(1))
}

pub fn fitted(value: Num, Fit(format, rounding, overflow): &Fit) -> Num {
    value.cast_by(Type::from(*format).rounding(*rounding), *overflow)
}

/// A value as a whole number below `count`.
pub fn below(value: Num, count: usize) -> Num {
    value.bits(0..count.ilog2() as i32 + 1).min(count - 1)
}

fn compare(relation: char, a: Num, b: Num) -> Bit {
    match relation {
        '<' => a.lt(b),
        '>' => a.gt(b),
        '≤' => a.le(b),
        '≥' => a.ge(b),
        '=' => a.eq(b),
        _ => a.ne(b),
    }
}

impl Scope {
    pub fn value(&self, pick: Pick) -> Num {
        picked(&self.values, pick).unwrap().0
    }

    fn bits(&self, pick: Pick) -> u32 {
        picked(&self.values, pick).unwrap().1
    }

    pub fn test(&self, test: &Test) -> Bit {
        match *test {
            Test::Compare(relation, a, b) => compare(relation, self.value(a), self.value(b)),
            Test::Against(relation, a, limit) => compare(relation, self.value(a), constant(limit)),
            Test::Bit(a, position) => self.value(a).bit(position),
            Test::Both('&', ref both) => self.test(&both[0]) & self.test(&both[1]),
            Test::Both('|', ref both) => self.test(&both[0]) | self.test(&both[1]),
            Test::Both('r', ref both) if !self.has_lanes => {
                let [a, b] = [0, 1].map(|side| self.test(&both[side]));
                react("on", |on| {
                    (wait(immediate(a)) >> sustain(on).suspend(a).weak_abort(nth(2, b)) >> pause()).forever()
                })
            }
            Test::Both(_, ref both) => self.test(&both[0]) ^ self.test(&both[1]),
        }
    }

    pub fn step(&mut self, Step { action, blocks }: &Step) {
        if let Action::Linear(inputs, rows, frac) = action {
            return self.linear(inputs, rows, *frac);
        }
        let result =
            self.arithmetic(action).or_else(|| self.state(action)).or_else(|| self.control(action, blocks));
        self.values.extend(result);
    }

    fn linear(&mut self, inputs: &[(Pick, usize)], rows: &[Vec<i64>], frac: i32) {
        let bits = inputs.iter().map(|&(pick, _)| self.bits(pick)).max().unwrap_or(0);
        let delayed =
            |&(pick, lag): &(Pick, usize)| self.value(pick).delay(if self.has_lanes { 0 } else { lag });
        let inputs: Vec<Num> = inputs.iter().map(delayed).collect();
        for row in rows {
            let products =
                row.iter().zip(&inputs).map(|(&factor, &input)| input * Fixed::from_raw(factor, frac));
            let grown =
                row.iter().map(|factor| 68 - factor.unsigned_abs().leading_zeros()).max().unwrap_or(0);
            self.values
                .push((products.fold(constant(row[0] % 3), |total, product| total + product), bits + grown));
        }
    }

    fn arithmetic(&self, action: &Action) -> Option<(Num, u32)> {
        let factor = |pick: Pick| match self.bits(pick) {
            bits @ ..WIDEST_FACTOR => (self.value(pick), bits),
            _ => (self.value(pick).round(8).wrap(signed(24)), 32),
        };
        let short = |pick: Pick| self.value(pick).round(12).saturate(-(1i64 << 24)..1 << 24);
        Some(match *action {
            Action::Divide(a, b, by, rounding) => {
                let b = b.map_or(constant(by) / 4, |b| (short(b).abs() + 0.75) * by.signum());
                (
                    rounding.map_or_else(|| short(a) % b, |(frac, mode)| (short(a) / b).round_by(frac, mode)),
                    60,
                )
            }
            Action::Function(n, a, b, frac) => (FUNCTIONS[n](short(a), short(b)).round(frac), 45),
            Action::Constant(raw, frac) => (constant(Fixed::from_raw(raw, frac)), 10),
            Action::Binary('*', a, b) => (factor(a).0 * factor(b).0, factor(a).1 + factor(b).1),
            Action::Binary(op, a, b) => {
                let (x, y) = (self.value(a), self.value(b));
                let value = match op {
                    '+' => x + y,
                    '-' => x - y,
                    'm' => x.min(y),
                    'M' => x.max(y),
                    '&' => x & y,
                    '|' => x | y,
                    _ => x ^ y,
                };
                (value, self.bits(a).max(self.bits(b)) + 8)
            }
            Action::Scale(a, raw, frac) => (self.value(a) * Fixed::from_raw(raw, frac), self.bits(a) + 10),
            Action::Abs(a) => (self.value(a).abs(), self.bits(a)),
            Action::Shift(a, places) => (self.value(a) >> places, self.bits(a)),
            Action::Round(a, frac, mode) => (self.value(a).round_by(frac, mode), self.bits(a)),
            Action::Cast(a, ref fit) => (fitted(self.value(a), fit), fit.0.bits),
            Action::Saturate(a, low, span) => {
                let value = self.value(a).round(self.bits(a) as i32 % 4);
                (if span % 2 == 0 { value } else { self.value(a) }.saturate(low..low + span), self.bits(a))
            }
            Action::Checked(a, bits) => (self.value(a).checked(-(1i64 << bits)..1 << bits), self.bits(a)),
            Action::Bits(a, low, count) => (self.value(a).bits(-low..count - low), 12),
            Action::Mux(ref test, a, b) => {
                (mux(self.test(test), self.value(a), self.value(b)), self.bits(a).max(self.bits(b)) + 8)
            }
            Action::Call(latency, a, b) => {
                (difference_box(latency).call([a, b].map(|it| self.value(it).cast(signed(6)))), 7)
            }
            Action::Delay(a, _) if self.has_lanes => (self.value(a), self.bits(a)),
            Action::Delay(a, steps) => (self.value(a).delay(steps), self.bits(a)),
            Action::Lookup(ref values, a) => {
                (table("rom", values).at(below(self.value(a), values.len())), 11)
            }
            _ => return None,
        })
    }

    fn state(&mut self, action: &Action) -> Option<(Num, u32)> {
        let register = |pick: Pick| *picked(&self.registers, pick).unwrap();
        let value = match *action {
            Action::Read(pick) => {
                return picked(&self.inputs, pick).map(|(input, bits)| (input.read(), *bits));
            }
            Action::Vector(ref chain) => self.vector(chain),
            Action::Get(pick) => register(pick).get(),
            Action::Counter(limit, by_arms) => {
                let count = reg("count", 0);
                if by_arms {
                    when(count.get().lt(limit), || count.set(count.get() + 1)).otherwise(|| count.set(0));
                } else {
                    count.set(mux(count.get().eq(limit), 0, count.get() + 1));
                }
                count.get()
            }
            Action::Leak(a, places) => {
                let level = reg("level", 0);
                level.set((level.get() - (level.get() >> places) + self.value(a).saturate(-99..99)).round(3));
                level.get()
            }
            Action::Load(pick, indices) => {
                let word = reg("word", self.value(0).bit(0).num());
                self.access(pick, indices, |memory, place| word.set(memory.at(place)));
                word.get()
            }
            Action::Stack(a, ref test) => {
                let (stack, top) = (lifo("stack", 3), reg("top", self.value(0).bit(0).num()));
                when(!stack.is_full(), || stack.push(self.value(a).cast(signed(9))));
                when(self.test(test), || top.set(stack.pop()));
                top.get()
            }
            Action::Accumulate(a) => {
                // A start that is not a constant is taken anew in each run.
                let start = self.values[0].0.bit(0).num();
                let total = *self.total.get_or_insert_with(|| reg("total", start));
                total.set(total.get() + self.value(a).saturate(-500..500).round(4));
                total.get()
            }
            _ => {
                self.effect(action);
                return None;
            }
        };
        Some((value, 140))
    }

    fn effect(&mut self, action: &Action) {
        match *action {
            Action::Send(port, a) => {
                picked(&self.outputs, port).into_iter().for_each(|port| port.write(self.value(a)))
            }
            Action::Register(start) => self.registers.push(reg("r", start)),
            Action::Set(pick, a, ref fit) => {
                picked(&self.registers, pick).unwrap().set(fitted(self.value(a), fit))
            }
            Action::Beat(a) => self
                .frames
                .iter()
                .for_each(|(from, to)| to.write(&from.read().map(|value| value + self.value(a)))),
            Action::Frame(trips) => self
                .frames
                .iter()
                .for_each(|(_, to)| to.frame(self.length(trips), |index| index * self.value(0))),
            _ => self.memory_effect(action),
        }
    }
}

/// A black box that subtracts.
fn difference_box(latency: u32) -> BlackBox {
    let body = match latency as usize {
        0 => "assign d = {a[5], a} - {b[5], b};".into(),
        stages => format!(
            "reg [{}:0] line; wire [{}:0] next = {{line, {{a[5], a}} - {{b[5], b}}}}; wire unused = &next;\n\
             always @(posedge clk) if (ce) line <= next[{0}:0]; assign d = line[{0}:{}];",
            7 * stages - 1,
            7 * stages + 6,
            7 * stages - 7
        ),
    };
    let (name, clock) = (format!("less{latency}"), if latency > 0 { "input clk, input ce, " } else { "" });
    let verilog =
        format!("module {name} ({clock}input [5:0] a, input [5:0] b, output [6:0] d);\n{body}\nendmodule");
    black_box(&name, &verilog, [("a", signed(6)), ("b", signed(6))], ("d", signed(7)), latency, |it| {
        &it[0] - &it[1]
    })
}
