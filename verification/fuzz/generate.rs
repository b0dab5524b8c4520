//! Draws a case from a seed.

use std::ops::Range;

use fastrand::Rng;
use millrace::prelude::*;

use super::case::{Action, Case, Fit, Index, Pick, Step, Test, Trips};
use super::vector::Chain;

/// The steps of a block at each depth. Tools take a time in proportion to a design's size.
pub type Size = &'static [Range<usize>];
pub const LARGE: Size = &[3..28, 1..8, 1..8, 1..8];
pub const SMALL: Size = &[2..7, 1..3, 1..2];

pub fn case(seed: u64, size: Size) -> Case {
    let mut rng = Rng::with_seed(seed);
    // Each design leans its own way, so that some are all arithmetic and some all control.
    let is_fixed = rng.u8(..8) == 0;
    let leanings = [(); 4].map(|()| [0, 1, 3, 6][rng.usize(..4)]);
    let leanings = if is_fixed {
        [0, leanings[1], 0, 0]
    } else {
        [leanings[0].min(2) + 1, leanings[1], leanings[2], leanings[3]]
    };
    let mut draw = Draw { rng, leanings, size };
    let streams =
        (0..[0, 1, 1, 1, 2, 3][draw.rng.usize(usize::from(is_fixed)..6)]).map(|_| draw.format()).collect();
    let args = (0..draw.rng.usize(1..3)).map(|_| draw.format()).collect();
    let (stall, clock) = (
        draw.one(&[0.0, 0.3, 0.7]),
        draw.one(&[None, None, Some(40.0), Some(150.0), Some(250.0), Some(400.0)]),
    );
    let target = draw.one(&[
        None,
        None,
        Some(Target::Ecp5),
        Some(Target::Ecp5),
        Some(Target::Ice40),
        Some(Target::Xilinx),
    ]);
    let dsp = draw.one(&[Dsp::Auto, Dsp::Auto, Dsp::Variable, Dsp::None]);
    let arrays = (0..draw.one(&[0, 0, 0, 1, 2]) * usize::from(!is_fixed))
        .map(|_| (draw.shape(40), Format { bits: draw.one(&[1, 7, 8, 12, 16, 20, 32]), ..draw.format() }))
        .collect();
    let (bus_bits, buses, frames) = (
        draw.one(&[32, 32, 64, 128, 512]),
        draw.one(&[1, 1, 2]),
        draw.one(&[None, None, None, Some(1), Some(3)]),
    );
    Case {
        seed,
        streams,
        args,
        samples: 20 * (1 + seed % 4),
        stall: if is_fixed { 0.0 } else { stall },
        clock,
        target,
        dsp,
        is_fixed,
        arrays,
        bus_bits,
        buses,
        frames: frames.filter(|_| !is_fixed),
        steps: draw.block(0),
        is_polled: !is_fixed && draw.rng.u8(..10) == 0,
    }
}

struct Draw {
    rng: Rng,
    /// The weights of ports, registers, memories and control, beside 6 for arithmetic.
    leanings: [u32; 4],
    size: Size,
}

impl Draw {
    fn one<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn pick(&mut self) -> Pick {
        let reach = self.one(&[1, 3, 16]);
        self.rng.usize(..reach)
    }

    fn small(&mut self) -> i64 {
        let reach = self.one(&[3, 20, 1000]);
        self.rng.i64(-reach..=reach)
    }

    fn frac(&mut self) -> i32 {
        let reach = self.one(&[0, 0, 3, 8, 30]);
        self.rng.i32(-reach / 2..=reach)
    }

    fn format(&mut self) -> Format {
        let bits = if self.rng.u8(..6) == 0 {
            self.one(&[31, 32, 33, 63, 64, 65, 128, 129])
        } else {
            self.rng.u32(1..13)
        };
        Format { signed: self.rng.bool(), bits, frac: self.frac() }
    }

    fn shape(&mut self, longest: usize) -> Vec<usize> {
        if self.rng.bool() {
            vec![self.rng.usize(1..longest)]
        } else {
            vec![self.rng.usize(1..7), self.rng.usize(1..12)]
        }
    }

