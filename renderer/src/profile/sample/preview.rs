//! Small pictures, which show what a sample of bricks cannot, at little cost.

use std::time::Instant;

use anyhow::Result;
use framecast::Image;
use framecast_core::local::View;
use framecast_core::orbit::Camera;
use framecast_core::partition::Brick;
use framecast_core::statistics::{mean, rounded};

use crate::gpu::{DoesNotFit, OutOfTime, Shading};
use crate::picture::{Picture, active_fraction};
use crate::profile::bench::{self, Bench};
use crate::scene::Style;
use crate::session;
use crate::volume::Grid;

/// The shorter side of a small picture, in pixels, and the side of a small brick, in voxels.
const SIDE: u32 = 64;
/// The filled share is the mean of so many frames. Over the orbit, an odd number repeats no view.
const FRAMES: usize = 9;
/// A volume with more voxels is not loaded whole to find it.
const MOST_VOXELS: u64 = 1 << 27;

impl Bench<'_> {
    /// A small picture of the same shape.
    pub(super) fn thumbnail(&self) -> Result<Picture> {
        let size = self.image().size();
        let shorter = size[0].min(size[1]);
        let [width, height] = size.map(|side| side * SIDE.min(shorter) / shorter);
        Picture::new(Image::new(width, height)?, self.picture.format())
    }

    /// Compiles the shader, and returns the milliseconds of a sample in a brick that fits the caches.
    pub(super) fn probe(&self) -> Result<f64> {
        let grid = self.voxels.grid();
        let corner = Grid { size: grid.size.map(|side| side.min(SIDE)), ..*grid };
        // A corner is often empty.
        let shading = Shading { skips: false, ..self.shading.clone() };
        let loaded = self.node.load(&self.voxels, Brick::whole(corner.size), &shading)?;
        let extent = corner.extent();
        let camera = Camera::around(extent, 1.0, 30.0, 30.0);
        let mut picture = self.thumbnail()?;
        bench::time(self.node, &loaded, &camera, &mut picture)?;
        let ms = bench::time(self.node, &loaded, &camera, &mut picture)?.ms;
        let step = self.shading.step_length;
        let view = View { extent, step, zoom: 1.0, image: picture.image().size() };
        Ok(ms / view.work(&camera, [0.0; 3], extent)[0].max(1.0))
    }

    /// The share of the image that the volume fills, if it can be drawn whole before `deadline`.
    pub(super) fn filled_share(
        &mut self,
        stored: [u32; 3],
        style: &Style,
        deadline: Instant,
    ) -> Result<Option<f64>> {
        if Brick::whole(stored).voxels() > MOST_VOXELS {
            return Ok(None);
        }
        let drawn = *self.voxels.grid();
        // Resampling to more voxels fills no other pixels.
        let size = [0, 1, 2].map(|axis| stored[axis].min(drawn.size[axis]));
        self.voxels.set_grid(drawn.resized(size));
        self.node.gpus[0].cutoff.set(Some(deadline));
        let share = self.draw_whole(style);
        self.voxels.set_grid(drawn);
        match share {
            Err(error) if error.is::<OutOfTime>() || error.is::<DoesNotFit>() => Ok(None),
            share => share.map(Some),
        }
    }

    fn draw_whole(&self, style: &Style) -> Result<f64> {
        let shading = session::shading(&self.voxels, &self.levels, style);
        let loaded =
            self.node.load(&self.voxels, Brick::whole(self.voxels.grid().size), &shading)?;
        let mut picture = self.thumbnail()?;
        let mut shares = Vec::new();
        for index in 0..FRAMES {
            let camera = &self.cameras[(2 * index + 1) * self.cameras.len() / (2 * FRAMES)];
            bench::time(self.node, &loaded, camera, &mut picture)?;
            shares.push(active_fraction(picture.format(), picture.bytes()));
        }
        Ok(rounded(mean(&shares)))
    }
}
