//! The work of one submission.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use framecast::{Image, PixelFormat};
use framecast_core::orbit::{Camera, Footprint, Vector};
use vulkano::buffer::Subbuffer;
use vulkano::command_buffer::CopyBufferInfo;
use vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use vulkano::pipeline::{ComputePipeline, Pipeline, PipelineBindPoint};

use super::host::TILE_PIXELS;
use super::strips::{BINDING_ALIGNMENT, GROUP_SIDE, strips};
use super::submission::Submission;
use super::{Commands, Destination, Gpu, GpuBrick, GpuMetrics, STRIP_BYTES, Shader, Strip};

/// One thing that a GPU does.
#[derive(Clone, Copy)]
pub enum Pass<'a> {
    /// Draws a brick into a strip, as this camera sees it.
    Cast(&'a Strip, &'a GpuBrick, &'a Camera),
    /// Blends the staged pixels behind a strip.
    Merge(&'a Strip),
    /// Copies a strip into the staging buffer.
    Download(&'a Strip),
    /// Writes a strip into a picture in the CPU's memory.
    Deliver(&'a Strip, &'a Destination),
    /// Empties rectangles of such a picture.
    Clear(&'a [Footprint], &'a Destination),
}

impl Pass<'_> {
    /// The passes' names, in the order of [`GpuMetrics::pass_ms`].
    pub const NAMES: [&'static str; 3] = ["cast", "merge", "download"];

    fn index(&self) -> usize {
        match self {
            Self::Cast(..) => 0,
            Self::Merge(_) => 1,
            Self::Download(_) | Self::Deliver(..) | Self::Clear(..) => 2,
        }
    }
}

/// The shader's `View`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    eye: [f32; 3],
    resume: u32,
    first_ray: [f32; 3],
    count: u32,
    across: [f32; 3],
    least_run: f32,
    down: [f32; 3],
    row_stride: u32,
    corner: [u32; 2],
    size: [u32; 2],
}

/// The shader's `Delivery`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Delivery {
    corner: [u32; 2],
    size: [u32; 2],
    width: u32,
    first_row: u32,
    is_drawn: u32,
}

/// Passes that are running.
#[must_use]
pub struct Pending<'g> {
    gpu: &'g Gpu,
    submission: Submission<'g>,
    passes: Vec<usize>,
}

impl Pending<'_> {
    /// Waits for them, and adds what they measured, if anything, to `metrics`.
    pub fn wait(self, metrics: &mut GpuMetrics) -> Result<()> {
        self.submission.wait()?;
        self.gpu.queries.collect(self.gpu, &self.passes, metrics)
    }
}

fn size(area: &Footprint) -> [u32; 2] {
    [area.x.len() as u32, area.y.len() as u32]
}

/// Records passes on a picture of one size and format.
struct Recorder<'r> {
    gpu: &'r Gpu,
    commands: &'r mut Commands,
    image: Image,
    format: PixelFormat,
}

