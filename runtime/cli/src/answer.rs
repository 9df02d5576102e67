//! A prediction as it is shown.

use std::time::Duration;

use framecast::internal::table::{ALIASES, COLUMNS, Cell, Row};
use framecast::internal::{cost::Case, features::BIN_NAMES, frames, lists, time::millis};
use framecast::{Prediction, Query, Warning};

use crate::output::{Record, Value, note};

/// The columns that a prediction adds.
pub const RESULTS: [&str; 9] = [
    "predicted_ms",
    "render_ms",
    "composite_ms",
    "p95_ms",
    "low_ms",
    "high_ms",
    "bottleneck",
    "basis",
    "warnings",
];

/// A query with the row that it came from, if any, and its prediction.
pub struct Answer {
    pub row: Row,
    pub query: Query,
    pub prediction: Prediction,
    /// Whether a profile stood in for absent render times.
    pub is_profiled: bool,
}

/// A cell that passes through. Under a known column, CSV's text is the number or flag that it was read as.
fn passed(row: &Row, known: Option<&'static str>, cell: &Cell) -> Value {
    let typed = known.and_then(|column| match column {
        "sparse" | "gather" => row.flag(column).ok()?.map(|flag| flag.to_string()),
        "renderer" => None,
        "width" | "height" | "nodes" | "ranks" | "volume_x" | "volume_y" | "volume_z" => {
            Some(row.whole(column).ok()?.map_or("null".to_owned(), |count| count.to_string()))
        }
        _ => Some(row.number(column).ok()?.map_or("null".to_owned(), |number| number.to_string())),
    });
    match cell {
        Cell::Json(source) => Value::Json(source.clone()),
        Cell::Text(text) => typed.map_or_else(|| Value::Text(text.clone()), Value::Json),
    }
}

impl Answer {
    /// What the flags, the profile or the model gave for cells that the row lacks.
    fn filled(&self) -> Vec<(&'static str, Value)> {
        let (image, load, case) =
            (self.query.image(), self.prediction.load(), Case::behind(&self.prediction));
        let whole = |number: u32| Value::Json(number.to_string());
        let mut cells = vec![
            ("width", whole(image.width())),
            ("height", whole(image.height())),
            ("nodes", whole(self.query.nodes())),
        ];
        let flag = |flag: bool| Value::Json(flag.to_string());
        cells.extend([
            ("ranks_per_node", whole(case.ranks_per_node)),
            ("gpus", whole(case.gpus)),
            ("scheme", Value::Text(case.scheme.to_string())),
            ("pixel_bytes", whole(case.pixel_bytes)),
            ("sparse", flag(case.active_fraction.is_some())),
            ("gather", flag(case.gather)),
            ("latency_us", Value::number(case.latency_us)),
            ("link_gbps", Value::number(case.link_gbps)),
            ("blend_ns", Value::number(case.blend_ns)),
        ]);
        cells.extend(case.active_fraction.map(|share| ("active_fraction", Value::number(share))));
        cells.extend(
            (case.ranks_per_node > 1).then(|| ("memory_gbps", Value::number(case.memory_gbps))),
        );
        if let Some(volume) = self.query.volume() {
            cells.extend(
                ["volume_x", "volume_y", "volume_z"].into_iter().zip(volume.size().map(whole)),
            );
        }
        // Times that were worked out or extended must not come back as if they had been measured.
        let is_measured = self.query.load().is_some()
            || self.is_profiled && !self.prediction.warnings().contains(&Warning::ExtendedProfile);
        if is_measured && self.row.text("render_mean_ms").is_none() {
            let times = [
                ("render_min_ms", load.min()),
                ("render_mean_ms", load.mean()),
                ("render_max_ms", load.max()),
            ];
            cells.extend(times.map(|(name, time)| (name, Value::number(millis(time)))));
            // With all that a profile gave, the row means the same when it is read again.
            if let Some(slowest) = frames::slowest_ms(load) {
                let bins = frames::histogram(load).bins().map(Value::number);
                cells.extend(BIN_NAMES.iter().copied().zip(bins));
                cells.push(("render_slowest_ms", Value::number(slowest)));
            }
        }
        cells.retain(|(name, _)| self.row.text(name).is_none());
        cells
    }

