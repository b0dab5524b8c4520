//! Each value's range and format, and the size of the hardware.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::table;
use crate::accel::Accel;
use crate::error::{Result, Site};
use crate::fixed::{Fixed, Format, Range};
use crate::ir::{Op, Port, StoreKind, ValueId};
use crate::sim::Activity;
use crate::synth::{Estimate, estimate};

/// What was inferred for a design.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// The output ports.
    pub outputs: Vec<Signal>,
    /// The input ports, the registers and memories, and the result of each operation.
    pub signals: Vec<Signal>,
    /// The multipliers whose operands both vary.
    pub multipliers: usize,
    /// The bits in SRAMs, tables, long delays and queues.
    pub memory_bits: u64,
    /// The area that synthesis is expected to find.
    pub estimate: Estimate,
    /// Each loop's initiation interval, and what limits it. Nothing has run, so the counts are 0.
    #[serde(skip)]
    pub loops: Vec<Activity>,
}

/// One value's range and format.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Signal {
    /// The user's name for it, or else its operation and number, as in `add#12`.
    pub name: String,
    /// No value is less.
    pub min: Fixed,
    /// No value is greater.
    pub max: Fixed,
    /// A proven bound on the rounding error. None is computed.
    pub error_bound: Option<Fixed>,
    /// The largest rounding error found. None is searched for.
    pub error_found: Option<Fixed>,
    /// The fewest bits that hold it.
    pub format: Format,
    /// The line that makes it.
    pub source: String,
    #[serde(skip)]
    is_named: bool,
}

impl Signal {
    fn new(name: &str, range: &Range, site: Site) -> Self {
        let (name, min, max) = (name.into(), range.min().clone(), range.max().clone());
        Self {
            name,
            min,
            max,
            error_bound: None,
            error_found: None,
            format: range.format(),
            source: site.to_string(),
            is_named: true,
        }
    }
}

impl Accel {
    /// The range and the format of a port, a register, a memory or a named value.
    pub fn range_of(&self, name: &str) -> Option<&Range> {
        let Self { design, plan, .. } = self;
        let port = design.ports.position(|port| port.name == name).map(|id| &plan.ports[id]);
        let store = || design.stores.position(|store| store.name == name).map(|id| &plan.stores[id]);
        let value = || {
            design
                .names
                .iter()
                .filter(|(_, it)| *it == name)
                .map(|(&id, _)| id)
                .min()
                .map(|id| &plan.values[id])
        };
        port.or_else(store).or_else(value)
    }

    /// Every range and format, and the size of the hardware.
    pub fn analyze(&self) -> Result<Analysis> {
        let (Self { design, plan, .. }, options) = (self, self.options_on_device());
        let netlist = self.netlist(options)?;
        let ports = |is_input: bool| {
            let ports = design
                .ports
                .iter()
                .zip(&plan.ports)
                .filter(move |(port, _)| port.kind.is_output() != is_input);
            ports.map(|(Port { name, site, .. }, range)| Signal::new(name, range, *site))
        };
        let stores = design
            .stores
            .iter()
            .zip(&plan.stores)
            .filter(|(store, _)| !matches!(store.kind, StoreKind::Dram(_)))
            .map(|(store, range)| Signal::new(&store.name, range, store.site));
        let values = design.nodes.iter_enumerated().filter_map(|(id, node)| match design.names.get(&id) {
            Some(name) => Some(Signal::new(name, &plan.values[id], node.site)),
            None if node.op.is_global() || !node.op.has_result() || matches!(node.op, Op::Take(..)) => None,
            None => {
                let kind: String =
                    node.op.to_string().chars().take_while(char::is_ascii_alphabetic).collect();
                Some(Signal {
                    is_named: false,
                    ..Signal::new(&format!("{kind}#{}", id.index()), &plan.values[id], node.site)
                })
            }
        });

        let (graph, live) = (&netlist.graph, netlist.live());
        let cells = || graph.cells.iter().zip(&live).filter_map(|(cell, &live)| live.then_some(cell));
        let is_product = |&id: &ValueId| {
            let varies = |&arg: &ValueId| plan.values[arg].constant().is_none();
            matches!(design.nodes[id].op, Op::Mul) && design.nodes[id].args.iter().all(varies)
        };
        let products: BTreeSet<ValueId> = cells().filter_map(|cell| cell.origin).filter(is_product).collect();
        // Each read port of a memory is a copy of it.
        let copies = cells().filter_map(|cell| cell.effect()?.ram()).map(|ram| &netlist.rams[ram]);
        Ok(Analysis {
            outputs: ports(false).collect(),
            signals: ports(true).chain(stores).chain(values).collect(),
            multipliers: products.len(),
            memory_bits: copies.map(|ram| ram.words as u64 * u64::from(ram.ty.bits)).sum(),
            estimate: estimate(&netlist),
            loops: netlist.controllers.iter().map(Activity::of).collect(),
        })
    }
}

/// The ports, the stores and the named values; with `{:#}`, every value.
impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shows_all = f.alternate();
        let row = |it: &Signal| {
            [
                it.name.clone(),
                it.format.to_string(),
                it.min.to_string(),
                it.max.to_string(),
                it.source.clone(),
            ]
        };
        let signals = self.signals.iter().filter(|signal| signal.is_named || shows_all);
        writeln!(
            f,
            "{}",
            table(["signal", "format", "min", "max", "source"], signals.chain(&self.outputs).map(row))
        )?;
        if !self.loops.is_empty() {
            let row =
                |it: &Activity| [it.name.clone(), it.ii.to_string(), it.limit.clone().unwrap_or_default()];
            writeln!(f, "{}", table(["loop", "interval", "limited by"], self.loops.iter().map(row)))?;
        }
        writeln!(f, "{} multipliers, {} bits of memory", self.multipliers, self.memory_bits)?;
        writeln!(f, "{}", self.estimate)
    }
}
