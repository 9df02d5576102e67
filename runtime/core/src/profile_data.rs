//! What a profile holds, as the renderer writes it and the predictor reads it.

use serde::{Deserialize, Serialize};

use crate::error::Unreadable;
use crate::histogram::LONGEST_MS;
use crate::render_times::RenderTimes;
use crate::settings::PartialSettings;
use crate::statistics::evenly_spaced;
use crate::versioned::Format;

/// Its label. [`ProfileData::version`] says which version a file is written in.
pub const FORMAT: Format =
    Format { name: "framecast-profile", version: 2, writer: "framecast-render profile" };

/// So many times, each of one brick in one frame, keep a file within the size that is read.
pub const MOST_TIMES: u64 = 40_000_000;

/// A factor of 150. No sample is less certain.
pub const MOST_LOG_ERROR: f64 = 5.0;

/// The scan that was drawn in place of the data itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandIn {
    /// Its voxels along x, y and z.
    pub volume_size: [u32; 3],
    /// Their type, such as `uint8`.
    pub voxel_type: String,
}

impl StandIn {
    /// A scan that is rescaled to more times its voxels than this, eight times its sides, is no
    /// longer the data itself.
    pub const MOST_GROWTH: u64 = 512;
}

/// What was rendered, how and on what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// Name and version of the renderer.
    pub renderer: String,
    /// The device's name.
    pub device: String,
    /// Whether that device is a CPU.
    pub software_device: bool,
    /// The name of the volume's file.
    pub volume: String,
    /// Voxels along x, y and z. Imported timings may lack them.
    pub volume_size: Option<[u32; 3]>,
    /// The size of a voxel along x, y and z.
    pub spacing: [f64; 3],
    /// Bytes of one voxel on the GPU.
    pub voxel_bytes: u32,
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// The size of a pixel that was read back.
    pub pixel_bytes: u32,
    /// The transfer function's name.
    pub transfer: String,
    /// The orbit's zoom.
    pub zoom: f64,
    /// Voxels between samples.
    pub step: f64,
    /// Whether framecast-render's rays passed over empty space.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip: bool,
    /// Frames in the orbit. An imported job may have fewer.
    pub frames: u32,
    /// The device's memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device_memory_bytes: Option<u64>,
    /// The type of the data's voxels, such as `int16`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voxel_type: Option<String>,
    /// The scan that was resampled to `volume_size`, if the data itself was not at hand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<StandIn>,
    /// The name of the file whose cameras were used in place of the orbit, and its digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera_path: Option<String>,
}

/// How much of a partition was timed, where the rest is estimated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// The times that were measured, each of one brick in one frame. There may be none.
    pub timed: u64,
    /// Nine times in ten, the mean of the slowest brick's time is within e to this power of the truth.
    pub log_error: f64,
}

/// The times of one partition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// Ranks times the GPUs of each.
    pub bricks: u32,
    /// By frame, then by brick. Empty if a brick did not fit the device.
    ///
    /// In a sample, a frame may have fewer times: evenly spaced ones from the fastest to the slowest.
    pub render_ms: Vec<Vec<f64>>,
    /// The readback within the slowest brick's time, as a mean over the frames, if it was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub readback_ms: Option<f64>,
    /// The slowest brick's time in ParaView's interactive frames, as a mean over them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interactive_ms: Option<f64>,
    /// Present unless every time was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
}

impl Split {
    /// A time for every brick, by frame. Those of a shortened sample are in order of length.
    pub fn times_of_all_bricks(&self) -> Vec<Vec<f64>> {
        self.render_ms.iter().map(|frame| evenly_spaced(frame, self.bricks as usize)).collect()
    }
}

/// Every brick's time in every frame, for some numbers of bricks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProfileData {
    /// What was measured.
    #[serde(flatten)]
    pub subject: Subject,
    /// The share of the finished image that is not empty, as a mean over the orbit.
    pub active_fraction: Option<f64>,
    /// The time that this machine's CPU takes to blend one pixel.
    pub blend_ns: Option<f64>,
    /// The day on which it was finished, in UTC, as in `2026-03-31`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// What ParaView adds to a parallel frame, beyond its bricks' times and IceT.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overhead_ms: Option<f64>,
    /// Nine times in ten, a slow brick that is timed again is within e to this power of its first
    /// time. It is the error of the counts that have no [`Sample`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat_log_error: Option<f64>,
    /// One entry for each number of bricks.
    pub splits: Vec<Split>,
}

