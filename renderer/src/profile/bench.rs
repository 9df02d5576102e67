//! Loading one brick, and timing its frames.

use anyhow::Result;
use framecast::Image;
use framecast_core::orbit::{Camera, Footprint};
use framecast_core::partition::Brick;
use framecast_core::time::millis;

use super::Profiler;
use crate::communicator::Communicator;
use crate::gpu::Shading;
use crate::node::{Loaded, Node};
use crate::picture::Picture;
use crate::timeline::{Phase, Timeline};
use crate::volume::{Levels, Voxels};
use crate::{clock, session};

/// One brick's time in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timing {
    pub ms: f64,
    /// The part of that which brought the pixels back.
    pub readback_ms: f64,
}

/// Whole microseconds keep the file short. A time of zero is no time.
pub(super) fn as_written(ms: f64) -> f64 {
    (ms * 1e3).round().max(1.0) / 1e3
}

/// The device, with a volume that it is ready to take bricks from.
pub(super) struct Bench<'b> {
    pub node: &'b Node,
    pub voxels: Voxels,
    pub levels: Levels,
    pub shading: Shading,
    /// One for each frame.
    pub cameras: Vec<Camera>,
    pub picture: Picture,
}

impl<'b> Bench<'b> {
    pub fn new(profiler: &Profiler<'_>, node: &'b Node, mut voxels: Voxels) -> Result<Self> {
        let style = profiler.style;
        let whole = Brick::whole(profiler.size);
        if let Some(budget) = profiler.budget {
            voxels.survey_at_most(budget.survey_bytes());
        }
        let levels = session::examine(&Communicator::alone()?, &mut voxels, &whole, style)?;
        let shading = session::shading(&voxels, &levels, style);
        voxels.hold_as(profiler.voxel_type().texel());
        let mut picture = Picture::new(profiler.image, style.pixel)?;
        // Or else the first frames would pay for mapping and importing its pages.
        let [width, height] = profiler.image.size();
        picture.set_footprint(Footprint { x: 0..width, y: 0..height });
        picture.set_footprint(Footprint::default());
        picture.hand_over(&node.gpus[0])?;
        Ok(Self { node, voxels, levels, shading, cameras: profiler.cameras(), picture })
    }

    pub fn image(&self) -> Image {
        self.picture.image()
    }

    pub fn load(&self, brick: Brick) -> Result<Loaded> {
        self.node.load(&self.voxels, brick, &self.shading)
    }

    /// Draws into the bench's own picture.
    pub fn time(&mut self, loaded: &Loaded, frame: usize) -> Result<Timing> {
        time(self.node, loaded, &self.cameras[frame], &mut self.picture)
    }
}

/// Draws into any `picture`.
pub(super) fn time(
    node: &Node,
    loaded: &Loaded,
    camera: &Camera,
    picture: &mut Picture,
) -> Result<Timing> {
    let mut timeline = Timeline::starting(clock::now());
    node.render(loaded, camera, picture, &mut timeline)?;
    Ok(Timing {
        ms: as_written(millis(timeline.elapsed())),
        readback_ms: timeline.totals_ms()[Phase::Readback as usize],
    })
}
