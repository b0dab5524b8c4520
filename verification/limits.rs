//! A design past a limit of `docs/limits.md` is refused at its line, quickly and in little memory.

use std::process::{Command, Stdio};

use millrace::prelude::*;
use wait4::Wait4;

use crate::support::assert_mentions;

const HUGE: usize = usize::MAX;

/// What the error must say, and a design on one input.
type Case = (&'static str, fn(Num) -> Num);

const REFUSED_AT_ONCE: [Case; 17] = [
    ("4096 bits", |_| stream_in("wide", signed(u32::MAX))),
    ("limit of 4096", |_| stream_in("fine", fixed(-1.0..1.0, i32::MAX))),
    ("4096 bits", |x| (0..64).fold(x, |x, _| x * x)),
    ("256 bits", |x| (x * x).sqrt().round(4000)),
    ("limit of 16777216", |x| x.delay(HUGE)),
    ("16777216 words", |x| sram("m", [HUGE, HUGE]).at((x, x))),
    ("2097152 words", |x| table("t", 0..u64::MAX).at(x)),
    ("2097152 words", |x| Table::within("t", 0.., 0.5).at(x)),
    ("67108864 words", |x| dram_in("a", HUGE, signed(8)).at(x)),
    ("65536 words", |x| constant(regfile("r", HUGE).shape().len()) + x),
    ("1 to 1024", |_| row_in("row", HUGE, signed(8))[0]),
    ("1 to 1024", |_| row_in("row", 0, signed(8))[0]),
    ("1 to 4096", |x| over(1 << 30).par(HUGE).sum(|i| x * i)),
    ("65536 copies", |x| nested(3, 4096, x)),
    ("65536 copies", |x| nested(100, 2, x)),
    ("limit of 256", |x| nested(100_000, 1, x)),
    ("1300000 operations", |x| sum((0..HUGE).map(|k| x * k))),
];

/// These are refused only when their operations or words have been counted.
const REFUSED_WHEN_FULL: [Case; 5] = [
    ("2097152 words", |x| table("t", (0..u64::MAX).filter(|k| k % 3 > 0)).at(x)),
    ("2097152 words", |x| Table::within("t", std::iter::successors(Some(0.1), |y| Some(y + 0.1)), 0.5).at(x)),
    ("1300000 operations", |x| (0..1 << 21).fold(x, |y, _| y ^ x)),
    ("1300000 operations", |x| sum((0..HUGE).filter(|k| k % 2 == 0).map(|k| x * k))),
    ("1300000 operations", |x| {
        over(4096).par(4096).sum(|i| over(16).par(16).sum(|j| (0..30).fold(x, |y, _| y * i + j)))
    }),
];

fn nested(depth: usize, lanes: usize, x: Num) -> Num {
    if depth == 0 { x + 1 } else { over(4096).par(lanes).sum(|_| nested(depth - 1, lanes, x)) }
}

fn assert_refused(&(message, design): &Case) {
    let error = accel("large", || stream_out("y", design(stream_in("x", unsigned(8))))).unwrap_err();
    assert_mentions(error.message(), &[message]);
    assert_eq!(error.site().unwrap().file, file!(), "{error}");
}

#[test]
fn each_limit_is_named() {
    REFUSED_AT_ONCE.iter().for_each(assert_refused);
}

/// Runs itself once for each case, so that the peak memory is that case's own.
#[test]
#[ignore = "for scripts/fuzz"]
fn long_run_of_measured_refusals() {
    let mut cases = REFUSED_AT_ONCE.iter().chain(&REFUSED_WHEN_FULL);
    if let Ok(index) = std::env::var("LIMIT_CASE") {
        return assert_refused(cases.nth(index.parse().unwrap()).unwrap());
    }
    let mut worst = (0f64, 0);
    for (index, (message, _)) in cases.enumerate() {
        let mut this = Command::new(std::env::current_exe().unwrap());
        this.args(["--ignored", "long_run_of_measured_refusals"]).env("LIMIT_CASE", index.to_string());
        let used = this.stdout(Stdio::null()).spawn().unwrap().wait4().unwrap();
        assert!(used.status.success(), "case {index}");
        let (seconds, bytes) = ((used.rusage.utime + used.rusage.stime).as_secs_f64(), used.rusage.maxrss);
        println!("case {index}, {message}: {seconds:.2} CPU s, {} MB", bytes / 1_000_000);
        worst = (worst.0.max(seconds), worst.1.max(bytes));
    }
    assert!(worst.0 < 1.0 && worst.1 < 200_000_000, "{worst:?}");
}
