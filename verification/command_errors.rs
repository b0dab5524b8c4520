//! Bad input gets a clear error and status 2, and changes no file.

use crate::support::Workspace;

fn with_old_outputs() -> Workspace {
    let workspace = Workspace::new();
    for name in ["y.csv", "y.wav", "run.vcd", "fir.v", "fir.json"] {
        workspace.write(name, "old");
    }
    workspace
}

#[test]
fn faulty_data_files() {
    let late = "0.5\n".repeat(5000) + "2\n";
    for (name, contents, parts) in [
        ("x.csv", "0.5\n0.25\noops\n", &["row 3", "oops"][..]),
        ("x.csv", "0.5\nnan\n", &["row 2", "nan"]),
        ("x.csv", "0.5\n1\n", &["row 2", "outside"]),
        ("x.csv", &late, &["row 5001", "outside"]),
        ("x.csv", "", &[]),
        ("x.wav", "", &[]),
        ("x.wav", "RIFF and no more", &[]),
        ("x.npy", "not an array", &[]),
        ("x.mp3", "0.5\n", &[".wav"]),
    ] {
        let workspace = with_old_outputs();
        workspace.write(name, contents);
        for command in ["sim", "cosim", "cosim --simulator icarus --trace run.vcd"] {
            let line = format!("{command} quantize --set in_frac=15 --in x={name} --out y=y.csv --json");
            workspace.assert_refuses(&mut workspace.millrace(&line), &[&[name], parts].concat());
        }
    }
}

#[test]
fn faulty_options() {
    let workspace = with_old_outputs();
    workspace.write("empty.csv", "");
    workspace.write("ragged.csv", "1\n2,3\n");
    workspace.write("tenths.csv", "0.1\n0.2\n");
    for (line, parts) in [
        ("sim quantize --in x=tenths.csv --out y=./tenths.csv", &["tenths.csv", "would replace"][..]),
        ("sim fir --set taps=tenths.csv --out y=tenths.csv", &["would replace"]),
        ("cosim fir --set taps=tenths.csv --trace tenths.csv", &["would replace"]),
        ("sim fir --plan fir.json --engine cycle --trace fir.json", &["would replace"]),
        ("gen fir -o . --set tapz=3", &["`tapz`", "taps", "in_bits", "coef_bits", "out_bits"]),
        ("gen fir -o . --set in_bits=0", &["`in_bits`", "`0`"]),
        ("gen fir -o . --set out_bits=many", &["`out_bits`", "exact"]),
        ("gen fir -o . --set taps=absent.csv", &["absent.csv"]),
        ("gen fir -o . --set taps=empty.csv", &["empty.csv"]),
        ("gen fir -o . --set taps=ragged.csv", &["ragged.csv", "row 2"]),
        ("gen fir -o . --clock 0", &["clock"]),
        ("gen fri", &["`fri`", "fir", "quantize"]),
        ("gen table --set values=tenths.csv", &["0.1", "tolerance"]),
        ("gen quantize --set rounding=up", &["`rounding`", "half-up"]),
        ("cosim fir --in z=tenths.csv --out y=y.csv", &["no input `z`", "`x`"]),
        ("cosim fir --out z=y.csv", &["no output `z`", "`y`"]),
        ("cosim fir --in x=absent.wav --out y=y.csv", &["absent.wav"]),
        ("cosim fir --stall 1 --out y=y.csv", &["stall"]),
        ("cosim fir --samples 0 --out y=y.csv", &["samples"]),
        ("cosim fir --set in_bits=100 --set out_bits=exact --out y=y.wav", &["y.wav", ".csv"]),
    ] {
        workspace.assert_refuses(&mut workspace.millrace(line), parts);
    }
}

#[test]
fn missing_tools() {
    let workspace = with_old_outputs();
    let nowhere = workspace.path("nowhere");
    for (simulator, variable, package) in
        [("verilator", "PATH", "verilator"), ("icarus", "PATH", "iverilog"), ("verilator", "CXX", "g++")]
    {
        let line = format!("cosim fir --simulator {simulator} --out y=y.wav --trace run.vcd");
        let parts = ["cannot find", &format!("install {package}")];
        workspace.assert_refuses(workspace.millrace(&line).env(variable, &nowhere), &parts);
    }
}
