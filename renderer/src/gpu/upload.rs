//! Copies from the CPU's memory into textures.

use std::sync::Arc;

use anyhow::Result;
use framecast_core::partition::Brick;
use vulkano::buffer::Subbuffer;
use vulkano::command_buffer::CopyBufferToImageInfo;
use vulkano::image::Image;

use super::submission::Submission;
use super::{Gpu, STRIP_BYTES};
use crate::skip::Ranges;
use crate::volume::Voxels;

impl Gpu {
    /// Fills `texture` with the voxels of `held`, and adds them to the `ranges` of its cells.
    pub(super) fn upload(
        &self,
        voxels: &Voxels,
        held: Brick,
        texture: &Arc<Image>,
        ranges: Option<&mut Ranges>,
    ) -> Result<()> {
        let copy = || self.copy_slabs(voxels, held, texture, ranges);
        match self.info.software {
            #[cfg(target_os = "linux")]
            true => super::pages::ahead_of(texture, copy),
            _ => copy(),
        }
    }

    /// Reads each slab into one half of the staging buffer while the device copies the other.
    fn copy_slabs(
        &self,
        voxels: &Voxels,
        held: Brick,
        texture: &Arc<Image>,
        mut ranges: Option<&mut Ranges>,
    ) -> Result<()> {
        let mut running: Option<Submission<'_>> = None;
        for (slab, half) in voxels.stream(held).zip([0, STRIP_BYTES / 2].into_iter().cycle()) {
            let slab = slab?;
            self.cutoff.admit(slab.voxels())?;
            let bytes = slab.voxels() * voxels.held_texel().bytes() as u64;
            let staged = self.staging.clone().slice(half..half + bytes);
            voxels.read_held(&slab, &mut staged.write()?)?;
            let offset = [0, 1, 2].map(|axis| slab.low[axis] - held.low[axis]);
            if let Some(ranges) = &mut ranges {
                let high = [0, 1, 2].map(|axis| slab.high[axis] - held.low[axis]);
                ranges.add(&Brick { low: offset, high }, voxels.held_texel(), &staged.read()?);
            }
            running.take().map(Submission::wait).transpose()?;
            running = Some(self.start_copy(staged, texture, offset, slab.size())?);
        }
        running.map_or(Ok(()), Submission::wait)
    }

    /// Sets the whole of a small `texture` to `bytes`.
    pub(super) fn fill(&self, texture: &Arc<Image>, bytes: &[u8]) -> Result<()> {
        self.stage(bytes)?;
        self.start_copy(self.staging.clone(), texture, [0; 3], texture.extent())?.wait()
    }

    fn start_copy(
        &self,
        staged: Subbuffer<[u8]>,
        texture: &Arc<Image>,
        offset: [u32; 3],
        extent: [u32; 3],
    ) -> Result<Submission<'_>> {
        let mut copy = CopyBufferToImageInfo::buffer_image(staged, texture.clone());
        copy.regions[0].image_offset = offset;
        copy.regions[0].image_extent = extent;
        self.start(|commands| Ok(commands.copy_buffer_to_image(copy).map(drop)?))
    }
}
