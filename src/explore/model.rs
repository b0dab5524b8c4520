//! A design's area and errors as its sites lose bits, kept up to date at the cost of what changes.
//!
//! The error of an output is taken as a weighted sum of the errors that are made, with one row of weights
//! for each case that has been found to be bad.

use std::collections::BTreeSet;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::prices::{Bits, Prices};
use super::sites::Kind;
use super::space::Space;
use crate::accuracy::{Weights, input_error};
use crate::fixed::{Fixed, Function, Interval, MAX_BITS, Real, Rounding};
use crate::ir::{Op, StoreKind, ValueId};
use crate::precision::{Gain, Rounder};

/// What a site rounds to.
pub type Setting = (i32, Rounding);

/// An operation, or after all those, a store.
#[derive(Clone, Copy, Default)]
struct State {
    bits: Bits,
    error: Interval,
    cost: f64,
}

#[derive(Clone)]
pub struct Row {
    pub output: usize,
    pub weights: Weights,
}

#[derive(Clone)]
pub struct Model<'a> {
    space: &'a Space<'a>,
    prices: Prices,
    pub settings: Vec<Setting>,
    states: Vec<State>,
    /// For each node, the rows that weigh its error.
    weights: Vec<Vec<(usize, Gain)>>,
    /// For each row, how far the error reaches below zero and above.
    pub reaches: Vec<[f64; 2]>,
    pub cost: f64,
    /// The error and the bits of each constant and input, at each step that has been tried.
    fixed: FxHashMap<(ValueId, i32), (Interval, Bits)>,
    /// What the last change replaced.
    undo: (usize, Setting, Vec<(usize, State)>),
}

/// Who reads each node, and the writes to each store.
pub struct Wiring {
    users: Vec<Vec<usize>>,
    writes: Vec<Vec<ValueId>>,
    site_of: IndexVec<ValueId, Option<usize>>,
}

impl Wiring {
    pub fn of(design: &crate::ir::Design, nodes: &[Vec<ValueId>]) -> Self {
        let count = design.nodes.len();
        let (mut users, mut writes) =
            (vec![Vec::new(); count + design.stores.len()], vec![Vec::new(); design.stores.len()]);
        for (id, node) in design.nodes.iter_enumerated() {
            node.args.iter().for_each(|arg| users[arg.index()].push(id.index()));
            match node.op {
                Op::Read(store) | Op::Dequeue(store) => users[count + store.index()].push(id.index()),
                Op::Write(store) | Op::Enqueue(store) => {
                    users[id.index()].push(count + store.index());
                    writes[store.index()].push(id);
                }
                _ => {}
            }
        }
        let mut site_of = IndexVec::from(vec![None; count]);
        nodes
            .iter()
            .enumerate()
            .for_each(|(site, nodes)| nodes.iter().for_each(|&id| site_of[id] = Some(site)));
        Self { users, writes, site_of }
    }
}

fn bits_of(value: &Fixed) -> Bits {
    let (frac, size) = (value.frac().unwrap_or(-MAX_BITS), value.abs());
    let three = &size * &Fixed::from(3);
    let digits =
        dashu_int::UBig::try_from((&size ^ &three).raw(frac)).map_or(0, |digits| digits.count_ones());
    Bits { top: value.magnitude() + 1, frac, digits: Some(digits as u32) }
}

/// The fraction bits that a rounded operation's result has before that, if it has a binary form.
pub fn exact_frac(op: &Op, a: i32, b: i32) -> Option<i32> {
    match op {
        Op::Round(..) => Some(a),
        Op::Function(Function::Product, ..) => Some(a + b),
        Op::Function(Function::Square, ..) => Some(2 * a),
        _ => None,
    }
}

