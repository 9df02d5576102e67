//! One row of results: the table's own cells, those that were filled in, and the prediction.
//!
//! Millions of rows pass through here, so their text goes into one buffer that is used again.

use std::fmt::{Display, Write};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use framecast::Warning;
use framecast::internal::table::{ALIASES, COLUMNS, Cell, Header, Row};
use framecast::internal::{cost::Case, frames, time::millis};

use crate::answer::Answer;
use crate::output::{Record, Value};

/// Every column that a row can be given, in their order.
#[rustfmt::skip]
pub const ADDED: [&str; 41] = [
    "width", "height", "nodes", "ranks_per_node", "gpus", "scheme", "pixel_bytes", "sparse", "gather",
    "latency_us", "link_gbps", "blend_ns", "active_fraction", "memory_gbps",
    "volume_x", "volume_y", "volume_z",
    "render_min_ms", "render_mean_ms", "render_max_ms",
    "bin0", "bin1", "bin2", "bin3", "bin4", "bin5", "bin6", "bin7", "bin8", "bin9", "render_slowest_ms",
    "predicted_ms", "render_ms", "composite_ms", "p95_ms", "low_ms", "high_ms",
    "bottleneck", "basis", "warnings", "error",
];
/// Where the groups of [`ADDED`] start. From the results on, they replace a row's own cells.
pub const OCCASIONAL: usize = place("active_fraction");
pub const TIMES: usize = place("render_min_ms");
pub const BINS: usize = place("bin0");
pub const RESULTS: usize = place("predicted_ms");
pub const ERROR: usize = place("error");

/// The index of a column in [`ADDED`]. In a constant, a name that is not there does not compile.
const fn place(name: &str) -> usize {
    let mut at = 0;
    while !ADDED[at].as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
        at += 1;
    }
    at
}

/// What a cell's text is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A number or a flag, which is the same in every format. Without text it is null.
    Bare,
    /// One of our own names, which needs no escapes.
    Word,
    Text,
    /// The source of a JSON value that passes through.
    Json,
    /// Texts, each with a line break after it.
    List,
}

/// What is added to a cell.
enum New<'t> {
    Whole(u32),
    Number(f64),
    Time(Duration),
    Flag(bool),
    Word(&'t dyn Display),
}

/// The columns of rows that have one header.
#[derive(Default)]
pub struct Layout {
    header: Arc<Header>,
    /// The header's own, and then those of [`ADDED`] that it lacks.
    pub names: Vec<String>,
    /// Which of the header's own have a meaning.
    known: Vec<Option<&'static str>>,
    /// The index in `names` of each of [`ADDED`].
    places: Vec<usize>,
}

impl Layout {
    /// Whether the name with this index is the header's own.
    pub fn is_own(&self, index: usize) -> bool {
        index < self.known.len()
    }

    fn new(header: Arc<Header>) -> Self {
        let (mut names, mut known) = (Vec::new(), Vec::new());
        for (index, column) in header.columns.iter().enumerate() {
            let is_it = |name: &&str| *name == column.key;
            known.push(COLUMNS.into_iter().chain(ALIASES).find(is_it));
            names.push(match known[index].or(ADDED.into_iter().find(is_it)) {
                Some(name) => name.to_owned(),
                None if column.key.is_empty() => {
                    let mut name = format!("column{}", index + 1);
                    while header.columns.iter().any(|other| other.name == name) {
                        name.push('_');
                    }
                    name
                }
                None => column.name.clone(),
            });
        }
        let index_of = |name: &str| {
            header.find(name).unwrap_or_else(|| {
                names.push(name.to_owned());
                names.len() - 1
            })
        };
        let places = ADDED.map(index_of).to_vec();
        Self { header, names, known, places }
    }
}

/// Digits with at most one point, as JSON allows them.
fn is_plain(text: &str, may_have_point: bool) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let has_fraction = may_have_point && rest.strip_prefix('.').is_some_and(digits);
    (whole == "0" || whole >= "1") && (rest.is_empty() || has_fraction)
}

