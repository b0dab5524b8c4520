//! Generated inputs: random values, mixed with the corners of their range.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use fastrand::Rng;

use crate::fixed::{Fixed, Range};

pub struct Random {
    rng: Rng,
    frac: i32,
    min: IBig,
    /// How many values the range has.
    count: UBig,
    corners: Vec<Fixed>,
    /// The corners that are still to come at the start of a stream. Each seed meets the reset with another.
    opening: Vec<Fixed>,
    /// A corner that is being held, and for how much longer. Sums reach their ends that way.
    run: (usize, u32),
}

impl Random {
    pub fn new(range: &Range, seed: u64, opens_with_corners: bool) -> Self {
        let (min, max, step, frac) = (range.min(), range.max(), range.step(), range.frac());
        let mut corners =
            vec![max.clone(), min.clone(), Fixed::ZERO, step.clone(), -&step, min + &step, max - &step];
        corners.retain(|corner| range.contains(corner));
        let count = UBig::try_from((max - min).raw(frac) + 1).unwrap_or(UBig::ONE);
        let mut opening = if opens_with_corners { corners.clone() } else { Vec::new() };
        Rng::with_seed(!seed).shuffle(&mut opening);
        Self { rng: Rng::with_seed(seed), frac, min: min.raw(frac), count, corners, opening, run: (0, 0) }
    }

    pub fn next(&mut self) -> Fixed {
        if let Some(corner) = self.opening.pop() {
            return corner;
        } else if self.run.1 == 0 {
            self.run = match self.rng.u8(..) {
                0 => (self.rng.usize(..2), self.rng.u32(2..48)),
                1..24 => (self.rng.usize(..self.corners.len()), 1),
                _ => return self.uniform(),
            };
        }
        self.run.1 -= 1;
        self.corners[self.run.0].clone()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.rng.usize(..end)
    }

    fn uniform(&mut self) -> Fixed {
        let offset = match u64::try_from(&self.count) {
            Ok(count) => self.rng.u64(..count).into(),
            Err(_) => {
                let mut bytes = vec![0; self.count.bit_len() / 8 + 8];
                self.rng.fill(&mut bytes);
                UBig::from_le_bytes(&bytes) % &self.count
            }
        };
        Fixed::from_raw(&self.min + offset, self.frac)
    }
}
