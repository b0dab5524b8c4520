//! Takes the slowest path in the tools' names, and gives it in lines of the Verilog and of the design.
//!
//! Registers keep their declarations through synthesis, and carry chains and blocks keep their
//! expressions. Lookup tables keep nothing, so their time goes to the next step that has a line.

use std::collections::HashMap;

use compact_str::CompactString;
use serde::Serialize;

use super::Module;
use super::nextpnr::Segment;
use super::yosys::{Bit, Cell, Netlist, SOURCE};
use crate::accel::Hardware;
use crate::error::Site;
use crate::ir::Design;
use crate::lower::Id;

/// A value on the slowest path.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// When it settles, from the clock's edge.
    pub ns: f64,
    /// The line of the Verilog that makes it.
    pub verilog_line: usize,
    /// Its name in generated Verilog.
    pub net: Option<String>,
    /// The line of the design that it serves. Control logic has none.
    pub source: Option<String>,
}

/// The nets of generated Verilog, each with its line of the design.
#[derive(Clone, Default)]
pub struct Sources(HashMap<CompactString, Option<Site>>);

impl Sources {
    pub fn of(design: &Design, hardware: &Hardware) -> Self {
        let graph = &hardware.circuit.netlist.graph;
        // A register that no one operation made serves the value that it takes.
        let site = |id: Id| {
            let origin = graph[id].origin.or_else(|| graph[*graph[id].args.first()?].origin)?;
            Some(design.nodes[origin].site)
        };
        let nets = hardware.nets.iter_enumerated();
        Self(nets.filter_map(|(id, name)| Some((name.clone()?, site(id)))).collect())
    }

    /// The net that a line of Verilog declares or assigns is the first that it names.
    fn defined_by(&self, line: &str) -> Option<(&CompactString, &Option<Site>)> {
        let mut words = line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        words.find_map(|word| self.0.get_key_value(word))
    }
}

pub fn trace(path: &[Segment], netlist: &Netlist, module: &Module, sources: &Sources) -> Vec<Step> {
    let lines = Lines::new(netlist, &module.verilog);
    let (mut steps, mut elapsed) = (Vec::<Step>::new(), 0.0);
    for (place, segment) in path.iter().enumerate() {
        let line = if place + 1 == path.len() {
            elapsed += segment.delay;
            lines.of_end(&segment.to.cell)
        } else {
            segment.net.as_ref().and_then(|net| lines.of_net(net))
        };
        // What lies within a black box or a block's module serves the step before.
        if let Some(verilog_line) = line {
            steps.pop_if(|last| last.verilog_line == verilog_line && place + 1 < path.len());
            let net = sources.defined_by(lines.text(verilog_line));
            steps.push(Step {
                ns: (elapsed * 1e3_f64).round() / 1e3,
                verilog_line,
                net: net.map(|(name, _)| name.to_string()),
                source: match net {
                    Some((_, site)) => site.map(|site| site.to_string()),
                    None => steps.last().and_then(|before| before.source.clone()),
                },
            });
        }
        elapsed += segment.delay;
    }
    steps
}

/// Where the wires of a synthesised module came from.
struct Lines<'a> {
    netlist: &'a Netlist,
    texts: Vec<&'a str>,
    of_bit: HashMap<&'a Bit, Vec<usize>>,
}

impl<'a> Lines<'a> {
    fn new(netlist: &'a Netlist, verilog: &'a str) -> Self {
        let mut of_bit: HashMap<_, Vec<_>> = HashMap::new();
        for net in netlist.netnames.values() {
            let line = net.attributes.src.split('|').find_map(|place| {
                place.strip_prefix(SOURCE)?.strip_prefix(':')?.split('.').next()?.parse::<usize>().ok()
            });
            for bit in net.bits.iter().filter(|bit| bit.is_number()) {
                of_bit.entry(bit).or_default().extend(line);
            }
        }
        Self { netlist, texts: verilog.lines().collect(), of_bit }
    }

    fn text(&self, line: usize) -> &'a str {
        self.texts.get(line.wrapping_sub(1)).copied().unwrap_or_default()
    }

    /// A bit has every name that it is wired to. A register's is the one that made it.
    fn of_bit(&self, bit: &Bit) -> Option<usize> {
        let is_register = |line: usize| self.text(line).split_whitespace().any(|word| word == "reg");
        self.of_bit.get(bit)?.iter().copied().min_by_key(|&line| (!is_register(line), line))
    }

    fn of_net(&self, name: &str) -> Option<usize> {
        let nets = &self.netlist.netnames;
        let indexed = || {
            let (name, index) = name.strip_suffix(']')?.rsplit_once('[')?;
            let net = nets.get(name)?;
            net.bits.get(usize::try_from(index.parse::<i64>().ok()? - net.offset).ok()?)
        };
        self.of_bit(nets.get(name).and_then(|net| net.bits.first()).or_else(indexed)?)
    }

    /// The line of the register or the memory at which a path ends.
    fn of_end(&self, packed: &str) -> Option<usize> {
        // Packing adds a suffix to a cell's name, and on the iCE40 names a flip-flop after the lookup
        // table that feeds it.
        let cells = &self.netlist.cells;
        let cell = (0..=packed.len()).rev().find_map(|end| cells.get(packed.get(..end)?))?;
        let is_fed =
            |next: &&Cell| next.connections.get("D").is_some_and(|d| Some(d) == cell.connections.get("O"));
        let cell = cells.values().find(is_fed).unwrap_or(cell);
        let outputs = cell.port_directions.iter().filter(|(_, direction)| *direction == "output");
        outputs.filter_map(|(port, _)| cell.connections.get(port)).flatten().find_map(|bit| self.of_bit(bit))
    }
}
