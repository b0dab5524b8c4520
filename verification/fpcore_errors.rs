//! A faulty FPCore file gets an error with its line, and never a panic.

use millrace::ErrorKind;
use millrace::prelude::*;

use crate::fpcore::read;
use crate::support::{Workspace, assert_mentions};

#[track_caller]
fn assert_fails_on_line(text: &str, line: u32, cause: &str) {
    let error = read(text).and_then(|ideal| ideal.uniform(8, Rounding::Even)).unwrap_err();
    assert_mentions(&error, &[cause, "test.fpcore"]);
    assert_eq!((error.kind(), error.site().map(|site| site.line)), (ErrorKind::Input, Some(line)));
}

#[test]
fn faulty_expressions() {
    for (expression, cause) in [
        ("(while (< i 3) ([i 0 (+ i 1)]) i)", "`while` is not supported"),
        ("(tensor ([i 3]) i)", "`tensor` is not supported"),
        ("(erf x)", "`erf` is not supported"),
        ("z", "`z` is not defined"),
        ("(+ (let ([z 1]) z) z)", "`z` is not defined"),
        ("NAN", "not a real number"),
        ("1.2.3", "`1.2.3` is not a number"),
        ("1/0", "`1/0` is not a number"),
        ("0x1.gp2", "is not a number"),
        ("1e99999", "limit"),
        ("(digits 1 2 1)", "base"),
        ("(sqrt x x)", "`sqrt` takes no more operands than 1"),
        ("(+ x)", "`+` takes no fewer operands than 2"),
        ("(pow x 0.5)", "whole constant"),
        ("(pow 2 x)", "whole constant"),
        ("(if x 1 2)", "a number stands where a condition must"),
        ("(if (< x 0) 1 TRUE)", "a condition stands where a number must"),
        ("(if (< x 0) 1)", "(if condition then otherwise)"),
        ("(let (z 1) z)", "(let ([name value] ...) body)"),
        ("(let ([2 1]) x)", "a name must stand here"),
        ("()", "not an expression"),
        ("\"text\"", "not an expression"),
        ("(- x]", "`]` cannot close the `(` of line 3"),
        ("\"text", "string is never closed"),
        ("(/ 1 x)", "0"),
        ("(log x)", "log"),
    ] {
        assert_fails_on_line(&format!("(FPCore (x) :pre (<= -1 x 1)\n(+ 1\n{expression}\n))"), 3, cause);
    }
}

#[test]
fn faulty_programs() {
    for (text, cause) in [
        ("(FPCore (a\nb) :pre (<= 0 a 1) a)", "`b` has no range"),
        ("(FPCore\n(a) :pre (>= a 0) a)", "`a` has no upper end"),
        ("(FPCore\n(a) :pre (or (<= 0 a 1) (<= 2 a 3)) a)", "`a` has no range"),
        ("(FPCore\n(a) :pre (<= 0 a PIE) a)", "ignored: `PIE` is not defined"),
        ("(FPCore\n(a) :pre (<= 2 a 1) a)", "leaves `a` no value"),
        ("(FPCore (a\na) :pre (<= 0 a 1) a)", "two arguments named `a`"),
        ("(FPCore\n((a 3)) 1)", "tensor"),
        ("\n(FPCore (a) :pre (<= 0 a 1))", "an expression must follow"),
        ("(FPCore (a) :pre (<= 0 a 1) a\na)", "only one expression"),
        ("\n(define x 1)", "not an FPCore program"),
        ("\n(FPCore (a)\n(+ a 1)", "never closed"),
        ("(FPCore () 1)\n)", "closes nothing"),
    ] {
        assert_fails_on_line(text, 2, cause);
    }
}

#[test]
fn limits_and_empty_files() {
    let nested =
        |depth| format!("(FPCore (x) :pre (<= 0 x 1) {}x{})", "(- ".repeat(depth), ")".repeat(depth));
    assert!(read(nested(255)).is_ok());
    assert_fails_on_line(&nested(100_000), 1, "limit of 256");
    let squares = "[t (* t t)]".repeat(5000);
    assert_fails_on_line(
        &format!("(FPCore (x) :pre (let* ([t 1.1] {squares}) (< 0 x t)) x)"),
        1,
        "no upper end",
    );
    let workspace = Workspace::new();
    workspace.write("huge.fpcore", " ".repeat(2 << 20));
    workspace.write("empty.fpcore", "; nothing\n");
    for (file, cause) in
        [("huge.fpcore", "limit"), ("empty.fpcore", "no program"), ("absent.fpcore", "No such")]
    {
        workspace.assert_refuses(&mut workspace.millrace(&format!("gen {file}")), &[file, cause]);
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    let whole = "( FPCore f ( a ( ! :round up b ) ) :name \"f\" :pre ( and ( < -1 a 1/2 ) ( let ( [ k 0x2p1 ] ) \
        ( <= 1 b k ) ) ) ( let* ( [ t ( pow a 2 ) ] [ u ( digits 3 -1 10 ) ] ) \
        ( if ( and ( != t u ) TRUE ) ( / t b ) ( fma PI a ( - 1e-2 ) ) ) ) )";
    let (words, mut rng): (Vec<_>, _) = (whole.split(' ').collect(), fastrand::Rng::with_seed(6));
    let mut built = 0;
    for _ in 0..2000 {
        let mut changed = words.clone();
        for _ in 0..rng.usize(1..3) {
            let (place, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
            changed[place] = if rng.u8(..4) == 0 { "" } else { words[other] };
        }
        let mut bytes = changed.join(" ").into_bytes();
        if rng.u8(..4) == 0 {
            let place = rng.usize(..bytes.len());
            bytes[place] = rng.u8(..);
        }
        match read(&bytes).and_then(|ideal| ideal.uniform(6, Rounding::Floor)) {
            Ok(_) => built += 1,
            Err(error) => assert_eq!(error.kind(), ErrorKind::Input, "{}: {error}", bytes.escape_ascii()),
        }
    }
    assert!((20..1000).contains(&built), "{built} were built");
}
