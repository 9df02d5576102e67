//! One JSON object a line, or an array of them.

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Cell, Column, Row, Table};
use crate::{Error, Result};

/// Reads an object's entries in their order, and keeps repeated keys so that they can be refused.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = (Vec<Column>, Vec<Cell>);

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut columns, mut cells) = (Vec::new(), Vec::new());
        while let Some((name, value)) = map.next_entry::<String, &RawValue>()? {
            columns.push(Column::new(&name));
            cells.push(match serde_json::from_str(value.get()) {
                Ok(text) => Cell::Text(text),
                Err(_) => Cell::Json(value.get().to_owned()),
            });
        }
        Ok((columns, cells))
    }
}

fn broken(table: &Table, line: u64, error: &serde_json::Error) -> Error {
    let (full, at) = (error.to_string(), error.column());
    let reason = full.split(" at line ").next().unwrap_or_default();
    let cause = format!("{reason} at character {at}; write one JSON object on each line");
    table.fault(line, None, cause)
}

fn row(table: &Table, line: u64, text: &str) -> Result<Row> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let entries = parser.deserialize_map(Entries);
    let read = entries.and_then(|read| parser.end().map(|()| read));
    let (columns, cells) = read.map_err(|error| broken(table, line, &error))?;
    if let Some(column) = Column::repeated(&columns) {
        return Err(table.fault(line, Some(&column.name), "it comes twice; remove one"));
    }
    Ok(Row { line, columns: columns.into(), cells, mark: Default::default() })
}

/// `text` from its first line that is neither empty nor a comment.
pub(super) fn without_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with('#') || rest.starts_with("//") {
        rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
    }
    rest
}

/// The objects of an array, or objects that span lines, if the whole text is that.
fn objects(text: &str) -> serde_json::Result<Vec<&RawValue>> {
    match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::Deserializer::from_str(text).into_iter().collect(),
    }
}

pub(super) fn rows(table: &Table) -> Box<dyn Iterator<Item = Result<Row>> + '_> {
    let text = table.text.as_str();
    let first = without_comments(text).lines().next().unwrap_or_default().trim_end();
    if first.starts_with('{') && first.ends_with('}') {
        // Each line stands alone, so a broken one spoils no other.
        let lines = (1..).zip(text.lines()).filter(|(_, text)| !without_comments(text).is_empty());
        return Box::new(lines.map(|(line, text)| row(table, line, text)));
    }
    let objects = match objects(text) {
        Ok(objects) => objects,
        Err(error) => {
            return Box::new(std::iter::once(Err(broken(table, error.line() as u64, &error))));
        }
    };
    let (mut counted, mut line) = (0, 1);
    Box::new(objects.into_iter().map(move |object| {
        let start = object.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u64;
        row(table, line, object.get())
    }))
}
