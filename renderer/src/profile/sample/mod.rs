//! Profiling within a budget, by timing the bricks that are likely to be a frame's slowest.
//!
//! A [`Search`] gives each count the same time. At a count it draws up a forecast from a model of
//! all times so far, and picks a brick by its chance to be the slowest, or one far from all that were
//! seen. The [`Sampler`] [`visit`]s it on the device, in the [`Views`] where that chance is best. At
//! the end, each count's forecast is its entry in the profile, with its error.

mod count;
mod forecast;
mod mean;
mod model;
mod neighbours;
mod preview;
mod replay;
mod search;
mod views;
mod visit;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use framecast_core::local::View;
use framecast_core::partition::Brick;
use framecast_core::profile_data::{MOST_LOG_ERROR, ProfileData};
use framecast_core::statistics::rounded;
use framecast_core::time::duration;
use framecast_io::counts::counted;
use framecast_io::duration::show;
use framecast_io::terminal::warn;

pub use replay::Replay;

use super::bench::{Bench, Timing};
use super::checkpoint::{Checkpoint, TimedView, Unfinished, Visit};
use super::{Budget, Profiler};
use crate::gpu::DoesNotFit;
use crate::progress::Progress;
use forecast::{NINE_IN_TEN, repeat_error};
use search::{Choice, Search};
use views::Views;
use visit::{Outcome, Request};

/// Writing a count's entry takes as long as for this many more bricks.
const FIXED_BRICKS: u32 = 150;
/// The share of the budget that may go to finding how much of the image is filled.
const PREVIEW_SHARE: f64 = 0.1;
/// The checkpoint is saved after this long, or after so many times what a save takes.
const SAVE_EVERY: Duration = Duration::from_secs(1);
const SAVE_RATIO: u32 = 50;
/// The first brick has this long even if the budget is spent, to show what it would need.
const GRACE: Duration = Duration::from_millis(300);

pub(super) struct Sampler<'b> {
    bench: Bench<'b>,
    budget: Budget,
    search: Search,
    /// The last load's.
    seconds_a_voxel: f64,
    /// The counts whose bricks turned out not to fit.
    pub unfit: Vec<u32>,
}

impl<'b> Sampler<'b> {
    pub fn new(bench: Bench<'b>, counts: &[u32], budget: Budget) -> Result<Self> {
        let grid = *bench.voxels.grid();
        let geometry = View {
            extent: grid.extent(),
            step: bench.shading.step_length,
            zoom: 1.0,
            image: bench.image().size(),
        };
        let views = Views::new(&bench.cameras, geometry, grid.spacing);
        let search = Search::new(grid.size, views, counts, budget.length, bench.probe()?);
        Ok(Self { bench, budget, search, seconds_a_voxel: 0.0, unfit: Vec::new() })
    }

    /// How long it will take to write every count's entry, from the time that the largest takes.
    fn time_to_finish(&mut self) -> Result<Duration> {
        let started = Instant::now();
        let most = self.search.turns[0].bricks;
        self.search.split(most)?;
        let bricks = self.search.turns.iter().map(|turn| f64::from(turn.bricks + FIXED_BRICKS));
        Ok(started.elapsed().mul_f64(bricks.sum::<f64>() / f64::from(most + FIXED_BRICKS)))
    }

