//! Takes a file's S-expressions; gives its programs, with their parts told apart.

use super::number::is_numeric;
use super::sexpr::{Form, Sexpr};
use crate::error::{Result, Site};

pub struct Program<'a> {
    pub site: Site,
    pub identifier: Option<&'a str>,
    pub arguments: &'a [Sexpr],
    properties: &'a [Sexpr],
    pub body: &'a Sexpr,
}

impl<'a> Program<'a> {
    pub fn of(whole: &'a Sexpr) -> Result<Self> {
        let malformed = || {
            let error = whole.error("this is not an FPCore program");
            error.help("one is written `(FPCore (x) :pre (<= 0 x 1) (* x x))`")
        };
        let Some(("FPCore", parts)) = whole.call() else { return Err(malformed()) };
        let identifier = parts.first().and_then(Sexpr::word);
        let (arguments, rest) =
            parts[usize::from(identifier.is_some())..].split_first().ok_or_else(malformed)?;
        let arguments = arguments.list().ok_or_else(malformed)?;
        let (properties, body) = annotated(whole, rest)?;
        Ok(Self { site: whole.site, identifier, arguments, properties, body })
    }

    /// Each value of the property `key`.
    pub fn property(&self, key: &str) -> impl Iterator<Item = &'a Sexpr> {
        self.properties.chunks(2).filter(move |pair| pair[0].word() == Some(key)).map(|pair| &pair[1])
    }

    /// The `:name`, or else the identifier.
    pub fn name(&self) -> Option<&'a str> {
        match self.property(":name").next().map(|name| &name.form) {
            Some(Form::Quoted(name) | Form::Word(name)) if !name.is_empty() => Some(name),
            _ => self.identifier,
        }
    }
}

/// Splits the last `parts` of `whole` into keys with their values, and the one expression after them.
pub fn annotated<'a>(whole: &Sexpr, parts: &'a [Sexpr]) -> Result<(&'a [Sexpr], &'a Sexpr)> {
    let is_key = |part: &Sexpr| part.word().is_some_and(|word| word.starts_with(':'));
    let pairs = parts.chunks_exact(2).take_while(|pair| is_key(&pair[0])).count();
    match parts.split_at(2 * pairs) {
        (properties, [body]) if !is_key(body) => Ok((properties, body)),
        (_, [_, extra, ..]) => Err(extra.error("only one expression may follow the properties")),
        _ => Err(whole.error("an expression must follow the properties")),
    }
}

/// The name that an argument declares.
pub fn argument_name(argument: &Sexpr) -> Result<&str> {
    match argument.call() {
        Some(("!", parts)) => variable_name(annotated(argument, parts)?.1),
        Some((name, _)) => Err(argument.error(format!("`{name}` is a tensor, and these are not supported"))),
        None => variable_name(argument),
    }
}

pub fn variable_name(name: &Sexpr) -> Result<&str> {
    name.word().filter(|word| !is_numeric(word)).ok_or_else(|| name.error("a name must stand here"))
}
