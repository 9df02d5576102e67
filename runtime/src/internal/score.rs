//! How well predictions match measurements.

use super::frames::{longest, mean};

/// The errors of a set of predictions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// Mean absolute error, as a percentage of the measurement.
    pub mape_percent: f64,
    /// The largest such error.
    pub worst_percent: f64,
    /// Mean squared error, in ms².
    pub mse: f64,
    /// The share of the measurements' variance that is explained; none if they do not vary.
    pub r2: Option<f64>,
}

impl Score {
    /// Scores at least one prediction against as many positive measurements.
    pub fn new(predicted: &[f64], measured: &[f64]) -> Self {
        let pairs = || predicted.iter().zip(measured);
        let percents: Vec<f64> = pairs().map(|(p, m)| 100.0 * (p - m).abs() / m).collect();
        let squares: Vec<f64> = pairs().map(|(p, m)| (p - m).powi(2)).collect();
        let centre = mean(measured);
        let spread: Vec<f64> = measured.iter().map(|m| (m - centre).powi(2)).collect();
        let varies = measured.iter().any(|m| *m != measured[0]);
        Self {
            mape_percent: mean(&percents),
            worst_percent: longest(&percents),
            mse: mean(&squares),
            r2: varies.then(|| 1.0 - mean(&squares) / mean(&spread)),
        }
    }
}
