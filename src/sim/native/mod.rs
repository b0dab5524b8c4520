//! The native engine: runs a design's C, and words its failures as the reference does.

mod library;
mod words;

use std::sync::{Arc, PoisonError};
use std::time::Instant;

use index_vec::IndexVec;

pub use self::library::Library;
use self::library::{Instance, Stop, level_for};
use self::words::Words;
pub use self::words::{decode, encode};
use super::Inbox;
use super::follower::Follower;
use super::outcome::Outcome;
use super::ports::Ports;
use super::simulation::Simulation;
use super::trap::{self, Trap};
use crate::accel::{Accel, Circuit};
use crate::emit::c::{CType, Failure};
use crate::error::{Error, Result};
use crate::ir::{Op, PortId, PortKind, ValueId};
use crate::lower::Word;
use crate::tools::Compiler;

/// The values that an output has room for between calls.
const ROOM: usize = 1 << 13;
/// The header's statuses.
const DONE: i32 = 0;
const DEADLOCK: i32 = 3;

/// The compiled design, optimised at least as far as `steps` iterations repay.
fn library(accel: &Accel, compiler: &Compiler, steps: u64) -> Result<Arc<Library>> {
    let (level, mut known) =
        (level_for(accel, steps), accel.native.lock().unwrap_or_else(PoisonError::into_inner));
    match &*known {
        Some(library) if library.level >= level => Ok(library.clone()),
        _ => Ok(known.insert(Arc::new(Library::build(accel, compiler, level)?)).clone()),
    }
}

/// With `hardware`, the results are those of the cycle engine, and the model only finds the run's errors.
pub fn run(mut setup: Simulation<'_>, compiler: &Compiler, circuit: Option<&Circuit>) -> Result<Outcome> {
    let mut ports = Ports::open(&mut setup)?;
    let (accel, steps) = (setup.accel, ports.expected_steps(setup.accel));
    let follower = std::thread::scope(|scope| {
        // The model is compiled meanwhile, and kept. A failure shows below.
        circuit.inspect(|_| _ = scope.spawn(|| library(accel, compiler, steps)));
        circuit.map(|it| Follower::new(it, setup.conditions, &ports.given, steps)).transpose()
    })?;
    let library = library(accel, compiler, steps)?;
    let Accel { design, plan, .. } = setup.accel;
    let buffers = design.ports.iter_enumerated().map(|(id, port)| {
        let length = if port.kind == PortKind::StreamOut {
            ROOM.next_multiple_of(port.fields())
        } else {
            port.shape.iter().product()
        };
        let mut words = Words::new(
            CType::of(Word::of_range(&plan.ports[id])),
            if port.kind.is_input() { 0 } else { length },
        );
        words.extend(std::mem::take(&mut ports.given[id]).iter(), |_| plan.ports[id].frac());
        words
    });
    let (buffers, inboxes) = (buffers.collect(), vec![Inbox::default(); design.ports.len()].into());
    Native {
        library: &library,
        instance: Instance::new(&library),
        setup,
        ports,
        buffers,
        inboxes,
        follower,
        outcome: Outcome::default(),
    }
    .run()
}

struct Native<'a, 'b> {
    library: &'b Library,
    instance: Instance<'b>,
    setup: Simulation<'a>,
    ports: Ports<'a>,
    buffers: IndexVec<PortId, Words>,
    /// Each input's last batch, which is kept to count what was left of it.
    inboxes: IndexVec<PortId, Inbox>,
    follower: Option<Follower<'b>>,
    outcome: Outcome,
}

impl Native<'_, '_> {
    fn run(mut self) -> Result<Outcome> {
        let design = &self.setup.accel.design;
        loop {
            let stop = self.step()?;
            let has_sent = self.collect(true)?;
            self.lead(false)?;
            self.ports.report(&mut self.setup.progress);
            let waits = stop.stops.iter().flat_map(|&stop| &self.library.hooks.stops[stop]).copied();
            let starved = self.starved(waits.clone());
            match starved.iter().find(|&&(_, port)| !self.inboxes[port].closed) {
                _ if stop.status == DONE => break,
                _ if stop.status == DEADLOCK => return Err(Trap::deadlock(design, waits.collect()).error),
                Some(&(_, port)) if starved[0].1 == port || stop.stops.len() > 1 => self.refill(port)?,
                _ if has_sent => {}
                _ => {
                    self.ports.check_end(starved.first().copied())?;
                    break;
                }
            }
        }
        self.lead(true)?;
        match self.follower.take() {
            Some(follower) => follower.finish(design, &mut self.ports, &mut self.outcome)?,
            None => _ = self.collect(false)?,
        }
        self.drop_taken();
        self.ports.close(&self.inboxes, &mut self.outcome)?;
        Ok(self.outcome)
    }

    /// Lets the cycle engine catch up, or run to its end.
    fn lead(&mut self, has_ended: bool) -> Result<()> {
        while let Some(follower) = &mut self.follower
            && let Some(port) = follower.catch_up(&mut self.ports, &self.inboxes, has_ended)?
        {
            self.refill(port)?;
        }
        Ok(())
    }

