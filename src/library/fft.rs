//! A streaming fast Fourier transform: a single path of radix-2² stages, joined by delays.

use std::f64::consts::TAU;

use crate::builder::{MAX_ENTRIES, Num, Operand, Table, mux, sum};
use crate::library::{Complex, complex};
use crate::{Error, Result};

/// A transform of consecutive blocks, which takes one sample and gives one in each evaluation.
/// Neither direction scales its result.
#[derive(Clone, Copy, Debug)]
pub struct Fft {
    stages: i32,
    frac: i32,
    twiddle_frac: i32,
    is_inverse: bool,
    takes_bit_reversed: bool,
}

impl Fft {
    /// The forward transform of `size` points, from natural order to bit-reversed order. Twiddle factors
    /// have `twiddle_frac` fraction bits, and products with them are rounded to `frac`. All else is exact.
    pub fn new(size: usize, frac: i32, twiddle_frac: i32) -> Result<Self> {
        // The first stage has a table of a whole block.
        if !size.is_power_of_two() || size > MAX_ENTRIES {
            let error = Error::new(format!("an FFT cannot have {size} points"));
            return Err(error.help(format!("give a power of two, up to {MAX_ENTRIES}")));
        }
        let stages = size.ilog2() as i32;
        Ok(Self { stages, frac, twiddle_frac, is_inverse: false, takes_bit_reversed: false })
    }

    /// The same with conjugate twiddle factors. After the forward transform it gives the input times the size.
    pub fn inverse(self) -> Self {
        Self { is_inverse: true, ..self }
    }

    /// The same from bit-reversed order to natural order, by decimation in time.
    pub fn taking_bit_reversed(self) -> Self {
        Self { takes_bit_reversed: true, ..self }
    }

    /// The evaluations from a block's first sample to its first result.
    pub fn latency(self) -> usize {
        (1 << self.stages) - 1
    }

    /// Takes `sample`, and gives the result that is due. `time` goes up by one in each evaluation, modulo
    /// the size, and a block starts where it is a multiple of the size.
    #[track_caller]
    pub fn step(self, time: impl Operand, sample: Complex) -> Complex {
        // The shift makes a value of this block, so that delays count evaluations of the transform.
        let (mut place, mut value) = (time.num(), sample << 0);
        // The transform's matrix is symmetric, so the same steps backwards take the order that they gave.
        if self.takes_bit_reversed {
            for stage in 0..self.stages {
                (place, value) = butterfly(stage, place, self.rotate(stage, place, value));
            }
        } else {
            for stage in (0..self.stages).rev() {
                (place, value) = butterfly(stage, place, value);
                value = self.rotate(stage, place, value);
            }
        }
        value
    }

    /// The index in its block of the result that [`step`](Self::step) gives at `time`.
    #[track_caller]
    pub fn index(self, time: impl Operand) -> Num {
        let place = time.num() - self.latency();
        let weight = |bit| if self.takes_bit_reversed { bit } else { self.stages - 1 - bit };
        sum((0..self.stages).map(|bit| place.bits(bit..bit + 1) << weight(bit)))
    }

    /// The rotation between `stage` and the one below. Every other one is a quarter turn, with no multiplier.
    #[track_caller]
    fn rotate(self, stage: i32, place: Num, value: Complex) -> Complex {
        if stage == 0 {
            value
        } else if (self.stages - stage) % 2 == 1 {
            let turned = complex(value.im, -value.re);
            mux(
                place.bit(stage) & place.bit(stage - 1),
                if self.is_inverse { -turned } else { turned },
                value,
            )
        } else {
            (value * self.twiddle(stage, place)).round(self.frac)
        }
    }

    /// The factor that `stage` and the one above share.
    #[track_caller]
    fn twiddle(self, stage: i32, place: Num) -> Complex {
        let quarter = 1usize << stage;
        let step = if self.is_inverse { TAU } else { -TAU } / (4 * quarter) as f64;
        let angles =
            [0, 2, 1, 3].into_iter().flat_map(|bin| (0..quarter).map(move |n| step * (bin * n) as f64));
        let part = |name, of: fn(f64) -> f64| {
            let values = angles.clone().map(of);
            Table::within(name, values, 0.5f64.powi(self.twiddle_frac) / 2.0).at(place.bits(0..stage + 2))
        };
        complex(part("cosines", f64::cos), part("sines", f64::sin))
    }
}

/// The sums and then the differences of samples 2^`stage` apart, and the place of each in its block.
/// Nothing is fed back, so the growth is inferred.
#[track_caller]
fn butterfly(stage: i32, place: Num, value: Complex) -> (Num, Complex) {
    let span = 1usize << stage;
    let (place, middle) = (place - span, value.delay(span));
    (place, mux(place.bit(stage), value.delay(2 * span) - middle, middle + value))
}
