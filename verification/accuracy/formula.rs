//! A random design over real numbers, which can be written as hardware or computed in doubles.

use fastrand::Rng;
use millrace::prelude::*;

/// Each operand is the place of an earlier value.
#[derive(Clone, Debug)]
enum Step {
    Binary(char, usize, usize),
    Affine(usize, f64, f64),
    Function(usize, usize),
    Delay(usize, usize),
    /// The third value if the first is below the second, and else the fourth; by a `when`, or a `mux`.
    Choice([usize; 4], bool),
    Round(usize, i32, Rounding),
    Saturate(usize, f64),
    Lookup(usize),
    /// Two poles, which may move on only in every second run.
    Resonator(usize, [f64; 2], bool),
    /// One pole, which may be bent by a `tanh` or by a limit.
    Leak(usize, f64, u8),
    /// A loop of loops that scales a total and adds to it.
    Fold([usize; 2], [usize; 2], f64),
    /// Multiples of a value go into a memory, are added to, and are summed.
    Memory([usize; 2], usize),
}

type Pair = (fn(Num) -> Num, fn(f64) -> f64);

const FUNCTIONS: [Pair; 10] = [
    (Num::abs, f64::abs),
    (|x| x * x, |x| x * x),
    (|x| x.abs().sqrt(), |x| x.abs().sqrt()),
    (|x| (x * x + 1).recip(), |x| 1.0 / (x * x + 1.0)),
    (|x| (x.abs() + 0.5).rsqrt(), |x| 1.0 / (x.abs() + 0.5).sqrt()),
    (|x| x.min(2).exp(), |x| x.min(2.0).exp()),
    (|x| (x.abs() + 0.75).log(), |x| (x.abs() + 0.75).ln()),
    (Num::sin, f64::sin),
    (Num::cos, f64::cos),
    (Num::tanh, f64::tanh),
];
const TABLE: [f64; 4] = [0.5, -0.25, 1.0, 0.125];

#[derive(Debug)]
pub struct Formula {
    /// Each input's range, and its fraction bits unless it is real.
    pub inputs: Vec<(f64, f64, Option<i32>)>,
    steps: Vec<Step>,
}

impl Formula {
    pub fn draw(rng: &mut Rng) -> Self {
        let count = [1, 1, 2, 3][rng.usize(..4)];
        let input = |_| {
            let (low, width) = (4.0 * rng.f64() - 3.0, 1.0 + 3.0 * rng.f64());
            if rng.bool() {
                (low, low + width, None)
            } else {
                (low.floor(), (low + width).ceil(), Some(rng.i32(0..12)))
            }
        };
        let inputs: Vec<_> = (0..count).map(input).collect();
        let (length, kinds) = (rng.usize(1..10), [12, 16, 24][rng.usize(..3)]);
        let step = |count: usize| {
            let [a, b, c, d] = [2, 4, count, count].map(|reach| count - 1 - rng.usize(..reach.min(count)));
            let factor = 2.0 * rng.f64() - 1.0;
            match rng.u8(..kinds) {
                0..5 => Step::Binary(['+', '-', '*', '*', '/', 'm', 'M', 'a'][rng.usize(..8)], a, b),
                5..8 => Step::Affine(a, 3.0 * factor, [0.0, rng.f64()][rng.usize(..2)]),
                8..11 => Step::Function(rng.usize(..FUNCTIONS.len()), a),
                11 => Step::Round(a, rng.i32(2..14), Rounding::all()[rng.usize(..10)]),
                12 => Step::Choice([c, d, a, b], rng.bool()),
                13 => Step::Saturate(a, 0.3 + 2.0 * rng.f64()),
                14 => Step::Lookup(a),
                15 | 16 => Step::Delay(a, rng.usize(1..5)),
                17 | 18 => {
                    let radius = [0.3, 0.8, 0.95][rng.usize(..3)];
                    Step::Resonator(a, [1.9 * radius * factor, -radius * radius], rng.u8(..4) == 0)
                }
                19 | 20 => Step::Leak(a, 0.97 * factor, rng.u8(..4)),
                21 | 22 => Step::Fold(
                    [a, b],
                    [rng.usize(1..4), [3, 20, 70][rng.usize(..3)]],
                    [1.0, -1.0, factor, 1.01][rng.usize(..4)],
                ),
                _ => Step::Memory([a, b], rng.usize(1..7)),
            }
        };
        Self { steps: (inputs.len()..inputs.len() + length).map(step).collect(), inputs }
    }

    pub fn design(&self) -> Ideal {
        let write = || {
            let input = |(n, &(low, high, frac)): (usize, &(f64, f64, Option<i32>))| {
                stream_in(&format!("x{n}"), frac.map_or(real(low..=high), |frac| fixed(low..=high, frac)))
            };
            let mut values: Vec<Num> = self.inputs.iter().enumerate().map(input).collect();
            self.steps.iter().for_each(|step| values.push(step.write(&values)));
            stream_out("y", values[values.len() - 1]);
        };
        ideal("formula", write).unwrap()
    }

    /// The output for each row of inputs.
    pub fn compute(&self, rows: &[Vec<f64>]) -> Vec<f64> {
        let (mut past, mut states) = (Vec::<Vec<f64>>::new(), vec![[0.0; 2]; self.steps.len()]);
        for row in rows {
            let mut values = row.clone();
            self.steps
                .iter()
                .zip(&mut states)
                .for_each(|(step, state)| values.push(step.compute(&values, &past, state)));
            past.push(values);
        }
        past.iter().map(|values| values[values.len() - 1]).collect()
    }
}

