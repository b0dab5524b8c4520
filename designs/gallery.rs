//! The designs that come with millrace. Each uses only the public API.

use millrace::cli::Recipe;

mod abro;
mod arbiter;
mod biquads;
mod black_scholes;
mod cfar;
mod cic;
mod color;
mod copy;
mod corner_turn;
mod dct;
mod ddc;
mod distance;
mod dot;
mod dram_copy;
mod elementwise;
mod fdfir;
mod fft;
mod fir;
mod function;
mod gemm;
mod histogram;
mod iir;
mod kmeans;
mod matrices;
mod matvec;
mod merge_sort;
mod mlp;
mod moving_avg;
mod moving_avg2;
mod outer_product;
mod qr;
mod quantize;
mod radar;
mod recip_f32;
mod resample;
mod scalar_product;
mod sections;
mod shared_resource;
mod smith_waterman;
mod sobel;
mod spmv;
mod sqrt_f32;
mod table;
mod tdfir;
mod tpch_q6;

#[rustfmt::skip]
pub const GALLERY: &[Recipe] = &[
    Recipe::new("fir", "A FIR filter, one sample a cycle", fir::design),
    Recipe::new("matvec", "A constant matrix times a vector, one vector a cycle", matvec::design),
    Recipe::new("table", "A lookup table, in a format inferred from its values", table::design),
    Recipe::new("quantize", "A change of format, by any rounding and overflow mode", quantize::design),
    Recipe::new("function", "A reciprocal, a root or an elementary function, within one unit of the last place", function::design),
    Recipe::new("recip_f32", "The reciprocal of a binary32 number, by two tables and two Newton steps", recip_f32::design),
    Recipe::new("sqrt_f32", "The square root of a binary32 number, by a table and two Newton steps", sqrt_f32::design),
    Recipe::new("distance", "The distance between two points", distance::design),
    Recipe::new("black_scholes", "The prices of European call and put options", black_scholes::design),
    Recipe::new("ddc", "A digital down-converter: an oscillator, a mixer and a decimating filter", ddc::design),
    Recipe::ideal("iir", "An IIR filter that never overflows, within one unit of the ideal one", iir::design),
    Recipe::ideal("color", "RGB to YCbCr, by BT.601", color::design),
    Recipe::ideal("dct", "The cosine transform of 8 by 8 pixels, one block a cycle", dct::design),
    Recipe::ideal("mlp", "A neural network of two layers, quantised from its weights and sample data", mlp::design),
    Recipe::new("copy", "Reverses and weights blocks of samples, with one `copy` for every kind of memory", copy::design),
    Recipe::new("dot", "A dot product, through tiles on the chip", dot::design),
    Recipe::new("outer_product", "An outer product", outer_product::design),
    Recipe::new("gemm", "A matrix product", gemm::design),
    Recipe::new("tpch_q6", "Query 6 of TPC-H: a filtered sum over four columns", tpch_q6::design),
    Recipe::new("sobel", "Sobel edges of an 8-bit image, one pixel a cycle", sobel::design),
    Recipe::new("histogram", "A histogram, one element a cycle whatever the data", histogram::design),
    Recipe::new("kmeans", "K-means clustering", kmeans::design),
    Recipe::new("smith_waterman", "The best local alignment of two strings", smith_waterman::design),
    Recipe::new("spmv", "A sparse matrix times a vector", spmv::design),
    Recipe::new("merge_sort", "A merge sort, as a chain of passes joined by FIFOs", merge_sort::design),
    Recipe::new("corner_turn", "A transpose from DRAM to DRAM, of any size", corner_turn::design),
    Recipe::new("cfar", "A detector of targets against the noise around them, along a radar's range gates", cfar::design),
    Recipe::new("radar", "Pulse compression, a corner turn, a Doppler FFT and CFAR in one accelerator", radar::design),
    Recipe::new("dram_copy", "A copy from DRAM to DRAM", dram_copy::design),
    Recipe::new("elementwise", "The product of two vectors, element by element", elementwise::design),
    Recipe::new("moving_avg", "The average of a vector and its tail, in one step", moving_avg::design),
    Recipe::new("moving_avg2", "The same in two steps, which fuse into the same loop", moving_avg2::design),
    Recipe::new("scalar_product", "The scalar product of two vectors", scalar_product::design),
    Recipe::new("biquads", "A cascade of biquads, each rounded and saturated", biquads::design),
    Recipe::new("cic", "A CIC decimator, with integrators that wrap", cic::design),
    Recipe::new("resample", "A polyphase resampler, by any ratio", resample::design),
    Recipe::new("fft", "A fast Fourier transform, one sample a cycle", fft::design),
    Recipe::new("tdfir", "A bank of complex FIR filters, in the time domain", tdfir::design),
    Recipe::new("fdfir", "A bank of complex FIR filters, in the frequency domain", fdfir::design),
    Recipe::new("arbiter", "Two streams that share one multiplier, with a timeout on each turn", arbiter::design),
    Recipe::new("qr", "The QR factors of a complex matrix, by Givens rotations", qr::design),
    Recipe::new("abro", "Emits O once A and B have both come, and starts again at each R", abro::design),
    Recipe::new("shared_resource", "Three Esterel threads that ask for a resource, grant it and watch it", shared_resource::design),
];
