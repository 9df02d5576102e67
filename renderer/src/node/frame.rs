//! One frame on a rank's GPUs, strip by strip.

use anyhow::Result;
use framecast_core::orbit::{Camera, Footprint};
use framecast_core::time::duration;

use super::Merge;
use crate::blend;
use crate::gpu::{Destination, Gpu, GpuBrick, GpuMetrics, Pass, Strip};
use crate::picture::Picture;
use crate::timeline::{Phase, Timeline};

/// One frame's GPUs, from front to back.
pub(super) struct Frame<'f> {
    pub gpus: Vec<(&'f Gpu, &'f GpuBrick)>,
    pub metrics: Vec<GpuMetrics>,
    pub camera: &'f Camera,
    pub picture: &'f mut Picture,
    pub timeline: &'f mut Timeline,
}

impl Frame<'_> {
    /// Draws the `strips` that cover `footprint` into the picture.
    pub fn draw(&mut self, footprint: Footprint, strips: &[Strip], merge: Merge) -> Result<()> {
        let merges_on_gpus = merge == Merge::Gpu;
        if merges_on_gpus && let Some(destination) = self.picture.hand_over(self.gpus[0].0)? {
            let left = self.picture.move_footprint(footprint);
            self.timeline.mark(Phase::Readback);
            return self.deliver(strips, &left, &destination);
        }
        self.picture.set_footprint(footprint);
        self.timeline.mark(Phase::Readback);
        for strip in strips {
            self.cast(strip, None, None)?;
            if merges_on_gpus {
                self.merge_on_gpus(strip)?;
            }
            let holders = 0..if merges_on_gpus { 1 } else { self.gpus.len() };
            self.run(holders.clone().map(|at| (at, vec![Pass::Download(strip)])))?;
            holders.into_iter().try_for_each(|at| self.take(at, &strip.area))?;
        }
        Ok(())
    }

    /// Has the front GPU write each strip into the picture while the next is cast, and clear what
    /// the footprint has `left`.
    fn deliver(&mut self, strips: &[Strip], left: &[Footprint], to: &Destination) -> Result<()> {
        let mut owed = (!left.is_empty()).then_some(Pass::Clear(left, to));
        for (index, strip) in strips.iter().enumerate() {
            let earlier = owed.replace(Pass::Deliver(strip, to));
            // The last strip of a lone GPU has nothing to wait for.
            let own = owed.take_if(|_| index + 1 == strips.len() && self.gpus.len() == 1);
            self.cast(strip, earlier, own)?;
            self.merge_on_gpus(strip)?;
        }
        self.run(owed.map(|pass| (0, vec![pass])).into_iter())?;
        self.timeline.mark(Phase::Readback);
        Ok(())
    }

    /// Runs passes on several GPUs at once, and waits for all.
    fn run<'p>(&mut self, work: impl Iterator<Item = (usize, Vec<Pass<'p>>)>) -> Result<()> {
        let image = self.picture.image();
        let format = self.picture.format();
        let start = |(at, passes): (usize, Vec<Pass<'p>>)| {
            Ok((at, self.gpus[at].0.submit(image, format, &passes)?))
        };
        for (at, pending) in work.map(start).collect::<Result<Vec<_>>>()? {
            pending.wait(&mut self.metrics[at])?;
        }
        Ok(())
    }

    /// Casts `strip` on every GPU. The front one also runs a pass `before` that, and one `after`.
    fn cast(
        &mut self,
        strip: &Strip,
        before: Option<Pass<'_>>,
        after: Option<Pass<'_>>,
    ) -> Result<()> {
        let casts = self.gpus.iter().map(|(_, brick)| vec![Pass::Cast(strip, brick, self.camera)]);
        let mut work: Vec<Vec<Pass<'_>>> = casts.collect();
        work[0].splice(..0, before);
        work[0].extend(after);
        let earlier_ms = self.metrics[0].download_ms();
        self.run(work.into_iter().enumerate())?;
        let readback = duration(self.metrics[0].download_ms() - earlier_ms);
        self.timeline.mark_both(Phase::Render, Phase::Readback, readback);
        Ok(())
    }

    fn bytes_of(&self, area: &Footprint) -> usize {
        area.x.len() * area.y.len() * self.picture.format().bytes() as usize
    }

    /// Copies what the first GPU downloaded into the picture, or blends a later one's behind it.
    fn take(&mut self, at: usize, area: &Footprint) -> Result<()> {
        let format = self.picture.format();
        let length = self.bytes_of(area);
        self.gpus[at].0.with_downloaded(length, |bytes| {
            for (y, row) in area.y.clone().zip(bytes.chunks(length / area.y.len())) {
                let out = self.picture.row_mut(y, area.x.clone());
                match at {
                    0 => out.copy_from_slice(row),
                    _ => blend::over(format, out, None, row),
                }
            }
        })?;
        self.timeline.mark(Phase::Readback);
        Ok(())
    }

    /// Leaves the strip on the front GPU. Devices share no memory, so each pair's pixels pass
    /// through the CPU's.
    fn merge_on_gpus(&mut self, strip: &Strip) -> Result<()> {
        let count = self.gpus.len();
        for distance in (0..count.next_power_of_two().ilog2()).map(|level| 1 << level) {
            let fronts = (0..count - distance).step_by(2 * distance);
            self.run(fronts.clone().map(|at| (at + distance, vec![Pass::Download(strip)])))?;
            for at in fronts.clone() {
                let front = self.gpus[at].0;
                let back = self.gpus[at + distance].0;
                back.with_downloaded(self.bytes_of(&strip.area), |bytes| front.stage(bytes))??;
            }
            self.run(fronts.map(|at| (at, vec![Pass::Merge(strip)])))?;
            self.timeline.mark(Phase::Readback);
        }
        Ok(())
    }
}
