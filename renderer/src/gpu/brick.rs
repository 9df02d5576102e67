//! A brick's voxels on a device.

use std::sync::Arc;

use anyhow::{Result, ensure};
use framecast::internal::orbit::Vector;
use framecast::internal::partition::Brick;
use vulkano::buffer::{BufferUsage, Subbuffer};
use vulkano::command_buffer::CopyBufferToImageInfo;
use vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use vulkano::format::{Format, FormatFeatures};
use vulkano::image::sampler::{Filter, Sampler, SamplerCreateInfo};
use vulkano::image::{
    AllocateImageError, Image, ImageCreateInfo, ImageType, ImageUsage, view::ImageView,
};
use vulkano::memory::allocator::MemoryTypeFilter;
use vulkano::{DeviceSize, Validated};

use super::{Fence, Gpu, ON_DEVICE, STRIP_BYTES, allocation, buffer};
use crate::scene::Grid;
use crate::volume::{Texel, Voxels};

/// The largest texture: every device can allocate this much at once.
const TEXTURE_BYTES: u64 = 1 << 30;
const UNIFORM_ROWS: usize = 5;

/// A brick that the device would have to page, if it took it at all.
#[derive(Debug, thiserror::Error)]
#[error(
    "a brick of {mib} MiB does not fit {device}, which has {memory_mib} MiB; use more ranks or GPUs"
)]
pub struct DoesNotFit {
    mib: u64,
    device: String,
    memory_mib: u64,
}

/// From texels to colours.
#[derive(Clone, Debug)]
pub struct Shading {
    /// The transfer function for one step.
    pub table: Vec<[f32; 4]>,
    /// A sampled texel times the first, plus the second, is its place in the table from 0 to 1.
    pub value_map: [f64; 2],
    /// The distance between samples in world space.
    pub step_length: f64,
}

/// A brick that is ready to be drawn: one texture, or a grid of them past the device's limits.
pub struct GpuBrick {
    /// Its voxels.
    pub brick: Brick,
    /// The volume that they are in.
    pub grid: Grid,
    /// Where the textures meet, along each axis.
    planes: [Vec<u32>; 3],
    /// Each texture, with its place in that grid.
    pieces: Vec<([usize; 3], Piece)>,
    /// The transfer table, which they share.
    table: Arc<ImageView>,
}

/// One texture of a brick.
struct Piece {
    voxels: Brick,
    /// The shader's `Brick`, in rows of four floats.
    uniform: Subbuffer<[[f32; 4]]>,
    set: Arc<DescriptorSet>,
}

impl GpuBrick {
    /// The textures from front to back: in a grid, by their city-block distance from the eye's cell.
    pub(super) fn in_order(&self, eye: Vector) -> Vec<Arc<DescriptorSet>> {
        let cell = [0, 1, 2].map(|a| self.planes[a].partition_point(|at| f64::from(*at) <= eye[a]));
        let mut pieces: Vec<_> = self.pieces.iter().collect();
        pieces.sort_by_key(|(place, _)| (0..3).map(|a| place[a].abs_diff(cell[a])).sum::<usize>());
        pieces.into_iter().map(|(_, piece)| piece.set.clone()).collect()
    }
}

