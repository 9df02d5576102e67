//! A sweep whose messages SimGrid replays, for more nodes than a testbed has.
//!
//! `renderer/simulator/replay.cpp` states the text that it is given.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use framecast_core::cost::HANDLING_SHARE;
use framecast_core::orbit::Camera;
use framecast_core::partition::Partition;
use framecast_core::statistics::rounded;

use super::folder::{FinishedPoint, Folder, Manifest};
use super::frames::Frame;
use super::plan::{Plan, Work};
use super::point::{Hardware, Point};
use super::row::{LoadSummary, Machines, row};
use super::stalls::Source;
use crate::composite::{self, CompositorSettings, MOST_CHUNK_PIXELS};
use crate::progress::Progress;

/// A frame with more would take SimGrid minutes.
const MOST_MESSAGES: usize = 200_000;
/// An image is cut into no more chunks than this, since each costs SimGrid time.
const MOST_CHUNKS: usize = 16;
/// Nor into pieces that are smaller than one of so many.
const MOST_PIECES: usize = 64;

/// One point, as the simulator is told it.
struct Replay<'r> {
    plan: &'r Plan,
    point: &'r Point,
    source: &'r Source,
    hardware: Hardware,
    blend_ns: f64,
}

impl Replay<'_> {
    /// Writes each rank's stall and messages in each frame.
    fn write(&self, out: &mut impl Write, times_ms: &[Vec<f64>]) -> Result<()> {
        let file = &self.plan.file;
        let point = self.point;
        let pixels = point.image.pixels() as usize;
        let real = CompositorSettings::new(point.scheme, file.pixel(), false, point.gather);
        let settings = CompositorSettings {
            chunk_pixels: MOST_CHUNK_PIXELS.max(pixels.div_ceil(MOST_CHUNKS)),
            least_piece_pixels: real.least_piece_pixels.max(pixels / MOST_PIECES),
            ..real
        };
        let latency = self.hardware.latency_us / 1e6;
        let rate = self.hardware.link_gbps * 1.25e8;
        let handling = latency * HANDLING_SHARE;
        let bytes = file.pixel().bytes();
        let blend = self.blend_ns / 1e9;
        let ranks = point.ranks;
        let sharing = file.ranks_per_node();
        let frames = times_ms.len();
        writeln!(out, "{ranks} {sharing} {frames} {rate} {latency} {handling} {bytes} {blend}")?;
        let grid = self.source.grid(point);
        let partition = Partition::new(grid.size, ranks)?;
        for (frame, stalls) in (0..).zip(times_ms) {
            let camera = Camera::on_orbit(grid.extent(), self.source.zoom(), frame, file.frames());
            let order = partition.visibility_order(grid.voxel_from_world(camera.eye));
            let mut messages = 0;
            for (rank, stall_ms) in (0..).zip(stalls) {
                let own = composite::plan::Plan::new(&settings, &order, rank, pixels);
                writeln!(out, "{} {} {}", stall_ms / 1e3, own.position, own.rounds.len())?;
                for round in own.rounds.iter().chain([&own.gather]) {
                    let keeps = &round.keeps;
                    writeln!(out, "{} {} {}", keeps.start, keeps.end, round.sends.len())?;
                    for send in &round.sends {
                        writeln!(out, "{} {} {}", send.rank, send.pixels.start, send.pixels.end)?;
                    }
                    messages += round.sends.len();
                }
                ensure!(
                    messages <= MOST_MESSAGES,
                    "a frame has over {MOST_MESSAGES} messages, which is the limit; use fewer nodes"
                );
            }
        }
        Ok(out.flush()?)
    }

    fn run(&self, program: &Path, times_ms: &[Vec<f64>]) -> Result<Vec<Frame>> {
        let mut child = (Command::new(program)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn())
        .with_context(|| format!("{} does not start; use scripts/simulate", program.display()))?;
        let input = child.stdin.take().context("the simulator takes no input")?;
        // It reads all before it writes, and gives up on input that is cut short.
        let written = self.write(&mut BufWriter::new(input), times_ms);
        let output = child.wait_with_output()?;
        written?;
        let text = String::from_utf8_lossy(&output.stdout);
        let seconds: Vec<f64> = text.lines().filter_map(|line| line.parse().ok()).collect();
        ensure!(
            output.status.success() && seconds.len() == times_ms.len(),
            "{} failed; its own message is above",
            program.display()
        );
        let frame = |seconds: f64| Frame {
            frame_ms: rounded(seconds * 1e3),
            phases_ms: Vec::new(),
            active_fraction: 1.0,
            attempts: 1,
            disturbed: false,
        };
        Ok(seconds.into_iter().map(frame).collect())
    }
}

/// Replays every point of the sweep in `file` that the folder `output` lacks.
pub fn simulate(file: &Path, output: &Path, program: &Path) -> Result<()> {
    let plan = Plan::open(file)?;
    let name = file.display();
    let (Work::Stall(stall, sources), Some(_)) = (&plan.work, plan.file.testbed) else {
        bail!("{name} needs a [stall] table, and a [testbed] table for the network to simulate");
    };
    ensure!(
        plan.points.iter().all(|point| !point.sparse && point.ranks > 1),
        "{name}: only dense images on two ranks or more are simulated; run the rest on the testbed"
    );
    let (mut folder, saved) = Folder::open(output)?;
    let fingerprint = plan.fingerprint()?;
    let manifest = saved.unwrap_or_else(|| Manifest {
        fingerprint: fingerprint.clone(),
        testbed_mbps: None,
        device: None,
        latency_us: Some(0.0),
        link_gbps: None,
        // Ranks of one node reach each other at once.
        memory_gbps: Some(1e6),
        blend_ns: rounded(crate::blend::measure_ns(plan.file.pixel())),
        simulated: true,
        one_machine: false,
        subject: None,
    });
    ensure!(
        manifest.simulated && manifest.fingerprint == fingerprint,
        "{} holds another sweep; choose another -o",
        output.display()
    );
    let pending = folder.begin(&manifest, plan.points.len())?;
    let mut progress = Progress::new(pending.len() as f64);
    for point in pending.iter().map(|index| &plan.points[*index]) {
        let source = &sources[point.source];
        let load = LoadSummary::of_stalls(stall, source, point, &plan.file)?;
        let hardware = point.hardware.context("the point has no network")?;
        let blend_ns = hardware.blend_ns.unwrap_or(manifest.blend_ns);
        let frames = Replay { plan: &plan, point, source, hardware, blend_ns }
            .run(program, &load.times_ms)
            .with_context(|| format!("{name}, {} on {} ranks", point.scheme, point.ranks))?;
        let ranks_per_node = plan.file.ranks_per_node();
        let machines =
            Machines { nodes: point.ranks / ranks_per_node, ranks_per_node, gpus: 1, stretch: 1.0 };
        let run = row(&plan.file, &manifest, point, machines, &frames, &load);
        folder.add(FinishedPoint { point: point.index, run, frames })?;
        progress.advance(1.0, &format!("point {} done", point.index));
    }
    drop(progress);
    folder.finish()
}
