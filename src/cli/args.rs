//! The commands and their options.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, value_parser};

use super::explore::Budget;
use crate::accel::Stage;
use crate::emit::Technique;
use crate::fixed::{MAX_BITS, Rounding};
use crate::hardware::{Control, Flow};
use crate::sim::{DramTiming, Engine, Simulator};
use crate::target::{Dsp, Target};

const FRACS: RangeInclusive<i64> = -MAX_BITS as i64..=MAX_BITS as i64;

/// Generates FPGA accelerators with inferred formats, and checks them bit for bit
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the designs, with their parameters and ports
    List,
    /// Write a design as Verilog, or as C
    Gen {
        #[command(flatten)]
        design: Choice,
        /// The folder to write to [default: hdl_out/NAME]
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
        /// What to write
        #[arg(long, value_delimiter = ',', default_value = "verilog")]
        emit: Vec<Product>,
        /// How the C of a reactive program finds its reaction [default: the first that suits it]
        #[arg(long)]
        technique: Option<Technique>,
    },
    /// Run a design in the software model
    Sim {
        #[command(flatten)]
        design: Choice,
        #[command(flatten)]
        data: Data,
        /// What runs it [default: native, or reference if there is no C compiler]
        #[arg(long)]
        engine: Option<Engine>,
        #[command(flatten, next_help_heading = "For the cycle engine")]
        bench: Bench,
    },
    /// Run a design's Verilog beside the software model, and compare every bit
    Cosim {
        #[command(flatten)]
        design: Choice,
        #[command(flatten)]
        data: Data,
        /// What runs the hardware
        #[arg(long, default_value = "verilator")]
        simulator: Simulator,
        #[command(flatten)]
        bench: Bench,
    },
    /// Show the ranges, formats and error bounds that were inferred
    Analyze {
        #[command(flatten)]
        design: Choice,
        /// Show every value, and not only those with a name
        #[arg(long)]
        all: bool,
        /// Show the text form of a stage of the compile instead
        #[arg(long)]
        stage: Option<Stage>,
    },
    /// Search parameters and word lengths against a budget and an accuracy goal
    Explore {
        #[command(flatten)]
        design: Subject,
        #[command(flatten)]
        search: Search,
    },
    /// Measure a design's cells and clock rate with Yosys and nextpnr
    Synth {
        #[command(flatten)]
        design: Choice,
        /// How long each tool may run [default: 3600]
        #[arg(long, value_name = "SECONDS")]
        time_limit: Option<u32>,
    },
    /// Write one HTML page of a design's formats, errors, area, schedule and memories
    Report {
        #[command(flatten)]
        design: Choice,
        /// The file to write [default: hdl_out/NAME/NAME.html]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Start a crate of your own, with a design, its tests and this command line
    New(NewCrate),
    /// Show which outside tools are found, and how to get the others
    Doctor,
    /// Print a shell's script for completing commands, options and designs
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct NewCrate {
    /// The folder to write to
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// The crate's name [default: the folder's]
    #[arg(long)]
    pub name: Option<String>,
    /// Depend on the millrace in this folder [default: where this one came from]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// Depend on the millrace in this repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    pub git: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Product {
    /// NAME.v, and NAME.json
    Verilog,
    /// NAME.c and NAME.h
    C,
    /// The Verilog with a control port, and NAME_driver.h, .c and .py
    Driver,
    /// The Verilog, and NAME_tb.v with its vectors
    Testbench,
    /// The Verilog with a control port, a test bench, and files for FuseSoC, Vivado and LiteX
    Project,
    /// The Verilog behind a serial bridge on a ULX3S, with the drivers and the host's NAME_board.py
    Board,
    /// The same, and NAME.bit from Yosys, nextpnr and ecppack
    Bitstream,
}

/// A design, and how it gets its bits.
#[derive(Args, Clone)]
pub struct Choice {
    #[command(flatten)]
    pub subject: Subject,
    /// Take every format from a plan that `explore` wrote
    #[arg(long, value_name = "FILE", conflicts_with_all = ["goal", "measure"], help_heading = "Precision")]
    pub plan: Option<PathBuf>,
    /// Round every input, constant and operation to N fraction bits [default: 16, for FPCore]
    #[arg(long, value_name = "N", conflicts_with_all = ["goal", "plan"], help_heading = "Precision")]
    #[arg(allow_negative_numbers = true, value_parser = value_parser!(i32).range(FRACS))]
    pub uniform_frac: Option<i32>,
    /// How `--uniform-frac` rounds [default: even]
    #[arg(long, value_name = "MODE", requires = "uniform_frac", conflicts_with_all = ["goal", "plan"])]
    #[arg(help_heading = "Precision")]
    pub rounding: Option<Rounding>,
}

/// A design, the hardware that it is for, and what is known and asked of it.
#[derive(Args, Clone, Debug)]
pub struct Subject {
    /// The design's name, as `list` shows it, or a .fpcore or .strl file
    pub design: String,
    /// Set a parameter of the design
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    pub settings: Vec<(String, String)>,
    #[command(flatten)]
    pub hardware: HardwareOptions,
    #[command(flatten)]
    pub data: Inputs,
    #[command(flatten)]
    pub accuracy: Accuracy,
}

#[derive(Args, Clone, Debug)]
pub struct HardwareOptions {
    /// The clock that pipelining aims for
    #[arg(long, value_name = "MHZ", allow_negative_numbers = true)]
    pub clock: Option<f64>,
    /// How streams cross the module's edge [default: stream]
    #[arg(long)]
    pub interface: Option<Flow>,
    /// How a host starts it and gives it its arguments [default: pins; axi-lite for a driver or a project]
    #[arg(long)]
    pub control: Option<Control>,
    /// The family of devices to make the hardware for [default: any; ecp5 for synth]
    #[arg(long)]
    pub target: Option<Target>,
    /// Which products take DSP blocks [default: auto]
    #[arg(long)]
    pub dsp: Option<Dsp>,
    /// The same as `--dsp none`
    #[arg(long, conflicts_with = "dsp")]
    pub no_dsp: bool,
    /// The number of AXI4 masters [default: 1]
    #[arg(long, value_name = "N")]
    pub buses: Option<usize>,
    /// The width of each AXI4 master [default: 512]
    #[arg(long, value_name = "BITS")]
    pub bus_bits: Option<u32>,
}

#[derive(Args, Clone, Debug)]
#[command(group = ArgGroup::new("given").args(["inputs", "args"]).multiple(true))]
pub struct Inputs {
    /// Read an input from a .csv, .npy, .wav or .png file
    #[arg(long = "in", value_name = "PORT=FILE", value_parser = pair)]
    pub inputs: Vec<(String, String)>,
    /// Give an argument its value
    #[arg(long = "arg", value_name = "PORT=NUMBER", value_parser = pair)]
    pub args: Vec<(String, String)>,
    /// The seed for generated inputs, stalls and the state before reset [default: 0], or for the placer [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The length of each generated stream [default: 1000]
    #[arg(long, value_name = "N")]
    pub samples: Option<u64>,
}

#[derive(Args, Clone, Debug)]
pub struct Accuracy {
    /// Choose the smallest formats that provably keep every output within E, such as 1e-4 or 2^-15
    #[arg(long, value_name = "E", group = "goal", help_heading = "Precision")]
    #[arg(allow_negative_numbers = true, value_parser = number)]
    pub max_error: Option<f64>,
    /// Choose the smallest formats that give this ratio of signal to rounding noise on the inputs
    #[arg(long, value_name = "DB", group = "goal", help_heading = "Precision")]
    #[arg(allow_negative_numbers = true, value_parser = number)]
    pub sqnr: Option<f64>,
    /// Assume the ranges that the given inputs reach, and check them at run time
    #[arg(long, requires = "given", help_heading = "Precision")]
    pub measure: bool,
    /// The factor by which a measured range is widened
    #[arg(long, value_name = "FACTOR", default_value_t = 2.0, requires = "measure")]
    #[arg(allow_negative_numbers = true, value_parser = number, help_heading = "Precision")]
    pub headroom: f64,
}

#[derive(Args)]
pub struct Search {
    /// Try each of these values of a parameter, or of clock, bus_bits or max_error [default: those that the design offers]
    #[arg(long = "sweep", value_name = "KEY=A,B,C", value_parser = pair)]
    pub sweeps: Vec<(String, String)>,
    /// Write the chosen point's plan
    #[arg(short, long, value_name = "PLAN")]
    pub output: Option<PathBuf>,
    /// What the design may take of the target: a share, and counts of logic_cells, flip_flops, dsps or brams [default: 100%]
    #[arg(long, value_name = "P%,KEY=N,..")]
    pub budget: Option<Budget>,
    /// Confirm the chosen point by synthesis
    #[arg(long)]
    pub synth: bool,
}

#[derive(Args)]
pub struct Data {
    /// Write an output to a .csv, .npy, .wav or .png file
    #[arg(long = "out", value_name = "PORT=FILE", value_parser = pair)]
    pub outputs: Vec<(String, String)>,
    /// Cut an input of frames into frames of these lengths, over and over
    #[arg(long, value_name = "PORT=N,N,..", value_parser = pair)]
    pub frames: Vec<(String, String)>,
    /// The trips that a loop with no count may make while no input is taken [default: 4194304]
    #[arg(long, value_name = "N")]
    pub max_trips: Option<u64>,
    /// The polls that a timed design makes once all its inputs have ended [default: 1024]
    #[arg(long, value_name = "N")]
    pub idle_polls: Option<u64>,
}

#[derive(Args, Default, PartialEq)]
pub struct Bench {
    /// The chance, in each cycle, of delaying each valid and withholding each ready
    #[arg(long, default_value_t = 0.0, value_name = "P", allow_negative_numbers = true)]
    pub stall: f64,
    /// Also hold each valid and each ready low for half of all spells of this length, so that queues fill up
    #[arg(long, default_value_t = 0, value_name = "CYCLES")]
    pub spells: u16,
    /// Write a VCD waveform
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    #[command(flatten)]
    pub dram: DramTiming,
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().into(), value.into()))
}

/// A decimal, or a power of two such as `2^-15`.
pub fn number(text: &str) -> Result<f64, &'static str> {
    let value = match text.trim().strip_prefix("2^") {
        Some(exponent) => exponent.parse().map(f64::exp2),
        None => text.trim().parse(),
    };
    value.map_err(|_| "expected a number, such as 60, 1e-4 or 2^-15")
}
