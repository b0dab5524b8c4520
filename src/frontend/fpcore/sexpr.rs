//! Takes text; gives its S-expressions, each with its line. Numbers stay text, so none loses a digit.

use std::iter::Peekable;
use std::str::Chars;

use crate::{Error, Site};

/// Whatever walks an expression may recurse this deep.
const MAX_DEPTH: usize = 256;

pub struct Sexpr {
    pub form: Form,
    pub site: Site,
}

pub enum Form {
    /// A symbol or a number.
    Word(String),
    Quoted(String),
    List(Vec<Sexpr>),
}

impl Sexpr {
    pub fn word(&self) -> Option<&str> {
        if let Form::Word(word) = &self.form { Some(word) } else { None }
    }

    pub fn list(&self) -> Option<&[Sexpr]> {
        if let Form::List(items) = &self.form { Some(items) } else { None }
    }

    /// The word that starts a list, and the rest of it.
    pub fn call(&self) -> Option<(&str, &[Sexpr])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.word()?, rest))
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.site)
    }
}

/// The expressions of `text`, which starts at `site`.
pub fn read(text: &str, site: Site) -> Result<Vec<Sexpr>, Error> {
    let mut reader = Reader { letters: text.chars().peekable(), site };
    let all = reader.items(0)?;
    match reader.take() {
        Some(bracket) => Err(Error::new(format!("this `{bracket}` closes nothing")).at(reader.site)),
        None => Ok(all),
    }
}

struct Reader<'a> {
    letters: Peekable<Chars<'a>>,
    site: Site,
}

impl Reader<'_> {
    fn take(&mut self) -> Option<char> {
        self.letters.next().inspect(|&letter| self.site.line += u32::from(letter == '\n'))
    }

    fn take_until(&mut self, ends: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| if ends(*self.letters.peek()?) { None } else { self.take() }).collect()
    }

    /// Reads up to a closing bracket, or the end.
    fn items(&mut self, depth: usize) -> Result<Vec<Sexpr>, Error> {
        let mut items = Vec::new();
        loop {
            self.take_until(|letter| !letter.is_whitespace());
            let site = self.site;
            let form = match self.letters.peek() {
                None | Some(')' | ']') => return Ok(items),
                Some(';') => {
                    self.take_until(|letter| "\r\n".contains(letter));
                    continue;
                }
                Some('(' | '[') => Form::List(self.list(depth + 1)?),
                Some('"') => Form::Quoted(self.quoted()?),
                _ => Form::Word(self.take_until(|it| it.is_whitespace() || "()[];\"".contains(it))),
            };
            items.push(Sexpr { form, site });
        }
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Sexpr>, Error> {
        let start = self.site;
        if depth > MAX_DEPTH {
            let error = Error::new(format!("brackets are nested past the limit of {MAX_DEPTH}"));
            return Err(error.at(start).help("name the inner parts with one `let*`"));
        }
        let (opener, closer) = if self.take() == Some('(') { ('(', ')') } else { ('[', ']') };
        let items = self.items(depth)?;
        match self.take() {
            Some(bracket) if bracket == closer => Ok(items),
            Some(bracket) => {
                Err(Error::new(format!("`{bracket}` cannot close the `{opener}` of line {}", start.line))
                    .at(self.site))
            }
            None => Err(Error::new(format!("this `{opener}` is never closed")).at(start)),
        }
    }

    fn quoted(&mut self) -> Result<String, Error> {
        let (start, mut text) = (self.site, String::new());
        self.take();
        loop {
            text += &self.take_until(|letter| "\"\\".contains(letter));
            match self.take() {
                Some('"') => return Ok(text),
                Some(_) => text.extend(self.take()),
                None => return Err(Error::new("this string is never closed").at(start)),
            }
        }
    }
}
