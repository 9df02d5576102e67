//! What became of one query.

use std::time::Duration;

use framecast::{Prediction, Predictor, Query};
use framecast_io::digits::{ms, short};
use framecast_io::request::frames::of_other_kind;
use framecast_io::runs::{Defaults, answer_cells, failure_cells};
use framecast_io::table::{Block, Row};
use framecast_io::writer::{Cells, Format};
use framecast_io::{Error, millis};

/// A row with its prediction, or why it has none. A query of flags alone has an empty row.
pub struct Outcome {
    pub row: Row,
    pub answer: Result<Prediction, Error>,
    /// The mean of ParaView's other kind of frame, which only people are shown.
    pub other_kind: Option<Duration>,
}

/// Answers one `block` of the table `name`, for results in this `format`.
pub fn answer(
    block: Block,
    name: &str,
    defaults: &Defaults,
    predictor: &Predictor,
    format: Format,
) -> Vec<Outcome> {
    let mut queries: Vec<Query> = Vec::with_capacity(block.len());
    let read = |row: Result<Row, Error>| match row {
        Ok(row) => (defaults.query(&row).map(|query| queries.push(query)), row),
        Err(error) => (Err(error), Row::default()),
    };
    let rows = Vec::from_iter(block.into_iter().map(read));
    let mut predictions = predictor.predict_each(&queries).into_iter().zip(&queries);
    let mut outcomes = Vec::with_capacity(rows.len());
    for (read, row) in rows {
        let error = match read.map(|()| predictions.next()) {
            Ok(Some((Ok(prediction), query))) => {
                outcomes.push(Outcome::new(row, query, prediction, predictor, format));
                continue;
            }
            Ok(Some((Err(error), _))) => error.into(),
            Ok(None) => break,
            Err(error) => error,
        };
        outcomes.push(Outcome { answer: Err(error.at(name, row.line)), row, other_kind: None });
    }
    outcomes
}

fn cells_for_people(p: &Prediction, other_kind: Option<Duration>) -> Cells<'static> {
    let caution = if p.warnings().is_empty() { "" } else { " (warning)" };
    let mut cells: Cells<'static> = vec![
        ("image", p.settings().image().to_string().into()),
        ("nodes", p.settings().nodes().into()),
        ("frame ms", ms(p.mean()).into()),
        ("low", ms(p.low()).into()),
        ("high", ms(p.high()).into()),
        ("fps", short(1e3 / millis(p.mean())).into()),
        ("render ms", ms(p.render()).into()),
        ("composite ms", ms(p.composite()).into()),
        ("p95 ms", ms(p.p95()).into()),
    ];
    let heading = if p.settings().is_interactive() { "still ms" } else { "interactive ms" };
    cells.extend(other_kind.map(|mean| (heading, ms(mean).into())));
    cells.push(("bottleneck", format!("{}{caution}", p.bottleneck()).into()));
    cells
}

impl Outcome {
    /// That of a `query` which the `predictor` has given this `answer`.
    #[inline(always)]
    pub fn new(
        row: Row,
        query: &Query,
        answer: Prediction,
        predictor: &Predictor,
        format: Format,
    ) -> Self {
        let other = (format == Format::Table).then(|| of_other_kind(predictor, query, &answer));
        Self { row, answer: Ok(answer), other_kind: other.flatten().map(|own| own.mean()) }
    }

    /// Makes a clash with the flags a fault of this row of the table `name`, which later rows outlive.
    pub fn blame_row(&mut self, name: &str) {
        if let Err(Error::Usage(cause)) = self.answer {
            self.answer = Err(Error::line(name, self.row.line, None, cause));
        }
    }

    /// Its row of results. If other rows `may_fail`, it has a cell for an error.
    pub fn cells(&self, format: Format, may_fail: bool) -> Cells<'_> {
        match (&self.answer, format) {
            (Ok(prediction), Format::Table) => cells_for_people(prediction, self.other_kind),
            (Err(error), Format::Table) => vec![("bottleneck", format!("error: {error}").into())],
            (Ok(prediction), _) => answer_cells(&self.row, prediction, may_fail),
            (Err(error), _) => failure_cells(&self.row, error),
        }
    }
}