    fn lanes(&mut self) -> usize {
        self.one(&[1, 1, 1, 1, 2, 2, 3, 4, 5])
    }

    fn fit(&mut self) -> Fit {
        Fit(self.format(), self.one(Rounding::all()), self.one(Overflow::all()))
    }

    fn test(&mut self) -> Test {
        let relation = self.one(&['<', '>', '≤', '≥', '=', '≠']);
        match self.rng.u8(..8) {
            0..2 => Test::Compare(relation, self.pick(), self.pick()),
            2..5 => Test::Against(relation, self.pick(), self.small()),
            5..7 => Test::Bit(self.pick(), self.rng.i32(-1..3)),
            _ => Test::Both(self.one(&['&', '|', '^', 'r', 'r']), Box::new([self.test(), self.test()])),
        }
    }

    fn indices(&mut self) -> [Index; 2] {
        [(); 2].map(|()| match self.rng.u8(..100) {
            0..15 => Index::Constant(self.rng.usize(..9)),
            15..45 => Index::Data(self.pick()),
            45..99 => Index::Linear(
                self.rng.usize(..2),
                self.one(&[1, 1, 1, 1, 2, -1]),
                self.one(&[0, 0, 0, 1, -1, -2, 3]),
            ),
            _ => Index::Wild(self.pick()),
        })
    }

    fn trips(&mut self) -> Trips {
        let (data, exit) = (
            (self.rng.u8(..3) == 0).then(|| self.pick()),
            (self.rng.u8(..8) == 0).then(|| (self.pick(), self.rng.i32(1..3))),
        );
        let schedule =
            self.one(&[Schedule::Pipelined, Schedule::Pipelined, Schedule::Streaming, Schedule::Sequential]);
        let (start, step) = (self.one(&[0, 0, 0, 1, -2]), self.one(&[1, 1, 1, 1, 2, 3]));
        Trips { start, most: self.rng.i64(0..10), data, step, lanes: self.lanes(), schedule, exit }
    }

    fn block(&mut self, depth: usize) -> Vec<Step> {
        let length = self.rng.usize(self.size[depth].clone());
        (0..length).map(|_| self.step(depth)).collect()
    }

    fn step(&mut self, depth: usize) -> Step {
        let [ports, registers, memories, control] = self.leanings;
        let weights =
            [6, ports, registers, memories, if depth + 1 < self.size.len() { control.min(3) } else { 0 }];
        let mut left = self.rng.u32(..weights.iter().sum::<u32>());
        let kind =
            weights.iter().position(|&weight| left.checked_sub(weight).map(|rest| left = rest).is_none());
        let action = match kind.unwrap() {
            0 => self.arithmetic(),
            1 if self.rng.u8(..4) == 0 => Action::Read(self.pick()),
            1 if self.rng.u8(..6) == 0 => {
                [Action::Beat(self.pick()), Action::Frame(self.trips())][self.rng.usize(..2)].clone()
            }
            1 => Action::Send(self.rng.usize(..8), self.pick()),
            2 => self.register(),
            3 => self.memory(),
            _ => self.control(),
        };
        let blocks = match action {
            Action::When(_) | Action::Parallel(..) | Action::Stages(..) => 2,
            _ => usize::from(kind == Some(4)),
        };
        Step { action, blocks: (0..blocks).map(|_| self.block(depth + 1)).collect() }
    }

