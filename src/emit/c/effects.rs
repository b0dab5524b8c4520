//! Registers, memories, delays, queues and ports as C statements.

use super::super::names::identifier;
use super::{CType, Failure, Writer};
use crate::ir::{PortId, PortKind};
use crate::lower::{Affine, ChannelId, Effect, End, Id, MemoryId, RegisterId};

impl Writer<'_> {
    pub(super) fn register(&self, id: RegisterId) -> String {
        format!("{}_r{}", identifier(&self.program.registers[id].name), id.index())
    }

    pub(super) fn memory(&self, id: MemoryId) -> String {
        format!("{}_m{}", identifier(&self.program.memories[id].name), id.index())
    }

    pub(super) fn queue(&self, id: ChannelId) -> String {
        format!("{}_q{}", identifier(&self.program.channels[id].name), id.index())
    }

    /// Whether the host's C records which words of a memory have been written.
    pub(super) fn is_watched(&self, id: MemoryId) -> bool {
        let memory = &self.program.memories[id];
        let is_given = memory.contents.is_some()
            || memory.port.is_some_and(|port| self.design.ports[port].kind.is_input());
        self.is_hosted && !is_given && self.reads.doubted.contains(&id)
    }

    pub(super) fn effect(&mut self, id: Id, effect: &Effect) {
        let cell = &self.program.graph[id];
        let (operand, origin) = (cell.args[cell.args.len() - 1], cell.origin.unwrap_or(Id::FALSE));
        match *effect {
            Effect::Index(repeat) => {
                let ty = self.type_name(CType::of(cell.ty));
                self.define(id, &format!("({ty}){}", self.counter(repeat).0));
            }
            Effect::Get(register) => self.define(id, &self.register(register)),
            Effect::Set(register) => {
                let value = self.value_as(operand, CType::of(self.program.registers[register].ty));
                self.put(format!("{} = {value};", self.register(register)));
            }
            Effect::Load(memory, _) | Effect::Store(memory, _) => self.access(id, memory),
            Effect::Clear(memory) if self.is_watched(memory) => {
                self.put(format!("{}_era++;", self.memory(memory)))
            }
            Effect::Pop(channel) | Effect::Push(channel) => match self.program.channels[channel].end {
                End::Port(port, kind) => self.transfer(id, port, kind),
                End::Queue { depth, .. } => self.exchange(id, channel, depth),
            },
            Effect::Delay(steps) => self.delay(id, steps),
            Effect::Fault => {
                let (condition, ty) = (self.value(cell.args[0]), self.program.graph[operand].ty);
                let value = (self.value(operand), CType::of(ty));
                self.fail(&condition, Failure::Check(origin, ty), Some(value));
            }
            Effect::Call(_) | Effect::Show => self.call(id),
            Effect::Clear(_) | Effect::Arg(_) | Effect::Cut => {}
        }
    }

    /// A failed check has already ended the run, so every access is inside its memory.
    fn access(&mut self, id: Id, memory: MemoryId) {
        let Some((_, subscripts, writes)) = self.program.access(id) else { return };
        let (declared, cell, name) =
            (&self.program.memories[memory], &self.program.graph[id], self.memory(memory));
        let place = self.address(&self.reads.place(memory, &subscripts));
        let word = match declared.port {
            Some(port) => format!("p->{}[{place}]", self.members[port][0]),
            None if declared.contents.is_some() => format!("{name}[{place}]"),
            None => format!("s->{name}[{place}]"),
        };
        // Stamps count row by row, because a failure reports the address.
        let watched = self.is_watched(memory).then(|| self.address(&declared.flat(&subscripts, None)));
        if writes {
            let value = self.value_as(cell.args[cell.args.len() - 1], CType::of(declared.ty));
            self.put(format!("{word} = {value};"));
            if let Some(address) = watched {
                self.put(format!("s->{name}_written[{address}] = {name}_era;"));
            }
        } else {
            if let Some(address) = watched {
                let failure = Failure::Unwritten(cell.origin.unwrap_or(Id::FALSE));
                let is_unwritten = format!("s->{name}_written[{address}] != {name}_era");
                self.fail(&is_unwritten, failure, Some((address, CType::INDEX)));
            }
            self.define(id, &word);
        }
    }

    /// Signed arithmetic lets the compiler follow a loop's addresses, where it cannot overflow.
    fn address(&mut self, flat: &Affine) -> String {
        let is_small =
            |(&id, weight): (&Id, &i64)| self.program.graph[id].ty.bits + weight.unsigned_abs().ilog2() < 52;
        let signed = flat.terms.iter().all(is_small);
        let (ty, mut text) = (CType::Machine { bits: 64, signed }, String::new());
        let terms = flat.terms.iter().map(|(&id, &weight)| (Some(id), weight));
        for (variable, weight) in terms.chain((flat.constant != 0).then_some((None, flat.constant))) {
            text += [["", "0 - "], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(weight < 0)];
            let variable = variable.map(|id| match self.program.loop_indexed_by(id) {
                Some(repeat) => format!("({}){}", self.type_name(ty), self.counter(repeat).0),
                // GCC 12 vectorises a subscript that it sees to be a condition as 0 or -1.
                None => format!("({} ^ s->zero)", self.value_as(id, ty)),
            });
            text += &match (variable, weight.unsigned_abs()) {
                (Some(variable), 1) => variable,
                (Some(variable), weight) => format!("{variable} * {weight}"),
                (None, weight) => weight.to_string(),
            };
        }
        if text.is_empty() { "0".into() } else { text }
    }

    /// Stops here for as long as `condition` holds. Other threads may run meanwhile, unless `is_urgent` holds.
    fn wait(&mut self, id: Id, condition: &str, is_urgent: Option<&str>) {
        let stop = self.stop(self.program.graph[id].origin.into_iter().collect());
        let has_threads = !self.program.tree.forks.is_empty();
        self.label(stop);
        self.put(format!("if ({condition}) {{"));
        self.put(format!("s->resume = {stop};"));
        match is_urgent {
            Some(is_urgent) if has_threads => {
                if self.is_hosted {
                    self.put(format!("if ({is_urgent}) goto out;"));
                }
                self.put("starved = 1;");
            }
            None if !has_threads => self.put(format!("status = {}_DEADLOCK;", self.prefix.to_uppercase())),
            _ => {}
        }
        self.put(if has_threads { "goto blocked;" } else { "goto out;" });
        self.put("}");
        if has_threads {
            self.put("stuck = starved = 0;");
        }
    }

    fn transfer(&mut self, id: Id, port: PortId, kind: PortKind) {
        let ([data, count], cell) = (self.members[port].clone(), &self.program.graph[id]);
        let sent = kind.is_output().then(|| self.value_as(cell.args[1], self.port_type(port)));
        let place = match self.place_in_block(port) {
            _ if kind == PortKind::ArgOut => format!("p->{data}"),
            Some(place) => place,
            None => {
                // A host comes back at once with more room, and with more input if there is any.
                let is_urgent =
                    if sent.is_some() { "1".into() } else { format!("s->host.has_more[{}]", port.index()) };
                self.wait(id, &format!("p->{count} == 0"), Some(&is_urgent));
                self.put(format!("p->{count}--;"));
                self.put(format!("p->{data}++;"));
                let open = self.open_loops.iter().filter(|&&it| {
                    self.is_hosted && sent.is_none() && self.program.tree.loops[it].end.is_none()
                });
                open.map(|it| format!("trips{} = 0;", it.index()))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|line| self.put(line));
                format!("p->{data}[-1]")
            }
        };
        match sent {
            Some(value) => self.put(format!("{place} = {value};")),
            None => self.define(id, &place),
        }
    }

    pub(super) fn port_type(&self, port: PortId) -> CType {
        CType::of(crate::lower::Word::of_range(&self.plan.ports[port]))
    }

    fn exchange(&mut self, id: Id, channel: ChannelId, depth: usize) {
        let (name, cell) = (self.queue(channel), &self.program.graph[id]);
        if let Some(Effect::Push(_)) = cell.effect() {
            let value = self.value_as(cell.args[1], CType::of(self.program.channels[channel].ty));
            self.wait(id, &format!("{name}_count == {depth}"), None);
            self.put(format!("s->{name}[({name}_head + {name}_count++) % {depth}] = {value};"));
        } else {
            self.wait(id, &format!("{name}_count == 0"), None);
            self.define(id, &format!("s->{name}[{name}_head]"));
            self.put(format!("{name}_head = ({name}_head + 1) % {depth};"));
            self.put(format!("{name}_count--;"));
        }
    }

    fn delay(&mut self, id: Id, steps: u32) {
        if self.tap_in_block(id) {
            return;
        }
        let (cell, name) = (&self.program.graph[id], format!("delay{}", id.index()));
        let (ty, place) =
            (CType::of(cell.ty), if steps == 1 { name.clone() } else { format!("s->{name}[{name}_at]") });
        let value = self.value_as(cell.args[1], ty);
        self.define(id, &place);
        self.put(format!("{place} = {value};"));
        if steps == 1 {
            return self.kept.push((name, ty, None));
        }
        self.put(format!("{name}_at = {name}_at == {} ? 0 : {name}_at + 1;", steps - 1));
        self.kept.push((format!("{name}_at"), CType::COUNT, None));
        self.arrays.push((name, ty, steps.to_string()));
    }

    fn call(&mut self, id: Id) {
        let cell = &self.program.graph[id];
        let foreign = if let Some(Effect::Call(foreign)) = cell.effect() { Some(foreign) } else { None };
        if self.is_hosted {
            return self.call_host(id, foreign.is_some());
        }
        let Some(foreign) = foreign else { return };
        let pins = cell.args[1..].iter().zip(&foreign.inputs);
        let args: Vec<_> = pins
            .map(|(&arg, (_, domain))| {
                self.value_as(arg, CType::of(crate::lower::Word::of_range(domain.range())))
            })
            .collect();
        self.define(id, &format!("{}_box_{}({})", self.prefix, foreign.module, args.join(", ")));
    }
}