impl ProfileData {
    /// Reads and checks a file's text.
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        let profile: Self = FORMAT.parse(text)?;
        profile.check().map_err(|cause| FORMAT.damaged(cause))?;
        Ok(profile)
    }

    /// The oldest format version whose readers predict the right times from it. One that misses
    /// `repeat_log_error` or `skip` is as sure as it is of any other full profile.
    pub fn version(&self) -> u32 {
        let is_sampled = self.splits.iter().any(|split| split.sample.is_some());
        let Subject { stand_in, camera_path, .. } = &self.subject;
        let has_new_key = stand_in.is_some() || camera_path.is_some() || self.overhead_ms.is_some();
        if is_sampled || has_new_key { 2 } else { 1 }
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        Format { version: self.version(), ..FORMAT }.to_bytes(self)
    }

    /// The settings that it gives to a query that lacks them.
    pub fn settings(&self) -> PartialSettings {
        PartialSettings {
            pixel_bytes: Some(self.subject.pixel_bytes),
            active_fraction: self.active_fraction,
            blend_ns: self.blend_ns,
            ..PartialSettings::default()
        }
    }

    /// The numbers of bricks that have times.
    pub fn counts(&self) -> Vec<u32> {
        let timed = self.splits.iter().filter(|s| !s.render_ms.is_empty());
        timed.map(|split| split.bricks).collect()
    }

    fn check(&self) -> Result<(), String> {
        self.settings().check().map_err(|e| e.to_string())?;
        let Subject { zoom, step, spacing: [x, y, z], .. } = self.subject;
        if ![zoom, step, x, y, z].iter().all(|length| (1e-30..=1e30).contains(length)) {
            return Err("its zoom, step and spacing must be above 0".to_owned());
        }
        if self.subject.device_memory_bytes == Some(0) {
            return Err("its device has no memory".to_owned());
        }
        if self.subject.stand_in.is_some() && self.subject.volume_size.is_none() {
            return Err("it is a stand-in for a volume of no size".to_owned());
        }
        let interactive_ms = self.splits.iter().filter_map(|split| split.interactive_ms);
        if !interactive_ms.chain(self.overhead_ms).all(|ms| (0.0..=LONGEST_MS).contains(&ms)) {
            return Err("its overhead_ms and interactive_ms must be 0 to a day".to_owned());
        }
        if self.repeat_log_error.is_some_and(|error| !(0.0..=MOST_LOG_ERROR).contains(&error)) {
            return Err(format!("its repeat_log_error is not 0 to {MOST_LOG_ERROR}"));
        }
        let mut seen = std::collections::HashSet::new();
        for Split { bricks, render_ms, readback_ms, sample, .. } in &self.splits {
            let frames = self.subject.frames as usize;
            let most = *bricks as usize;
            let lengths = if sample.is_some() { most.min(2)..=most } else { most..=most };
            let whole = render_ms.len() <= frames
                && render_ms.iter().all(|frame| lengths.contains(&frame.len()));
            if !seen.insert(bricks) {
                return Err(format!("it has two entries for {bricks} bricks"));
            } else if readback_ms.is_some_and(|ms| ms < 0.0) {
                return Err(format!("the readback of {bricks} bricks is negative"));
            } else if sample.is_some_and(|own| !(0.0..=MOST_LOG_ERROR).contains(&own.log_error)) {
                return Err(format!("the error of {bricks} bricks is not 0 to {MOST_LOG_ERROR}"));
            } else if render_ms.is_empty() {
                continue;
            } else if !whole {
                return Err(format!(
                    "the entry for {bricks} bricks is not {frames} frames of {bricks} times"
                ));
            }
            RenderTimes::of_frames(render_ms).map_err(|e| format!("at {bricks} bricks, {e}"))?;
        }
        Ok(())
    }
}
