//! Cuts sums and comparisons that are too wide for one cycle.
//!
//! Each piece passes its carry to the next, which can then run a stage later. Choices and registers
//! that hold such a sum are cut at the same places, so a wide accumulator still takes one cycle.

use dashu_int::IBig;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::hardware::kernel::{Action, Kernel};
use crate::hardware::tasks::Resource;
use crate::ir::Args;
use crate::lower::{Arith, Graph, Id, Kind, Program, Register, RegisterId, Word};
use crate::target::Fabric;

/// A piece's chain also holds the carries in and out.
const CARRIES: u32 = 2;

/// For each register, the one kernel that uses it, if no other does.
pub fn private_registers(kernels: &[Kernel]) -> FxHashMap<RegisterId, Option<usize>> {
    let mut users = FxHashMap::default();
    for (number, (_, action)) in
        kernels.iter().enumerate().flat_map(|(number, it)| it.actions().map(move |it| (number, it)))
    {
        match action {
            Action::Get(register) | Action::Set(register) => {
                users.entry(*register).or_insert(Some(number)).take_if(|user| *user != number);
            }
            Action::Pop(_, resources) | Action::Push(_, resources) => {
                let register =
                    |it: &Resource| if let Resource::Register(it) = *it { Some((it, None)) } else { None };
                users.extend(resources.iter().filter_map(register));
            }
            _ => {}
        }
    }
    users
}

pub struct Cutter {
    /// The bits of a piece of a sum, and the inputs of a piece of a test for equality.
    bits: u32,
    inputs: u32,
    /// Which cells of the old kernel come in pieces.
    is_cut: IndexVec<Id, bool>,
    registers: FxHashMap<RegisterId, Vec<(RegisterId, Word)>>,
}

impl Cutter {
    /// Also adds the pieces of registers to the program.
    pub fn new(
        kernel: &Kernel,
        types: &IndexVec<Id, Option<Word>>,
        program: &mut Program,
        fabric: Fabric,
        is_private: impl Fn(RegisterId) -> bool,
    ) -> Self {
        let timing = fabric.device.timing();
        // In a shorter chain, the ways in and out take so much of the time that cutting gains nothing.
        let time = fabric.budget.saturating_sub(timing.carry).max(timing.carry / 2);
        let bits = (time / timing.carry_bit.max(1)).max(4 * CARRIES) - CARRIES;
        let inputs = 4u32.saturating_pow((fabric.budget / timing.logic).max(2));
        let (is_cut, registers) = (vec![false; types.len()].into(), FxHashMap::default());
        let mut cutter = Self { bits, inputs, is_cut, registers };
        let is_too_wide = |&&id: &&Id| {
            let (is_sum, bits) = (
                matches!(kernel.graph[id].arith(), Some(Arith::Add | Arith::Sub)),
                types[id].map_or(0, |ty| ty.bits),
            );
            is_sum && cutter.is_too_wide(bits.saturating_sub(kernel.graph.passing_bits(id)))
        };
        let sums: Vec<Id> = kernel.cells.iter().filter(is_too_wide).copied().collect();
        if !sums.is_empty() {
            cutter.spread(sums, kernel, types, program, is_private);
        }
        cutter
    }

