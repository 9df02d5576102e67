//! The textures that hold a brick: how many, their memory and their samplers.

use std::sync::Arc;

use anyhow::Result;
use framecast_core::partition::Brick;
use vulkano::Validated;
use vulkano::device::Device;
use vulkano::format::Format;
use vulkano::image::sampler::{Filter, LOD_CLAMP_NONE, Sampler, SamplerCreateInfo};
use vulkano::image::{AllocateImageError, Image, ImageCreateInfo, ImageType, ImageUsage};

use super::{Gpu, ON_DEVICE, allocation};
use crate::volume::Texel;

/// The largest texture: every device can allocate this much at once.
const TEXTURE_BYTES: u64 = 1 << 30;

/// How many textures `brick` needs along each axis.
pub(super) fn piece_counts(
    brick: &Brick,
    volume: [u32; 3],
    texel: Texel,
    longest_side: u32,
) -> [u32; 3] {
    let size = brick.size();
    let with_ghosts = brick.with_ghosts(volume).size();
    let mut counts = [0, 1, 2].map(|axis| match with_ghosts[axis] <= longest_side {
        true => 1,
        false => size[axis].div_ceil(longest_side - 2),
    });
    loop {
        let sides =
            [0, 1, 2].map(|axis| (size[axis].div_ceil(counts[axis]) + 2).min(with_ghosts[axis]));
        if Brick::whole(sides).voxels() * texel.bytes() as u64 <= TEXTURE_BYTES {
            return counts;
        }
        counts[(0..3).max_by_key(|axis| sides[*axis]).unwrap_or(2)] += 1;
    }
}

pub(super) fn sampler(device: &Arc<Device>, filter: Filter) -> Result<Arc<Sampler>> {
    let info = SamplerCreateInfo {
        mag_filter: filter,
        min_filter: filter,
        // With a top of 0, lavapipe chooses a level for each sample, though a texture has only one.
        lod: 0.0..=LOD_CLAMP_NONE,
        ..SamplerCreateInfo::default()
    };
    Ok(Sampler::new(device.clone(), info)?)
}

impl Gpu {
    pub(super) fn texture(
        &self,
        image_type: ImageType,
        format: Format,
        extent: [u32; 3],
    ) -> Result<Arc<Image>> {
        let info = ImageCreateInfo {
            image_type,
            format,
            extent,
            usage: ImageUsage::SAMPLED | ImageUsage::TRANSFER_DST,
            ..ImageCreateInfo::default()
        };
        match Image::new(self.memory.clone(), info, allocation(ON_DEVICE)) {
            Err(Validated::Error(AllocateImageError::AllocateMemory(_))) => {
                Err(self.refused(Brick::whole(extent).voxels() * format.block_size()))
            }
            made => Ok(made?),
        }
    }
}
