//! One description of a design's pins, for the Verilog, the JSON and the test bench.

use serde::Serialize;

use super::names::{Names, identifier, module_name};
use crate::fixed::{Fixed, Format};
use crate::hardware::{Netlist, Signal};
use crate::ir::{Design, PortKind};
use crate::precision::Plan;

/// How to connect a generated module.
#[derive(Clone, Serialize)]
pub struct Interface {
    /// The design's name.
    pub name: String,
    /// The name of the top module.
    pub module: String,
    /// Whether it runs whenever data comes, rather than from `start` to `done`.
    pub free_running: bool,
    /// The cycles from an input to its output, where the design is one pipeline.
    pub latency: Option<u32>,
    /// The arguments and streams.
    pub ports: Vec<PortInfo>,
    /// Every pin but the clock, `clk`.
    pub pins: Vec<PinInfo>,
    /// The wire inside the module that tells a test bench what moves.
    #[serde(skip)]
    pub(crate) activity: String,
    #[serde(skip)]
    pub(super) names: Names,
}

/// An argument or a stream.
#[derive(Clone, Debug, Serialize)]
pub struct PortInfo {
    /// Its name in the design.
    pub name: String,
    /// How it moves its values.
    pub kind: PortKind,
    /// The layout of a value.
    pub format: Format,
    /// The least value.
    pub min: Fixed,
    /// The greatest value.
    pub max: Fixed,
}

/// A pin of the module.
#[derive(Clone, Debug, Serialize)]
pub struct PinInfo {
    /// Its name in the Verilog.
    pub name: String,
    /// `input` or `output`.
    pub direction: &'static str,
    /// Its width.
    pub bits: u32,
    /// What it is for, such as `reset`, `data` or `valid`.
    pub role: &'static str,
    /// The argument or the stream that it belongs to.
    pub port: Option<String>,
    #[serde(skip)]
    pub(crate) signal: Signal,
}

impl Interface {
    /// The design's name, made safe for a file.
    pub fn file_stem(&self) -> String {
        identifier(&self.name)
    }

    /// The pins are in the netlist's order.
    pub(crate) fn new(design: &Design, plan: &Plan, netlist: &Netlist) -> Self {
        let mut names = Names::default();
        let module = module_name(&design.name);
        // The fixed pins come first, so that no name of the user's displaces one.
        for fixed in ["clk", "rst", "start", "idle", "done", "fault", &module] {
            names.fresh(fixed);
        }
        let pins = netlist.pins.iter().map(|pin| {
            let (role, port) = match pin.signal {
                Signal::Reset => ("reset", None),
                Signal::Start => ("start", None),
                Signal::Idle => ("idle", None),
                Signal::Done => ("done", None),
                Signal::Fault => ("fault", None),
                Signal::Data(port) => ("data", Some(&design.ports[port])),
                Signal::Valid(port) => ("valid", Some(&design.ports[port])),
                Signal::Ready(port) => ("ready", Some(&design.ports[port])),
            };
            let name = match port {
                Some(port) if port.kind.is_stream() => {
                    names.fresh(&format!("{:.48}_t{role}", identifier(&port.name)))
                }
                Some(port) => names.fresh(&port.name),
                None => role.replace("reset", "rst"),
            };
            let direction = if pin.is_input { "input" } else { "output" };
            PinInfo {
                name,
                direction,
                bits: pin.ty.bits,
                role,
                port: port.map(|port| port.name.clone()),
                signal: pin.signal,
            }
        });
        let pins = pins.collect();
        let ports = design.ports.iter().zip(&plan.ports).map(|(port, range)| PortInfo {
            name: port.name.clone(),
            kind: port.kind,
            format: range.format(),
            min: range.min().clone(),
            max: range.max().clone(),
        });
        let (name, free_running, latency) = (design.name.clone(), design.tree.is_endless(), netlist.latency);
        Self {
            name,
            module,
            free_running,
            latency,
            ports: ports.collect(),
            pins,
            activity: names.fresh("activity_unused"),
            names,
        }
    }
}
