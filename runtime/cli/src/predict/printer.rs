//! Rows of results as text. The first rows fix the columns, and then any thread can print any row.

use std::sync::Arc;

use anyhow::{Result, bail};
use framecast::internal::table::{Defaults, Header};

use super::columns::Columns;
use super::part::Outcome;
use crate::cells::{self, ADDED, Cells, Kind, Layout};
use crate::output::{CsvHeader, Format, csv_line, csv_text};

enum Shape {
    Table(Columns),
    Csv(CsvHeader),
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

/// The columns of the `first` rows. With `defaults`, also those that later rows may be given.
fn csv_header<'o>(
    first: impl Iterator<Item = &'o Outcome> + Clone,
    may_fail: bool,
    defaults: Option<&Defaults>,
) -> CsvHeader {
    let (mut header, mut cells, mut own) = (CsvHeader::default(), Cells::default(), None);
    // A bad row may lack even its own cells, so it does not set their order.
    let (good, bad) = (first.clone().filter(|own| own.is_ok()), first.filter(|own| own.is_err()));
    for outcome in good.chain(bad) {
        set(&mut cells, outcome, may_fail);
        own = outcome.as_ref().map_or(own, |answer| Some(&*answer.row.header));
        for (at, name) in cells.layout.names.iter().enumerate() {
            if cells.get(at).is_some() {
                header.add(name);
            }
        }
    }
    if let Some(defaults) = defaults {
        let later = own.into_iter().flat_map(|own| occasional(own, defaults));
        for name in ADDED[..cells::OCCASIONAL].iter().copied().chain(later) {
            header.add(name);
        }
    }
    header
}

/// A layout's index for each of `header`'s columns, and those of its own that `header` lacks.
fn csv_order(layout: &Layout, header: &CsvHeader) -> (Vec<Option<usize>>, Vec<usize>) {
    let (mut order, mut homeless) = (vec![None; header.names.len()], Vec::new());
    for (index, name) in layout.names.iter().enumerate() {
        match header.find(name) {
            Some(place) => order[place] = Some(index),
            None => homeless.extend(layout.is_own(index).then_some(index)),
        }
    }
    (order, homeless)
}

fn check_nothing_lost(
    outcome: &Outcome,
    cells: &Cells,
    homeless: &[usize],
    file: &str,
) -> Result<()> {
    let is_filled = |at: &&usize| cells.get(**at).is_some_and(|(_, text)| !text.is_empty());
    let Some(index) = homeless.iter().find(is_filled) else { return Ok(()) };
    let line = outcome.as_ref().map_or_else(|failure| failure.0.line, |answer| answer.row.line);
    bail!(
        "{file}, line {line}: {:?} is new here, and the CSV header is written; \
         give the first row this key too, or use --format json",
        cells.layout.names[*index]
    )
}

fn json_keys(layout: &Layout) -> Vec<String> {
    let key = |name: &String| serde_json::Value::from(name.as_str()).to_string() + ":";
    layout.names.iter().map(key).collect()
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
            Format::Csv => Shape::Csv(csv_header(first, may_fail, defaults)),
        };
        Self { shape, may_fail }
    }

    /// What stands above the rows.
    pub fn header(&self) -> String {
        let mut out = String::new();
        match &self.shape {
            Shape::Json => {}
            Shape::Table(columns) => columns.write_header(&mut out),
            Shape::Csv(header) => out = csv_line(&header.names),
        }
        out
    }

    /// Adds the text of `outcomes`, which are of the table `file`, up to any that cannot be printed.
    pub fn write(&self, outcomes: &[Outcome], file: &str, out: &mut String) -> Result<()> {
        match &self.shape {
            Shape::Table(columns) => {
                outcomes.iter().for_each(|outcome| columns.write(outcome, out));
                Ok(())
            }
            Shape::Json => self.each(outcomes, json_keys, |_, cells, keys| {
                json_row(cells, keys, out);
                Ok(())
            }),
            Shape::Csv(header) => {
                let arrange = |layout: &Layout| csv_order(layout, header);
                self.each(outcomes, arrange, |outcome, cells, (order, homeless)| {
                    check_nothing_lost(outcome, cells, homeless, file)?;
                    csv_row(cells, order, out);
                    Ok(())
                })
            }
        }
    }

    /// Gives `write` each outcome's cells, and what `arrange` made of their layout, which few change.
    fn each<T: Default>(
        &self,
        outcomes: &[Outcome],
        arrange: impl Fn(&Layout) -> T,
        mut write: impl FnMut(&Outcome, &Cells, &T) -> Result<()>,
    ) -> Result<()> {
        let (mut cells, mut layout, mut arranged) =
            (Cells::default(), Arc::<Layout>::default(), T::default());
        outcomes.iter().try_for_each(|outcome| {
            set(&mut cells, outcome, self.may_fail);
            if !Arc::ptr_eq(&layout, &cells.layout) {
                (layout, arranged) = (cells.layout.clone(), arrange(&cells.layout));
            }
            write(outcome, &cells, &arranged)
        })
    }
}
