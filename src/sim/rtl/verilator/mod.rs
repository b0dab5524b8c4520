//! Takes modules, and gives them compiled by Verilator and loaded into this process.
//!
//! A changed design pays only for its own code: one translation unit, compiled against a cached precompiled
//! header and linked against a cached runtime, without `make`.

mod loaded;
mod toolchain;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use self::loaded::{Instance, Library};
use self::toolchain::{MODELS, RUNTIME, Toolchain};
use super::Module;
use super::wrapper::{self, Port, Wrapper};
use crate::error::{Error, Result};
use crate::tools::{self, Cache, Key, Optimisation};

/// The cycles of one small module from which `-O1`, and then `-O2`, save more time than they take.
const LIGHT_FROM_CYCLES: u64 = 100_000;
const FULL_FROM_CYCLES: u64 = 5_000_000;
/// The optimiser's time grows faster than the design; this much Verilog doubles the cycles needed.
const LARGE_BYTES: u64 = 250_000;

pub struct Build {
    library: Library,
    wrappers: Vec<Wrapper>,
}

impl Build {
    pub fn new(cache: &Cache, modules: &[Module], trace: bool, expected_cycles: u64) -> Result<Build> {
        let toolchain = Toolchain::new(cache)?;
        let optimisation = optimisation(modules, expected_cycles);
        let wrappers: Vec<_> = modules.iter().map(Wrapper::of).collect();
        let surroundings: Vec<_> = modules.iter().map(wrapper::verilog).collect();
        let glue = glue(&wrappers);
        let key = Key::new("models", (toolchain.key(), modules, &surroundings, &glue, trace, optimisation));
        let models = cache.fetch(&key, |folder| {
            let work = tempfile::tempdir_in(folder).map_err(|cause| Error::in_file(folder, cause))?;
            for (index, (module, surroundings)) in modules.iter().zip(&surroundings).enumerate() {
                toolchain.verilate(work.path(), module, surroundings, &class(index), trace)?;
            }
            let unit = work.path().join("unit.cpp");
            tools::write(&unit, includes(work.path())? + &glue)?;
            toolchain.compile(folder, &unit, trace, optimisation)
        })?;
        let library = Library::load(&toolchain.runtime().file(RUNTIME), &models.file(MODELS))?;
        Ok(Build { library, wrappers })
    }

    pub fn start(&self, module: usize, seed: u64, trace: Option<&Path>) -> Result<Instance<'_>> {
        // Verilator takes a positive `int`, and reads 0 as "differ on every run".
        let seed = fastrand::Rng::with_seed(seed).i32(1..);
        self.library.start(module, &self.wrappers[module], seed, trace)
    }
}

fn optimisation(modules: &[Module], expected_cycles: u64) -> Optimisation {
    let largest = modules.iter().map(|module| module.verilog.len()).max().unwrap_or(0) as u64;
    match expected_cycles / modules.len().max(1) as u64 / (1 + largest / LARGE_BYTES) {
        FULL_FROM_CYCLES.. => Optimisation::Full,
        LIGHT_FROM_CYCLES.. => Optimisation::Light,
        _ => Optimisation::None,
    }
}

/// The C++ class that Verilator makes of the module at `index`.
fn class(index: usize) -> String {
    format!("Vm{index}")
}

/// C++ that includes every source file in `folder`.
fn includes(folder: &Path) -> Result<String> {
    let files = fs::read_dir(folder).map_err(|cause| Error::in_file(folder, cause))?;
    let names = files.flatten().flat_map(|file| file.file_name().into_string());
    let sources: BTreeSet<_> = names.filter(|name| name.ends_with(".cpp")).collect();
    // Models clash on two names: a guard against a second model, and a static function for waveforms.
    let include = |(index, name)| {
        format!(
            "#define trace_init trace_init_{index}\n#include \"{name}\"\n\
             #undef trace_init\n#undef VL_PCH_INCLUDED\n"
        )
    };
    Ok(sources.iter().enumerate().map(include).collect())
}

/// The C++ that `shim.h` leaves to each design.
fn glue(wrappers: &[Wrapper]) -> String {
    let mut functions = String::new();
    let mut table = String::new();
    for (index, wrapper) in wrappers.iter().enumerate() {
        let class = class(index);
        let copy_in = copies(&wrapper.inputs, |port, words| [port, words]);
        let copy_out = copies(&wrapper.outputs, |port, words| [words, port]);
        functions += &format!("static void copy_in({class}& top, const uint32_t* words) {{\n{copy_in}}}\n");
        functions += &format!("static void copy_out({class}& top, uint32_t* words) {{\n{copy_out}}}\n");
        table += &format!("ModelOf<{class}>::make, ");
    }
    format!("{functions}const MakeModel millrace_models[] = {{{table}nullptr}};\n")
}

/// On a little-endian machine, Verilator stores a port of any width as its words, low word first.
fn copies(ports: &[Port], to_and_from: fn(String, String) -> [String; 2]) -> String {
    let copy = |port: &Port| {
        let [to, from] = to_and_from(format!("&top.{}", port.name), format!("words + {}", port.words.start));
        format!("    memcpy((void*)({to}), {from}, {});\n", port.bits() / 8)
    };
    ports.iter().map(copy).collect()
}
