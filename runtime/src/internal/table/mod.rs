//! The one table format: a row is a query, and a run is a query with its measured time.

mod columns;
mod delimited;
mod json_lines;
mod number;
mod query;
mod row;

use std::path::Path;

pub use columns::{ALIASES, COLUMNS, resembled_column};
pub use query::{Defaults, Run};
pub use row::{Cell, Column, Row};

use super::disk;
use crate::{Error, Result};

/// The largest table that is read.
pub const LIMIT_MIB: u64 = 256;

/// The rows of a CSV or JSON Lines file.
#[derive(Clone, Debug)]
pub struct Table {
    name: String,
    text: String,
    known: &'static [&'static str],
}

impl Table {
    /// Reads a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, text) = disk::read_input(path, LIMIT_MIB)?;
        Ok(Self::new(&name, text))
    }

    /// A table of queries or runs that messages call `name`.
    pub fn new(name: &str, text: String) -> Self {
        Self { name: name.to_owned(), text, known: &COLUMNS }
    }

    /// The same table, whose header is the line with most of these `known` columns.
    #[must_use]
    pub fn with_columns(self, known: &'static [&'static str]) -> Self {
        Self { known, ..self }
    }

    fn knows(&self, key: &str) -> bool {
        self.known.contains(&key) || ALIASES.contains(&key)
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each row that is not empty. The content, not the name, says which format it is.
    pub fn rows(&self) -> Box<dyn Iterator<Item = Result<Row>> + '_> {
        let start = json_lines::without_comments(&self.text);
        let is_array =
            start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
        if start.starts_with('{') || is_array {
            json_lines::rows(self)
        } else {
            delimited::rows(self)
        }
    }

    /// Applies `read` to every row. An error is given its place, and no rows at all is one.
    pub fn read<T>(&self, read: impl FnMut(Row) -> Result<T>) -> Result<Vec<T>> {
        self.read_past(read, Err)
    }

    /// The same, but a row's error goes to `failed`, which may make an item of it.
    pub fn read_past<T>(
        &self,
        mut read: impl FnMut(Row) -> Result<T>,
        mut failed: impl FnMut(Error) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut read = |row: Row| {
            let line = row.line;
            read(row).map_err(|error| self.place(line, error))
        };
        let items = self.rows().map(|row| row.and_then(&mut read).or_else(&mut failed));
        let items = items.collect::<Result<Vec<T>>>()?;
        if items.is_empty() {
            return Err(Error::File {
                path: self.name.clone().into(),
                cause: "it has no rows; give CSV with a header, or one JSON object a line".into(),
            });
        }
        Ok(items)
    }

    /// `error` with its line and column, if it is about a cell.
    pub fn place(&self, line: u64, error: Error) -> Error {
        match &error {
            Error::Invalid { input, .. } | Error::Unsupported { input, .. } => {
                self.fault(line, Some(input), &error)
            }
            _ => error,
        }
    }

    fn fault(&self, line: u64, column: Option<&str>, cause: impl std::fmt::Display) -> Error {
        Error::Row {
            name: self.name.clone(),
            line,
            column: column.map(str::to_owned),
            cause: cause.to_string(),
        }
    }
}
