use std::collections::BTreeSet;

use framecast_core::settings::MOST_RANKS;

use super::batch::Batch;
use super::choice::{Choice, choices};
use super::goal::Goal;
use super::job::{Job, STORAGE_GBPS};
use crate::error::{Error, Result};
use crate::image::{Image, PixelFormat};
use crate::network::Network;
use crate::predictor::Predictor;

/// An image's sides shrink in steps of one part in this many.
const IMAGE_STEPS: u32 = 64;
/// Further nodes are tried up to this many times the most that were asked about.
const REACH: u32 = 8;
/// Storage is tried at these multiples of its rate.
const FASTER_STORAGE: [f64; 6] = [2.0, 4.0, 10.0, 20.0, 40.0, 100.0];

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
    /// Each GPU has a rank of its own, which makes so many ranks a node.
    RankPerGpu(u32),
    /// More nodes than were asked about.
    MoreNodes,
    /// For a batch, storage of so many gigabits a second.
    Storage(f64),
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
    goal: Goal,
    counts: Vec<u32>,
    /// Of a batch's groups.
    group_sizes: Vec<u32>,
}

impl Trial<'_> {
    fn run(&self, change: Change) -> Result<Option<Remedy>> {
        let query = self.job.query().clone();
        let query = match change {
            Change::Network(network) => query.with_network(network),
            Change::Pixel(pixel) => query.with_pixel(pixel),
            Change::Sparse => query.with_sparse(true),
            Change::Image(image) => query.with_image(image),
            Change::RankPerGpu(ranks) => query.with_gpus(1)?.with_ranks_per_node(ranks)?,
            Change::MoreNodes | Change::Storage(_) => query,
        };
        let mut job = self.job.changed(|_| query);
        if let Change::Storage(rate) = change {
            job = job.with_storage_gbps(rate)?;
        }
        match choices(self.predictor, &job, self.goal, &self.counts, &self.group_sizes) {
            Ok(choices) => Ok((choices.into_iter().find(|choice| choice.meets(self.goal.time())))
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
        let whole = self.job.query().image;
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
fn landmarks(choices: &[Choice]) -> Vec<u32> {
    let doublings = choices.chunk_by(|a, b| a.nodes().ilog2() == b.nodes().ilog2());
    let fastest =
        doublings.filter_map(|doubling| doubling.iter().min_by_key(|choice| choice.time()));
    let all = choices.first().into_iter().chain(fastest).chain(choices.last());
    let mut counts: Vec<u32> = all.map(Choice::nodes).collect();
    counts.dedup();
    counts
}

/// `counts`, and the sizes of the groups in the choices that were `tried`.
fn group_sizes(counts: &[u32], tried: &[Choice]) -> Vec<u32> {
    let sizes = tried.iter().filter_map(|choice| Some(choice.batch()?.group_nodes()));
    Vec::from_iter(BTreeSet::from_iter(sizes.chain(counts.iter().copied())))
}

/// The changes of settings with which one of the counts that were `tried` would meet the `goal`.
pub(super) fn of_settings(
    predictor: &Predictor,
    job: &Job,
    goal: Goal,
    tried: &[Choice],
) -> Result<Vec<Remedy>> {
    let Some(now) = tried.first().map(|choice| choice.prediction().settings()) else {
        return Ok(Vec::new());
    };
    let counts = landmarks(tried);
    let trial = Trial { predictor, job, goal, group_sizes: group_sizes(&counts, tried), counts };
    let storage_gbps = job.storage_gbps().unwrap_or(Batch::ASSUMED_STORAGE_GBPS.central);
    let storages = FASTER_STORAGE.into_iter().map(|factor| factor * storage_gbps);
    let storages = storages.filter(|rate| goal.batch().is_some() && STORAGE_GBPS.contains(rate));
    let speed = |network: Network| (network.gigabits_per_second(), -network.latency_us());
    let presets = Network::PRESETS.iter().map(|(_, network)| *network);
    let networks = presets.filter(|network| speed(*network) > speed(now.network()));
    let pixels = PixelFormat::ALL.into_iter().rev().filter(|own| own.bytes() < now.pixel().bytes());
    // IceT always skips empty pixels, so its images are dense only if the picture is.
    let can_turn_sparse = now.active_fraction().is_none() && !now.uses_icet();
    let own_ranks = (now.gpus() > 1).then(|| Change::RankPerGpu(now.ranks_per_node() * now.gpus()));
    let found = [
        trial.first(own_ranks.into_iter())?,
        trial.first(storages.map(Change::Storage))?,
        trial.first(networks.map(Change::Network))?,
        trial.first(pixels.map(Change::Pixel))?,
        trial.first(can_turn_sparse.then_some(Change::Sparse).into_iter())?,
        trial.smaller_image()?,
    ];
    Ok(found.into_iter().flatten().collect())
}

/// A count that would meet the `goal`, past the `most` that were `tried` and from the memory's `floor` on.
pub(super) fn of_more_nodes(
    predictor: &Predictor,
    job: &Job,
    goal: Goal,
    tried: &[Choice],
    most: u32,
    floor: u32,
) -> Result<Option<Remedy>> {
    let first = floor.max(most + 1);
    let last = MOST_RANKS.min(REACH * floor.max(most));
    let further = std::iter::successors(Some(first), |nodes| Some(nodes + nodes.div_ceil(8)));
    let counts = Vec::from_iter(further.take_while(|nodes| *nodes <= last));
    let group_sizes = group_sizes(&counts, tried);
    Trial { predictor, job, goal, counts, group_sizes }.run(Change::MoreNodes)
}
