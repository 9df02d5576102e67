//! One JSON object a line, or an array of them.

use std::borrow::Cow;
use std::sync::Arc;

use csv::StringRecord;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::dialect::{Rows, fault, line_ends};
use super::{Header, Row};
use crate::{Error, Result};

#[derive(serde::Deserialize)]
struct Key<'t>(#[serde(borrow)] Cow<'t, str>);

/// Reads an object's entries in their order, and keeps repeated keys so that they can be refused.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(Key<'de>, &'de RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn broken(name: &str, line: u64, error: &serde_json::Error) -> Error {
    let (full, at) = (error.to_string(), error.column());
    let reason = full.split(" at line ").next().unwrap_or_default();
    fault(
        name,
        line,
        None,
        format!("{reason} at character {at}; write one JSON object on each line"),
    )
}

/// The row in `text`. It shares the `header` of the one before, if it has the same keys.
fn row(name: &str, line: u64, text: &str, header: &mut Arc<Header>) -> Result<Row> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let entries = parser.deserialize_map(Entries).and_then(|read| parser.end().map(|()| read));
    let entries = entries.map_err(|error| broken(name, line, &error))?;
    let names = entries.iter().map(|(key, _)| &*key.0);
    if !names.clone().eq(header.columns.iter().map(|column| &column.name)) {
        let own = Header::new(names);
        if let Some(column) = own.repeated() {
            return Err(fault(name, line, Some(&column.name), "it comes twice; remove one"));
        }
        *header = Arc::new(own);
    }
    let mut cells = StringRecord::with_capacity(text.len(), entries.len());
    let cell = |(_, value): &(Key<'_>, &RawValue)| {
        let source = value.get();
        let text =
            source.starts_with('"').then(|| serde_json::from_str::<Key<'_>>(source).ok()).flatten();
        cells.push_field(text.as_ref().map_or(source, |text| &text.0));
        text.is_none()
    };
    let is_json = entries.iter().map(cell).collect();
    Ok(Row { line, header: header.clone(), cells, is_json, mark: Default::default() })
}

/// `text` from its first line that is neither empty nor a comment.
pub(super) fn without_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with('#') || rest.starts_with("//") {
        rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
    }
    rest
}

pub(super) fn lines(name: String, text: &str, first: u64) -> Rows<'_> {
    let lines = (first..).zip(text.lines()).filter(|(_, text)| !without_comments(text).is_empty());
    let mut header = Arc::default();
    Box::new(lines.map(move |(line, text)| row(&name, line, text, &mut header)))
}

/// The line and the source of each object of an array, or of objects that span lines.
pub(super) fn split<'t>(name: &str, text: &'t str, mut line: u64) -> Result<Vec<(u64, &'t str)>> {
    let objects: serde_json::Result<Vec<&RawValue>> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::Deserializer::from_str(text).into_iter().collect(),
    };
    let objects = objects.map_err(|error| broken(name, line + error.line() as u64 - 1, &error))?;
    let mut counted = 0;
    let placed = objects.into_iter().map(|object| {
        let start = object.get().as_ptr().addr() - text.as_ptr().addr();
        line += line_ends(&text[std::mem::replace(&mut counted, start)..start]);
        (line, object.get())
    });
    Ok(placed.collect())
}

pub(super) fn objects(name: String, text: &str, first: u64) -> Rows<'_> {
    let mut header = Arc::default();
    match split(&name, text, first) {
        Ok(all) => {
            Box::new(all.into_iter().map(move |(line, text)| row(&name, line, text, &mut header)))
        }
        Err(error) => Box::new(std::iter::once(Err(error))),
    }
}
