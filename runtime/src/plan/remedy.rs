use std::time::Duration;

use super::choice::{Choice, choices};
use super::{Job, Plan};
use crate::internal::{Setup, cost::Case, setup::MOST_RANKS};
use crate::{Error, Image, Network, PixelFormat, Predictor, Result};

/// An image's sides shrink in steps of one part in this many.
const IMAGE_STEPS: u32 = 64;
/// Further nodes are tried up to this many times the most that were asked about.
const REACH: u32 = 8;

/// One change to a job.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// The slowest of [`Network::PRESETS`] that is enough.
    Network(Network),
    /// The largest smaller pixel that is enough.
    Pixel(PixelFormat),
    /// Empty pixels are skipped.
    Sparse,
    /// About the largest image of the same shape that is enough.
    Image(Image),
    /// More nodes than were asked about.
    MoreNodes,
}

/// A single change with which a job would meet its target.
#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    change: Change,
    choice: Choice,
}

impl Remedy {
    /// What to change.
    pub fn change(&self) -> Change {
        self.change
    }

    /// A node count that then meets the target. A plan of the changed job may find fewer.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }
}

/// Tries changes on a few node counts, so that all trials together take less time than the plan.
struct Trial<'t> {
    predictor: &'t Predictor,
    job: &'t Job,
    target: Duration,
    counts: Vec<u32>,
}

impl Trial<'_> {
    fn run(&self, change: Change) -> Result<Option<Remedy>> {
        let job = self.job.changed(|query| match change {
            Change::Network(network) => query.with_network(network),
            Change::Pixel(pixel) => query.with_pixel(pixel),
            Change::Sparse => query.with_sparse(true),
            Change::Image(image) => query.with_image(image),
            Change::MoreNodes => query,
        });
        match choices(self.predictor, &job, &self.counts) {
            Ok(choices) => Ok((choices.into_iter().find(|choice| choice.meets(self.target)))
                .map(|choice| Remedy { change, choice })),
            // The model does not know that change, or the job cannot have so many nodes.
            Err(Error::Unsupported { .. } | Error::Invalid { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn first(&self, changes: impl Iterator<Item = Change>) -> Result<Option<Remedy>> {
        changes.map(|change| self.run(change)).find_map(Result::transpose).transpose()
    }

    fn smaller_image(&self) -> Result<Option<Remedy>> {
        let whole = self.job.query.image;
        let (mut enough, mut too_large, mut found) = (0, IMAGE_STEPS, None);
        while enough + 1 < too_large {
            let steps = u32::midpoint(enough, too_large);
            let side = |side: u32| (side * steps / IMAGE_STEPS).max(1);
            match self.run(Change::Image(Image::new(side(whole.width()), side(whole.height()))?))? {
                Some(remedy) => (enough, found) = (steps, Some(remedy)),
                None => too_large = steps,
            }
        }
        Ok(found)
    }
}

/// The fewest nodes, the most, and the fastest between each power of two and the next.
fn shortlist(choices: &[Choice]) -> Vec<u32> {
    let octaves = choices.chunk_by(|a, b| a.nodes().ilog2() == b.nodes().ilog2());
    let fastest = octaves.filter_map(|octave| octave.iter().min_by_key(|c| c.prediction().p95()));
    let all = choices.first().into_iter().chain(fastest).chain(choices.last());
    let mut counts: Vec<u32> = all.map(Choice::nodes).collect();
    counts.dedup();
    counts
}

/// What would make `plan` meet its target. `most` is the most nodes that it was asked about.
pub(super) fn find(
    predictor: &Predictor,
    job: &Job,
    plan: &Plan,
    most: u32,
) -> Result<Vec<Remedy>> {
    let trial = |counts| Trial { predictor, job, target: plan.target, counts };
    let mut remedies = Vec::new();
    if let Some(fastest) = plan.fastest() {
        let (trial, now) = (trial(shortlist(&plan.choices)), Case::behind(fastest.prediction()));
        let networks = Network::PRESETS.iter().map(|(_, network)| *network);
        let is_faster = |network: &Network| {
            let rate = network.gigabits_per_second();
            rate > now.link_gbps || rate == now.link_gbps && network.latency_us() < now.latency_us
        };
        let pixels = PixelFormat::ALL.into_iter().rev().filter(|p| p.bytes() < now.pixel_bytes);
        let is_dense = Setup::given(predictor, job.query.setup).sparse != Some(true);
        remedies.extend(trial.first(networks.filter(is_faster).map(Change::Network))?);
        remedies.extend(trial.first(pixels.map(Change::Pixel))?);
        remedies.extend(trial.first(is_dense.then_some(Change::Sparse).into_iter())?);
        remedies.extend(trial.smaller_image()?);
    }
    let first = plan.memory_floor.max(most + 1);
    let further = std::iter::successors(Some(first), |nodes| Some(nodes + nodes.div_ceil(8)));
    let last = MOST_RANKS.min(REACH * plan.memory_floor.max(most));
    let further = trial(further.take_while(|nodes| *nodes <= last).collect());
    remedies.extend(further.run(Change::MoreNodes)?);
    Ok(remedies)
}
