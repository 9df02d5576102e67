//! Timing a few bricks again at the end, to learn how well the machine's times repeat.

use std::time::Instant;

use anyhow::Result;
use framecast_core::partition::Partition;
use framecast_core::profile_data::{MOST_LOG_ERROR, ProfileData, Split};
use framecast_core::statistics::{evenly_spaced, percentile, rounded};
use framecast_io::terminal::warn;

use super::bench::Bench;
use crate::gpu::{DoesNotFit, OutOfTime};
use crate::session::WARM_UP_FRAMES;

/// A tenth difference is within the greatest of nine, nine times in ten.
const REPEATS: usize = 9;
/// Each has so many frames in a row. Their median is not moved by one stall.
const FRAMES: usize = 5;
/// A short profile has fewer repeats: one for so many frames of a count, and at least two.
const FRAMES_A_REPEAT: usize = 16;
/// It is added to each time, since that of an empty picture is all rounding.
const ROUNDING_MS: f64 = 0.02;
/// The user is told of times that differ by more than this share.
const NOISY: f64 = 0.1;

impl Bench<'_> {
    /// The logarithm by which the slowest brick of `split`, from the frame `first` on, now differs.
    fn repeat(&mut self, split: &Split, first: usize) -> Result<f64> {
        let all = self.cameras.len();
        let frames = Vec::from_iter((first..first + FRAMES.min(all)).map(|frame| frame % all));
        let total_ms = |brick: &usize| -> f64 {
            frames.iter().map(|frame| split.render_ms[*frame][*brick]).sum()
        };
        let bricks = 0..split.bricks as usize;
        let brick = bricks.max_by(|a, b| total_ms(a).total_cmp(&total_ms(b))).unwrap_or(0);
        let partition = Partition::new(self.voxels.grid().size, split.bricks)?;
        let loaded = self.load(partition.bricks()[brick])?;
        (0..WARM_UP_FRAMES).try_for_each(|_| self.time(&loaded, first).map(drop))?;
        let mut differences = Vec::new();
        for frame in frames {
            let again_ms = self.time(&loaded, frame)?.ms + ROUNDING_MS;
            differences.push((again_ms / (split.render_ms[frame][brick] + ROUNDING_MS)).ln());
        }
        Ok(percentile(&differences, 0.5).abs().min(MOST_LOG_ERROR))
    }

    /// The profile's `repeat_log_error`, from those of its `splits` that have every time. There is
    /// none if none has, or if the `deadline` comes first.
    pub(super) fn repeat_log_error(
        &mut self,
        splits: &[Split],
        deadline: Option<Instant>,
    ) -> Result<Option<f64>> {
        let frames = self.cameras.len();
        let is_whole = |split: &&Split| {
            let has_all_bricks = |times: &Vec<f64>| times.len() == split.bricks as usize;
            split.sample.is_none()
                && split.render_ms.len() == frames
                && split.render_ms.iter().all(has_all_bricks)
        };
        let whole = Vec::from_iter(splits.iter().filter(is_whole));
        let repeats = (whole.len() * frames / FRAMES_A_REPEAT).clamp(2, REPEATS);
        self.node.gpus[0].cutoff.set(deadline);
        let mut differences = Vec::new();
        for (index, split) in evenly_spaced(&whole, repeats).into_iter().enumerate() {
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Ok(None);
            }
            match self.repeat(split, index * frames / repeats) {
                Err(error) if error.is::<OutOfTime>() => return Ok(None),
                // It was timed by an earlier run, which had more memory.
                Err(error) if error.is::<DoesNotFit>() => {}
                difference => differences.push(difference?),
            }
        }
        Ok(differences.into_iter().reduce(f64::max).map(rounded))
    }
}

/// Warns if the times of a finished `profile` repeat badly, and no sample's error tells of that.
pub(super) fn warn_of_noise(profile: &ProfileData) {
    let is_full = profile.splits.iter().all(|split| split.sample.is_none());
    let share = profile.repeat_log_error.map_or(0.0, f64::exp_m1);
    if is_full && share > NOISY {
        warn(format_args!(
            "bricks that were timed again differ by up to {:.0}%, and every interval from this \
             profile allows for that; for a narrower one, profile on a machine that nobody shares",
            100.0 * share
        ));
    }
}
