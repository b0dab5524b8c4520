//! Writes a kernel by hand, for the parts of a design that the user did not write.

use dashu_int::IBig;

use crate::hardware::kernel::{Action, Kernel};
use crate::hardware::variables::Variables;
use crate::lower::{Arith, Channel, ChannelId, Graph, Id, Program, Register, RegisterId, Word};

pub struct Engine<'a> {
    program: &'a mut Program,
    name: String,
    pub graph: Graph<Action>,
    variables: Variables,
}

/// A register, and its value at the start of the step.
#[derive(Clone, Copy)]
pub struct State(RegisterId, pub Id);

pub fn queue(program: &mut Program, name: String, bits: u32, depth: usize) -> ChannelId {
    program.channels.push(Channel::queue(name, Word::unsigned(bits), depth, 0))
}

/// The fields of a word, of these widths from the lowest up.
pub fn unpack<E, const N: usize>(graph: &mut Graph<E>, word: Id, widths: [u32; N]) -> [Id; N] {
    let mut low = 0;
    widths.map(|bits| {
        low += bits;
        graph.slice(word, low - bits, bits)
    })
}

/// `bits` bits of `word` moved by `amount` units of `unit` bits: down, or up if `unit` is negative.
pub fn barrel<E>(graph: &mut Graph<E>, word: Id, amount: Id, unit: i32, bits: u32) -> Id {
    let stages = graph[amount].ty.bits;
    // The long moves are made where the word is wide, so that each stage is as narrow as it can be.
    let order: Vec<u32> = if unit > 0 { (0..stages).rev().collect() } else { (0..stages).collect() };
    let moved = order.into_iter().fold(word, |word, stage| {
        let width = if unit > 0 {
            bits + unit as u32 * ((1 << stage) - 1)
        } else {
            bits.min(graph[word].ty.bits + (unit.unsigned_abs() << stage))
        };
        let (bit, ty) = (graph.slice(amount, stage, 1), Word::unsigned(width));
        let far = graph.arith(Arith::Shift(-(unit << stage)), &[word], ty);
        graph.arith(Arith::Mux, &[bit, far, word], ty)
    });
    graph.slice(moved, 0, bits)
}

impl<'a> Engine<'a> {
    pub fn new(program: &'a mut Program, name: String) -> Self {
        Self { program, name, graph: Graph::default(), variables: Variables::default() }
    }

    /// A register that starts at 0 if it `is_reset`.
    pub fn state(&mut self, role: &str, bits: u32, is_reset: bool) -> State {
        let (name, ty) = (format!("{}_{role}", self.name), Word::unsigned(bits));
        let register =
            self.program.registers.push(Register { name, ty, start: is_reset.then_some(IBig::ZERO) });
        State(register, self.variables.get(&mut self.graph, register, ty, Id::TRUE))
    }

    pub fn set(&mut self, state: State, guard: Id, value: Id) {
        self.variables.set(&mut self.graph, state.0, guard, value);
    }

    /// Waits for a word, and looks at it without taking it.
    pub fn peek(&mut self, channel: ChannelId) -> Id {
        self.graph.effect(Action::Peek(channel), &[Id::TRUE], self.program.channels[channel].ty)
    }

    pub fn pop(&mut self, channel: ChannelId, guard: Id) -> Id {
        self.graph.effect(Action::Pop(channel, Vec::new()), &[guard], self.program.channels[channel].ty)
    }

    pub fn push(&mut self, channel: ChannelId, guard: Id, fields: &[(Id, u32)]) {
        let word = self.graph.pack(fields);
        self.graph.effect(Action::Push(channel, Vec::new()), &[guard, word], Word::BIT);
    }

    pub fn finish(mut self) -> Kernel {
        self.variables.settle_all(&mut self.graph);
        Kernel::new(self.name, Vec::new(), self.graph, |_| true)
    }
}
