use millrace::cli::Params;
use millrace::prelude::*;

/// Each block of `n` samples comes out backwards, under a triangular window.
pub fn design(params: &Params) -> Result<Accel> {
    let n: usize = params.within("n", 8, 1..=1024);

    accel("copy", || {
        let (x, y) = (input("x", signed(16)), output("y"));
        let window = table("window", (1..=n).map(|k| k.min(n + 1 - k)));
        let weights: Vec<Reg> = (0..n).map(|k| reg(&format!("weight{k}"), 0)).collect();
        let (block, backwards) = (sram("block", n), regfile("backwards", n));

        once(|| copy(&window, &weights));
        copy(&x, &block);
        copy(&|i: Num| block.at(constant(n - 1) - i), &backwards);
        copy(&weights, &|i: Num, weight: Num| y.write(weight * backwards.at(i)));
    })
}
