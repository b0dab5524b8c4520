//! Writes a case as a design, through the public API.

use millrace::prelude::*;

use super::case::{Action, Case, Fit, Index, Pick, Step, Test, Trips};

/// An operand of a product is cut down to a word if it may have more bits than this.
const WIDEST_FACTOR: u32 = 150;

pub fn design(case: &Case) -> Result<Accel> {
    let design = accel("fuzzed", || {
        let inputs: Vec<_> =
            case.streams.iter().enumerate().map(|(n, &it)| (input(&format!("x{n}"), it), it.bits)).collect();
        let outputs = vec![output("y0"), output("y1"), output("y2"), arg_output("last")];
        let mut scope = Scope { inputs, outputs, is_top: true, ..Scope::default() };
        scope
            .values
            .extend(case.args.iter().enumerate().map(|(n, &it)| (arg_in(&format!("a{n}"), it), it.bits)));
        scope.values.extend(scope.inputs.iter().map(|(input, bits)| (input.read(), *bits)));
        scope.registers.push(reg("first", 1));
        scope.declare(&[6], false);
        case.steps.iter().for_each(|step| scope.step(step));
        // Whatever is not seen is optimised away, and so not tested.
        stream_out("newest", scope.value(0));
        stream_out("all", sum(scope.values.iter().map(|value| value.0)));
        arg_out("registers", sum(scope.registers.iter().map(|register| register.get())));
    })?;
    match case.clock {
        Some(mhz) => design.clock(mhz),
        None => Ok(design),
    }
}

#[derive(Clone)]
enum Memory {
    Sram(Sram),
    Registers(RegFile),
}

impl Memory {
    fn sides(&self) -> (&dyn Reader, &dyn Writer) {
        match self {
            Self::Sram(sram) => (sram, sram),
            Self::Registers(file) => (file, file),
        }
    }

    fn shape(&self) -> Vec<usize> {
        self.sides().0.extent().unwrap()
    }

    fn at(&self, place: Vec<Num>) -> Num {
        match self {
            Self::Sram(sram) => sram.at(place),
            Self::Registers(file) => file.at(place),
        }
    }

    fn write(&self, place: Vec<Num>, value: Num) {
        match self {
            Self::Sram(sram) => sram.write(place, value),
            Self::Registers(file) => file.write(place, value),
        }
    }
}

#[derive(Clone, Default)]
struct Scope {
    /// Each value, with a rough idea of its bits.
    values: Vec<(Num, u32)>,
    indices: Vec<Num>,
    registers: Vec<Reg>,
    /// A register that starts afresh in each run, and that only ever grows.
    total: Option<Reg>,
    memories: Vec<Memory>,
    inputs: Vec<(Input, u32)>,
    outputs: Vec<Output>,
    is_top: bool,
}

fn picked<T>(pool: &[T], pick: Pick) -> Option<&T> {
    pool.iter().rev().nth(pick % pool.len().max(1))
}

fn fitted(value: Num, Fit(format, rounding, overflow): &Fit) -> Num {
    value.cast_by(Type::from(*format).rounding(*rounding), *overflow)
}

