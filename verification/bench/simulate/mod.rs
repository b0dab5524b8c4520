//! The native engine's speed beside other bit-true models, and from a file to a file.

mod peers;
mod workload;

use std::path::Path;

use self::workload::Workload;
use crate::measure::{Cost, best, header};
use crate::stream::with_files;
use crate::{Result, coefficients};

pub fn run(folder: &Path) -> Result {
    // First, because a child's peak memory counts what this process held when it started.
    end_to_end(folder)?;
    println!();
    beside_peers(folder)
}

fn beside_peers(folder: &Path) -> Result {
    let (taps, sections) = (coefficients::fir(32)?, coefficients::biquads()?);
    let random = |length, bits, coef_bits| Workload::fir(coefficients::random_taps(length), bits, coef_bits);
    let workloads = [
        ("FIR, 32 taps, 16 bits", Workload::fir(taps, 16, 16)),
        ("FIR, 128 taps, 16 bits", random(128, 16, 16)),
        ("FIR, 11 taps, 12 bits", random(11, 12, 12)),
        ("FIR, 63 taps, 24 by 18 bits", random(63, 24, 18)),
        ("FIR, 32 taps, 40 bits", random(32, 40, 40)),
        ("4 biquads, 16 bits", Workload::biquads(sections)),
        ("Matrix product, 128³, 16 bits", Workload::matrix(128)),
    ];
    println!();
    header(&["Design", "millrace", "APyTypes", "`ac_fixed`", "Plain C", "AVX2", "Over the faster library"]);
    for (label, workload) in workloads {
        let ours = workload.run(folder)?;
        let (apytypes, ac_fixed) = (peers::apytypes(folder)?, peers::ac_fixed(folder)?);
        let avx2 = workload.suits_avx2().then(|| peers::avx2(folder)).transpose()?.flatten();
        let rates = [Some(ours), Some(apytypes), Some(ac_fixed), Some(peers::plain(folder)?), avx2];
        let cells = rates.map(|rate| rate.map(millions).unwrap_or_default());
        println!("| {label} | {} | {:.1} |", cells.join(" | "), ours / apytypes.max(ac_fixed));
    }
    Ok(())
}

/// To about three figures.
fn millions(rate: f64) -> String {
    format!("{:.*}", (8.0 - rate.log10().floor()).clamp(0.0, 2.0) as usize, rate / 1e6)
}

fn end_to_end(folder: &Path) -> Result {
    header(&["File", "Samples", "Wall s", "CPU s", "MB"]);
    for extension in ["wav", "npy"] {
        for samples in ["1000000", "10000000"] {
            // Making the input also builds the design.
            let mut command = with_files(folder, "sim", "fir", extension, samples)?;
            let Cost { wall_seconds, cpu_seconds, megabytes, .. } = best(|| Cost::of(&mut command))?;
            println!("| {extension} | {samples} | {wall_seconds:.2} | {cpu_seconds:.2} | {megabytes:.0} |");
        }
    }
    Ok(())
}
