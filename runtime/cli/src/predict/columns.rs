//! Predictions as a table for people.

use std::fmt::Write;

use framecast::internal::time::millis;

use super::part::Outcome;
use crate::answer::{Answer, short};

const HEADER: [&str; 10] = [
    "image",
    "nodes",
    "frame ms",
    "low",
    "high",
    "fps",
    "render ms",
    "composite ms",
    "p95 ms",
    "bottleneck",
];

fn cells(outcome: &Outcome) -> Vec<String> {
    let Answer { query, prediction: p, .. } = match outcome {
        Ok(answer) => answer,
        Err(failure) => {
            // A cell must not be able to send commands to the terminal.
            let error = format!("error: {}", failure.1).replace(char::is_control, " ");
            return std::iter::repeat_n(String::new(), HEADER.len() - 1).chain([error]).collect();
        }
    };
    let [mean, low, high, render, composite, p95] =
        [p.mean(), p.low(), p.high(), p.render(), p.composite(), p.p95()].map(millis);
    let numbers = [mean, low, high, 1e3 / mean, render, composite, p95].map(short);
    let doubt = if p.warnings().is_empty() { "" } else { " (warning)" };
    let size = [query.image().to_string(), query.nodes().to_string()];
    size.into_iter().chain(numbers).chain([format!("{}{doubt}", p.bottleneck())]).collect()
}

/// The width of each column.
pub struct Columns([usize; HEADER.len()]);

impl Columns {
    /// As wide as these rows need. A later row may push its neighbours aside.
    pub fn fitting<'o>(outcomes: impl Iterator<Item = &'o Outcome>) -> Self {
        let widen = |widths: [usize; HEADER.len()], cells: Vec<String>| {
            std::array::from_fn(|at| widths[at].max(cells[at].len()))
        };
        Self(outcomes.map(cells).fold(HEADER.map(str::len), widen))
    }

    fn line(&self, cells: &[impl AsRef<str>], out: &mut String) {
        for (at, (cell, width)) in cells.iter().map(AsRef::as_ref).zip(self.0).enumerate() {
            let _ = match at {
                0 => write!(out, "{cell:width$}  "),
                _ if at + 1 == HEADER.len() => writeln!(out, "{cell}"),
                _ => write!(out, "{cell:>width$}  "),
            };
        }
    }

    pub fn write_header(&self, out: &mut String) {
        self.line(&HEADER, out);
    }

    pub fn write(&self, outcome: &Outcome, out: &mut String) {
        self.line(&cells(outcome), out);
    }
}
