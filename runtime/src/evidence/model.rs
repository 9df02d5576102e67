//! The margins of a model that no calibration stands beside.

use framecast_core::card::{General, Grid, Thesis};

use super::margins::{Frame, Margins, PER_DOUBLING};

/// What each doubling beyond its runs adds for a model of sizes alone, as a logarithm: the time
/// may double with a size.
const PER_DOUBLING_OF_SIZES: f64 = std::f64::consts::LN_2;
/// What is added where the MLP is not trusted: the bare cost's own scatter on the testbed.
const BARE_COST: f64 = 0.15;
/// A merge of a rank's GPUs may take this many times its cost. That is twice the worst case of
/// `scripts/bench merges`, which has no time on a bus.
const SLOW_MERGE: f64 = 4.0;
/// Published compositors take up to about this many times as long as ours.
const OTHER_COMPOSITORS: f64 = 20.0;

impl Margins {
    /// From a general model's held-out runs, and wider past the ranks that were measured.
    ///
    /// No run has several real GPUs a rank. Their `merge_ms` may be far longer, or be within stated render
    /// times already.
    pub fn of_general(card: &General, frame: Frame, is_sparse: bool, merge_ms: f64) -> Self {
        let percent = if is_sparse { card.sparse_interval_percent } else { card.interval_percent };
        let held_out_ms =
            |composite_ms| General::error_scale_ms(frame.render_ms, composite_ms) * percent / 100.0;
        let below_ms = merge_ms + held_out_ms(frame.composite_ms - merge_ms);
        let doublings = (f64::from(frame.ranks) / f64::from(card.measured_ranks.max(1))).log2();
        Self { below_ms, above_ms: held_out_ms(frame.composite_ms) }
            .raised((SLOW_MERGE - 1.0) * merge_ms)
            .widened(frame.composite_ms, PER_DOUBLING * doublings.max(0.0))
    }

    /// From a thesis model's held-out runs. Its error is in the compositing, so one share of the
    /// whole frame is too little where that dominates.
    ///
    /// Past its node counts it holds the compositing time, and `cost_ms` is what arithmetic says.
    pub fn of_thesis(card: &Thesis, frame: Frame, cost_ms: Option<f64>) -> Self {
        let of_frame = (frame.render_ms + frame.composite_ms) * card.interval_percent;
        let of_compositing = frame.composite_ms * card.composite_interval_percent;
        let unseen_ms = cost_ms.map_or(0.0, |cost_ms| 2.0 * (cost_ms - frame.composite_ms));
        Self::even(of_frame.max(of_compositing) / 100.0).raised(unseen_ms.max(0.0))
    }

    /// From the held-out runs of a model of sizes alone, and wider with the `doublings` from them.
    ///
    /// It reaches the answers for the nearest runs, a factor of e^`spread` away, and the compositing's
    /// `cost_ms`.
    pub fn of_sizes(card: &Grid, frame: Frame, doublings: f64, spread: f64, cost_ms: f64) -> Self {
        let held_out = (card.interval_percent / 100.0).ln_1p();
        let log_uncertainty = PER_DOUBLING_OF_SIZES * doublings + spread + held_out;
        Self::default()
            .raised(cost_ms - frame.composite_ms)
            .widened(frame.render_ms + frame.composite_ms, log_uncertainty)
    }

    /// Allows for a compositor of which nothing was measured.
    pub fn with_unknown_compositor(self, frame: Frame) -> Self {
        self.raised((OTHER_COMPOSITORS - 1.0) * frame.composite_ms)
    }

    /// Allows for an MLP whose `trust` is below 1, so that the bare cost stands in for it.
    pub fn with_trust(self, frame: Frame, trust: f64) -> Self {
        self.widened(frame.composite_ms, BARE_COST * (1.0 - trust))
    }
}
