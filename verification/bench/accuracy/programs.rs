//! The FPCore programs: from the file that `MILLRACE_FPBENCH` names, or else our own.

use std::path::PathBuf;

use super::sexpr::{self, Form, Sexpr};
use crate::{Result, Site};

const DEFAULT_FILE: &str = "../shared/cases/fpbench/ten.fpcore";
const OWN_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/verification/bench/accuracy/own.fpcore");

pub struct Program {
    pub name: String,
    /// What follows `FPCore`.
    pub parts: Vec<Sexpr>,
}

pub fn read() -> Result<(PathBuf, Vec<Program>)> {
    let mut path = PathBuf::from(std::env::var_os("MILLRACE_FPBENCH").unwrap_or(DEFAULT_FILE.into()));
    if !path.exists() {
        println!("There is no {}; using programs of our own.\n", path.display());
        path = OWN_FILE.into();
    } else {
        println!("Using {}.\n", path.display());
    }
    let program = |whole: Sexpr| {
        let Form::List(parts) = whole.form else { return None };
        let Form::Quoted(name) = &property(&parts, ":name")?.form else { return None };
        Some(Program { name: name.clone(), parts: parts.into_iter().skip(1).collect() })
    };
    let all = sexpr::read(&std::fs::read_to_string(&path)?, Site { file: "the programs", line: 1 })?;
    let programs = all.into_iter().map(program).collect::<Option<_>>();
    Ok((path, programs.ok_or("each program needs a `:name`")?))
}

pub fn property<'a>(parts: &'a [Sexpr], key: &str) -> Option<&'a Sexpr> {
    parts.iter().skip_while(|part| part.word() != Some(key)).nth(1)
}
