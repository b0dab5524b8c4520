//! Stages: the parts of a chain that are computed once for each place, such as a read or a scan.
//!
//! Each vector knows where, beside its own index, it uses each stage.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Vector;
use super::lengths::same;
use crate::builder::{Num, Reg, Value, constant, count_parts, joined, offset_by, parts_of, session};

/// The order in which a stage's elements can be computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    /// From the first on.
    Rising,
    /// From the first to the very last, and only once.
    Stream,
}

type Compute<'a> = dyn Fn(Place<'_>, &[Reg]) -> Vec<Num> + 'a;

pub struct Stage<'a> {
    /// Greater than those of the stages that it uses.
    pub id: u64,
    pub len: Num,
    pub order: Order,
    /// How many numbers an element is made of.
    pub parts: usize,
    /// What its registers hold before the loop.
    pub starts: Vec<Num>,
    pub compute: Box<Compute<'a>>,
    pub uses: Vec<Use<'a>>,
    /// How many loops were around its declaration, until it is consumed.
    pub depth: Cell<Option<usize>>,
}

/// The elements that a loop has at hand, by their stage and their offset from its index.
pub type Held = BTreeMap<(u64, usize), Vec<Num>>;

/// Where an element is wanted.
#[derive(Clone, Copy)]
pub struct Place<'p> {
    pub index: Num,
    /// The constant part of the distance from the loop's index.
    pub offset: usize,
    /// `None` for a place that does not move with the loop.
    pub held: Option<&'p Held>,
}

impl Place<'_> {
    pub fn anywhere(index: Num) -> Self {
        Self { index, offset: 0, held: None }
    }
}

/// The element at index `i` uses the stage's at `i + offset + shift`.
#[derive(Clone)]
pub struct Use<'a> {
    pub stage: Rc<Stage<'a>>,
    pub offset: usize,
    /// With one, that place may lie outside the stage, and is then not used.
    pub shift: Option<Num>,
}

impl Use<'_> {
    pub fn later(&self, steps: usize) -> Self {
        Self { offset: self.offset + steps, ..self.clone() }
    }

    pub fn shifted(&self, by: Num) -> Self {
        Self { shift: Some(self.shift.map_or(by, |shift| offset_by(shift, by))), ..self.clone() }
    }

    /// Both lists, without repeats, or a vector that is zipped with itself would double them.
    pub fn merged(ours: &[Self], theirs: &[Self]) -> Vec<Self> {
        let is_new = |new: &&Self| {
            !ours.iter().any(|old| {
                let key = |it: &Self| (it.stage.id, it.offset, it.shift.is_some());
                key(old) == key(new) && old.shift.zip(new.shift).is_none_or(|(old, new)| same(old, new))
            })
        };
        ours.iter().chain(theirs.iter().filter(is_new)).cloned().collect()
    }
}

impl<'a> Stage<'a> {
    pub fn new(
        len: Num,
        order: Order,
        parts: usize,
        compute: impl Fn(Place<'_>, &[Reg]) -> Vec<Num> + 'a,
    ) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(0);
        let (id, depth) = (IDS.fetch_add(1, Ordering::Relaxed), Cell::new(Some(lanes_around().len())));
        Self {
            id,
            len,
            order,
            parts,
            starts: Vec::new(),
            compute: Box::new(compute),
            uses: Vec::new(),
            depth,
        }
    }

    /// A stage with no registers.
    pub fn of<T: Value>(len: Num, order: Order, element: impl Fn(Place<'_>) -> T + 'a) -> Self {
        Self::new(len, order, count_parts::<T>(), move |place, _| parts_of(element(place)))
    }

    /// The stage's elements, each as its parts.
    pub fn split(self, most: usize) -> Vector<'a, Vec<Num>> {
        let stage = Rc::new(self);
        let uses = vec![Use { stage: stage.clone(), offset: 0, shift: None }];
        let vector = Vector::new(stage.len, most, move |place| {
            match place.held.and_then(|held| held.get(&(stage.id, place.offset))) {
                Some(parts) => parts.clone(),
                None if stage.order == Order::Any => (stage.compute)(Place::anywhere(place.index), &[]),
                // The chain has been refused.
                None => vec![constant(0); stage.parts],
            }
        });
        Vector { uses, ..vector }
    }

    pub fn vector<T: Value<Wired = T> + 'a>(self, most: usize) -> Vector<'a, T> {
        self.split(most).map(|parts| joined::<T>(|part| parts[part]))
    }
}

/// The value whose parts are all 0.
pub fn zero<T: Value>() -> T::Wired {
    joined::<T>(|_| constant(0))
}

/// The lanes of each loop around the present block.
pub fn lanes_around() -> Vec<u64> {
    session::edit(|draft| draft.design.tree.loops_around(draft.block()).map(|it| it.lanes).collect())
        .unwrap_or_default()
}