    /// Those of the takes that the values in hand do not reach, with their ports.
    fn starved(&self, takes: impl Iterator<Item = ValueId>) -> Vec<(ValueId, PortId)> {
        let mut left: IndexVec<PortId, usize> = self.buffers.iter().map(Words::unused_count).collect();
        let lacks = |id: ValueId| {
            let Op::Take(port, _) = self.setup.accel.design.nodes[id].op else { return None };
            left[port].checked_sub(1).map(|rest| left[port] = rest).is_none().then_some((id, port))
        };
        takes.filter_map(lacks).collect()
    }

    /// The fraction bits of the n-th field of a port, counting from a transfer's start.
    fn fracs(&self, port: PortId, before: usize) -> impl Fn(usize) -> i32 + use<> {
        let (frac, declared) =
            (self.setup.accel.plan.ports[port].frac(), &self.setup.accel.design.ports[port]);
        let (lanes, fields) = (declared.lanes, declared.fields());
        move |place| if lanes.is_none_or(|lanes| (before + place) % fields < lanes) { frac } else { 0 }
    }

    fn drop_taken(&mut self) {
        for (inbox, words) in self.inboxes.iter_mut().zip(&self.buffers) {
            inbox.values.drain(..inbox.values.len().saturating_sub(words.unused_count()));
        }
    }

    fn refill(&mut self, port: PortId) -> Result<()> {
        self.drop_taken();
        let (fracs, old) = (self.fracs(port, 0), self.inboxes[port].values.len());
        self.ports.fill(port, &mut self.inboxes)?;
        let inbox = &mut self.inboxes[port];
        self.buffers[port].extend(inbox.values.range(old..), fracs);
        self.follower.iter_mut().for_each(|follower| follower.bench.give(port, inbox, old));
        Ok(())
    }

    /// Passes on what the streams have sent, or else the arguments and arrays. Gives whether there was any.
    fn collect(&mut self, streams: bool) -> Result<bool> {
        let (design, mut has_any) = (&self.setup.accel.design, false);
        for id in design.ports.indices().filter(|&id| design.ports[id].kind.is_stream() == streams) {
            let fracs =
                self.fracs(id, self.ports.results[id].as_ref().map_or(0, |results| results.fields as usize));
            let Some(results) = &mut self.ports.results[id] else { continue };
            if let Some(length) = design.ports[id].length {
                results.cut_to(self.buffers[length].take(Some(usize::MAX), |_| 0).next().as_ref());
            }
            let mut values = self.buffers[id].take((!streams).then_some(usize::MAX), fracs);
            has_any |= values.len() > 0;
            match &mut self.follower {
                Some(follower) => follower.due[id] += values.len() as u64,
                None => values.try_for_each(|value| results.push(value))?,
            }
        }
        Ok(has_any)
    }

    fn step(&mut self) -> Result<Stop> {
        let (Accel { design, plan, .. }, hooks, mut failed_call) =
            (self.setup.accel, &self.library.hooks, None);
        let mut callback = |number: usize, operands: &[&[u8]]| {
            let (id, types) = &hooks.calls[number];
            let node = &design.nodes[*id];
            let frac = |place: usize| match &node.op {
                Op::Call(foreign) => foreign.inputs[place].1.range().frac(),
                _ => plan.values[node.args[place]].frac(),
            };
            let operand = |(place, (bytes, &ty)): (usize, (&&[u8], _))| {
                decode(bytes, CType::of(ty).word().signed, frac(place))
            };
            let values: Vec<_> = operands.iter().zip(types).enumerate().map(operand).collect();
            let Op::Call(foreign) = &node.op else {
                if let Op::Print(text) = &node.op {
                    (self.setup.printer)(trap::shown(text, values.iter()));
                }
                return Some(Vec::new());
            };
            let (result, range) = (
                trap::call(design, *id, foreign, &values).map_err(|trap| failed_call = Some(trap)).ok()?,
                foreign.output.1.range(),
            );
            let mut bytes = vec![0; CType::of(Word::of_range(range)).bytes()];
            encode(&result, range.frac(), &mut bytes);
            Some(bytes)
        };
        let has_more: Vec<u8> = self.inboxes.iter().map(|inbox| (!inbox.closed).into()).collect();
        let started = Instant::now();
        let stop = self.instance.run(
            &mut self.buffers.raw,
            &has_more,
            self.setup.conditions.patience.trips,
            &mut callback,
        );
        self.outcome.model_seconds += started.elapsed().as_secs_f64();

        let Some((failure, bytes)) = &stop.failure else { return Ok(stop) };
        let value = |ty: CType, frac: i32| decode(&bytes[..ty.bytes()], ty.word().signed, frac);
        let trap = match hooks.failures[*failure] {
            Failure::Check(id, ty) => match &design.nodes[id].op {
                Op::Check(check) => {
                    Some(Trap::check(design, id, check, &value(CType::of(ty), plan.values[id].frac())))
                }
                _ => None,
            },
            Failure::Unwritten(id) => match design.nodes[id].op {
                Op::Read(store) => value(CType::INDEX, 0)
                    .to_i64()
                    .map(|address| Trap::unwritten(design, id, store, address as usize)),
                _ => None,
            },
            Failure::Runaway(repeat) => Some(Trap::runaway(
                &self.library.program.tree.loops[repeat],
                self.setup.conditions.patience.trips,
            )),
            Failure::Call => failed_call,
        };
        Err(trap.map_or_else(
            || Error::internal("the compiled model fails for no known reason"),
            |trap| trap.error,
        ))
    }
}
