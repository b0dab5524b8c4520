//! Synthesises designs, and gives the logic cells that each item of the estimator costs.

use millrace::prelude::*;
use serde_json::{Value, json};

use super::{Sample, solve};
use crate::{Result, gallery};

/// Designs of the gallery with their settings, and the bits of their buses. `scripts/bench estimate`
/// checks the others.
pub const FITTED_GALLERY: [(&str, u32); 9] = [
    ("biquads", 32),
    ("cic stages=4", 32),
    ("copy n=32", 32),
    ("resample", 32),
    ("dot par=2 tile=256", 64),
    ("dram_copy", 256),
    ("histogram", 128),
    ("merge_sort n=16", 32),
    ("smith_waterman m=32 n=32", 64),
];

pub fn fit(target: Target) -> Result<Value> {
    let mut designs = kernels()?;
    for (line, bits) in FITTED_GALLERY {
        designs.push((line.into(), gallery::build(line).buses(1, bits)?));
    }
    let mut samples = Vec::new();
    for (name, design) in designs {
        let design = design.target(target);
        let (estimate, area) = (design.estimate()?, design.synth()?.area()?);
        let counts = estimate.items.into_iter().map(|(item, count)| (item, count as f64));
        samples.push(Sample { name, counts: counts.collect(), measured: area.logic_cells as f64 });
    }
    let costs = solve(&samples).into_iter().map(|(item, cost)| (item, (cost * 1e3).round() / 1e3));
    Ok(json!(costs.collect::<std::collections::BTreeMap<_, _>>()))
}

fn inputs(count: usize, bits: u32) -> Vec<Num> {
    (0..count).map(|k| stream_in(&format!("x{k}"), signed(bits))).collect()
}

/// Designs that are each mostly of one or two items.
fn kernels() -> Result<Vec<(String, Accel)>> {
    let mut kernels = Vec::new();
    let mut add = |name: String, body: &dyn Fn()| -> Result {
        kernels.push((name, accel("kernel", body)?.dsp(Dsp::None).clock(200.0)?));
        Ok(())
    };
    for (count, bits) in [(24, 6), (8, 40)] {
        add(format!("a sum of {count} words of {bits} bits"), &|| stream_out("y", sum(inputs(count, bits))))?;
    }
    add("differences".into(), &|| {
        let x = inputs(10, 16);
        stream_out("y", sum(x.windows(2).map(|pair| (pair[0] - pair[1] * 4).abs())));
    })?;
    add("roundings".into(), &|| {
        stream_out("y", sum(inputs(8, 24).into_iter().map(|x| (x * 0.0625).round(0).saturate(-5000..=7000))));
    })?;
    add("maxima".into(), &|| stream_out("y", inputs(11, 18).into_iter().fold(constant(0), Num::max)))?;
    for bits in [7, 15] {
        add(format!("products of {bits} bits"), &|| {
            stream_out("y", sum(inputs(4, bits).chunks(2).map(|pair| pair[0] * pair[1])));
        })?;
    }
    for steps in [20, 100, 3000] {
        add(format!("a delay of {steps}"), &|| {
            let x = stream_in("x", signed(24));
            stream_out("y", x + x.delay(steps));
        })?;
    }
    for (index_bits, bits) in [(4, 40), (6, 20), (7, 12)] {
        add(format!("a table of {} words of {bits} bits", 1 << index_bits), &|| {
            let mut rng = fastrand::Rng::with_seed(bits);
            let words = table("words", (0..1 << index_bits).map(|_| rng.i64(0..1 << bits)));
            let x = stream_in("x", unsigned(index_bits));
            stream_out("y", words.at(x) + x);
        })?;
    }
    Ok(kernels)
}
