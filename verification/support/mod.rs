//! What the tests share.

mod engines;
pub mod oracle;
mod workspace;

pub use engines::{Case, check_all, steps};
pub use workspace::Workspace;

use std::fmt::Display;

/// Every design of the gallery.
pub fn gallery() -> Vec<String> {
    let listed = Workspace::new().json("list");
    let designs = listed["designs"].as_array().unwrap();
    designs.iter().map(|design| design["name"].as_str().unwrap().into()).collect()
}

#[track_caller]
pub fn assert_mentions(text: impl Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Like `assert_eq!`, but shows only the first difference of two long lists.
#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(actual: &[T], expected: &[T], context: &str) {
    for index in 0..actual.len().max(expected.len()) {
        assert_eq!(actual.get(index), expected.get(index), "{context}, at index {index}");
    }
}

/// Asserts that `error` points at a line of the calling file which holds `code`.
#[track_caller]
pub fn assert_points_at(error: &millrace::Error, code: &str) {
    let site = error.site().unwrap_or_else(|| panic!("there is no source line in: {error}"));
    assert_eq!(site.file, std::panic::Location::caller().file(), "{error}");
    let source = std::fs::read_to_string(site.file).unwrap();
    assert_mentions(source.lines().nth(site.line as usize - 1).unwrap(), &[code]);
}
