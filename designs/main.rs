//! The `millrace` command: the library's command line, over the gallery.

// With a path, its modules are the files beside it.
#[path = "gallery.rs"]
mod gallery;

fn main() -> std::process::ExitCode {
    millrace::cli::main(gallery::GALLERY)
}
