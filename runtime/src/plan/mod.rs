//! From frame times to a number of nodes.
//!
//! A [`search`] predicts a [`Choice`] for each node count of a [`Job`], or for a [`shortlist`] of
//! them. The [`Plan`] holds those against a [`Goal`], which is a frame time or a [`batch`]. After a
//! miss it has each [`remedy`], and where it is unsure, the [`measurement`] that would settle it.

mod batch;
mod choice;
mod goal;
mod interval;
mod job;
mod measurement;
mod remedy;
mod search;
mod shortlist;
mod speedup;

use std::{fmt, time::Duration};

pub use batch::{Batch, BatchTime};
pub use choice::Choice;
pub use goal::Goal;
pub use interval::Interval;
pub use job::Job;
pub use measurement::Measurement;
pub use remedy::{Change, Remedy};
pub(crate) use search::{Breadth, in_order};

/// A time within this factor of the fastest is as good as that.
const AS_GOOD: f64 = 1.05;

/// Whether a purchase can rest on a [`Plan`]. The better verdict sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// There is a [safe](Plan::safe) count.
    Safe,
    /// The central prediction meets the target, and no count is safe. [`Plan::measurements`] would
    /// settle it.
    Unproven,
    /// No count meets the target.
    Misses,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Safe => "safe",
            Self::Unproven => "unproven",
            Self::Misses => "misses",
        })
    }
}

/// How many nodes a job needs for its slow frames (p95) to meet a target, or its batch a deadline.
///
/// More nodes can be slower, so a count above one that meets the target may miss it.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    goal: Goal,
    counts: Vec<u32>,
    memory_floor: u32,
    /// Whether a choice costs its node-hours, and not its nodes.
    is_rented: bool,
    /// Whether some counts were left out, since they were far from any that it names.
    is_shortlisted: bool,
    frames: Vec<Choice>,
    /// If the goal is a batch, how each count would share it among groups like those `frames`.
    batches: Vec<Choice>,
    remedies: Vec<Remedy>,
}

impl Plan {
    /// Whether a purchase can rest on it.
    pub fn verdict(&self) -> Verdict {
        match (self.safe(), self.fewest()) {
            (Some(_), _) => Verdict::Safe,
            (None, Some(_)) => Verdict::Unproven,
            (None, None) => Verdict::Misses,
        }
    }

    /// Whether its GPU can run its renderer at all. If not, it misses, whatever its times are.
    pub fn runs_renderer(&self) -> bool {
        self.frames.first().is_none_or(Choice::runs_renderer)
    }

    /// What a choice is paid for: its nodes, or the node-hours of a batch on rented ones.
    pub(crate) fn expense(&self, choice: &Choice) -> f64 {
        let rented = choice.batch().filter(|_| self.is_rented);
        rented.map_or(choice.nodes().into(), |batch| batch.node_hours().central)
    }

