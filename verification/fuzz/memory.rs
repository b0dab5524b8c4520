//! The steps of a case that use memories and arrays.

use millrace::prelude::*;

use super::case::{Action, Fit, Index, Pick};
use super::write::{Scope, below, fitted, picked};

#[derive(Clone)]
pub enum Memory {
    Sram(Sram),
    Registers(RegFile),
    Table(Table),
    /// An array, and its format if it may be written.
    Dram(Dram, Option<Format>),
}

impl Memory {
    pub fn reader(&self) -> &dyn Reader {
        match self {
            Self::Sram(sram) => sram,
            Self::Registers(file) => file,
            Self::Table(table) => table,
            Self::Dram(array, _) => array,
        }
    }

    pub fn shape(&self) -> Vec<usize> {
        self.reader().extent().unwrap()
    }

    pub fn at(&self, place: Vec<Num>) -> Num {
        match self {
            Self::Sram(sram) => sram.at(place),
            Self::Registers(file) => file.at(place),
            Self::Table(table) => table.at(place),
            Self::Dram(array, _) => array.at(place),
        }
    }

    fn write(&self, place: Vec<Num>, value: Num) {
        match self {
            Self::Sram(sram) => sram.write(place, value),
            Self::Registers(file) => file.write(place, value),
            Self::Dram(array, Some(format)) => array.write(place, value.cast_by(*format, Overflow::Wrap)),
            Self::Table(_) | Self::Dram(_, None) => {}
        }
    }
}

impl Scope {
    pub fn declare(&mut self, shape: &[usize], is_registers: bool) {
        let name = format!("m{}", self.memories.len());
        let fill = |memory: &dyn Writer| match self.is_top && self.values.len().is_multiple_of(2) {
            true => once(|| copy(&|place: Num| place * 3 - 4, memory)),
            false => copy(&|place: Num| place + self.value(0).cast(signed(9).frac(1)), memory),
        };
        let memory = if is_registers {
            let file = regfile(&name, shape.to_vec());
            fill(&file);
            Memory::Registers(file)
        } else if shape == [13] {
            // Large enough to be a block RAM, and so to have banks.
            Memory::Table(table(&name, (0..300).map(|place| place * place % 101)))
        } else {
            let sram = sram(&name, shape.to_vec());
            fill(&sram);
            Memory::Sram(sram)
        };
        self.memories.push(memory);
    }

    /// The first array is only read. A second is changed in place.
    pub fn declare_arrays(&mut self, arrays: &[(Vec<usize>, Format)]) {
        for (number, (shape, format)) in arrays.iter().enumerate() {
            let (name, result) =
                (format!("d{number}"), dram_out(&format!("e{number}"), shape.clone()).typed(*format));
            self.results.push(result);
            self.memories.push(match number {
                0 => Memory::Dram(dram_in(&name, shape.clone(), *format), None),
                _ => Memory::Dram(dram_in_out(&name, shape.clone(), *format), Some(*format)),
            });
            self.formats.push(*format);
        }
    }

    /// Runs `access` on a place of a memory, if that place is inside it.
    pub fn access(&self, pick: Pick, indices: [Index; 2], access: impl Fn(&Memory, Vec<Num>)) {
        if let Some(memory) = picked(&self.memories, pick) {
            self.at_place(&memory.shape(), indices, |place| access(memory, place));
        }
    }

