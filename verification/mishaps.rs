//! Parallel runs, a kill, a full disk and a damaged cache lose no file and give no stale result.
//!
//! Each test has a cache of its own, and every path has spaces in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::Workspace;

const CACHE: &str = "my cache's \"$HOME\"";
const ICARUS: &str = "cosim --simulator icarus";

struct Desk(Workspace);

impl Desk {
    fn new() -> Self {
        let workspace = Workspace::new();
        workspace.write("x in.csv", "0.5\n0\n0\n");
        workspace.write("y out.csv", "old");
        workspace.write("my taps.csv", "0.5\n0.25\n");
        Self(workspace)
    }

    /// Filters an impulse, after a line of shell.
    fn filter(&self, first: &str, line: &str) -> Command {
        let mut command = self.0.command("bash", "-c");
        command.args([&format!("{first}\nexec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_millrace")]);
        command.args(line.split(' ')).args([
            "fir",
            "--set=taps=my taps.csv",
            "--in=x=x in.csv",
            "--out=y=y out.csv",
        ]);
        command.env("MILLRACE_CACHE", self.0.path(CACHE));
        command
    }

    #[track_caller]
    fn assert_filters(&self, line: &str, expected: &str) {
        let output = self.filter("", line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(self.0.read("y out.csv"), expected, "{line}");
    }

    fn entries(&self) -> Vec<PathBuf> {
        inside(self.0.path(CACHE).join("millrace-builds"))
    }
}

const RESPONSE: &str = "0.25\n0.125\n0\n";

fn inside(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Writes past this many KiB fail, as on a full disk.
fn room(kibibytes: u32) -> String {
    format!("trap '' XFSZ; ulimit -f {kibibytes}")
}

fn survives_parallel_runs_and_damage(line: &str) {
    let desk = Desk::new();
    let runs = [(); 4].map(|()| desk.filter("", line).stdout(Stdio::null()).spawn().unwrap());
    assert_eq!(runs.map(|mut run| run.wait().unwrap().code()), [Some(0); 4]);
    assert_eq!(desk.0.read("y out.csv"), RESPONSE);

    desk.0.write("my taps.csv", "0.5\n0.75\n");
    desk.assert_filters(line, "0.25\n0.375\n0\n");

    for file in desk.entries().iter().flat_map(inside).filter(|file| !file.ends_with(".seal")) {
        fs::write(file, "damaged").unwrap();
    }
    desk.0.write("my taps.csv", "0.5\n0.25\n");
    desk.assert_filters(line, RESPONSE);
    assert_eq!(desk.entries()[0].parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn parallel_runs_changed_taps_and_damaged_entries() {
    ["sim --engine native", ICARUS].into_iter().for_each(survives_parallel_runs_and_damage);
}

#[test]
#[ignore = "builds Verilator's runtime twice, for scripts/fuzz"]
fn long_run_of_mishaps_under_verilator() {
    survives_parallel_runs_and_damage("cosim");
}

#[test]
fn a_kill_in_mid_build_leaves_no_entry() {
    let desk = Desk::new();
    // The compiler's path is part of the key, so the same one serves both runs.
    desk.0.script("cc", "[ -z \"$KILL\" ] && exec cc \"$@\"\n[ \"$1\" = -E ] && exec cc \"$@\"\necho half >model.so; kill -KILL $PPID");
    let run = |first: &str| {
        desk.filter(first, "sim --engine native").env("CC", desk.0.path("cc")).output().unwrap().status
    };
    assert_eq!(run("export KILL=1").signal(), Some(9));
    assert!(desk.entries()[0].join("model.so").exists());
    assert_eq!(desk.0.read("y out.csv"), "old");
    assert!(run("").success());
    assert_eq!(desk.0.read("y out.csv"), RESPONSE);
}

#[test]
fn a_full_disk_in_mid_build_spoils_no_later_run() {
    for line in ["sim --engine native", ICARUS] {
        let desk = Desk::new();
        let output = desk.filter(&room(4), line).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert_eq!((desk.0.read("y out.csv"), desk.entries()), ("old".into(), vec![]), "{line}");
        desk.assert_filters(line, RESPONSE);
    }
}

#[test]
fn a_full_disk_keeps_the_old_outputs() {
    let desk = Desk::new();
    desk.0.write("x in.csv", "0.123046875\n-0.7\n0.9\n".repeat(100));
    for line in ["sim --engine reference", &format!("{ICARUS} --trace run.vcd")] {
        assert!(desk.filter("", line).output().unwrap().status.success());
        ["y out.csv", "run.vcd"].iter().for_each(|name| desk.0.write(name, "old"));
        // Under Icarus, only the waveform is too long.
        let (blocks, file) = if line.contains("trace") { (8, "run.vcd") } else { (1, "y out.csv") };
        desk.0.assert_refuses(&mut desk.filter(&room(blocks), line), &[file, "File too large"]);
    }
}
