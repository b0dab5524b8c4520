//! How long each cell of a kernel takes, and how many bits it takes to keep its value for a cycle.

use index_vec::IndexVec;

use super::kernel::{Action, Kernel};
use super::queue;
use crate::lower::{Arith, Id, Kind, Memory, Program};
use crate::target::{DEFAULT_PERIOD, Delay, Fabric};

/// A sum or a comparison of at most this many bits is lookup tables, and no carry chain.
const LONGEST_IN_LOGIC: u32 = 4;

#[derive(Clone, Copy, Default)]
pub struct Duration {
    /// The registers within the cell.
    pub latency: u32,
    /// What it adds to a path in the stage that it starts in.
    pub delay: Delay,
    /// If it has a latency, how far into its last stage the result is there.
    pub lag: Delay,
}

/// Whether a memory is a small table, made of logic and read within a cycle.
pub fn is_logic(memory: &Memory) -> bool {
    memory.contents.as_ref().is_some_and(|words| words.len() <= 256)
}

/// A product has registers within it only if it `may_take_cycles`.
pub fn duration(
    kernel: &Kernel,
    program: &Program,
    fabric: Fabric,
    id: Id,
    may_take_cycles: bool,
) -> Duration {
    let (graph, timing) = (&kernel.graph, fabric.device.timing());
    let cell = &graph[id];
    let bits = |arg: usize| graph[cell.args[arg]].ty.bits;
    let varying =
        || cell.args.iter().filter(|&&arg| graph[arg].constant().is_none()).map(|&arg| graph[arg].ty.bits);
    let chain = |bits: u32| match bits {
        ..=LONGEST_IN_LOGIC => timing.tree(varying().map(|it| it.min(bits) as usize).sum()),
        _ => timing.adder(bits),
    };
    let zeros = |arg: usize| graph.low_zeros(cell.args[arg]);
    let delay = match cell.kind {
        Kind::Arith(Arith::Add) => chain(cell.ty.bits.saturating_sub(zeros(0).max(zeros(1)))),
        Kind::Arith(Arith::Sub) => chain(cell.ty.bits.saturating_sub(zeros(1))),
        Kind::Arith(Arith::Less) => chain(bits(0).max(bits(1))),
        Kind::Arith(Arith::Equal) => timing.tree(varying().sum::<u32>() as usize),
        Kind::Arith(Arith::Mul) if may_take_cycles && fabric.product_latency() > 0 => {
            return Duration {
                latency: fabric.product_latency(),
                delay: timing.block_edge,
                lag: timing.block_edge,
            };
        }
        Kind::Arith(Arith::Mul) => timing.multiplier,
        Kind::Arith(Arith::Xor) if varying().count() == 1 => 0,
        // Two levels of gates make one level of lookup tables, and so do two of choices with a constant.
        Kind::Arith(Arith::And | Arith::Or | Arith::Xor) => timing.logic / 2,
        Kind::Arith(Arith::Mux) if varying().count() < 3 => {
            timing.logic / 2 + timing.spread(cell.ty.bits) / 2
        }
        Kind::Arith(Arith::Mux) => timing.logic * 3 / 4 + timing.spread(cell.ty.bits) / 2,
        Kind::Effect(Action::Pop(channel, _) | Action::Peek(channel)) => {
            queue::front_delay(&program.channels[channel], timing)
        }
        Kind::Effect(Action::Read(memory, _)) if is_logic(&program.memories[memory]) => {
            let tables = cell.ty.bits << bits(1).min(8).saturating_sub(4);
            timing.logic * (2 + bits(1).clamp(4, 8) - 4) / 2 + timing.spread(tables) / 2
        }
        Kind::Effect(Action::Read(..)) => {
            return Duration { latency: 1, delay: timing.block_edge, lag: timing.ram_output };
        }
        Kind::Effect(Action::Write(..)) => timing.block_edge,
        // A guard meets the stage's own enable, and then reaches every bit.
        Kind::Effect(Action::Set(_) | Action::Push(..)) if graph[cell.args[0]].constant().is_none() => {
            timing.logic / 2
        }
        // Nothing is known of what lies between a black box's registers and its pins.
        Kind::Effect(Action::Call(ref foreign)) if foreign.latency > 0 => {
            return Duration { latency: foreign.latency, delay: 0, lag: DEFAULT_PERIOD / 2 };
        }
        Kind::Effect(Action::Call(_)) => DEFAULT_PERIOD / 2,
        _ => 0,
    };
    Duration { delay, ..Duration::default() }
}

/// The flip-flops that keep each cell's value for a cycle. Wiring has no more than its operands.
pub fn weights(kernel: &Kernel) -> IndexVec<Id, u32> {
    let mut weights: IndexVec<Id, u32> = vec![0; kernel.graph.cells.len()].into();
    for &id in &kernel.cells {
        let cell = &kernel.graph[id];
        weights[id] = match cell.effect() {
            Some(Action::Arg(_)) => 0,
            _ if cell.is_wiring() => cell.args.iter().map(|&arg| weights[arg]).sum::<u32>().min(cell.ty.bits),
            _ => cell.ty.bits,
        };
    }
    weights
}
