use millrace::cli::Params;
use millrace::prelude::*;

/// The tolerance is 5·m steps of this many fraction bits.
const TOLERANCE_FRAC: i32 = 23;

record! {
    /// The unitary matrix [c, s; -conj(s), c].
    struct Rotation { c: Num, s: Complex }
}

/// Complex QR by Givens rotations, which turn the rows of [A | I] into those of [R | Qᴴ].
///
/// Row i meets the pivot rows j = 0, 1, .. in turn, and each takes its entry in column j. Pivot rows start
/// as zeros, so pivot row i takes all that is left of row i. The meetings with one i + j share no row, so
/// they make a wave whose rotations are all found before any is applied.
pub fn design(params: &Params) -> Result<Accel> {
    let m: usize = params.within("m", 8, 1..=1024);
    let n: usize = params.within("n", 4, 1..=1024);
    let par: usize = params.within("par", 2, 1..=64);
    params.search("par", [1, 2, 4, 8]);
    let (rank, width) = (m.min(n), n + m);

    // Rotations keep each column's norm, which is at most √(2m), so no part reaches 2^whole.
    let whole = (2 * m).ilog2() as i32 / 2 + 1;
    // Each of under 2m waves moves a column by a few steps times that norm.
    let frac = TOLERANCE_FRAC + whole + 1;
    let limit = f64::from(1 << whole);
    let stored = |z: Complex| z.round(frac).map(|part| part.checked(-limit..limit));

    accel("qr", || {
        let a = dram_in("a", [m, n, 2], fixed(-1.0..=1.0, frac)).complex();
        let (q, r) = (dram_out("q", [m, m, 2]).complex(), dram_out("r", [m, n, 2]).complex());
        // The row that is to meet pivot row j waits in place j of `rows`. Its last place holds a
        // finished row.
        let (pivots, rows) = (zeros("pivots", rank, width, par), zeros("rows", rank + 1, width, par));
        let write_q = |k: Num, i: Num, entry: Complex| {
            write(q, k, i, entry.conj().map(|part| part.checked(-2..2)));
        };

        over(m + rank - 1).named("waves").each(|wave| {
            when(wave.lt(m), || {
                let entry = |k: Num| complex(a.at((wave, k, 0)), a.at((wave, k, 1)));
                over(n).par(par).named("load").each(|k| rows.write((0, k), entry(k)));
                when(wave.gt(0), || rows.write((0, wave + (n - 1)), complex(0, 0)));
                rows.write((0, wave + n), complex(1, 0));
            });

            let (first, end) = ((wave - (m - 1)).max(0), ((wave >> 1).floor() + 1).min(rank));
            let rotations = Sram::<Rotation>::new("rotations", rank);
            over(first..end).named("find").each(|j| {
                rotations.write(j, givens(pivots.at((j, j)).re, rows.at((j, j)), whole, frac));
            });

            // A constant count shows the compiler that no row comes round again within the pipeline.
            over(rank).named("meetings").each(|from_last| {
                let j = constant(rank - 1) - from_last;
                when(j.ge(first) & j.lt(end), || {
                    let (i, Rotation { c, s }) = (wave - j, rotations.at(j));
                    // Both rows are zeros outside these columns.
                    over(j..i + n + 1).par(par).named("apply").each(|k| {
                        let (x, y) = (pivots.at((j, k)), rows.at((j, k)));
                        pivots.write((j, k), stored(c * x + s * y));
                        rows.write((j + 1, k), stored(c * y - s.conj() * x));
                    });
                });
            });

            if m > rank {
                let i = wave - (rank - 1);
                when(i.ge(rank), || over(m).named("finish").each(|k| write_q(k, i, rows.at((rank, k + n)))));
            }
        });

        over(m).each(|k| over(rank).each(|i| write_q(k, i, pivots.at((i, k + n)))));
        over(m).each(|i| {
            over(n).each(|k| write(r, i, k, mux(k.lt(i), complex(0, 0), pivots.at((i.min(rank - 1), k)))));
        });
    })
}

/// The rotation that takes (x, y) to (its norm, 0). No part may reach 2^`whole`.
fn givens(x: Num, y: Complex, whole: i32, frac: i32) -> Rotation {
    let (x, y) = normalised(x, y, whole, frac);
    let inverse_norm = (x * x + y.norm_sqr()).round(frac + 2).checked(0.25..=3.0).rsqrt().round(frac + 1);
    let unit = |part: Num| (part * inverse_norm).round(frac).saturate(-1..=1);
    Rotation { c: unit(x), s: y.conj().map(unit) }
}

/// The pair, scaled until its largest part is in [1/2, 1], so that even a tiny one gives a unitary rotation.
fn normalised(x: Num, y: Complex, whole: i32, frac: i32) -> (Num, Complex) {
    let mut parts = [x, y.re, y.im].map(|part| part >> whole);
    let mut peak = parts[0].abs().max(parts[1].abs()).max(parts[2].abs());
    for places in (0..=(whole + frac).ilog2()).rev().map(|power| 1 << power) {
        let has_room = peak.lt(constant(1) >> places);
        let raised = |part: Num| mux(has_room, part << places, part).checked(-1..=1);
        (parts, peak) = (parts.map(raised), raised(peak));
    }
    let [x, re, im] = parts.map(|part| part.round(frac));
    // Two zeros swap their rows, so that an empty pivot row is always filled.
    (x, complex(mux(peak.eq(0), 1, re), im))
}

fn zeros(name: &str, rows: usize, columns: usize, par: usize) -> Sram<Complex> {
    let memory = Sram::<Complex>::new(name, [rows, columns]);
    over(rows).each(|i| over(columns).par(par).each(|k| memory.write((i, k), complex(0, 0))));
    memory
}

fn write(matrix: Dram, row: Num, column: Num, entry: Complex) {
    matrix.write((row, column, 0), entry.re);
    matrix.write((row, column, 1), entry.im);
}
