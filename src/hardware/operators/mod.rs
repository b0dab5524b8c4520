//! Fits a kernel's arithmetic to the device and the clock. Nothing here changes a bit that is used.
//!
//! Cells lose the high bits that nothing reads, products become DSP blocks or adders, and what is
//! too wide for one cycle is cut into pieces that the scheduler can put in different stages.

mod demand;
mod pieces;
mod products;

use index_vec::IndexVec;

use self::pieces::Cutter;
use self::products::Multipliers;
use super::kernel::{Action, Kernel};
use crate::ir::Args;
use crate::lower::{Arith, Graph, Id, Kind, Program, Word};
use crate::target::Fabric;

pub fn fit(kernels: &mut [Kernel], program: &mut Program, fabric: Fabric) {
    let mut multipliers = Multipliers::new(fabric.device);
    let private = pieces::private_registers(kernels);
    for (number, kernel) in kernels.iter_mut().enumerate() {
        if kernel.cells.iter().any(|&id| kernel.graph[id].arith() == Some(&Arith::Mul)) {
            let types = demand::types(kernel, program);
            rebuild(kernel, &types, |graph, _, kind, args, ty| {
                matches!(kind, Kind::Arith(Arith::Mul))
                    .then(|| multipliers.product(graph, [args[0], args[1]], ty))
            });
        }
        let types = demand::types(kernel, program);
        let cutter =
            Cutter::new(kernel, &types, program, fabric, |register| private[&register] == Some(number));
        rebuild(kernel, &types, |graph, id, kind, args, ty| {
            rewired(graph, kind, args, ty).or_else(|| cutter.cut(graph, id, kind, args, ty))
        });
    }
}

/// A cell as plainer wiring, if it joins bits that do not overlap or picks some that were joined.
fn rewired(graph: &mut Graph<Action>, kind: &Kind<Action>, args: &[Id], ty: Word) -> Option<Id> {
    match *kind {
        Kind::Arith(Arith::Add | Arith::Or) => graph.joined([args[0], args[1]], ty),
        Kind::Arith(Arith::Shift(places @ ..=0)) if graph[args[0]].is_wiring() => {
            let (low, width) = (places.unsigned_abs(), graph[args[0]].ty.bits);
            let field = (low + ty.bits <= width).then(|| graph.field(args[0], low, ty.bits))?;
            Some(graph.resize(field, ty))
        }
        _ => None,
    }
}

/// Copies the kernel's cells with new types, except for those that `replace` builds in another way.
fn rebuild(
    kernel: &mut Kernel,
    types: &IndexVec<Id, Option<Word>>,
    mut replace: impl FnMut(&mut Graph<Action>, Id, &Kind<Action>, &[Id], Word) -> Option<Id>,
) {
    let mut graph = Graph::default();
    let mut copies: IndexVec<Id, Id> = vec![Id::FALSE; kernel.graph.cells.len()].into();
    for (id, ty) in kernel.cells.iter().filter_map(|&id| Some((id, types[id]?))) {
        let cell = &kernel.graph[id];
        let args: Args = cell.args.iter().map(|&arg| copies[arg]).collect();
        graph.origin = cell.origin;
        copies[id] = replace(&mut graph, id, &cell.kind, &args, ty).unwrap_or_else(|| match &cell.kind {
            Kind::Arith(op) => graph.arith(op.clone(), &args, ty),
            Kind::Effect(action) => graph.effect(action.clone(), &args, ty),
        });
    }
    kernel.cells = Kernel::needed(&graph, |_| false);
    kernel.graph = graph;
}