impl Step {
    fn write(&self, v: &[Num]) -> Num {
        match *self {
            Self::Binary('+', a, b) => v[a] + v[b],
            Self::Binary('-', a, b) => v[a] - v[b],
            Self::Binary('*', a, b) => v[a] * v[b],
            Self::Binary('/', a, b) => v[a] / (v[b].abs() + 0.7),
            Self::Binary('m', a, b) => v[a].min(v[b]),
            Self::Binary('M', a, b) => v[a].max(v[b]),
            Self::Binary(_, a, b) => v[a].atan2(v[b].abs() + 0.5),
            Self::Affine(a, factor, offset) => v[a] * factor + offset,
            Self::Function(n, a) => FUNCTIONS[n].0(v[a]),
            Self::Delay(a, steps) => v[a].delay(steps),
            Self::Choice([a, b, c, d], false) => mux(v[a].lt(v[b] + 0.125), v[c], v[d]),
            Self::Choice([a, b, c, d], true) => {
                let chosen = reg("chosen", v[d]);
                when(v[a].lt(v[b] + 0.125), || chosen.set(v[c] * 0.5));
                chosen.get()
            }
            Self::Round(a, frac, mode) => (v[a] + 0).round_by(frac, mode),
            Self::Saturate(a, limit) => (v[a] + 0).saturate(-limit..=limit),
            Self::Lookup(a) => table("table", TABLE).at((v[a] + 1.0625).floor().saturate(0..=3)),
            Self::Resonator(a, [first, second], is_gated) => {
                let (y1, y2, turn) = (reg("y1", 0), reg("y2", 0), reg("turn", 0));
                let advance = || {
                    let y = v[a] + first * y1.get() + second * y2.get();
                    y2.set(y1.get());
                    y1.set(y);
                };
                if is_gated {
                    _ = when(turn.get().eq(0), advance)
                } else {
                    advance()
                }
                turn.set(turn.get() ^ 1);
                y1.get() - 0.5 * y2.get()
            }
            Self::Leak(a, gain, bend) => {
                let level = reg("level", 0.25);
                level.set(match bend {
                    0 => v[a] + gain * level.get().tanh(),
                    1 => (v[a] + gain * level.get()).saturate(-2..=2),
                    2 => level.get() + (v[a] - level.get()) * (1.0 - gain.abs()),
                    _ => v[a] + gain * level.get(),
                });
                level.get()
            }
            Self::Fold([a, b], [outer, inner], gain) => over(outer).fold(v[a], |total, i| {
                over(inner).fold(total, |total, j| total * gain + v[b] * (i + j) * 0.01)
            }),
            Self::Memory([a, b], words) => {
                let memory = sram("memory", words);
                copy(&|i: Num| v[a] * i * 0.3, &memory);
                over(2).each(|_| over(words).each(|i| memory.write(i, memory.at(i) + v[b] * 0.7)));
                over(words).sum(|i| memory.at(i))
            }
        }
    }

    fn compute(&self, v: &[f64], past: &[Vec<f64>], state: &mut [f64; 2]) -> f64 {
        match *self {
            Self::Binary('+', a, b) => v[a] + v[b],
            Self::Binary('-', a, b) => v[a] - v[b],
            Self::Binary('*', a, b) => v[a] * v[b],
            Self::Binary('/', a, b) => v[a] / (v[b].abs() + 0.7),
            Self::Binary('m', a, b) => v[a].min(v[b]),
            Self::Binary('M', a, b) => v[a].max(v[b]),
            Self::Binary(_, a, b) => v[a].atan2(v[b].abs() + 0.5),
            Self::Affine(a, factor, offset) => v[a] * factor + offset,
            Self::Function(n, a) => FUNCTIONS[n].1(v[a]),
            Self::Delay(a, steps) => past.len().checked_sub(steps).map_or(0.0, |then| past[then][a]),
            Self::Choice([a, b, c, _], by_when) if v[a] < v[b] + 0.125 => {
                v[c] * if by_when { 0.5 } else { 1.0 }
            }
            Self::Choice([.., d], _) => v[d],
            Self::Round(a, ..) => v[a],
            Self::Saturate(a, limit) => v[a].clamp(-limit, limit),
            Self::Lookup(a) => TABLE[(v[a] + 1.0625).floor().clamp(0.0, 3.0) as usize],
            Self::Resonator(a, [first, second], is_gated) => {
                if !is_gated || past.len().is_multiple_of(2) {
                    *state = [v[a] + first * state[0] + second * state[1], state[0]];
                }
                state[0] - 0.5 * state[1]
            }
            Self::Leak(a, gain, bend) => {
                let level = if past.is_empty() { 0.25 } else { state[0] };
                state[0] = match bend {
                    0 => v[a] + gain * level.tanh(),
                    1 => (v[a] + gain * level).clamp(-2.0, 2.0),
                    2 => level + (v[a] - level) * (1.0 - gain.abs()),
                    _ => v[a] + gain * level,
                };
                state[0]
            }
            Self::Fold([a, b], [outer, inner], gain) => {
                let indices = (0..outer).flat_map(|i| (0..inner).map(move |j| (i + j) as f64));
                indices.fold(v[a], |total, index| total * gain + v[b] * index * 0.01)
            }
            Self::Memory([a, b], words) => (0..words).map(|i| v[a] * i as f64 * 0.3 + v[b] * 1.4).sum(),
        }
    }
}
