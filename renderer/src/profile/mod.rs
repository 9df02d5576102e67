//! Timing the bricks of some node counts, in turn, on one device: all of them, or a sample.

mod bench;
mod cameras;
mod full;
mod repeat;
mod resume;
mod sample;
mod stand_in;

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use framecast::Image;
use framecast_core::orbit::Camera;
use framecast_core::partition::{Brick, Partition};
use framecast_core::profile_data::{MOST_TIMES, ProfileData, Split, StandIn, Subject};
use framecast_io::counts::{counted, show_counts};
use framecast_io::duration;
use framecast_io::measure::checkpoint;
use framecast_io::output::Output;
use framecast_io::terminal::{note, warn};

pub use cameras::CameraPath;
pub use checkpoint::Checkpoint;
pub use sample::Replay;
pub use stand_in::TrueData;

use crate::RENDERER;
use crate::gpu::DoesNotFit;
use crate::node::Node;
use crate::progress::Progress;
use crate::scene::Style;
use crate::volume::{Grid, Scalar, Volume, Voxels};
use bench::Bench;
use checkpoint::Unfinished;
use full::FullRun;
use sample::Sampler;

/// Bricks whose mean is below this share of the device's room are not cut to find the largest.
const SURELY_FITS: f64 = 0.7;
/// Opening a volume has this long, however short the budget.
const LEAST_TIME_TO_OPEN: Duration = Duration::from_secs(1);
/// A larger volume is not read whole just to tell it from others, nor within any budget.
const LARGE_BYTES: u64 = 1 << 30;
/// The bytes a second of a slow decompressor.
const SLOW_DECODING: f64 = 20e6;

/// How long a profile may take.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// When the program started.
    pub started: Instant,
    /// From then until the profile is written.
    pub length: Duration,
}

impl Budget {
    /// The bytes that may be read to find the range of values, in about a twentieth of the time.
    fn survey_bytes(self) -> u64 {
        const BYTES_A_SECOND: f64 = 10e6;
        ((BYTES_A_SECOND * self.length.as_secs_f64()) as u64).clamp(32 << 20, LARGE_BYTES)
    }
}

/// Times the bricks of one volume, for each number of bricks.
pub struct Profiler<'j> {
    /// The volume.
    pub volume: &'j Volume,
    /// The size that it is rescaled to.
    pub size: [u32; 3],
    /// What it stands for, if anything.
    pub true_data: &'j TrueData,
    /// How it is drawn.
    pub style: &'j Style,
    /// The image's size.
    pub image: Image,
    /// What is followed in place of the orbit.
    pub camera_path: Option<&'j CameraPath>,
    /// The frames of either.
    pub frames: u32,
    /// The numbers of bricks.
    pub counts: &'j [u32],
    /// With one, a sample is timed.
    pub budget: Option<Budget>,
    /// Whether to start anew where the checkpoint is not this profile's.
    pub force: bool,
}

