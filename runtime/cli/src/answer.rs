//! A prediction with what was asked.

use framecast::internal::table::Row;
use framecast::{Prediction, Query};

/// A query with the row that it came from, if any, and its prediction.
#[derive(Clone)]
pub struct Answer {
    pub row: Row,
    pub query: Query,
    pub prediction: Prediction,
    /// Whether a profile stood in for absent render times.
    pub is_profiled: bool,
}

/// Three or four digits: no more than a prediction can have.
pub fn short(value: f64) -> String {
    format!("{value:.*}", if value < 9.995 { 2 } else { usize::from(value < 999.95) })
}
