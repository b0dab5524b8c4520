//! The control tree as C statements.

use super::super::names::{quoted, source};
use super::{CType, Failure, Waits, Writer};
use crate::ir::{BlockId, ForkId, LoopId, Stmt};
use crate::lower::{Effect, Id, Kind, Word};

impl Writer<'_> {
    pub(super) fn block(&mut self, block: BlockId) {
        for &stmt in &self.program.tree.blocks[block].stmts {
            match stmt {
                Stmt::Eval(id) => self.operation(id),
                Stmt::When(condition, [then, otherwise]) => {
                    let condition = self.value(condition);
                    self.put(format!("if ({condition}) {{"));
                    self.block(then);
                    if !self.program.tree.blocks[otherwise].stmts.is_empty() {
                        self.put("} else {");
                        self.block(otherwise);
                    }
                    self.put("}");
                }
                Stmt::Loop(repeat)
                    if self.blocks.is_some() && self.program.tree.loops[repeat].is_endless() =>
                {
                    self.in_blocks(repeat)
                }
                Stmt::Loop(repeat) => self.repeat(repeat),
                Stmt::Fork(fork) => self.fork(fork),
            }
        }
    }

    fn operation(&mut self, id: Id) {
        let cell = &self.program.graph[id];
        if cell.arith().is_some() && !self.lifetimes.is_used(id) {
            return;
        }
        let line = cell
            .origin
            .map(|origin| self.design.nodes[origin].site)
            .filter(|_| !matches!(cell.effect(), Some(Effect::Index(_))));
        if let Some(site) = line.filter(|&site| self.line.replace(site) != Some(site)) {
            self.put(format!("/* {} */", quoted(&source(site))));
        }
        match &cell.kind {
            Kind::Arith(op) => {
                let value = self.filtered(id).unwrap_or_else(|| self.arithmetic(id, op));
                self.define(id, &value);
            }
            Kind::Effect(effect) => self.effect(id, effect),
        }
    }

    /// The variable that counts a loop, and its type, which also holds one step past the end.
    pub(super) fn counter(&self, id: LoopId) -> (String, CType) {
        let repeat = &self.program.tree.loops[id];
        let end = repeat.end.map_or(Word::BIT, |end| self.program.graph[end].ty);
        let bits = (end.union(Word::of_value(&repeat.step.into())).as_signed().bits + 1).clamp(32, 64);
        (format!("i{}", id.index()), CType::of(Word { signed: true, bits }))
    }

    fn repeat(&mut self, id: LoopId) {
        let (repeat, (index, ty)) = (&self.program.tree.loops[id], self.counter(id));
        let trips = format!("trips{}", id.index());
        if let Some(end) = repeat.end {
            let end = self.loop_end(end, ty);
            let declared = match self.lifetimes.has_stop(id) {
                true => {
                    self.kept.push((index.clone(), ty, None));
                    String::new()
                }
                false => self.type_name(ty) + " ",
            };
            let step = if repeat.step == 1 { "++".into() } else { format!(" += {}", repeat.step) };
            self.put(format!("for ({declared}{index} = 0; {index} < {end}; {index}{step}) {{"));
        } else {
            if self.is_hosted {
                self.put(format!("{trips} = 0;"));
                self.kept.push((trips.clone(), CType::INDEX, None));
            }
            self.put("for (;;) {");
        }
        self.open_loops.push(id);
        self.block(repeat.body);
        self.open_loops.pop();
        if let Some(until) = repeat.until.map(|until| self.value(until)) {
            self.put(format!("if ({until}) break;"));
        }
        if self.is_hosted && repeat.end.is_none() {
            self.fail(&format!("++{trips} >= s->host.patience"), Failure::Runaway(id), None);
        }
        self.put("}");
    }

    /// A loop's end in its counter's type. One that no run could reach is cut down to fit.
    fn loop_end(&mut self, end: Id, ty: CType) -> String {
        let word = self.program.graph[end].ty;
        if word.as_signed().bits < 64 {
            return self.value_as(end, ty);
        }
        let (wide, value) = (CType::Limbs(word.as_signed().bits.div_ceil(64).max(2)), self.value_as(end, ty));
        let (name, end) = (self.type_name(wide), self.value_as(end, wide));
        let far = "INT64_MAX / 2";
        format!(
            "({name}_less({end}, {name}_from(0, 0)) ? 0 : {name}_less({end}, {name}_from({far}, 0)) ? {value} : {far})"
        )
    }

    /// Adds a place that the function can go on from, and gives its number.
    pub(super) fn stop(&mut self, waits: Waits) -> usize {
        self.hooks.stops.push(waits);
        self.hooks.stops.len()
    }

    pub(super) fn label(&mut self, stop: usize) {
        self.text += &format!("{}resume{stop}:;\n", "    ".repeat(self.depth - 1));
    }

    /// Ends the run with a fault where `condition` holds, recording a value.
    pub(super) fn fail(&mut self, condition: &str, failure: Failure, value: Option<(String, CType)>) {
        self.hooks.failures.push(failure);
        self.put(format!("if ({condition}) {{"));
        if let Some((value, ty)) = value.filter(|_| self.is_hosted) {
            let ty = self.type_name(ty);
            self.put(format!("memcpy(s->host.value, ({ty}[]){{{value}}}, sizeof({ty}));"));
        }
        self.put(format!("s->fault = {};", self.hooks.failures.len()));
        self.put(format!("return {}_FAULT;", self.prefix.to_uppercase()));
        self.put("}");
    }

    /// The first thread runs now, and the others join the queue of those that wait their turn.
    fn fork(&mut self, fork: ForkId) {
        let (threads, running) = (&self.program.tree.forks[fork], format!("running{}", fork.index()));
        self.kept.push((running.clone(), CType::COUNT, None));
        self.put(format!("{running} = {};", threads.len()));
        let starts: Vec<usize> = threads[1..].iter().map(|_| self.stop(Vec::new())).collect();
        starts.iter().for_each(|start| self.put(format!("s->others[s->other_count++] = {start};")));
        for (&thread, start) in threads.iter().zip([None].into_iter().chain(starts.into_iter().map(Some))) {
            start.into_iter().for_each(|start| self.label(start));
            self.put("{");
            self.put("stuck = starved = 0;");
            self.block(thread);
            self.put("}");
            self.put(format!("if (--{running} == 0) goto join{};", fork.index()));
            self.put("stuck = starved = 0;");
            self.put("goto next_thread;");
        }
        self.text += &format!("{}join{}:;\n", "    ".repeat(self.depth - 1), fork.index());
    }
}
