//! The FFT and the two FIR banks, against plain sums.

use std::f64::consts::TAU;

use millrace::prelude::*;
use millrace::sim::{Outcome, Simulation, cosim_all};

use super::print_row;
use crate::support::gallery::{build, build_with};
use crate::support::{random, steps};

type Pair = [f64; 2];

/// The published M, N and K.
const SMALL: [usize; 3] = [20, 1024, 12];
const LARGE: [usize; 3] = [64, 4096, 128];

fn dot(terms: impl Iterator<Item = (Pair, Pair)>) -> Pair {
    terms.fold([0.0; 2], |[re, im], ([a, b], [c, d])| [re + a * c - b * d, im + a * d + b * c])
}

fn phasor(turns: f64) -> Pair {
    [(TAU * turns).cos(), (TAU * turns).sin()]
}

/// `sign` is that of the exponent.
fn dft(x: &[Pair], sign: f64) -> Vec<Pair> {
    let bin = |k: usize| dot((0..x.len()).map(|i| (x[i], phasor(sign * (i * k) as f64 / x.len() as f64))));
    (0..x.len()).map(bin).collect()
}

/// The greatest distance in any block of `length`, as a share of that block's greatest magnitude.
fn relative_error(actual: &[f64], expected: &[Pair], length: usize) -> f64 {
    assert_eq!(actual.len(), 2 * expected.len());
    let block_error = |(actual, expected): (&[f64], &[Pair])| {
        let errors = actual.chunks(2).zip(expected).map(|(got, [re, im])| (got[0] - re).hypot(got[1] - im));
        errors.fold(0.0, f64::max) / expected.iter().map(|[re, im]| re.hypot(*im)).fold(0.0, f64::max)
    };
    actual.chunks(2 * length).zip(expected.chunks(length)).map(block_error).fold(0.0, f64::max)
}

#[derive(Clone, Copy, Debug)]
enum Data {
    Random,
    /// All -1 - j, for the greatest sum of products.
    Corner,
    /// The corners nearest to a tone, for the greatest bin.
    SquareWave,
}

impl Data {
    const ALL: [Self; 3] = [Self::Random, Self::Corner, Self::SquareWave];

    /// Finer than any port, so that errors include the rounding of inputs.
    fn numbers(self, count: usize, seed: u64) -> Vec<Pair> {
        let noise = random(2 * count, -1 << 40..=1 << 40, seed);
        let number = |i: usize| match self {
            Self::Random => [0, 1].map(|part| noise[2 * i + part] as f64 / 2f64.powi(40)),
            Self::Corner => [-1.0; 2],
            Self::SquareWave => phasor((i as f64 + 0.5) / 16.0).map(f64::signum),
        };
        (0..count).map(number).collect()
    }
}

/// Gives a port the nearest values that it can hold.
fn feed<'a>(simulation: Simulation<'a>, design: &Accel, port: &str, numbers: &[Pair]) -> Simulation<'a> {
    let frac = design.range_of(port).unwrap().format().frac;
    let nearest = |part: &f64| ((part * 2f64.powi(frac)).round() as i64).min((1 << frac) - 1);
    simulation.input(port, steps(numbers.as_flattened().iter().map(nearest), frac))
}

fn matched(outcome: Result<Outcome>) -> Outcome {
    let outcome = outcome.unwrap();
    assert!(outcome.mismatch.is_none(), "{:?}", outcome.mismatch);
    outcome
}

struct Bank {
    line: String,
    design: Accel,
    sizes: [usize; 3],
    is_circular: bool,
}

impl Bank {
    fn new(design: &str, sizes @ [m, n, k]: [usize; 3]) -> Self {
        let line = format!("{design} m={m} n={n} k={k}");
        Self { design: build(&line), line, sizes, is_circular: design == "fdfir" }
    }

    /// Co-simulates within the published tolerance, and gives the run and its error.
    fn check(&self, data: Data) -> (Outcome, f64) {
        let [m, n, k] = self.sizes;
        let (x, h) = (data.numbers(m * n, 1), data.numbers(m * k, 2));
        let (length, terms) = if self.is_circular { (n, n) } else { (n + k - 1, k) };
        // At the full length, what wraps around lands on the zeros after the samples.
        let output = |x: &[Pair], h: &[Pair], i: usize| {
            dot((0..k).filter_map(|j| Some((h[j], *x.get((i + length - j) % length)?))))
        };
        let filters = x.chunks(n).zip(h.chunks(k));
        let expected: Vec<Pair> =
            filters.flat_map(|(x, h)| (0..length).map(move |i| output(x, h, i))).collect();

        let run =
            matched(feed(feed(self.design.cosim(), &self.design, "x", &x), &self.design, "h", &h).run());
        let error = relative_error(&run.floats("y"), &expected, length);
        assert!(error <= 10.0 * terms as f64 * 2f64.powi(-23), "{}, {data:?}: {error:e}", self.line);
        (run, error)
    }
}

