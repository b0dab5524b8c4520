//! What a process costs.

use std::io::read_to_string;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

const REPEATS: usize = 3;

/// The figures include the process's children.
pub struct Cost {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub megabytes: f64,
    pub printed: String,
}

impl Cost {
    /// Runs `command`, which must succeed.
    pub fn of(command: &mut Command) -> Result<Cost> {
        let started = Instant::now();
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let printed = read_to_string(child.stdout.take().ok_or("no standard output")?)?;
        let used = child.wait4()?;
        if !used.status.success() {
            return Err(format!("{command:?} failed ({})", used.status).into());
        }
        Ok(Cost {
            wall_seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            megabytes: used.rusage.maxrss as f64 / 1e6,
            printed,
        })
    }

    /// A number from the JSON object that the process printed.
    pub fn figure(&self, key: &str) -> Option<f64> {
        serde_json::from_str::<serde_json::Value>(&self.printed).ok()?[key].as_f64()
    }
}

/// The quickest of a few runs, which is the one that other work disturbed least.
pub fn best(mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    let costs = (0..REPEATS).map(|_| run()).collect::<Result<Vec<_>>>()?;
    Ok(costs.into_iter().min_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds)).ok_or("no runs")?)
}

/// Runs a script of this folder, with the packages that `scripts/venv` has installed.
pub fn python(script: &str) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(root.join("target/venv/bin/python"));
    command.arg("-B").arg(root.join("verification/bench").join(script));
    command
}

pub fn millrace() -> Command {
    Command::new(env!("CARGO_BIN_EXE_millrace"))
}

/// A command that runs one of [`crate::JOBS`].
pub fn job(name: &str, arguments: &[&str]) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["--job", name]).args(arguments);
    Ok(command)
}

pub fn header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