/// The cells of the row that was set last.
#[derive(Default)]
pub struct Cells {
    pub layout: Arc<Layout>,
    text: String,
    /// One for each of the layout's names.
    cells: Vec<Option<(Kind, Range<usize>)>>,
    /// The last number of each of [`ADDED`] and its text, since most rows repeat them.
    recent: Vec<(f64, String)>,
}

impl Cells {
    /// The kind and text of the cell under the layout's name with this index, if there is one.
    pub fn get(&self, index: usize) -> Option<(Kind, &str)> {
        self.cells[index].clone().map(|(kind, range)| (kind, &self.text[range]))
    }

    fn put(&mut self, index: usize, kind: Kind, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        self.cells[index] = Some((kind, start..self.text.len()));
    }

    /// Under a known column, CSV's text becomes the number or flag that it was read as.
    fn pass(&mut self, row: &Row, index: usize) {
        let (known, text) = match (self.layout.known[index], row.cell(index)) {
            (_, Cell::Json("null")) => return self.put(index, Kind::Bare, |_| ()),
            (_, Cell::Json(source)) => return self.put(index, Kind::Json, |all| *all += source),
            (known, Cell::Text(text)) => (known, text),
        };
        let shown = |value: Option<String>| value.unwrap_or_default();
        let typed = match known {
            None | Some("renderer") => None,
            Some(column @ ("sparse" | "gather")) => {
                row.flag(column).ok().flatten().map(|f| f.to_string())
            }
            _ if is_plain(text, false) => return self.put(index, Kind::Bare, |all| *all += text),
            Some(
                column @ ("width" | "height" | "nodes" | "ranks" | "volume_x" | "volume_y"
                | "volume_z"),
            ) => row.whole(column).ok().map(|count| shown(count.map(|count| count.to_string()))),
            _ if is_plain(text, row.has_decimal_point()) => {
                return self.put(index, Kind::Bare, |all| *all += text);
            }
            Some("scheme" | "origin" | "image") if !text.trim().is_empty() => None,
            Some(column) => {
                row.number(column).ok().map(|number| shown(number.map(|n| n.to_string())))
            }
        };
        let kind = if typed.is_some() { Kind::Bare } else { Kind::Text };
        self.put(index, kind, |all| *all += typed.as_deref().unwrap_or(text));
    }

    fn start(&mut self, row: &Row) {
        if self.cells.is_empty() || !Arc::ptr_eq(&self.layout.header, &row.header) {
            self.layout = Arc::new(Layout::new(row.header.clone()));
            self.recent.resize(ADDED.len(), (f64::NAN, String::new()));
        }
        self.text.clear();
        self.cells.clear();
        self.cells.resize(self.layout.names.len(), None);
        (0..row.header.columns.len()).for_each(|index| self.pass(row, index));
    }

