//! What a device can tell about its own work.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use vulkano::buffer::{BufferUsage, Subbuffer};
use vulkano::command_buffer::CopyBufferInfo;
use vulkano::device::{Device, DeviceOwned};
use vulkano::memory::allocator::StandardMemoryAllocator;
use vulkano::query::{
    QueryControlFlags, QueryPipelineStatisticFlags, QueryPool, QueryPoolCreateInfo,
    QueryResultFlags, QueryType,
};
use vulkano::sync::PipelineStage;

use super::{Commands, Gpu, ON_HOST, buffer};

/// The shader's three counters have a low and a high word each.
pub(super) const COUNTER_WORDS: u64 = 6;

/// The start of a submission, and the end of each of its passes.
const TIMESTAMPS: u32 = 4;

/// One GPU's work in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GpuMetrics {
    /// By the device's clock, if it has one, in the order of [`Pass::NAMES`](super::Pass::NAMES).
    pub pass_ms: Option<[f64; 3]>,
    /// Rays that took a sample, counted in each texture that they cross.
    pub rays: u64,
    /// Samples taken.
    pub samples: u64,
    /// Rays that became opaque before their end.
    pub early_stops: u64,
    /// Shader invocations by the device's own counter, if it has one.
    pub invocations: Option<u64>,
}

impl GpuMetrics {
    /// The time of the passes that bring pixels to the CPU's memory, or 0 if it is not known.
    pub fn download_ms(&self) -> f64 {
        self.pass_ms.map_or(0.0, |[_cast, _merge, download]| download)
    }
}

pub(super) struct Queries {
    timestamps: Option<Arc<QueryPool>>,
    statistics: Option<Arc<QueryPool>>,
    /// A copy of the shader's counters that the CPU can read, if they count.
    counted: Option<Subbuffer<[u32]>>,
}

#[expect(unsafe_code)]
impl Queries {
    pub fn new(
        device: &Arc<Device>,
        memory: &Arc<StandardMemoryAllocator>,
        has_timestamps: bool,
        counts: bool,
    ) -> Result<Self> {
        let timestamps = has_timestamps.then(|| QueryPoolCreateInfo {
            query_count: TIMESTAMPS,
            ..QueryPoolCreateInfo::query_type(QueryType::Timestamp)
        });
        let has_statistics = device.enabled_features().pipeline_statistics_query;
        let statistics = has_statistics.then(|| QueryPoolCreateInfo {
            query_count: 1,
            pipeline_statistics: QueryPipelineStatisticFlags::COMPUTE_SHADER_INVOCATIONS,
            ..QueryPoolCreateInfo::query_type(QueryType::PipelineStatistics)
        });
        let pool = |info: QueryPoolCreateInfo| QueryPool::new(device.clone(), info);
        Ok(Self {
            timestamps: timestamps.map(pool).transpose()?,
            statistics: statistics.map(pool).transpose()?,
            counted: counts
                .then(|| buffer(memory, BufferUsage::empty(), ON_HOST, COUNTER_WORDS))
                .transpose()?,
        })
    }

    /// Whether the shader is to count its rays and samples.
    pub fn counts(&self) -> bool {
        self.counted.is_some()
    }

    pub fn begin(&self, commands: &mut Commands, counters: &Subbuffer<[u32]>) -> Result<()> {
        if self.counts() {
            commands.fill_buffer(counters.clone(), 0)?;
        }
        for pool in self.timestamps.iter().chain(&self.statistics) {
            // SAFETY: a GPU has one submission at a time, so no other uses the pool.
            unsafe { commands.reset_query_pool(pool.clone(), 0..pool.query_count()) }?;
        }
        if let Some(pool) = &self.statistics {
            // SAFETY: the query was just reset.
            unsafe { commands.begin_query(pool.clone(), 0, QueryControlFlags::empty()) }?;
        }
        self.stamp(commands, 0)
    }

    fn stamp(&self, commands: &mut Commands, index: u32) -> Result<()> {
        if let Some(pool) = &self.timestamps {
            // SAFETY: `begin` reset the pool, and each index is written once after that.
            unsafe { commands.write_timestamp(pool.clone(), index, PipelineStage::BottomOfPipe) }?;
        }
        Ok(())
    }

    pub fn end_pass(&self, commands: &mut Commands, pass: u32) -> Result<()> {
        self.stamp(commands, pass + 1)
    }

    pub fn end(&self, commands: &mut Commands, counters: &Subbuffer<[u32]>) -> Result<()> {
        if let Some(pool) = &self.statistics {
            commands.end_query(pool.clone(), 0)?;
        }
        if let Some(counted) = &self.counted {
            commands.copy_buffer(CopyBufferInfo::buffers(counters.clone(), counted.clone()))?;
        }
        Ok(())
    }

    /// Adds a finished submission, whose passes were of these kinds, to `metrics`.
    pub fn collect(&self, gpu: &Gpu, passes: &[usize], metrics: &mut GpuMetrics) -> Result<()> {
        let read = |pool: &QueryPool, count: usize| {
            let mut values = vec![0_u64; count];
            let read = pool.get_results(0..count as u32, &mut values, QueryResultFlags::WAIT);
            read.map(|_| values).map_err(|error| gpu.failure(error))
        };
        if let Some(pool) = &self.timestamps {
            let tick_ns = f64::from(pool.device().physical_device().properties().timestamp_period);
            for (pass, ticks) in passes.iter().zip(read(pool, passes.len() + 1)?.windows(2)) {
                let ms = ticks[1].saturating_sub(ticks[0]) as f64 * tick_ns / 1e6;
                metrics.pass_ms.get_or_insert_default()[*pass] += ms;
            }
        }
        if let Some(pool) = &self.statistics {
            *metrics.invocations.get_or_insert(0) += read(pool, 1)?[0];
        }
        let Some(counted) = &self.counted else { return Ok(()) };
        let words = counted.read()?;
        let totals = [&mut metrics.rays, &mut metrics.samples, &mut metrics.early_stops];
        for (total, pair) in totals.into_iter().zip(words.chunks(2)) {
            *total += u64::from(pair[0]) | u64::from(pair[1]) << 32;
        }
        Ok(())
    }
}
