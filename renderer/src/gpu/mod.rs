//! The Vulkan edge: one logical device that casts rays into a rectangle of pixels.

mod brick;
mod cutoff;
pub mod devices;
mod grant;
mod host;
#[cfg(target_os = "linux")]
mod pages;
mod passes;
mod pipelines;
mod queries;
mod room;
mod shading;
mod strips;
mod submission;
mod textures;
mod upload;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use framecast::PixelFormat;
use vulkano::Validated;
use vulkano::buffer::{
    AllocateBufferError, Buffer, BufferContents, BufferCreateInfo, BufferUsage, Subbuffer,
};
use vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use vulkano::command_buffer::{AutoCommandBufferBuilder, CommandBuffer, PrimaryAutoCommandBuffer};
use vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use vulkano::device::{Device, DeviceCreateInfo, DeviceFeatures, Queue, QueueCreateInfo};
use vulkano::image::sampler::{Filter, Sampler};
use vulkano::memory::allocator::{
    AllocationCreateInfo, MemoryAllocatePreference, MemoryTypeFilter, StandardMemoryAllocator,
};
use vulkano::pipeline::{ComputePipeline, Pipeline};

pub use brick::GpuBrick;
pub use cutoff::{Cutoff, OutOfTime};
pub use grant::Grant;
pub use host::{Destination, HostMemory};
pub use passes::{Pass, Pending};
pub use queries::GpuMetrics;
pub use room::DoesNotFit;
pub use shading::Shading;
pub use strips::{Strip, strips};

use devices::{Candidate, DeviceInfo};
use pipelines::Shader;

/// The most bytes of pixels that are drawn at a time. A larger image is drawn in strips, which
/// keeps buffers within every device's limits.
const STRIP_BYTES: u64 = 16 << 20;

type Commands = AutoCommandBufferBuilder<PrimaryAutoCommandBuffer>;

/// A logical device with its pipelines and buffers.
pub struct Gpu {
    /// The device. Its memory and image limits may be lowered, and bricks then keep to those.
    pub info: DeviceInfo,
    /// When it gives up.
    pub cutoff: Cutoff,
    queue: Arc<Queue>,
    memory: Arc<StandardMemoryAllocator>,
    commands: Arc<StandardCommandBufferAllocator>,
    sets: Arc<StandardDescriptorSetAllocator>,
    pipelines: RefCell<HashMap<(Shader, PixelFormat), Arc<ComputePipeline>>>,
    /// Of all bricks' voxels, and of their transfer tables.
    linear: Arc<Sampler>,
    unfiltered: Arc<Sampler>,
    /// Ends every submission.
    barrier_to_host: CommandBuffer,
    /// Strips take these in turn. The other has the strip before, and later another GPU's.
    strips: [Subbuffer<[u8]>; 2],
    /// A strip or a slab of voxels on its way from or to the CPU.
    staging: Subbuffer<[u8]>,
    counters: Subbuffer<[u32]>,
    queries: queries::Queries,
}

fn allocation(place: MemoryTypeFilter) -> AllocationCreateInfo {
    AllocationCreateInfo {
        memory_type_filter: place,
        // There are few, and a brick's memory must be free again as soon as it is dropped.
        allocate_preference: MemoryAllocatePreference::AlwaysAllocate,
        ..AllocationCreateInfo::default()
    }
}

/// Required and not just preferred, or a full GPU would fall back to the CPU's memory in silence.
const ON_DEVICE: MemoryTypeFilter = MemoryTypeFilter {
    required_flags: vulkano::memory::MemoryPropertyFlags::DEVICE_LOCAL,
    ..MemoryTypeFilter::PREFER_DEVICE
};
const ON_HOST: MemoryTypeFilter =
    MemoryTypeFilter::PREFER_HOST.union(MemoryTypeFilter::HOST_RANDOM_ACCESS);

