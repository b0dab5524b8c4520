//! Takes the path of a source file; gives its text, and the site of its first line.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result, Site};

const MAX_BYTES: usize = 1 << 20;

pub fn read(path: &Path) -> Result<(String, Site)> {
    let (mut bytes, decoder) = (Vec::new(), DecodeReaderBytesBuilder::new());
    File::open(path)
        .and_then(|file| decoder.build(file).take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::in_file(path, format!("the file is past the limit of {MAX_BYTES} bytes")));
    }
    // A site is `Copy`, and outlives its design in errors.
    let file = path.display().to_string().leak();
    Ok((String::from_utf8_lossy(&bytes).into_owned(), Site { file, line: 1 }))
}