#[test]
fn the_fft_is_the_fourier_transform_at_a_sample_a_cycle() {
    let cases = [(1, false), (2, false), (4, true), (8, false), (32, true), (256, false)];
    let designs = cases.map(|(n, is_inverse)| build(&format!("fft n={n} blocks=3 inverse={is_inverse}")));
    let inputs = cases.map(|(n, _)| Data::ALL.map(|data| data.numbers(n, 1)).concat().repeat(2));
    let runs = cosim_all(designs.iter().zip(&inputs).map(|(design, x)| feed(design.cosim(), design, "x", x)));
    for (((n, is_inverse), x), run) in cases.into_iter().zip(&inputs).zip(runs.unwrap()) {
        let (run, sign) = (matched(run), if is_inverse { 1.0 } else { -1.0 });
        let expected: Vec<Pair> = x.chunks(n).flat_map(|block| dft(block, sign)).collect();
        let error = relative_error(&run.floats("y"), &expected, n);
        assert!(error < 2f64.powi(-14), "{n} points: {error:e}");
        assert!(run.cycles.unwrap() < 2 * 5 * n as u64 + 50, "{n} points: {:?} cycles", run.cycles);
    }
}

#[test]
fn every_order_and_direction_gives_its_latency_and_indices() {
    for n in [1, 2, 4, 8, 16, 32] {
        for (is_inverse, is_reversed) in [(false, false), (false, true), (true, false), (true, true)] {
            let fft = Fft::new(n, 20, 20).unwrap();
            let fft = if is_inverse { fft.inverse() } else { fft };
            let fft = if is_reversed { fft.taking_bit_reversed() } else { fft };
            let design = accel("bins", || {
                let (x, y) = (complex_input("x", fixed(-1.0..1.0, 20)), complex_output("y"));
                over(n + fft.latency()).each(|time| {
                    let bin = fft.step(time, x.read());
                    when(time.ge(fft.latency()), || {
                        y.write(bin);
                        stream_out("index", fft.index(time));
                    });
                });
            });
            let (design, x) = (design.unwrap(), Data::Random.numbers(n, 1));
            let reversed = |i: usize| (0..n.ilog2()).fold(0, |bits, bit| bits << 1 | i >> bit & 1);
            let sent: Vec<Pair> =
                (0..2 * n - 1).map(|i| x[if is_reversed { reversed(i) } else { i % n }]).collect();
            let run = feed(design.sim().engine(Engine::Reference), &design, "x", &sent).run().unwrap();

            let order: Vec<usize> = (0..n).map(|i| if is_reversed { i } else { reversed(i) }).collect();
            assert_eq!(run.floats("index"), order.iter().map(|&i| i as f64).collect::<Vec<_>>());
            let bins = dft(&x, if is_inverse { 1.0 } else { -1.0 });
            let expected: Vec<Pair> = order.iter().map(|&i| bins[i]).collect();
            assert!(relative_error(&run.floats("y"), &expected, n) < 2f64.powi(-18), "{fft:?}");
        }
    }
}

#[test]
fn a_size_that_is_no_power_of_two_is_refused() {
    for size in [0, 12, 1 << 25] {
        assert_eq!(Fft::new(size, 8, 8).unwrap_err().message(), format!("an FFT cannot have {size} points"));
    }
    assert_eq!(build_with("fdfir", [("n", "13")]).unwrap_err().message(), "an FFT cannot have 13 points");
}

#[test]
fn the_banks_meet_their_tolerances() {
    let direct = [[1, 1, 1], [3, 31, 7], [2, 3, 5]].map(|sizes| Bank::new("tdfir", sizes));
    let circular = [[1, 1, 1], [3, 32, 7], [2, 16, 16]].map(|sizes| Bank::new("fdfir", sizes));
    for bank in direct.iter().chain(&circular) {
        for data in Data::ALL {
            bank.check(data);
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn the_banks_meet_their_tolerances_at_the_published_sizes() {
    for sizes @ [m, n, k] in [SMALL, LARGE] {
        // Each of three transforms has a twiddle between pairs of stages, and the spectra have one product.
        let circular_products = 3 * (n.ilog2() as usize / 2 - 1) + 1;
        for (design, products) in [("fdfir", circular_products), ("tdfir par=16", k)] {
            let (bank, work) = (Bank::new(design, sizes), (4 * m * n * products) as u64);
            let (run, error) = bank.check(Data::Random);
            print_row(&bank.line, &bank.design, &run, work);
            let multipliers = bank.design.analyze_on(&Samples::default().count(1)).unwrap().multipliers;
            let busy = work as f64 / multipliers as f64 / run.cycles.unwrap() as f64;
            eprintln!("{}: relative error {error:.1e}, multipliers {:.1}% busy", bank.line, 100.0 * busy);
            assert!(sizes == SMALL || busy >= 0.9);
        }
    }
}

#[test]
fn the_fft_takes_no_list_of_reals_for_complex_numbers() {
    let folder = crate::support::Workspace::new();
    folder.write("reals.csv", "0.5\n0.25\n0\n0\n");
    folder.assert_refuses(
        &mut folder.millrace("sim fft --set n=2 --in x=reals.csv"),
        &["complex", "not pairs"],
    );
    folder.write("pairs.csv", "0.5,0.25\n0.125,0\n");
    folder.json("sim fft --engine reference --set n=2 --in x=pairs.csv --out y=y.csv");
    assert_eq!(folder.read("y.csv"), "0.625,0.25\n0.375,0.25\n");
}
