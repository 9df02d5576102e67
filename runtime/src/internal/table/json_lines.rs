//! One JSON object a line.

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Cell, Column, Row, Table};
use crate::Result;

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

fn row(table: &Table, line: u64, text: &str) -> Result<Row> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let entries = parser.deserialize_map(Entries);
    let (columns, cells) =
        entries.and_then(|read| parser.end().map(|()| read)).map_err(|error| {
            let full = error.to_string();
            let reason = full.split(" at line ").next().unwrap_or_default();
            let at = error.column();
            let cause = format!("{reason} at character {at}; write one JSON object on each line");
            table.fault(line, None, cause)
        })?;
    if let Some(column) = Column::repeated(&columns) {
        return Err(table.fault(line, Some(&column.name), "it comes twice; remove one"));
    }
    Ok(Row { line, columns: columns.into(), cells, mark: Default::default() })
}

pub(super) fn rows(table: &Table) -> impl Iterator<Item = Result<Row>> + '_ {
    let lines = (1..).zip(table.text.lines());
    let filled = lines.filter(|(_, text)| !text.trim().is_empty());
    filled.map(|(line, text)| row(table, line, text))
}
