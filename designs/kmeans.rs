use millrace::cli::Params;
use millrace::prelude::*;

/// Lloyd's algorithm, from the first `k` points. A tie goes to the first centre, a mean is rounded
/// down, and a centre with no points stays where it is.
pub fn design(params: &Params) -> Result<Accel> {
    let k: usize = params.within("k", 4, 1..=1024);
    let n = params.within("n", 256, 1..=1 << 20).max(k);
    let dims: usize = params.within("dims", 4, 1..=64);
    let rounds = params.within("rounds", 4, 0..=1000);
    let par = params.within("par", 4, 1..=64);
    params.search("par", [1, 2, 4, 8]);

    accel("kmeans", || {
        let points = dram_in("points", [n, dims], unsigned(8));
        let centres = sram("means", [k, dims]).load(points.tile((0..k, ..)).par(1));
        over(rounds).each(|_| {
            let (sums, counts) = (sram("sums", [k, dims]).load(|_| 0), sram("counts", k).load(|_| 0));
            over(n).named("compute").each(|i| {
                let point: Vec<Num> = (0..dims).map(|d| points.at((i, d))).collect();
                let square = |gap: Num| gap * gap;
                let distance = |c: Num| sum((0..dims).map(|d| square(point[d] - centres.at((c, d)))));
                let nearer = |a: (Num, Num), b: (Num, Num)| mux(b.0.lt(a.0), b, a);
                let (_, best) = over(k).par(par).reduce((dims << 16, 0), |c| (distance(c), c), nearer);
                (0..dims).for_each(|d| sums.write((best, d), sums.at((best, d)) + point[d]));
                counts.write(best, counts.at(best) + 1);
            });
            over(k).each(|c| {
                let count = counts.at(c);
                let mean = |d: Num| (sums.at((c, d)) / count).floor().checked(0..=255);
                when(count.gt(0), || over(dims).each(|d| centres.write((c, d), mean(d))));
            });
        });
        copy(&centres.par(1), &dram_out("centres", [k, dims]));
    })
}