fn buffer<T: BufferContents>(
    memory: &Arc<StandardMemoryAllocator>,
    usage: BufferUsage,
    place: MemoryTypeFilter,
    length: u64,
) -> Result<Subbuffer<[T]>> {
    let info = BufferCreateInfo {
        usage: usage | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST,
        ..BufferCreateInfo::default()
    };
    match Buffer::new_slice(memory.clone(), info, allocation(place), length) {
        Err(Validated::Error(AllocateBufferError::AllocateMemory(_))) => {
            bail!("the device is out of memory for a buffer; end what else uses it")
        }
        made => Ok(made?),
    }
}

impl Gpu {
    /// Opens the device. With `metrics`, its rays and samples are counted, which costs time.
    pub fn open(candidate: &Candidate, metrics: bool) -> Result<Self> {
        let name = &candidate.info.name;
        Self::create(candidate, metrics)
            .with_context(|| format!("{name} could not be opened; choose another with --device"))
    }

    fn create(candidate: &Candidate, metrics: bool) -> Result<Self> {
        let physical = &candidate.physical;
        let mut info = DeviceCreateInfo {
            queue_create_infos: vec![QueueCreateInfo {
                queue_family_index: candidate.queue_family,
                ..QueueCreateInfo::default()
            }],
            enabled_features: DeviceFeatures {
                pipeline_statistics_query: metrics
                    && physical.supported_features().pipeline_statistics_query,
                ..DeviceFeatures::empty()
            },
            ..DeviceCreateInfo::default()
        };
        info.enabled_extensions.khr_storage_buffer_storage_class = true;
        info.enabled_extensions.ext_external_memory_host =
            physical.supported_extensions().ext_external_memory_host;
        let (device, mut queues) = Device::new(physical.clone(), info)?;
        let memory = Arc::new(StandardMemoryAllocator::new_default(device.clone()));
        let storage = BufferUsage::STORAGE_BUFFER;
        let timestamps = candidate.info.timestamps;
        let commands =
            Arc::new(StandardCommandBufferAllocator::new(device.clone(), Default::default()));
        let strip = || buffer(&memory, storage, ON_DEVICE, STRIP_BYTES);
        Ok(Self {
            info: candidate.info.clone(),
            cutoff: Cutoff::default(),
            queue: queues.next().context("it has no queue")?,
            barrier_to_host: submission::barrier_to_host(&commands, candidate.queue_family)?,
            commands,
            sets: Arc::new(StandardDescriptorSetAllocator::new(device.clone(), Default::default())),
            pipelines: RefCell::default(),
            linear: textures::sampler(&device, Filter::Linear)?,
            unfiltered: textures::sampler(&device, Filter::Nearest)?,
            strips: [strip()?, strip()?],
            staging: buffer(&memory, BufferUsage::empty(), ON_HOST, STRIP_BYTES)?,
            counters: buffer(&memory, storage, ON_DEVICE, queries::COUNTER_WORDS)?,
            queries: queries::Queries::new(&device, &memory, timestamps, metrics)?,
            memory,
        })
    }

    fn bind(
        &self,
        pipeline: &ComputePipeline,
        writes: impl IntoIterator<Item = WriteDescriptorSet>,
    ) -> Result<Arc<DescriptorSet>> {
        let layout = pipeline.layout().set_layouts()[0].clone();
        Ok(DescriptorSet::new(self.sets.clone(), layout, writes, [])?)
    }

    /// Lends the first `length` bytes that [`Pass::Download`] brought.
    pub fn with_downloaded<R>(&self, length: usize, read: impl FnOnce(&[u8]) -> R) -> Result<R> {
        Ok(read(&self.staging.clone().slice(..length as u64).read()?))
    }

    /// Sets the pixels that [`Pass::Merge`] will take.
    pub fn stage(&self, bytes: &[u8]) -> Result<()> {
        self.staging.clone().slice(..bytes.len() as u64).write()?.copy_from_slice(bytes);
        Ok(())
    }
}