impl<'a> Model<'a> {
    pub fn new(space: &'a Space<'a>, settings: Vec<Setting>, rows: &[Row]) -> Self {
        let ranges = space.plan.values.iter().chain(&space.plan.stores);
        let state = |range: &crate::fixed::Range| {
            let bits = Bits { top: range.format().top(), frac: range.frac(), digits: None };
            State { bits: range.constant().map_or(bits, bits_of), ..State::default() }
        };
        let states: Vec<State> = ranges.map(state).collect();
        let mut weights = vec![Vec::new(); states.len()];
        for (number, row) in rows.iter().enumerate() {
            row.weights.iter().for_each(|&(id, gain)| weights[id.index()].push((number, gain)));
        }
        let (prices, reaches) =
            (Prices::new(space.ideal.options.device.target.unwrap_or_default()), vec![[0.0; 2]; rows.len()]);
        let (fixed, undo) = (FxHashMap::default(), (0, (0, Rounding::Floor), Vec::new()));
        let mut model = Self { space, prices, settings, states, weights, reaches, cost: 0.0, fixed, undo };
        model.update((0..model.states.len()).collect());
        model
    }

    /// The fraction bits that a site's value has now, and the position above its highest bit.
    pub fn extent(&self, site: usize) -> (i32, i32) {
        let Bits { top, frac, .. } = self.states[self.space.nodes[site][0].index()].bits;
        (frac, top)
    }

    pub fn frac(&self, id: ValueId) -> i32 {
        self.states[id.index()].bits.frac
    }

    /// The rows that weigh a site's error, each with the weight.
    pub fn weights_of(&self, site: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let nodes = self.space.nodes[site].iter();
        nodes.flat_map(|id| &self.weights[id.index()]).map(|(row, gain)| (*row, gain.total()))
    }

    pub fn set(&mut self, site: usize, setting: Setting) {
        self.undo.2.clear();
        (self.undo.0, self.undo.1) = (site, std::mem::replace(&mut self.settings[site], setting));
        self.update(self.space.nodes[site].iter().map(|id| id.index()).collect());
    }

