//! Checks that a design can run with no handshakes.

use std::collections::BTreeMap;

use super::kernel::Action;
use super::schedule::Pipeline;
use crate::error::{Error, Result};
use crate::ir::Design;
use crate::lower::{End, Id, Program};

/// It must be one pipeline that takes and gives one transfer of each stream in every cycle.
pub fn check(design: &Design, program: &Program, pipelines: &[Pipeline]) -> Result<()> {
    let refusal = |why: String| {
        Error::new(format!("`{}` cannot have a fixed interface, because {why}", design.name))
            .help("use the default interface of streams, which can wait")
    };
    if !design.tree.is_endless() {
        return Err(refusal("it runs from a start to a done, and not on a stream".into()));
    } else if let Some(port) = design.ports.iter().find(|port| port.lanes.is_some()) {
        return Err(refusal(format!("`{}` carries frames", port.name)).at(port.site));
    }
    let inner = pipelines.iter().find_map(|pipeline| pipeline.kernel.path.get(1));
    let ([Pipeline { kernel, interval, limit, .. }], None) = (pipelines, inner) else {
        let error = refusal("it has an inner loop, or parts that run on their own".into());
        return Err(inner
            .map(|&it| program.tree.loops[it].site)
            .filter(|site| site.line > 0)
            .into_iter()
            .fold(error, Error::at));
    };
    let at = |error: Error, id: Id| {
        kernel.graph[id].origin.map(|it| design.nodes[it].site).into_iter().fold(error, Error::at)
    };
    let mut transfers = BTreeMap::new();
    for (id, action) in kernel.actions() {
        let (Action::Pop(channel, _) | Action::Push(channel, _)) = *action else { continue };
        let name = &program.channels[channel].name;
        match program.channels[channel].end {
            End::Queue { .. } => return Err(at(refusal(format!("`{name}` is a FIFO")), id)),
            End::Port(port, kind) if kind.is_stream() => {
                if transfers.insert(port, id).is_some() || kernel.graph[id].args[0] != Id::TRUE {
                    return Err(at(refusal(format!("`{name}` does not move exactly once in each run")), id));
                }
            }
            End::Port(..) => {}
        }
    }
    let mut ports = design.ports.iter_enumerated();
    if let Some((_, port)) = ports.find(|(id, port)| port.kind.is_stream() && !transfers.contains_key(id)) {
        return Err(refusal(format!("`{}` never moves", port.name)).at(port.site));
    }
    match limit.filter(|_| *interval > 1) {
        Some((_, id)) => Err(at(refusal(format!("its feedback takes {interval} cycles at this clock")), id)
            .help("lower the clock, or use the default interface of streams")),
        None => Ok(()),
    }
}
