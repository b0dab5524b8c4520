//! FPCore, the format of the FPBench suite. Takes a file; gives one of its programs as a design over
//! real numbers, with a stream for each argument and one operation for each that was written.

mod number;
mod operations;
mod program;
mod ranges;
mod scope;
mod sexpr;
mod translate;
mod writer;

use std::path::Path;

use self::program::Program;
use self::translate::Translator;
use super::source;
use crate::error::{Error, Result};
use crate::ideal::Ideal;
use crate::ir::{Design, Op, PortKind};

const RESULT: &str = "y";

impl Ideal {
    /// A program of an FPCore file. `name` is its `:name` or its identifier, and is needed where the
    /// file has several.
    pub fn from_fpcore(path: impl AsRef<Path>, name: Option<&str>) -> Result<Ideal> {
        let path = path.as_ref();
        let (text, start) = source::read(path)?;
        let expressions = sexpr::read(&text, start)?;
        let programs = expressions.iter().map(Program::of).collect::<Result<Vec<_>>>()?;
        let (name, program) = choose(path, &programs, name)?;
        Ideal::of(design(&name, program)?)
    }
}

/// The program that is `wanted`, and its name. One without a name takes the file's.
fn choose<'a>(
    path: &Path,
    programs: &'a [Program<'a>],
    wanted: Option<&str>,
) -> Result<(String, &'a Program<'a>)> {
    let stem = path.file_stem().unwrap_or_default().display();
    let named = programs.iter().zip(1..).map(|(program, place)| match program.name() {
        Some(name) => (name.to_owned(), program),
        None if programs.len() == 1 => (stem.to_string(), program),
        None => (format!("{stem}_{place}"), program),
    });
    let is_wanted = |(name, program): &(String, &Program<'_>)| {
        wanted.is_none_or(|wanted| name == wanted || program.identifier == Some(wanted))
    };
    let mut matches: Vec<_> = named.clone().filter(is_wanted).collect();
    let cause = match (&matches[..], wanted) {
        ([_], _) => return Ok(matches.remove(0)),
        _ if programs.is_empty() => return Err(Error::in_file(path, "the file holds no program")),
        ([(_, first), (_, second), ..], Some(wanted)) => {
            let error = Error::new(format!("two programs are named `{wanted}`")).at(second.site);
            return Err(error.note(format!("the other is at {}", first.site)));
        }
        (_, Some(wanted)) => format!("there is no program `{wanted}`"),
        (_, None) => format!("the file holds {} programs", programs.len()),
    };
    let names: Vec<_> = named.map(|(name, _)| name).collect();
    Err(Error::in_file(path, cause).help(format!("choose with `--set name=`, from: {}", names.join(", "))))
}

fn design(name: &str, program: &Program<'_>) -> Result<Design> {
    let mut translator = Translator::new(name, program.site);
    for (name, bounds) in ranges::ranges(program)? {
        let draft = &mut translator.writer.draft;
        let port = draft.real_port(name, bounds).map_err(|error| error.at(program.site))?;
        translator.scope.bind(name, translate::number(draft.op(Op::Take(port, 0), &[])?));
    }
    let result = translator.expression(program.body)?;
    let mut draft = translator.writer.draft;
    // An argument may be called `y` too, which the draft would take for a mistake.
    let port = draft.port("", PortKind::StreamOut, None)?;
    draft.design.ports[port].name = RESULT.into();
    draft.op(Op::Put(port, 0), &[result.id])?;
    draft.finish()
}
