//! Takes a path; gives the type of data file that its extension names.

use std::path::Path;

use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub(super) enum FileType {
    Csv,
    Tsv,
    Npy,
    Wav,
    Png,
}

impl FileType {
    const BY_EXTENSION: [(&str, Self); 6] = [
        ("csv", Self::Csv),
        ("tsv", Self::Tsv),
        ("txt", Self::Csv),
        ("npy", Self::Npy),
        ("wav", Self::Wav),
        ("png", Self::Png),
    ];

    pub(super) fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let known = Self::BY_EXTENSION.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name));
        known.map(|&(_, file_type)| file_type).ok_or_else(|| {
            Error::in_file(path, "the extension names no known type of data file")
                .help(format!("use one of {}", Self::extensions(|_| true)))
        })
    }

    /// The extensions of the `wanted` types, as a list for a message.
    pub(super) fn extensions(wanted: impl Fn(Self) -> bool) -> String {
        let chosen = Self::BY_EXTENSION.iter().filter(|&&(_, file_type)| wanted(file_type));
        chosen.map(|(name, _)| format!(".{name}")).collect::<Vec<_>>().join(", ")
    }
}
