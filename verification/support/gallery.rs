//! The gallery, built in this process.

#[path = "../../designs/gallery.rs"]
mod designs;

pub use designs::GALLERY;
use millrace::cli::Params;
use millrace::{Accel, Result};

/// The design that a line such as `dot n=7 par=2` names.
#[track_caller]
pub fn build(line: &str) -> Accel {
    let mut words = line.split_whitespace();
    let name = words.next().unwrap();
    let design = build_with(name, words.map(|word| word.split_once('=').unwrap()));
    design.unwrap_or_else(|error| panic!("{line}: {error}"))
}

#[track_caller]
pub fn build_with<'a>(name: &str, settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Accel> {
    GALLERY.iter().find(|recipe| recipe.name == name).unwrap().build(Params::new(settings))
}
