//! Runs a machine without compiling it, where a run is too short to repay a compiler.
//!
//! An instruction runs only when an operand has changed, and most of a design's control stands still.

use std::ops::Range;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::clusters::{Guard, Work};
use super::machine::{ArrayId, LIMB, LIMB_BITS, Machine, Output, Step};
use crate::error::Result;
use crate::lower::{Arith, Id, Kind, Word};
use crate::sim::rtl::Device;

#[derive(Clone, Copy)]
enum Code {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Equal,
    /// Both operands have this flipped first, which orders signed ones.
    Less(u64),
    Mux,
    Up(u32),
    Down(u32),
    SignedDown(u32),
    Concat(u32),
    Input {
        word: usize,
        is_long: bool,
    },
    /// An array's first word among the values, and its last address.
    Read(u32, u32),
    /// The array's last address. Its first word is the target.
    Write(u32),
}

struct Instruction {
    code: Code,
    target: u32,
    operands: [u32; 3],
    /// The result's bits, and its sign bit if it has one.
    mask: u64,
    sign: u64,
    /// Its share of the interpreter's `users`.
    users: Range<usize>,
}

pub struct Interpreter {
    instructions: Vec<Instruction>,
    /// Each cell's value, then each register's word, then that word but for a reset, and then the arrays.
    values: Vec<u64>,
    /// A bit for each instruction that must run in this cycle, and then the same for the next one.
    due: Vec<u64>,
    /// Words of `due`, and the bits in them that a change sets.
    users: Vec<(usize, u64)>,
    /// The instructions that read pins, which are always due.
    inputs: Vec<u64>,
    outputs: Vec<Output>,
}

fn limb(value: &dashu_int::IBig) -> u64 {
    u64::try_from(LIMB.wrap(value.clone())).unwrap_or_default()
}

impl Interpreter {
    /// `None` for a machine with a black box or a product of several limbs.
    pub fn new(machine: &Machine, schedule: &[(Guard, Work)]) -> Option<Self> {
        let cells = &machine.graph.cells;
        let mut values: Vec<u64> = cells.iter().map(|cell| cell.constant().map_or(0, limb)).collect();
        values.resize(3 * cells.len(), 0);
        let mut places: IndexVec<ArrayId, (u32, u32)> = vec![(0, 0); machine.arrays.len()].into();
        for &(_, work) in schedule {
            if let Work::Compute(id) = work
                && let Some(&Step::Read(id)) = cells[id].effect()
                && places[id].0 == 0
            {
                let (first, words) = (values.len(), 1 << machine.arrays[id].address.bits);
                values.extend(machine.arrays[id].contents.iter().flatten().map(limb));
                values.resize(first + words, 0);
                places[id] = (u32::try_from(first).ok()?, words as u32 - 1);
            }
        }
        let (instructions, due, users, inputs) = Default::default();
        let mut interpreter =
            Self { instructions, values, due, users, inputs, outputs: machine.outputs.clone() };
        schedule.iter().try_for_each(|&(_, work)| interpreter.add(machine, &places, work))?;
        interpreter.link();
        Some(interpreter)
    }

    /// Tells each instruction which others use its result. One that comes before it does so in the next cycle.
    fn link(&mut self) {
        let (count, words) = (self.instructions.len(), self.instructions.len().div_ceil(64));
        let mut users = FxHashMap::<u32, Vec<usize>>::default();
        self.inputs = vec![0; words];
        for (place, &Instruction { code, operands, .. }) in self.instructions.iter().enumerate() {
            let array = if let Code::Read(first, _) = code { Some(first) } else { None };
            operands.into_iter().chain(array).for_each(|it| users.entry(it).or_default().push(place));
            self.inputs[place / 64] |= u64::from(matches!(code, Code::Input { .. })) << (place % 64);
        }
        for (place, instruction) in self.instructions.iter_mut().enumerate() {
            let users = users.remove(&instruction.target).unwrap_or_default();
            let word = |user: usize| user / 64 + if user > place { 0 } else { words };
            let bits = |users: &[usize]| users.iter().fold(0, |bits, user| bits | 1 << (user % 64));
            let first = self.users.len();
            self.users.extend(users.chunk_by(|&a, &b| word(a) == word(b)).map(|it| (word(it[0]), bits(it))));
            instruction.users = first..self.users.len();
        }
        self.due = vec![0; 2 * words];
        (0..count).for_each(|place| self.due[place / 64] |= 1 << (place % 64));
    }

    fn push(&mut self, code: Code, target: usize, operands: &[usize], Word { signed, bits }: Word) {
        let operands =
            [0, 1, 2].map(|place| operands.get(place).map_or(Id::FALSE.raw(), |&operand| operand as u32));
        let (mask, sign) = (u64::MAX >> (LIMB_BITS - bits), u64::from(signed) << (bits - 1));
        self.instructions.push(Instruction {
            code,
            target: target as u32,
            operands,
            mask,
            sign,
            users: 0..0,
        });
    }

