//! FIFOs between paths that part and join, and frames.

use millrace::prelude::*;

use crate::support::{Case, check_all, engines, random};

const BLOCK: usize = 37;

/// Each sample waits in `samples` until its whole block has been summed.
pub fn subtract_block_sums(samples: Fifo) {
    let (x, y, totals) = (input("x", signed(8)), output("y"), fifo("totals"));
    let fork = |_| {
        let sample = x.read();
        samples.push(sample);
        sample
    };
    let join = || {
        let total = totals.pop();
        over(BLOCK).each(|_| y.write(samples.pop() - total));
    };
    parallel([&|| totals.push(over(BLOCK).sum(fork)), &join]);
}

#[test]
fn a_fifo_on_the_short_path_is_sized_to_the_long_one() {
    let x = random(BLOCK * 5, -128..=127, 1);
    let y = x.chunks(BLOCK).flat_map(|block| block.iter().map(|it| it - block.iter().sum::<i64>()));
    let case =
        Case::new("rejoin", || subtract_block_sums(fifo("samples"))).input("x", x.clone()).expect("y", y);
    assert!(case.memory_bits() <= 8 * 4 * BLOCK as u64, "{} bits", case.memory_bits());
    check_all([case]);
}

#[test]
fn frames_of_13_on_4_lanes_end_on_beats_4_and_8() {
    let design = accel("frames", || {
        let beat = frames_in("x", signed(8), 4).read();
        stream_out("last", beat.last);
        stream_out("kept", sum(beat.keep.clone()));
        frames_out("y", 4).write(&beat.map(|value| value * 3));
    });
    for engine in engines(&design.unwrap()) {
        let run = engine.input("x", 0..26).frames("x", [13]).run().unwrap();
        assert_eq!(run.output("last"), [0, 0, 0, 1, 0, 0, 0, 1]);
        assert_eq!(run.output("kept"), [4, 4, 4, 1, 4, 4, 4, 1]);
        assert_eq!(run.output("y"), (0..26).map(|x| Fixed::from(3 * x)).collect::<Vec<_>>());
        assert_eq!(run.produced("y").frames, [13, 13]);
    }
}

#[test]
fn a_frame_has_a_length_that_is_known_only_at_run_time() {
    let design = accel("ramps", || {
        let length = reg("length", 0);
        length.set(0);
        frames_in("x", unsigned(1), 3)
            .each_beat(|beat| beat.each(|_| length.set((length.get() + 1).min(15))));
        frames_out("y", 4).frame(length.get(), |i| i);
    });
    for engine in engines(&design.unwrap()) {
        let run = engine.input("x", [1; 10]).frames("x", [1, 4, 5]).run().unwrap();
        assert_eq!(run.output("y"), [0, 0, 1, 2, 3, 0, 1, 2, 3, 4]);
        assert_eq!(run.produced("y").frames, [1, 4, 5]);
    }
}

#[test]
fn an_arm_whose_input_has_ended_passes_nothing_on() {
    let case = Case::new("starved", || {
        let (x, y, trips) = (input("x", signed(8)), output("y"), fifo("trips"));
        let count_pairs = |trip| {
            over(2).each(|_| _ = x.read());
            trips.push(trip);
        };
        parallel([&|| over(3).each(count_pairs), &|| over(3).each(|_| y.write(trips.pop()))]);
    });
    let waiting = Case::new("waiting", || {
        let (x, y, samples) = (input("x", signed(8)), output("y"), fifo("samples"));
        let tick = |_| {
            arg_out("last", samples.pop());
            over(2).each(|i| y.write(i));
        };
        parallel([&|| over(3).each(|_| samples.push(x.read())), &|| over(3).each(tick)]);
    });
    check_all([case.input("x", [7, 7, 7]).expect("y", [0]), waiting.input("x", [7]).expect("y", [0, 1])]);
}
