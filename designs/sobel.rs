use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let [rows, cols]: [usize; 2] = ["rows", "cols"].map(|key| params.within(key, 64, 3..=1 << 24));

    accel("sobel", || {
        let image = dram_in("image", [rows, cols], unsigned(8));
        let edges = dram_out("edges", [rows - 2, cols - 2]);
        over(rows).each(|r| {
            over(cols).named("compute").each(|c| {
                let w = LineBuffer::new(image.at((r, c)), cols).window::<3, 3>();
                let smooth = |line: [Num; 3]| line[0] + 2 * line[1] + line[2];
                let (gx, gy) = (smooth(w.map(|row| row[2] - row[0])), smooth(w[2]) - smooth(w[0]));
                when(r.ge(2) & c.ge(2), || edges.write((r - 2, c - 2), (gx.abs() + gy.abs()).min(255)));
            });
        });
    })
}
