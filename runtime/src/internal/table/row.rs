use std::rc::Rc;
use std::str::FromStr;

use super::number::DecimalMark;
use crate::{Error, Result};

/// A column's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// As the user wrote it.
    pub name: String,
    /// As it is looked up.
    pub key: String,
}

impl Column {
    /// The column with this header.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), key: super::columns::key(name) }
    }

    /// The second of two columns that have the same name. Unnamed ones may repeat.
    pub(super) fn repeated(columns: &[Self]) -> Option<&Self> {
        let mut seen = std::collections::HashSet::new();
        let mut named = columns.iter().filter(|column| !column.key.is_empty());
        named.find(|column| !seen.insert(&column.key))
    }
}

/// One value, kept as it was written so that it passes through unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    /// A CSV cell or a JSON string.
    Text(String),
    /// The source of any other JSON value.
    Json(String),
}

impl Cell {
    /// What a CSV cell would hold.
    pub fn text(&self) -> &str {
        match self {
            Self::Json(source) if source == "null" => "",
            Self::Text(text) | Self::Json(text) => text,
        }
    }
}

/// One line of a table.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Where it starts in its file, from 1.
    pub line: u64,
    /// Its columns.
    pub columns: Rc<[Column]>,
    /// One cell for each column.
    pub cells: Vec<Cell>,
    pub(super) mark: DecimalMark,
}

impl Row {
    /// The cell's text, unless the column is absent or the cell is empty.
    pub fn text(&self, column: &str) -> Option<&str> {
        let index = self.columns.iter().position(|found| found.key == column)?;
        Some(self.cells[index].text().trim()).filter(|text| !text.is_empty())
    }

    /// The error for a cell that is needed, with the header that may have been meant for it.
    pub fn absent(&self, column: &'static str, remedy: &str) -> Error {
        let distance = |found: &&Column| strsim::osa_distance(&found.key, column);
        let nearest = self.columns.iter().min_by_key(distance);
        let cause = match nearest.filter(|found| (1..=2).contains(&distance(found))) {
            Some(found) => format!("there is only {:?}; did you mean {column:?}?", found.name),
            None => format!("it has no value; {remedy}"),
        };
        Error::invalid(column, cause)
    }

    pub(super) fn parsed<T: FromStr<Err = Error>>(&self, column: &str) -> Result<Option<T>> {
        self.text(column).map(str::parse).transpose()
    }

    /// The cell as a finite number that is not negative. It may repeat its column's unit.
    pub fn number(&self, column: &'static str) -> Result<Option<f64>> {
        let unit =
            ["_ms", "_us", "_ns", "_s", "fps"].into_iter().find(|unit| column.ends_with(unit));
        let unit = unit.unwrap_or_default().trim_start_matches('_');
        let read = |text: &str| {
            let number = self.mark.read(text.strip_suffix(unit).unwrap_or(text).trim_end(), false);
            number.map_err(|cause| Error::invalid(column, format!("{text:?} {cause}")))
        };
        self.text(column).map(read).transpose()
    }

    /// The cell as a whole number. `16.0`, as a data frame writes it, is one.
    pub fn whole(&self, column: &'static str) -> Result<Option<u32>> {
        let Some(text) = self.text(column) else {
            return Ok(None);
        };
        let fits = |number: &f64| number.fract() == 0.0 && *number <= f64::from(u32::MAX);
        match self.mark.read(text, true).ok().filter(fits) {
            Some(number) => Ok(Some(number as u32)),
            None => Err(Error::invalid(
                column,
                format!("{text:?} is not a whole number; write digits alone, as in 16"),
            )),
        }
    }

    /// The cell as true or false.
    pub fn flag(&self, column: &'static str) -> Result<Option<bool>> {
        let read = |text: &str| match text.to_lowercase().as_str() {
            "true" | "yes" | "1" => Ok(true),
            "false" | "no" | "0" => Ok(false),
            _ => Err(Error::invalid(column, format!("{text:?} is neither true nor false"))),
        };
        self.text(column).map(read).transpose()
    }
}
