//! Writes a design's sums of products as adder graphs, so that bits can be dropped inside them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::choices::{Adder, Adders, Choices, Constants, Place};
use crate::ideal::Ideal;
use crate::ir::{Op, ValueId};
use crate::lower::adder_graphs;
use crate::precision::Plan;
use crate::target::Dsp;

/// The constants of `choices`, with a graph for each set of sums that has products, in each of the ways
/// that may turn out smallest.
pub fn around(ideal: &Ideal, choices: &Choices) -> Option<Vec<Choices>> {
    let (source, constants) = (&*ideal.design, Constants::of(&ideal.design));
    let is_constant = |place: Place| constants.at(source, place).is_some();
    let is_linear = |id: ValueId| match source.nodes[id].op {
        Op::Add | Op::Sub => true,
        Op::Mul => (0..2).any(|n| is_constant(Place::Operand(id, n))),
        _ => is_constant(Place::Reciprocal(id)),
    };
    let mut whole_sums = choices.clone();
    whole_sums
        .trims
        .retain(|&place, _| is_constant(place) || !matches!(place, Place::Operand(id, _) if is_linear(id)));
    whole_sums.trims.values_mut().for_each(|trim| trim.offset = Default::default());
    let trimmed = whole_sums.apply(source).ok()?;
    let sources: FxHashMap<ValueId, ValueId> =
        trimmed.images.iter_enumerated().filter_map(|(id, image)| Some(((*image)?, id))).collect();

    let mut options = ideal.options;
    options.device.dsp = Dsp::None;
    let in_source = |mut graph: Adders| {
        for node in &mut graph.nodes {
            if let Adder::Input(id) = node {
                *id = *sources.get(id)?;
            }
        }
        graph.results = graph
            .results
            .iter()
            .map(|(root, tap)| Some((*sources.get(root)?, *tap)))
            .collect::<Option<_>>()?;
        graph
            .results
            .iter()
            .all(|&result| graph.shortfall(result, source, choices, &constants).is_some())
            .then_some(graph)
    };
    let plan = Plan::of(&trimmed.design).ok()?;
    whole_sums.trims.retain(|&place, _| is_constant(place));
    let has_delays = source.nodes.iter().any(|node| matches!(node.op, Op::Delay(_)));
    let way = |&transposes: &bool| {
        let graphs = adder_graphs(&trimmed.design, &plan, options.fabric(), transposes);
        Choices { adders: graphs.into_iter().filter_map(in_source).collect(), ..whole_sums.clone() }
    };
    let mut ways: Vec<Choices> = [false, true][..=usize::from(has_delays)].par_iter().map(way).collect();
    ways.dedup();
    ways.retain(|way| !way.adders.is_empty());
    Some(ways)
}