    /// Times a brick of this count, unless none is left that would be done by `deadline`.
    fn take_turn(&mut self, bricks: u32, deadline: Instant) -> Result<Option<Visit>> {
        let started = Instant::now();
        let is_first = self.search.timed == 0;
        let voxels =
            Brick::whole(self.bench.voxels.grid().size).voxels() as f64 / f64::from(bricks);
        let load = Duration::from_secs_f64(self.seconds_a_voxel * voxels);
        // One large brick must not take the time of many others.
        let first_turn = Duration::from_secs_f64(self.search.turns[0].seconds);
        let most = (self.budget.length / 4).max(3 * first_turn).min(deadline - started);
        if load > most {
            return Ok(None);
        }
        let Some(Choice { brick, prospects, slice }) = self.search.choose(bricks, load)? else {
            return Ok(None);
        };
        if !is_first && load + duration(prospects[0].expected_ms) > most {
            return Ok(None);
        }
        let request = Request {
            brick: self.search.counts[&bricks].bricks[brick],
            prospects: &prospects,
            slice,
            deadline: if is_first { deadline.max(Instant::now() + GRACE) } else { deadline },
        };
        match self.bench.visit(&request, &self.search.views) {
            Ok(Outcome::Timed { load, timings }) => {
                self.seconds_a_voxel = load.as_secs_f64() / voxels;
                let timed = |(view, timing): (usize, Timing)| TimedView {
                    view,
                    ms: timing.ms,
                    readback_ms: rounded(timing.readback_ms),
                };
                let views = timings.into_iter().map(timed).collect();
                let seconds = rounded(started.elapsed().as_secs_f64());
                Ok(Some(Visit { bricks, brick, seconds, views }))
            }
            Ok(Outcome::TooSlow(needed)) if is_first => self.refuse(started, needed),
            Ok(Outcome::TooSlow(_)) => Ok(None),
            Err(error) if error.is::<DoesNotFit>() => {
                self.unfit.push(bricks);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// The error for a budget in which the visit that `started` then, and would take so long, did not end.
    fn refuse<T>(&self, started: Instant, visit: Duration) -> Result<T> {
        let enough = 2 * (started - self.budget.started + visit);
        bail!(
            "a budget of {} is too short to read and time one brick; give --budget {} or more, \
             or profile more nodes, whose bricks are smaller",
            show(self.budget.length),
            show(enough.max(Duration::from_secs(2)))
        )
    }

    /// Times bricks until the budget is spent or none is left, and keeps them in `state`.
    pub fn run(
        &mut self,
        profiler: &Profiler<'_>,
        state: &mut Unfinished,
        checkpoint: &mut Checkpoint,
        progress: &mut Progress,
    ) -> Result<()> {
        state.visits.iter().try_for_each(|visit| self.search.record(visit))?;
        self.search.seed(self.search.timed as u64);
        if state.profile.active_fraction.is_none() {
            let deadline = Instant::now() + self.budget.length.mul_f64(PREVIEW_SHARE);
            state.profile.active_fraction =
                self.bench.filled_share(profiler.volume.grid.size, profiler.style, deadline)?;
        }
        let left = self.budget.length.saturating_sub(state.sampled_time() + self.time_to_finish()?);
        let deadline = self.budget.started + left;
        let mut next_save = Instant::now();
        while self.search.timed == 0 || Instant::now() < deadline {
            let Some(bricks) = self.search.next_count() else { break };
            let timed = counted(self.search.timed, "brick frame");
            progress.advance(0.0, &format!("{timed} timed, now one of {bricks} bricks"));
            let started = Instant::now();
            let Some(visit) = self.take_turn(bricks, deadline)? else {
                self.search.close(bricks);
                continue;
            };
            if self.search.timed == 0 && Instant::now() > self.budget.started + self.budget.length {
                return self.refuse(started, started.elapsed());
            }
            self.search.record(&visit)?;
            state.visits.push(visit);
            if Instant::now() >= next_save {
                let started = Instant::now();
                checkpoint.save_anew(state)?;
                next_save = Instant::now() + SAVE_EVERY.max(SAVE_RATIO * started.elapsed());
            }
        }
        Ok(())
    }

    /// Gives `profile` an entry for each count that took turns and fits.
    pub fn finish(&mut self, profile: &mut ProfileData) -> Result<()> {
        self.search.refit();
        // A larger brick than one that did not fit may not have had its turn.
        let most_unfit = self.unfit.iter().copied().max().unwrap_or(0);
        let counts = self.search.turns.iter().map(|turn| turn.bricks);
        let fitting: Vec<u32>;
        (self.unfit, fitting) = counts.partition(|bricks| *bricks <= most_unfit);
        for bricks in fitting {
            profile.splits.push(self.search.split(bricks)?);
        }
        let is_sampled = profile.splits.iter().any(|split| split.sample.is_some());
        if is_sampled && self.search.is_blank {
            warn(
                "no brick that was timed shows anything, so these are the times of empty pictures; \
                 give a longer --budget, another --range or --transfer, or --no-skip",
            );
            profile.active_fraction = Some(0.0);
        }
        // The counts that were timed whole have no error of their own.
        if profile.splits.iter().any(|split| split.sample.is_none()) {
            let deadline = self.budget.started + self.budget.length;
            let repeated = self.bench.repeat_log_error(&profile.splits, Some(deadline))?;
            let modelled = (NINE_IN_TEN * repeat_error(&self.search.model)).min(MOST_LOG_ERROR);
            profile.repeat_log_error = repeated.or(Some(rounded(modelled)));
        }
        Ok(())
    }
}
