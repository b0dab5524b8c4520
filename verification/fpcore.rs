//! FPCore programs compute what the standard says, over the ranges that they state.

use dashu_int::IBig;
use millrace::prelude::*;
use serde_json::json;

use crate::support::Workspace;
use crate::support::oracle::{ROUNDINGS, decimal, divide, power, rescale};

pub fn read(text: impl AsRef<[u8]>) -> Result<Ideal> {
    let workspace = Workspace::new();
    workspace.write("test.fpcore", text);
    Ideal::from_fpcore(workspace.path("test.fpcore"), None)
}

fn build(arguments: &str, pre: &str, body: &str, frac: i32) -> Accel {
    let program = format!("(FPCore ({arguments}) :pre {pre} {body})");
    let design = read(&program).and_then(|ideal| ideal.uniform(frac, Rounding::Even));
    design.unwrap_or_else(|error| panic!("{program}: {error}"))
}

const A: [f64; 5] = [-1.0, -0.25, 0.0, 0.5, 1.0];
const B: [f64; 5] = [0.5, 2.0, 1.25, 0.5, 1.0];

fn results(body: &str, frac: i32) -> Vec<Fixed> {
    let design = build("a b", "(and (<= -1 a 1) (<= 0.5 b 2))", body, frac);
    design.sim().engine(Engine::Reference).input("a", A).input("b", B).run().unwrap().output("y").to_vec()
}

#[track_caller]
fn assert_computes(body: &str, expected: impl Fn(f64, f64) -> f64) {
    let results = results(body, 20);
    assert_eq!(results.len(), A.len());
    for ((y, a), b) in results.iter().zip(A).zip(B) {
        assert!((y.to_f64() - expected(a, b)).abs() < 2e-5, "{body} is {y} at {a}, {b}");
    }
}

#[test]
fn operations() {
    assert_computes("(- (+ a b 1) (* a b) (- a) (/ a b))", |a, b| a + b + 1.0 - a * b + a - a / b);
    assert_computes("(fma a b (fabs a))", |a, b| a * b + a.abs());
    assert_computes("(- (fmin a 0) (fmax b 1))", |a, b| a.min(0.0) - b.max(1.0));
    assert_computes("(fdim b (+ a 1))", |a, b| (b - a - 1.0).max(0.0));
    assert_computes("(+ (pow a 5) (pow b (- 2)) (pow a 0))", |a, b| a.powi(5) + b.powi(-2) + 1.0);
    assert_computes("(atan2 a b)", f64::atan2);
    assert_computes("(hypot a b)", f64::hypot);
    let of_a = [
        f64::exp,
        f64::exp2,
        f64::exp_m1,
        f64::sin,
        f64::cos,
        f64::tan,
        f64::atan,
        f64::tanh,
        f64::sinh,
        f64::cosh,
    ];
    for (name, function) in "exp exp2 expm1 sin cos tan atan tanh sinh cosh".split(' ').zip(of_a) {
        assert_computes(&format!("({name} a)"), |a, _| function(a));
    }
    let of_b = [f64::sqrt, f64::ln, f64::log2, f64::log10, f64::ln_1p];
    for (name, function) in "sqrt log log2 log10 log1p".split(' ').zip(of_b) {
        assert_computes(&format!("({name} b)"), |_, b| function(b));
    }
}

#[test]
fn variables_have_the_scopes_of_the_standard() {
    assert_computes("(let ([a b] [b a]) (- a b))", |a, b| b - a);
    assert_computes("(let* ([a (* 2 b)] [b (+ a 1)]) (- a b))", |_, _| -1.0);
    assert_computes("(+ (let ([a 3]) a) a)", |a, _| 3.0 + a);
    assert_computes("(let ([E 2] [LN2 5]) (* E (exp2 a)))", |a, _| 2.0 * a.exp2());
    assert_computes("(! :precision binary32 :round toZero (cast (* a b)))", |a, b| a * b);
}

