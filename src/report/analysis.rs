//! Each value's range and format, and the size of the hardware.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::table;
use crate::accel::Accel;
use crate::accuracy::figure;
use crate::error::Result;
use crate::fixed::{Fixed, Format, Function, Range};
use crate::ir::{Op, Set, ValueId};
use crate::sim::{Activity, Samples};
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

/// Each value's range and error, without the hardware's figures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// The output ports.
    pub outputs: Vec<Signal>,
    /// The input ports, the registers and memories, and the result of each operation.
    pub signals: Vec<Signal>,
}

/// One value's range, format and error.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Signal {
    /// The user's name for it, or else its operation and number, as in `add#12`.
    pub name: String,
    /// No value is less.
    pub min: Fixed,
    /// No value is greater.
    pub max: Fixed,
    /// A proven bound on the difference from the design with no rounding, if there is one.
    pub error_bound: Option<f64>,
    /// The largest such difference that a search really reached.
    pub error_found: Option<f64>,
    /// The fewest bits that hold it.
    pub format: Format,
    /// The line that makes it.
    pub source: String,
    /// Whether its range and its bound rest on a range that is checked at run time, and not proven.
    pub assumed: bool,
    /// For an output with no bound, the cause and its line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_unbounded: Option<String>,
    /// For an output, the roundings that make up its bound, the largest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<Share>,
    /// How often it lay in each of some equal parts of its range, on the samples. Empty if it was not seen.
    #[serde(skip)]
    pub histogram: Vec<u32>,
    #[serde(skip)]
    pub(crate) is_named: bool,
}

/// One rounding's part in an output's error, where that is worst.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// What is rounded.
    pub name: String,
    /// Its line.
    pub source: String,
    /// From 0 to 1.
    pub share: f64,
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

    /// Every range, format and error, and the size of the hardware.
    pub fn analyze(&self) -> Result<Analysis> {
        self.analyze_on(&Samples::default())
    }

    /// The same, with these samples for the histograms and in the search for errors.
    pub fn analyze_on(&self, samples: &Samples) -> Result<Analysis> {
        let (design, options) = (&self.design, self.options_on_device());
        let (circuit, signals) = rayon::join(|| self.circuit(options), || self.accuracy(samples));
        let (circuit, Accuracy { outputs, signals }) = (circuit?, signals?);
        let netlist = &circuit.netlist;
        let (graph, live) = (&netlist.graph, netlist.live());
        let cells = || graph.cells.iter().zip(&live).filter_map(|(cell, &live)| live.then_some(cell));
        let is_product = self.products()?;
        // A product that is cut short is a unit, whose cells come from other operations.
        let units = design.nodes.indices().filter(|&id| !matches!(design.nodes[id].op, Op::Mul));
        let products: BTreeSet<ValueId> =
            cells().filter_map(|cell| cell.origin).chain(units).filter(|&id| is_product[id]).collect();
        // Each read port of a memory is a copy of it.
        let copies = cells().filter_map(|cell| cell.effect()?.ram()).map(|ram| &netlist.rams[ram]);
        Ok(Analysis {
            outputs,
            signals,
            multipliers: products.len(),
            memory_bits: copies.map(|ram| ram.words as u64 * u64::from(ram.ty.bits)).sum(),
            estimate: estimate(netlist),
            loops: netlist.controllers.iter().map(Activity::of).collect(),
        })
    }

    /// Which values are products of two that vary.
    pub(super) fn products(&self) -> Result<Set> {
        let (trimmed, varies) =
            (self.trimmed()?.design, |&arg: &ValueId| self.plan.values[arg].constant().is_none());
        let is_product = |id: ValueId| {
            let (node, written) = (&self.design.nodes[id], trimmed.nodes.get(id).map(|node| &node.op));
            (matches!(node.op, Op::Mul) && node.args.iter().all(varies))
                || matches!(written, Some(Op::Function(Function::Product | Function::Square, ..)))
        };
        Ok(self.design.nodes.indices().map(is_product).collect())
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
                it.max.to_string() + if it.assumed { " (assumed)" } else { "" },
                it.error_bound.map_or("none".into(), figure),
                it.error_found.map(figure).unwrap_or_default(),
                it.source.clone(),
            ]
        };
        let signals = self.signals.iter().filter(|signal| signal.is_named || shows_all);
        writeln!(
            f,
            "{}",
            table(
                ["signal", "format", "min", "max", "error bound", "found", "source"],
                signals.chain(&self.outputs).map(row)
            )
        )?;
        for output in &self.outputs {
            output
                .why_unbounded
                .iter()
                .try_for_each(|why| writeln!(f, "`{}` has no error bound: {why}\n", output.name))?;
        }
        if !self.loops.is_empty() {
            let row =
                |it: &Activity| [it.name.clone(), it.ii.to_string(), it.limit.clone().unwrap_or_default()];
            writeln!(f, "{}", table(["loop", "interval", "limited by"], self.loops.iter().map(row)))?;
        }
        writeln!(f, "{} multipliers, {} bits of memory", self.multipliers, self.memory_bits)?;
        writeln!(f, "{}", self.estimate)
    }
}
