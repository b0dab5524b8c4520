//! `gen`.

use std::path::Path;

use serde_json::json;

use super::Answer;
use super::args::{Choice, Product};
use crate::accel::Accel;
use crate::error::Result;

pub fn generate(
    accel: &Accel,
    choice: &Choice,
    folder: Option<&Path>,
    products: &[Product],
) -> Result<Answer> {
    let hardware = products.contains(&Product::Verilog).then(|| accel.hardware()).transpose()?;
    let software = products.contains(&Product::C).then(|| accel.software()).transpose()?;
    let stem =
        hardware.as_ref().map(|it| it.interface.file_stem()).or(software.as_ref().map(|it| it.stem.clone()));
    let stem = stem.unwrap_or_default();
    let (default, mut files) = (Path::new("hdl_out").join(&stem), Vec::new());
    let folder = folder.unwrap_or(&default);
    // A plan is JSON too, and may well have the design's name.
    choice.protect(&folder.join(format!("{stem}.json")))?;
    files.extend(hardware.as_ref().map(|it| it.write(folder)).transpose()?.into_iter().flatten());
    files.extend(software.as_ref().map(|it| it.write(folder)).transpose()?.into_iter().flatten());
    let files: Vec<String> = files.iter().map(|path| path.display().to_string()).collect();
    let mut json = hardware.map_or(json!({ "name": accel.name() }), |it| json!(it.interface));
    json["files"] = json!(files);
    Ok(Answer { text: files.iter().map(|file| format!("wrote {file}\n")).collect(), json, failure: None })
}
