//! Tiles, gathers, scatters and arrays that change in place.

use millrace::prelude::*;

use crate::support::{Case, check_all, random};

#[test]
fn a_three_byte_store_leaves_its_guards() {
    let outcomes = check_all([(32, 3), (512, 1)].map(|(bus_bits, at)| {
        let case =
            Case::new("guards", || copy(&|i: Num| i + 1, &dram_in_out("a", 9, unsigned(8)).tile(at..at + 3)));
        let mut expected = [0xa5; 9];
        expected[at..at + 3].copy_from_slice(&[1, 2, 3]);
        case.buses(1, bus_bits).input("a", [0xa5; 9]).expect("a", expected)
    }));
    assert!(outcomes.iter().all(|it| it.dram_bytes_written == 3));
}

#[test]
fn no_buffered_tile_is_overwritten_early() {
    let a = random(101, -128..=127, 1);
    let case = Case::new("mirror", || {
        let (a, b) = (dram_in("a", 101, signed(8)), dram_out("b", 101));
        over(101).tiles(16).each(|part| {
            let block = sram("block", 16).load(a.tile(part).par(2));
            let mirror = sram("mirror", 16);
            over(part.len).each(|i| mirror.write(i, block.at(part.len - 1 - i)));
            over(part.len).each(|i| b.write(part.at(i), mirror.at(i)));
        });
    });
    check_all([case
        .buses(1, 32)
        .expect("b", a.chunks(16).flat_map(|it| it.iter().rev().copied()))
        .input("a", a)]);
}

#[test]
fn gathers_and_scatters_keep_their_order() {
    let (places, a) = (random(150, 0..=22, 1), random(23, -999..=999, 2));
    let indexed = |name, body: fn(Dram, Num, Num)| {
        let case = Case::new(name, || {
            let (places, a) = (dram_in("places", 150, integer(0..=22)), dram_in_out("a", 23, signed(16)));
            over(150).each(|i| body(a, i, places.at(i)));
        });
        case.buses(1, 64).input("places", places.clone()).input("a", a.clone())
    };
    let (mut scattered, mut updated) = (a.clone(), a.clone());
    for (i, &place) in (0..).zip(&places) {
        scattered[place as usize] = i;
        updated[place as usize] += i;
    }
    let gather = Case::new("gather", || {
        let (places, a) = (dram_in("places", 150, integer(0..=22)), dram_in("a", 23, signed(16)));
        copy(&|i: Num| a.at(places.at(i)), &dram_out("b", 150).par(1));
    });
    let gather = gather.input("places", places.clone()).input("a", a.clone());
    check_all([
        // One request at a time would take 40 cycles for each.
        gather.expect("b", places.iter().map(|&place| a[place as usize])).within_cycles(150 * 6),
        indexed("scatter", |a, i, place| a.write(place, i)).expect("a", scattered),
        indexed("update", |a, i, place| a.write(place, (a.at(place) + i).wrap(signed(16))))
            .expect("a", updated),
    ]);
}

#[test]
fn many_arrays_take_turns_on_one_bus_at_a_fast_clock() {
    let design = accel("turns", || {
        let inputs = ["a", "b", "c"].map(|name| dram_in(name, 300, signed(16)));
        let outputs = ["p", "q", "r"].map(|name| dram_out(name, 300));
        over(300).each(|i| (0..3).for_each(|k| outputs[k].write(i, inputs[k].at(i) + k)));
    });
    let mut case = Case::of("turns", design.unwrap().clock(200.0).unwrap()).buses(1, 32);
    for (k, (from, to)) in (0..).zip([("a", "p"), ("b", "q"), ("c", "r")]) {
        let values = random(300, -999..=999, k as u64);
        case = case.expect(to, values.iter().map(|value| value + k)).input(from, values);
    }
    check_all([case]);
}

#[test]
fn an_array_changes_in_place_round_after_round() {
    let case = Case::new("in_place", || {
        let a = dram_in_out("a", 19, unsigned(8));
        over(3).each(|_| {
            let block = sram("block", 19).load(a.par(2));
            over(19).each(|i| a.write(i, (block.at(18 - i) + 1).wrap(unsigned(8))));
        });
    });
    check_all([case.buses(1, 64).input("a", 0..19).expect("a", (3..22).rev())]);
}

#[test]
fn ragged_tiles_of_three_axes() {
    let a = random(3 * 5 * 7, 0..=999, 1);
    let case = Case::new("cubes", || {
        let (a, b) = (dram_in("a", [3, 5, 7], unsigned(10)), dram_out("b", [3, 5, 7]));
        let move_cube = |region: (Tile, Tile, Tile)| {
            let cube = sram("cube", [2, 3, 4]).load(a.tile(region).par(2));
            copy(&cube, &b.tile(region).par(2));
        };
        over(3).tiles(2).each(|i| over(5).tiles(3).each(|j| over(7).tiles(4).each(|k| move_cube((i, j, k)))));
    });
    check_all([case.buses(2, 64).input("a", a.clone()).expect("b", a)]);
}
