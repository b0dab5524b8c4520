//! Runs a streaming design a block of samples at a time, in loops that a compiler can vectorise.
//!
//! That suits a design whose every run first takes a fixed number of values, and then waits for
//! nothing but room for its outputs. Its delays become offsets into a line that holds the block.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::arithmetic::is_exact;
use super::filters::{self, Filter, SAMPLE};
use super::lifetimes::may_wait;
use super::{CType, Writer};
use crate::ir::{BlockId, Design, LoopId, PortId, Stmt};
use crate::lower::{Effect, End, Id, Program};

/// A shorter delay of a computed value stays in variables, and a longer one in a ring.
const LINE_LENGTHS: std::ops::RangeInclusive<u32> = 5..=4096;

#[derive(Default)]
pub struct Blocks {
    /// The pops, in order.
    takes: Vec<Id>,
    /// Each stream's most transfers in a run, and whether every run makes all of them.
    paces: BTreeMap<PortId, (usize, bool)>,
    /// Each delayed value's longest lag, and each tap's source and lag.
    lines: BTreeMap<Id, u32>,
    taps: FxHashMap<Id, (Id, u32)>,
    filters: BTreeMap<Id, Filter>,
    /// Whether the block's loop is being written.
    is_open: bool,
}

impl Blocks {
    pub fn find(design: &Design, program: &Program) -> Option<Self> {
        let body = program.tree.loops.iter().find(|repeat| repeat.is_endless())?.body;
        let (mut blocks, mut has_acted) = (Self::default(), false);
        blocks.visit(program, body, body, &mut has_acted)?;
        let cells = program.tree.blocks[body]
            .stmts
            .iter()
            .filter_map(|stmt| if let Stmt::Eval(id) = stmt { Some(*id) } else { None });
        let cells: Vec<Id> = cells.collect();
        for &id in &cells {
            if let Some(&Effect::Delay(steps)) = program.graph[id].effect() {
                let input = program.graph[id].args[1];
                let (source, lag) =
                    blocks.taps.get(&input).map_or((input, steps), |&(source, lag)| (source, lag + steps));
                blocks.taps.insert(id, (source, lag));
                blocks.lines.entry(source).and_modify(|longest| *longest = lag.max(*longest)).or_insert(lag);
            }
        }
        blocks.lines.retain(|source, lag| {
            LINE_LENGTHS.contains(lag) || (*lag < *LINE_LENGTHS.start() && blocks.takes.contains(source))
        });
        let newest = blocks.takes.iter().map(|&take| (take, (take, 0)));
        let taps = blocks.taps.iter().map(|(&id, &tap)| (id, tap)).chain(newest);
        let filled = taps
            .filter(|(_, (source, _))| blocks.takes.contains(source) && blocks.lines.contains_key(source));
        blocks.filters = filters::find(program, &cells, filled, |id| is_exact(design, program, id));
        (!blocks.takes.is_empty()).then_some(blocks)
    }

    /// Whether a cell finds its value in a line, or in a filter's sums, that something else has filled.
    pub fn only_reads(&self, program: &Program, id: Id) -> bool {
        let source = self.taps.get(&id).map(|tap| tap.0).filter(|source| self.lines.contains_key(source));
        self.filters.contains_key(&id)
            || source
                .is_some_and(|source| program.graph[id].args[1] != source || self.takes.contains(&source))
    }

    fn visit(
        &mut self,
        program: &Program,
        body: BlockId,
        block: BlockId,
        has_acted: &mut bool,
    ) -> Option<()> {
        for stmt in &program.tree.blocks[block].stmts {
            let &Stmt::Eval(id) = stmt else {
                *has_acted = true;
                program
                    .tree
                    .children(stmt)
                    .iter()
                    .try_for_each(|&child| self.visit(program, body, child, has_acted))?;
                (!matches!(stmt, Stmt::Fork(_))).then_some(())?;
                continue;
            };
            match program.graph[id].effect() {
                Some(effect @ (&Effect::Pop(channel) | &Effect::Push(channel)))
                    if may_wait(program, effect) =>
                {
                    let End::Port(port, kind) = program.channels[channel].end else { return None };
                    (program.tree.loops_around(block).count() == 1 && !(kind.is_input() && *has_acted))
                        .then_some(())?;
                    let pace = self.paces.entry(port).or_insert((0, true));
                    *pace = (pace.0 + 1, pace.1 && block == body);
                    self.takes.extend(kind.is_input().then_some(id));
                    *has_acted |= kind.is_output();
                }
                // These can neither be seen nor fail, so it does not matter if a last, partial run lacks them.
                None | Some(Effect::Get(_) | Effect::Set(_) | Effect::Delay(_) | Effect::Clear(_)) => {}
                Some(_) => *has_acted = true,
            }
        }
        Some(())
    }
}

