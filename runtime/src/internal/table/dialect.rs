//! How one table is written, as its start shows.

use super::delimited::Delimited;
use super::{Row, json_lines};
use crate::{Error, Result};

/// Rows, or the errors in their places.
pub type Rows<'t> = Box<dyn Iterator<Item = Result<Row>> + 't>;

#[derive(Clone, Debug)]
pub(super) enum Syntax {
    Delimited(Delimited),
    /// Each line stands alone, so a broken one spoils no other.
    JsonLines,
    /// An array of objects, or objects that span lines.
    Json,
}

/// What it takes to read any part of a table.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// What messages call the table.
    pub name: String,
    pub(super) syntax: Syntax,
}

/// The error of a line of the table `name`.
pub(super) fn fault(name: &str, line: u64, column: Option<&str>, cause: impl ToString) -> Error {
    let (name, column) = (name.to_owned(), column.map(str::to_owned));
    Error::Row { name, line, column, cause: cause.to_string() }
}

/// `error` with its line of the table `name` and its column, if it is about a cell.
pub fn place(name: &str, line: u64, error: Error) -> Error {
    match &error {
        Error::Invalid { input, .. } | Error::Unsupported { input, .. } => {
            fault(name, line, Some(input), &error)
        }
        _ => error,
    }
}

/// The error of a table without rows.
pub fn no_rows(name: &str) -> Error {
    let cause = "it has no rows; give CSV with a header, or one JSON object a line".into();
    Error::File { path: name.into(), cause }
}

impl Dialect {
    /// The dialect of a table that starts with `text`, and the length of all up to its first row.
    ///
    /// The content, not the name, says which format it is. A header has most of the `known` columns.
    pub(super) fn detect(name: &str, text: &str, known: &[&str]) -> Result<(Self, usize)> {
        let start = json_lines::without_comments(text);
        let first = start.lines().next().unwrap_or_default().trim_end();
        let (syntax, length) = match start.strip_prefix('[').unwrap_or(start).trim_start() {
            _ if first.starts_with('{') && first.ends_with('}') => (Syntax::JsonLines, 0),
            object if object.starts_with('{') => (Syntax::Json, 0),
            _ => Delimited::detect(name, text, known)
                .map(|(delimited, length)| (Syntax::Delimited(delimited), length))?,
        };
        Ok((Self { name: name.to_owned(), syntax }, length))
    }

    /// Each row of `text` that is not empty. It starts on `line`, and holds whole rows.
    pub fn rows<'t>(&self, text: &'t str, line: u64) -> Rows<'t> {
        let name = self.name.clone();
        match &self.syntax {
            Syntax::Delimited(delimited) => delimited.clone().rows(name, text, line),
            Syntax::JsonLines => json_lines::lines(name, text, line),
            Syntax::Json => json_lines::objects(name, text, line),
        }
    }
}

/// The lines that end in `text`.
pub(super) fn line_ends(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}
