//! What would settle an unproven plan.

use std::collections::BTreeSet;
use std::time::Duration;

use framecast_core::settings::MOST_RANKS;

use super::choice::Choice;
use crate::evidence::{Axis, Distance, Measured};
use crate::prediction::Basis;
use crate::settings::LoadSource;

/// A calibration needs runs on this many counts.
const RUNS: u32 = 4;
/// Runs should reach this fraction of the count in question. A calibration is tested twice as far,
/// which leaves room for the safe count to turn out larger.
const RUNS_REACH: u32 = 4;

/// Something to measure, with the image, the volume and the other settings of a plan's
/// [decisive](super::Plan::decisive) count.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measurement {
    /// A profile, which takes one machine.
    #[non_exhaustive]
    Profile {
        /// The node counts to profile.
        nodes: Vec<u32>,
        /// Whether it must be of another GPU than the job's profile: the cluster's own.
        on_other_gpu: bool,
    },
    /// Frames on real nodes, and a calibration on them.
    #[non_exhaustive]
    Runs {
        /// The node counts to run on.
        nodes: Vec<u32>,
    },
}

/// Counts of a job that fits on `floor` nodes, and may meet its target on `nodes`.
struct Counts {
    nodes: u32,
    floor: u32,
    /// More would be too many ranks, or more than the cluster has.
    most: u32,
}

impl Counts {
    fn possible(&self, counts: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let possible = counts.into_iter().map(|count| count.max(self.floor).min(self.most));
        Vec::from_iter(BTreeSet::from_iter(possible))
    }

    /// The count and the next, which must both hold, and two more in case the answer moves.
    fn to_profile(&self) -> Vec<u32> {
        self.possible([self.nodes.div_ceil(2), self.nodes, self.nodes + 1, 2 * self.nodes])
    }

    /// Counts in a row, among them the one in question and the next.
    fn around(&self) -> Vec<u32> {
        let first = (self.most.min(self.nodes + 1) + 1).saturating_sub(RUNS).max(self.floor);
        self.possible(first..first + RUNS)
    }

    /// The fewest nodes that a calibration reaches the count from, unless running on it takes no more.
    ///
    /// They span a factor of four, and one is a power of two and one is not, since compositors
    /// differ between those.
    fn within_reach(&self) -> Vec<u32> {
        let least = (self.nodes + 1).div_ceil(RUNS * RUNS_REACH).max(self.floor);
        let spread = self.possible([least, (least + 1).next_power_of_two(), 3 * least, 4 * least]);
        let around = self.around();
        if spread.last() <= around.last() { spread } else { around }
    }
}

/// Whether a measurement might show that `fastest`, which misses the `target`, meets it after all.
pub(super) fn may_overturn(fastest: &Choice, target: Duration) -> bool {
    let is_open = |distance: &Distance| {
        distance.from() == Measured::RenderTimes || fastest.time_low() <= target
    };
    fastest.prediction().evidence().untested().any(is_open)
}

/// The cheapest measurements that show whether `choice` meets the `target`.
///
/// The volume needs `floor` nodes, and the cluster may have a fixed `size`.
pub(super) fn to_settle(
    choice: &Choice,
    target: Duration,
    floor: u32,
    size: Option<u32>,
) -> Vec<Measurement> {
    let prediction = choice.prediction();
    let most = size.unwrap_or(MOST_RANKS / prediction.settings().ranks_per_node());
    let counts = Counts { nodes: prediction.settings().nodes(), floor, most };
    let untested = || prediction.evidence().untested();
    let lacks = |measured| untested().any(|distance| distance.from() == measured);
    let profile = Measurement::Profile {
        nodes: counts.to_profile(),
        on_other_gpu: untested().any(|distance| distance.axis() == Axis::Gpu),
    };
    let is_extended = prediction.load_source() == LoadSource::Extended;
    // Further runs on few nodes would show the other sort of count, and narrow nothing.
    let is_near_but_too_wide = choice.time_high() > target
        && untested().all(|distance| distance.axis() == Axis::PowerOfTwo);
    let runs = |nodes| Measurement::Runs { nodes };
    match (lacks(Measured::RenderTimes), lacks(Measured::Runs)) {
        // What else is lacking shows only once something is measured.
        _ if prediction.basis() == Basis::Estimated => vec![profile],
        (true, true) => vec![profile, runs(counts.within_reach())],
        (false, true) if is_near_but_too_wide => vec![runs(counts.around())],
        (false, true) => vec![runs(counts.within_reach())],
        (true, false) => vec![profile],
        // The evidence is near, so the interval is too wide.
        (false, false) if is_extended => vec![profile],
        (false, false) => vec![runs(counts.around())],
    }
}