    fn add(&mut self, machine: &Machine, places: &IndexVec<ArrayId, (u32, u32)>, work: Work) -> Option<()> {
        let (graph, operands) = (&machine.graph, work.operands(machine));
        let operands: SmallVec<[usize; 3]> = operands.iter().map(|id| id.index()).collect();
        let [held, loaded] = [1, 2].map(|copy| move |id: Id| copy * graph.cells.len() + id.index());
        match work {
            Work::Load(id) => {
                let has_start = matches!(graph[id].effect(), Some(Step::Register(Some(_))));
                let target = if has_start { loaded(id) } else { held(id) };
                self.push(Code::Mux, target, &[operands[0], operands[1], id.index()], graph[id].ty);
            }
            Work::Reset(id) => {
                let Some(Step::Register(Some(start))) = graph[id].effect() else { return None };
                self.values.push(limb(start));
                self.push(
                    Code::Mux,
                    held(id),
                    &[operands[0], self.values.len() - 1, loaded(id)],
                    graph[id].ty,
                );
            }
            Work::Write(id) => {
                let (first, last) = places[id];
                self.push(Code::Write(last), first as usize, &operands, machine.arrays[id].ty);
            }
            Work::Show(_) => {}
            Work::Compute(id) if machine.is_state(id) => {
                self.push(Code::Up(0), id.index(), &[held(id)], graph[id].ty)
            }
            Work::Compute(id) => {
                let is_signed = |arg: &Id| graph[*arg].ty.signed;
                let code = match graph[id].kind {
                    Kind::Arith(Arith::Const(_)) => return Some(()),
                    Kind::Arith(Arith::Add) => Code::Add,
                    Kind::Arith(Arith::Sub) => Code::Sub,
                    Kind::Arith(Arith::Mul) => Code::Mul,
                    Kind::Arith(Arith::And) => Code::And,
                    Kind::Arith(Arith::Or) => Code::Or,
                    Kind::Arith(Arith::Xor) => Code::Xor,
                    Kind::Arith(Arith::Equal) => Code::Equal,
                    Kind::Arith(Arith::Less) => {
                        Code::Less(u64::from(graph[id].args.iter().any(is_signed)) << 63)
                    }
                    Kind::Arith(Arith::Mux) => Code::Mux,
                    Kind::Arith(Arith::Shift(up @ 0..)) => Code::Up(up as u32),
                    Kind::Arith(Arith::Shift(down)) if is_signed(&graph[id].args[0]) => {
                        Code::SignedDown(down.unsigned_abs().min(LIMB_BITS - 1))
                    }
                    Kind::Arith(Arith::Shift(down)) => Code::Down(down.unsigned_abs()),
                    Kind::Arith(Arith::Concat(low)) => Code::Concat(low),
                    Kind::Effect(Step::Input { word, .. }) => {
                        Code::Input { word, is_long: graph[id].ty.bits > 32 }
                    }
                    Kind::Effect(Step::Read(array)) => Code::Read(places[array].0, places[array].1),
                    Kind::Effect(_) => return None,
                };
                self.push(code, id.index(), &operands, graph[id].ty);
            }
        }
        Some(())
    }
}

impl Instruction {
    /// Gives whether its result has changed.
    #[inline(always)]
    fn run(&self, values: &mut [u64], inputs: &[u32]) -> bool {
        let (&Self { code, mut target, mask, sign, .. }, [a, b, c]) =
            (self, self.operands.map(|it| values[it as usize]));
        let result = match code {
            Code::Add => a.wrapping_add(b),
            Code::Sub => a.wrapping_sub(b),
            Code::Mul => a.wrapping_mul(b),
            Code::And => a & b,
            Code::Or => a | b,
            Code::Xor => a ^ b,
            Code::Equal => (a == b).into(),
            Code::Less(flip) => (a ^ flip < b ^ flip).into(),
            Code::Mux => std::hint::select_unpredictable(a != 0, b, c),
            Code::Up(places) => a << places,
            Code::Down(places) => a.unbounded_shr(places),
            Code::SignedDown(places) => (a as i64 >> places) as u64,
            Code::Concat(low) => a << low | b & !(u64::MAX << low),
            Code::Input { word, is_long } => {
                u64::from(inputs[word]) | if is_long { u64::from(inputs[word + 1]) << 32 } else { 0 }
            }
            Code::Read(first, last) => values[(first + (a as u32 & last)) as usize],
            Code::Write(_) if a == 0 => return false,
            Code::Write(last) => {
                target += b as u32 & last;
                c
            }
        };
        let result = (result & mask ^ sign).wrapping_sub(sign);
        std::mem::replace(&mut values[target as usize], result) != result
    }
}

impl Device for Interpreter {
    fn cycle(&mut self, inputs: &[u32], outputs: &mut [u32]) -> Result<Option<usize>> {
        let (words, due) = (self.inputs.len(), &mut self.due[..]);
        for word in 0..words {
            while due[word] != 0 {
                let instruction = &self.instructions[64 * word + due[word].trailing_zeros() as usize];
                due[word] &= due[word] - 1;
                if instruction.run(&mut self.values, inputs) {
                    self.users[instruction.users.clone()].iter().for_each(|&(word, bits)| due[word] |= bits);
                }
            }
        }
        (0..words).for_each(|word| due[word] = std::mem::take(&mut due[words + word]) | self.inputs[word]);
        for &Output { word, bits, value, .. } in &self.outputs {
            let value = self.values[value.index()];
            outputs[word + usize::from(bits > 32)] = (value >> 32) as u32;
            outputs[word] = value as u32;
        }
        Ok(None)
    }

    fn may_skip_rests(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
