//! The margins of a calibrated cluster.

use framecast_core::statistics::percentile;

use super::margins::{Frame, Margins, PER_DOUBLING};
use crate::cluster::{Fit, Part, Spread};
use crate::warning::Warning;

/// No calibrated interval is narrower: neighbouring runs of real clusters differ by half of this.
const CALIBRATED_FLOOR: f64 = 0.05;
/// Nine in ten normal errors are within this many times their mean size.
const NINETY_PERCENT: f64 = 2.06;
/// And within this many standard deviations.
const NINETY_PERCENT_DEVIATIONS: f64 = 1.645;

/// The left-out error and the rivals' spread both show what the runs leave open, so only a share of
/// each counts. `scripts/accuracy` shows how many runs the intervals then hold.
const LEFT_OUT_SHARE: f64 = 0.6;
const SPREAD_SHARE: f64 = 0.7;

/// What no rival foresees when they carry the trend of `part` over so many `doublings` past the
/// runs' ranks, to e^`log_change` times the last run's time.
///
/// The figures are set on the renderers of `scripts/accuracy FOLDER random_renderers`, and for the
/// first doubling on the real curves of its section `safe_counts`.
pub(crate) fn spread_of_trend(part: Part, log_change: f64, doublings: f64) -> Spread {
    /// A curve is steep if a doubling changes its time by this logarithm, about a third.
    const STEEP: f64 = 0.42;
    const LEVELLING: f64 = 1.3;
    const STEEPENING: f64 = 0.5;
    let steepness = (log_change.abs() / doublings / STEEP).min(1.0);
    let (below, above) = if log_change < 0.0 {
        // A steep fall may pause for a doubling, as real ones do. It seldom steepens.
        (0.0, LEVELLING * steepness.powi(4) * STEEP)
    } else {
        // Any rise may stop, since one slow run is enough to make it.
        (LEVELLING * log_change, STEEPENING * steepness.powi(3) * log_change)
    };
    match part {
        Part::Frame => Spread { below, above: above.hypot(hidden_cost(log_change, doublings)) },
        Part::Compositing => Spread { below, above },
    }
}

/// What a cost that the render hid in the runs may add to a frame, as a logarithm.
///
/// Such a cost is a time and no factor, so it counts for more the further the frame has fallen.
fn hidden_cost(log_change: f64, doublings: f64) -> f64 {
    /// Its share of the last run's time, two doublings on. After one it is still too small to see.
    const SHARE: f64 = 0.1;
    let fall = (-log_change).clamp(0.0, Spread::WIDEST).exp();
    (SHARE * (doublings - 1.0).powi(2) * fall).ln_1p()
}

/// The half width of a calibrated interval among the runs, as a logarithm.
///
/// `error` is the mean one of a setting that was left out, and `repeat_scatter` the standard
/// deviation of a run among its repeats. The fit has `spare_settings` more than it has constants.
pub(crate) fn calibrated_margin(error: f64, spare_settings: usize, repeat_scatter: f64) -> f64 {
    // Settings that are hardly more than the constants can fit well by chance.
    let floor = CALIBRATED_FLOOR * (1.0 + 2.0 / spare_settings.max(1) as f64);
    let left_out = NINETY_PERCENT * LEFT_OUT_SHARE * error;
    left_out.hypot(NINETY_PERCENT_DEVIATIONS * repeat_scatter).max(floor)
}

/// The half width of the interval for a site's slowest render, as a logarithm: what holds nine in
/// ten of the `misses` of runs that were left out.
pub(crate) fn margin_of_size_factors(misses: &[f64]) -> f64 {
    let held = (0.9 * (1.0 + 1.0 / misses.len() as f64)).min(1.0);
    percentile(misses, held).max(CALIBRATED_FLOOR)
}

/// Where a query lies from a calibration's runs.
pub(crate) struct CalibratedDistance {
    /// What the rivals predict.
    pub part: Part,
    /// How far they lie apart.
    pub spread: Spread,
    /// How far the query is outside the runs' range.
    pub doublings: f64,
    /// The render's share of the frame, at the nearest point within that range.
    pub render_share: f64,
    /// What the render's margin gains at a size that a site did not sweep.
    pub unswept: f64,
}

/// Whether a calibrated answer with these `warnings` lies where its interval has been tested on
/// runs that were not fitted. No other calibrated answer may be called safe.
///
/// Warnings that are not about the calibration are not judged here.
pub(crate) fn is_calibration_tested(warnings: &[Warning]) -> bool {
    warnings.iter().all(|warning| match *warning {
        Warning::OutsideCalibration { input, value, low, high } => {
            // The farthest trials of `docs/accuracy.md`, as factors beyond the runs.
            let tested = match input {
                // Runs on 1 to 4 nodes were tested on 32. Fewer ranks than any run's never were.
                "ranks" if value > high && high >= 4.0 * low => 8.0,
                "pixels" | "link_gbps" => 4.0,
                "voxels" => 8.0,
                _ => 1.0,
            };
            (low / value).max(value / high) <= tested
        }
        Warning::Untried { .. }
        | Warning::UntriedGroups
        | Warning::PoorFit { .. }
        | Warning::CompositingUndetermined
        | Warning::Mismatch { .. } => false,
        _ => true,
    })
}

impl Margins {
    /// From a calibration's left-out settings, and wider with the distance from them: for what its
    /// rivals differ on, and for what none of them knows.
    pub fn of_calibration(fit: &Fit, frame: Frame, distance: &CalibratedDistance) -> Self {
        let CalibratedDistance { part, spread, doublings, render_share, unswept } = *distance;
        let render_margin = fit.render_margin.filter(|_| part == Part::Frame).unwrap_or(fit.margin);
        let near = fit.margin + render_share * (render_margin + unswept - fit.margin);
        let reach = |spread: f64| (near + PER_DOUBLING * doublings).hypot(SPREAD_SHARE * spread);
        let predicted_ms = part.render_share() * frame.render_ms + frame.composite_ms;
        let given_ms = (1.0 - part.render_share()) * frame.render_ms;
        let side = |spread: f64| Self::default().widened(predicted_ms, reach(spread));
        Self { below_ms: side(spread.below).below_ms, above_ms: side(spread.above).above_ms }
            .widened(given_ms, near)
    }
}
