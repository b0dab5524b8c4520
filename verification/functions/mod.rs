//! Division and the function units.

mod accuracy;
mod division;
mod gallery;
mod language;
mod oracle;
