//! A linear program over difference constraints, as in retiming (Leiserson and Saxe, 1991).
//!
//! Each round finds the best set of stages to move one way, and moves it as far as it can go.

use super::closure::lightest_closure;

/// How many constraints the search may look at, counting repeats: this, and some more for each.
const EFFORT: (usize, usize) = (1 << 22, 32);

/// Stages, which all lie from 0 to `last`, to be chosen so that their weighted sum is least.
pub struct Problem {
    pub stages: Vec<u32>,
    /// `None` for one that must stay.
    pub weights: Vec<Option<i64>>,
    /// The second stage is at least the first plus the third. They hold at the start.
    pub constraints: Vec<(usize, usize, i64)>,
    pub last: u32,
}

impl Problem {
    pub fn solve(&mut self) {
        let (mut idle, mut effort) = (0, EFFORT.0 + EFFORT.1 * self.constraints.len());
        for direction in [1, -1].into_iter().cycle() {
            match self.improve(direction, &mut effort) {
                Some(true) => idle = 0,
                Some(false) if idle == 0 => idle += 1,
                _ => break,
            }
        }
    }

    /// Each constraint as the stage that would drag the other along, that other, and the room between them.
    fn drags(&self, direction: i64) -> impl Iterator<Item = (usize, usize, i64)> + '_ {
        self.constraints.iter().map(move |&(from, to, gap)| {
            let room = i64::from(self.stages[to]) - i64::from(self.stages[from]) - gap;
            if direction > 0 { (from, to, room) } else { (to, from, room) }
        })
    }

    fn room(&self, node: usize, direction: i64) -> i64 {
        i64::from(if direction > 0 { self.last - self.stages[node] } else { self.stages[node] })
    }

    /// Gives whether anything moved, unless the effort has run out.
    fn improve(&mut self, direction: i64, effort: &mut usize) -> Option<bool> {
        let count = self.stages.len();
        let weight =
            |node: usize| Some(self.weights[node].filter(|_| self.room(node, direction) > 0)? * direction);
        let tight = self.drags(direction).filter(|&(_, _, room)| room == 0).map(|(from, to, _)| [from, to]);
        let moves = lightest_closure((0..count).map(weight), tight.collect(), effort)?;
        let moved = || (0..count).filter(|&node| moves[node]);
        let between = self.drags(direction).filter(|&(from, to, _)| moves[from] && !moves[to]).map(|it| it.2);
        let Some(step) = moved().map(|node| self.room(node, direction)).chain(between).min() else {
            return Some(false);
        };
        moved().for_each(|node| self.stages[node] = (i64::from(self.stages[node]) + step * direction) as u32);
        Some(true)
    }
}
