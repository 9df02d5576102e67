//! Where the quotes of CSV open and close, which decides where a record ends.

use super::dialect::{fault, line_ends};
use crate::Result;

fn ends_cell(byte: u8, delimiter: u8) -> bool {
    [delimiter, b'\n', b'\r'].contains(&byte)
}

/// The place of each opening quote, with that of its closing one if it has any.
fn pairs(bytes: &[u8], delimiter: u8) -> impl Iterator<Item = (usize, Option<usize>)> {
    let (mut quotes, mut outside) = (memchr::memchr_iter(b'"', bytes), 0);
    std::iter::from_fn(move || {
        // A quote opens at a cell's start, and again right after it closed: that is a doubled one.
        let open = quotes.find(|at| *at == outside || ends_cell(bytes[at - 1], delimiter))?;
        let close = quotes.next();
        outside = close.map_or(bytes.len(), |at| at + 1);
        Some((open, close))
    })
}

/// The length of the whole records at the start of `bytes`.
pub(super) fn whole_records(bytes: &[u8], delimiter: u8) -> usize {
    let past_line =
        |start, end| memchr::memrchr(b'\n', &bytes[start..end]).map(|at| start + at + 1);
    let (mut whole, mut outside) = (0, 0);
    for (open, close) in pairs(bytes, delimiter) {
        whole = past_line(outside, open).unwrap_or(whole);
        outside = close.unwrap_or(bytes.len());
    }
    past_line(outside, bytes.len()).unwrap_or(whole)
}

/// Fails on a quote in one record that swallows the rows after it: one that never closes, or
/// that a stray one closes in the middle of a later line's cell. `text` starts on `line`.
pub(super) fn check(name: &str, text: &str, line: u64, delimiter: u8) -> Result<()> {
    let line_of = |at: usize| line + line_ends(&text[..at]);
    let is_stray = |close: usize| {
        let next = text.as_bytes().get(close + 1);
        next.is_some_and(|byte| !ends_cell(*byte, delimiter) && *byte != b'"')
    };
    for (open, close) in pairs(text.as_bytes(), delimiter) {
        let what = match close {
            None => "never closes, so no later line is read".to_owned(),
            Some(close) if is_stray(close) && text[open..close].contains('\n') => {
                format!("swallows all up to line {}", line_of(close))
            }
            Some(_) => continue,
        };
        let cause = format!("a quote opens here and {what}; close or remove it");
        return Err(fault(name, line_of(open), None, cause));
    }
    Ok(())
}
