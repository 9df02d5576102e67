//! A point's frames, summed up as a row of the table.

use anyhow::Result;
use framecast::internal::features::BIN_NAMES;
use framecast::internal::frames::{longest, mean, percentile};
use framecast::internal::histogram::Histogram;
use framecast::internal::time::rounded;
use serde_json::{Value, json};

use super::file::{Stall, SweepFile};
use super::folder::{Manifest, Run};
use super::frames::Frame;
use super::plan::Point;
use super::stalls::Source;
use crate::RENDERER;

/// What the ranks rendered, or stalled for.
pub struct LoadSummary {
    pub name: &'static str,
    pub histogram: Histogram,
    /// By frame and rank.
    pub times_ms: Vec<Vec<f64>>,
    pub scale: Option<f64>,
    pub size: Option<[u32; 3]>,
    pub voxel_bytes: Option<u32>,
}

impl LoadSummary {
    /// Draws the stalls of `point`.
    pub fn of_stalls(
        stall: &Stall,
        source: &Source,
        point: &Point,
        file: &SweepFile,
    ) -> Result<Self> {
        let subject = source.profile().map(|profile| &profile.subject);
        let mut stalls = source.load(stall, point, file)?;
        Ok(Self {
            name: stall.mode.name(),
            times_ms: stalls.times(file.frames(), point.ranks),
            histogram: stalls.histogram,
            scale: Some(rounded(stalls.scale)),
            size: point.size.or(subject.and_then(|subject| subject.volume_size)),
            voxel_bytes: subject.map(|subject| subject.voxel_bytes),
        })
    }
}

/// Where a point ran.
#[derive(Clone, Copy, Debug)]
pub struct Machines {
    pub nodes: u32,
    pub ranks_per_node: u32,
    pub gpus: usize,
    /// Real time over the time that is recorded.
    pub stretch: f64,
}

/// The row of `point`, with full-size values.
pub fn row(
    file: &SweepFile,
    manifest: &Manifest,
    point: &Point,
    machines: Machines,
    frames: &[Frame],
    load: &LoadSummary,
) -> Run {
    let (histogram, hardware) = (&load.histogram, point.hardware);
    let frame_ms: Vec<f64> = frames.iter().map(|frame| frame.frame_ms).collect();
    let active: Vec<f64> = frames.iter().map(|frame| frame.active_fraction).collect();
    let slowest: Vec<f64> = load.times_ms.iter().map(|frame| longest(frame)).collect();
    let side = |axis: usize| load.size.map(|size| size[axis]);
    let number = |value: f64| json!(rounded(value));
    let added_us = hardware.map_or(0.0, |hardware| hardware.latency_us);
    let latency_us = manifest.latency_us.map(|us| rounded(us / machines.stretch + added_us));
    let link_gbps = hardware.map(|hardware| hardware.link_gbps).or(manifest.link_gbps);
    let faster = link_gbps.zip(manifest.link_gbps).map_or(1.0, |(full, real)| full / real);
    let origin = match manifest.testbed_mbps {
        _ if manifest.simulated => "simulated",
        Some(_) => "testbed",
        None => "cluster",
    };
    let cells = [
        ("point", json!(point.index)),
        ("load", json!(load.name)),
        ("scale", json!(load.scale)),
        ("width", json!(point.image.width())),
        ("height", json!(point.image.height())),
        ("nodes", json!(machines.nodes)),
        ("ranks_per_node", json!(machines.ranks_per_node)),
        ("ranks", json!(point.ranks)),
        ("gpus", json!(machines.gpus)),
        ("scheme", json!(point.scheme.to_string())),
        ("pixel_bytes", json!(file.pixel().bytes())),
        ("sparse", json!(point.sparse)),
        ("gather", json!(point.gather)),
        ("active_fraction", number(mean(&active))),
        ("latency_us", json!(latency_us)),
        ("link_gbps", json!(link_gbps)),
        ("memory_gbps", json!(manifest.memory_gbps.map(|rate| rounded(rate * faster)))),
        ("blend_ns", json!(hardware.and_then(|h| h.blend_ns).unwrap_or(manifest.blend_ns))),
        ("volume_x", json!(side(0))),
        ("volume_y", json!(side(1))),
        ("volume_z", json!(side(2))),
        ("voxel_bytes", json!(load.voxel_bytes)),
        ("render_min_ms", number(histogram.min_ms())),
        ("render_mean_ms", number(histogram.mean_ms())),
        ("render_max_ms", number(histogram.max_ms())),
        ("render_slowest_ms", number(mean(&slowest))),
        ("frame_ms", number(mean(&frame_ms))),
        ("frame_p95_ms", number(percentile(&frame_ms, 0.95))),
        ("renderer", json!(RENDERER)),
        ("origin", json!(origin)),
    ];
    let bins = BIN_NAMES.iter().copied().zip(histogram.bins().map(number));
    let named = |(column, value): (&str, Value)| (column.to_owned(), value);
    cells.into_iter().chain(bins).map(named).collect()
}
