//! The designs that come with millrace. Each uses only the public API.

use millrace::cli::Recipe;

/// Declares each design's file, and lists its `design` function under the file's name.
macro_rules! gallery {
    ($($name:ident $path:literal: $about:literal,)*) => {
        $(#[path = $path] mod $name;)*
        pub const GALLERY: &[Recipe] = &[$(Recipe::new(stringify!($name), $about, $name::design)),*];
    };
}

gallery! {
    fir "fir.rs": "A FIR filter, one sample a cycle",
    table "table.rs": "A lookup table, in a format inferred from its values",
    quantize "quantize.rs": "A change of format, by any rounding and overflow mode",
    copy "copy.rs": "Reverses and weights blocks of samples, with one `copy` for every kind of memory",
}
