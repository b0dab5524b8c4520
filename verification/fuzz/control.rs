//! The steps of a case that hold blocks.

use millrace::prelude::*;

use super::case::{Action, Step, Trips};
use super::memory::Memory;
use super::write::{Scope, WIDEST_FACTOR, below, fitted, picked};

/// Lanes multiply a design's size, so loops within this many copies get none.
const MOST_COPIES: usize = 4;

impl Scope {
    pub fn length(&self, trips: Trips) -> Num {
        trips.data.map_or(constant(trips.most), |pick| below(self.value(pick), trips.most as usize + 2) - 1)
    }

    fn lanes(&self, trips: Trips) -> usize {
        if self.copies < MOST_COPIES { trips.lanes } else { 1 }
    }

    fn over(&self, trips: Trips) -> Over<'_> {
        let indices = over(constant(trips.start)..self.length(trips) + trips.start);
        let indices = indices.step(trips.step).par(self.lanes(trips)).schedule(trips.schedule);
        match trips.exit {
            Some((pick, position)) => {
                indices.take_while(move |index| !(self.value(pick) + index).bit(position))
            }
            None => indices,
        }
    }

    /// Runs a block in a scope of its own, with more values in it, and gives its newest value.
    fn nested(&self, steps: &[Step], values: &[Num]) -> Num {
        let mut inner = Scope { is_top: false, ..self.clone() };
        inner.values.extend(values.iter().map(|&value| (value, 20)));
        steps.iter().for_each(|step| inner.step(step));
        inner.value(0)
    }

    fn iteration(&self, trips: Trips, steps: &[Step], index: Num, carried: Option<Num>) -> Num {
        let lanes = self.lanes(trips);
        let mut inner = Scope {
            has_lanes: self.has_lanes || lanes > 1,
            copies: self.copies.max(1) * lanes,
            ..self.clone()
        };
        inner.indices.push((index, trips.start, trips.start + trips.most - 1));
        inner.nested(steps, &[&[index], carried.as_slice()].concat())
    }

    /// A scope for one of two parallel arms. The first has the inputs, and the second all else.
    fn arm(&self, is_first: bool) -> Scope {
        let plain = Scope {
            values: self.values.clone(),
            indices: self.indices.clone(),
            has_lanes: self.has_lanes,
            copies: self.copies,
            ..Scope::default()
        };
        match is_first {
            true => Scope { inputs: self.inputs.clone(), registers: vec![reg("own", 2)], ..plain },
            false => Scope { inputs: Vec::new(), ..self.clone() },
        }
    }

    pub fn control(&mut self, action: &Action, blocks: &[Vec<Step>]) -> Option<(Num, u32)> {
        let body = |trips: Trips, index: Num| self.iteration(trips, &blocks[0], index, None);
        let result = match *action {
            Action::When(ref test) => {
                let arm = |side: usize| _ = self.nested(&blocks[side], &[]);
                when(self.test(test), || arm(0)).otherwise(|| arm(1));
                return None;
            }
            Action::Each(trips) => {
                self.over(trips).each(|index| _ = body(trips, index));
                return None;
            }
            Action::Sum(trips) => self.over(trips).sum(|index| body(trips, index)),
            Action::Fold(trips, start, ref fit) => {
                let next = |carried, index| {
                    fitted(self.iteration(trips, &blocks[0], index, Some(carried)) + carried, fit)
                };
                self.over(trips).fold(self.value(start), next)
            }
            Action::Reduce(trips, true) => {
                self.over(trips).reduce(-5000, |index| body(trips, index), Num::max)
            }
            Action::Reduce(trips, false) => {
                let least = |a: (Num, Num), b: (Num, Num)| mux(b.0.lt(a.0), b, a);
                self.over(trips).reduce((5000, -9), |index| (body(trips, index), index), least).1
            }
            Action::ReduceInto(trips, pick) => {
                let from =
                    picked(&self.memories, pick).filter(|it| it.shape().iter().product::<usize>() < 20)?;
                let total = sram("total", from.shape()).load(|_| 0);
                let part = |index: Num| {
                    let scale = body(trips, index).cast(signed(4));
                    let part = sram("part", from.shape());
                    copy(from.reader(), &|place: Num, word: Num| {
                        let columns = from.shape()[from.shape().len() - 1];
                        let row = sum((1..from.shape()[0]).map(|row| place.ge(row * columns)));
                        let place = if from.shape().len() == 2 {
                            vec![row, place - row * columns]
                        } else {
                            vec![place]
                        };
                        part.write(place, word.cast(signed(9)) * scale);
                    });
                    part
                };
                self.over(trips).reduce_into(total, part, |a, b| (a + b).wrap(signed(14)));
                self.memories.push(Memory::Sram(total));
                return None;
            }
            Action::While(start) => {
                let halve = |(left, _): (Num, Num)| {
                    ((left >> 1).floor(), self.nested(&blocks[0], &[left]).cast(signed(9)))
                };
                state_machine((self.value(start).bits(0..4), 0), |(left, _)| left.gt(0), halve).1
            }
            Action::Parallel(count, depth) => {
                let (queue, total) = (
                    depth.into_iter().fold(fifo("queue"), Fifo::depth),
                    reg("popped", self.value(0).bit(0).num()),
                );
                let push = || {
                    let arm = self.arm(true);
                    over(count).each(|index| queue.push(arm.nested(&blocks[0], &[index])));
                };
                let pop =
                    || total.set(over(count).sum(|_| self.arm(false).nested(&blocks[1], &[queue.pop()])));
                if count % 2 == 0 {
                    parallel([&push, &pop])
                } else {
                    parallel([&pop, &push])
                }
                total.get()
            }
            Action::Stages(trips, is_queued) => self.over(Trips { most: 3, ..trips }).sum(|index| {
                let (length, inner) = (self.length(trips), Trips { most: 3, ..trips });
                let (queue, memory) = (fifo("queue").depth(12), sram("between", 12));
                let run = |side: usize, value: Num| self.iteration(inner, &blocks[side], index, Some(value));
                over(length)
                    .each(|at| if is_queued { queue.push(run(0, at)) } else { memory.write(at, run(0, at)) });
                over(length).sum(|at| run(1, if is_queued { queue.pop() } else { memory.at(at) }))
            }),
            _ => return None,
        };
        Some((result, WIDEST_FACTOR))
    }
}