    fn arithmetic(&mut self) -> Action {
        if self.rng.u8(..10) == 0 {
            return self.linear();
        }
        let a = self.pick();
        match self.rng.u8(..67) {
            61..64 => {
                let (b, rounding) = (self.pick(), (self.frac(), self.one(Rounding::all())));
                Action::Divide(
                    a,
                    self.one(&[Some(b), None]),
                    self.small() | 1,
                    self.one(&[Some(rounding), Some(rounding), None]),
                )
            }
            64..67 => {
                Action::Function(self.rng.usize(..super::write::FUNCTIONS.len()), a, self.pick(), self.frac())
            }
            60 => Action::Call(self.one(&[0, 1, 3]), a, self.pick()),
            0..2 => Action::Constant(self.small(), self.frac()),
            2..22 => Action::Binary(
                self.one(&['+', '+', '-', '-', '*', '*', 'm', 'M', '&', '|', '^']),
                a,
                self.pick(),
            ),
            22..27 => Action::Scale(a, self.small(), self.frac()),
            27..29 => Action::Abs(a),
            29..31 => Action::Shift(a, self.frac()),
            31..36 => Action::Round(a, self.frac(), self.one(Rounding::all())),
            36..40 => Action::Cast(a, self.fit()),
            40..43 => Action::Saturate(a, self.small(), self.small().abs() + 1),
            43 => Action::Checked(a, self.rng.u32(8..40)),
            44..47 => Action::Bits(a, self.frac(), self.rng.i32(1..12)),
            47..53 => Action::Mux(self.test(), a, self.pick()),
            53..58 => Action::Delay(a, self.one(&[1, 1, 1, 2, 3, 7, 33, 37])),
            _ => Action::Lookup((0..self.one(&[1, 2, 5, 16, 300])).map(|_| self.small()).collect(), a),
        }
    }

    /// A filter, a matrix or a mix of them, often with factors that recur.
    fn linear(&mut self) -> Action {
        let (first, reach, lags) = (self.pick(), self.one(&[1, 1, 2, 8]), self.one(&[1, 4, 12, 40]));
        let inputs: Vec<_> = (0..self.rng.usize(1..10))
            .map(|_| (first + self.rng.usize(..reach), self.rng.usize(..lags)))
            .collect();
        let most = self.one(&[2, 100, 30_000, i64::MAX]);
        let factors: Vec<i64> = (0..self.one(&[2, 20])).map(|_| self.rng.i64(-most..=most)).collect();
        let rows = (0..self.one(&[1, 1, 2, 4]))
            .map(|_| inputs.iter().map(|_| self.one(&factors) * self.one(&[1, -1])).collect());
        let rows = rows.collect();
        Action::Linear(inputs, rows, self.frac())
    }

    fn register(&mut self) -> Action {
        match self.rng.u8(..12) {
            0..2 => Action::Register(self.small()),
            2..5 => Action::Get(self.pick()),
            5..8 => Action::Set(self.pick(), self.pick(), self.fit()),
            8..10 => Action::Accumulate(self.pick()),
            10 => Action::Counter(self.rng.i64(1..12), self.rng.bool()),
            _ => Action::Leak(self.pick(), self.rng.i32(1..4)),
        }
    }

    fn memory(&mut self) -> Action {
        match self.rng.u8(..17) {
            15..17 => Action::Vector(Chain::draw(&mut self.rng)),
            0..2 => Action::Memory { shape: self.shape(14), is_registers: self.rng.u8(..6) == 0 },
            12 => Action::Tiles(self.pick(), self.rng.usize(1..9), self.lanes()),
            13 => Action::Spill(self.pick(), self.lanes() * self.lanes()),
            14 => Action::Stack(self.pick(), self.test()),
            2..6 => Action::Load(self.pick(), self.indices()),
            6..9 => Action::Store(self.pick(), self.indices(), self.pick(), self.fit()),
            9..=10 => Action::Update(self.pick(), self.indices(), self.pick(), self.fit()),
            _ => Action::Copy(self.pick()),
        }
    }

    fn control(&mut self) -> Action {
        match self.rng.u8(..14) {
            8 => Action::Reduce(self.trips(), self.rng.bool()),
            9 => Action::ReduceInto(self.trips(), self.pick()),
            10 => Action::While(self.pick()),
            11 => Action::Parallel(self.rng.i64(1..7), self.one(&[None, Some(1), Some(2)])),
            12 => Action::Stages(self.trips(), self.rng.u8(..3) == 0),
            13 => Action::Each(self.trips()),
            0..3 => Action::When(self.test()),
            3..6 => Action::Each(self.trips()),
            6 => Action::Sum(self.trips()),
            _ => Action::Fold(self.trips(), self.pick(), self.fit()),
        }
    }
}
