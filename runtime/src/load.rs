use std::{str::FromStr, time::Duration};

use crate::internal::histogram::Histogram;
use crate::internal::time::{duration, millis};
use crate::{Error, Result};

/// Real bricks are not independent draws. In nine of ten splits of the training scans, the slowest
/// brick's lead over the mean is within this share of the lead that the histogram gives.
const LEAD_DOUBT: f64 = 0.2;
/// Their times also have a longer tail than a bell. In 19 of 20 of those splits, the slowest brick
/// is behind a bell's by less than this share of the times' range.
const BELL_DOUBT: f64 = 0.17;

/// How long one rank takes to render **its own brick**, at one rank count.
///
/// The time changes from brick to brick and from frame to frame, and a frame waits for the
/// slowest, so a load is a histogram of ten bins and not just a mean.
///
/// ```
/// use std::time::Duration;
///
/// let load = framecast::Load::from_samples(&[10, 20, 30, 60].map(Duration::from_millis))?;
/// assert_eq!(load.mean(), Duration::from_millis(30));
/// // Among many ranks, one nearly always draws the longest time.
/// assert!(load.expected_max(64) > Duration::from_millis(55));
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub(crate) histogram: Histogram,
    /// Mean over frames of the slowest rank's time, where it was measured.
    pub(crate) slowest_ms: Option<f64>,
    /// The 95th percentile of the same.
    pub(crate) slowest_p95_ms: Option<f64>,
}

impl Load {
    /// The histogram of measured times, of any bricks in any frames.
    pub fn from_samples(times: &[Duration]) -> Result<Self> {
        let times: Vec<f64> = times.iter().copied().map(millis).collect();
        Histogram::from_samples(&times).map(Self::from_histogram)
    }

    /// Bins of equal width from `min` to `max`, whose weights are scaled to sum to 1.
    pub fn from_bins(
        min: Duration,
        mean: Duration,
        max: Duration,
        bins: [f64; 10],
    ) -> Result<Self> {
        Histogram::new(millis(min), millis(mean), millis(max), bins).map(Self::from_histogram)
    }

    /// A bell between `min` and `max` that has this mean, with σ a fifth of the range.
    ///
    /// Real bricks have a longer tail, so a prediction's interval reaches further up than down.
    pub fn bell(min: Duration, mean: Duration, max: Duration) -> Result<Self> {
        Histogram::bell(millis(min), millis(mean), millis(max)).map(Self::from_histogram)
    }

    /// The same time for every rank. Real loads vary, so the prediction is a lower bound.
    ///
    /// Zero asks for the compositing alone.
    pub fn constant(time: Duration) -> Result<Self> {
        Self::bell(time, time, time)
    }

    /// Adds the measured mean, over frames, of the slowest rank's time.
    ///
    /// It replaces the estimate from the histogram, which takes the ranks to be independent.
    pub fn with_slowest(mut self, slowest: Duration) -> Result<Self> {
        // Clocks and rounded cells may put it a little outside.
        const SLACK: f64 = 1.01;
        let (time, histogram) = (millis(slowest), &self.histogram);
        let (mean, max) = (histogram.mean_ms(), histogram.max_ms());
        let cause = if time * SLACK < mean {
            format!("the slowest rank's {time} ms is below the mean of all ranks, {mean} ms")
        } else if time > max * SLACK && !histogram.is_constant() {
            format!("the slowest rank's {time} ms is above the longest time, {max} ms")
        } else {
            self.slowest_ms = Some(time);
            self.slowest_p95_ms = None;
            return Ok(self);
        };
        Err(Error::invalid("render_slowest_ms", cause))
    }

    /// The shortest time.
    pub fn min(&self) -> Duration {
        duration(self.histogram.min_ms())
    }

    /// The mean over ranks and frames.
    pub fn mean(&self) -> Duration {
        duration(self.histogram.mean_ms())
    }

    /// The longest time.
    pub fn max(&self) -> Duration {
        duration(self.histogram.max_ms())
    }

    /// Expected time of the slowest of `ranks` independent draws from the histogram.
    pub fn expected_max(&self, ranks: u32) -> Duration {
        duration(self.histogram.expected_max_ms(ranks))
    }

    /// How long a frame waits for the slowest of `ranks`: as measured, or else from the histogram.
    pub(crate) fn slowest_ms(&self, ranks: u32) -> f64 {
        self.slowest_ms.unwrap_or_else(|| self.histogram.expected_max_ms(ranks))
    }

    /// The 95th percentile of the same.
    pub(crate) fn slowest_p95_ms(&self, ranks: u32) -> f64 {
        let (histogram, estimate) = (&self.histogram, self.histogram.max_quantile_ms(ranks, 0.95));
        match (self.slowest_p95_ms, self.slowest_ms) {
            (Some(measured), _) => measured,
            (None, None) => estimate,
            (None, Some(mean)) => {
                (mean + estimate - histogram.expected_max_ms(ranks)).min(histogram.max_ms())
            }
        }
    }

    /// How far below and above `slowest_ms`, its own figure for `ranks`, that of real bricks may be.
    pub(crate) fn slowest_doubt_ms(&self, ranks: u32, slowest_ms: f64) -> [f64; 2] {
        let histogram = &self.histogram;
        if self.slowest_ms.is_some() || ranks == 1 {
            return [0.0; 2];
        }
        let either = LEAD_DOUBT * (slowest_ms - histogram.mean_ms());
        let tail = match histogram.is_bell() {
            true => BELL_DOUBT * (histogram.max_ms() - histogram.min_ms()),
            false => 0.0,
        };
        [either, tail.min(histogram.max_ms() - slowest_ms).max(either)]
    }

    /// The same shape with every time multiplied by `factor`.
    pub(crate) fn scaled(&self, factor: f64) -> Result<Self> {
        Ok(Self {
            histogram: self.histogram.scaled(factor)?,
            slowest_ms: self.slowest_ms.map(|ms| ms * factor),
            slowest_p95_ms: self.slowest_p95_ms.map(|ms| ms * factor),
        })
    }

    pub(crate) fn from_histogram(histogram: Histogram) -> Self {
        Self { histogram, slowest_ms: None, slowest_p95_ms: None }
    }
}

impl FromStr for Load {
    type Err = Error;

    /// Reads milliseconds as `min:mean:max`, or a mean alone.
    fn from_str(text: &str) -> Result<Self> {
        let times: Result<Vec<f64>, _> = text.split(':').map(|part| part.trim().parse()).collect();
        let histogram = match times.as_deref() {
            Ok(&[mean]) => Histogram::bell(mean, mean, mean),
            Ok(&[min, mean, max]) => Histogram::bell(min, mean, max),
            _ => Err(Error::invalid(
                "render_mean_ms",
                format!("{text:?} is not a render time; write min:mean:max, as in 20:35:60"),
            )),
        };
        histogram.map(Self::from_histogram)
    }
}
