use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let n: usize = params.within("n", 4096, 1..=1 << 26);
    let bins: usize = params.within("bins", 256, 1..=1 << 24);

    accel("histogram", || {
        let x = dram_in("x", n, integer(0..=bins - 1));
        let tally = sram("tally", bins).load(|_| 0);
        over(n).named("compute").each(|i| {
            let bin = x.at(i);
            tally.write(bin, tally.at(bin) + 1);
        });
        copy(&tally.par(1), &dram_out("counts", bins));
    })
}
