//! A brick's voxels on a device.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::{Result, ensure};
use framecast::PixelFormat;
use framecast_core::orbit::Vector;
use framecast_core::partition::Brick;
use vulkano::DeviceSize;
use vulkano::buffer::{BufferUsage, Subbuffer};
use vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use vulkano::format::{Format, FormatFeatures};
use vulkano::image::{Image, ImageType, view::ImageView};
use vulkano::memory::allocator::MemoryTypeFilter;

use super::textures::piece_counts;
use super::{Gpu, Shader, Shading, Strip, buffer};
use crate::skip::{Occupancy, Ranges};
use crate::transfer::MOST_STRETCHES;
use crate::volume::{Grid, Texel, Voxels};

/// Eight rows, and then a scale and an offset for each stretch of the table.
const UNIFORM_ROWS: usize = 8 + 2 * MOST_STRETCHES / 4;
/// What the shader takes for an empty voxel's texel where there is none. No texel is this low.
const NO_TEXEL: f64 = -1e38;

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
    /// The variant of the raycaster that its shading needs.
    pub(super) shader: Cell<Shader>,
    /// The distance between samples in world space.
    step_length: Cell<f64>,
}

/// One texture of a brick.
struct Piece {
    voxels: Brick,
    /// The shader's `Brick`, in rows of four floats.
    uniform: Subbuffer<[[f32; 4]]>,
    /// Its cells' values, unless nothing is skipped.
    ranges: Option<Ranges>,
    /// The shader's `distances`.
    distances: Arc<Image>,
    /// A box of its voxels, outside which the transfer function shows nothing. It may be empty.
    visible: Cell<Brick>,
    /// For drawing into each of the device's two strips.
    sets: [Arc<DescriptorSet>; 2],
}

impl GpuBrick {
    /// The most samples that a ray takes in it: those along its longest diagonal.
    pub fn ray_samples(&self) -> u64 {
        let [x, y, z] = Grid { size: self.brick.size(), ..self.grid }.extent();
        (x.hypot(y).hypot(z) / self.step_length.get()).ceil() as u64
    }

    /// Boxes of its voxels, outside which the transfer function shows nothing.
    pub fn visible(&self) -> impl Iterator<Item = Brick> {
        self.pieces.iter().map(|(_, piece)| piece.visible.get()).filter(|own| own.voxels() > 0)
    }

    /// The textures from front to back: in a grid, by their city-block distance from the eye's cell.
    pub(super) fn in_order(&self, eye: Vector, strip: &Strip) -> Vec<Arc<DescriptorSet>> {
        let cell = [0, 1, 2].map(|a| self.planes[a].partition_point(|at| f64::from(*at) <= eye[a]));
        let mut pieces: Vec<_> = self.pieces.iter().collect();
        pieces.sort_by_key(|(place, _)| (0..3).map(|a| place[a].abs_diff(cell[a])).sum::<usize>());
        pieces.into_iter().map(|(_, piece)| piece.sets[strip.index % 2].clone()).collect()
    }
}

