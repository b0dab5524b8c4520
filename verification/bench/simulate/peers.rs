//! Runs a peer on the workload in a folder, and gives its outputs a second. A peer fails unless its
//! output equals ours.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::{Cost, python};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// A compiled peer is built in each of these ways, and the fastest counts.
const SETTINGS: [&str; 3] = ["-O2", "-O3", "-O3 -funroll-loops --param=max-completely-peel-times=128"];

pub fn apytypes(folder: &Path) -> Result<f64> {
    rate(python("simulate/with_apytypes.py").current_dir(folder))
}

pub fn ac_fixed(folder: &Path) -> Result<f64> {
    let pythons = fs::read_dir(Path::new(ROOT).join("target/venv/lib"))?.flatten();
    let mut headers = pythons.map(|it| it.path().join("site-packages/hls4ml/templates/quartus/ac_types"));
    let headers = headers.find(|it| it.exists()).ok_or("there is no ac_fixed.h; run scripts/bench")?;
    compiled(folder, "c++", "with_ac_fixed.cpp", &[&headers])
}

pub fn plain(folder: &Path) -> Result<f64> {
    compiled(folder, "cc", "plain.c", &[])
}

/// `None` on a processor without it.
pub fn avx2(folder: &Path) -> Result<Option<f64>> {
    let has_avx2 = fs::read_to_string("/proc/cpuinfo").is_ok_and(|it| it.contains(" avx2"));
    has_avx2.then(|| compiled(folder, "cc", "avx2.c", &[])).transpose()
}

fn compiled(folder: &Path, compiler: &str, source: &str, includes: &[&Path]) -> Result<f64> {
    let source = Path::new(ROOT).join("verification/bench/simulate").join(source);
    SETTINGS.iter().try_fold(0.0, |fastest: f64, flags| {
        let mut build = Command::new(compiler);
        build.current_dir(folder).args(flags.split(' ')).args([
            "-march=native",
            "-DNDEBUG",
            "-I.",
            "-o",
            "peer",
        ]);
        Cost::of(build.args(includes.iter().flat_map(|&it| [Path::new("-isystem"), it])).arg(&source))?;
        Ok(fastest.max(rate(Command::new(folder.join("peer")).current_dir(folder))?))
    })
}

fn rate(command: &mut Command) -> Result<f64> {
    Ok(Cost::of(command)?.figure("rate").ok_or("the peer gave no rate")?)
}
