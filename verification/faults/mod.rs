//! How many seeded faults in the gallery's Verilog co-simulation catches. See `docs/benchmarks.md`.

mod inject;
mod prove;

use fastrand::Rng;
use millrace::Accel;
use millrace::sim::{DramTiming, cosim_all};

use self::inject::{Fault, faults};
use self::prove::is_harmless;
use crate::support::gallery::build;
use crate::support::setting;

/// Streams, tables, function units, feedback, reactive control and DRAM, in designs that build quickly.
/// The arrays are ragged, and long enough to fill the queues. The transform is small enough for the prover.
const DESIGNS: [&str; 16] = [
    "fir",
    "matvec",
    "quantize",
    "function",
    "distance",
    "color",
    "biquads",
    "cic",
    "resample",
    "copy",
    "fft n=4 bits=6",
    "arbiter",
    "shared_resource",
    "dot n=3001 tile=50 par=2",
    "histogram n=3001 bins=2001",
    "gemm m=71 n=11 k=9 par=2 tile=4",
];
/// The chance of a stall, the length of a spell, the samples and DRAM's latency, in each run. A fault that
/// survives one goes on to the next. All but the first are in lockstep, and so see a fault that changes no result.
const RUNS: [(f64, u16, u64, u16); 7] = [
    (0.3, 0, 1000, 40),
    (0.0, 0, 100_000, 1),
    (0.1, 1000, 20_000, 40),
    (0.0, 20, 1000, 2000),
    (0.9, 0, 1000, 40),
    (0.5, 200, 50, 1),
    (0.3, 50, 5000, 40),
];

/// Those of `faults` that one run does not catch.
fn survivors(design: &Accel, verilog: &str, faults: &[Fault], run: usize) -> Vec<Fault> {
    let (stall, spells, samples, latency) = RUNS[run];
    let dram = DramTiming { latency, ..DramTiming::default() };
    let cosim = |fault: &Fault| {
        let cosim = design.cosim().stall(stall).spells(spells).samples(samples).dram(dram);
        let cosim = if run > 0 { cosim.lockstep() } else { cosim };
        cosim.seed(run as u64).verilog(fault.applied_to(verilog))
    };
    // A design that fails anyway would seem to give every fault away.
    cosim(&Fault::default()).run().unwrap();
    let verdicts = faults.iter().zip(cosim_all(faults.iter().map(cosim)).unwrap());
    verdicts
        .filter_map(|(fault, verdict)| verdict.unwrap().mismatch.is_none().then(|| fault.clone()))
        .collect()
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_of_injected_faults() {
    let (each, mut left, mut harmless) = (setting("FAULTS_EACH", 32) as usize, [0; RUNS.len()], 0);
    for (line, index) in DESIGNS.iter().zip(0..) {
        let design = build(line).buses(1, 64).unwrap();
        let hardware = design.hardware().unwrap();
        let (verilog, mut rng) = (&hardware.verilog, Rng::with_seed(setting("FAULTS_SEED", 0) << 32 | index));
        let faults = faults(verilog, &mut rng);
        let mut faults = rng.choose_multiple(faults, each);
        assert_eq!(faults.len(), each, "{line}");
        for (run, left) in left.iter_mut().enumerate() {
            faults = survivors(&design, verilog, &faults, run);
            *left += faults.len();
        }
        for fault in faults {
            let is_harmless = is_harmless(&hardware, &fault.applied_to(verilog));
            harmless += usize::from(is_harmless);
            println!(
                "{} in {line}, line {}",
                if is_harmless { "harmless" } else { "missed" },
                fault.shown_in(verilog)
            );
        }
    }
    let (total, missed) = (each * DESIGNS.len(), left[RUNS.len() - 1] - harmless);
    println!(
        "of {total} changes, these are left after each run: {left:?}, and {harmless} are proven harmless"
    );
    assert!(missed * 100 <= (total - harmless) * 5, "{missed} faults are missed");
}
