//! Takes a design, or any Verilog module, and gives its cells and its clock rate on a device.
//!
//! Yosys maps the module to cells, and nextpnr packs, places and routes them. Each step is cached by
//! itself, so that seeds share one synthesis. The tools run in a folder of the cache, on files of fixed
//! names, so no path of the user's reaches them.

mod bitstream;
mod estimate;
mod nextpnr;
mod path;
mod yosys;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

pub(crate) use bitstream::Packed;
pub use estimate::Estimate;
pub(crate) use estimate::estimate;
pub use path::Step;

pub use crate::target::Item;

use self::nextpnr::Nextpnr;
use self::path::Sources;
use self::yosys::Mapped;
use crate::accel::Accel;
use crate::error::{Error, Result};
use crate::hardware::Options;
use crate::target::{Area, Dsp, Target};
use crate::tools::Cache;

/// A router never gives up on a design that is too crowded.
const TIME_LIMIT: Duration = Duration::from_secs(3600);

/// A run of the synthesis tools. Make one with [`Accel::synth`] or [`Synth::verilog`].
#[derive(Clone)]
#[must_use = "nothing happens until `run` or `area`"]
pub struct Synth {
    module: Module,
    seed: u32,
    time_limit: Duration,
    sources: Sources,
    estimate: Option<Area>,
    clock_mhz: Option<f64>,
}

/// All that Yosys is given.
#[derive(Clone, Hash)]
struct Module {
    verilog: String,
    top: String,
    target: Target,
    takes_dsps: bool,
}

/// What the tools measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Synthesis {
    /// The family of devices.
    pub target: Target,
    /// The cells taken.
    #[serde(flatten)]
    pub area: Area,
    /// What [`Accel::estimate`] expected them to be. Foreign Verilog has no estimate.
    pub estimate: Option<Area>,
    /// The clock rate after routing, between registers. There is none for Xilinx, which has no router,
    /// or where no path leads from a register to a register.
    pub fmax_mhz: Option<f64>,
    /// The clock that was asked for, if one was.
    pub clock_mhz: Option<f64>,
    /// The slowest path, from its start.
    pub critical_path: Vec<Step>,
    /// The pins that meet logic or a block before a flip-flop. Paths to and from pins are not timed.
    pub unregistered_pins: Vec<String>,
    /// How many of each primitive Yosys made.
    pub cells: BTreeMap<String, u64>,
}

impl Accel {
    /// Prepares to synthesise the design for its target, or for the ECP5 if it has none.
    pub fn synth(&self) -> Result<Synth> {
        let options = self.options_on_device();
        let hardware = self.hardware_with(options)?;
        let Estimate { target, area, .. } = estimate(&hardware.circuit.netlist);
        let sources = Sources::of(&self.design, &hardware);
        let synth = Synth::verilog(hardware.verilog, &hardware.interface.module, target, options.device.dsp);
        let clock_mhz = options.period.map(|_| options.mhz());
        Ok(Synth { sources, estimate: Some(area), clock_mhz, ..synth })
    }

    /// The area that [`synth`](Self::synth) is expected to measure. It needs no tools.
    pub fn estimate(&self) -> Result<Estimate> {
        Ok(estimate(&self.circuit(self.options_on_device())?.netlist))
    }

    pub(crate) fn options_on_device(&self) -> Options {
        let mut options = self.options;
        options.device.target.get_or_insert_default();
        options
    }
}

impl Synth {
    /// Prepares to synthesise the module `top` of some Verilog-2005, whose clock is the pin `clk`.
    /// Products take DSP blocks unless `dsp` is [`Dsp::None`].
    pub fn verilog(verilog: impl Into<String>, top: &str, target: Target, dsp: Dsp) -> Self {
        let module =
            Module { verilog: verilog.into(), top: top.into(), target, takes_dsps: dsp != Dsp::None };
        Self {
            module,
            seed: 1,
            time_limit: TIME_LIMIT,
            sources: Sources::default(),
            estimate: None,
            clock_mhz: None,
        }
    }

    /// Sets the placer's seed, which is 1 by default.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Sets how long each tool may run, which is an hour by default.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Counts the cells, whether or not they fit. This is far quicker than [`run`](Self::run).
    pub fn area(&self) -> Result<Area> {
        Ok(self.map(&Cache::open()?)?.2)
    }

    /// Synthesises, places and routes. A design that does not fit the device is an error.
    pub fn run(&self) -> Result<Synthesis> {
        let (cache, target) = (Cache::open()?, self.module.target);
        let (mapped, nextpnr, area) = self.map(&cache)?;
        check_fit(area, target)?;
        let routed = nextpnr.map(|nextpnr| nextpnr.route(&cache, &mapped, self.seed)).transpose()?.flatten();
        let critical_path = match &routed {
            Some(routed) => path::trace(&routed.path, &mapped.netlist()?, &self.module, &self.sources),
            None => Vec::new(),
        };
        let (fmax_mhz, unregistered_pins) = (routed.map(|it| it.fmax_mhz), mapped.unregistered_pins()?);
        Ok(Synthesis {
            target,
            area,
            estimate: self.estimate,
            fmax_mhz,
            clock_mhz: self.clock_mhz,
            critical_path,
            unregistered_pins,
            cells: mapped.cells,
        })
    }

    fn map(&self, cache: &Cache) -> Result<(Mapped, Option<Nextpnr>, Area)> {
        // Found first, so that nobody waits for Yosys only to learn that it is missing.
        let nextpnr = Nextpnr::find(self.module.target, self.time_limit)?;
        let mapped = yosys::map(cache, &self.module, self.time_limit)?;
        let mut area = mapped.area();
        if let Some(nextpnr) = &nextpnr {
            area.logic_cells = nextpnr.logic_cells(cache, &mapped)?;
        }
        Ok((mapped, nextpnr, area))
    }
}

fn check_fit(area: Area, target: Target) -> Result<()> {
    if area.excess(target).next().is_none() {
        return Ok(());
    }
    let error = Error::new(format!("the design does not fit the {}", target.device()));
    let error = area.excess(target).fold(error, Error::note);
    Err(error.help("use fewer lanes, smaller memories or narrower buses, or choose another target"))
}
