//! What a run's frames sum up to.

use super::histogram::Histogram;
use crate::{Load, Result};

/// The mean of `values`, which must not be empty.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The value that this share of `values` stays below; NaN if there are none.
///
/// The k-th of n values stands at (k − ½)/n, as a stratified draw does.
pub fn percentile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let Some(last) = sorted.len().checked_sub(1) else {
        return f64::NAN;
    };
    let place = (share * sorted.len() as f64 - 0.5).clamp(0.0, last as f64);
    let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

/// The longest of `times`, or zero.
pub fn longest(times: &[f64]) -> f64 {
    times.iter().copied().fold(0.0, f64::max)
}

/// The load of `render_ms[frame][rank]`, which knows each frame's slowest rank.
pub fn load(render_ms: &[Vec<f64>]) -> Result<Load> {
    let slowest: Vec<f64> = render_ms.iter().map(|frame| longest(frame)).collect();
    Ok(Load {
        histogram: Histogram::from_samples(&render_ms.concat())?,
        slowest_ms: Some(mean(&slowest)),
        slowest_p95_ms: Some(percentile(&slowest, 0.95)),
    })
}

/// The load whose ranks draw their times from `histogram`.
pub fn drawn_from(histogram: Histogram) -> Load {
    Load::from_histogram(histogram)
}

/// The histogram inside `load`.
pub fn histogram(load: &Load) -> &Histogram {
    &load.histogram
}

/// The measured mean of the slowest rank in `load`, if it has one.
pub fn slowest_ms(load: &Load) -> Option<f64> {
    load.slowest_ms
}
