//! The complex matrices of the radar kernels.

use millrace::prelude::*;

/// The fraction bits whose step is at most a quarter of the HPEC Challenge's tolerance for sums of `terms`.
pub fn frac_for(terms: usize) -> i32 {
    let tolerance = 10.0 * terms as f64 * f64::from(f32::EPSILON);
    (4.0 / tolerance).log2().ceil() as i32
}

/// Declares a matrix of complex numbers with parts in [-1, 1), and gives the way to read them,
/// counting row by row.
pub fn numbers_in(name: &str, [rows, columns]: [usize; 2], frac: i32) -> impl Fn(Num) -> Complex {
    let array = dram_in(name, [rows, columns, 2], fixed(-1.0..1.0, frac)).complex().flat();
    move |i| complex(array.at(2 * i), array.at(2 * i + 1))
}

/// Declares a matrix of complex results, and gives the way to write one.
pub fn numbers_out(name: &str, [rows, columns]: [usize; 2]) -> impl Fn(Num, Complex) {
    let array = dram_out(name, [rows, columns, 2]).complex().flat();
    move |i, number| {
        array.write(2 * i, number.re);
        array.write(2 * i + 1, number.im);
    }
}
