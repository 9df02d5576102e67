//! One partition, with the times that are known of it.

use std::collections::BTreeMap;

use anyhow::Result;
use framecast_core::partition::{Brick, Partition};
use framecast_io::measure::checkpoint::{TimedView, Visit};

use super::views::{Views, Work};
use crate::profile::bench::Timing;

pub(super) struct Count {
    pub bricks: Vec<Brick>,
    /// By brick, then by view.
    pub work: Vec<Vec<Work>>,
    /// By brick, then by view, for the bricks that have any.
    pub timed: BTreeMap<usize, Vec<Option<Timing>>>,
}

impl Count {
    pub fn new(size: [u32; 3], bricks: u32, views: &Views) -> Result<Self> {
        let bricks = Partition::new(size, bricks)?.bricks().to_vec();
        let work = bricks.iter().map(|brick| views.work(brick).collect()).collect();
        Ok(Self { bricks, work, timed: BTreeMap::new() })
    }

    pub fn doublings(&self) -> f64 {
        (self.bricks.len() as f64).log2()
    }

    pub fn record(&mut self, visit: &Visit) {
        let views = self.work[visit.brick].len();
        let timings = self.timed.entry(visit.brick).or_insert_with(|| vec![None; views]);
        for &TimedView { view, ms, readback_ms } in &visit.views {
            timings[view] = Some(Timing { ms, readback_ms });
        }
    }

    /// Each time of `brick` that was measured, after its view.
    pub fn timings_of(&self, brick: usize) -> impl Iterator<Item = (usize, Timing)> {
        let timings = self.timed.get(&brick).into_iter().flatten().enumerate();
        timings.filter_map(|(view, timing)| Some((view, (*timing)?)))
    }
}
