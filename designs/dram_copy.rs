use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let n: usize = params.within("n", 65536, 1..=1 << 26);
    let bits = params.within("bits", 32, 1..=512);

    accel("dram_copy", || copy(&dram_in("a", n, unsigned(bits)), &dram_out("b", n).typed(unsigned(bits))))
}