    /// The first of `choices` whose expense is least.
    fn cheapest<'c>(&self, mut choices: impl Iterator<Item = &'c Choice>) -> Option<&'c Choice> {
        match self.is_rented && self.goal.batch().is_some() {
            true => choices.min_by(|a, b| self.expense(a).total_cmp(&self.expense(b))),
            false => choices.next(),
        }
    }

    /// Whether `choice` meets the target at the top of an interval that has been tested.
    fn holds(&self, choice: &Choice) -> bool {
        choice.prediction().evidence().is_tested() && choice.time_high() <= self.target()
    }

    /// The count to buy: the fewest nodes that meet the target at the top of the interval (see
    /// [`Choice::time_high`]), if that interval [has been tested](crate::Evidence::is_tested) so far
    /// from what was measured.
    ///
    /// The next larger count that was tried must meet the target too: at the top of its interval
    /// if that has been tested, and else in its central prediction.
    pub fn safe(&self) -> Option<&Choice> {
        let confirms = |next: &Choice| match next.prediction().evidence().is_tested() {
            true => next.time_high() <= self.target(),
            false => next.meets(self.target()),
        };
        let all = self.choices();
        let is_safe = |at: &usize| self.holds(&all[*at]) && all.get(at + 1).is_none_or(confirms);
        self.cheapest((0..all.len()).filter(is_safe).map(|at| &all[at]))
    }

    /// The cheapest measurement that would settle an unproven plan, or a miss that was predicted far
    /// from any. Where both a profile and runs are lacking, there are two, the cheaper first.
    pub fn measurements(&self) -> Vec<Measurement> {
        let is_open = |choice: &&Choice| match self.verdict() {
            Verdict::Safe => false,
            Verdict::Unproven => true,
            Verdict::Misses => {
                self.runs_renderer() && measurement::may_overturn(choice, self.target())
            }
        };
        let size = self.counts.first().copied().filter(|_| self.counts.len() == 1);
        let settle =
            |choice| measurement::to_settle(choice, self.target(), self.memory_floor, size);
        self.decisive().filter(is_open).map_or_else(Vec::new, settle)
    }

    /// The fewest nodes whose central prediction meets the target. Unless they are safe, buying
    /// them is a gamble.
    ///
    /// For a batch on nodes that are paid by the hour, this and the safe count are those with the
    /// fewest node-hours.
    pub fn fewest(&self) -> Option<&Choice> {
        self.cheapest(self.choices().iter().filter(|choice| choice.meets(self.target())))
    }

    /// The safe count, or else the fewest.
    pub fn recommended(&self) -> Option<&Choice> {
        self.safe().or(self.fewest())
    }

    /// The count that the verdict is about: the recommended one, or after a miss the fastest. None
    /// if no count holds the volume.
    pub fn decisive(&self) -> Option<&Choice> {
        self.recommended().or_else(|| self.fastest())
    }

    /// How much faster than the target that count is predicted to be: 0.25 is a quarter faster,
    /// and −0.5 is half as fast as it must be. None if it cannot render the volume at all.
    pub fn headroom(&self) -> Option<f64> {
        let choice = self.decisive().filter(|_| self.runs_renderer());
        choice.map(|choice| self.target().div_duration_f64(choice.time()) - 1.0)
    }

    /// What it was to reach.
    pub fn goal(&self) -> Goal {
        self.goal
    }

    /// The time that slow frames, or the whole batch, must not exceed.
    pub fn target(&self) -> Duration {
        self.goal.time()
    }

    /// The node counts that were asked about, the fewest first.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// The count with the shortest [time](Choice::time). None if no count holds the volume.
    pub fn fastest(&self) -> Option<&Choice> {
        self.choices().iter().min_by_key(|choice| choice.time())
    }

    /// The fewest nodes that are as good as the fastest.
    fn near_fastest(&self) -> Option<&Choice> {
        let enough = self.fastest()?.time().mul_f64(AS_GOOD);
        self.choices().iter().find(|choice| choice.meets(enough))
    }

    /// The count past which more nodes gain less than 5%.
    ///
    /// None if the counts that were asked about do not reach a quarter beyond it.
    pub fn saturation(&self) -> Option<&Choice> {
        let most = self.choices().last()?.nodes();
        self.near_fastest().filter(|choice| 5 * choice.nodes() <= 4 * most)
    }

    /// The fewest nodes whose GPUs hold the volume, by the job's memory and by its profile.
    pub fn memory_floor(&self) -> u32 {
        self.memory_floor
    }

    /// Each count that was tried and that the job can have, the fewest first.
    ///
    /// All that were asked about are tried, but for the later offers of
    /// [`Comparison::plan`](crate::Comparison::plan).
    pub fn choices(&self) -> &[Choice] {
        if self.goal.batch().is_some() { &self.batches } else { &self.frames }
    }

    /// The frame time against nodes: the choices, or for a batch each size that a group may have.
    pub fn frames(&self) -> &[Choice] {
        &self.frames
    }

    pub(crate) fn is_shortlisted(&self) -> bool {
        self.is_shortlisted
    }

    /// If no count meets the target, the single changes that would.
    pub fn remedies(&self) -> &[Remedy] {
        &self.remedies
    }
}