    /// The row's own cells, those that were filled in, the prediction, and any `more`.
    pub fn record(&self, more: Option<(&'static str, Value)>) -> Record {
        let p = &self.prediction;
        let ms = |time: Duration| Value::Json(millis(time).to_string());
        let [bottleneck, basis] =
            [p.bottleneck().to_string(), p.basis().to_string()].map(Value::Text);
        let warnings = Value::List(p.warnings().iter().map(ToString::to_string).collect());
        let times = [p.mean(), p.render(), p.composite(), p.p95(), p.low(), p.high()].map(ms);
        let results =
            RESULTS.into_iter().zip(times.into_iter().chain([bottleneck, basis, warnings]));
        merged(&self.row, self.filled().into_iter().chain(results).chain(more).collect())
    }
}

/// The cells of a row that has no prediction, and why.
pub fn failure(row: &Row, error: &framecast::Error) -> Record {
    let results = RESULTS.into_iter().map(|name| (name, Value::number(None)));
    merged(row, results.chain([("error", Value::Text(error.to_string()))]).collect())
}

/// The row's cells and the `added` ones, which take the place of any of the same name.
fn merged(row: &Row, mut added: Vec<(&str, Value)>) -> Record {
    let mut record = Record::new();
    for (index, (column, cell)) in row.columns.iter().zip(&row.cells).enumerate() {
        let replaced =
            added.iter().position(|(name, _)| *name == column.key).map(|at| added.remove(at));
        let known = COLUMNS.into_iter().chain(ALIASES).find(|known| *known == column.key);
        record.push(match (replaced, known) {
            (Some((name, value)), _) => (name.to_owned(), value),
            (None, Some(name)) => (name.to_owned(), passed(row, known, cell)),
            _ if column.key.is_empty() => (format!("column{}", index + 1), passed(row, None, cell)),
            _ => (column.name.clone(), passed(row, None, cell)),
        });
    }
    record.extend(added.into_iter().map(|(name, value)| (name.to_owned(), value)));
    record
}

/// Three or four digits: no more than a prediction can have.
pub fn short(value: f64) -> String {
    format!("{value:.*}", if value < 9.995 { 2 } else { usize::from(value < 999.95) })
}

/// A header, and a line for each answer.
pub fn table(answers: &[Answer]) -> Vec<Vec<String>> {
    let header = [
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
    let line = |Answer { query, prediction: p, .. }: &Answer| {
        let [mean, low, high, render, composite, p95] =
            [p.mean(), p.low(), p.high(), p.render(), p.composite(), p.p95()].map(millis);
        let numbers = [mean, low, high, 1e3 / mean, render, composite, p95].map(short);
        let doubt = if p.warnings().is_empty() { "" } else { " (warning)" };
        let (size, cause) = (
            [query.image().to_string(), query.nodes().to_string()],
            format!("{}{doubt}", p.bottleneck()),
        );
        size.into_iter().chain(numbers).chain([cause]).collect()
    };
    std::iter::once(header.map(String::from).to_vec()).chain(answers.iter().map(line)).collect()
}

/// Prints the first warning about each input, with the lines or node counts that have one like it.
pub fn print_warnings(answers: &[Answer]) {
    let mut kinds: Vec<(String, String, Vec<u32>)> = Vec::new();
    let has_lines = answers.iter().any(|answer| answer.row.line > 0);
    for answer in answers {
        let place = if has_lines { answer.row.line as u32 } else { answer.query.nodes() };
        for warning in answer.prediction.warnings() {
            let kind = match warning {
                Warning::OutsideRange { input, .. } | Warning::OutsideCalibration { input, .. } => {
                    (*input).to_owned()
                }
                _ => warning.to_string(),
            };
            match kinds.iter_mut().find(|(other, ..)| *other == kind) {
                Some((.., places)) => places.push(place),
                None => kinds.push((kind, warning.to_string(), vec![place])),
            }
        }
    }
    for (_, text, places) in kinds {
        let noun = if has_lines { "line" } else { "node count" };
        let others = lists::show_counts(&places[1..]);
        let others = match others.len() {
            0 => String::new(),
            1..=60 => format!(" (likewise {others})"),
            _ => format!(" (likewise {} more)", places.len() - 1),
        };
        note(format_args!("warning: {noun} {}{others}: {text}", places[0]));
    }
}
