//! Times the probes, and gives the fields of the timing model, in picoseconds.

use std::path::Path;
use std::process::Command;

use millrace::synth::Synth;
use millrace::{Dsp, Target};
use serde_json::{Value, json};

use super::probes::{BASE, Probe, probes};
use super::{Sample, solve};
use crate::Result;
use crate::measure::Cost;

const SEEDS: u32 = 2;
/// What Yosys's own mapper allows for a route on a 7-series device.
const XILINX_ROUTE: f64 = 300.0;

/// A probe's slowest path, and the part of it from the clock's edge to its first value.
struct Timed {
    period: f64,
    launch: f64,
}

pub fn fit(target: Target, folder: &Path) -> Result<Value> {
    let probes = probes(target);
    let time = |probe: &Probe| {
        if target == Target::Xilinx { unrouted(probe, folder) } else { routed(probe, target) }
    };
    let times = probes.iter().map(time).collect::<Result<Vec<_>>>()?;
    let register = times.iter().map(|it| it.launch).fold(f64::MAX, f64::min);
    let sample = |(probe, timed): (Probe, Timed)| Sample {
        name: probe.name,
        counts: probe.path.into_iter().map(|(field, count)| (field, count.into())).collect(),
        measured: timed.period - register,
    };
    let mut timing = json!({ "register": register.round() as u32, "fanout": 0, "block_edge": 0 });
    let delays = solve(&probes.into_iter().zip(times).map(sample).collect::<Vec<_>>());
    for (field, delay) in delays.into_iter().filter(|&(field, _)| field != BASE) {
        timing[field] = json!(delay.round() as u32);
    }
    Ok(timing)
}

fn routed(probe: &Probe, target: Target) -> Result<Timed> {
    let mut timed = Timed { period: 0.0, launch: 0.0 };
    for seed in 1..=SEEDS {
        let run = Synth::verilog(&probe.verilog, "probe", target, Dsp::Auto).seed(seed).run()?;
        timed.period += 1e6 / run.fmax_mhz.ok_or("a probe has no clock rate")? / f64::from(SEEDS);
        timed.launch = 1e3 * run.critical_path.first().ok_or("a probe has no path")?.ns;
    }
    Ok(timed)
}

/// The cells' delays from Yosys's `sta`, and a route into each pin that is not wired within a slice.
fn unrouted(probe: &Probe, folder: &Path) -> Result<Timed> {
    std::fs::write(folder.join("probe.v"), &probe.verilog)?;
    // The last step of the script would drop the carry chain's delays.
    let script = "read_verilog probe.v; synth_xilinx -top probe -abc9 -flatten -noiopad -noclkbuf -run :check; \
                  tee -q -o sta.txt sta";
    Cost::of(Command::new("yosys").current_dir(folder).args(["-qq", "-p", script]))?;
    let report = std::fs::read_to_string(folder.join("sta.txt"))?;
    // The path runs backwards, in lines such as `541 name (LUT2.I0->O)`.
    let arc = |line: &str| {
        let (arrival, pin) = (line.split_whitespace().next()?, line.rsplit_once('(')?.1.split_once('.')?.1);
        Some((f64::from(arrival.parse::<u32>().ok()?), pin.split(['-', ')']).next()?.to_string()))
    };
    let arcs: Vec<_> = report.lines().filter_map(arc).collect();
    let [(end, _), .., (launch, _)] = arcs[..] else { return Err(format!("no path in:\n{report}").into()) };
    let routes =
        arcs[..arcs.len() - 1].iter().filter(|(_, pin)| !["CI", "S", "D"].contains(&pin.as_str())).count();
    Ok(Timed { period: end + XILINX_ROUTE * routes as f64, launch })
}
