//! Vectors: a length, and a way to compute the element at each place, as in Feldspar.
//!
//! An operation only wraps that way in another, so nothing is written until a vector is consumed.
//! `stage` has what must be computed once for each place, and `pass` lays those out in one loop.

mod consume;
mod lengths;
mod nest;
mod pass;
mod sources;
mod stage;

use std::borrow::Borrow;
use std::rc::Rc;

use self::lengths::{count, known, lesser, minus, or_else};
use self::stage::{Order, Place, Stage, Use, zero};
use crate::builder::{Num, Operand, Value, constant, ensure, joined, offset_by, parts_of, session};
use crate::error::Error;

pub(super) use self::sources::streamed;
pub use self::sources::{indexed, rows, vector, vector_in, vector_of};

/// A list of values that is computed where it is consumed, in one loop and with no memory.
#[must_use = "a vector does nothing until it is consumed, as by `sum`, `each` or `write_to`"]
pub struct Vector<'a, T = Num> {
    len: Num,
    /// The greatest that the length can be.
    most: usize,
    element: Rc<dyn Fn(Place<'_>) -> T + 'a>,
    /// The stages that an element is made from.
    uses: Vec<Use<'a>>,
    /// Whether its elements are all at hand, so that consuming it needs no loop.
    is_unrolled: bool,
    lanes: usize,
}

impl<T> Clone for Vector<'_, T> {
    fn clone(&self) -> Self {
        Self { element: self.element.clone(), uses: self.uses.clone(), ..*self }
    }
}

