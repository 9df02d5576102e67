//! The one table format: a row is a query, and a run is a query with its measured time.

mod columns;
mod delimited;
mod dialect;
mod header;
mod json_lines;
mod number;
mod query;
mod quotes;
mod row;
mod stream;

use std::path::Path;

pub use columns::{ALIASES, COLUMNS, resembled_column};
pub use dialect::{Dialect, Rows, no_rows, place};
pub use header::{Column, Header};
pub use query::{Defaults, Run};
pub use row::{Cell, Row};
pub use stream::{Block, Stream};

use super::disk;
use crate::{Error, Result};

/// The largest table that is read whole. A [`Stream`] has no limit.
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

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each row that is not empty.
    pub fn rows(&self) -> Rows<'_> {
        match Dialect::detect(&self.name, &self.text, self.known) {
            Ok((dialect, start)) => {
                dialect.rows(&self.text[start..], 1 + dialect::line_ends(&self.text[..start]))
            }
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }

    /// Applies `read` to every row. An error is given its place, and no rows at all is one.
    pub fn read<T>(&self, mut read: impl FnMut(Row) -> Result<T>) -> Result<Vec<T>> {
        let mut read = |row: Row| {
            let line = row.line;
            read(row).map_err(|error| self.place(line, error))
        };
        let items = self.rows().map(|row| row.and_then(&mut read)).collect::<Result<Vec<T>>>()?;
        if items.is_empty() { Err(no_rows(&self.name)) } else { Ok(items) }
    }

    /// `error` with its line and column, if it is about a cell.
    pub fn place(&self, line: u64, error: Error) -> Error {
        place(&self.name, line, error)
    }
}
