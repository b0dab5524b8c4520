//! The ends of a chain. Each writes one loop, or none if the elements are all at hand.

use super::lengths::{known, or_else, provided};
use super::pass::Pass;
use super::stage::{Place, zero};
use super::{Vector, vector};
use crate::builder::{
    Bit, Num, Operand, Over, Sram, Value, check_associative, constant, dram_out, local, mux, over, session,
    sum, tree,
};
use crate::error::Error;
use crate::library::{Position, Writer};

/// Whether a step has an element, and the way to compute its index and the element.
type Step<'s, T> = (Bit, Box<dyn Fn() -> (Num, T) + 's>);

impl<'a, T: 'a> Vector<'a, T> {
    /// Every step, if there need be no loop.
    fn unrolled(&self) -> Option<impl Iterator<Item = Step<'_, T>>> {
        let step = move |index: Num| -> Step<'_, T> {
            (index.lt(self.len), Box::new(move || (index, (self.element)(Place::anywhere(index)))))
        };
        (self.is_unrolled && !self.is_in_order()).then(|| (0..self.most).map(constant).map(step))
    }

    /// Gives `consume` the loop, the way to write a step of it, and whether every step has an element.
    fn looped<R>(
        &self,
        consume: impl for<'s> FnOnce(Over<'s>, &'s dyn Fn(Num) -> Step<'s, T>, bool) -> R,
    ) -> R {
        let pass = Pass::new(self, self.lanes > 1);
        let registers: Vec<_> = pass.starts().into_iter().map(|start| local("carried", start)).collect();
        consume(
            over(pass.steps).par(self.lanes),
            &|step| {
                let (is_live, element) = pass.step(step, &registers);
                (is_live, Box::new(element))
            },
            pass.is_plain(),
        )
    }

    /// Runs `body` with each index and element, in order.
    #[track_caller]
    fn visit(&self, body: impl Fn(Num, T)) {
        let back = session::mark();
        let run = |(is_live, element): Step<'_, T>| {
            provided(is_live, || {
                let (index, element) = element();
                back();
                body(index, element);
            });
            back();
        };
        match self.unrolled() {
            Some(steps) => steps.for_each(run),
            None => self.looped(|steps, step, _| steps.each(|number| run(step(number)))),
        }
    }

    /// Runs `body` for each element, in order.
    #[track_caller]
    pub fn each(&self, body: impl Fn(T)) {
        self.visit(|_, element| body(element));
    }

    /// Carries a value from `start` through `next` for each element, in order, and gives the last.
    #[track_caller]
    pub fn fold<S: Value, N: Value<Wired = S::Wired>>(
        &self,
        start: S,
        next: impl Fn(S::Wired, T) -> N,
    ) -> S::Wired {
        let (back, carried) = (session::mark(), local("total", start));
        self.each(|element| {
            let value = next(carried.get(), element);
            back();
            carried.set(value);
        });
        carried.get()
    }

    /// Writes the elements to the start of a memory of one axis, or sends them to a stream or a FIFO.
    #[track_caller]
    pub fn write_to(&self, to: &(impl Writer<T> + ?Sized)) {
        if let Some(shape) = room(to, &[self.len], &[self.most]) {
            self.visit(|index, element| to.write_at(&Position::new(&shape, vec![index]), element));
        }
    }
}

impl<'a, T: Value<Wired = T> + Clone + 'a> Vector<'a, T> {
    /// Combines `start` and the elements by an associative operation that does not round. Lanes, and
    /// the elements of a window, are combined as a tree.
    #[track_caller]
    pub fn reduce(&self, start: impl Value<Wired = T>, combine: impl Fn(T, T) -> T) -> T {
        let (back, start) = (session::mark(), start.wired());
        check_associative::<T>(&combine, back);
        let present =
            |(is_live, element): Step<'_, T>| (is_live, or_else(is_live, zero::<T>(), || element().1));
        let skipping = |(has_left, left): (Bit, T), (has_right, right): (Bit, T)| {
            let both = mux(has_left, combine(left.clone(), right.clone()), right);
            (has_left | has_right, mux(has_right, both, left))
        };
        if let Some(steps) = self.unrolled() {
            let values: Vec<_> =
                std::iter::once((true.into(), start.clone())).chain(steps.map(present)).collect();
            return tree(&values, &skipping).map_or(start, |(_, all)| all);
        }
        self.looped(|steps, step, is_plain| match is_plain {
            true => steps.reduce(start, |number| step(number).1().1, &combine),
            false => steps.reduce((true, start), |number| present(step(number)), skipping).1,
        })
    }

    /// Computes the elements into a new SRAM, and gives them as a vector that reads it.
    #[track_caller]
    pub fn store(&self, name: &str) -> Self {
        let memory = Sram::<T>::new(name, self.most.max(1));
        self.write_to(&memory);
        vector(memory).take(self.len)
    }
}

impl<'a, T: Operand + 'a> Vector<'a, T> {
    /// The exact sum of the elements; 0 if there are none.
    #[track_caller]
    pub fn sum(&self) -> Num {
        session::note_line();
        let term = |(is_live, element): Step<'_, T>| or_else(is_live, constant(0), || element().1.num());
        match self.unrolled() {
            Some(steps) => sum(steps.map(term)),
            None => self.looped(|steps, step, _| steps.sum(|number| term(step(number)))),
        }
    }

    /// Declares an output array of run-time length, and writes the elements to it.
    #[track_caller]
    pub fn output(&self, name: &str) {
        let array = dram_out(name, self.most.max(1));
        self.map(Operand::num).write_to(&array);
        array.set_length(self.len);
    }
}

impl<'a, 'r: 'a, T: 'r> Vector<'a, Vector<'r, T>> {
    /// Writes each vector to a row of a memory of two axes, or sends one after another to a stream.
    #[track_caller]
    pub fn write_rows_to(&self, to: &(impl Writer<T> + ?Sized)) {
        self.visit(|row, elements| {
            if let Some(shape) = room(to, &[self.len, elements.len], &[self.most, elements.most]) {
                elements.visit(|column, it| to.write_at(&Position::new(&shape, vec![row, column]), it));
            }
        });
    }
}

/// The size of `to`, unless it is sure not to hold that many elements.
#[track_caller]
fn room<T>(to: &(impl Writer<T> + ?Sized), lengths: &[Num], most: &[usize]) -> Option<Vec<usize>> {
    session::note_line();
    let shape = to.extent().unwrap_or_else(|| most.to_vec());
    let fits = |(&length, &size): (&Num, &usize)| known(length).is_none_or(|length| length <= size);
    if shape.len() != lengths.len() || !lengths.iter().zip(&shape).all(fits) {
        session::fail(Error::new(format!("a vector of size {most:?} does not fit size {shape:?}")));
        return None;
    }
    Some(shape)
}
