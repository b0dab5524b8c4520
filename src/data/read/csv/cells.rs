//! Takes a line and a separator; gives its cells, unquoted.

use std::io::{Cursor, SeekFrom};
use std::ops::Range;

use csv::{Position, ReaderBuilder, StringRecord};

/// A line, in cells.
#[derive(Default)]
pub(super) struct Row {
    pub(super) line: u64,
    cells: StringRecord,
    /// From the first cell that holds something to the last; failing that, the first cell.
    pub(super) filled: Range<usize>,
}

impl Row {
    pub(super) fn cell(&self, index: usize) -> &str {
        self.cells[index].trim()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &str> {
        self.filled.clone().map(|index| self.cell(index))
    }
}

/// Parses one line at a time, so that a stray quote in a title cannot swallow the rows below it.
pub(super) struct Splitter {
    pub(super) separator: char,
    parser: csv::Reader<Cursor<Vec<u8>>>,
}

impl Splitter {
    pub(super) fn new(separator: char) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator as u8).has_headers(false).flexible(true);
        Self { separator, parser: builder.from_reader(Cursor::default()) }
    }

    pub(super) fn split(&mut self, line: u64, text: &str, row: &mut Row) -> csv::Result<()> {
        row.cells.clear();
        if self.separator == ' ' {
            row.cells.extend(text.split_whitespace().map(|word| word.trim_matches('"')));
        } else if !text.contains('"') {
            row.cells.extend(text.split(self.separator));
        } else {
            let input = self.parser.get_mut().get_mut();
            input.clear();
            // A quote counts only at the very start of its cell.
            input.extend(text.replace(" \"", "\"").bytes());
            self.parser.seek_raw(SeekFrom::Start(0), Position::new())?;
            self.parser.read_record(&mut row.cells)?;
        }
        let is_filled = |&index: &usize| !row.cell(index).is_empty();
        let end = (0..row.cells.len()).rfind(is_filled).map_or(row.cells.len().min(1), |last| last + 1);
        row.filled = (0..end).find(is_filled).unwrap_or(0)..end;
        row.line = line;
        Ok(())
    }
}
