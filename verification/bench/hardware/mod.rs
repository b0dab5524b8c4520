//! Cells and clock rates of constant filters and matrices, beside other generators through one flow.

mod case;
mod peers;

use std::path::Path;

use millrace::prelude::*;
use millrace::synth::Synth;

use self::case::{Case, cases};
use crate::Result;
use crate::measure::header;

const CLOCK_MHZ: f64 = 280.0;

enum Maker {
    /// With the largest error that is allowed, unless the result is exact.
    Millrace(Flow, Option<f64>),
    /// A script of this folder, with its arguments.
    Peer(&'static [&'static str]),
}

struct Contender {
    name: &'static str,
    maker: Maker,
    seeds: u32,
    enters: fn(&Case) -> bool,
}

const CONTENDERS: [Contender; 7] = [
    Contender {
        name: "millrace-fixed",
        maker: Maker::Millrace(Flow::Fixed, None),
        seeds: 3,
        enters: |_| true,
    },
    Contender {
        name: "millrace-stream",
        maker: Maker::Millrace(Flow::Stream, None),
        seeds: 3,
        enters: |_| true,
    },
    Contender {
        name: "millrace-rounded",
        maker: Maker::Millrace(Flow::Fixed, Some(1.0 / 32768.0)),
        seeds: 3,
        enters: |it| it.name == "fir32",
    },
    Contender {
        name: "da4ml",
        maker: Maker::Peer(&["with_da4ml.py"]),
        seeds: 3,
        enters: |it| !it.takes_dsps,
    },
    Contender {
        name: "da4ml-defaults",
        maker: Maker::Peer(&["with_da4ml.py", "--defaults"]),
        seeds: 3,
        enters: |it| ["fir32", "matrix16x16"].contains(&it.name),
    },
    Contender { name: "xls", maker: Maker::Peer(&["with_xls.py"]), seeds: 1, enters: is_small },
    Contender { name: "verilog", maker: Maker::Peer(&["with_verilog.py"]), seeds: 1, enters: is_small },
];

/// With a multiplier for each weight, a large matrix takes too long to route.
fn is_small(case: &Case) -> bool {
    case.weights.concat().len() <= 64
}

/// A contender's design for a case, once it has been checked.
struct Entry {
    synth: Synth,
    setting: String,
    latency: Option<usize>,
}

/// `chosen` names cases and contenders. Where it names none of a kind, all of that kind run.
pub fn run(folder: &Path, chosen: &[&str]) -> Result {
    let cases = cases()?;
    let names = [cases.iter().map(|it| it.name).collect(), CONTENDERS.map(|it| it.name).to_vec()];
    let [case_names, contender_names] = crate::choose(names, chosen)?;
    println!();
    header(&[
        "Case",
        "Contender",
        "Setting",
        "Latency",
        "Logic",
        "Flip-flops",
        "DSPs",
        "MHz",
        "Merit",
        "Registers",
    ]);
    for case in cases.iter().filter(|it| case_names.contains(&it.name)) {
        for contender in
            CONTENDERS.iter().filter(|it| contender_names.contains(&it.name) && (it.enters)(case))
        {
            let folder = tempfile::tempdir_in(folder)?;
            let entry = match contender.maker {
                Maker::Millrace(flow, max_error) => ours(case, flow, max_error, folder.path())?,
                Maker::Peer(script) => smallest(case, script, folder.path())?,
            };
            println!("| {} | {} | {} |", case.name, contender.name, measure(case, &entry, contender.seeds)?);
        }
    }
    Ok(())
}

fn dsp(case: &Case) -> Dsp {
    if case.takes_dsps { Dsp::Auto } else { Dsp::None }
}

/// What merit divides by: occupied cells, or beside DSP blocks, logic cells.
fn cells(case: &Case, area: millrace::Area) -> u64 {
    if case.takes_dsps { area.logic_cells } else { area.logic_cells.max(area.flip_flops) }
}

fn ours(case: &Case, flow: Flow, max_error: Option<f64>, folder: &Path) -> Result<Entry> {
    let mut design =
        case.design(folder)?.target(Target::Ecp5).dsp(dsp(case)).interface(flow).clock(CLOCK_MHZ)?;
    let mut setting = format!("{CLOCK_MHZ} MHz");
    if let Some(error) = max_error {
        design = design.ideal().optimise(&Goal::max_error(error))?;
        setting += &format!(", error 2^{}", error.log2());
    }
    let (inputs, step) = (case.inputs(), case.step());
    let run = design.cosim().input("x", inputs.iter().map(|&x| x as f64 * step)).run()?;
    let (outputs, exact) = (run.output("y"), case.outputs(&inputs));
    let is_near = |(y, &exact): (&Fixed, &i64)| {
        (y.to_f64() - exact as f64 * step * step).abs() <= max_error.unwrap_or(0.0)
    };
    if outputs.len() != exact.len() || !outputs.iter().zip(&exact).all(is_near) {
        return Err(format!("millrace's {} is wrong", case.name).into());
    }
    let latency = design.hardware()?.interface.latency.map(|cycles| cycles as usize);
    Ok(Entry { synth: design.synth()?, setting, latency })
}

/// Of a peer's candidates, the one with the fewest cells.
fn smallest(case: &Case, script: &[&str], folder: &Path) -> Result<Entry> {
    let mut entries = Vec::new();
    for peers::Candidate { name, verilog, latency } in peers::candidates(script, case, folder)? {
        let synth = Synth::verilog(verilog, "top", Target::Ecp5, dsp(case));
        entries.push((cells(case, synth.area()?), Entry { synth, setting: name, latency: Some(latency) }));
    }
    Ok(entries.into_iter().min_by_key(|entry| entry.0).ok_or("the peer wrote nothing")?.1)
}

/// The columns from the setting on.
fn measure(case: &Case, entry: &Entry, seeds: u32) -> Result<String> {
    let runs =
        (1..=seeds).map(|seed| Ok(entry.synth.clone().seed(seed).run()?)).collect::<Result<Vec<_>>>()?;
    let mut rates = runs.iter().map(|run| run.fmax_mhz).collect::<Option<Vec<_>>>().ok_or("no clock rate")?;
    rates.sort_by(f64::total_cmp);
    let (area, median) = (runs[0].area, rates[rates.len() / 2]);
    let spread =
        if seeds > 1 { format!(" ({:.0} to {:.0})", rates[0], rates[rates.len() - 1]) } else { "".into() };
    let is_registered = |port: &&str| {
        !runs[0].unregistered_pins.iter().any(|pin| pin.strip_suffix("_tdata").unwrap_or(pin) == *port)
    };
    let columns = [
        entry.setting.clone(),
        entry.latency.map(|cycles| cycles.to_string()).unwrap_or_default(),
        area.logic_cells.to_string(),
        area.flip_flops.to_string(),
        area.dsps.to_string(),
        format!("{median:.0}{spread}"),
        format!("{:.1}", 1e3 * median / cells(case, area) as f64),
        ["x", "y"].into_iter().filter(is_registered).collect::<Vec<_>>().join(", "),
    ];
    Ok(columns.join(" | "))
}
