//! Register files: a register for each word, so that any number can be used at once.

use crate::builder::session::{self, Handle};
use crate::builder::{
    Num, Reg, Shape, Subscript, Value, checked_shape, checked_subscripts, mux, reg, sum, when,
};
use crate::error::Error;

/// The most words in a register file.
const MAX_REGISTERS: usize = 1 << 16;

/// A small memory made of registers. It has no limit on ports, and each word has its own format.
#[derive(Clone, Debug)]
pub struct RegFile<T = Num> {
    name: String,
    shape: Vec<usize>,
    words: Vec<Reg<T>>,
}

/// A register file of numbers, which start at 0 as a [`reg`] does.
#[track_caller]
pub fn regfile(name: &str, shape: impl Shape) -> RegFile {
    RegFile::new(name, shape, 0)
}

impl<T: Value<Wired = T> + Clone> RegFile<T> {
    /// A register file whose words all begin as `start`.
    #[track_caller]
    pub fn new(name: &str, shape: impl Shape, start: impl Value<Wired = T> + Clone) -> Self {
        let shape = session::with(|_| checked_shape(name, shape.axes(), MAX_REGISTERS)).unwrap_or(vec![1]);
        let words =
            (0..shape.iter().product()).map(|place: usize| reg(&format!("{name}[{place}]"), start.clone()));
        Self { name: name.into(), words: words.collect(), shape }
    }

    /// The registers, row by row, as a file of one axis.
    pub(super) fn of(words: &[Reg<T>]) -> Self {
        Self { name: "the registers".into(), shape: vec![words.len()], words: words.to_vec() }
    }

    /// The length of each axis.
    pub fn shape(&self) -> Vec<usize> {
        self.shape.clone()
    }

    /// The registers, row by row.
    pub fn regs(&self) -> &[Reg<T>] {
        &self.words
    }

    /// Reads a word.
    #[track_caller]
    pub fn at(&self, place: impl Subscript) -> T {
        let address = flat(&self.shape, &checked(&self.name, &self.shape, &place.indices()));
        choose(address, self.words.len(), &|place| self.words[place].get())
    }

    /// Moves every word one place towards the start of its row, and puts `newest` at the rows' ends:
    /// one value for a file of one axis, and otherwise one for each row.
    #[track_caller]
    pub fn shift_in<V: Value<Wired = T>>(&self, newest: impl IntoIterator<Item = V>) {
        session::note_line();
        let newest: Vec<T> = newest.into_iter().map(Value::wired).collect();
        let rows = self.words.chunks(self.shape[self.shape.len() - 1]);
        if rows.len() != newest.len() {
            let message = format!(
                "`{}` has {} rows, but {} values are shifted in",
                self.name,
                rows.len(),
                newest.len()
            );
            return session::fail(Error::new(message));
        }
        for (row, newest) in rows.zip(newest) {
            row.windows(2).for_each(|pair| pair[0].set(pair[1].get()));
            row[row.len() - 1].set(newest);
        }
    }

    /// Writes a word.
    #[track_caller]
    pub fn write(&self, place: impl Subscript, value: impl Value<Wired = T> + Clone) {
        let indices = place.indices();
        let kept = checked(&self.name, &self.shape, &indices);
        let address = flat(&self.shape, &kept);
        if let Some(place) = constant_place(address) {
            return self.words[place].set(value);
        }
        // A check clamps its index, and a write to the clamped place would damage another word.
        let inside = indices.iter().zip(&self.shape).map(|(index, &length)| index.ge(0) & index.lt(length));
        when(inside.fold(true.into(), |all, this| all & this), || {
            for (place, word) in self.words.iter().enumerate() {
                when(address.eq(place), || word.set(value.clone()));
            }
        });
    }
}

/// The one of `choices` that `index` picks, counting from 0.
#[track_caller]
pub fn select<T: Value + Clone>(index: Num, choices: &[T]) -> T::Wired {
    let address = checked("the choices", &[choices.len().max(1)], &[index])[0];
    if choices.is_empty() {
        session::fail(Error::new("there is nothing to select from"));
        return T::join(&mut |_| address);
    }
    choose(address, choices.len(), &|place| choices[place].clone().wired())
}

/// The indices, each checked against its axis.
#[track_caller]
fn checked(name: &str, shape: &[usize], indices: &[Num]) -> Vec<Num> {
    let args = session::with(|session| checked_subscripts(session, name, shape, indices));
    let index =
        |axis: usize| Num(Handle::make(|_| Ok(args.as_ref().ok_or_else(session::already_reported)?[axis])));
    (0..shape.len()).map(index).collect()
}

/// The place of a word, counting row by row.
pub(super) fn flat(shape: &[usize], indices: &[Num]) -> Num {
    let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    sum(indices
        .iter()
        .enumerate()
        .map(|(axis, &index)| if stride(axis) == 1 { index } else { index * stride(axis) }))
}

fn constant_place(address: Num) -> Option<usize> {
    address.value()?.to_i64()?.try_into().ok()
}

/// A tree of muxes over the bits of `address`, which is below `count`.
fn choose<T: Value<Wired = T> + Clone>(address: Num, count: usize, word: &dyn Fn(usize) -> T) -> T {
    if let Some(place) = constant_place(address) {
        return word(place);
    }
    let mut level: Vec<T> = (0..count).map(word).collect();
    for position in 0..count.next_power_of_two().ilog2() {
        let is_odd = address.bit(position as i32);
        let pick = |pair: &[T]| match pair {
            [even, odd] => mux(is_odd, odd.clone(), even.clone()),
            _ => pair[0].clone(),
        };
        level = level.chunks(2).map(pick).collect();
    }
    level.swap_remove(0)
}
