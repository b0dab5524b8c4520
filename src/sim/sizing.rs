//! Finds the depth of each FIFO that the user gave none, by a trial run.
//!
//! Whenever the design deadlocks, the shallowest such FIFO that is full grows (Parks, 1995).
//! Arguments take their greatest values, and other inputs are random.

use index_vec::IndexVec;

use super::Pause;
use super::feed::Feed;
use super::reference::Reference;
use super::trap::{Trap, TrapKind};
use crate::error::{Error, Result};
use crate::fixed::Fixed;
use crate::ir::{Design, Op, PortId, PortKind, StoreId, StoreKind};
use crate::precision::Plan;

/// The fewest and the most iterations of a trial.
const TRIAL: (u64, u64) = (1 << 13, 1 << 22);

/// `steps_per_run` is about how many iterations one run of the outermost block takes.
pub fn size_queues(design: &mut Design, plan: &Plan, steps_per_run: u64) -> Result<()> {
    if design.stores.iter().any(|store| is_unsized(&store.kind)) {
        let depths = trial(design, plan, steps_per_run)?;
        for (store, found) in design.stores.iter_mut().zip(depths) {
            if let StoreKind::Queue { depth, .. } = &mut store.kind {
                *depth = found;
            }
        }
    }
    Ok(())
}

fn is_unsized(kind: &StoreKind) -> bool {
    matches!(kind, StoreKind::Queue { is_sized: false, .. })
}

fn trial(design: &Design, plan: &Plan, steps_per_run: u64) -> Result<Vec<usize>> {
    let mut feeds: IndexVec<PortId, _> =
        design.ports.iter().zip(1..).map(|(port, seed)| Feed::random(port, seed, None)).collect();
    let given =
        design.ports.iter_enumerated().zip(&mut feeds).map(|((id, port), feed)| match (port.kind, feed) {
            (PortKind::ArgIn, _) => Ok(vec![plan.ports[id].max().clone()]),
            (_, Some(feed)) => feed.at_start(),
            (_, None) => Ok(Vec::new()),
        });
    let mut model = Reference::new(design, plan, &given.collect::<Result<IndexVec<_, Vec<Fixed>>>>()?);
    let mut grown: Option<(StoreId, u64)> = None;
    let is_endless = design.tree.is_endless();
    // A streaming design has settled when it has run for several times as long as anything grew.
    let settled_at = |grown: Option<(StoreId, u64)>| {
        grown.map_or(0, |it| it.1).max(steps_per_run).saturating_mul(4).max(TRIAL.0)
    };
    while model.iterations < if is_endless { settled_at(grown).min(TRIAL.1) } else { TRIAL.1 } {
        match model.run() {
            Ok(Pause::Rests) => {}
            Ok(Pause::Needs(port)) => {
                feeds[port].iter_mut().try_for_each(|feed| feed.fill(&mut model.state.inputs[port]))?
            }
            Ok(Pause::Ended) | Err(Trap { kind: TrapKind::Runaway, .. }) => break,
            Err(Trap { kind: TrapKind::Deadlock, .. }) => {
                let full = model.standing().filter_map(|id| {
                    if let Op::Enqueue(store) = design.nodes[id].op { Some(store) } else { None }
                });
                let shallowest = full
                    .filter(|&store| is_unsized(&design.stores[store].kind))
                    .min_by_key(|&store| model.state.stores[store].depth);
                let Some(store) = shallowest else { break };
                model.state.stores[store].depth += 1 + model.state.stores[store].depth / 8;
                grown = Some((store, model.iterations));
            }
            // Random data may break what the design assumes of its inputs.
            Err(_) => {
                let Some(id) = model.standing().next() else { break };
                model.skip(id, plan.values[id].min().clone());
            }
        }
        model.state.outputs.iter_mut().for_each(|sent| sent.clear());
        model.state.printed.clear();
    }
    if let Some((store, _)) = grown.filter(|&(_, at)| model.iterations >= TRIAL.1 && at > TRIAL.1 / 2) {
        let store = &design.stores[store];
        return Err(Error::new(format!("`{}` is still filling after {} iterations", store.name, TRIAL.1))
            .at(store.site)
            .help("check that its pushes and pops balance, or give it a `.depth(n)`"));
    }
    Ok(model.state.stores.iter().map(|store| store.depth).collect())
}
