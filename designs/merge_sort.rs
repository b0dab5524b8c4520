use millrace::cli::Params;
use millrace::prelude::*;

/// Each pass merges pairs of sorted runs, and all passes work at once on what flows through them.
pub fn design(params: &Params) -> Result<Accel> {
    let n: usize = params.within("n", 256, 1..=1 << 20);
    let bits = params.within("bits", 16, 1..=512);

    accel("merge_sort", || {
        let (x, y) = (dram_in("x", n, signed(bits)), dram_out("y", n));
        sort(n, n.next_power_of_two(), &|i| x.at(i), &|i, value| y.write(i, value));
    })
}

/// Gives `out` the `n` values in sorted runs of `length`.
fn sort(n: usize, length: usize, value: &dyn Fn(Num) -> Num, out: &dyn Fn(Num, Num)) {
    if length == 1 {
        return over(n).each(|i| out(i, value(i)));
    }
    let half = length / 2;
    let [left, right] = ["left", "right"].map(|name| fifo(name).depth(half + 1));
    let deal = |i: Num, value: Num| {
        when(i.bit(half.ilog2() as i32), || right.push(value)).otherwise(|| left.push(value));
    };
    let merge_runs = || over(n).tiles(length).each(|run| merge(run, [left, right], out));
    parallel([&|| sort(n, half, value, &deal), &merge_runs]);
}

fn merge(run: Tile, halves: [Fifo; 2], out: &dyn Fn(Num, Num)) {
    let first = run.len.min(run.size / 2);
    // For each half: its least value, whether that is in hand, and how many more it has.
    let side = |count: Num| (reg("head", 0), reg("has_head", false), reg("unread", count));
    let sides = [first, run.len - first].map(side);
    over(run.len).each(|i| {
        for (half, (head, has_head, unread)) in halves.into_iter().zip(sides) {
            when(!has_head.get() & unread.get().gt(0), || {
                head.set(half.pop());
                has_head.set(true);
                unread.set(unread.get() - 1);
            });
        }
        let [(a, has_a), (b, has_b)] = sides.map(|(head, has_head, _)| (head.get(), has_head.get()));
        let takes_a = has_a & (!has_b | a.le(b));
        when(takes_a, || sides[0].1.set(false)).otherwise(|| sides[1].1.set(false));
        out(run.at(i), mux(takes_a, a, b));
    });
}
