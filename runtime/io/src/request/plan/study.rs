//! Ranked offers, with what was asked of them.

use std::path::Path;

use framecast::{Batch, Choice, Comparison, PlannedOffer};

use super::words;
use crate::request::candidates::Candidate;
use crate::request::flags::PredictFlags;
use crate::runs::Defaults;

/// The offers of one request, planned and ranked.
pub struct Study<'f> {
    /// The frame rate to reach. A report may have neither this nor a batch.
    pub target_fps: Option<f64>,
    /// The frames to finish, and their deadline.
    pub batch: Option<Batch>,
    /// The offers, the best first.
    pub comparison: Comparison,
    /// Those of the file. Without one, the flags describe the only offer.
    pub candidates: Vec<Candidate>,
    /// That of their prices, if the file names one.
    pub currency: Option<String>,
    pub(super) flags: &'f PredictFlags,
    pub(super) defaults: Defaults,
}

impl Study<'_> {
    /// Whether the offers are a file's candidates, with names and prices.
    pub fn has_prices(&self) -> bool {
        !self.candidates.is_empty()
    }

    /// Whether a frame rate or a deadline must be met.
    pub fn has_goal(&self) -> bool {
        self.target_fps.is_some() || self.batch.is_some()
    }

    /// The candidate that `planned` was made from.
    pub fn candidate(&self, planned: &PlannedOffer) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.name == planned.offer().name())
    }

    /// The file of its profile: its candidate's, or else that of the flags.
    pub(super) fn profile_file(&self, planned: &PlannedOffer) -> Option<&Path> {
        let own = self.candidate(planned).and_then(|candidate| candidate.profile.as_deref());
        own.or(self.flags.query.profile.as_deref())
    }

    /// Every warning of the counts that it names, after its candidate's name if it has one.
    /// The last says if prices of two kinds were not compared.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let of_counts = self.comparison.ranked().iter().flat_map(|planned| {
            let name = self.has_prices().then(|| format!("{}, ", planned.offer().name()));
            let name = name.unwrap_or_default();
            words::warnings(self, planned).into_iter().map(move |text| format!("{name}{text}"))
        });
        of_counts.chain(words::mixed_pricing(self))
    }

    /// The count to describe: the recommended one, or else the best there is.
    pub fn shown<'p>(&self, planned: &'p PlannedOffer) -> Option<&'p Choice> {
        let plan = planned.plan();
        let named = if self.has_goal() { plan.recommended() } else { plan.saturation() };
        named.or(plan.fastest())
    }

    /// The same, unless its GPU cannot run the renderer.
    pub fn usable<'p>(&self, planned: &'p PlannedOffer) -> Option<&'p Choice> {
        self.shown(planned).filter(|_| planned.plan().runs_renderer())
    }
}