#[test]
fn conditions() {
    let choose = |test: &str, holds: fn(f64, f64) -> bool| {
        assert_computes(&format!("(if {test} b a)"), |a, b| if holds(a, b) { b } else { a });
    };
    choose("(< -1 a b)", |a, b| -1.0 < a && a < b);
    choose("(>= 1 b a 0)", |a, b| 1.0 >= b && b >= a && a >= 0.0);
    choose("(or (== a 0) (not (<= b 1)) FALSE)", |a, b| a == 0.0 || b > 1.0);
    choose("(and TRUE (!= a b -1))", |a, b| a != b && a != -1.0);
    choose("(let ([is_big (> b 1)]) (if (< a 0) is_big (not is_big)))", |a, b| (a < 0.0) == (b > 1.0));
    assert_computes("(if (> a 0) (sqrt a) (if (< a -0.5) (/ b a) 0))", |a, b| match a {
        _ if a > 0.0 => a.sqrt(),
        _ if a < -0.5 => b / a,
        _ => 0.0,
    });
    assert_computes("(+ (if (< a 0) (* a b) 0) (* a b))", |a, b| (a * b).min(0.0) + a * b);
}

#[test]
fn numbers_are_exact() {
    for (text, top, bottom) in [
        ("0.1", 1, 10),
        ("-2/3", -2, 3),
        ("+.5e-2", 1, 200),
        ("-0x1.8p-2", -3, 8),
        ("0XA.fP1", 175, 8),
        ("(digits -7 -2 3)", -7, 9),
        ("(digits 3 2 10)", 300, 1),
    ] {
        let steps = divide(&(top * power(100)), &IBig::from(bottom), Rounding::Even);
        assert_eq!(results(text, 100)[0].to_string(), decimal(&steps, 100), "{text}");
    }
}

#[test]
fn named_constants() {
    use std::f64::consts::*;
    let names = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 M_1_PI M_2_PI M_2_SQRTPI SQRT2 SQRT1_2";
    let of_logarithms = [E, LOG2_E, LOG10_E, LN_2, LN_10];
    let of_pi = [PI, FRAC_PI_2, FRAC_PI_4, FRAC_1_PI, FRAC_2_PI, FRAC_2_SQRT_PI];
    for (name, value) in names.split(' ').zip([&of_logarithms[..], &of_pi, &[SQRT_2, FRAC_1_SQRT_2]].concat())
    {
        assert_eq!(results(name, 100)[0].to_f64(), value, "{name}");
    }
    let pi = results("PI", 250)[0].to_string();
    assert!(pi.starts_with("3.14159265358979323846264338327950288419716939937510582097494459230781"));
}

#[test]
fn ranges_come_from_the_precondition() {
    for (pre, low, high) in [
        ("(<= -1 x 2)", -1.0, 2.0),
        ("(>= 2 x -1)", -1.0, 2.0),
        ("(and (> x 1) (and (<= x 3) (>= 2 x) (<= 0 x)))", 1.0, 2.0),
        ("(<= (- (pow 2 3)) x (/ (sqrt 9) 2))", -8.0, 1.5),
        ("(let* ([top 4] [low (- top)] [fits (<= low x top)]) fits)", -4.0, 4.0),
        ("(and (not (< x 0)) (not (> x 1)))", 0.0, 1.0),
        ("(and (<= 0 x 3) (< (* x x) 1) (or (< x 1) (> x 2)) (< (tgamma x) 1) (!= x 1))", 0.0, 3.0),
        ("(== x 5)", 5.0, 5.0),
    ] {
        let outputs = json!(build("x", pre, "x", 8).analyze().unwrap())["outputs"].take();
        assert_eq!(
            [&outputs[0]["min"], &outputs[0]["max"]].map(|end| end.as_f64()),
            [Some(low), Some(high)],
            "{pre}"
        );
    }
    let ordered = build("a b", "(<= 1 a b 2)", "(+ a b)", 8);
    let sum = |a, b| ordered.sim().engine(Engine::Reference).input("a", [a]).input("b", [b]).run();
    assert_eq!(sum(2.0, 1.0).unwrap().output("y"), [3]);
    assert!(sum(2.5, 1.0).is_err() && sum(1.0, 0.5).is_err());
}

#[test]
fn equal_operations_are_computed_once() {
    let design = build("a b", "(and (<= 0 a 1) (<= 0 b 1))", "(- (fmax (* a b) a) (* b a))", 8);
    assert_eq!(design.text(millrace::Stage::Ir).unwrap().to_lowercase().matches("mul").count(), 1);
}

