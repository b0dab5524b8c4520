//! Takes Verilator and the C++ compiler, and gives the steps of a build with all their flags.
//!
//! What no design changes, the runtime and the precompiled header, is built once and cached.

use std::path::Path;
use std::process::Command;

use crate::error::Result;
use crate::sim::rtl::{Module, wrapper};
use crate::tools::{self, Cache, Compiler, Entry, Key, Language, Optimisation, Tool};

pub const RUNTIME: &str = "runtime.so";
pub const MODELS: &str = "models.so";
/// A file beside the runtime that says where Verilator is installed.
const ROOT: &str = "root";

const SHIM_HEADER: &str = include_str!("shim.h");
const SHIM_SOURCE: &str = include_str!("shim.cpp");

const VERILATOR_FLAGS: &str = "--cc --Mdir . +1364-2005ext+v --no-timing -Wno-fatal -Wno-lint -Wno-style \
    --x-assign unique --x-initial unique --no-decoration --output-split-cfuncs 2000";
const TRACE_FLAGS: &str = "--trace --trace-underscore --trace-max-width 1000000";
const COMMON_FLAGS: &str = "-std=gnu++17 -fno-semantic-interposition";
/// The runtime stays loaded, since threads keep state in it.
const RUNTIME_FLAGS: &str = "-shared -pthread -Wl,-z,nodelete";
/// Shared by the header and the models, or the compiler would refuse the header.
const MODEL_FLAGS: &str = "-fvisibility=hidden -fvisibility-inlines-hidden -Werror=invalid-pch";
/// The runtime brings the standard libraries, which are slow to link.
const LINK_FLAGS: &str = "-shared -nodefaultlibs -lgcc -s";

/// Verilator's Perl launcher takes longer than a small design does, but a large one needs its deep stack.
const LAUNCHER_FROM_BYTES: usize = 50_000;

pub struct Toolchain<'a> {
    cache: &'a Cache,
    launcher: Tool,
    binary: Option<Tool>,
    compiler: Compiler,
    runtime: Entry,
    root: String,
    key: Key,
}

impl<'a> Toolchain<'a> {
    /// Finds the tools, and builds the runtime if it is not in the cache.
    pub fn new(cache: &'a Cache) -> Result<Self> {
        let launcher = Tool::find("verilator", "verilator")?;
        let binary = launcher.sibling("verilator_bin");
        let compiler = Compiler::find(Language::Cpp)?;
        let tools = (&launcher, &binary, &compiler, std::env::var_os("VERILATOR_ROOT"), more_flags());
        let flags = [VERILATOR_FLAGS, TRACE_FLAGS, COMMON_FLAGS, RUNTIME_FLAGS, MODEL_FLAGS, LINK_FLAGS];
        let key = Key::new("runtime", (tools, flags, SHIM_HEADER, SHIM_SOURCE));
        let runtime = cache.fetch(&key, |folder| {
            let root = tools::run(launcher.command(folder).args(["--getenv", "VERILATOR_ROOT"]))?;
            let root = root.trim_end_matches('\n');
            tools::write(&folder.join(ROOT), root)?;
            tools::write(&folder.join("shim.h"), SHIM_HEADER)?;
            tools::write(&folder.join("shim.cpp"), SHIM_SOURCE)?;
            let mut command = compiler.command(folder, Optimisation::Light)?;
            add_common_flags(&mut command, root, true).args(RUNTIME_FLAGS.split(' '));
            // Models ask for the runtime by this name, and get the one already loaded, wherever it is kept.
            command.arg(format!("-Wl,-soname,millrace-{key}.so"));
            tools::run(command.args(["shim.cpp", "-latomic", "-o", RUNTIME])).map(drop)
        })?;
        let root = tools::read(&runtime.file(ROOT))?;
        Ok(Toolchain { cache, launcher, binary, compiler, runtime, root, key })
    }

    /// Changes with any tool, flag or line of the shim.
    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn runtime(&self) -> &Entry {
        &self.runtime
    }

    /// Turns `module` and its wrapper into the C++ class `class`, in `folder`.
    pub fn verilate(
        &self,
        folder: &Path,
        module: &Module,
        wrapper: &str,
        class: &str,
        trace: bool,
    ) -> Result<()> {
        let sources = wrapper::write_sources(folder, module, wrapper)?;
        let mut command = self.launcher.command(folder);
        if let Some(binary) = &self.binary
            && module.verilog.len() < LAUNCHER_FROM_BYTES
        {
            command = binary.command(folder);
            command.env("VERILATOR_ROOT", &self.root);
        }
        command.args(VERILATOR_FLAGS.split(' '));
        command.args(more_flags().split_whitespace());
        if trace {
            command.args(TRACE_FLAGS.split(' '));
        }
        tools::run(command.args(["--top-module", wrapper::TOP, "--prefix", class]).args(sources)).map(drop)
    }

    /// Compiles and links `unit` into [`MODELS`] in `folder`.
    pub fn compile(&self, folder: &Path, unit: &Path, trace: bool, optimisation: Optimisation) -> Result<()> {
        let command_in = |folder: &Path| -> Result<Command> {
            let mut command = self.compiler.command(folder, optimisation)?;
            add_common_flags(&mut command, &self.root, trace).args(MODEL_FLAGS.split(' '));
            Ok(command)
        };
        // Clang later looks for a header's source, by its path and its time.
        let source = self.runtime.file("shim.h");
        let written = source.metadata().and_then(|file| file.modified()).ok();
        let header =
            self.cache.fetch(&Key::new("header", (&source, written, trace, optimisation)), |folder| {
                tools::run(command_in(folder)?.args(["-x", "c++-header", "-o", "shim.h.gch"]).arg(&source))
                    .map(drop)
            })?;
        let mut command = command_in(folder)?;
        command.arg("-include").arg(header.file("shim.h")).arg(unit).arg(self.runtime.file(RUNTIME));
        tools::run(command.args(LINK_FLAGS.split(' ')).args(["-o", MODELS])).map(drop)
    }
}

fn more_flags() -> String {
    std::env::var("MILLRACE_VERILATOR_FLAGS").unwrap_or_default()
}

fn add_common_flags<'a>(command: &'a mut Command, root: &str, trace: bool) -> &'a mut Command {
    command
        .args(COMMON_FLAGS.split(' '))
        .args([format!("-I{root}/include"), format!("-I{root}/include/vltstd")])
        .arg(format!("-DVM_TRACE={}", u8::from(trace)))
}
