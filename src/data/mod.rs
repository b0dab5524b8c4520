//! Data files. Takes a path, whose extension names the file type; gives or stores exact values.
//!
//! Files are streamed, a value is never rounded on its way in or out, and a destination changes
//! only when its new contents are complete.

mod file_type;
mod read;
mod staged;
#[cfg(test)]
mod tests;
mod write;

pub use read::{Reader, read_list, read_matrix};
pub use staged::Staged;
pub use write::{Layout, Writer};

/// Why a file cannot be read or written, before its name is attached.
type Cause = Box<dyn std::error::Error + Send + Sync>;
