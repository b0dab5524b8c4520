//! The plan: what later stages need to know of every value's size.

use std::fmt;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::analysis::{Analysis, hull};
use super::explain;
use super::flow::FlowId;
use crate::error::{Error, Result};
use crate::fixed::Range;
use crate::ir::{Design, Op, PortId, StoreId, StoreKind, ValueId};

#[derive(Default)]
pub struct Plan {
    /// Each result's range whenever its statement runs. For a write, that of the value written.
    pub values: IndexVec<ValueId, Range>,
    pub stores: IndexVec<StoreId, Range>,
    pub ports: IndexVec<PortId, Range>,
    /// For each saturation and each check.
    pub limits: FxHashMap<ValueId, Limits>,
    /// For each operation that runs and is yet to be expanded, its operands' ranges wherever it does.
    pub operands: FxHashMap<ValueId, Vec<Range>>,
    /// Whether each value helps to make its own later values.
    pub feeds_back: IndexVec<ValueId, bool>,
}

/// The exact ends that a value is kept within, and the range that it has before.
#[derive(Clone)]
pub struct Limits {
    pub range: Range,
    pub operand: Range,
}

impl Limits {
    pub fn clips_low(&self) -> bool {
        self.operand.min() < self.range.min()
    }

    pub fn clips_high(&self) -> bool {
        self.operand.max() > self.range.max()
    }

    pub fn always_clips(&self) -> bool {
        self.operand.max() < self.range.min() || self.operand.min() > self.range.max()
    }
}

impl Plan {
    pub fn of(design: &Design) -> Result<Self> {
        Self::from_analysis(design, &Analysis::of(design, false)?)
    }

    pub fn from_analysis(design: &Design, analysis: &Analysis) -> Result<Self> {
        Error::all(explain::misuses(design, analysis))?;

        let flows = &analysis.graph.of_value;
        // A write that never runs need not fit its port.
        let counts = |id: ValueId, flow: &FlowId| design.output_of(id).is_none() || analysis.may_run(*flow);
        let range_of = |id: ValueId| analysis.ranges[flows[id].filter(|flow| counts(id, flow))?].as_ref();
        let at_start = |kind: &StoreKind| match kind {
            StoreKind::Register(start) => start.clone().map(Range::point),
            StoreKind::Table(values) => Some(Range::of(values)),
            StoreKind::Dram(_) => Some(Range::ZERO),
            StoreKind::Memory | StoreKind::Queue { .. } => None,
        };
        let mut stores: IndexVec<StoreId, _> =
            design.stores.iter().map(|store| at_start(&store.kind)).collect();
        // An output argument is zero until it is written.
        let mut ports: IndexVec<PortId, _> =
            design.ports.iter().map(|port| (!port.kind.is_stream()).then_some(Range::ZERO)).collect();
        for (id, node) in design.nodes.iter_enumerated() {
            let target = match node.op {
                Op::Write(store) | Op::Enqueue(store) => &mut stores[store],
                Op::Put(port, field) if design.ports[port].is_data(field) => &mut ports[port],
                _ => continue,
            };
            *target = hull(target.as_ref(), range_of(id));
        }
        for (store, range) in design.stores.iter().zip(&mut stores) {
            if let StoreKind::Dram(port) = store.kind {
                *range =
                    design.ports[port].domain.as_ref().map(|domain| domain.range().clone()).or(range.take());
                ports[port].clone_from(range);
            }
        }
        for (range, port) in ports.iter_mut().zip(&design.ports) {
            *range = port.domain.as_ref().map(|domain| domain.range().clone()).or(range.take());
        }

        let or_zero = |range: Option<Range>| range.unwrap_or(Range::ZERO);
        let limits = |id: ValueId| {
            design.nodes[id].op.bounds()?;
            let unreached = Limits { range: Range::ZERO, operand: Range::ZERO };
            Some((id, analysis.limits.get(&flows[id]?).cloned().unwrap_or(unreached)))
        };
        let units = design.nodes.indices().filter(|&id| design.nodes[id].op.is_unit());
        Ok(Self {
            operands: units.filter_map(|id| Some((id, analysis.operands(flows[id]?)?))).collect(),
            values: design.nodes.indices().map(|id| or_zero(range_of(id).cloned())).collect(),
            stores: stores.into_iter().map(or_zero).collect(),
            ports: ports.into_iter().map(or_zero).collect(),
            limits: design.nodes.indices().filter_map(limits).collect(),
            feeds_back: flows
                .iter()
                .map(|flow| flow.is_some_and(|it| analysis.in_cycles.contains(&it)))
                .collect(),
        })
    }

    /// Checks that the plan is this design's, and that each store and port holds what is written to it.
    pub fn verify(&self, design: &Design) -> Result<()> {
        let sizes = (design.nodes.len(), design.stores.len(), design.ports.len());
        if (self.values.len(), self.stores.len(), self.ports.len()) != sizes {
            return Err(Error::internal("the plan is for another design"));
        }
        for (id, node) in design.nodes.iter_enumerated() {
            let target = match node.op {
                Op::Write(store) | Op::Enqueue(store) => &self.stores[store],
                Op::Put(port, field) if design.ports[port].is_data(field) => &self.ports[port],
                _ => continue,
            };
            if self.values[id] != Range::ZERO && !target.covers(&self.values[id]) {
                return Err(Error::internal(format!("the plan leaves no room for {id}")).at(node.site));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports = self.ports.iter_enumerated().map(|(id, range)| (id.to_string(), range));
        let stores = self.stores.iter_enumerated().map(|(id, range)| (id.to_string(), range));
        let values = self.values.iter_enumerated().map(|(id, range)| (id.to_string(), range));
        let varying = values.filter(|(_, range)| range.constant().is_none());
        ports
            .chain(stores)
            .chain(varying)
            .try_for_each(|(id, range)| writeln!(f, "{id}: {range} {}", range.format()))
    }
}
