//! Every command on every design of the gallery, at its usual size and at ten times that.

use std::path::Path;

use millrace::prelude::*;

use crate::coefficients::random_taps;
use crate::gallery::{GALLERY, build_with};
use crate::measure::{Cost, header, millrace};
use crate::{Result, choose, measure};

/// Each command's name, and its words on the command line.
const COMMANDS: [(&str, &str); 7] = [
    ("gen", "gen"),
    ("sim", "sim"),
    ("cycle", "sim --engine cycle"),
    ("cosim", "cosim"),
    ("analyze", "analyze"),
    ("report", "report"),
    ("explore", "explore"),
];
const SAMPLES: u64 = 1000;

/// Settings that make ten times the work. Every stream is ten times as long, too.
const TENFOLD: &[(&str, &str)] = &[
    ("fir", "taps=taps.csv"),
    ("matvec", "weights=weights.csv"),
    ("table", "values=weights_flat.csv"),
    ("ddc", "rate=40"),
    ("copy", "n=80"),
    ("dot", "n=10240"),
    ("outer_product", "m=200 n=205"),
    ("gemm", "m=69 n=69 k=69"),
    ("tpch_q6", "n=40960"),
    ("sobel", "rows=200 cols=205"),
    ("histogram", "n=40960 bins=2560"),
    ("kmeans", "n=2560"),
    ("smith_waterman", "m=200 n=205"),
    ("spmv", "rows=100 cols=100 entries=2560"),
    ("merge_sort", "n=2048"),
    ("corner_turn", "cols=50000"),
    ("cfar", "gates=640"),
    ("radar", "pulses=32 gates=256"),
    ("dram_copy", "n=655360"),
    ("elementwise", "max_len=10240"),
    ("moving_avg", "max_len=10240"),
    ("moving_avg2", "max_len=10240"),
    ("scalar_product", "max_len=10240"),
    ("cic", "rate=80"),
    ("resample", "up=30 down=20"),
    ("fft", "n=512"),
    ("tdfir", "n=640"),
    ("fdfir", "n=512"),
    ("qr", "m=20 n=8"),
];

/// A cell has the CPU seconds at both sizes. Rows are chosen by design, command, `cli` or `library`.
pub fn run(folder: &Path, chosen: &[&str]) -> Result {
    let kinds =
        [GALLERY.iter().map(|it| it.name).collect(), COMMANDS.map(|it| it.0).into(), vec!["cli", "library"]];
    let [designs, commands, ways] = choose(kinds, chosen)?;
    write_coefficients(folder)?;
    header(&[&["Design", "Through"], &commands[..]].concat());
    for way in ways {
        // Verilator's runtime is built once for a machine, and not for a design.
        time(folder, way, "cosim", "quantize", "in_bits=3", SAMPLES)?;
        for design in &designs {
            let large = TENFOLD.iter().find(|it| it.0 == *design).map_or("", |it| it.1);
            let cell = |command: &&str| -> Result<String> {
                let usual = time(folder, way, command, design, "", SAMPLES)?;
                Ok(format!("{usual:.2}, {:.2}", time(folder, way, command, design, large, 10 * SAMPLES)?))
            };
            let cells = commands.iter().map(cell).collect::<Result<Vec<_>>>()?;
            println!("| `{design}` | {way} | {} |", cells.join(" | "));
        }
    }
    Ok(())
}

fn write_coefficients(folder: &Path) -> Result {
    let taps: Vec<_> = random_taps(320).iter().map(f64::to_string).collect();
    let weights: Vec<_> = random_taps(625).iter().map(|tap| (tap * 25_000.0).round().to_string()).collect();
    let rows: Vec<_> = weights.chunks(25).map(|row| row.join(",")).collect();
    for (name, lines) in [("taps.csv", taps), ("weights.csv", rows), ("weights_flat.csv", weights)] {
        std::fs::write(folder.join(name), lines.join("\n"))?;
    }
    Ok(())
}

fn time(folder: &Path, way: &str, command: &str, design: &str, settings: &str, samples: u64) -> Result<f64> {
    let samples = samples.to_string();
    let mut process = measure::job("command", &[command, design, settings, &samples])?;
    if way == "cli" {
        process = millrace();
        process.args(crate::find(&COMMANDS, command)?.split(' ')).args([design, "--samples", &samples]);
        process.args(settings.split_whitespace().flat_map(|setting| ["--set", setting]));
    }
    Ok(Cost::of(process.current_dir(folder).env("MILLRACE_CACHE", folder.join(way)))?.cpu_seconds)
}

/// The same through the library, where `explore` has only the search for formats.
pub fn job(words: &[&str]) -> Result<serde_json::Value> {
    let &[command, design, settings, samples] = words else { return Err("a job has four words".into()) };
    let design = build_with(design, settings.split_whitespace().filter_map(|it| it.split_once('=')))?;
    let count = samples.parse()?;
    let samples = Samples::default().count(count);
    match command {
        "gen" => drop(design.hardware()?),
        "sim" => drop(design.sim().samples(count).run()?),
        "cycle" => drop(design.sim().engine(Engine::Cycle).samples(count).run()?),
        "cosim" => drop(design.cosim().samples(count).run()?),
        "analyze" => drop(design.analyze_on(&samples)?),
        "report" => drop(design.report_on(&samples)?),
        _ => drop(design.ideal().trade_off(None)?),
    }
    Ok(().into())
}
