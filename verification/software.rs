//! The generated C and the native engine. Run-time errors are held alike by `shared_error`'s callers.

use dashu_int::IBig;
use millrace::prelude::*;

use crate::support::gallery::{GALLERY, build};
use crate::support::oracle::{fit, rescale, signed_samples};
use crate::support::{Case, Workspace, assert_mentions, assert_same, check_under, models};

const STRICT: &str = "-std=c99 -pedantic -Wall -Wextra -Werror -O2";
const SANITIZERS: &str = "-fsanitize=address,undefined -fno-sanitize-recover=all";

/// Compiles a design's C, which must give no warning, beside whatever `options` name.
#[track_caller]
fn compile(workspace: &Workspace, design: &Accel, options: &str) {
    let [source, _] = design.software().unwrap().write(workspace.path("")).unwrap();
    let line = format!("{STRICT} {} {options}", source.file_name().unwrap().display());
    assert_eq!(workspace.tool("cc", &line), "");
}

/// Runs a C program that asserts what the design's C does.
#[track_caller]
fn drive(design: &Accel, driver: &str) {
    let workspace = Workspace::new();
    workspace.write("driver.c", driver);
    compile(&workspace, design, &format!("{SANITIZERS} driver.c -o driver"));
    assert_eq!(workspace.tool(workspace.path("driver").to_str().unwrap(), ""), "");
}

/// Checks the cases in both models, and compiles their C.
fn check_software(cases: &[Case]) {
    check_under(&[], cases);
    cases.iter().for_each(|case| compile(&Workspace::new(), &case.design, "-c"));
}

#[test]
fn the_native_engine_equals_the_reference_on_the_gallery() {
    for recipe in GALLERY {
        let design = build(recipe.name);
        let [native, reference] = models(&design).map(|model| model.seed(1).run().unwrap());
        assert_eq!((native.engine, reference.engine), (Engine::Native, Engine::Reference));
        assert_eq!(native.samples, reference.samples, "{}", recipe.name);
        assert!(reference.outputs.iter().any(|it| it.count > 0), "{}", recipe.name);
        for expected in &reference.outputs {
            let actual = native.produced(&expected.name);
            assert_same(&actual.values, &expected.values, recipe.name);
            assert_same(&actual.frames, &expected.frames, recipe.name);
        }
    }
}

#[test]
fn the_gallery_compiles_without_a_warning() {
    GALLERY.iter().for_each(|recipe| compile(&Workspace::new(), &build(recipe.name), "-c"));
}

#[test]
fn a_filter_takes_uneven_chunks() {
    let design = accel("filter", || {
        let (x, taps) = (stream_in("x", signed(16)), [3, -1000, 0, 2047, 77, -5, 912]);
        stream_out("y", sum(taps.into_iter().enumerate().map(|(k, tap)| x.delay(k) * tap)));
    });
    drive(&design.unwrap(), include_str!("drivers/fir.c"));
}

#[test]
fn arrays_are_pointers() {
    drive(&build("gemm m=3 n=4 k=5 par=2 tile=3"), include_str!("drivers/gemm.c"));
}

#[test]
fn an_input_outside_its_range_is_a_fault() {
    let design = accel("narrow", || stream_out("y", stream_in("x", signed(5)) * 3));
    drive(&design.unwrap(), include_str!("drivers/fault.c"));
}

#[test]
fn a_black_box_is_a_function_of_the_caller() {
    let design = accel("boxed", || {
        let verilog =
            "module mix (input [3:0] a, input [3:0] b, output [7:0] y); assign y = a * b; endmodule";
        let pins = [("a", unsigned(4)), ("b", unsigned(4))];
        let mix = black_box("mix", verilog, pins, ("y", unsigned(8)), 0, |it| &it[0] * &it[1]);
        stream_out("y", mix.call((stream_in("x", unsigned(4)), 3)));
    });
    drive(&design.unwrap(), include_str!("drivers/black_box.c"));
}

#[test]
fn without_a_compiler_sim_uses_the_reference_unless_told_otherwise() {
    let workspace = Workspace::new();
    let without_compiler = |line| {
        let mut command = workspace.millrace(line);
        command.env("PATH", workspace.path("")).env_remove("CC");
        command
    };
    let printed = without_compiler("sim fir --json").output().unwrap().stdout;
    let (fallback, native) =
        (serde_json::from_slice::<serde_json::Value>(&printed).unwrap(), workspace.json("sim fir"));
    assert_eq!([&fallback["engine"], &native["engine"]], ["reference", "native"]);
    assert_eq!(fallback["outputs"], native["outputs"]);
    workspace.assert_refuses(&mut without_compiler("sim fir --engine native"), &["`cc`", "`CC`", "install"]);
}

