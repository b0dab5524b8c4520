//! Seeded damage to data files, decimals, plans and options gives a result or an error, never a panic.
//!
//! FPCore and Esterel source have such tests beside their other errors. `FUZZ_DESIGNS` sets the length.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use millrace::ErrorKind;
use millrace::data::read_matrix;
use millrace::prelude::*;

use crate::support::gallery::build;
use crate::support::{Workspace, setting};

const STRANGERS: [&str; 16] = [
    ",",
    ";",
    "\t",
    "\"",
    "\n",
    "\r",
    "#",
    "-",
    ".",
    "e",
    "0",
    "4294967296",
    "e-9999",
    "\0",
    "−",
    "\u{feff}",
];

fn rounds(quick: u64) -> impl Iterator<Item = Rng> {
    let first = setting("FUZZ_SEED", 0) << 32;
    (0..quick * setting("FUZZ_DESIGNS", 100) / 100).map(move |round| Rng::with_seed(first + round))
}

fn damaged(whole: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let span = start..bytes.len().min(start + rng.usize(..5));
        let new = match rng.u8(..5) {
            0 => Vec::new(),
            1 => bytes[span.clone()].repeat(2),
            2 => vec![[0, 0x7f, 0xff, rng.u8(..)][rng.usize(..4)]; span.len()],
            3 => span.clone().map(|_| whole[rng.usize(..whole.len())]).collect(),
            _ => STRANGERS[rng.usize(..STRANGERS.len())].into(),
        };
        bytes.splice(span, new);
    }
    bytes
}

/// Gives `read` damaged copies of `whole`. Some must pass and some fail, or the damage teaches nothing.
fn fuzz(whole: &[u8], quick: u64, read: impl Fn(&[u8]) -> Result<()>) {
    read(whole).unwrap();
    let mut seen = [false; 2];
    for bytes in rounds(quick).map(|mut rng| damaged(whole, &mut rng)) {
        let result = catch_unwind(AssertUnwindSafe(|| read(&bytes)));
        let error = result.unwrap_or_else(|_| panic!("on {}", bytes.escape_ascii())).err();
        assert!(error.iter().all(|it| it.kind() == ErrorKind::Input), "{}: {error:?}", bytes.escape_ascii());
        seen[usize::from(error.is_some())] = true;
    }
    assert_eq!(seen, [true; 2]);
}

#[test]
fn damaged_data_files() {
    let workspace = Workspace::new();
    let fuzz_file = |name: &str, whole: &[u8]| {
        fuzz(whole, 1000, |bytes| {
            workspace.write(name, bytes);
            read_matrix(workspace.path(name)).map(drop)
        });
    };
    fuzz_file("a.csv", b"Run 3\n\"a\",b\n0.5,-1e2 # note\r\n,\n\"2\",+.25\n");
    fuzz_file("a.csv", "\u{feff}sep=;\n;re;im\n;0,5;−2\n;3;4,5E1\n".as_bytes());
    let (pixels, sound) = (build("sobel rows=4 cols=5"), build("fir"));
    for (name, design, port) in
        [("a.npy", &pixels, "edges"), ("a.png", &pixels, "edges"), ("a.wav", &sound, "y")]
    {
        design
            .sim()
            .engine(Engine::Reference)
            .samples(4)
            .output_file(port, workspace.path(name))
            .run()
            .unwrap();
        fuzz_file(name, &std::fs::read(workspace.path(name)).unwrap());
    }
}

#[test]
fn damaged_decimals_read_as_rust_reads_them() {
    for whole in ["-12.5e-3", "+.000125", "18446744073709551616E+2"] {
        fuzz(whole.as_bytes(), 2000, |bytes| {
            let text = String::from_utf8_lossy(bytes);
            let (ours, rusts) = (text.parse::<Real>()?.to_f64(), text.parse::<f64>().unwrap());
            assert!(ours == rusts || !rusts.is_normal(), "{ours}");
            Ok(())
        });
    }
}

#[test]
fn damaged_plans() {
    let workspace = Workspace::new();
    let design = ideal("mix", || {
        let x = stream_in("x", real(1.0..=2.0));
        stream_out("y", 0.3 * x + 0.21 * x.delay(1));
    });
    let design = design.unwrap();
    let plan = design.optimise(&Goal::max_error(0.01)).unwrap().precision();
    fuzz(serde_json::json!(plan).to_string().as_bytes(), 1000, |bytes| {
        workspace.write("plan.json", bytes);
        design.planned(&PrecisionPlan::read(workspace.path("plan.json"))?).map(drop)
    });
}

#[test]
fn damaged_options() {
    const COMMANDS: [&str; 3] =
        ["gen quantize", "sim quantize --engine reference --samples 3", "gen dram_copy --set n=4 --emit c"];
    const OPTIONS: &str = "--clock=100 --set=in_bits=9 --set=out_frac=-2 --set=rounding=odd --set=bits=8 --buses=2 \
        --bus-bits=64 --uniform-frac=4 --max-error=2^-3 --sqnr=20 --seed=1 --arg=x=1 --frames=x=1,2 --stall=0.5 \
        --max-trips=9 --idle-polls=9 --dram-latency=9 --target=ice40 --in=x=x.csv --out=y=y.csv";
    const VALUES: [&str; 10] =
        ["", "0", "-1", "nan", "inf", "1e308", "1e-320", "2^9999", "4294967295", "18446744073709551615"];
    let (workspace, options) = (Workspace::new(), OPTIONS.split(' ').collect::<Vec<_>>());
    workspace.write("x.csv", "1\n");
    let mut seen = [false; 3];
    for mut rng in rounds(200) {
        let (name, value) = options[rng.usize(..options.len())].rsplit_once('=').unwrap();
        let value = match rng.bool() {
            true => VALUES[rng.usize(..VALUES.len())].into(),
            // An argument cannot hold a zero byte, and a file must stay in the workspace.
            false => String::from_utf8_lossy(&damaged(value.as_bytes(), &mut rng)).replace(['\0', '/'], ""),
        };
        let mut command = workspace.millrace(COMMANDS[rng.usize(..COMMANDS.len())]);
        let output = command.arg(format!("{name}={value}")).output().unwrap();
        let Some(status @ 0..=2) = output.status.code() else { panic!("{command:?}: {output:?}") };
        assert!(status == 0 || output.stderr.starts_with(b"error"), "{command:?}: {output:?}");
        seen[status as usize] = true;
    }
    assert!(seen[0] && seen[2]);
}
