//! The control port and the drivers, from outside: under cocotb, and from C and Python against Verilator.

use std::io::Write;
use std::process::{Command, Stdio};

use millrace::prelude::*;

use crate::support::gallery::build;
use crate::support::{Workspace, venv};

/// What a program prints for some input. It must succeed.
fn printed(command: &mut Command, input: &str) -> String {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{printed}{errors}", output.status);
    printed
}

fn python(workspace: &Workspace, line: &str) -> Command {
    workspace.command(&venv("python"), line)
}

/// A folder with the design's Verilog and its drivers.
fn generated(design: Accel) -> Workspace {
    let (workspace, hardware) = (Workspace::new(), design.control(Control::AxiLite).hardware().unwrap());
    hardware.write(workspace.path("")).unwrap();
    hardware.drivers().unwrap().write(workspace.path("")).unwrap();
    workspace
}

fn under_cocotb(design: Accel) {
    let (name, workspace) = (design.name().to_owned(), generated(design));
    workspace.write("buses.py", include_str!("buses.py"));
    printed(python(&workspace, &format!("buses.py {name}")).env("PYTHONWARNINGS", "ignore"), "");
    workspace.lint(&format!("{name}.v"));
}

#[test]
fn cocotb_runs_a_matrix_product() {
    under_cocotb(build("gemm m=6 n=5 k=7 par=2 tile=4").buses(1, 64).unwrap());
}

#[test]
fn cocotb_runs_a_corner_turn() {
    under_cocotb(build("corner_turn rows=9 cols=22 par=4 height=8 width=8").buses(1, 128).unwrap());
}

#[test]
fn cocotb_runs_a_stream_of_frames() {
    let design = accel("masked", || {
        let (key, beat) = (arg_in("key", unsigned(8)), frames_in("x", unsigned(8), 4).read());
        frames_out("y", 4).write(&beat.map(|byte| byte ^ key));
    });
    under_cocotb(design.unwrap());
}

/// A pick of 5 is past the last row.
fn mixer() -> Accel {
    let design = accel("mixer", || {
        let (gain, pick) = (arg_in("gain", fixed(-4.0..4.0, 30)), arg_in("pick", integer(0..=5)));
        let (x, y) = (dram_in("x", [5, 3], fixed(-1.0..1.0, 11)), dram_out("y", [5, 3]));
        over(5).each(|i| over(3).each(|j| y.write((i, j), (x.at((i, j)) * gain).round(20))));
        arg_out("total", over(3).sum(|j| x.at((pick, j))) - 8);
        arg_out("wide", (gain << 100) + 1);
    });
    design.and_then(|design| design.buses(1, 64)).unwrap()
}

#[test]
fn both_drivers_get_the_results_of_the_reference_from_verilator() {
    let x = |seed: u32| (0..15).map(|n| (f64::from(n * 7 + seed)).sin()).collect::<Vec<_>>();
    let runs =
        [(-3.3, 4, x(1)), (0.7, 5, x(2)), (4.0, 0, x(3)), (1.0, 0, vec![f64::NAN; 15]), (2.1, 0, x(4))];
    let line = |(gain, pick, x): &(f64, i32, Vec<f64>)| {
        format!("{gain} {pick} {x:?}\n").replace(['[', ',', ']'], "")
    };
    let input: String = runs.iter().map(line).collect();

    let workspace = generated(mixer());
    workspace.write("model.cpp", include_str!("model.cpp"));
    workspace.write("main.c", include_str!("mixer.c"));
    workspace.write("main.py", include_str!("mixer.py"));
    // A Verilator from conda brings a compiler whose library is newer than the one that Python loads.
    let shared = "-CFLAGS -fPIC -LDFLAGS -shared -LDFLAGS -static-libstdc++ \
        -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0 -o ../model.so";
    workspace.tool("verilator", &format!("--cc --exe --build {shared} mixer.v model.cpp"));
    let strictly = "-std=c99 -pedantic -Wall -Wextra -Werror";
    workspace.tool("cc", &format!("{strictly} main.c mixer_driver.c ./model.so -lm -o main"));
    let from_c = printed(&mut workspace.command(workspace.path("main").to_str().unwrap(), ""), &input);
    let from_python = printed(&mut python(&workspace, "main.py"), &input);

    let design = mixer();
    assert_eq!([from_c.lines().count(), from_python.lines().count()], [runs.len(); 2]);
    for (((gain, pick, x), c), python) in runs.iter().zip(from_c.lines()).zip(from_python.lines()) {
        let run =
            design.sim().engine(Engine::Reference).arg("gain", gain).arg("pick", pick).input("x", x).run();
        let Ok(run) = run else {
            assert_eq!([c, python], [if *pick == 5 { "fault" } else { "refused" }; 2]);
            continue;
        };
        let (python, wide) = python.rsplit_once(' ').unwrap();
        for line in [c, python] {
            let numbers: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
            assert_eq!(numbers, [run.floats("y"), run.floats("total")].concat());
        }
        assert_eq!(wide, run.output("wide")[0].to_string());
    }
}

