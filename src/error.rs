//! Errors in the user's terms: the place, the cause and a way out.

use std::fmt;
use std::io::BufRead;
use std::path::Path;

/// The result of anything in millrace that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const SHOWN_LETTERS: usize = 240;

/// A line of the user's program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The source file, as the Rust compiler was given it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
}

impl Site {
    fn text(&self) -> Option<String> {
        let file = std::io::BufReader::new(std::fs::File::open(self.file).ok()?);
        let line = file.lines().nth(self.line.checked_sub(1)? as usize)?.ok()?;
        // A generated file may be one huge line.
        Some(line.chars().take(SHOWN_LETTERS).collect())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A faulty design, file or option, or a missing tool.
    Input,
    /// The hardware and the software model disagree.
    Mismatch,
    /// No choice of formats meets an accuracy goal.
    Unmet,
    /// A fault in millrace itself.
    Internal,
}

/// One problem, and any others that were found with it.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    site: Option<Site>,
    notes: Vec<String>,
    help: Option<String>,
    others: Vec<Error>,
}

impl Error {
    /// An error in something that the user gave.
    pub fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Input, message.into())
    }

    pub(crate) fn mismatch(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Mismatch, message.into())
    }

    pub(crate) fn unmet(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Unmet, message.into())
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Internal, message.into())
            .help("this is a fault in millrace; please report it with the design")
    }

    /// An error about a file as a whole.
    pub(crate) fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("{}: {cause}", path.display()))
    }

    /// The same, told of the file that the one it names stands for.
    pub(crate) fn renamed(mut self, named: &Path, meant: &Path) -> Self {
        self.0.message = self.0.message.replace(&*named.to_string_lossy(), &meant.to_string_lossy());
        self
    }

    fn of_kind(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            message,
            site: None,
            notes: Vec::new(),
            help: None,
            others: Vec::new(),
        }))
    }

    /// Fails with all of `errors`, if there are any.
    pub(crate) fn all(errors: Vec<Error>) -> Result<()> {
        let mut errors = errors.into_iter();
        let Some(mut first) = errors.next() else { return Ok(()) };
        first.0.others.extend(errors);
        Err(first)
    }

    /// Points the error at a line of the user's program.
    #[must_use]
    pub fn at(mut self, site: Site) -> Self {
        self.0.site = Some(site);
        self
    }

    /// Adds a fact that explains the error.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Says what to do about the error.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The first line, without the place, notes or help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it, if that is known.
    pub(crate) fn way_out(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The line of the user's program that is at fault, if one is.
    pub fn site(&self) -> Option<Site> {
        self.0.site
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, site, notes, help, others, .. } = &*self.0;
        let margin = " ".repeat(site.map_or(1, |site| site.line.to_string().len()));
        write!(f, "error: {message}")?;
        if let Some(site) = site {
            write!(f, "\n{margin} ┌─ {site}")?;
            if let Some(text) = site.text() {
                write!(f, "\n{} │ {text}", site.line)?;
            }
        }
        for note in notes {
            write!(f, "\n{margin} = {note}")?;
        }
        if let Some(help) = help {
            write!(f, "\n{margin} help: {help}")?;
        }
        others.iter().try_for_each(|other| write!(f, "\n\n{other}"))
    }
}

// `unwrap` and a test that returns `Err` print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
