//! The gallery, built in this process.

#[path = "../../designs/gallery.rs"]
mod designs;

pub use designs::GALLERY;
use millrace::Accel;
use millrace::cli::Params;

/// The design that a line such as `dot n=7 par=2` names.
#[track_caller]
pub fn build(line: &str) -> Accel {
    let mut words = line.split_whitespace();
    let name = words.next().unwrap();
    let recipe = GALLERY.iter().find(|recipe| recipe.name == name).unwrap();
    let params = Params::new(words.map(|word| word.split_once('=').unwrap()));
    recipe.build(params).unwrap_or_else(|error| panic!("{line}: {error}"))
}