    /// The rows that the last change touched, some more than once.
    pub fn touched(&self) -> impl Iterator<Item = usize> + '_ {
        let changed = self.undo.2.iter().filter(|(node, before)| before.error != self.states[*node].error);
        changed.flat_map(|(node, _)| &self.weights[*node]).map(|(row, _)| *row)
    }

    /// Takes back the last change. The rows get back the reaches that they had, with no rounding.
    pub fn undo(&mut self, reaches: &[[f64; 2]], cost: f64) {
        self.settings[self.undo.0] = self.undo.1;
        while let Some((node, before)) = self.undo.2.pop() {
            if before.error != std::mem::replace(&mut self.states[node], before).error {
                self.weights[node].iter().for_each(|&(row, _)| self.reaches[row] = reaches[row]);
            }
        }
        self.cost = cost;
    }

    fn update(&mut self, mut pending: BTreeSet<usize>) {
        while let Some(node) = pending.pop_first() {
            let (before, after) = (self.states[node], self.state(node));
            self.states[node] = after;
            self.undo.2.push((node, before));
            self.cost += after.cost - before.cost;
            if before.error != after.error {
                let [down, up] = [before.error.lo - after.error.lo, after.error.hi - before.error.hi];
                for &(row, Gain { positive, negative }) in &self.weights[node] {
                    self.reaches[row][0] += positive * down + negative * up;
                    self.reaches[row][1] += positive * up + negative * down;
                }
            }
            if (before.bits.frac, before.bits.digits) != (after.bits.frac, after.bits.digits) {
                pending.extend(&self.space.wiring.users[node]);
            }
        }
    }

    fn state(&mut self, node: usize) -> State {
        let (design, Wiring { writes, site_of, .. }) = (&self.space.trimmed.design, &self.space.wiring);
        let mut bits = self.states[node].bits;
        if let Some(store) = node.checked_sub(design.nodes.len()) {
            let start = match &design.stores[store].kind {
                StoreKind::Register(start) => start.as_ref().and_then(Fixed::frac),
                StoreKind::Memory | StoreKind::Queue { .. } => None,
                StoreKind::Table(_) | StoreKind::Dram(_) => Some(bits.frac),
            };
            bits.frac = writes[store].iter().map(|&id| self.frac(id)).chain(start).max().unwrap_or(bits.frac);
            return State {
                bits,
                error: Interval::ZERO,
                cost: self.prices.store(&design.stores[store], bits),
            };
        }
        let (id, op, args) = (ValueId::new(node), &design.nodes[node].op, &design.nodes[node].args);
        let args: [Bits; 3] =
            std::array::from_fn(|n| args.get(n).map(|arg| self.states[arg.index()].bits).unwrap_or_default());
        let ([a, b, c], setting) = (args.map(|arg| arg.frac), site_of[id].map(|site| self.settings[site]));
        let (mut error, mut mode) = (Interval::ZERO, Rounding::Floor);
        bits.frac = match (op, setting) {
            (Op::Const(_), _) | (Op::Take(..) | Op::Arg(_) | Op::Read(_), Some(_)) => {
                (error, bits) = self.given(id, setting.map_or(0, |it| it.0), bits);
                bits.frac
            }
            (&Op::Round(frac, own) | &Op::Function(_, frac, own), _) => {
                let (frac, from) = (setting.map_or(frac, |it| it.0), exact_frac(op, a, b));
                mode = setting.map_or(own, |it| it.1);
                error = match op {
                    _ if design.meant_roundings.contains(&id) || from.is_some_and(|from| from <= frac) => {
                        error
                    }
                    Op::Function(function, ..) => {
                        Rounder::of_function(function, frac, mode).error(Interval::ALL)
                    }
                    _ => Rounder::new(frac, mode, from).error(Interval::ALL),
                };
                frac.min(from.unwrap_or(frac))
            }
            (Op::Add | Op::Sub | Op::Min | Op::Max | Op::Remainder, _) => a.max(b),
            (Op::Mux, _) => b.max(c),
            (Op::Mul, _) if args[0].digits == Some(0) || args[1].digits == Some(0) => -MAX_BITS,
            (Op::Mul, _) => a + b,
            (Op::Shift(places), _) => a - places,
            (Op::Saturate(bounds), _) => bounds.step_for(a),
            (Op::Abs | Op::Delay(_) | Op::Wrap { .. } | Op::Check(_), _) => a,
            (Op::Put(..) | Op::Write(_) | Op::Enqueue(_), _) => {
                self.frac(design.nodes[id].args[design.nodes[id].args.len() - 1])
            }
            (Op::Read(store) | Op::Dequeue(store), _) => {
                self.states[design.nodes.len() + store.index()].bits.frac
            }
            _ => bits.frac,
        }
        .clamp(-MAX_BITS, MAX_BITS);
        State { bits, error, cost: self.prices.operation(op, mode, args, bits) }
    }

    /// The error and the bits of a constant or an input, at `frac` fraction bits if it is a site's.
    fn given(&mut self, id: ValueId, frac: i32, bits: Bits) -> (Interval, Bits) {
        let (space, design) = (self.space, &self.space.trimmed.design);
        let kind = space.wiring.site_of[id].map(|site| &space.sites[site].kind);
        *self.fixed.entry((id, frac)).or_insert_with(|| match (kind, &design.nodes[id].op) {
            (Some(&Kind::Input(port)), _) => {
                let domain =
                    design.ports[port].domain.as_ref().and_then(|it| it.rounded(frac, Rounding::Even).ok());
                (
                    domain.map_or(Interval::within(f64::MAX.sqrt()), |it| input_error(&it)(Interval::ALL)),
                    Bits { frac, ..bits },
                )
            }
            (_, Op::Const(value)) => {
                let meant = design.meant_constants.get(&id).cloned().unwrap_or(value.clone().into());
                let value = if kind.is_some() { meant.round(frac, Rounding::Even) } else { value.clone() };
                (Interval::from(&(&Real::from(value.clone()) - &meant)).hull(Interval::ZERO), bits_of(&value))
            }
            _ => (Interval::ZERO, bits),
        })
    }
}
