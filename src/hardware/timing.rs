//! How long each cell of a kernel takes, and how many bits it takes to keep its value for a cycle.

use index_vec::IndexVec;

use super::kernel::{Action, Kernel};
use super::{Flow, Options, queue};
use crate::lower::{Arith, Id, Kind, Memory, Program};
use crate::target::{DEFAULT_PERIOD, Delay, Timing};

/// A sum or a comparison of at most this many bits is lookup tables, and no carry chain.
const LONGEST_IN_LOGIC: u32 = 4;

#[derive(Clone, Copy, Default)]
pub struct Duration {
    /// The registers within the cell.
    pub latency: u32,
    /// What it adds to a path in the stage that it starts in.
    pub delay: Delay,
    /// How far into a stage the result is there, if that does not follow from when the cell starts.
    pub lag: Option<Delay>,
    /// How much sooner than the others its first operand must come: a guard, or what makes a choice.
    pub guard: Delay,
}

/// Whether a memory is a small table, made of logic and read within a cycle.
pub fn is_logic(memory: &Memory) -> bool {
    memory.contents.as_ref().is_some_and(|words| words.len() <= 256)
}

/// What is known of the cells around one.
#[derive(Clone, Copy)]
pub struct Place {
    /// Whether a product may have registers within it.
    pub may_take_cycles: bool,
    /// Whether its value goes only into registers of the program.
    pub is_only_stored: bool,
}

pub fn duration(kernel: &Kernel, program: &Program, options: Options, id: Id, place: Place) -> Duration {
    let (graph, fabric, timing) = (&kernel.graph, options.fabric(), options.device.timing());
    let cell = &graph[id];
    let bits = |arg: usize| graph[cell.args[arg]].ty.bits;
    let varying =
        || cell.args.iter().filter(|&&arg| graph[arg].constant().is_none()).map(|&arg| graph[arg].ty.bits);
    let chain = |bits: u32| match bits {
        ..=LONGEST_IN_LOGIC => timing.tree(varying().map(|it| it.min(bits) as usize).sum()),
        _ => timing.adder(bits),
    };
    let is_guarded = cell.args.first().is_some_and(|&guard| graph[guard].constant().is_none());
    let gate = timing.logic / 3;
    let logic = |delay: Delay| Duration { delay, ..Duration::default() };
    let guarded =
        |guard: Delay, delay: Delay| Duration { guard: if is_guarded { guard } else { 0 }, ..logic(delay) };
    let clocked =
        |latency: u32, delay: Delay, lag: Delay| Duration { latency, lag: Some(lag), ..logic(delay) };
    match cell.kind {
        Kind::Arith(Arith::Add | Arith::Sub) => {
            logic(chain(cell.ty.bits.saturating_sub(graph.passing_bits(id))))
        }
        Kind::Arith(Arith::Less) => logic(chain(bits(0).max(bits(1)))),
        Kind::Arith(Arith::Equal) => logic(timing.tree(varying().sum::<u32>() as usize)),
        Kind::Arith(Arith::Mul) if place.may_take_cycles && fabric.product_latency() > 0 => {
            clocked(fabric.product_latency(), 2 * gate, timing.block_edge)
        }
        Kind::Arith(Arith::Mul) => logic(timing.multiplier),
        Kind::Arith(Arith::Xor) if varying().count() == 1 => logic(0),
        // A flip-flop's own reset chooses a constant.
        Kind::Arith(Arith::Mux) if place.is_only_stored && varying().count() < 3 => guarded(2 * gate, 0),
        // A lookup table holds three gates, and a choice is two of them, or one if it is narrow and an
        // arm is constant. A wide one mostly stands between carry chains, and shares its table with nothing.
        Kind::Arith(Arith::And | Arith::Or | Arith::Xor) => logic(gate),
        Kind::Arith(Arith::Mux) if varying().count() < 3 && cell.ty.bits <= 2 * LONGEST_IN_LOGIC => {
            logic(gate)
        }
        Kind::Arith(Arith::Mux) => guarded(timing.spread(cell.ty.bits), 2 * gate),
        // The guard decides whether the stage moves, which every register of its control waits for.
        Kind::Effect(Action::Pop(channel, _) | Action::Peek(channel)) => {
            let (latency, lag) = queue::front_delay(&program.channels[channel], fabric);
            Duration { latency, lag: Some(lag), ..guarded(4 * gate, gate) }
        }
        Kind::Effect(Action::Read(memory, _)) => match &program.memories[memory] {
            memory if is_logic(memory) => {
                // Several tables mostly share one address.
                logic(
                    lookup_delay(timing, memory.words(), memory.ty.bits)
                        + timing.spread(memory.words() as u32),
                )
            }
            memory if memory.contents.is_none() && fabric.is_distributed(memory.words(), memory.ty.bits) => {
                clocked(1, lookup_delay(timing, memory.words(), memory.ty.bits), timing.logic)
            }
            memory => match fabric.read_latency(memory.words(), memory.ty.bits) {
                1 => clocked(1, timing.block_edge, timing.ram_output),
                latency => clocked(latency, timing.block_edge, timing.block_edge + timing.logic),
            },
        },
        Kind::Effect(Action::Write(..)) => guarded(2 * gate, 2 * gate),
        Kind::Effect(Action::Push(..)) if options.flow == Flow::Fixed => logic(0),
        Kind::Effect(Action::Push(..)) => guarded(2 * gate, 2 * gate),
        Kind::Effect(Action::Set(register)) => {
            guarded(gate + timing.spread(program.registers[register].ty.bits), 0)
        }
        // All faults meet in one flag.
        Kind::Effect(Action::Fault { .. }) if options.flow == Flow::Stream => guarded(2 * timing.logic, 0),
        // Nothing is known of what lies between a black box's registers and its pins.
        Kind::Effect(Action::Call(ref foreign)) if foreign.latency > 0 => {
            clocked(foreign.latency, 0, DEFAULT_PERIOD / 2)
        }
        Kind::Effect(Action::Call(_)) => logic(DEFAULT_PERIOD / 2),
        _ => logic(0),
    }
}

/// From the address to the word of a memory that is made of lookup tables, each of 16 words.
pub fn lookup_delay(timing: &Timing, words: usize, bits: u32) -> Delay {
    let tables = words.div_ceil(16).next_power_of_two();
    timing.logic * (2 + tables.ilog2()) / 2 + timing.spread(tables as u32 * bits) / 2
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
