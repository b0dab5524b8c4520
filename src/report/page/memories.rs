//! The page's section on memories: the design's own, and the queues and delay lines that it needs.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::widgets::{code, counted, table, text};
use crate::hardware::{Netlist, RamId};
use crate::synth::Estimate;

pub fn section(netlist: &Netlist, estimate: &Estimate) -> Markup {
    // Each read port of a bank is a copy of it.
    let mut copies = BTreeMap::<RamId, u64>::new();
    for (cell, _) in netlist.graph.cells.iter().zip(netlist.live()).filter(|(_, is_live)| *is_live) {
        cell.effect()
            .and_then(|part| part.ram())
            .into_iter()
            .for_each(|ram| *copies.entry(ram).or_default() += 1);
    }
    let mut rows = Vec::new();
    while let Some((&first, _)) = copies.first_key_value() {
        let ram = &netlist.rams[first];
        let banked = netlist.banked.iter().find(|memory| memory.banks.contains(&first));
        let rest = copies.split_off(&banked.map_or(first + 1, |memory| memory.banks.end));
        let banks = std::mem::replace(&mut copies, rest);
        let bits = banks.values().sum::<u64>() * ram.words as u64 * u64::from(ram.ty.bits);
        let blocks: u64 = banks.keys().filter_map(|bank| estimate.brams_of.get(bank)).sum();
        let kind = match (banked, &ram.contents) {
            (None, _) => "queue",
            (_, Some(_)) => "table",
            (_, None) => "RAM",
        };
        let shape = banked.map_or(vec![ram.words], |memory| memory.shape.clone());
        let row = [
            code(banked.map_or(&ram.name, |memory| &memory.name)),
            text(kind),
            text(shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ")),
            text(ram.ty.bits),
            text(banked.map_or(1, |memory| memory.buffers)),
            text(banks.len()),
            text(banks.values().max().unwrap_or(&1)),
            text(bits),
            text(if blocks == 0 { "logic".into() } else { counted(blocks as usize, "block RAM") }),
        ];
        rows.push((bits, row));
    }
    rows.sort_by_key(|(bits, _)| std::cmp::Reverse(*bits));
    let header = ["Memory", "Kind", "Words", "Width", "Buffers", "Banks", "Copies", "Bits", "Made of"];
    html! {
        @if rows.is_empty() {
            p { "This design has no memories." }
        } @else {
            p { "Buffers let stages overlap, banks serve several words in a cycle, and each further read port is a copy." }
            (table(header, rows.into_iter().map(|(_, row)| row)))
        }
    }
}
