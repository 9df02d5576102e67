//! How long the ranks render, and so how long a frame waits for the slowest.

use crate::error::{Error, Result};
use crate::histogram::Histogram;
use crate::statistics::{longest, mean, percentile};

/// One rank's time for its own brick, at one rank count.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderTimes {
    /// The times of all ranks in all frames.
    pub histogram: Histogram,
    /// The mean over frames of the slowest rank's time, where it was measured.
    pub slowest_ms: Option<f64>,
    /// The 95th percentile of the same.
    pub slowest_p95_ms: Option<f64>,
    /// They may be e to this power times shorter or longer. It is 0 if they are taken as exact.
    pub log_uncertainty: f64,
    /// Whether they hold the merge of a rank's GPUs, as those of a sweep that rendered do.
    pub holds_merge: bool,
}

impl From<Histogram> for RenderTimes {
    fn from(histogram: Histogram) -> Self {
        Self {
            histogram,
            slowest_ms: None,
            slowest_p95_ms: None,
            log_uncertainty: 0.0,
            holds_merge: false,
        }
    }
}

impl RenderTimes {
    /// The times `render_ms[frame][rank]`, which show each frame's slowest rank.
    pub fn of_frames(render_ms: &[Vec<f64>]) -> Result<Self> {
        let slowest: Vec<f64> = render_ms.iter().map(|frame| longest(frame)).collect();
        Ok(Self {
            slowest_ms: Some(mean(&slowest)),
            slowest_p95_ms: Some(percentile(&slowest, 0.95)),
            ..Histogram::from_samples(&render_ms.concat())?.into()
        })
    }

    /// The same times with the slowest rank's measured mean, which must be among them.
    pub fn with_slowest(self, slowest_ms: f64) -> Result<Self> {
        // Clocks and rounded cells may put it a little outside.
        const SLACK: f64 = 1.01;
        let (mean, max) = (self.histogram.mean_ms(), self.histogram.max_ms());
        let cause = if slowest_ms * SLACK < mean {
            format!("the slowest rank's {slowest_ms} ms is below the mean of all ranks, {mean} ms")
        } else if slowest_ms > max * SLACK && !self.histogram.is_constant() {
            format!("the slowest rank's {slowest_ms} ms is above the longest time, {max} ms")
        } else {
            return Ok(Self { slowest_ms: Some(slowest_ms), slowest_p95_ms: None, ..self });
        };
        Err(Error::invalid("render_slowest_ms", cause))
    }

    /// How long a frame waits for the slowest of `ranks`: as measured, or else from the histogram.
    pub fn wait_ms(&self, ranks: u32) -> f64 {
        self.slowest_ms.unwrap_or_else(|| self.histogram.slowest_ms(ranks))
    }

    /// The same as a site's model is fitted to it, which takes a bell's bins as they are.
    pub fn binned_wait_ms(&self, ranks: u32) -> f64 {
        self.slowest_ms.unwrap_or_else(|| self.histogram.expected_max_ms(ranks))
    }

    /// The 95th percentile of the wait.
    pub fn wait_p95_ms(&self, ranks: u32) -> f64 {
        let histogram = &self.histogram;
        let estimate = || histogram.slowest_p95_ms(ranks);
        match (self.slowest_p95_ms, self.slowest_ms) {
            (Some(measured), _) => measured,
            (None, None) => estimate(),
            (None, Some(mean)) => {
                (mean + estimate() - histogram.slowest_ms(ranks)).min(histogram.max_ms())
            }
        }
    }

    /// Whether the wait is a guess from the mean and the longest time alone.
    #[inline]
    pub fn is_guess(&self) -> bool {
        self.slowest_ms.is_none() && self.histogram.is_bell()
    }

    /// The least that its `wait_ms` can be. A guess may be too long, but no wait is below the mean.
    pub fn least_wait_ms(&self, wait_ms: f64) -> f64 {
        if self.is_guess() { self.histogram.mean_ms() } else { wait_ms }
    }

    /// The same shape with every time multiplied by `factor`.
    pub fn scaled(&self, factor: f64) -> Result<Self> {
        Ok(Self {
            histogram: self.histogram.scaled(factor)?,
            slowest_ms: self.slowest_ms.map(|ms| ms * factor),
            slowest_p95_ms: self.slowest_p95_ms.map(|ms| ms * factor),
            ..*self
        })
    }
}
