//! Pipelines from the shaders that `build.rs` compiled.

use std::sync::Arc;

use anyhow::{Context, Result};
use framecast::PixelFormat;
use vulkano::device::Device;
use vulkano::pipeline::compute::ComputePipelineCreateInfo;
use vulkano::pipeline::layout::PipelineDescriptorSetLayoutCreateInfo;
use vulkano::pipeline::{ComputePipeline, PipelineLayout, PipelineShaderStageCreateInfo};
use vulkano::shader::{ShaderModule, ShaderModuleCreateInfo, spirv::bytes_to_words};

use super::Gpu;

/// A file in `shaders/`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shader {
    /// With its entry point.
    Cast(&'static str),
    Merge,
    Deliver,
}

macro_rules! compiled {
    ($name:literal, $format:expr) => {
        match $format {
            PixelFormat::Rgba8 => &compiled!($name, "-rgba8", ".spv")[..],
            PixelFormat::Rgba16f => &compiled!($name, "-rgba16f", ".spv")[..],
            _ => &compiled!($name, "-rgba32f", ".spv")[..],
        }
    };
    ($($part:literal),+) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $($part),+))
    };
}

/// The pipeline of one entry point. It has the layout of `main`, so all take the same descriptors.
#[expect(unsafe_code)]
fn create(
    device: &Arc<Device>,
    shader: Shader,
    format: PixelFormat,
) -> Result<Arc<ComputePipeline>> {
    let (spirv, entry_point) = match shader {
        Shader::Cast(entry_point) => (compiled!("cast", format), entry_point),
        Shader::Merge => (compiled!("merge", format), "main"),
        Shader::Deliver => (compiled!("deliver", format), "main"),
    };
    let words = bytes_to_words(spirv)?;
    // SAFETY: naga validated this module and wrote its SPIR-V at build time.
    let module = unsafe { ShaderModule::new(device.clone(), ShaderModuleCreateInfo::new(&words)) }?;
    let stage = |name: &str| {
        let found = module.entry_point(name).with_context(|| format!("a shader has no {name}"));
        found.map(PipelineShaderStageCreateInfo::new)
    };
    let layout = PipelineDescriptorSetLayoutCreateInfo::from_stages([&stage("main")?])
        .into_pipeline_layout_create_info(device.clone())?;
    let layout = PipelineLayout::new(device.clone(), layout)?;
    let info = ComputePipelineCreateInfo::stage_layout(stage(entry_point)?, layout);
    Ok(ComputePipeline::new(device.clone(), None, info)?)
}

impl Gpu {
    /// The pipeline of `shader` for pixels of this `format`, compiled when it is first asked for.
    pub(super) fn pipeline(
        &self,
        shader: Shader,
        format: PixelFormat,
    ) -> Result<Arc<ComputePipeline>> {
        let mut known = self.pipelines.borrow_mut();
        if let Some(pipeline) = known.get(&(shader, format)) {
            return Ok(pipeline.clone());
        }
        let pipeline = create(self.queue.device(), shader, format)?;
        known.insert((shader, format), pipeline.clone());
        Ok(pipeline)
    }
}
