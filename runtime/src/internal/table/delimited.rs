//! CSV, with commas, semicolons or tabs.

use std::rc::Rc;

use super::number::DecimalMark;
use super::{Cell, Column, Row, Table};
use crate::Result;

/// Titles and comments may stand above the header, within this many records.
const HEADER_WITHIN: usize = 20;

/// The records that are not empty, each with the line on which it starts.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, csv::StringRecord)> + '_ {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // The reader's own line count leaves out empty lines before a record, and is one short on CRLF.
    let (bytes, mut counted, mut line) = (text.as_bytes(), 0, 1);
    // Text in memory with rows of any length gives the reader nothing to fail on.
    let placed = reader.into_records().flatten().map(move |record| {
        let start = record.position().map_or(0, |at| at.byte() as usize);
        while counted < start || matches!(bytes.get(counted), Some(b'\r' | b'\n')) {
            let ends_line = match bytes[counted..] {
                [b'\r', b'\n', ..] => false,
                [first, ..] => first == b'\r' || first == b'\n',
                [] => break,
            };
            line += u64::from(ends_line);
            counted += 1;
        }
        (line, record)
    });
    placed.filter(|(_, record)| record.iter().any(|cell| !cell.trim().is_empty()))
}

/// The delimiter and the index of the record that name the most known columns.
fn find_header(table: &Table) -> Option<(u8, usize)> {
    let mut best = (0, None);
    for delimiter in *b",;\t|" {
        for (index, (_, record)) in records(&table.text, delimiter).take(HEADER_WITHIN).enumerate()
        {
            let keys = record.iter().map(|name| Column::new(name).key);
            let count = keys.filter(|key| table.knows(key)).count();
            if count > best.0 {
                best = (count, Some((delimiter, index)));
            }
        }
    }
    best.1
}

/// The line of a quoted cell that runs to the file's end, and so would swallow the rows after it.
fn open_quote(text: &str, delimiter: u8) -> Option<u64> {
    let (mut line, mut opened, mut may_open) = (1, None, true);
    for byte in text.bytes() {
        line += u64::from(byte == b'\n');
        // A quote opens at a cell's start, and again right after it closed: that is a doubled one.
        (opened, may_open) = match (byte, opened) {
            (b'"', Some(_)) => (None, true),
            (b'"', None) if may_open => (Some(line), false),
            _ => (opened, [delimiter, b'\n', b'\r'].contains(&byte)),
        };
    }
    opened
}

/// The mark that the numbers below the header show, leaving out those that could be read both ways.
fn decimal_mark(table: &Table, delimiter: u8, header: usize, columns: &[Column]) -> DecimalMark {
    // Between commas, a decimal comma has to be quoted.
    if delimiter == b',' && !table.text.contains('"') {
        return DecimalMark::Point;
    }
    let numeric = |column: &Column| column.key != "renderer" && table.knows(&column.key);
    let (mut points, mut commas) = (false, false);
    for (_, record) in records(&table.text, delimiter).skip(header + 1) {
        for (cell, _) in record.iter().zip(columns).filter(|(_, column)| numeric(column)) {
            let mark = DecimalMark::of(cell.trim());
            points |= mark == Some((DecimalMark::Point, false));
            commas |= mark == Some((DecimalMark::Comma, false));
        }
    }
    match (points, commas) {
        (true, false) => DecimalMark::Point,
        (false, true) => DecimalMark::Comma,
        _ if delimiter == b',' => DecimalMark::Point,
        _ => DecimalMark::Unknown,
    }
}

pub(super) fn rows(table: &Table) -> Box<dyn Iterator<Item = Result<Row>> + '_> {
    let (delimiter, skipped) = find_header(table).unwrap_or((b',', 0));
    if let Some(line) = open_quote(&table.text, delimiter) {
        let fault =
            table.fault(line, None, "a quote opens here and never closes; close or remove it");
        return Box::new(std::iter::once(Err(fault)));
    }
    let mut records = records(&table.text, delimiter).skip(skipped);
    let Some((line, header)) = records.next() else {
        return Box::new(std::iter::empty());
    };
    let columns: Rc<[Column]> = header.iter().map(Column::new).collect();
    if let Some(column) = Column::repeated(&columns) {
        let fault = table.fault(line, Some(&column.name), "it comes twice; remove one");
        return Box::new(std::iter::once(Err(fault)));
    }
    let mark = decimal_mark(table, delimiter, skipped, &columns);
    // Tables that were joined end to end repeat their header, and a comment may stand between rows.
    let records = records.filter(move |(_, record)| {
        let is_comment = record[0].starts_with('#') && record.len() < header.len();
        let bare = |name| str::trim_start_matches(name, '\u{FEFF}');
        !is_comment && !record.iter().map(bare).eq(&header)
    });
    Box::new(records.map(move |(line, record)| {
        let spills = record.iter().skip(columns.len()).any(|c| !c.trim().is_empty());
        if spills || record.len() < columns.len() {
            let cause = format!(
                "the row has {} cells and the header {}; give one cell for each column, \
                 and quote any that holds a {:?}",
                record.len(),
                columns.len(),
                char::from(delimiter)
            );
            let missing = columns.get(record.len()).map(|column| column.name.as_str());
            return Err(table.fault(line, missing, cause));
        }
        let cells = record.iter().take(columns.len());
        Ok(Row {
            line,
            columns: Rc::clone(&columns),
            cells: cells.map(|cell| Cell::Text(cell.to_owned())).collect(),
            mark,
        })
    }))
}
