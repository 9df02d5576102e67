//! Measuring one point.

use anyhow::Result;
use framecast_core::histogram::Histogram;

use super::folder::{FinishedPoint, Manifest};
use super::frames::{Local, Runner};
use super::plan::{Plan, Work};
use super::point::Point;
use super::row::{LoadSummary, Machines, row};
use super::testbed::Scaled;
use crate::communicator::Communicator;
use crate::composite::CompositorSettings;
use crate::node::Node;
use crate::session::Session;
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

impl<'m> Measurer<'m> {
    fn scaled(&self, point: &Point) -> Result<Scaled> {
        let file = &self.plan.file;
        let settings =
            CompositorSettings::new(point.scheme, file.pixel(), point.sparse, point.gather);
        match (file.testbed, point.hardware, self.manifest.testbed_mbps) {
            (Some(table), Some(hardware), Some(mbps)) => {
                let blend_ns = hardware.blend_ns.unwrap_or(self.manifest.blend_ns);
                table.scale(point, settings, mbps / 1e3, file.ranks_per_node(), hardware, blend_ns)
            }
            _ => Ok(Scaled::unscaled(point.image, settings)),
        }
    }

    /// Runs `point` on `communicator`, whose rank 0 gets the record.
    pub fn measure(
        &mut self,
        communicator: &Communicator,
        point: &Point,
    ) -> Result<Option<FinishedPoint>> {
        let scaled = self.scaled(point)?;
        let file = &self.plan.file;
        let shares_clock = self.manifest.testbed_mbps.is_some();
        let run = |local: Local<'_>, zoom: f64| {
            Runner { communicator, local, scaled, zoom, frames: file.frames(), shares_clock }.run()
        };
        let (frames, load) = match (&self.plan.work, self.node) {
            (Work::Render(_, volume, style), Some(node)) => {
                let size = point.size.unwrap_or(volume.grid.size);
                let kept =
                    self.loaded.take().filter(|(s, ranks, _)| (*s, *ranks) == (size, point.ranks));
                let session = match kept {
                    Some((.., session)) => session,
                    None => Session::load(communicator, node, volume, size, style)?,
                };
                let frames = run(Local::Render(&session), style.zoom)?;
                self.loaded = Some((size, point.ranks, session));
                let local = |phases: &[f64; 6]| {
                    phases[Phase::Render as usize] + phases[Phase::Readback as usize]
                };
                let times_ms: Vec<Vec<f64>> =
                    frames.iter().map(|f| f.phases_ms.iter().map(local).collect()).collect();
                if !communicator.is_root() {
                    return Ok(None);
                }
                let load = LoadSummary {
                    name: "rendered",
                    histogram: Histogram::from_samples(&times_ms.concat())?,
                    times_ms,
                    scale: None,
                    size: Some(size),
                    voxel_bytes: Some(volume.scalar.texel().bytes() as u32),
                };
                (frames, load)
            }
            (Work::Stall(stall, sources), _) => {
                let source = &sources[point.source];
                let load = LoadSummary::of_stalls(stall, source, point, file)?;
                (run(Local::Stall(&load.times_ms, source.grid(point)), source.zoom())?, load)
            }
            (Work::Render(..), None) => anyhow::bail!("no GPU was opened for a sweep that renders"),
        };
        let per_host = communicator.ranks_by_host();
        let machines = Machines {
            nodes: per_host.len() as u32,
            ranks_per_node: per_host.into_iter().max().unwrap_or(1),
            gpus: self.node.map_or(1, |node| node.gpus.len()),
            stretch: scaled.stretch,
        };
        Ok(communicator.is_root().then(|| FinishedPoint {
            point: point.index,
            run: row(file, self.manifest, point, machines, &frames, &load),
            frames,
        }))
    }
}