/// How many textures `brick` needs along each axis.
fn piece_counts(brick: &Brick, volume: [u32; 3], texel: Texel, longest_side: u32) -> [u32; 3] {
    let (size, with_ghosts) = (brick.size(), brick.with_ghosts(volume).size());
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

impl Gpu {
    fn does_not_fit(&self, bytes: u64) -> anyhow::Error {
        anyhow::Error::new(DoesNotFit {
            mib: bytes.div_ceil(1 << 20),
            device: self.info.name.clone(),
            memory_mib: self.info.memory_bytes >> 20,
        })
    }

    /// Fails with [`DoesNotFit`] unless `brick` leaves a tenth of the memory to everything else.
    pub fn check_room(&self, volume: [u32; 3], texel: Texel, brick: &Brick) -> Result<()> {
        let bytes = brick.with_ghosts(volume).voxels() * texel.bytes() as u64;
        match bytes <= self.info.memory_bytes / 10 * 9 {
            true => Ok(()),
            false => Err(self.does_not_fit(bytes)),
        }
    }

    /// Uploads `brick`, a slab at a time.
    pub fn load(&self, voxels: &Voxels, brick: Brick, shading: &Shading) -> Result<GpuBrick> {
        self.check_room(voxels.grid().size, voxels.texel(), &brick)?;
        let grid = *voxels.grid();
        let counts = piece_counts(&brick, grid.size, voxels.texel(), self.info.image_side);
        let edge = |axis: usize, index: usize| {
            let share = u64::from(brick.size()[axis]) * index as u64 / u64::from(counts[axis]);
            brick.low[axis] + share as u32
        };
        let table = self.texture(
            ImageType::Dim1d,
            Format::R32G32B32A32_SFLOAT,
            [shading.table.len() as u32, 1, 1],
        )?;
        let table = ImageView::new_default(table)?;
        let [nx, ny, nz] = counts.map(|count| count as usize);
        let mut pieces = Vec::new();
        for place in (0..nx * ny * nz).map(|index| [index % nx, index / nx % ny, index / nx / ny]) {
            let piece = Brick {
                low: [0, 1, 2].map(|axis| edge(axis, place[axis])),
                high: [0, 1, 2].map(|axis| edge(axis, place[axis] + 1)),
            };
            pieces.push((place, self.load_piece(voxels, piece, &table)?));
        }
        let planes =
            [0, 1, 2].map(|a| (1..counts[a] as usize).map(|index| edge(a, index)).collect());
        let loaded = GpuBrick { brick, grid, planes, pieces, table };
        self.shade(&loaded, shading).map(|()| loaded)
    }

    /// Sets how `brick` is coloured, with a table of the length that it was loaded with.
    pub fn shade(&self, brick: &GpuBrick, shading: &Shading) -> Result<()> {
        let row = |xyz: Vector, last: f64| [xyz[0], xyz[1], xyz[2], last].map(|v| v as f32);
        for (_, Piece { voxels, uniform, .. }) in &brick.pieces {
            let held = voxels.with_ghosts(brick.grid.size);
            let rows: [_; UNIFORM_ROWS] = [
                row(voxels.low.map(f64::from), shading.value_map[0]),
                row(voxels.high.map(f64::from), shading.value_map[1]),
                row(held.low.map(f64::from), 0.0),
                row(held.size().map(|side| 1.0 / f64::from(side)), 0.0),
                row(brick.grid.spacing.map(|side| shading.step_length / side), 0.0),
            ];
            uniform.write()?.copy_from_slice(&rows);
        }
        self.stage(bytemuck::cast_slice(&shading.table))?;
        self.copy_staged(brick.table.image(), [0; 3], brick.table.image().extent())
    }

    fn load_piece(&self, voxels: &Voxels, piece: Brick, table: &Arc<ImageView>) -> Result<Piece> {
        let (grid, device) = (voxels.grid(), self.queue.device());
        let held = piece.with_ghosts(grid.size);
        let format = match voxels.texel() {
            Texel::U8 => Format::R8_UNORM,
            Texel::U16 => Format::R16_UNORM,
            Texel::F32 => Format::R32_SFLOAT,
        };
        let features = device.physical_device().format_properties(format)?.optimal_tiling_features;
        ensure!(
            features.contains(FormatFeatures::SAMPLED_IMAGE_FILTER_LINEAR),
            "{} cannot interpolate {format:?} voxels; convert the volume to uint8",
            self.info.name
        );
        let texture = self.texture(ImageType::Dim3d, format, held.size())?;
        let upload = || self.upload(voxels, held, &texture);
        match self.info.software {
            #[cfg(target_os = "linux")]
            true => super::pages::ahead_of(&texture, upload)?,
            _ => upload()?,
        }

        let place = MemoryTypeFilter::PREFER_DEVICE | MemoryTypeFilter::HOST_SEQUENTIAL_WRITE;
        let uniform =
            buffer(&self.memory, BufferUsage::UNIFORM_BUFFER, place, UNIFORM_ROWS as DeviceSize)?;
        let linear = SamplerCreateInfo {
            mag_filter: Filter::Linear,
            min_filter: Filter::Linear,
            ..SamplerCreateInfo::default()
        };
        let writes = [
            WriteDescriptorSet::buffer(1, self.counters.clone()),
            WriteDescriptorSet::buffer(2, uniform.clone()),
            WriteDescriptorSet::image_view(3, ImageView::new_default(texture)?),
            WriteDescriptorSet::sampler(4, Sampler::new(device.clone(), linear)?),
            WriteDescriptorSet::image_view(5, table.clone()),
        ];
        Ok(Piece { voxels: piece, uniform, set: self.bind(&self.cast, writes)? })
    }

    fn texture(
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
                Err(self.does_not_fit(Brick::whole(extent).voxels() * format.block_size()))
            }
            made => Ok(made?),
        }
    }

    /// Reads each slab into one half of the staging buffer while the device copies the other.
    fn upload(&self, voxels: &Voxels, held: Brick, texture: &Arc<Image>) -> Result<()> {
        let mut running: Option<Fence> = None;
        for (slab, half) in voxels.slabs(held).zip([0, STRIP_BYTES / 2].into_iter().cycle()) {
            let bytes = slab.voxels() * voxels.texel().bytes() as u64;
            let staged = self.staging.clone().slice(half..half + bytes);
            voxels.read(&slab, &mut staged.write()?)?;
            running.take().map(|copy| copy.wait(None)).transpose()?;
            let offset = [0, 1, 2].map(|axis| slab.low[axis] - held.low[axis]);
            running = Some(self.start_copy(staged, texture, offset, slab.size())?);
        }
        Ok(running.map_or(Ok(()), |copy| copy.wait(None))?)
    }

    fn copy_staged(&self, texture: &Arc<Image>, offset: [u32; 3], extent: [u32; 3]) -> Result<()> {
        Ok(self.start_copy(self.staging.clone(), texture, offset, extent)?.wait(None)?)
    }

    fn start_copy(
        &self,
        staged: vulkano::buffer::Subbuffer<[u8]>,
        texture: &Arc<Image>,
        offset: [u32; 3],
        extent: [u32; 3],
    ) -> Result<Fence> {
        let mut copy = CopyBufferToImageInfo::buffer_image(staged, texture.clone());
        copy.regions[0].image_offset = offset;
        copy.regions[0].image_extent = extent;
        self.start(|commands| Ok(commands.copy_buffer_to_image(copy).map(drop)?))
    }
}
