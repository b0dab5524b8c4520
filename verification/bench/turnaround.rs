//! CPU time from a changed design to a verdict, against a stock Verilator build of the same Verilog.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::{Cost, best, header, millrace};

/// The least test bench that links.
const STOCK_MAIN: &str = "#include \"Vfir.h\"\nint main() { Vfir top; top.eval(); top.final(); }\n";

pub fn run(folder: &Path) -> Result {
    Cost::of(millrace().args(["cosim", "fir"]))?;
    fs::write(folder.join("main.cpp"), STOCK_MAIN)?;
    header(&["Design", "millrace, CPU s", "Stock build, CPU s", "Ratio"]);
    for taps in [4, 32, 256] {
        let fir = |action: &str| {
            Cost::of(millrace().current_dir(folder).args([action, "fir", "--set", "taps=taps.csv"]))
        };
        let ours = best(|| {
            // Unseeded, so that no cache has seen the design.
            let text: String = (0..taps).map(|_| format!("{}\n", fastrand::f64() - 0.5)).collect();
            fs::write(folder.join("taps.csv"), text)?;
            fir("cosim")
        })?;
        fir("gen")?;
        let stock = best(|| {
            let objects = tempfile::tempdir_in(folder)?;
            let mut build = Command::new("verilator");
            build.args(["--cc", "--exe", "--build", "--Mdir"]).arg(objects.path());
            Cost::of(build.args(["hdl_out/fir/fir.v", "main.cpp"].map(|file| folder.join(file))))
        })?;
        let (ours, stock) = (ours.cpu_seconds, stock.cpu_seconds);
        println!("| `fir`, {taps} taps | {ours:.2} | {stock:.2} | {:.1} |", stock / ours);
    }
    Ok(())
}
