//! CSV, with commas, semicolons or tabs.

use std::ops::Range;
use std::sync::Arc;

use csv::StringRecord;

use super::dialect::{Rows, fault, line_ends};
use super::number::DecimalMark;
use super::{ALIASES, Header, Row, columns::key, quotes};
use crate::Result;

/// Titles and comments may stand above the header, within this many records.
const HEADER_WITHIN: usize = 20;

/// A record that is not empty.
struct Record {
    /// The lines before it.
    lines: u64,
    /// Where it lies in the text.
    bytes: Range<usize>,
    cells: StringRecord,
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> + '_ {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // The reader's own line count leaves out empty lines before a record, and is one short on CRLF.
    let (mut counted, mut lines, mut cells) = (0, 0, StringRecord::new());
    let next = move || {
        let rest = text.get(reader.position().byte() as usize..)?.trim_start_matches(['\r', '\n']);
        let start = text.len() - rest.len();
        lines += line_ends(&text[std::mem::replace(&mut counted, start)..start]);
        // Text in memory with rows of any length gives the reader nothing to fail on.
        reader.read_record(&mut cells).ok().filter(|is_read| *is_read)?;
        Some(Record {
            lines,
            bytes: start..reader.position().byte() as usize,
            cells: cells.clone(),
        })
    };
    std::iter::from_fn(next).filter(|record| record.cells.iter().any(|c| !c.trim().is_empty()))
}

/// What is the same for all rows.
#[derive(Clone, Debug)]
pub(super) struct Delimited {
    delimiter: u8,
    header: Arc<Header>,
    mark: DecimalMark,
}

impl Delimited {
    /// Finds the delimiter and the record that name the most `known` columns, and where that ends.
    pub fn detect(name: &str, text: &str, known: &[&str]) -> Result<(Self, usize)> {
        let knows = |key: &str| known.contains(&key) || ALIASES.contains(&key);
        let mut best = (0, b',', records(text, b',').next());
        for delimiter in *b",;\t|" {
            for record in records(text, delimiter).take(HEADER_WITHIN) {
                let count = record.cells.iter().filter(|name| knows(&key(name))).count();
                // No title names so many, and below a header there are rows that must not be lost.
                let is_header = count >= record.cells.len().clamp(2, 3);
                if count > best.0 {
                    best = (count, delimiter, Some(record));
                }
                if is_header {
                    break;
                }
            }
        }
        let (_, delimiter, record) = best;
        let Record { lines, bytes: Range { end, .. }, cells } =
            record.unwrap_or(Record { lines: 0, bytes: 0..0, cells: StringRecord::new() });
        let header = Arc::new(Header::new(cells.iter()));
        let mut delimited = Self { delimiter, header, mark: DecimalMark::Point };
        quotes::check(name, &text[..end], 1, delimiter)?;
        if let Some(column) = delimited.header.repeated() {
            return Err(fault(name, lines + 1, Some(&column.name), "it comes twice; remove one"));
        }
        // Between commas, a decimal comma has to be quoted.
        if delimiter != b',' || text.contains('"') {
            delimited.mark = delimited.decimal_mark(&text[end..], knows);
        }
        Ok((delimited, end))
    }

    /// The mark that the numbers show, leaving out those that could be read both ways.
    fn decimal_mark(&self, body: &str, knows: impl Fn(&str) -> bool) -> DecimalMark {
        let columns = self.header.columns.iter();
        let numeric = Vec::from_iter(columns.map(|c| c.key != "renderer" && knows(&c.key)));
        let (mut points, mut commas) = (false, false);
        for record in records(body, self.delimiter) {
            for (cell, _) in record.cells.iter().zip(&numeric).filter(|(_, numeric)| **numeric) {
                let mark = DecimalMark::of(cell.trim());
                points |= mark == Some((DecimalMark::Point, false));
                commas |= mark == Some((DecimalMark::Comma, false));
            }
        }
        match (points, commas) {
            (true, false) => DecimalMark::Point,
            (false, true) => DecimalMark::Comma,
            _ if self.delimiter == b',' => DecimalMark::Point,
            _ => DecimalMark::Unknown,
        }
    }

    /// The length of the whole records at the start of `bytes`.
    pub fn whole_records(&self, bytes: &[u8]) -> usize {
        quotes::whole_records(bytes, self.delimiter)
    }

    /// Tables that were joined end to end repeat their header, and a comment may stand between rows.
    fn is_row(&self, cells: &StringRecord) -> bool {
        let columns = &self.header.columns;
        let is_comment = cells[0].starts_with('#') && cells.len() < columns.len();
        let bare = cells.iter().map(|name| name.trim_start_matches('\u{FEFF}'));
        !is_comment && !bare.eq(columns.iter().map(|column| &column.name))
    }

    fn row(&self, name: &str, line: u64, mut cells: StringRecord) -> Result<Row> {
        let columns = &self.header.columns;
        let spills = (columns.len()..cells.len()).any(|at| !cells[at].trim().is_empty());
        if spills || cells.len() < columns.len() {
            let cause = format!(
                "the row has {} cells and the header {}; give one cell for each column, \
                 and quote any that holds a {:?}",
                cells.len(),
                columns.len(),
                char::from(self.delimiter)
            );
            let missing = columns.get(cells.len()).map(|column| column.name.as_str());
            return Err(fault(name, line, missing, cause));
        }
        cells.truncate(columns.len());
        Ok(Row { line, header: self.header.clone(), cells, is_json: Vec::new(), mark: self.mark })
    }

    pub fn rows(self, name: String, text: &str, line: u64) -> Rows<'_> {
        let delimiter = self.delimiter;
        let row = move |Record { lines, bytes, cells }| {
            if let Err(error) = quotes::check(&name, &text[bytes], line + lines, delimiter) {
                return Some(Err(error));
            }
            self.is_row(&cells).then(|| self.row(&name, line + lines, cells))
        };
        Box::new(records(text, delimiter).filter_map(row))
    }
}
