//! `new`. Takes a folder; gives a crate in it, with a design, its tests and the command line.

mod origin;

use std::fs;
use std::path::Path;

use serde_json::json;

use self::origin::Origin;
use super::Answer;
use super::args::NewCrate;
use crate::data::Staged;
use crate::error::{Error, Result};

/// Cargo refuses a program of the first four names, and the last is the dependency's.
const TAKEN_NAMES: [&str; 5] = ["build", "deps", "examples", "incremental", "millrace"];

pub fn new(options: &NewCrate) -> Result<Answer> {
    let folder = &options.folder;
    let name = checked(options.name.clone().unwrap_or_else(|| name_of(folder)))?;
    let dependency = Origin::of(options)?.dependency();
    let manifest = format!(include_str!("template/manifest.toml"), name = name, dependency = dependency);
    let mut files = vec![
        (folder.join("Cargo.toml"), manifest.as_str()),
        (folder.join("src/main.rs"), include_str!("template/main.rs")),
        (folder.join("src/smooth.rs"), include_str!("template/smooth.rs")),
    ];
    let is_taken = |path: &Path| path.symlink_metadata().is_ok();
    if let Some((path, _)) = files.iter().find(|(path, _)| is_taken(path)) {
        return Err(Error::in_file(path, "this file exists already")
            .help(format!("choose another folder, or add `{dependency}` to a crate that you have")));
    }
    files
        .extend(Some((folder.join(".gitignore"), "/target\n/hdl_out\n")).filter(|(path, _)| !is_taken(path)));

    fs::create_dir_all(folder.join("src")).map_err(|cause| Error::in_file(folder, cause))?;
    let staged = files.iter().map(|(path, text)| Staged::with_bytes(path, text.as_bytes()));
    staged.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Staged::commit)?;

    let files: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
    let written: String = files.iter().map(|file| format!("wrote {file}\n")).collect();
    let text = format!("{written}in that folder, try `cargo test` and `cargo run -- cosim smooth`\n");
    Ok(Answer {
        text,
        json: json!({ "name": name, "dependency": dependency, "files": files }),
        failure: None,
    })
}

fn name_of(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or(folder.into());
    folder.file_name().unwrap_or_default().to_string_lossy().replace([' ', '.'], "-")
}

fn checked(name: String) -> Result<String> {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if is_word && !TAKEN_NAMES.contains(&name.as_str()) {
        return Ok(name);
    }
    let why = if is_word {
        "Cargo or the dependency has this one"
    } else {
        "a letter, and then letters, digits, `-` or `_`"
    };
    Err(Error::new(format!("{name:?} cannot be the crate's name"))
        .help(format!("give another with `--name`: {why}")))
}
