//! The range of a value in a design that is still being written.

use super::analysis::Analysis;
use super::flow::Graph;
use crate::error::{Error, Result};
use crate::fixed::Range;
use crate::ir::{Design, Role, ValueId};

/// Keeps the ranges that no later statement can change, so that asking often stays cheap.
pub struct Probe(Analysis);

impl Default for Probe {
    fn default() -> Self {
        Self(Analysis::new(Graph::default()))
    }
}

impl Probe {
    pub fn range(&mut self, design: &Design, value: ValueId) -> Result<Range> {
        if let Some(range) = self.settled(design, value) {
            return Ok(range);
        }
        let analysis = Analysis::of(design, false)?;
        let range = analysis.graph.of_value[value].and_then(|flow| analysis.ranges[flow].clone());
        range.ok_or_else(|| {
            Error::new(format!("{} has no range yet", design.describe(value))).help(
                "round a constant or a function's result, or write a memory, before asking for its range",
            )
        })
    }

    /// The range, if the value depends on no store and on no condition around it.
    fn settled(&mut self, design: &Design, value: ValueId) -> Option<Range> {
        let analysis = &mut self.0;
        while analysis.graph.of_value.len() <= value.index() {
            let id = analysis.graph.of_value.push(None);
            let mut blocks = design.tree.outwards(design.nodes[id].block);
            if blocks.all(|block| !matches!(design.tree.blocks[block].role, Role::Arm | Role::Lane(_)))
                && let Some(flow) = analysis.graph.add_stateless(design, id, None)
            {
                analysis.make_room();
                // A failure leaves no range, and the whole analysis then explains it.
                analysis.evaluate(design, flow).ok();
            }
        }
        analysis.ranges[analysis.graph.of_value[value]?].clone()
    }
}
