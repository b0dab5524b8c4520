//! Takes a design's outline, and gives a labelled graph that is small enough to draw.
//!
//! A graph that is too large merges the like operations of each source line, and at last keeps only its end.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::layout::ranks;
use super::outline::{Outline, Thing};
use crate::error::Site;
use crate::fixed::{Format, Range};
use crate::ir::{Design, Node, Op, StoreKind};
use crate::precision::Plan;
use crate::report::page::widgets::short_fixed;

const MOST_VERTICES: usize = 60;

/// What a vertex is drawn as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Port,
    Store,
    /// An operation that loses bits.
    Lossy,
    Exact,
}

/// A port, a store or an operation, or several that are alike.
#[derive(Clone)]
pub struct Vertex {
    pub label: String,
    /// The word for it among others of its kind.
    kind: String,
    pub class: Class,
    pub site: Site,
    pub count: usize,
    pub range: Range,
    /// The narrowest format and the widest.
    pub formats: [Format; 2],
}

#[derive(Default)]
pub struct Graph {
    pub vertices: Vec<Vertex>,
    pub edges: BTreeSet<(usize, usize)>,
}

impl Graph {
    pub fn of(outline: &Outline, design: &Design, plan: &Plan) -> Self {
        let places: FxHashMap<Thing, usize> = outline.things.iter().copied().zip(0..).collect();
        Self {
            vertices: outline.things.iter().map(|&thing| Vertex::of(design, plan, thing)).collect(),
            edges: outline.flows.iter().map(|(from, to)| (places[from], places[to])).collect(),
        }
    }

    /// The graph with as little merged as makes it small enough, which it may still not be.
    pub fn condensed(self) -> Self {
        if self.vertices.len() <= MOST_VERTICES {
            return self;
        }
        let ranks = ranks(self.vertices.len(), &self.edges);
        let merged = |by_depth: bool, by_name: bool| {
            self.merged(|place, it| {
                let is_named = by_name && matches!(it.class, Class::Port | Class::Store);
                (it.site, &it.kind, is_named.then_some(&it.label), by_depth.then_some(ranks[place]))
            })
        };
        let mut finer = [true, false].into_iter().map(|by_depth| merged(by_depth, true));
        finer.find(|graph| graph.vertices.len() <= MOST_VERTICES).unwrap_or_else(|| merged(false, false))
    }

    /// As many of the last vertices as can be drawn.
    pub fn end(mut self) -> Self {
        let dropped = self.vertices.len().saturating_sub(MOST_VERTICES);
        let kept = |&(from, to): &(usize, usize)| from.checked_sub(dropped).zip(to.checked_sub(dropped));
        Self {
            vertices: self.vertices.split_off(dropped),
            edges: self.edges.iter().filter_map(kept).collect(),
        }
    }

    fn merged<'a, K: Eq + Hash>(&'a self, key: impl Fn(usize, &'a Vertex) -> K) -> Self {
        let (mut vertices, mut groups) = (Vec::<Vertex>::new(), FxHashMap::default());
        let places = self.vertices.iter().enumerate().map(|(place, vertex)| {
            let group = *groups.entry(key(place, vertex)).or_insert(vertices.len());
            match vertices.get_mut(group) {
                Some(others) => others.absorb(vertex),
                None => vertices.push(vertex.clone()),
            }
            group
        });
        let places: Vec<usize> = places.collect();
        let edges = self.edges.iter().map(|&(from, to)| (places[from], places[to]));
        Self { vertices, edges: edges.filter(|(from, to)| from != to).collect() }
    }
}

impl Vertex {
    fn of(design: &Design, plan: &Plan, thing: Thing) -> Self {
        let new = |label: String, kind: &str, class, site, range: &Range| {
            let (kind, formats) = (kind.into(), [range.format(); 2]);
            Self { label, kind, class, site, count: 1, range: range.clone(), formats }
        };
        match thing {
            Thing::Port(id) => {
                let port = &design.ports[id];
                let kind = if port.kind.is_input() { "input" } else { "output" };
                new(port.name.clone(), kind, Class::Port, port.site, &plan.ports[id])
            }
            Thing::Store(id) => {
                let store = &design.stores[id];
                let class = if let StoreKind::Dram(_) = store.kind { Class::Port } else { Class::Store };
                new(store.name.clone(), "store", class, store.site, &plan.stores[id])
            }
            Thing::Adders(id) => new(
                "adder graph".into(),
                "adder graph",
                Class::Lossy,
                design.nodes[id].site,
                &plan.values[id],
            ),
            Thing::Value(id) | Thing::Sum(id, _) => {
                let node = &design.nodes[id];
                let (kind, detail) = match thing {
                    Thing::Sum(_, terms) => ("sum".into(), format!("of {terms}")),
                    _ => words(design, node),
                };
                let is_lossy =
                    matches!(node.op, Op::Round(..) | Op::Function(..) | Op::Saturate(_) | Op::Wrap { .. });
                let name = design.names.get(&id).map(|name| format!("{name} = ")).unwrap_or_default();
                let label = format!("{name}{kind} {detail}").trim_end().into();
                new(
                    label,
                    &kind,
                    if is_lossy { Class::Lossy } else { Class::Exact },
                    node.site,
                    &plan.values[id],
                )
            }
        }
    }

    fn absorb(&mut self, other: &Vertex) {
        if self.label != other.label {
            self.label.clone_from(&self.kind);
        }
        let ([narrowest, widest], format) = (self.formats, other.range.format());
        let bits = |format: &Format| format.bits;
        self.formats =
            [std::cmp::min_by_key(narrowest, format, bits), std::cmp::max_by_key(widest, format, bits)];
        self.range = self.range.hull(&other.range);
        self.count += 1;
    }
}

/// An operation's kind, and what sets it apart from others of that kind.
fn words(design: &Design, node: &Node) -> (String, String) {
    let constants = node.args.iter().filter_map(|&arg| match &design.nodes[arg].op {
        Op::Const(value) => Some(short_fixed(value)),
        _ => None,
    });
    let detail = match &node.op {
        Op::Round(_, mode) => format!("{mode:?}").to_lowercase(),
        Op::Shift(0) => return ("copy".into(), String::new()),
        Op::Shift(amount) => amount.to_string(),
        Op::Delay(steps) => steps.to_string(),
        Op::Call(foreign) => foreign.module.clone(),
        _ => constants.collect::<Vec<_>>().join(", "),
    };
    let kind = match &node.op {
        Op::Function(function, ..) => function.to_string(),
        op => op.to_string().chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    (kind, detail)
}
