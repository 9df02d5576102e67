use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use framecast_core::orbit;
use framecast_core::profile_data::ProfileData;
use framecast_io::output::{Kind, Outputs, Overwrite};
use framecast_io::terminal::note;
use framecast_io::{counts, duration};
use framecast_render::communicator::Communicator;
use framecast_render::node::{Merge, Node};
use framecast_render::profile::{Budget, CameraPath, Checkpoint, Profiler, TrueData};
use framecast_render::volume::RawOptions;

use super::{Devices, Scene, frame_count, gpu_count};

#[derive(clap::Args)]
pub struct Profile {
    #[command(flatten)]
    scene: Scene,
    /// The profile to write. After a kill, the same command goes on from FILE.partial
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    /// Node counts: 16, 1..64 (which includes 64) or 4,8,16
    #[arg(long, value_name = "LIST", default_value = "1..32", value_parser = counts::node_counts)]
    nodes: std::vec::Vec<u32>,
    /// Ranks of each node. A node count is profiled with one brick for each GPU of each rank
    #[arg(long, value_name = "RANKS", default_value_t = 1, value_parser = gpu_count())]
    ranks_per_node: u32,
    /// GPUs of each rank
    #[arg(long, default_value_t = 1, value_parser = gpu_count())]
    gpus: u32,
    /// Finish within this time, as in 90s or 5min, by timing a sample of the bricks. Its error goes into the interval
    #[arg(long, value_name = "TIME", value_parser = duration::parse)]
    budget: Option<Duration>,
    /// A film's keyframes, to follow in place of the orbit: a table with some of frame, azimuth, elevation, zoom, target_x, target_y and target_z
    #[arg(long, value_name = "FILE", conflicts_with = "zoom")]
    camera_path: Option<PathBuf>,
    /// Frames to time, evenly spaced [default: 72 in the orbit's two turns, or up to 360 of a film's]
    #[arg(long, value_parser = frame_count())]
    frames: Option<u32>,
    #[command(flatten)]
    devices: Devices,
    /// Take the device to have no more than this much memory
    #[arg(long, value_name = "MIB")]
    device_mib: Option<u32>,
    #[command(flatten)]
    true_data: TrueData,
    #[command(flatten)]
    raw: RawOptions,
}

impl Profile {
    pub fn run(&self, communicator: &Communicator) -> Result<()> {
        let started = Instant::now();
        let (mut volume, size, style) = self.scene.open(communicator, &self.raw)?;
        let size = self.true_data.apply(&mut volume)?.unwrap_or(size);
        if self.true_data.size.is_some() && style.transfer.follows_data() {
            note(
                "note: the look spans this scan's own values. A coarse level has lost the data's \
                 extremes, and then shows more and takes longer; give the data's --range LOW:HIGH",
            );
        }
        let camera_path = self.camera_path.as_deref().map(CameraPath::open).transpose()?;
        let inputs = Scene::files(&volume, &style).into_iter().chain(self.camera_path.as_deref());
        let mut outputs = Outputs::new(self.overwrite, inputs);
        let output = outputs.claim(&self.output, Kind::Profile)?;
        let checkpoint = Checkpoint::claim(&mut outputs, &output)?;
        let mut node = Node::open(communicator, &self.devices.named, 1, Merge::Cpu, false)?;
        if let Some(mib) = self.device_mib {
            let memory = &mut node.gpus[0].info.memory_bytes;
            *memory = (*memory).min(u64::from(mib) << 20);
        }
        let counts: Vec<u32> =
            self.nodes.iter().map(|nodes| nodes * self.ranks_per_node * self.gpus).collect();
        let default_frames = camera_path.as_ref().map_or(orbit::FRAMES, CameraPath::default_frames);
        let profiler = Profiler {
            volume: &volume,
            size,
            style: &style,
            image: self.scene.image,
            true_data: &self.true_data,
            camera_path: camera_path.as_ref(),
            frames: self.frames.unwrap_or(default_frames),
            budget: self.budget.map(|length| Budget { started, length }),
            counts: &counts,
            force: self.overwrite.force,
        };
        let profile = profiler.run(&node, &output, checkpoint)?;
        note(format_args!("wrote {}, {}", self.output.display(), summary(&profile)));
        Ok(())
    }
}

fn summary(profile: &ProfileData) -> String {
    /// More counts are not listed if they are scattered.
    const LONGEST_LIST: usize = 80;
    let counts = profile.counts();
    let mut bricks = counts::show_counts(&counts);
    if let ([first, .., last], true) = (&counts[..], bricks.len() > LONGEST_LIST) {
        bricks = format!("{} counts from {first} to {last}", counts.len());
    }
    let mut text = format!("with times for {bricks} bricks");
    if let Some([x, y, z]) = profile.subject.stand_in.as_ref().and(profile.subject.volume_size) {
        text += &format!(" of a stand-in for {x}x{y}x{z} voxels");
    }
    let samples = || profile.splits.iter().filter_map(|split| split.sample);
    if let Some(log_error) = samples().map(|sample| sample.log_error).reduce(f64::max) {
        text += &format!(
            ", from a sample of {} with an error of up to {}%",
            counts::counted(samples().map(|sample| sample.timed).sum::<u64>(), "brick frame"),
            (100.0 * log_error.exp_m1()).ceil()
        );
    }
    text
}
