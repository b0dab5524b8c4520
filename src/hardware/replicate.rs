//! Gives a control register with too many loads for the clock several copies, which share them.

use std::collections::BTreeMap;

use super::netlist::{Netlist, Part};
use crate::lower::{Arith, Id, Kind};

/// Fewer loads than this are not worth a copy.
const FEWEST: u32 = 64;

pub fn replicate(netlist: &mut Netlist) {
    let fabric = netlist.fabric;
    if !fabric.is_hurried() {
        return;
    }
    let fits = |loads: &u32| fabric.device.timing().spread(*loads) <= fabric.budget / 4;
    let most = (0..16).map(|power| FEWEST << power).take_while(fits).last().unwrap_or(FEWEST);
    let live = netlist.live();
    let mut uses: BTreeMap<Id, Vec<(Id, usize, u32)>> = BTreeMap::new();
    for (id, cell) in netlist.graph.cells.iter_enumerated().filter(|&(id, _)| live[id]) {
        let controls = match cell.kind {
            Kind::Arith(Arith::Mux) | Kind::Effect(Part::Read(_)) => 0..1,
            Kind::Effect(Part::Register(_)) => 1..cell.args.len(),
            _ => continue,
        };
        for place in controls
            .filter(|&place| matches!(netlist.graph[cell.args[place]].effect(), Some(Part::Register(_))))
        {
            uses.entry(cell.args[place]).or_default().push((id, place, cell.ty.bits));
        }
    }
    for (register, uses) in uses {
        let (mut copy, mut loads) = (register, 0);
        // The register itself keeps its other loads, which may be logic that is in more of a hurry.
        let is_shared = uses.iter().map(|(_, _, bits)| bits).sum::<u32>() > most;
        for (user, place, bits) in uses.into_iter().filter(|_| is_shared) {
            if copy == register || loads + bits > most {
                (copy, loads) = (netlist.copy_register(register), 0);
            }
            netlist.graph.cells[user].args[place] = copy;
            loads += bits;
        }
    }
}
