//! Answering one block of a table.

use framecast::internal::predict_each;
use framecast::internal::table::{Block, Defaults, Dialect, Row, place};
use framecast::{Error, Predictor};

use crate::answer::Answer;
use crate::watch::Watch;

/// A row that has no prediction, and why.
pub type Failure = Box<(Row, Error)>;
/// What became of a row.
pub type Outcome = Result<Answer, Failure>;

/// Some rows, in their order.
#[derive(Default)]
pub struct Part {
    pub outcomes: Vec<Outcome>,
    pub watch: Watch,
}

impl Part {
    pub fn answer(
        block: &Block,
        dialect: &Dialect,
        defaults: &Defaults,
        predictor: &Predictor,
    ) -> Self {
        let (mut rows, mut queries, mut watch) = (Vec::new(), Vec::new(), Watch::default());
        let failure = |row: Row, error| {
            let error = place(&dialect.name, row.line, error);
            Box::new((row, error))
        };
        for row in dialect.rows(&block.text, block.line) {
            rows.push(row.map_err(|error| Box::new((Row::default(), error))).and_then(|row| {
                let query = row.query(defaults);
                watch.see(&row, query.as_ref().ok(), defaults);
                match query {
                    Ok(query) => queries.push(query),
                    Err(error) => return Err(failure(row, error)),
                }
                Ok(row)
            }));
        }
        let mut asked = predict_each(predictor, &queries).into_iter().zip(queries);
        let (is_profiled, mut outcomes) =
            (defaults.profile.is_some(), Vec::with_capacity(rows.len()));
        outcomes.extend(rows.into_iter().map_while(|row| match row {
            Ok(row) => asked.next().map(|(prediction, query)| match prediction {
                Ok(prediction) => Ok(Answer { row, query, prediction, is_profiled }),
                Err(error) => Err(failure(row, error)),
            }),
            Err(failure) => Some(Err(failure)),
        }));
        Self { outcomes, watch }
    }
}
