//! Keeps any one register from having too many loads for the clock.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::netlist::{Netlist, Part};
use crate::lower::{Arith, Id, Kind};

/// Fewer loads than this are not worth a copy.
const FEWEST: u32 = 64;
/// This many carry chains may start from one flip-flop.
const MOST_CHAINS: usize = 8;

pub fn replicate(netlist: &mut Netlist) {
    if netlist.fabric.is_hurried() {
        separate_low_bits(netlist);
        copy_controls(netlist);
    }
}

/// All odd multiples of a value have its lowest bit, and synthesis would make one flip-flop of those
/// that hold it. That bit has the longest way to go, along each carry chain.
fn separate_low_bits(netlist: &mut Netlist) {
    let graph = &netlist.graph;
    // For each cell, the one whose lowest bit it has, and how many registers lie between.
    let mut sources: IndexVec<Id, (Id, u32)> = IndexVec::new();
    let mut alike: BTreeMap<(Id, u32), Vec<Id>> = BTreeMap::new();
    for (id, cell) in graph.cells.iter_enumerated() {
        let source = match cell.kind {
            Kind::Arith(Arith::Add | Arith::Sub) if graph.passing_bits(id) > 0 => {
                cell.args.iter().find(|&&arg| graph.low_zeros(arg) == 0).map(|&arg| sources[arg])
            }
            Kind::Effect(Part::Register(None)) => {
                sources.get(cell.args[0]).map(|&(source, delay)| (source, delay + 1))
            }
            _ => None,
        };
        if let (Some(source), Some(_)) = (source, cell.effect()) {
            alike.entry(source).or_default().push(id);
        }
        sources.push(source.unwrap_or((id, 0)));
    }
    let is_crowded = |((source, _), registers): &((Id, u32), Vec<Id>)| {
        graph[*source].constant().is_none() && registers.len() > MOST_CHAINS
    };
    netlist.distinct.extend(alike.into_iter().filter(is_crowded).flat_map(|(_, registers)| registers));
}

/// Gives a register that enables, resets, chooses or addresses many bits copies, which share them.
fn copy_controls(netlist: &mut Netlist) {
    let fabric = netlist.fabric;
    let fits = |loads: &u32| fabric.device.timing().spread(*loads) <= fabric.budget / 6;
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
