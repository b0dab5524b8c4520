//! The `millrace` command: the library's command line, over the gallery.

mod gallery;

fn main() -> std::process::ExitCode {
    millrace::cli::main(gallery::GALLERY)
}