impl<'a, T: 'a> Vector<'a, T> {
    fn new(len: Num, most: usize, element: impl Fn(Place<'_>) -> T + 'a) -> Self {
        let len = if most == 0 { constant(0) } else { len };
        let most = known(len).unwrap_or(most);
        Self { len, most, element: Rc::new(element), uses: Vec::new(), is_unrolled: false, lanes: 1 }
    }

    /// A vector that is made from the same stages as this one.
    fn derived<U: 'a>(&self, len: Num, most: usize, element: impl Fn(Place<'_>) -> U + 'a) -> Vector<'a, U> {
        let Self { uses, is_unrolled, lanes, .. } = self.clone();
        Vector { uses, is_unrolled, lanes, ..Vector::new(len, most, element) }
    }

    fn is_in_order(&self) -> bool {
        self.uses.iter().any(|it| it.stage.order != Order::Any)
    }

    /// How many elements there are.
    pub fn len(&self) -> Num {
        self.len
    }

    /// The most elements that there can be.
    pub fn max_len(&self) -> usize {
        self.most
    }

    /// Consumes `lanes` elements at once. Results do not change.
    pub fn par(&self, lanes: usize) -> Self {
        Self { lanes, ..self.clone() }
    }

    /// `change` of each element.
    #[track_caller]
    pub fn map<U: 'a>(&self, change: impl Fn(T) -> U + 'a) -> Vector<'a, U> {
        session::note_line();
        let element = self.element.clone();
        self.derived(self.len, self.most, move |place| change(element(place)))
    }

    /// `combine` of the two elements at each place, as far as the shorter vector goes.
    #[track_caller]
    pub fn zip_with<U: 'a, V: 'a>(
        &self,
        other: impl Borrow<Vector<'a, U>>,
        combine: impl Fn(T, U) -> V + 'a,
    ) -> Vector<'a, V> {
        session::note_line();
        let other = other.borrow();
        let (left, right) = (self.element.clone(), other.element.clone());
        let element = move |place: Place<'_>| combine(left(place), right(place));
        Vector {
            uses: Use::merged(&self.uses, &other.uses),
            is_unrolled: self.is_unrolled || other.is_unrolled,
            lanes: self.lanes.max(other.lanes),
            ..Vector::new(lesser(self.len, other.len), self.most.min(other.most), element)
        }
    }

    /// The value of a [`fold`](Self::fold) after each element.
    #[track_caller]
    pub fn scan<S: Value<Wired: 'a>, N: Value<Wired = S::Wired>>(
        &self,
        start: S,
        next: impl Fn(S::Wired, T) -> N + 'a,
    ) -> Vector<'a, S::Wired> {
        let (back, element) = (session::mark(), self.element.clone());
        let starts = parts_of(start);
        let stage = Stage::new(self.len, Order::Rising, starts.len(), move |place, state| {
            let value = next(joined::<S>(|part| state[part].get()), element(place));
            back();
            let parts = parts_of(value);
            state.iter().zip(&parts).for_each(|(register, &part)| register.set(part));
            parts
        });
        Stage { starts, uses: self.uses.clone(), ..stage }.vector(self.most).par(self.lanes)
    }

    /// The first `n` elements, or all if there are fewer.
    #[track_caller]
    pub fn take(&self, n: impl Operand) -> Self {
        let (n, element) = (count(n), self.element.clone());
        let most = self.most.min(known(n).unwrap_or(usize::MAX));
        self.derived(lesser(self.len, n), most, move |place| element(place))
    }

    /// All but the first `n` elements.
    #[track_caller]
    pub fn drop(&self, n: impl Operand) -> Self {
        let (n, element) = (count(n), self.element.clone());
        let steps = known(n).map(|n| n.min(self.most));
        let n = steps.map_or(n, constant);
        let uses = self.uses.iter().map(|it| steps.map_or_else(|| it.shifted(n), |steps| it.later(steps)));
        let rest = if steps == Some(0) { self.len } else { (self.len - n).max(0) };
        let element = move |place: Place<'_>| {
            element(Place {
                index: offset_by(place.index, n),
                offset: place.offset + steps.unwrap_or(0),
                ..place
            })
        };
        Self { uses: uses.collect(), ..self.derived(rest, self.most - steps.unwrap_or(0), element) }
    }

    /// All but the first element.
    #[track_caller]
    pub fn tail(&self) -> Self {
        self.drop(1)
    }

    /// The elements from last to first.
    #[track_caller]
    pub fn reverse(&self) -> Self {
        let len = self.len;
        self.reordered("reversed", move |index| len - 1 - index)
    }

    /// The vector of the same length whose i-th element is this one's at `from(i)`.
    #[track_caller]
    pub fn permute<I: Operand>(&self, from: impl Fn(Num) -> I + 'a) -> Self {
        let all = self.clone();
        self.reordered("permuted", move |index| all.inside(from(index).num()))
    }

    /// The element at an index, which must be below the length.
    #[track_caller]
    pub fn at(&self, index: impl Operand) -> T {
        self.require_any_order("indexed");
        (self.element)(Place::anywhere(self.inside(index.num())))
    }

    fn inside(&self, index: Num) -> Num {
        ensure(
            index.ge(0) & index.lt(self.len),
            "an index must be below the vector's length, and not negative",
        );
        index
    }

    #[track_caller]
    fn reordered(&self, how: &str, from: impl Fn(Num) -> Num + 'a) -> Self {
        self.require_any_order(how);
        let element = self.element.clone();
        let element = move |place: Place<'_>| element(Place::anywhere(from(place.index)));
        Self { uses: Vec::new(), ..self.derived(self.len, self.most, element) }
    }

    #[track_caller]
    fn require_any_order(&self, how: &str) {
        session::note_line();
        if self.is_in_order() {
            refuse(&format!("a stream or a scan comes in order, and cannot be {how}"));
        }
    }
}

impl<'a, T: Value<Wired = T> + Clone + 'a> Vector<'a, T> {
    /// These elements, and then those of `other`.
    #[track_caller]
    pub fn append(&self, other: impl Borrow<Self>) -> Self {
        session::note_line();
        let (other, seam) = (other.borrow(), self.len);
        let (front, back) = (self.element.clone(), other.element.clone());
        let element = move |place: Place<'_>| {
            let early = or_else(place.index.lt(seam), zero::<T>(), || front(place));
            or_else(place.index.ge(seam), early, || back(Place { index: minus(place.index, seam), ..place }))
        };
        let shifted = |part: &Self, by: Num| part.uses.iter().map(|it| it.shifted(by)).collect::<Vec<_>>();
        Self {
            uses: Use::merged(&shifted(self, constant(0)), &shifted(other, -seam)),
            is_unrolled: self.is_unrolled && other.is_unrolled,
            lanes: self.lanes.max(other.lanes),
            ..Self::new(offset_by(seam, other.len), self.most.saturating_add(other.most), element)
        }
    }
}

/// Reports a chain that one loop cannot compute.
fn refuse(why: &str) {
    session::fail(Error::new(why).help("store it first, with `.store(name)`"));
}