#[test]
fn uniform_rounding_is_that_of_plain_integers() {
    const FRAC: i32 = 6;
    let workspace = Workspace::new();
    let body = "(- (/ (* (* 0.3 a) a) (+ b 0.7)) (* (/ 1 3) (- b)))";
    workspace.write("f.fpcore", format!("(FPCore (a b) :pre (and (<= -4 a 4) (<= 1 b 3)) {body})"));
    let (a, b) = (crate::support::random(300, -1024..=1024, 1), crate::support::random(300, 256..=768, 2));
    let [a, b] = [a, b].map(|steps| steps.into_iter().map(IBig::from).collect::<Vec<_>>());
    workspace.write_steps("a.csv", &a, 8);
    workspace.write_steps("b.csv", &b, 8);
    for (name, mode) in ROUNDINGS {
        let over = |top: IBig, bottom: IBig| divide(&(top * power(FRAC)), &bottom, mode);
        let times = |left: IBig, right: &IBig| rescale(&(left * right), 2 * FRAC, FRAC, mode);
        let ratio = |top: i32, bottom: i32| over(top.into(), bottom.into());
        let y = |(a, b)| {
            let [a, b] = [a, b].map(|input| rescale(input, 8, FRAC, mode));
            over(times(times(ratio(3, 10), &a), &a), &b + ratio(7, 10)) - times(ratio(1, 3), &-b)
        };
        let command = if name == "floor" { "cosim --simulator icarus" } else { "sim --engine reference" };
        let data = "--in a=a.csv --in b=b.csv --out y=y.csv";
        workspace.json(&format!("{command} f.fpcore --uniform-frac {FRAC} --rounding {name} {data}"));
        workspace.assert_steps("y.csv", &a.iter().zip(&b).map(y).collect::<Vec<_>>(), FRAC, name);
    }
}

#[test]
fn a_file_of_several_programs() {
    let workspace = Workspace::new();
    let lines = [
        "\u{feff}; Three programs.",
        "(FPCore twice [(! :precision binary32 x)] :cite (a (b)) :pre (<= 0 x 4) (* 2 x)) ; doubles",
        "(FPCore (x) :name \"a \\\"square\\\"; */ ../\" :pre (<= 0 x 4) (* x x))",
        "(FPCore (x) :pre (<= 0 x 4) (- x))",
    ];
    workspace.write("all.fpcore", lines.join("\r\n"));
    for (name, y) in [("twice", 6), ("a \"square\"; */ ../", 9), ("all_3", -3)] {
        let design = Ideal::from_fpcore(workspace.path("all.fpcore"), Some(name)).unwrap();
        let design = design.uniform(4, Rounding::Even).unwrap();
        assert_eq!(design.name(), name);
        assert_eq!(design.sim().engine(Engine::Reference).input("x", [3]).run().unwrap().output("y"), [y]);
        workspace.lint(&workspace.write_hardware(&design));
    }
    for line in ["sim all.fpcore", "sim all.fpcore --set name=cube"] {
        workspace.assert_refuses(&mut workspace.millrace(line), &["twice, a \"square\"", "all_3"]);
    }
    workspace.assert_refuses(&mut workspace.millrace("sim all.fpcore --set nme=twice"), &["`nme`", "name"]);
}

#[test]
fn an_argument_may_have_the_name_of_the_result() {
    let workspace = Workspace::new();
    workspace.write("f.fpcore", "(FPCore (x y) :pre (and (<= -4 x 4) (<= 0 y 1)) (fmax (* x y) (* 3.5 x)))");
    workspace.write("x.csv", "-3\n2\n");
    workspace.write("y.csv", "0.5\n1\n");
    for command in ["sim --engine native", "cosim --simulator icarus", "sim --max-error 0.1"] {
        workspace.json(&format!("{command} f.fpcore --in x=x.csv --in y=y.csv --out y=out.csv"));
        let near = |(line, y): (&str, f64)| (line.parse::<f64>().unwrap() - y).abs() <= 0.1;
        assert_eq!(workspace.read("out.csv").lines().zip([-1.5, 7.0]).filter(|&it| near(it)).count(), 2);
    }
    assert_eq!(workspace.json("analyze f.fpcore")["outputs"][0]["max"], 14);
}
