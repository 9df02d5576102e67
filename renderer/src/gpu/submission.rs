//! Commands on their way through a device, which may be lost meanwhile.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use vulkano::command_buffer::{
    AutoCommandBufferBuilder, CommandBuffer, CommandBufferBeginInfo, CommandBufferLevel,
    CommandBufferUsage, PrimaryAutoCommandBuffer, RecordingCommandBuffer,
};
use vulkano::sync::fence::Fence;
use vulkano::sync::{AccessFlags, DependencyInfo, MemoryBarrier, PipelineStages};
use vulkano::{Validated, VulkanError, VulkanObject};

use super::{Commands, Gpu};

/// Commands that are running. vulkano's futures would do, but they panic on a lost device.
#[must_use]
pub(super) struct Submission<'g> {
    gpu: &'g Gpu,
    /// None once it has been waited for.
    fence: Option<Arc<Fence>>,
    /// Keeps alive all that the commands use.
    _commands: Arc<PrimaryAutoCommandBuffer>,
}

impl Submission<'_> {
    pub fn wait(mut self) -> Result<()> {
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        let Some(fence) = self.fence.take() else { return Ok(()) };
        fence.wait(None).map_err(|error| self.gpu.failure(error))
    }
}

impl Drop for Submission<'_> {
    fn drop(&mut self) {
        // Only an earlier failure leaves a submission unfinished, and that one is reported.
        let _ = self.finish();
    }
}

/// Commands that let the CPU see what the device wrote before them, which a fence alone does not.
#[expect(unsafe_code)]
pub(super) fn barrier_to_host(
    allocator: &Arc<StandardCommandBufferAllocator>,
    queue_family: u32,
) -> Result<CommandBuffer> {
    let reusable =
        CommandBufferBeginInfo { usage: CommandBufferUsage::SimultaneousUse, ..Default::default() };
    let level = CommandBufferLevel::Primary;
    let mut commands =
        RecordingCommandBuffer::new(allocator.clone(), queue_family, level, reusable)?;
    let mut barriers = DependencyInfo::default();
    barriers.memory_barriers.push(MemoryBarrier {
        src_stages: PipelineStages::COMPUTE_SHADER | PipelineStages::ALL_TRANSFER,
        src_access: AccessFlags::SHADER_WRITE | AccessFlags::TRANSFER_WRITE,
        dst_stages: PipelineStages::HOST,
        dst_access: AccessFlags::HOST_READ,
        ..MemoryBarrier::default()
    });
    // SAFETY: the barrier names no resource.
    unsafe { commands.pipeline_barrier(&barriers) }?;
    // SAFETY: nothing else was recorded.
    Ok(unsafe { commands.end() }?)
}

impl Gpu {
    /// Starts the commands that `record` gives. Wait for them before starting more, and before
    /// touching memory that they use.
    #[expect(unsafe_code)]
    pub(super) fn start(
        &self,
        record: impl FnOnce(&mut Commands) -> Result<()>,
    ) -> Result<Submission<'_>> {
        let family = self.queue.queue_family_index();
        let usage = CommandBufferUsage::OneTimeSubmit;
        let mut builder = AutoCommandBufferBuilder::primary(self.commands.clone(), family, usage)
            .map_err(|error| self.failure(error))?;
        record(&mut builder)?;
        let commands = builder.build().map_err(|error| self.failure(error))?;
        let fence = Fence::from_pool(self.queue.device().clone());
        let fence = Arc::new(fence.map_err(|error| self.failure(error))?);
        // vulkano submits only command buffers whose barriers it has chosen itself.
        let handles = [commands.handle(), self.barrier_to_host.handle()];
        let batch = ash::vk::SubmitInfo::default().command_buffers(&handles);
        let submit = self.queue.device().fns().v1_0.queue_submit;
        // SAFETY: the queue is locked. The commands and the fence are fresh, and the `Submission`
        // keeps both until the device is done. Callers wait for it before they use the same memory again.
        let result =
            self.queue.with(|_| unsafe { submit(self.queue.handle(), 1, &batch, fence.handle()) });
        result.result().map_err(|error| self.failure(VulkanError::from(error)))?;
        Ok(Submission { gpu: self, fence: Some(fence), _commands: commands })
    }

    /// What a driver's error means to the user.
    pub(super) fn failure(&self, error: impl Into<Validated<VulkanError>>) -> anyhow::Error {
        let device = format!("device {} ({})", self.info.index, self.info.name);
        match error.into() {
            Validated::Error(VulkanError::DeviceLost) => anyhow!(
                "{device} was lost: its driver reset it, or it failed; see the kernel's log \
                 (dmesg), and run again or choose another with --device"
            ),
            Validated::Error(VulkanError::OutOfDeviceMemory | VulkanError::OutOfHostMemory) => {
                anyhow!(
                    "{device} ran out of memory; end what else uses it, or use more ranks or GPUs"
                )
            }
            Validated::Error(error) => anyhow!("{device} failed: {error}"),
            Validated::ValidationError(error) => error.into(),
        }
    }
}