impl Writer<'_> {
    pub(super) fn in_blocks(&mut self, repeat: LoopId) {
        let Some(Blocks { takes, paces, lines, filters, .. }) = &self.blocks else { return };
        let (takes, paces, lines) = (takes.clone(), paces.clone(), lines.clone());
        let filters: Vec<_> = filters
            .iter()
            .filter(|(id, _)| self.lifetimes.is_used(**id))
            .map(|(&id, it)| (id, it.clone()))
            .collect();
        let (stop, size) = (
            self.stop(takes.iter().filter_map(|&id| self.program.graph[id].origin).collect()),
            self.block_size(),
        );
        self.label(stop);
        self.put("for (;;) {");
        self.put(format!("size_t runs = {size};"));
        for (&port, &(pace, _)) in &paces {
            let ([data, count], ty) = (self.members[port].clone(), self.type_name(self.port_type(port)));
            let (constant, whole) = (
                if self.design.ports[port].kind.is_input() { "const " } else { "" },
                over(&format!("p->{count}"), '/', pace),
            );
            self.put(format!("if ({whole} < runs) runs = {whole};"));
            self.put(format!("{constant}{ty} *restrict {data}_block = p->{data};"));
        }
        self.put(format!("if (runs == 0) {{ s->resume = {stop}; goto out; }}"));
        // A line of inputs is filled first, so that no run of the main loop depends on another.
        for (&source, &length) in &lines {
            let line = self.line(source);
            let is_filtered = filters.iter().any(|(_, filter)| filter.source == source);
            // A filter's last tap may be a zero that only makes their number even.
            let (ty, spare) = if is_filtered {
                (SAMPLE, " + 1")
            } else {
                (self.program.graph[self.first_tap(source)].ty, "")
            };
            self.arrays.push((line.clone(), CType::of(ty), format!("{length} + {size}{spare}")));
            if let Some(place) = takes.iter().position(|&take| take == source) {
                let port = |take: &Id| self.port_of(*take);
                let earlier = takes[..place].iter().filter(|take| port(take) == port(&source)).count();
                let (port, pace) = (port(&source), paces[&port(&source)].0);
                let value = format!("{}_block[{}]", self.members[port][0], offset(pace, earlier));
                self.put(format!(
                    "for (size_t run = 0; run < runs; run++) s->{line}[{length} + run] = {value};"
                ));
            }
        }
        for (id, filter) in filters {
            let ((oldest, taps), name) = (filter.taps(), format!("sums{}", id.index()));
            self.put(format!("static const int16_t {name}_taps[] = {{"));
            taps.chunks(12).for_each(|row| {
                self.put(row.iter().map(|tap| format!("{tap},")).collect::<Vec<_>>().join(" "))
            });
            self.put("};");
            let line = format!("s->{} + {}", self.line(filter.source), lines[&filter.source] - oldest);
            self.put(format!("filter_block(s->{name}, runs, {line}, {name}_taps, {});", taps.len()));
            self.arrays.push((name, CType::Machine { bits: 32, signed: true }, size.clone()));
        }
        self.put("for (size_t run = 0; run < runs; run++) {");
        self.blocks.iter_mut().for_each(|blocks| blocks.is_open = true);
        self.block(self.program.tree.loops[repeat].body);
        self.put("}");
        for (&source, &length) in &lines {
            self.put(format!(
                "memmove(s->{0}, s->{0} + runs, {length} * sizeof *s->{0});",
                self.line(source)
            ));
        }
        for (&port, &(pace, is_steady)) in &paces {
            let [data, count] = self.members[port].clone();
            let moved = if is_steady {
                over("runs", '*', pace)
            } else {
                format!("(size_t)({data}_block - p->{data})")
            };
            self.put(format!("p->{count} -= {moved};"));
            self.put(format!("p->{data} += {moved};"));
        }
        self.put("}");
    }

    pub(super) fn block_size(&self) -> String {
        format!("{}_BLOCK", self.prefix.to_uppercase())
    }

    fn line(&self, source: Id) -> String {
        format!("line{}", source.index())
    }

    fn first_tap(&self, source: Id) -> Id {
        let taps = self.blocks.iter().flat_map(|blocks| &blocks.taps);
        taps.filter(|(_, of)| of.0 == source).map(|(&tap, _)| tap).min().unwrap_or(source)
    }

    fn port_of(&self, take: Id) -> PortId {
        match self.program.graph[take].effect() {
            Some(Effect::Pop(channel)) => PortId::new(channel.index()),
            _ => unreachable!("a take is a pop"),
        }
    }

    /// Where the next transfer of a stream lies, if a block is being written.
    pub(super) fn place_in_block(&mut self, port: PortId) -> Option<String> {
        let &(pace, is_steady) = self.blocks.as_ref().filter(|blocks| blocks.is_open)?.paces.get(&port)?;
        let (data, earlier) = (&self.members[port][0], self.transfers.entry(port).or_default());
        *earlier += 1;
        Some(if is_steady {
            format!("{data}_block[{}]", offset(pace, *earlier - 1))
        } else {
            format!("*{data}_block++")
        })
    }

    /// A cell's value, if a filter has computed it.
    pub(super) fn filtered(&mut self, id: Id) -> Option<String> {
        self.blocks.as_ref()?.filters.get(&id)?;
        Some(format!("({})s->sums{}[run]", self.type_name(CType::of(self.program.graph[id].ty)), id.index()))
    }

    /// Writes a delay as a tap of its line and gives true, if it has one.
    pub(super) fn tap_in_block(&mut self, id: Id) -> bool {
        let Some(blocks) = &self.blocks else { return false };
        let Some((source, lag, length)) =
            blocks.taps.get(&id).and_then(|&(source, lag)| Some((source, lag, *blocks.lines.get(&source)?)))
        else {
            return false;
        };
        let (cell, line) = (&self.program.graph[id], self.line(source));
        if !blocks.only_reads(self.program, id) {
            let value = self.value_as(source, CType::of(cell.ty));
            self.put(format!("s->{line}[{length} + run] = {value};"));
        }
        self.define(id, &format!("s->{line}[{}]", offset(1, (length - lag) as usize)));
        true
    }
}

/// `value` times or over `pace`.
fn over(value: &str, operator: char, pace: usize) -> String {
    if pace == 1 { value.into() } else { format!("{value} {operator} {pace}") }
}

fn offset(pace: usize, within: usize) -> String {
    over("run", '*', pace) + &if within == 0 { String::new() } else { format!(" + {within}") }
}
