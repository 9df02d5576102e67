//! `profile.json`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use framecast_core::local::View;
use framecast_core::profile_data::{FORMAT, ProfileData, Sample, StandIn, Subject};
use framecast_core::render_times::RenderTimes;

use super::stretch::enlargement;
use super::{Measured, Profile, Scene};
use crate::error::{Error, Result};
use crate::evidence;
use crate::file;
use crate::gpu::Gpu;
use crate::image::Image;
use crate::load::Load;
use crate::volume::Volume;

/// Doubles and 64-bit integers are drawn as floats, though some profiles give their size on disk.
const MOST_VOXEL_BYTES: u32 = 4;

fn scene(subject: &Subject) -> Option<Scene> {
    (!subject.volume.is_empty()).then(|| Scene {
        data: subject.volume.clone(),
        transfer: subject.transfer.clone(),
        zoom: subject.zoom,
        step: subject.step,
        skips: subject.skip,
        camera_path: subject.camera_path.clone(),
    })
}

fn describe(subject: &Subject, scene: Option<&Scene>, volume: Option<Volume>) -> String {
    let size = volume.map_or("unknown size".to_owned(), |volume| format!("{volume} voxels"));
    let (data, view) = match scene {
        Some(Scene { data, transfer, zoom, step, skips, camera_path }) => {
            let bytes = volume.map(|volume| format!(" of {} bits", 8 * volume.voxel_bytes()));
            let role = match &subject.stand_in {
                Some(StandIn { volume_size: [x, y, z], .. }) => {
                    format!("({x}x{y}x{z}) as a stand-in for")
                }
                None => "at".to_owned(),
            };
            let camera = match camera_path {
                Some(path) => format!("the camera path {path}"),
                None => format!("zoom {zoom}"),
            };
            let data = format!("{data} {role} {size}{}", bytes.unwrap_or_default());
            let skipping = if *skips { ", skipping empty space" } else { "" };
            (data, format!("{camera}, step {step} and transfer function {transfer}{skipping}"))
        }
        None => (format!("unnamed data of {size}"), "an unknown view and type".to_owned()),
    };
    let Subject { width, height, renderer, device, .. } = subject;
    format!("{data}, in {width}x{height} pixels with {view}, by {renderer} on {device}")
}

fn describe_sample(samples: &[Sample], log_error: f64) -> String {
    let timed = samples.iter().map(|sample| sample.timed).fold(0, u64::saturating_add);
    let percent = (100.0 * log_error.exp_m1()).ceil();
    format!(", from a sample of {timed} brick times, with a sampling error of up to {percent}%")
}

fn measured(data: ProfileData) -> Result<Measured> {
    let settings = data.settings();
    let ProfileData { subject, splits, date, .. } = data;
    let image = Image::new(subject.width, subject.height)?;
    let voxel_bytes = subject.voxel_bytes.min(MOST_VOXEL_BYTES);
    let volume =
        subject.volume_size.map(|[x, y, z]| Volume::new(x, y, z)?.with_voxel_bytes(voxel_bytes));
    let volume = volume.transpose()?;
    let scene = scene(&subject);
    // An unknown volume is taken to be a cube. Only its shape matters.
    let size = subject.volume_size.unwrap_or([1024; 3]);
    let (unfit, timed): (Vec<_>, Vec<_>) =
        splits.iter().partition(|split| split.render_ms.is_empty());
    let stand_in = subject.stand_in.as_ref().map(|scan| scan.volume_size);
    let stand_in = stand_in.map(|[x, y, z]| Volume::new(x, y, z)).transpose()?;
    let enlargement = stand_in.zip(volume).map(|(scan, volume)| enlargement(scan, volume));
    let mut loads = BTreeMap::new();
    for split in timed {
        let timing = split.sample.map(|sample| sample.log_error).or(data.repeat_log_error);
        let log_uncertainty =
            evidence::of_measured_profile(timing.unwrap_or(0.0), enlargement, subject.skip);
        let times = RenderTimes { log_uncertainty, ..RenderTimes::of_frames(&split.render_ms)? };
        loads.insert(split.bricks, Load(times));
    }
    let samples = Vec::from_iter(splits.iter().filter_map(|split| split.sample));
    let sampling_log_error = samples.iter().map(|sample| sample.log_error).reduce(f64::max);
    let mut description = describe(&subject, scene.as_ref(), volume);
    description.extend(sampling_log_error.map(|error| describe_sample(&samples, error)));
    Ok(Measured {
        view: View {
            extent: std::array::from_fn(|axis| f64::from(size[axis]) * subject.spacing[axis]),
            step: subject.step * subject.spacing.into_iter().fold(f64::INFINITY, f64::min),
            zoom: subject.zoom,
            image: image.size(),
        },
        image,
        volume,
        description: description.into(),
        scene,
        renderer: subject.renderer.into(),
        gpu: Gpu::of_device(&subject.device),
        device: subject.device,
        is_software_device: subject.software_device,
        device_memory_bytes: subject.device_memory_bytes,
        date,
        voxel_type: subject.voxel_type,
        stand_in,
        sampling_log_error,
        settings,
        loads,
        interactive_ms: splits
            .iter()
            .filter_map(|one| Some((one.bricks, one.interactive_ms?)))
            .collect(),
        overhead_ms: data.overhead_ms,
        most_unfit: unfit.iter().map(|split| split.bricks).max(),
        readback_ms: splits.iter().filter_map(|one| Some((one.bricks, one.readback_ms?))).collect(),
    })
}

impl Profile {
    /// Reads a profile of up to 512 MiB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        file::open(path.as_ref(), Self::from_bytes)
    }

    /// The same from memory. Errors call the profile `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let measured = ProfileData::parse(&file::text(bytes))
            .and_then(|data| measured(data).map_err(|cause| FORMAT.damaged(cause)))
            .map_err(|cause| Error::unreadable_file(name, cause))?;
        let measured = Arc::new(measured);
        Ok(Self { measured, trend: Arc::default(), speedup: None, has_same_memory: true })
    }
}
