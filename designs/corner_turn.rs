use millrace::cli::Params;
use millrace::prelude::*;

/// Blocks of `a` come in by rows and leave by columns, and one is filled while the last is emptied.
pub fn design(params: &Params) -> Result<Accel> {
    let rows: usize = params.within("rows", 50, 1..=1 << 26);
    let cols: usize = params.within("cols", 5000, 1..=1 << 26);
    let par = params.within("par", 16, 1..=32);
    let height = params.within("height", 768, 1..=1 << 12).min(rows);
    let width = params.within("width", 320, 1..=1 << 12).min(cols);
    params.search("par", [1, 2, 4, 8, 16, 32]);

    accel("corner_turn", || {
        let a = dram_in("a", [rows, cols], unsigned(32));
        let b = dram_out("b", [cols, rows]).typed(unsigned(32));
        over(cols).tiles(width).each(|across| {
            over(rows).tiles(height).each(|down| {
                let block = sram("block", [height, width]).load(a.tile((down, across)).par(par));
                over(across.len).each(|j| {
                    over(down.len).par(par).each(|i| b.write((across.at(j), down.at(i)), block.at((i, j))));
                });
            });
        });
    })
}
