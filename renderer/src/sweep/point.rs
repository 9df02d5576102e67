//! Measuring one point, and summing it up as a row.

use anyhow::Result;
use framecast::internal::features::BIN_NAMES;
use framecast::internal::frames::{longest, mean, percentile};
use framecast::internal::histogram::Histogram;
use framecast::internal::time::rounded;
use serde_json::{Value, json};

use super::folder::{Manifest, Record, Run};
use super::frames::{Frame, Local, Runner};
use super::plan::{Plan, Point, Work};
use super::testbed::Scaled;
use crate::RENDERER;
use crate::composite::Settings;
use crate::node::Node;
use crate::session::Session;
use crate::team::Team;
use crate::timeline::Phase;

/// One rank of a sweep.
pub struct Measurer<'m> {
    pub plan: &'m Plan,
    pub manifest: &'m Manifest,
    /// The GPUs, if the sweep renders.
    pub node: Option<&'m Node>,
    /// The last point's bricks, with their volume size and rank count.
    pub loaded: Option<([u32; 3], u32, Session<'m>)>,
}

/// What the ranks rendered, or stalled for.
struct LoadSummary {
    name: &'static str,
    histogram: Histogram,
    /// By frame and rank.
    times_ms: Vec<Vec<f64>>,
    scale: Option<f64>,
    size: Option<[u32; 3]>,
    voxel_bytes: Option<u32>,
}

impl<'m> Measurer<'m> {
    fn scaled(&self, point: &Point) -> Result<Scaled> {
        let file = &self.plan.file;
        let settings = Settings::new(point.scheme, file.pixel(), file.sparse, file.gather);
        match file.testbed.zip(self.manifest.testbed_mbps) {
            Some((cluster, mbps)) => {
                cluster.scale(point, settings, mbps / 1e3, self.manifest.blend_ns)
            }
            None => Ok(Scaled::unscaled(point.image, settings)),
        }
    }

    /// Runs `point` on `team`, whose rank 0 gets the record.
    pub fn measure(&mut self, team: &Team, point: &Point) -> Result<Option<Record>> {
        let (scaled, file) = (self.scaled(point)?, &self.plan.file);
        let shares_clock = self.manifest.testbed_mbps.is_some();
        let run = |local: Local<'_>, zoom: f64| {
            Runner { team, local, scaled, zoom, frames: file.frames(), shares_clock }.run()
        };
        let (frames, load) = match (&self.plan.work, self.node) {
            (Work::Render(_, volume, style), Some(node)) => {
                let size = point.size.unwrap_or(volume.grid.size);
                let kept =
                    self.loaded.take().filter(|(s, ranks, _)| (*s, *ranks) == (size, point.ranks));
                let session = match kept {
                    Some((.., session)) => session,
                    None => Session::load(team, node, volume, size, style)?,
                };
                let frames = run(Local::Render(&session), style.zoom)?;
                self.loaded = Some((size, point.ranks, session));
                let local = |phases: &[f64; 6]| {
                    phases[Phase::Render as usize] + phases[Phase::Readback as usize]
                };
                let times_ms: Vec<Vec<f64>> =
                    frames.iter().map(|f| f.phases_ms.iter().map(local).collect()).collect();
                if !team.is_root() {
                    return Ok(None);
                }
                let load = LoadSummary {
                    name: "rendered",
                    histogram: Histogram::from_samples(&times_ms.concat())?,
                    times_ms,
                    scale: None,
                    size: Some(size),
                    voxel_bytes: Some(volume.scalar.bytes() as u32),
                };
                (frames, load)
            }
            (Work::Stall(stall, sources), _) => {
                let source = &sources[point.source];
                let subject = source.profile().map(|profile| &profile.subject);
                let mut stalls = source.load(stall, point, file)?;
                let times_ms = stalls.times(file.frames(), point.ranks);
                let zoom = subject.map_or(1.0, |subject| subject.zoom);
                let frames = run(Local::Stall(&times_ms, source.grid(point)), zoom)?;
                let load = LoadSummary {
                    name: stall.mode.name(),
                    histogram: stalls.histogram,
                    times_ms,
                    scale: Some(rounded(stalls.scale)),
                    size: point.size.or(subject.map(|subject| subject.volume_size)),
                    voxel_bytes: subject.map(|subject| subject.voxel_bytes),
                };
                (frames, load)
            }
            (Work::Render(..), None) => anyhow::bail!("no GPU was opened for a sweep that renders"),
        };
        Ok(team.is_root().then(|| Record {
            point: point.index,
            run: self.row(team, point, scaled.stretch, &frames, &load),
            frames,
        }))
    }

    fn row(
        &self,
        team: &Team,
        point: &Point,
        stretch: f64,
        frames: &[Frame],
        load: &LoadSummary,
    ) -> Run {
        let (file, manifest, histogram) = (&self.plan.file, self.manifest, &load.histogram);
        let mut per_host = std::collections::HashMap::<&String, u32>::new();
        team.hosts().iter().for_each(|host| *per_host.entry(host).or_default() += 1);
        let frame_ms: Vec<f64> = frames.iter().map(|frame| frame.frame_ms).collect();
        let active: Vec<f64> = frames.iter().map(|frame| frame.active_fraction).collect();
        let slowest: Vec<f64> = load.times_ms.iter().map(|frame| longest(frame)).collect();
        let side = |axis: usize| load.size.map(|size| size[axis]);
        let number = |value: f64| json!(rounded(value));
        let cells = [
            ("point", json!(point.index)),
            ("load", json!(load.name)),
            ("scale", json!(load.scale)),
            ("width", json!(point.image.width())),
            ("height", json!(point.image.height())),
            ("nodes", json!(per_host.len())),
            ("ranks_per_node", json!(per_host.values().max())),
            ("ranks", json!(point.ranks)),
            ("gpus", json!(self.node.map_or(1, |node| node.gpus.len()))),
            ("scheme", json!(point.scheme.to_string())),
            ("pixel_bytes", json!(file.pixel().bytes())),
            ("sparse", json!(file.sparse)),
            ("gather", json!(file.gather)),
            ("active_fraction", number(mean(&active))),
            ("latency_us", json!(manifest.latency_us.map(|us| rounded(us / stretch)))),
            ("link_gbps", json!(manifest.link_gbps)),
            ("blend_ns", json!(manifest.blend_ns)),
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
            ("origin", json!(if manifest.testbed_mbps.is_some() { "testbed" } else { "cluster" })),
        ];
        let bins = BIN_NAMES.iter().copied().zip(histogram.bins().map(number));
        let named = |(column, value): (&str, Value)| (column.to_owned(), value);
        cells.into_iter().chain(bins).map(named).collect()
    }
}
