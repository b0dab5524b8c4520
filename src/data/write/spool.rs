//! Takes the body of a file whose header needs the count of rows; gives it back once that is known.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use crate::data::Staged;

pub(super) struct Spool {
    /// It has no name, and lies beside the output because the system's temporary folder may be memory.
    body: BufWriter<File>,
    output: File,
}

impl Spool {
    pub(super) fn new(staged: &Staged) -> io::Result<Self> {
        let body = BufWriter::with_capacity(1 << 16, tempfile::tempfile_in(staged.folder())?);
        Ok(Self { body, output: File::create(staged.path())? })
    }

    #[inline]
    pub(super) fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.body.write_all(bytes)
    }

    /// The body, ready to read, and the empty output file.
    pub(super) fn finish(self) -> io::Result<(File, File)> {
        let mut body = self.body.into_inner()?;
        body.rewind()?;
        Ok((body, self.output))
    }
}
