//! Vectors, run-time lengths, complex numbers, sample rates and the evaluator.

use millrace::Stage;
use millrace::prelude::*;

use crate::support::{Case, Workspace, assert_mentions, assert_points_at, check_all};

fn samples(count: i64) -> Vec<i64> {
    (0..count).map(|k| (k * k * 37 + 11) % 256 - 128).collect()
}

#[test]
fn a_chain_is_one_loop_with_one_read_and_no_memory() {
    let design = accel("chain", || {
        let x = vector_in("x", 64, signed(8));
        let taps = vector(table("taps", [1, 2, 1]));
        let smooth = x.windows(3).map(|window| window.zip_with(&taps, |x, h| x * h).sum());
        smooth.zip_with(x.drop(2), |a, b| a - b).scan(0, |total, x| total + x).tail().take(40).output("y");
    });
    let text = design.unwrap().text(Stage::Ir).unwrap();
    let count = |word: &str| text.matches(word).count();
    // The outer loop is the design's own.
    assert_eq!((count(": loop"), count("read(m0)"), count("memory")), (2, 1, 0), "{text}");
}

#[test]
fn vectors_read_and_write_every_memory_and_stream() {
    let (x, long) = (samples(24), samples(400));
    let differences = |x: &[i64]| x.windows(2).map(|it| it[1] - it[0]).collect::<Vec<_>>();
    let slope = |v: Vector<'static>| v.tail().zip_with(&v, |new, old| new - old);
    let sliding = [1, 4].map(|lanes| {
        Case::new(&format!("sliding{lanes}"), || slope(vector_in("x", 512, signed(8))).par(lanes).output("y"))
            .input("x", long.clone())
            .expect("y", differences(&long))
            .within_cycles(400 / lanes as u64 + 150)
    });
    let others = [
        Case::new("blocks", || slope(input("x", signed(8)).vector(8)).take(3).write_to(&output("y")))
            .input("x", x.clone())
            .expect("y", x.chunks(8).flat_map(|block| differences(&block[..4])))
            .within_cycles(24 + 12),
        Case::new("memories", || {
            let (file, queue) = (regfile("file", 6), fifo("queue").depth(6));
            input("x", signed(8)).vector(6).store("kept").reverse().write_to(&file);
            vector(file).permute(|i| i ^ 1).write_to(&queue);
            queue.vector(6).append(vector(table("end", [7]))).write_to(&output("y"));
        })
        .input("x", 0..6)
        .expect("y", [4, 5, 2, 3, 0, 1, 7]),
        Case::new("matrix", || {
            let (a, v) = (dram_in("a", [4, 6], signed(8)), vector(table("v", 1..=6)));
            rows(a).map(|row| row.zip_with(&v, |a, v| a * v).par(4).sum()).output("y");
            rows(a).reverse().map(|row| row.tail()).write_rows_to(&dram_out("b", [4, 5]));
        })
        .input("a", x.clone())
        .expect("y", x.chunks(6).map(|row| row.iter().zip(1..).map(|(a, v)| a * v).sum::<i64>()))
        .expect("b", x.chunks(6).rev().flat_map(|row| row[1..].to_vec())),
        Case::new("peaks", || {
            let x = input("x", signed(8)).vector(arg_in("n", integer(0..=30)));
            x.chunks(5).map(|chunk| chunk.reduce(-128, Num::max)).write_to(&output("y"));
        })
        .input("n", [24])
        .input("x", x.clone())
        .expect("y", x.chunks(5).map(|chunk| *chunk.iter().max().unwrap())),
        Case::new("reductions", || {
            let slopes = slope(vector_in("x", 30, signed(8))).par(4);
            arg_out("least", slopes.reduce(999, Num::min));
            arg_out("total", slopes.reduce(0, |a, b| a + b));
            arg_out("halved", slopes.fold(0, |level, x| ((level + x) >> 1).floor()));
        })
        .input("x", x.clone())
        .expect("least", differences(&x).into_iter().min())
        .expect("total", [x[23] - x[0]])
        .expect("halved", [differences(&x).iter().fold(0, |level, x| (level + x) >> 1)]),
    ];
    check_all(sliding.into_iter().chain(others));
}