impl Recorder<'_> {
    #[expect(unsafe_code)]
    fn dispatch(
        &mut self,
        pipeline: &Arc<ComputePipeline>,
        set: Arc<DescriptorSet>,
        constants: impl Pod + Send + Sync,
        [across, down]: [u32; 2],
    ) -> Result<()> {
        let layout = pipeline.layout();
        self.commands
            .bind_pipeline_compute(pipeline.clone())?
            .bind_descriptor_sets(PipelineBindPoint::Compute, layout.clone(), 0, set)?
            .push_constants(layout.clone(), 0, constants)?;
        // SAFETY: the shaders touch only the pixels of their rectangle, which `bytes` has checked
        // to fit a strip and `deliver` to fit the picture, and clamp their texture coordinates.
        unsafe { self.commands.dispatch([across, down, 1]) }?;
        Ok(())
    }

    fn bytes(&self, strip: &Strip) -> Result<u64> {
        let [width, height] = size(&strip.area).map(u64::from);
        let bytes = width * height * u64::from(self.format.bytes());
        anyhow::ensure!((1..=STRIP_BYTES).contains(&bytes), "a strip cannot have {bytes} bytes");
        Ok(bytes)
    }

    /// The buffer of the strip with this `index`.
    fn buffer(&self, index: usize) -> Subbuffer<[u8]> {
        self.gpu.strips[index % 2].clone()
    }

    fn record(&mut self, pass: Pass<'_>) -> Result<()> {
        match pass {
            Pass::Cast(strip, brick, camera) => self.cast(strip, brick, camera),
            Pass::Merge(strip) => self.merge(strip),
            Pass::Download(strip) => {
                let drawn = self.buffer(strip.index).slice(..self.bytes(strip)?);
                self.commands
                    .copy_buffer(CopyBufferInfo::buffers(drawn, self.gpu.staging.clone()))?;
                Ok(())
            }
            Pass::Deliver(strip, to) => {
                let drawn = self.buffer(strip.index).slice(..self.bytes(strip)?);
                self.deliver(&strip.area, Some(drawn), to)
            }
            Pass::Clear(areas, to) => {
                let most_rows = Strip::most_rows(self.image, self.format);
                let mut parts = areas.iter().flat_map(|area| strips(area, u32::MAX, most_rows));
                parts.try_for_each(|area| self.deliver(&area, None, to))
            }
        }
    }

    fn cast(&mut self, strip: &Strip, brick: &GpuBrick, camera: &Camera) -> Result<()> {
        self.gpu.cutoff.admit(self.bytes(strip)? / u64::from(self.format.bytes()))?;
        let narrow = |vector: Vector| vector.map(|part| part as f32);
        let pixel = Camera::pixel_size(self.image.size());
        let across = camera.right.map(|v| v * pixel);
        let down = camera.up.map(|v| -v * pixel);
        let [left, top] = self.image.size().map(|side| f64::from(side - 1) / 2.0);
        let eye = brick.grid.voxel_from_world(camera.eye);
        let pipeline = self.gpu.pipeline(brick.shader.get(), self.format)?;
        let groups = size(&strip.area).map(|side| side.div_ceil(GROUP_SIDE));
        let row_stride = self.gpu.info.row_stride(groups[1]);
        for (index, set) in brick.in_order(eye, strip).into_iter().enumerate() {
            let view = View {
                eye: narrow(eye),
                resume: u32::from(index > 0),
                first_ray: narrow(
                    [0, 1, 2].map(|a| camera.forward[a] - left * across[a] - top * down[a]),
                ),
                count: u32::from(self.gpu.queries.counts()),
                across: narrow(across),
                least_run: self.gpu.info.least_run(brick.ray_samples()) as f32,
                down: narrow(down),
                row_stride,
                corner: [strip.area.x.start, strip.area.y.start],
                size: size(&strip.area),
            };
            self.dispatch(&pipeline, set, view, groups)?;
        }
        Ok(())
    }

    fn merge(&mut self, strip: &Strip) -> Result<()> {
        let staged = self.gpu.staging.clone().slice(..self.bytes(strip)?);
        let behind = self.buffer(strip.index + 1);
        self.commands.copy_buffer(CopyBufferInfo::buffers(staged, behind.clone()))?;
        let pipeline = self.gpu.pipeline(Shader::Merge, self.format)?;
        let front = WriteDescriptorSet::buffer(0, self.buffer(strip.index));
        let set = self.gpu.bind(&pipeline, [front, WriteDescriptorSet::buffer(1, behind)])?;
        let size = size(&strip.area);
        self.dispatch(&pipeline, set, size, size.map(|side| side.div_ceil(GROUP_SIDE)))
    }

    /// Writes what was `drawn` into `area` of a picture, or else empties it.
    fn deliver(
        &mut self,
        area: &Footprint,
        drawn: Option<Subbuffer<[u8]>>,
        to: &Destination,
    ) -> Result<()> {
        let width = self.image.width();
        let pixel_bytes = u64::from(self.format.bytes());
        let [start, end] = [area.y.start, area.y.end].map(|y| u64::from(y * width) * pixel_bytes);
        anyhow::ensure!(
            area.x.end <= width && end <= to.picture.len(),
            "{area:?} is outside the picture"
        );
        let skipped = start % BINDING_ALIGNMENT;
        let delivery = Delivery {
            corner: [area.x.start, area.y.start],
            size: size(area),
            width,
            first_row: (skipped / pixel_bytes) as u32,
            is_drawn: u32::from(drawn.is_some()),
        };
        let pipeline = self.gpu.pipeline(Shader::Deliver, self.format)?;
        // The first strip is cast into the other buffer, so it need not wait for a clearing.
        let strip = drawn.unwrap_or_else(|| self.buffer(1));
        let writes = [
            WriteDescriptorSet::buffer(0, strip),
            WriteDescriptorSet::buffer(1, to.picture.clone().slice(start - skipped..end)),
            WriteDescriptorSet::buffer(2, to.filled.clone()),
        ];
        let tiles = area.x.end.div_ceil(TILE_PIXELS) - area.x.start / TILE_PIXELS;
        let set = self.gpu.bind(&pipeline, writes)?;
        self.dispatch(&pipeline, set, delivery, [tiles, delivery.size[1]])
    }
}

impl Gpu {
    /// Starts up to three `passes` on a picture of this size and format.
    pub fn submit(
        &self,
        image: Image,
        format: PixelFormat,
        passes: &[Pass<'_>],
    ) -> Result<Pending<'_>> {
        let submission = self.start(|commands| {
            self.queries.begin(commands, &self.counters)?;
            for (index, pass) in (0..).zip(passes) {
                Recorder { gpu: self, commands, image, format }.record(*pass)?;
                self.queries.end_pass(commands, index)?;
            }
            self.queries.end(commands, &self.counters)
        })?;
        let passes = passes.iter().map(Pass::index).collect();
        Ok(Pending { gpu: self, submission, passes })
    }
}
