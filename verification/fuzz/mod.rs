//! The differential fuzzer: random designs, on which the reference, the Verilog and the C must agree.

mod case;
mod check;
mod control;
mod generate;
mod memory;
mod shrink;
mod vector;
mod write;

use std::process::Command;

use millrace::sim::Simulator;

use self::case::Case;
use self::check::{Subject, Verdict, check};
use self::generate::{LARGE, SMALL, Size};
use crate::support::setting;

/// Designs to a build.
const BATCH: usize = 50;
const VERILATOR: Subject = Subject::Verilog(Simulator::Verilator);
const ICARUS: Subject = Subject::Verilog(Simulator::Icarus);

pub fn design(seed: u64) -> millrace::Result<millrace::Accel> {
    write::design(&generate::case(seed, LARGE))
}

/// Checks designs from seed `first` on, until `wanted` of them have run and agreed.
fn fuzz(first: u64, wanted: usize, size: Size, subjects: &[Subject]) {
    let (mut seeds, mut agreed, mut trapped, mut refused, mut values) = (first.., 0, 0, 0, 0);
    while agreed < wanted {
        let cases: Vec<Case> =
            seeds.by_ref().take(BATCH.min(wanted - agreed)).map(|seed| generate::case(seed, size)).collect();
        for (case, verdict) in cases.iter().zip(check(&cases, subjects)) {
            match verdict {
                Verdict::Agreed(compared) => (agreed, values) = (agreed + 1, values + compared),
                Verdict::Trapped => trapped += 1,
                Verdict::Refused => refused += 1,
                Verdict::Failed(why) => {
                    eprintln!("seed {} fails: {why}", case.seed);
                    let (small, why) = shrink::shrink(case.clone(), why, |case| {
                        check(std::slice::from_ref(case), subjects).remove(0)
                    });
                    let accel = write::design(&small).unwrap();
                    let text = accel.text(millrace::Stage::Ir).unwrap_or_default();
                    let kept = accel.hardware().and_then(|it| it.write(env!("CARGO_TARGET_TMPDIR")));
                    panic!("{small:?}\n{text}\nits hardware: {kept:?}\nseed {} fails: {why}", case.seed);
                }
            }
        }
        assert!(
            trapped + refused < BATCH + agreed,
            "most designs do not run: {trapped} trapped, {refused} refused"
        );
    }
    println!(
        "{subjects:?}: {agreed} designs agree on {values} values, {trapped} stop on the same error, {refused} are refused"
    );
}

#[test]
fn random_designs_agree_under_verilator() {
    fuzz(0, 10, LARGE, &[VERILATOR, Subject::Lint]);
}

/// Two writes of this design are answered a few cycles apart, after a long rest.
#[test]
fn the_cycle_engine_wakes_for_each_answer_from_dram() {
    assert!(matches!(check(&[generate::case(101_022, LARGE)], &[VERILATOR])[..], [Verdict::Agreed(_)]));
}

/// This design takes far more cycles than the lengths of its inputs suggest.
#[test]
fn the_cycle_model_waits_for_slow_loops() {
    assert!(matches!(check(&[generate::case(1_040_186, SMALL)], &[VERILATOR])[..], [Verdict::Agreed(_)]));
}

#[test]
fn small_random_designs_agree_on_every_engine() {
    fuzz(1 << 20, 50, SMALL, &[VERILATOR, ICARUS, Subject::C]);
}

#[test]
fn random_designs_agree_in_c() {
    fuzz(1 << 21, 100, LARGE, &[Subject::C, Subject::Lint]);
}

/// The address sanitizer must be loaded before all else, so this takes a process of its own.
#[test]
fn random_designs_agree_in_c_under_sanitizers() {
    let runtime = Command::new("cc").arg("-print-file-name=libasan.so").output().unwrap().stdout;
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "--nocapture", "fuzz::long_run_in_c"]);
    command.env("CFLAGS", "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all");
    command
        .env("LD_PRELOAD", String::from_utf8(runtime).unwrap().trim())
        .env("ASAN_OPTIONS", "detect_leaks=0");
    let output = command.env("FUZZ_DESIGNS", setting("FUZZ_SANITIZED", 12).to_string()).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains("designs agree"), "{printed}");
    println!("{printed}");
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_in_c() {
    fuzz(setting("FUZZ_SEED", 1000), setting("FUZZ_DESIGNS", 2000) as usize, LARGE, &[Subject::C]);
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_of_large_designs() {
    let wanted = setting("FUZZ_DESIGNS", 2000) as usize / 100;
    fuzz(setting("FUZZ_SEED", 1000), wanted, LARGE, &[VERILATOR, ICARUS, Subject::C, Subject::Lint]);
}

#[test]
#[ignore = "a long run, for scripts/fuzz"]
fn long_run_on_every_engine() {
    fuzz(
        setting("FUZZ_SEED", 1000),
        setting("FUZZ_DESIGNS", 2000) as usize,
        SMALL,
        &[VERILATOR, ICARUS, Subject::C],
    );
}

#[test]
fn a_failure_shrinks_to_the_step_that_causes_it() {
    fn has_delay(steps: &[case::Step]) -> bool {
        steps.iter().any(|step| {
            matches!(step.action, case::Action::Delay(..)) || step.blocks.iter().any(|it| has_delay(it))
        })
    }
    let large = (0..)
        .map(|seed| generate::case(seed, LARGE))
        .find(|case| case.steps.len() > 10 && has_delay(&case.steps))
        .unwrap();
    let judge = |case: &Case| {
        if has_delay(&case.steps) { Verdict::Failed("a delay".into()) } else { Verdict::Agreed(0) }
    };
    let (small, _) = shrink::shrink(large, String::new(), judge);
    assert!(matches!(small.steps[..], [case::Step { action: case::Action::Delay(..), .. }]), "{small:?}");
}