#[test]
fn data_sets_keep_their_order_their_state_and_their_errors_apart() {
    let design = accel("pairs", || {
        let x = stream_in("x", signed(8));
        stream_out("y", x + x.delay(1));
    });
    let sets: Vec<i64> = (100..140).collect();
    let runs = design.unwrap().sim_each(&sets, |simulation, &first| simulation.input("x", [first, 1]));
    assert_eq!(runs.len(), sets.len());
    for (&first, run) in sets.iter().zip(runs) {
        match first {
            ..128 => assert_eq!(run.unwrap().output("y"), [first, first + 1]),
            _ => assert_mentions(run.unwrap_err(), &[&format!("{first} is outside")]),
        }
    }
}

#[test]
fn any_name_gives_legal_c() {
    let pitfalls = ["reg", "logic", "int", "a b", "a_b", "größe", "x*/", "/*x", "??/", "two\nlines", "9"];
    let taken_in_c =
        ["restrict", "NULL", "INT8_MAX", "int8_t", "memset", "linux", "s", "p", "status", "x_count"];
    let names = || pitfalls.iter().chain(&taken_in_c).zip(0..);
    let ports = Case::new("ports", || {
        let x = stream_in("x", signed(8));
        names().for_each(|(name, k)| stream_out(name, x + k));
    });
    let inner = Case::new("inner", || {
        let link = |x: Num, (name, _): (&&str, i32)| reg(name, (x + 1).named(name)).get();
        stream_out("y", names().chain(names()).fold(stream_in("x", signed(8)), link));
    });
    let mut cases = vec![
        names().fold(ports.input("x", [1]), |case, (name, k)| case.expect(name, [k + 1])),
        inner.input("x", [0]).expect("y", [2 * names().count()]),
    ];
    cases.extend(["int", "a b", "größe", "x*/", "9", "string", "stdint", "millrace"].map(|name| {
        Case::new(name, || stream_out("y", -stream_in("x", signed(4)))).input("x", [-8]).expect("y", [8])
    }));
    check_software(&cases);
}

#[test]
fn values_cross_64_and_128_bits() {
    check_software(&[32, 63, 64, 65, 127, 128, 129].map(|bits| {
        let a = signed_samples(bits, 40);
        let b: Vec<IBig> = a.iter().cycle().skip(4).take(a.len()).cloned().collect();
        let each =
            |f: &dyn Fn(&IBig, &IBig) -> IBig| a.iter().zip(&b).map(|(a, b)| f(a, b)).collect::<Vec<_>>();
        let narrowed = |a: &IBig, b: &IBig| {
            fit(rescale(&(a * b), bits - 2, 0, Rounding::Even), bits, Overflow::Saturate)
        };
        let case = Case::new(&format!("wide{bits}"), || {
            let [a, b] = ["a", "b"].map(|name| stream_in(name, signed(bits as u32)));
            stream_out("difference", a - b);
            stream_out("product", a * b);
            stream_out("magnitude", a.abs());
            stream_out("greater", a.max(b));
            stream_out("narrowed", ((a * b) >> (bits - 2)).round(0).saturate(signed(bits as u32)));
        });
        case.input("a", a.clone())
            .input("b", b.clone())
            .expect("difference", each(&|a, b| a - b))
            .expect("product", each(&|a, b| a * b))
            .expect("magnitude", each(&|a, _| a * a.signum()))
            .expect("greater", each(&|a, b| a.max(b).clone()))
            .expect("narrowed", each(&narrowed))
    }));
}

/// A run this long is compiled with the vectoriser on.
#[test]
fn a_condition_is_a_subscript_in_a_long_run() {
    let body = || stream_out("y", table("t", [100_000, 700_001]).at(stream_in("x", unsigned(4)).ge(5).num()));
    let (design, x) = (accel("picked", body).unwrap(), (0..700_000).map(|n| n % 16));
    let outcome = design.sim().engine(Engine::Native).input("x", x).keep(64).run().unwrap();
    let expected: Vec<i64> = (0..64).map(|n| if n % 16 < 5 { 100_000 } else { 700_001 }).collect();
    assert_eq!(outcome.output("y"), expected);
}
