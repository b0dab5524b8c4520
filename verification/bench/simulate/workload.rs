//! Runs a gallery design, and leaves what a peer needs to do the same: the parameters in `case.h` and
//! `case.json`, and the input and our output in `x.bin` and `y.bin`, as 64-bit counts of steps.

use std::fs;
use std::path::Path;

use millrace::prelude::{Engine, Fixed};
use serde_json::json;

use crate::Result;
use crate::gallery::build;

const SAMPLES: usize = 1 << 18;
const REPEATS: usize = 15;
/// A section's b0, b1, b2, a0, a1 and a2.
const SECTION: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Fir,
    Biquads,
    Matrix,
}

pub struct Workload {
    kind: Kind,
    /// The count of taps or of sections, or a matrix's side.
    size: usize,
    bits: i32,
    coef_bits: i32,
    coef_frac: i32,
    /// In steps.
    coefficients: Vec<i64>,
}

impl Workload {
    pub fn fir(taps: Vec<f64>, bits: i32, coef_bits: i32) -> Self {
        let (size, coef_frac) = (taps.len(), coef_bits - 1);
        Self { kind: Kind::Fir, size, bits, coef_bits, coef_frac, coefficients: in_steps(&taps, coef_frac) }
    }

    pub fn biquads(sections: Vec<f64>) -> Self {
        let (size, coefficients) = (sections.len() / SECTION, in_steps(&sections, 14));
        Self { kind: Kind::Biquads, size, bits: 16, coef_bits: 16, coef_frac: 14, coefficients }
    }

    pub fn matrix(size: usize) -> Self {
        Self { kind: Kind::Matrix, size, bits: 16, coef_bits: 16, coef_frac: 0, coefficients: Vec::new() }
    }

    pub fn suits_avx2(&self) -> bool {
        self.kind == Kind::Fir && self.bits.max(self.coef_bits) <= 16 && self.sum_bits() <= 32
    }

    /// Gives the outputs a second of the quickest run.
    pub fn run(&self, folder: &Path) -> Result<f64> {
        let design = build(&self.gallery_line(folder)?);
        let (inputs, output, length, frac): (&[&str], _, _, _) = match self.kind {
            Kind::Matrix => (&["a", "b"], "c", self.size * self.size, 0),
            _ => (&["x"], "y", SAMPLES, self.bits - 1),
        };
        let (mut rng, end) = (fastrand::Rng::with_seed(0), 1 << (self.bits - 1));
        let x: Vec<i64> = (0..inputs.len() * length).map(|_| rng.i64(-end..end)).collect();
        let simulation = || {
            inputs.iter().zip(x.chunks(length)).fold(
                design.sim().engine(Engine::Native),
                |it, (port, steps)| {
                    it.input(port, steps.iter().map(move |&step| Fixed::from_raw(step, frac)))
                },
            )
        };
        let outcome = simulation().run()?;
        let y = outcome.output(output).iter().map(|it| it.shifted(frac).to_i64()).collect::<Option<Vec<_>>>();
        self.describe(folder, &x, &y.ok_or("an output is past 64 bits")?)?;
        let mut seconds = f64::INFINITY;
        for _ in 0..REPEATS {
            seconds = seconds.min(simulation().keep(0).run()?.model_seconds);
        }
        Ok(length as f64 / seconds)
    }

    /// The coefficients that share one sum.
    fn rows(&self) -> impl Iterator<Item = &[i64]> {
        self.coefficients.chunks(if self.kind == Kind::Fir { self.size } else { SECTION })
    }

    /// The fewest bits that hold any sum, and its rounding.
    fn sum_bits(&self) -> i32 {
        let gain = |row: &[i64]| row.iter().map(|it| it.abs()).sum::<i64>() + 1;
        let largest = self.rows().map(gain).max().unwrap_or((self.size as i64) << (self.coef_bits - 1));
        self.bits + largest.ilog2() as i32 + 1
    }

    fn gallery_line(&self, folder: &Path) -> Result<String> {
        let Self { size, bits, coef_bits, .. } = self;
        let decimal = |&step: &i64| Fixed::from_raw(step, self.coef_frac).to_string();
        let line = |row: &[i64]| row.iter().map(decimal).collect::<Vec<_>>().join(",") + "\n";
        let path = folder.join("coefficients.csv");
        fs::write(&path, self.rows().map(line).collect::<String>())?;
        // The line is split at spaces, which the folders above this one may have.
        let path = path.strip_prefix(std::env::current_dir()?).unwrap_or(&path).display();
        Ok(match self.kind {
            Kind::Fir => format!("fir taps={path} in_bits={bits} coef_bits={coef_bits} out_bits={bits}"),
            Kind::Biquads => format!("biquads sections={path} in_bits={bits} coef_bits={coef_bits}"),
            Kind::Matrix => format!("gemm m={size} n={size} k={size} tile={size} bits={bits}"),
        })
    }

    fn describe(&self, folder: &Path, x: &[i64], y: &[i64]) -> Result {
        let kind = format!("{:?}", self.kind).to_uppercase();
        let case = json!({
            "KIND": kind,
            "SIZE": self.size,
            "BITS": self.bits,
            "COEF_BITS": self.coef_bits,
            "COEF_FRAC": self.coef_frac,
            "SUM_BITS": self.sum_bits(),
            "COEFFICIENTS": self.coefficients,
            "INPUTS": x.len(),
            "OUTPUTS": y.len(),
        });
        let defines =
            case.as_object().into_iter().flatten().map(|(name, value)| format!("#define {name} {value}\n"));
        let defines = defines.collect::<String>().replace('[', "{").replace(']', "}");
        fs::write(folder.join("case.h"), format!("#define {kind}\n{defines}"))?;
        fs::write(folder.join("case.json"), case.to_string())?;
        fs::write(folder.join("x.bin"), bytemuck::cast_slice(x))?;
        Ok(fs::write(folder.join("y.bin"), bytemuck::cast_slice(y))?)
    }
}

fn in_steps(values: &[f64], frac: i32) -> Vec<i64> {
    values.iter().map(|value| (value * 2f64.powi(frac)).round() as i64).collect()
}
