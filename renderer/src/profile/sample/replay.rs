//! Sampling a full profile's times in place of a device's. That shows the error of the sampling
//! alone, as on a machine whose times repeat exactly.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use framecast_core::local::View;
use framecast_core::orbit::Camera;
use framecast_core::profile_data::{ProfileData, Split};
use framecast_core::time::duration;
use framecast_io::measure::checkpoint::{TimedView, Visit};

use super::search::Search;
use super::views::Views;

/// It only orders the views of the first brick.
const MS_PER_SAMPLE: f64 = 1e-6;

/// A profile within a budget, of times that are already known.
pub struct Replay<'r> {
    /// Every time of the orbit.
    pub full: &'r ProfileData,
    /// What the loads and the frames may take together.
    pub budget: Duration,
    /// What loading the whole volume takes. A brick takes its share of that.
    pub load: Duration,
    /// Another one gives another sample.
    pub seed: u64,
}

impl Replay<'_> {
    fn search(&self) -> Result<Search> {
        let subject = &self.full.subject;
        let size = subject.volume_size.context("it has no volume size; profile the volume")?;
        let is_full = |split: &Split| {
            split.sample.is_none() && split.render_ms.len() == subject.frames as usize
        };
        ensure!(
            subject.camera_path.is_none() && self.full.splits.iter().all(is_full),
            "it lacks some times of the orbit; profile with no --budget and no --camera-path"
        );
        let geometry = View {
            extent: [0, 1, 2].map(|axis| f64::from(size[axis]) * subject.spacing[axis]),
            step: subject.step * subject.spacing.into_iter().fold(f64::INFINITY, f64::min),
            zoom: 1.0,
            image: [subject.width, subject.height],
        };
        let camera = |frame| Camera::on_orbit(geometry.extent, subject.zoom, frame, subject.frames);
        let cameras = Vec::from_iter((0..subject.frames).map(camera));
        let views = Views::new(&cameras, geometry, subject.spacing);
        let mut search = Search::new(size, views, &self.full.counts(), self.budget, MS_PER_SAMPLE);
        search.seed(self.seed);
        Ok(search)
    }

    /// What is read from `split` in its turn, if that takes no longer than what is `left`.
    fn visit(&self, search: &mut Search, split: &Split, left: Duration) -> Result<Option<Visit>> {
        let load = self.load / split.bricks;
        let Some(choice) = search.choose(split.bricks, load)? else { return Ok(None) };
        let mut spent = load;
        let mut views = Vec::new();
        for view in choice.prospects.iter().map(|prospect| prospect.view) {
            let ms = split.render_ms[search.views.frames[view]][choice.brick];
            if spent + duration(ms) > left || spent > load + choice.slice.max(load) {
                break;
            }
            spent += duration(ms);
            views.push(TimedView { view, ms, readback_ms: 0.0 });
        }
        let seconds = spent.as_secs_f64();
        let visit = Visit { bricks: split.bricks, brick: choice.brick, seconds, views };
        Ok(Some(visit).filter(|visit| !visit.views.is_empty()))
    }

    /// The profile that the sample gives.
    pub fn run(&self) -> Result<ProfileData> {
        let mut search = self.search()?;
        let mut left = self.budget;
        let split_of = |bricks| self.full.splits.iter().find(|split| split.bricks == bricks);
        while let Some(split) = search.next_count().and_then(split_of) {
            match self.visit(&mut search, split, left)? {
                Some(visit) => {
                    left = left.saturating_sub(Duration::from_secs_f64(visit.seconds));
                    search.record(&visit)?;
                }
                None => search.close(split.bricks),
            }
        }
        ensure!(search.timed > 0, "the budget is too short for one brick; give a longer one");
        search.refit();
        let splits = self.full.counts().into_iter().map(|bricks| search.split(bricks));
        Ok(ProfileData { splits: splits.collect::<Result<_>>()?, ..self.full.clone() })
    }
}

#[cfg(test)]
mod tests {
    use framecast_core::partition::{Brick, Partition};
    use framecast_core::profile_data::Subject;
    use framecast_core::statistics::{longest, mean};

    use super::*;

    const SIDE: u32 = 1000;
    const FRAMES: u32 = 25;

    /// A profile whose bricks take time only for what they have of `visible`, and more near the eye.
    fn profile_of(visible: Brick, counts: impl Iterator<Item = u32>) -> ProfileData {
        let ms = |brick: &Brick, frame: u32| {
            let shown = brick.shared_with(&visible);
            let middle = [0, 1, 2].map(|axis| f64::from(shown.low[axis] + shown.high[axis]) / 2.0);
            let camera = Camera::on_orbit([SIDE.into(); 3], 1.0, frame, FRAMES);
            (shown.voxels() as f64 * camera.ray_density(middle)).max(1e-3)
        };
        let split = |bricks: u32| {
            let partition = Partition::new([SIDE; 3], bricks).unwrap();
            let times = |frame| partition.bricks().iter().map(|brick| ms(brick, frame)).collect();
            Split { bricks, render_ms: (0..FRAMES).map(times).collect(), ..Split::default() }
        };
        let subject = Subject {
            volume_size: Some([SIDE; 3]),
            spacing: [1.0; 3],
            width: 1000,
            height: 1000,
            zoom: 1.0,
            step: 1.0,
            frames: FRAMES,
            ..Subject::default()
        };
        ProfileData { subject, splits: counts.map(split).collect(), ..ProfileData::default() }
    }

    /// Asserts that the slowest brick's mean error is within `bound`, and that its interval holds 85%.
    fn check(full: &ProfileData, budget: Duration, load: Duration, bound: f64) {
        let slowest_ms =
            |split: &Split| mean(&Vec::from_iter(split.render_ms.iter().map(|ms| longest(ms))));
        let mut errors = Vec::new();
        let mut held = Vec::new();
        for seed in 0..4 {
            let sample = Replay { full, budget, load, seed }.run().unwrap();
            for (sampled, real) in sample.splits.iter().zip(&full.splits) {
                let error = (slowest_ms(sampled) / slowest_ms(real)).ln().abs();
                errors.push(error);
                held.push(f64::from(error <= sampled.sample.unwrap().log_error));
            }
        }
        assert!(mean(&errors) < bound && mean(&held) >= 0.85, "{errors:.2?}, {held:?}");
    }

    #[test]
    fn a_fifth_of_the_frames_finds_the_slowest_brick_among_empty_ones() {
        let visible = Brick { low: [550, 100, 300], high: [900, 450, 800] };
        let full = profile_of(visible, [4, 8, 12, 16, 32].into_iter());
        let all_ms: f64 = full.splits.iter().flat_map(|split| split.render_ms.concat()).sum();
        check(&full, duration(0.2 * all_ms), Duration::ZERO, 0.05);
    }

    #[test]
    fn sixty_loads_find_a_subject_that_fills_a_twentieth_of_hundreds_of_bricks() {
        let visible = Brick { low: [350, 200, 400], high: [700, 600, 750] };
        let full = profile_of(visible, (200..=400).step_by(50));
        check(&full, Duration::from_secs(120), Duration::from_secs(600), 0.15);
    }
}
