//! Timing every brick of every count in every frame.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use framecast_core::partition::Partition;
use framecast_core::profile_data::{ProfileData, Split};
use framecast_core::statistics::rounded;
use framecast_io::duration;
use framecast_io::terminal::note;

use super::bench::{Bench, Timing};
use crate::composite::filled_spans;
use crate::progress::Progress;
use crate::session::WARM_UP_FRAMES;

/// The user of a profile that would take longer is told of `--budget`.
const LONG: Duration = Duration::from_secs(3600);

/// A run through some partitions. Each casts about the same rays, and so counts as one unit of work.
pub(super) struct FullRun<'b> {
    pub bench: Bench<'b>,
    progress: Progress,
    /// All that were asked for, and those of them that are done or marked.
    counts: usize,
    done: usize,
    has_named_budget: bool,
}

impl<'b> FullRun<'b> {
    pub fn new(bench: Bench<'b>, counts: usize, left: usize) -> Self {
        let progress = Progress::new(left as f64);
        Self { bench, progress, counts, done: counts - left, has_named_budget: false }
    }

    /// Tells of `--budget` once, if the counts that are left would take long at `seconds` each.
    fn forecast(&mut self, seconds: f64) {
        let left = Duration::from_secs_f64(seconds * (self.counts - self.done) as f64);
        if left > LONG && !std::mem::replace(&mut self.has_named_budget, true) {
            let advice = format!(
                "note: timing every brick will take about {}; to time a sample of them, \
                 stop this run and add --budget 5min, which keeps the finished counts",
                duration::show(left)
            );
            self.progress.aside(|| note(advice));
        }
    }

    /// Times one partition, and notes in `profile` how much of the image it fills if that is new.
    pub fn split(&mut self, partition: &Partition, profile: &mut ProfileData) -> Result<Split> {
        let split = self.time_bricks(partition, profile);
        self.done += 1;
        if split.is_err() {
            self.progress.skip(1.0);
        }
        split
    }

    fn time_bricks(&mut self, partition: &Partition, profile: &mut ProfileData) -> Result<Split> {
        let frames = self.bench.cameras.len();
        let bricks = partition.bricks().len();
        let pixels = self.bench.image().pixels() as usize;
        let is_first = profile.counts().is_empty();
        let place = format!("{} of {} node counts done", self.done, self.counts);
        self.progress.advance(0.0, &place);
        let mut filled = vec![Vec::new(); frames];
        let mut render_ms = vec![Vec::new(); frames];
        let mut slowest = vec![Timing::default(); frames];
        for brick in partition.bricks() {
            let started = Instant::now();
            let loaded = self.bench.load(*brick)?;
            let load_seconds = started.elapsed().as_secs_f64();
            // The very first frame compiles the shader, so the least of these tells the speed.
            let mut frame_ms = f64::INFINITY;
            for frame in 0..WARM_UP_FRAMES as usize {
                frame_ms = frame_ms.min(self.bench.time(&loaded, frame % frames)?.ms);
            }
            self.forecast((load_seconds + frames as f64 * frame_ms / 1e3) * bricks as f64);
            for frame in 0..frames {
                let timing = self.bench.time(&loaded, frame)?;
                render_ms[frame].push(timing.ms);
                if timing.ms > slowest[frame].ms {
                    slowest[frame] = timing;
                }
                if is_first {
                    filled[frame].extend(filled_spans(&self.bench.picture, &(0..pixels)));
                }
                self.progress.advance(1.0 / (bricks * frames) as f64, &place);
            }
        }
        if is_first {
            let active: usize = filled.into_iter().map(union_length).sum();
            profile.active_fraction = Some(rounded(active as f64 / (frames * pixels) as f64));
        }
        let readback_ms = slowest.iter().map(|timing| timing.readback_ms).sum::<f64>();
        Ok(Split {
            bricks: bricks as u32,
            render_ms,
            readback_ms: Some(rounded(readback_ms / frames as f64)),
            ..Split::default()
        })
    }
}

fn union_length(mut spans: Vec<Range<usize>>) -> usize {
    spans.sort_unstable_by_key(|span| span.start);
    let mut length = 0;
    let mut reached = 0;
    for span in spans {
        length += span.end.saturating_sub(span.start.max(reached));
        reached = reached.max(span.end);
    }
    length
}