#[test]
fn complex_numbers_and_changes_of_rate_match_plain_arithmetic() {
    let x = samples(60);
    let kept: Vec<i64> = x.iter().copied().step_by(3).collect();
    let changes =
        |x: &[i64]| x.iter().zip([0].iter().chain(x)).map(|(new, old)| new - old).collect::<Vec<_>>();
    let rate = |name: &str, change: fn(Num, &dyn Fn(Num))| {
        let write = |y: Output| change(stream_in("x", signed(8)), &|x| y.write(x - x.delay(1)));
        Case::new(name, || write(output("y"))).input("x", x.clone())
    };
    check_all([
        rate("down", |x, then| downsample(x, 3, then)).expect("y", changes(&kept)).within_cycles(70),
        rate("zeros", |x, then| upsample(x, 3, then))
            .expect("y", x.iter().flat_map(|&x| [x, -x, 0]))
            .within_cycles(190),
        rate("ratio", |x, then| hold(x, 2, |x| downsample(x, 3, then)))
            .expect("y", changes(&(0..40).map(|k| x[k * 3 / 2]).collect::<Vec<_>>()))
            .within_cycles(130),
        Case::new("square", || {
            let z = complex_input("z", fixed(-1.0..1.0, 3)).read();
            complex_output("y").write(z * z);
            stream_out("power", (2 * z.conj() - 1).norm_sqr());
        })
        .input("z", [-1, -1, 0, -1])
        .expect("y", [0, 2, -1, 0])
        .expect("power", [13, 5]),
        Case::new("rotate", || {
            let z = complex_vector_in("z", 9, signed(8));
            z.map(|z| z * complex(0, 1)).store("turned").reverse().output("y");
            arg_out("total", z.sum().im);
        })
        .input("z", [1, 2, 3, 4])
        .expect("y", [-4, 3, -2, 1])
        .expect("total", [6]),
    ]);
}

#[test]
fn a_complex_port_has_a_file_of_two_columns() {
    let workspace = Workspace::new();
    let design =
        accel("conj", || complex_output("y").write(complex_input("z", signed(8)).read().conj())).unwrap();
    let run = |text: &str| {
        workspace.write("z.csv", text);
        design.sim().input_file("z", workspace.path("z.csv")).output_file("y", workspace.path("y.csv")).run()
    };
    run("1,2\n3,-4\n").unwrap();
    assert_eq!(workspace.read("y.csv"), "1,-2\n3,4\n");
    assert_mentions(run("1,2,3\n4,5,6\n").unwrap_err(), &["not pairs", "complex"]);
    assert_mentions(run("1\n2\n").unwrap_err(), &["not pairs", "complex"]);
}

#[test]
fn the_evaluator_takes_numbers_and_lists() {
    assert_eq!(eval(|v| v.map(|x| x * 2).sum(), [1, 2, 3]).unwrap(), 12);
    assert_eq!(eval(|x| (x * x).round(1), 1.25).unwrap(), 1.5);
    assert_eq!(eval(|(v, n)| v.drop(n).reverse(), ([1, 2, 3, 4], 1)).unwrap(), [4, 3, 2]);
    assert_eq!(eval(|v| (v.tail(), v.len().eq(0)), Vec::<i32>::new()).unwrap(), (vec![], true));
    assert_points_at(&eval(|x| x, 0.1).unwrap_err(), "0.1");
    assert_mentions(eval(|(v, i)| v.take(2).at(i), ([1, 2, 3], 2)).unwrap_err(), &["vector's length"]);
}

#[test]
fn what_cannot_be_fused_is_a_located_error() {
    let refuse = |chain: fn(Vector<'static>) -> Num, code: &str, message: &str| {
        let error = accel("bad", || arg_out("y", chain(input("x", signed(8)).vector(8)))).unwrap_err();
        assert_points_at(&error, code);
        assert_mentions(error, &[message]);
    };
    refuse(|v| v.reverse().sum(), "reverse", "store it first");
    refuse(|v| v.store("kept").scan(0, |a, b| a + b).at(3), "scan", "store it first");
    refuse(|v| v.sum() + v.sum(), "v.sum()", "more than once");
    refuse(|v| over(2).sum(|_| v.sum()), "over(2)", "more than once");
    refuse(|v| v.append(&v).sum(), "append", "store it first");
    refuse(|v| v.tail().chunks(2).map(|c| c.sum()).sum(), "chunks", "store it first");
    refuse(|v| v.reduce(0, |a, b| (a + b).round(-1)), "reduce", "rounds");
    refuse(|v| v.windows(0).map(|w| w.sum()).sum(), "windows", "size must be from 1");
    refuse(|v| v.take(-1).sum(), "take", "not -1");
    refuse(|v| v.par(0).sum(), "par", "lanes must be from 1");
    refuse(|_| vector(sram("square", [2, 2])).sum(), "square", "[2, 2]");
    refuse(|_| dram_out("out", 4).length(), "length", "set_length");
}
