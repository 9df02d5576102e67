//! Rows of results as text. The first rows fix the columns, and then any thread can print any row.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use framecast::internal::table::{Defaults, Header};

use super::columns::Columns;
use super::part::Outcome;
use crate::cells::{self, ADDED, Cells, Kind, Layout};
use crate::output::{Format, inert};

enum Shape {
    Table(Columns),
    /// The index of each column, by its name.
    Csv(HashMap<String, usize>),
    Json,
}

pub struct Printer {
    shape: Shape,
    /// Whether every row has a cell for its error.
    may_fail: bool,
}

fn set(cells: &mut Cells, outcome: &Outcome, may_fail: bool) {
    match outcome {
        Ok(answer) => cells.set(answer, may_fail),
        Err(failure) => cells.set_failure(&failure.0, &failure.1),
    }
}

/// The columns that only some rows are given, and that rows with these `own` columns may be.
fn occasional(own: &Header, defaults: &Defaults) -> impl Iterator<Item = &'static str> + use<> {
    let has = |column: &str| own.find(column).is_some();
    let has_bins = defaults.profile.is_some() || has("render_slowest_ms");
    let groups = [
        (has("sparse"), &["active_fraction"][..]),
        (has("ranks") || has("ranks_per_node"), &["memory_gbps"]),
        (has_bins || defaults.load.is_some(), &ADDED[cells::TIMES..cells::BINS]),
        (has_bins, &ADDED[cells::BINS..cells::RESULTS]),
    ];
    groups.into_iter().filter(|(may, _)| *may).flat_map(|(_, names)| names).copied()
}

fn csv_text(text: &str, out: &mut String) {
    let text = inert(text);
    if text.contains([',', '"', '\n', '\r']) {
        out.extend(["\"", &text.replace('"', "\"\""), "\""]);
    } else {
        *out += &text;
    }
}

fn json_text(text: &str, out: &mut String) {
    *out += &serde_json::Value::from(text).to_string();
}

fn csv_row(cells: &Cells, order: &[Option<usize>], out: &mut String) {
    for index in order {
        match index.and_then(|index| cells.get(index)) {
            None | Some((_, "")) => {}
            Some((Kind::Bare | Kind::Word, text)) => *out += text,
            Some((Kind::Text | Kind::Json, text)) => csv_text(text, out),
            Some((Kind::List, lines)) => csv_text(&lines.trim_end().replace('\n', "; "), out),
        }
        out.push(',');
    }
    out.pop();
    out.push('\n');
}

fn json_row(cells: &Cells, keys: &[String], out: &mut String) {
    out.push('{');
    for (index, key) in keys.iter().enumerate() {
        let Some(cell) = cells.get(index) else { continue };
        *out += key;
        match cell {
            (Kind::Bare, "") => *out += "null",
            (Kind::Bare, source) => *out += source,
            // Outside its strings, a line break in JSON is only white space.
            (Kind::Json, source) => out.extend(source.split(['\n', '\r'])),
            (Kind::Word, word) => out.extend(["\"", word, "\""]),
            (Kind::Text, text) => json_text(text, out),
            (Kind::List, "") => *out += "[]",
            (Kind::List, lines) => *out += &serde_json::Value::from_iter(lines.lines()).to_string(),
        }
        out.push(',');
    }
    out.pop();
    *out += "}\n";
}

impl Printer {
    /// The printer for a table with these `first` rows. If more follow, it is given their `defaults`.
    pub fn new<'o>(
        format: Format,
        may_fail: bool,
        first: impl Iterator<Item = &'o Outcome> + Clone,
        defaults: Option<&Defaults>,
    ) -> Self {
        let shape = match format {
            Format::Json => Shape::Json,
            Format::Table => Shape::Table(Columns::fitting(first)),
            Format::Csv => {
                let (mut places, mut cells, mut own) = (HashMap::new(), Cells::default(), None);
                let add = |places: &mut HashMap<String, usize>, name: &str| {
                    if !places.contains_key(name) {
                        places.insert(name.to_owned(), places.len());
                    }
                };
                // A bad row may lack even its own cells, so it does not set their order.
                let (good, bad) =
                    (first.clone().filter(|own| own.is_ok()), first.filter(|own| own.is_err()));
                for outcome in good.chain(bad) {
                    set(&mut cells, outcome, may_fail);
                    own = outcome.as_ref().map_or(own, |answer| Some(&*answer.row.header));
                    let names = cells.layout.names.iter().enumerate();
                    names
                        .filter(|(at, _)| cells.get(*at).is_some())
                        .for_each(|(_, name)| add(&mut places, name));
                }
                let later = own.zip(defaults).map(|(own, defaults)| occasional(own, defaults));
                let usual = defaults.map(|_| ADDED[..cells::OCCASIONAL].iter().copied());
                usual
                    .into_iter()
                    .flatten()
                    .chain(later.into_iter().flatten())
                    .for_each(|name| add(&mut places, name));
                Shape::Csv(places)
            }
        };
        Self { shape, may_fail }
    }

    /// What stands above the rows.
    pub fn header(&self) -> String {
        let mut out = String::new();
        match &self.shape {
            Shape::Json => {}
            Shape::Table(columns) => columns.write_header(&mut out),
            Shape::Csv(places) => {
                let mut names = Vec::from_iter(places);
                names.sort_by_key(|(_, at)| **at);
                for (name, at) in names {
                    csv_text(name, &mut out);
                    out.push(if at + 1 == places.len() { '\n' } else { ',' });
                }
            }
        }
        out
    }

    /// Adds the text of `outcomes`, which are of the table `file`, up to any that cannot be printed.
    pub fn write(&self, outcomes: &[Outcome], file: &str, out: &mut String) -> Result<()> {
        let (mut cells, mut layout) = (Cells::default(), Arc::<Layout>::default());
        // For that layout: its index for each of CSV's columns, its own that CSV lacks, and JSON's keys.
        let (mut order, mut homeless, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for outcome in outcomes {
            if let Shape::Table(columns) = &self.shape {
                columns.write(outcome, out);
                continue;
            }
            set(&mut cells, outcome, self.may_fail);
            let is_new = !Arc::ptr_eq(&layout, &cells.layout);
            if is_new {
                layout = cells.layout.clone();
            }
            let Shape::Csv(places) = &self.shape else {
                if is_new {
                    let key =
                        |name: &String| serde_json::Value::from(name.as_str()).to_string() + ":";
                    keys = layout.names.iter().map(key).collect();
                }
                json_row(&cells, &keys, out);
                continue;
            };
            if is_new {
                (order, homeless) = (vec![None; places.len()], Vec::new());
                for (index, name) in layout.names.iter().enumerate() {
                    match places.get(name) {
                        Some(place) => order[*place] = Some(index),
                        None => homeless.extend(layout.is_own(index).then_some(index)),
                    }
                }
            }
            if let Some(index) =
                homeless.iter().find(|at| cells.get(**at).is_some_and(|(_, text)| !text.is_empty()))
            {
                let line = outcome
                    .as_ref()
                    .map_or_else(|failure| failure.0.line, |answer| answer.row.line);
                bail!(
                    "{file}, line {line}: {:?} is new here, and the CSV header is written; \
                     give the first row this key too, or use --format json",
                    layout.names[*index]
                );
            }
            csv_row(&cells, &order, out);
        }
        Ok(())
    }
}
