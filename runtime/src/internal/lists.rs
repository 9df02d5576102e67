//! Lists of numbers as command lines and sweep files write them.

use super::setup::check_count;
use crate::{Error, Result};

/// Reads `16`, `1..64` (which includes 64), `4,8,16` or a mix, in that order and without repeats.
pub fn node_counts(text: &str) -> Result<Vec<u32>> {
    let wrong = |cause: String| Error::invalid("nodes", cause);
    let count = |part: &str| {
        let count = part.trim().parse().map_err(|_| {
            wrong(format!("{text:?} is not a list of node counts; write 16, 1..64 or 4,8,16"))
        })?;
        check_count("nodes", count)
    };
    let mut seen = std::collections::HashSet::new();
    let mut counts = Vec::new();
    for part in text.split(',') {
        let (first, last) = part.split_once("..").unwrap_or((part, part));
        let (first, last) = (count(first)?, count(last.trim_start_matches('='))?);
        if first > last {
            return Err(wrong(format!("{part} runs backwards; write {last}..{first}")));
        }
        counts.extend((first..=last).filter(|count| seen.insert(*count)));
    }
    Ok(counts)
}

/// Writes counts as [`node_counts`] reads them.
pub fn show_counts(counts: &[u32]) -> String {
    let runs = counts.chunk_by(|a, b| a.checked_add(1) == Some(*b));
    let parts: Vec<String> = runs
        .map(|run| match run {
            [first, .., last] => format!("{first}..{last}"),
            _ => run[0].to_string(),
        })
        .collect();
    parts.join(",")
}
