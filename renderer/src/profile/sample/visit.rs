//! Loading one brick and timing some of its views, without running past a deadline.

use std::time::{Duration, Instant};

use anyhow::Result;
use framecast_core::orbit::Footprint;
use framecast_core::partition::Brick;
use framecast_core::time::duration;

use super::forecast::Prospect;
use super::views::Views;
use crate::gpu::OutOfTime;
use crate::node::Loaded;
use crate::profile::bench::{self, Bench, Timing};
use crate::session::WARM_UP_FRAMES;

/// Warm-up frames are drawn at full size if they take less than this share of the load's time.
const WARM_UP_SHARE: f64 = 0.25;
/// A brick that outgrows the caches may take so many times as long as was expected of it.
const CACHE_ALLOWANCE: f64 = 4.0;

/// What is to be timed.
pub(super) struct Request<'r> {
    pub brick: Brick,
    /// The most wanted comes first. There is at least one.
    pub prospects: &'r [Prospect],
    /// The views get this long, or as long as the load took.
    pub slice: Duration,
    pub deadline: Instant,
}

pub(super) enum Outcome {
    /// At least one view, with its time.
    Timed { load: Duration, timings: Vec<(usize, Timing)> },
    /// The load and one frame would have taken about this long.
    TooSlow(Duration),
}

/// What work that was cut off would have taken, if it was `total` voxels or pixels.
fn projected(error: anyhow::Error, started: Instant, total: u64) -> Result<Duration> {
    let done = error.downcast::<OutOfTime>()?.done;
    Ok(started.elapsed().mul_f64((total as f64 / done as f64).max(1.0)))
}

impl Bench<'_> {
    fn footprint(&self, brick: &Brick, frame: usize) -> Footprint {
        self.voxels.grid().footprint(brick, &self.cameras[frame], self.image())
    }

    /// A frame can gain no more from warm caches than it took to fill them, so one that is long
    /// beside its `load` needs only a small picture before it.
    fn warm_up(
        &mut self,
        loaded: &Loaded,
        frame: usize,
        expected_ms: f64,
        load: Duration,
    ) -> Result<()> {
        if WARM_UP_FRAMES * duration(expected_ms) < load.mul_f64(WARM_UP_SHARE) {
            return (0..WARM_UP_FRAMES).try_for_each(|_| self.time(loaded, frame).map(drop));
        }
        bench::time(self.node, loaded, &self.cameras[frame], &mut self.thumbnail()?).map(drop)
    }

    pub(super) fn visit(&mut self, request: &Request<'_>, views: &Views) -> Result<Outcome> {
        let Request { brick, prospects, slice, deadline } = *request;
        let cutoff = &self.node.gpus[0].cutoff;
        let first = prospects[0];
        let started = Instant::now();
        cutoff.set(Some(deadline));
        let loaded = self.load(brick);
        let load = started.elapsed();
        let ready = loaded.and_then(|loaded| {
            self.warm_up(&loaded, views.frames[first.view], first.expected_ms, load)?;
            Ok(loaded)
        });
        let loaded = match ready {
            Ok(loaded) => loaded,
            Err(error) => {
                let frame = duration(CACHE_ALLOWANCE * first.expected_ms);
                return Ok(Outcome::TooSlow(projected(error, started, brick.voxels())? + frame));
            }
        };
        self.picture.hand_over(&self.node.gpus[0])?;
        let ready_after = started.elapsed();
        let end = Instant::now() + slice.max(load);
        let mut timings = Vec::new();
        for prospect in prospects {
            let frame = views.frames[prospect.view];
            // Or else its time would include clearing what another brick or a far view drew.
            self.picture.set_footprint(Footprint::default());
            let frame_started = Instant::now();
            cutoff.set(Some(deadline));
            match self.time(&loaded, frame) {
                Ok(timing) => timings.push((prospect.view, timing)),
                Err(error) => {
                    let Footprint { x, y } = self.footprint(&brick, frame);
                    let whole = projected(error, frame_started, (x.len() * y.len()) as u64)?;
                    if timings.is_empty() {
                        return Ok(Outcome::TooSlow(ready_after + whole));
                    }
                    break;
                }
            }
            if Instant::now() > end.min(deadline) {
                break;
            }
        }
        Ok(Outcome::Timed { load, timings })
    }
}