impl Profiler<'_> {
    fn grid(&self) -> Grid {
        let stored = self.volume.grid;
        if self.size == stored.size { stored } else { stored.resized(self.size) }
    }

    /// The type in which the data's voxels are read.
    fn voxel_type(&self) -> Scalar {
        self.true_data.scalar.unwrap_or(self.volume.scalar)
    }

    fn cameras(&self) -> Vec<Camera> {
        let extent = self.grid().extent();
        let on_orbit = |frame| Camera::on_orbit(extent, self.style.zoom, frame, self.frames);
        match self.camera_path {
            Some(path) => path.cameras(extent, self.frames),
            None => (0..self.frames).map(on_orbit).collect(),
        }
    }

    fn subject(&self, node: &Node) -> Subject {
        let device = &node.gpus[0].info;
        let stored = self.volume.stored_scalar;
        let scan = StandIn { volume_size: self.volume.grid.size, voxel_type: stored.to_string() };
        let growth = Brick::whole(self.size).voxels() / Brick::whole(scan.volume_size).voxels();
        let is_stand_in = self.true_data.size.is_some() || growth > StandIn::MOST_GROWTH;
        Subject {
            renderer: RENDERER.to_owned(),
            device: device.name.clone(),
            software_device: device.software,
            volume: self.volume.name(),
            volume_size: Some(self.size),
            spacing: self.grid().spacing,
            voxel_bytes: self.voxel_type().texel().bytes() as u32,
            width: self.image.width(),
            height: self.image.height(),
            pixel_bytes: self.style.pixel.bytes(),
            transfer: self.style.look(),
            zoom: self.style.zoom,
            step: self.style.step,
            skip: self.style.skips,
            frames: self.frames,
            device_memory_bytes: Some(device.memory_bytes),
            voxel_type: Some(self.true_data.scalar.unwrap_or(stored).to_string()),
            stand_in: is_stand_in.then_some(scan),
            camera_path: self.camera_path.map(|path| path.name().to_owned()),
        }
    }

    /// The bricks that the volume needs, if they had no ghosts and filled the device.
    fn fewest_bricks(&self, node: &Node) -> f64 {
        let bytes = Brick::whole(self.size).voxels() * self.voxel_type().texel().bytes() as u64;
        bytes as f64 / node.gpus[0].room_bytes().max(1) as f64
    }

    /// The counts whose bricks do not fit the device, from their sizes alone.
    fn unfit_counts(&self, node: &Node) -> Result<Vec<u32>> {
        let fewest = self.fewest_bricks(node);
        let mut unfit = Vec::new();
        for &count in self.counts {
            let fits = match fewest / f64::from(count) {
                ..SURELY_FITS => true,
                share if share > 1.0 => false,
                _ => {
                    let partition = Partition::new(self.size, count)?;
                    let bricks = partition.bricks().iter().copied();
                    let largest = bricks.max_by_key(|brick| brick.with_ghosts(self.size).voxels());
                    let texel = self.voxel_type().texel();
                    largest.is_some_and(|brick| node.check_room(self.size, texel, brick).is_ok())
                }
            };
            unfit.extend((!fits).then_some(count));
        }
        Ok(unfit)
    }

    fn check_times(&self, counts: impl Iterator<Item = u32>) -> Result<()> {
        let times = counts.map(|count| u64::from(count) * u64::from(self.frames)).sum::<u64>();
        ensure!(
            times <= MOST_TIMES,
            "that is {times} brick frames, and the limit is {MOST_TIMES}; list fewer node counts, \
             as in --nodes 256,512,1024, or time a sample with --budget 5min"
        );
        Ok(())
    }

    /// Opens the volume, unless decompressing it outlasts the budget.
    fn open_voxels(&self) -> Result<Voxels> {
        let _progress = Progress::during(&format!("decompressing {}", self.volume.name()));
        let (sender, receiver) = mpsc::channel();
        let (volume, size) = (self.volume.clone(), self.size);
        std::thread::spawn(move || {
            // Nobody waits for it once the budget is spent.
            let _ = sender.send(Voxels::open(&volume, size, &Brick::whole(size)));
        });
        let Some(Budget { started, length }) = self.budget else { return receiver.recv()? };
        let left = length.saturating_sub(started.elapsed()).max(LEAST_TIME_TO_OPEN);
        match receiver.recv_timeout(left) {
            Err(RecvTimeoutError::Timeout) => {
                let decoding = self.volume.stored_bytes() as f64 / SLOW_DECODING;
                bail!(
                    "{} can only be decompressed whole, which outlasts a budget of {}; allow about \
                     --budget {}, or convert it to raw voxels or to Zarr",
                    self.volume.path.display(),
                    duration::show(length),
                    duration::show(Duration::from_secs_f64(decoding).max(4 * left))
                )
            }
            opened => opened?,
        }
    }

    /// Adds every time of `counts` to `state`, and returns those counts that did not fit.
    fn time_all(
        &self,
        node: &Node,
        counts: &[u32],
        state: &mut Unfinished,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<u32>> {
        self.check_times(counts.iter().copied().chain(state.profile.counts()))?;
        let partitions = counts.iter().map(|count| Partition::new(self.size, *count));
        let partitions = partitions.collect::<Result<Vec<_>, _>>()?;
        let bench = Bench::new(self, node, self.open_voxels()?)?;
        let mut run = FullRun::new(bench, self.counts.len(), counts.len());
        let mut unfit = Vec::new();
        for (count, partition) in counts.iter().zip(&partitions) {
            match run.split(partition, &mut state.profile) {
                Err(error) if error.is::<DoesNotFit>() => unfit.push(*count),
                timed => {
                    state.profile.splits.push(timed?);
                    checkpoint.save(state)?;
                }
            }
        }
        state.profile.repeat_log_error = run.bench.repeat_log_error(&state.profile.splits, None)?;
        Ok(unfit)
    }

    /// The same from a sample of them.
    fn time_sample(
        &self,
        node: &Node,
        counts: &[u32],
        budget: Budget,
        state: &mut Unfinished,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<u32>> {
        let bench = Bench::new(self, node, self.open_voxels()?)?;
        let left = budget.length.saturating_sub(state.sampled_time());
        let mut progress = Progress::until(budget.started + left);
        let mut sampler = Sampler::new(bench, counts, budget)?;
        sampler.run(self, state, checkpoint, &mut progress)?;
        sampler.finish(&mut state.profile)?;
        Ok(sampler.unfit)
    }

    /// Profiles on `node`'s one GPU and writes `output`. Run again after a kill, it goes on.
    pub fn run(
        &self,
        node: &Node,
        output: &Output,
        mut checkpoint: Checkpoint,
    ) -> Result<ProfileData> {
        self.style.check(&self.grid())?;
        let mut unfit = self.unfit_counts(node)?;
        if unfit.len() == self.counts.len() {
            bail!(
                "{}; profile more nodes, since the volume needs over {:.0} bricks",
                does_not_fit(&mut unfit, &node.gpus[0].info.name),
                self.fewest_bricks(node).floor()
            );
        }
        note(format_args!("profiling {}: {}", self.volume.name(), self.describe()));
        if self.budget.is_none() && self.volume.stored_bytes() > LARGE_BYTES {
            note(
                "note: that reads all of this large volume for each count; \
                 to time a sample of its bricks, add --budget 5min",
            );
        }
        let mut state = self.resume(&checkpoint, self.subject(node))?;
        let done = state.profile.counts();
        unfit.retain(|count| !done.contains(count));
        let settled = HashSet::<&u32>::from_iter(done.iter().chain(&unfit));
        let counts = Vec::from_iter(self.counts.iter().copied().filter(|n| !settled.contains(n)));
        unfit.extend(match self.budget.filter(|_| !counts.is_empty()) {
            Some(budget) => self.time_sample(node, &counts, budget, &mut state, &mut checkpoint)?,
            None => self.time_all(node, &counts, &mut state, &mut checkpoint)?,
        });
        let profile = finish(state.profile, unfit)?;
        output.write(&profile.to_bytes())?;
        checkpoint.remove()?;
        Ok(profile)
    }

    /// What is about to be timed, in words.
    fn describe(&self) -> String {
        let frames = counted(self.frames, "frame");
        let cameras = match self.camera_path {
            Some(path) => format!("a film of {}", counted(path.frames(), "frame")),
            None => "the orbit".to_owned(),
        };
        let bricks = match self.budget {
            Some(budget) => {
                format!("a sample of the bricks within {}", duration::show(budget.length))
            }
            None => "every brick".to_owned(),
        };
        format!(
            "{bricks}, for {}, in {frames} of {cameras}",
            counted(self.counts.len(), "node count")
        )
    }
}

fn does_not_fit(counts: &mut [u32], device: &str) -> String {
    counts.sort_unstable();
    format!("with {} nodes a brick does not fit {device}", show_counts(counts))
}

/// Marks the counts whose bricks did not fit, and puts all counts in order.
fn finish(mut profile: ProfileData, mut unfit: Vec<u32>) -> Result<ProfileData> {
    let problem = does_not_fit(&mut unfit, &profile.subject.device);
    ensure!(!profile.splits.is_empty(), "{problem}; profile more nodes");
    if !unfit.is_empty() {
        warn(format_args!("{problem}, so those counts are marked and have no times"));
    }
    repeat::warn_of_noise(&profile);
    let mark = |bricks| Split { bricks, ..Split::default() };
    profile.splits.extend(unfit.into_iter().map(mark));
    profile.splits.sort_by_key(|split| split.bricks);
    profile.date = Some(duration::today());
    Ok(profile)
}