    /// Cuts these cells, and whatever their pieces can pass through without waiting for one another.
    fn spread(
        &mut self,
        mut pending: Vec<Id>,
        kernel: &Kernel,
        types: &IndexVec<Id, Option<Word>>,
        program: &mut Program,
        is_private: impl Fn(RegisterId) -> bool,
    ) {
        let mut users: IndexVec<Id, Args> = vec![Args::new(); types.len()].into();
        let mut reads: FxHashMap<RegisterId, Vec<Id>> = FxHashMap::default();
        for &id in &kernel.cells {
            kernel.graph[id].args.iter().for_each(|&arg| users[arg].push(id));
            if let Some(&Action::Get(register)) = kernel.graph[id].effect() {
                reads.entry(register).or_default().push(id);
            }
        }
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.is_cut[id], true) {
                continue;
            }
            for &user in &users[id] {
                match kernel.graph[user].kind {
                    Kind::Arith(
                        Arith::Add | Arith::Sub | Arith::Mux | Arith::Shift(_) | Arith::Concat(_),
                    ) => {
                        pending.extend(types[user].filter(|ty| ty.bits > self.bits).map(|_| user));
                    }
                    Kind::Effect(Action::Set(register)) if is_private(register) => {
                        if let Some(reads) = reads.remove(&register) {
                            self.cut_register(register, program);
                            pending.extend(reads);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    fn cut_register(&mut self, register: RegisterId, program: &mut Program) {
        let Register { name, ty, start } = program.registers[register].clone();
        let piece = |(low, bits)| {
            let (name, ty) = (format!("{name}_from{low}"), Word::unsigned(bits));
            let start = start.as_ref().map(|start: &IBig| ty.wrap(start >> low as usize));
            (program.registers.push(Register { name, ty, start }), ty)
        };
        self.registers.insert(register, self.spans(ty.bits).map(piece).collect());
    }

    fn is_too_wide(&self, bits: u32) -> bool {
        bits > self.bits + CARRIES
    }

    /// The lowest position and the bits of each piece of a word.
    fn spans(&self, bits: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let step = self.bits;
        (0..bits).step_by(step as usize).map(move |low| (low, step.min(bits - low)))
    }

    /// The old cell `id`, built in pieces if it needs that.
    pub fn cut(
        &self,
        graph: &mut Graph<Action>,
        id: Id,
        kind: &Kind<Action>,
        args: &[Id],
        ty: Word,
    ) -> Option<Id> {
        let pieces: Vec<(Id, u32)> = match *kind {
            Kind::Arith(Arith::Less) => return self.less(graph, [args[0], args[1]]),
            Kind::Arith(Arith::Equal) => return self.equal(graph, [args[0], args[1]]),
            Kind::Effect(Action::Set(register)) => {
                let mut low = 0;
                for &(piece, ty) in self.registers.get(&register)? {
                    let value = graph.field(args[1], low, ty.bits);
                    graph.effect(Action::Set(piece), &[args[0], value], Word::BIT);
                    low += ty.bits;
                }
                return Some(Id::FALSE);
            }
            _ if !self.is_cut[id] => return None,
            Kind::Arith(ref op @ (Arith::Add | Arith::Sub)) => {
                self.sum(graph, op, [args[0], args[1]], ty.bits)
            }
            Kind::Arith(Arith::Mux) => {
                let piece = |(low, bits)| {
                    let [a, b] = [args[1], args[2]].map(|arg| graph.field(arg, low, bits));
                    (graph.mux(args[0], a, b), bits)
                };
                self.spans(ty.bits).map(piece).collect()
            }
            Kind::Effect(Action::Get(register)) => {
                let piece = |&(piece, ty): &(_, Word)| (graph.effect(Action::Get(piece), args, ty), ty.bits);
                self.registers[&register].iter().map(piece).collect()
            }
            _ => return None,
        };
        let word = graph.pack(&pieces);
        Some(graph.resize(word, ty))
    }

    fn sum(&self, graph: &mut Graph<Action>, op: &Arith, operands: [Id; 2], width: u32) -> Vec<(Id, u32)> {
        let mut carry = Id::FALSE;
        let piece = |(low, bits): (u32, u32)| {
            let mut args = operands.map(|operand| graph.field(operand, low, bits));
            // One more bit at the bottom turns the carry that comes in into the chain's own.
            let below = u32::from(carry != Id::FALSE);
            if below > 0 {
                let lowest = [if *op == Arith::Add { Id::TRUE } else { Id::FALSE }, carry];
                args = [0, 1].map(|side| graph.pack(&[(lowest[side], 1), (args[side], bits)]));
            }
            let sum =
                graph.arith(op.clone(), &args, Word::unsigned(below + bits + u32::from(low + bits < width)));
            carry = graph.slice(sum, below + bits, 1);
            (graph.slice(sum, below, bits), bits)
        };
        self.spans(width).map(piece).collect()
    }

    fn less(&self, graph: &mut Graph<Action>, operands: [Id; 2]) -> Option<Id> {
        // Low bits cannot matter where they are all 0 in an upper bound, or all 1 in a lower one.
        let bound =
            graph[operands[1]].constant().cloned().or(graph[operands[0]].constant().map(|lower| lower + 1));
        let widest = graph[operands[0]].ty.union(graph[operands[1]].ty).bits;
        let dropped = bound.map_or(0, |bound| bound.trailing_zeros().map_or(widest, |zeros| zeros as u32));
        let [a, b] = operands.map(|operand| graph.shift(operand, -(dropped as i32)));
        if let (Id::FALSE, true) = (b, graph[a].ty.signed) {
            return Some(graph.field(a, graph[a].ty.bits - 1, 1));
        }
        let bits = graph[a].ty.union(graph[b].ty).bits + 1;
        if !self.is_too_wide(bits) {
            return Some(graph.less(a, b));
        }
        let &(top, bits) = self.sum(graph, &Arith::Sub, [a, b], bits).last()?;
        Some(graph.slice(top, bits - 1, 1))
    }

    fn equal(&self, graph: &mut Graph<Action>, operands: [Id; 2]) -> Option<Id> {
        let varying = operands.iter().filter(|&&operand| graph[operand].constant().is_none()).count().max(1);
        let (bits, step) =
            (graph[operands[0]].ty.union(graph[operands[1]].ty).bits, self.inputs / varying as u32);
        (bits > step).then_some(())?;
        let differs = |low: u32| {
            let [a, b] = operands.map(|operand| graph.field(operand, low, step.min(bits - low)));
            let same = graph.equal(a, b);
            graph.not(same)
        };
        let differences: Vec<Id> = (0..bits).step_by(step as usize).map(differs).collect();
        let differs = graph.any(&differences);
        Some(graph.not(differs))
    }
}