    /// Sets the columns of [`ADDED`] from `first` on. Before the results, a row's own cell stays.
    fn add<'t>(&mut self, first: usize, values: impl IntoIterator<Item = New<'t>>) {
        for (at, value) in (first..).zip(values) {
            let (index, start) = (self.layout.places[at], self.text.len());
            if at < RESULTS
                && self.get(index).is_some_and(|(_, text)| !text.trim_start().is_empty())
            {
                continue;
            }
            let (text, mut digits, mut kind) = (&mut self.text, itoa::Buffer::new(), Kind::Bare);
            match value {
                New::Whole(count) => *text += digits.format(count),
                New::Flag(flag) => *text += if flag { "true" } else { "false" },
                New::Time(time) => {
                    let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
                    *text += digits.format(nanos / 1_000_000);
                    let fraction =
                        digits.format(1_000_000 + nanos % 1_000_000)[1..].trim_end_matches('0');
                    text.extend([if fraction.is_empty() { "" } else { "." }, fraction]);
                }
                New::Number(number) => {
                    if self.recent[at].0 != number {
                        self.recent[at] = (number, Value::number(number).text().into_owned());
                    }
                    *text += &self.recent[at].1;
                }
                New::Word(word) => {
                    kind = Kind::Word;
                    let _ = write!(text, "{word}");
                }
            }
            self.cells[index] = Some((kind, start..self.text.len()));
        }
    }

    /// What the flags, the profile or the model gave for cells that the row lacks.
    fn fill(&mut self, Answer { row, query, prediction, is_profiled }: &Answer) {
        use New::{Flag, Number, Whole};
        let (image, load, case) = (query.image(), prediction.load(), Case::behind(prediction));
        self.add(
            0,
            [image.width(), image.height(), query.nodes(), case.ranks_per_node, case.gpus]
                .map(Whole),
        );
        self.add(const { place("scheme") }, [New::Word(&case.scheme), Whole(case.pixel_bytes)]);
        self.add(
            const { place("sparse") },
            [case.active_fraction.is_some(), case.gather].map(Flag),
        );
        self.add(
            const { place("latency_us") },
            [case.latency_us, case.link_gbps, case.blend_ns].map(Number),
        );
        self.add(OCCASIONAL, case.active_fraction.map(Number));
        self.add(
            const { place("memory_gbps") },
            (case.ranks_per_node > 1).then_some(Number(case.memory_gbps)),
        );
        self.add(
            const { place("volume_x") },
            query.volume().into_iter().flat_map(|volume| volume.size().map(Whole)),
        );
        // Times that were worked out or extended must not come back as if they had been measured.
        let has = |warning: Warning| prediction.warnings().contains(&warning);
        let is_measured = query.load().is_some() || *is_profiled && !has(Warning::ExtendedProfile);
        if is_measured && !has(Warning::IgnoredLoad) && row.text("render_mean_ms").is_none() {
            self.add(TIMES, [load.min(), load.mean(), load.max()].map(millis).map(Number));
            // With all that a profile gave, the row means the same when it is read again.
            if let Some(slowest) = frames::slowest_ms(load) {
                let bins = frames::histogram(load).bins();
                self.add(BINS, bins.into_iter().chain([slowest]).map(Number));
            }
        }
    }

    /// Sets a row with its prediction, and with an empty error if other rows `may_fail`.
    pub fn set(&mut self, answer: &Answer, may_fail: bool) {
        let p = &answer.prediction;
        self.start(&answer.row);
        self.fill(answer);
        self.add(
            RESULTS,
            [p.mean(), p.render(), p.composite(), p.p95(), p.low(), p.high()].map(New::Time),
        );
        self.add(
            const { place("bottleneck") },
            [New::Word(&p.bottleneck()), New::Word(&p.basis())],
        );
        self.put(self.layout.places[const { place("warnings") }], Kind::List, |text| {
            let _ = p.warnings().iter().try_for_each(|warning| writeln!(text, "{warning}"));
        });
        if may_fail {
            self.put(self.layout.places[ERROR], Kind::Bare, |_| ());
        }
    }

    /// Sets a row that has no prediction, and why.
    pub fn set_failure(&mut self, row: &Row, error: &framecast::Error) {
        self.start(row);
        (RESULTS..ERROR).for_each(|at| self.put(self.layout.places[at], Kind::Bare, |_| ()));
        self.put(self.layout.places[ERROR], Kind::Text, |text| *text += &error.to_string());
    }
}

impl Answer {
    /// Its cells, by their names.
    pub fn record(&self) -> Record {
        let mut cells = Cells::default();
        cells.set(self, false);
        let entry = |(index, name): (usize, &String)| {
            let value = match cells.get(index)? {
                (Kind::Bare, "") => Value::number(None),
                (Kind::Bare | Kind::Json, source) => Value::Json(source.to_owned()),
                (Kind::Word | Kind::Text, text) => Value::Text(text.to_owned()),
                (Kind::List, lines) => Value::List(lines.lines().map(str::to_owned).collect()),
            };
            Some((name.clone(), value))
        };
        cells.layout.names.iter().enumerate().filter_map(entry).collect()
    }
}