/// A value as a whole number below `count`.
fn below(value: Num, count: usize) -> Num {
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
    fn value(&self, pick: Pick) -> Num {
        picked(&self.values, pick).unwrap().0
    }

    fn bits(&self, pick: Pick) -> u32 {
        picked(&self.values, pick).unwrap().1
    }

    fn test(&self, test: &Test) -> Bit {
        match *test {
            Test::Compare(relation, a, b) => compare(relation, self.value(a), self.value(b)),
            Test::Against(relation, a, limit) => compare(relation, self.value(a), constant(limit)),
            Test::Bit(a, position) => self.value(a).bit(position),
            Test::Both('&', ref both) => self.test(&both[0]) & self.test(&both[1]),
            Test::Both('|', ref both) => self.test(&both[0]) | self.test(&both[1]),
            Test::Both(_, ref both) => self.test(&both[0]) ^ self.test(&both[1]),
        }
    }

    /// Runs a block in a scope of its own, and gives its newest value.
    fn nested(&self, steps: &[Step], index: Option<Num>, carried: Option<Num>) -> Num {
        let mut inner = Scope { is_top: false, ..self.clone() };
        inner.indices.extend(index);
        inner.values.extend(index.into_iter().chain(carried).map(|value| (value, 20)));
        steps.iter().for_each(|step| inner.step(step));
        inner.value(0)
    }

    fn over(&self, trips: Trips) -> Over {
        let length = trips
            .data
            .map_or(constant(trips.most), |pick| below(self.value(pick), trips.most as usize + 2) - 1);
        over(constant(trips.start)..length + trips.start).step(trips.step)
    }

    fn declare(&mut self, shape: &[usize], is_registers: bool) {
        let name = format!("m{}", self.memories.len());
        let memory = if is_registers {
            Memory::Registers(regfile(&name, shape.to_vec()))
        } else {
            Memory::Sram(sram(&name, shape.to_vec()))
        };
        if self.is_top && self.values.len() % 2 == 0 {
            once(|| copy(&|place: Num| place * 3 - 4, memory.sides().1));
        } else {
            copy(&|place: Num| place + self.value(0).cast(signed(9).frac(1)), memory.sides().1);
        }
        self.memories.push(memory);
    }

    /// Runs `access` on a place of a memory, if that place is inside it.
    fn access(&self, pick: Pick, indices: [Index; 2], access: impl Fn(&Memory, Vec<Num>)) {
        let memory = picked(&self.memories, pick).unwrap();
        let mut inside = Bit::from(true);
        let place = memory.shape().into_iter().zip(indices).map(|(length, index)| match index {
            Index::Constant(place) => constant(place % length),
            Index::Data(pick) => below(self.value(pick), length),
            Index::Wild(pick) => below(self.value(pick), length + 1),
            Index::Linear(pick, factor, offset) => {
                let index = picked(&self.indices, pick).map_or(constant(0), |&index| index * factor + offset);
                inside = inside & index.ge(0) & index.lt(length);
                index
            }
        });
        let place: Vec<Num> = place.collect();
        when(inside, || access(memory, place.clone()));
    }

    fn step(&mut self, Step { action, blocks }: &Step) {
        let result =
            self.arithmetic(action).or_else(|| self.state(action)).or_else(|| self.control(action, blocks));
        self.values.extend(result);
    }

    fn arithmetic(&self, action: &Action) -> Option<(Num, u32)> {
        let factor = |pick: Pick| match self.bits(pick) {
            bits @ ..WIDEST_FACTOR => (self.value(pick), bits),
            _ => (self.value(pick).round(8).wrap(signed(24)), 32),
        };
        Some(match *action {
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
            Action::Get(pick) => register(pick).get(),
            Action::Counter(limit, by_arms) => {
                let count = reg("count", 0);
                match by_arms {
                    true => {
                        _ = when(count.get().lt(limit), || count.set(count.get() + 1))
                            .otherwise(|| count.set(0))
                    }
                    false => count.set(mux(count.get().eq(limit), 0, count.get() + 1)),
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
            Action::Send(port, a) => picked(&self.outputs, port).unwrap().write(self.value(a)),
            Action::Register(start) => self.registers.push(reg("r", start)),
            Action::Set(pick, a, ref fit) => {
                picked(&self.registers, pick).unwrap().set(fitted(self.value(a), fit))
            }
            Action::Memory { ref shape, is_registers } => self.declare(shape, is_registers),
            Action::Store(pick, indices, a, ref fit) => {
                self.access(pick, indices, |memory, place| memory.write(place, fitted(self.value(a), fit)));
            }
            Action::Update(pick, indices, a, ref fit) => self.access(pick, indices, |memory, place| {
                memory.write(place.clone(), fitted(memory.at(place) + self.value(a), fit));
            }),
            Action::Copy(pick) => {
                copy(picked(&self.memories, pick).unwrap().sides().0, &self.outputs[pick % 2])
            }
            _ => {}
        }
    }

    fn control(&self, action: &Action, blocks: &[Vec<Step>]) -> Option<(Num, u32)> {
        let body = |index: Num, carried: Option<Num>| self.nested(&blocks[0], Some(index), carried);
        match *action {
            Action::When(ref test) => {
                let arm = |side: usize| _ = self.nested(&blocks[side], None, None);
                when(self.test(test), || arm(0)).otherwise(|| arm(1));
                None
            }
            Action::Each(trips) => {
                self.over(trips).each(|index| _ = body(index, None));
                None
            }
            Action::Sum(trips) => Some((self.over(trips).sum(|index| body(index, None)), WIDEST_FACTOR)),
            Action::Fold(trips, start, ref fit) => {
                let next = |carried, index| fitted(body(index, Some(carried)) + carried, fit);
                Some((self.over(trips).fold(self.value(start), next), WIDEST_FACTOR))
            }
            _ => None,
        }
    }
}