#[test]
fn both_drivers_round_as_each_port_says() {
    let types = || {
        Rounding::all()
            .iter()
            .flat_map(|&mode| [fixed(-3.0..3.1, 1).rounding(mode), signed(70).frac(1).rounding(mode)])
    };
    let design = accel("rounding", || {
        types().enumerate().for_each(|(n, ty)| stream_out(&format!("y{n}"), stream_in(&format!("x{n}"), ty)));
    });
    let (design, count) = (design.unwrap(), types().count());
    let values: Vec<f64> =
        (-24..25).map(|n| f64::from(n) / 8.0).chain([-0.25f64.next_down(), 3.05]).collect();
    let run = (0..count)
        .fold(design.sim().engine(Engine::Reference), |run, n| run.input(&format!("x{n}"), &values));
    let run = run.run().unwrap();
    let hex = |n: usize| {
        let bytes = run.floats(&format!("y{n}")).into_iter().map(|y| ((2.0 * y) as i128).to_le_bytes());
        bytes
            .flat_map(|bytes| bytes[..[1, 9][n % 2]].to_vec())
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
            + "\n"
    };
    let (expected, listed) =
        ((0..count).map(hex).collect::<String>(), format!("{values:?}").replace(['[', ']'], ""));

    let workspace = generated(design);
    workspace.write("main.py", include_str!("rounding.py"));
    assert_eq!(printed(&mut python(&workspace, "main.py"), &listed.replace(',', "")), expected);
    let shows: String =
        (0..count).map(|n| format!("show(rounding_pack_x{n}, ROUNDING_WORD_BYTES_X{n});")).collect();
    workspace.write("main.c", include_str!("rounding.c").replace("VALUES", &listed).replace("SHOWS", &shows));
    workspace.tool("cc", "-std=c99 -Wall -Wextra -Werror main.c rounding_driver.c -lm -o main");
    assert_eq!(printed(&mut workspace.command(workspace.path("main").to_str().unwrap(), ""), ""), expected);
}

#[test]
fn any_names_stay_text_in_the_drivers() {
    let odd = "*/ \"\"\" \\ '''\n#x";
    let design = accel(odd, || {
        let total = ["a", "A", "int", odd, "é"].map(|name| arg_in(name, unsigned(4)));
        arg_out("start", sum(total));
    });
    let (workspace, stem) = (generated(design.unwrap()), "x_driver");
    workspace.tool("cc", &format!("-std=c99 -pedantic -Wall -Wextra -Werror -c {stem}.c"));
    workspace.write("main.py", format!("import {stem}\nprint(*{stem}.PORTS, end='')"));
    assert_eq!(printed(&mut python(&workspace, "main.py"), ""), format!("a A int {odd} é start"));
}

#[test]
fn the_c_driver_compiles_strictly_as_c_and_as_older_cpp() {
    let (workspace, strictly) =
        (generated(mixer()), "-pedantic -Wall -Wextra -Wconversion -Werror -fsyntax-only");
    workspace.tool("cc", &format!("-std=c99 {strictly} mixer_driver.c"));
    workspace.tool("c++", &format!("-x c++ -std=c++11 {strictly} mixer_driver.c"));
}

#[test]
fn the_python_driver_keeps_every_bit_and_says_why_it_refuses() {
    let design = accel("taker", || {
        let (gain, z) = (arg_in("gain", signed(8)), dram_in("z", [2, 2, 2], fixed(-1.0..1.0, 7)).complex());
        complex_vector_in("pairs", 3, signed(8)).output("same");
        stream_out("y", stream_in("wide", unsigned(64)));
        stream_out("vast_too", stream_in("vast", signed(1100)));
        arg_out("total", over(2).sum(|i| z.at((i, i, 0)) * gain));
    });
    let workspace = generated(design.unwrap());
    workspace.write("main.py", include_str!("inputs.py"));
    printed(&mut python(&workspace, "-W error main.py"), "");
}

#[test]
fn the_command_gives_a_driver_its_control_port() {
    let workspace = Workspace::new();
    let described = workspace.json("gen dot --emit driver -o out");
    let offsets: Vec<_> = described["registers"].as_array().unwrap().iter().map(|it| &it["offset"]).collect();
    assert_eq!(offsets, [0x00, 0x04, 0x08, 0x0c, 0x10, 0x1c, 0x28, 0x34]);
    assert!(workspace.read("out/dot.v").contains("s_axi_control_awaddr"));
    assert!(workspace.read("out/dot_driver.h").contains("dot_get_y"));
    workspace
        .assert_refuses(&mut workspace.millrace("gen dot --emit driver --control pins"), &["control port"]);
    workspace.assert_refuses(
        &mut workspace.millrace("gen dot --emit driver --bus-bits 48"),
        &["1 bus of 48 bits"],
    );
}
