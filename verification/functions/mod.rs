//! Division and the function units.

mod accuracy;
mod division;
mod language;
mod oracle;