impl Gpu {
    /// Uploads `brick`, a slab at a time.
    pub fn load(&self, voxels: &Voxels, brick: Brick, shading: &Shading) -> Result<GpuBrick> {
        self.check_room(voxels.grid().size, voxels.held_texel(), &brick)?;
        let grid = *voxels.grid();
        let counts = piece_counts(&brick, grid.size, voxels.held_texel(), self.info.image_side);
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
            let held = piece.with_ghosts(grid.size).size();
            let ranges = shading.skips.then(|| Ranges::new(held, Brick::whole(counts).voxels()));
            pieces.push((place, self.load_piece(voxels, piece, &table, ranges)?));
        }
        let planes =
            [0, 1, 2].map(|a| (1..counts[a] as usize).map(|index| edge(a, index)).collect());
        let shader = Cell::new(Shader::Cast(shading.entry_point()));
        let step_length = Cell::new(shading.step_length);
        let loaded = GpuBrick { brick, grid, planes, pieces, table, shader, step_length };
        self.shade(&loaded, shading).map(|()| loaded)
    }

    /// Sets how `brick` is coloured, with a table of the length that it was loaded with.
    pub fn shade(&self, brick: &GpuBrick, shading: &Shading) -> Result<()> {
        let row = |xyz: Vector, last: f64| [xyz[0], xyz[1], xyz[2], last].map(|v| v as f32);
        let steps = brick.grid.voxels_per_step(shading.step_length);
        let shows = shading.visibility();
        for (_, piece) in &brick.pieces {
            let held = piece.voxels.with_ghosts(brick.grid.size);
            let cells = piece.ranges.as_ref();
            let cells = cells.map_or_else(Occupancy::full, |ranges| Occupancy::new(ranges, &shows));
            self.fill(&piece.distances, bytemuck::cast_slice(&cells.distances))?;
            let in_volume = |voxel: [u32; 3]| [0, 1, 2].map(|axis| held.low[axis] + voxel[axis]);
            let visible =
                Brick { low: in_volume(cells.visible.low), high: in_volume(cells.visible.high) };
            let visible = visible.shared_with(&piece.voxels);
            piece.visible.set(visible);
            let rows = [
                row(visible.low.map(f64::from), shading.value_maps[0][0]),
                row(visible.high.map(f64::from), shading.value_maps[0][1]),
                row(held.low.map(f64::from), shading.empty_sample.unwrap_or(NO_TEXEL)),
                row(
                    held.size().map(|side| 1.0 / f64::from(side)),
                    shading.entries_per_stretch as f64,
                ),
                row(cells.counts.map(|count| f64::from(count - 1)), 1.0 / f64::from(cells.side)),
                row(steps[0], 0.0),
                row(steps[1], 0.0),
                row(steps[2], 0.0),
            ];
            piece.uniform.write()?.copy_from_slice(&[&rows[..], &shading.stretch_rows()].concat());
        }
        brick.step_length.set(shading.step_length);
        brick.shader.set(Shader::Cast(shading.entry_point()));
        self.fill(brick.table.image(), bytemuck::cast_slice(&shading.table))
    }

    fn load_piece(
        &self,
        voxels: &Voxels,
        piece: Brick,
        table: &Arc<ImageView>,
        mut ranges: Option<Ranges>,
    ) -> Result<Piece> {
        let grid = voxels.grid();
        let device = self.queue.device();
        let held = piece.with_ghosts(grid.size);
        let format = match voxels.held_texel() {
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
        self.upload(voxels, held, &texture, ranges.as_mut())?;
        let cells = ranges.as_ref().map_or([1; 3], |ranges| ranges.counts);
        let distances = self.texture(ImageType::Dim3d, Format::R8_SINT, cells)?;

        let place = MemoryTypeFilter::PREFER_DEVICE | MemoryTypeFilter::HOST_SEQUENTIAL_WRITE;
        let uniform =
            buffer(&self.memory, BufferUsage::UNIFORM_BUFFER, place, UNIFORM_ROWS as DeviceSize)?;
        let writes = [
            WriteDescriptorSet::buffer(1, self.counters.clone()),
            WriteDescriptorSet::buffer(2, uniform.clone()),
            WriteDescriptorSet::image_view(3, ImageView::new_default(texture)?),
            WriteDescriptorSet::sampler(4, self.linear.clone()),
            WriteDescriptorSet::image_view(5, table.clone()),
            WriteDescriptorSet::image_view(6, ImageView::new_default(distances.clone())?),
            WriteDescriptorSet::sampler(7, self.unfiltered.clone()),
        ];
        // Every variant of the raycaster has the same bindings.
        let pipeline = self.pipeline(Shader::Cast("main"), PixelFormat::default())?;
        let [even, odd] = self.strips.clone().map(|strip| {
            self.bind(
                &pipeline,
                writes.iter().cloned().chain([WriteDescriptorSet::buffer(0, strip)]),
            )
        });
        let visible = Cell::new(piece);
        Ok(Piece { voxels: piece, uniform, ranges, distances, visible, sets: [even?, odd?] })
    }
}
