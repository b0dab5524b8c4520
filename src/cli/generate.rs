//! `gen`.

use std::path::Path;

use serde_json::json;

use super::Answer;
use crate::accel::Accel;
use crate::error::Result;

pub fn generate(accel: &Accel, folder: Option<&Path>) -> Result<Answer> {
    let hardware = accel.hardware()?;
    let default = Path::new("hdl_out").join(hardware.interface.file_stem());
    let files = hardware.write(folder.unwrap_or(&default))?;
    let files: Vec<String> = files.iter().map(|path| path.display().to_string()).collect();
    let mut json = json!(hardware.interface);
    json["files"] = json!(files);
    Ok(Answer { text: files.iter().map(|file| format!("wrote {file}\n")).collect(), json, failure: None })
}