    fn at_place(&self, shape: &[usize], indices: [Index; 2], access: impl Fn(Vec<Num>)) {
        let mut conditions = Vec::new();
        let place = shape.iter().zip(indices).map(|(&length, index)| match index {
            Index::Constant(place) => constant(place % length),
            Index::Data(pick) => below(self.value(pick), length),
            Index::Wild(pick) => below(self.value(pick), length + 1),
            Index::Linear(pick, factor, offset) => {
                let Some(&(index, least, most)) = picked(&self.indices, pick) else { return constant(0) };
                let (index, ends) = (index * factor + offset, [least, most].map(|end| end * factor + offset));
                // An access that needs no condition can be part of a burst.
                conditions.extend(
                    ends.iter()
                        .any(|end| !(0..length as i64).contains(end))
                        .then(|| index.ge(0) & index.lt(length)),
                );
                index
            }
        });
        let place: Vec<Num> = place.collect();
        match conditions.into_iter().reduce(|a, b| a & b) {
            Some(inside) => _ = when(inside, || access(place.clone())),
            None => access(place),
        }
    }

    pub fn memory_effect(&mut self, action: &Action) {
        match *action {
            Action::Memory { ref shape, is_registers } => self.declare(shape, is_registers),
            Action::Store(pick, indices, a, ref fit) => match self.results.get(pick % 3) {
                Some(result) => self.at_place(&result.shape(), indices, |place| {
                    result.write(place, self.wrapped(self.value(a), pick % 3))
                }),
                None => self
                    .access(pick, indices, |memory, place| memory.write(place, fitted(self.value(a), fit))),
            },
            Action::Update(pick, indices, a, ref fit) => self.access(pick, indices, |memory, place| {
                memory.write(place.clone(), fitted(memory.at(place) + self.value(a), fit));
            }),
            Action::Copy(pick) => {
                picked(&self.memories, pick)
                    .zip(picked(&self.outputs, pick % 2 + 1))
                    .inspect(|(from, to)| copy(from.reader(), *to));
            }
            Action::Tiles(pick, size, lanes) => self.copy_by_tiles(pick, size, lanes),
            Action::Spill(pick, lanes) => self.spill(pick, lanes),
            _ => {}
        }
    }

    fn wrapped(&self, value: Num, array: usize) -> Num {
        fitted(value, &Fit(self.formats[array], Rounding::Floor, Overflow::Wrap))
    }

    /// Each tile passes through a buffer of its own, and then a window of two words adds neighbours.
    fn copy_by_tiles(&mut self, pick: Pick, size: usize, lanes: usize) {
        let Some(from) =
            picked(&self.memories, pick).filter(|it| it.shape().iter().product::<usize>() < 100).cloned()
        else {
            return;
        };
        let (shape, to) = (from.shape(), sram("tiled", from.shape()));
        let (rows, length) = if shape.len() == 2 { (shape[0], shape[1]) } else { (1, shape[0]) };
        let place = |row: Num, column: Num| [row, column][2 - shape.len()..].to_vec();
        over(rows).par(1 + size % 2).each(|row| {
            over(length).tiles(size).each(|part| {
                let buffer = sram("buffer", size);
                over(part.len).par(lanes).each(|at| buffer.write(at, from.at(place(row, part.at(at)))));
                over(part.len).par(1 + pick % 3).each(|at| {
                    let word = reg("word", buffer.at(at));
                    when(at.gt(0), || word.set(word.get() + buffer.at(at - 1)));
                    to.write(place(row, part.at(at)), word.get());
                });
            });
        });
        self.memories.push(Memory::Sram(to));
    }

    /// Copies the end of an array's rows to the start of a result's, so that the two are not aligned.
    fn spill(&self, pick: Pick, lanes: usize) {
        let mut arrays = self
            .memories
            .iter()
            .filter_map(|memory| if let Memory::Dram(array, _) = memory { Some(*array) } else { None });
        let Some((array, result)) = arrays.nth(pick % 2).zip(self.results.get(pick % 2)) else { return };
        let mut shape = array.shape();
        let length = shape.pop().unwrap();
        let region = |columns: std::ops::Range<usize>| {
            shape.iter().map(|_| Cut::Whole).chain([columns.cut()]).collect::<Vec<_>>()
        };
        let skipped = pick / 2 % length;
        copy(&array.tile(region(skipped..length)).par(lanes), &result.tile(region(0..length - skipped)));
    }
}
