//! `report`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Answer;
use crate::accel::Accel;
use crate::emit::identifier;
use crate::error::{Error, Result};
use crate::sim::Samples;

pub fn report(accel: &Accel, samples: &Samples, file: Option<&Path>) -> Result<Answer> {
    let page = accel.report_on(samples)?;
    let file = file.map_or_else(|| default_file(accel), |file| Ok(file.into()))?;
    page.write(&file)?;
    let file = file.display().to_string();
    Ok(Answer { text: format!("wrote {file}\n"), json: json!({ "file": file }), failure: None })
}

/// A file beside the design's Verilog, in a folder that is made if need be.
fn default_file(accel: &Accel) -> Result<PathBuf> {
    let stem = identifier(accel.name());
    let folder = Path::new("hdl_out").join(&stem);
    std::fs::create_dir_all(&folder).map_err(|cause| Error::in_file(&folder, cause))?;
    Ok(folder.join(format!("{stem}.html")))
}
