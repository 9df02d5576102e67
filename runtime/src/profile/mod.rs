mod bandwidth;
mod extend;
#[cfg(feature = "files")]
mod file;
mod paraview;
mod path;
mod resize;
mod scene;
mod speedup;
mod stretch;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use framecast_core::local::View;
use framecast_core::settings::PartialSettings;

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::image::Image;
use crate::load::Load;
use crate::volume::Volume;
pub use scene::Scene;
pub(crate) use speedup::ASSUMED_READBACK_RATE;
pub(crate) use stretch::Stretch;

/// Any mix of samples and surface finds much the same slowest brick.
const TYPICAL_NS: [f64; 3] = [1e-3, 3e-4, 0.0];

/// What a profile measured.
#[derive(Debug, PartialEq)]
struct Measured {
    /// What the camera saw.
    view: View,
    image: Image,
    /// If it is not known, the times are taken to be for any volume that is asked about.
    volume: Option<Volume>,
    scene: Option<Scene>,
    /// The data, its size, view and type, the renderer and the device, in words.
    description: Arc<str>,
    renderer: Arc<str>,
    device: String,
    is_software_device: bool,
    /// That device's data sheet, if it is known.
    gpu: Option<Gpu>,
    device_memory_bytes: Option<u64>,
    date: Option<String>,
    voxel_type: Option<String>,
    /// The scan that was resampled to `volume`.
    stand_in: Option<Volume>,
    /// The greatest `log_error` of any count, if some were sampled.
    sampling_log_error: Option<f64>,
    /// The pixel, its blend and the filled share of the image.
    settings: PartialSettings,
    /// By the number of bricks.
    loads: BTreeMap<u32, Load>,
    /// The most bricks of which one did not fit the device.
    most_unfit: Option<u32>,
    /// The slowest brick's readback by the number of bricks, where it was recorded.
    readback_ms: BTreeMap<u32, f64>,
    /// The same for its time in ParaView's interactive frames.
    interactive_ms: BTreeMap<u32, f64>,
    /// What ParaView adds to a parallel frame.
    overhead_ms: Option<f64>,
}

/// The brick times that `framecast-render profile` measured on one machine. Clones share them.
///
/// ```
/// # #[cfg(feature = "files")] {
/// # std::env::set_current_dir("../fixtures").unwrap();
/// let profile = framecast::Profile::open("profile-v1.json")?;
/// let frame = framecast::Predictor::embedded()?.predict(&profile.query(2)?)?;
/// assert_eq!(Some(frame.load()), profile.load(2));
/// # }
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    measured: Arc<Measured>,
    /// The slowest brick's milliseconds for a sample, for a unit of surface, and at any size.
    trend: Arc<OnceLock<Vec<f64>>>,
    /// How many times as fast as the profiled device a GPU is assumed to cast rays.
    pub(crate) speedup: Option<f64>,
    /// Whether bricks that did not fit the profiled device are refused.
    pub(crate) has_same_memory: bool,
    #[cfg(not(feature = "files"))]
    _never: without_files::Never,
}

/// Only a file gives a profile. A type with no value tells the compiler so, and a build that reads
/// no files then holds none of the code that extends one.
#[cfg(not(feature = "files"))]
mod without_files {
    #[derive(Clone, Debug)]
    pub struct Never {
        _value: std::convert::Infallible,
    }
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        self.measured == other.measured && self.speedup == other.speedup
    }
}

impl Profile {
    /// The size that was rendered.
    pub fn image(&self) -> Image {
        self.measured.image
    }

    /// The volume that was rendered. Imported timings may not say.
    pub fn volume(&self) -> Option<Volume> {
        self.measured.volume
    }

    /// The data and the view. Imported timings do not say.
    pub fn scene(&self) -> Option<&Scene> {
        self.measured.scene.as_ref()
    }

    /// Whether its raycaster is known to have passed over empty space.
    pub(crate) fn skips_empty_space(&self) -> bool {
        self.scene().is_some_and(Scene::skips_empty_space)
    }

    /// The numbers of bricks that have times. With one GPU a node, these are node counts.
    pub fn brick_counts(&self) -> Vec<u32> {
        self.measured.loads.keys().copied().collect()
    }

    /// The load with this many bricks, with each frame's real slowest, if it was measured.
    pub fn load(&self, bricks: u32) -> Option<&Load> {
        self.measured.loads.get(&bricks)
    }

    /// Name and version of the renderer.
    pub fn renderer(&self) -> &str {
        &self.measured.renderer
    }

    /// The name of the device that rendered.
    pub fn device(&self) -> &str {
        &self.measured.device
    }

    /// That device, if it is a known GPU.
    pub fn gpu(&self) -> Option<Gpu> {
        self.measured.gpu
    }

    /// Whether that device was a CPU, whose times say nothing about a GPU.
    pub fn is_software_device(&self) -> bool {
        self.measured.is_software_device
    }

    /// That device's memory, if it was recorded.
    pub fn device_memory_bytes(&self) -> Option<u64> {
        self.measured.device_memory_bytes
    }

    /// The day on which it was measured, as in `2026-03-31`, if that was recorded.
    pub fn date(&self) -> Option<&str> {
        self.measured.date.as_deref()
    }

    /// The type of the data's voxels, such as `int16`, if it was recorded.
    pub fn voxel_type(&self) -> Option<&str> {
        self.measured.voxel_type.as_deref()
    }

    /// The scan that was resampled to [`Self::volume`], if the data itself was not at hand.
    pub fn stand_in(&self) -> Option<Volume> {
        self.measured.stand_in
    }

    /// If only a sample of the bricks was timed, the share by which the slowest brick's time may be
    /// longer at the least certain count, such as 0.08. Each prediction's interval includes its own.
    pub fn sampling_error(&self) -> Option<f64> {
        self.measured.sampling_log_error.map(f64::exp_m1)
    }

    pub(crate) fn shared_renderer(&self) -> &Arc<str> {
        &self.measured.renderer
    }

    /// The fewest and the most bricks that have times.
    pub(crate) fn brick_range(&self) -> [u32; 2] {
        let counts = || self.measured.loads.keys().copied();
        [counts().next(), counts().next_back()].map(|count| count.unwrap_or(1))
    }

    pub(crate) fn description(&self) -> &Arc<str> {
        &self.measured.description
    }

    pub(crate) fn settings(&self) -> PartialSettings {
        self.measured.settings
    }

    /// How many times as much of `image` the volume fills as of the profiled one.
    pub(crate) fn filling(&self, image: Image) -> f64 {
        let view = self.measured.view;
        match image == self.image() {
            true => 1.0,
            false => View { image: image.size(), ..view }.box_fraction() / view.box_fraction(),
        }
    }

    /// Each side of `volume` over that of the profiled one.
    fn growth(&self, volume: Option<Volume>) -> [f64; 3] {
        let side = |volume: Volume, axis: usize| f64::from(volume.size()[axis]);
        let both = volume.zip(self.volume());
        [0, 1, 2].map(|axis| both.map_or(1.0, |(asked, had)| side(asked, axis) / side(had, axis)))
    }

    /// The bytes of `volume`'s voxel over those of the profiled one. Imported timings have no type.
    fn voxel_growth(&self, volume: Option<Volume>) -> f64 {
        let both = volume.zip(self.volume()).filter(|_| self.scene().is_some());
        both.map_or(1.0, |(asked, had)| {
            f64::from(asked.voxel_bytes()) / f64::from(had.voxel_bytes())
        })
    }

    /// Fails if so many bricks of `volume` are known not to fit the device, or nothing was timed.
    pub(crate) fn check_fit(&self, bricks: u32, volume: Option<Volume>) -> Result<()> {
        let growth = self.growth(volume);
        let as_profiled = f64::from(bricks) / growth.iter().product::<f64>();
        let is_timed = growth == [1.0; 3] && self.load(bricks).is_some();
        let most_unfit = self.measured.most_unfit.filter(|_| self.has_same_memory && !is_timed);
        if self.measured.loads.is_empty()
            || most_unfit.is_some_and(|most| as_profiled <= most.into())
        {
            let device = self.device();
            let cause = format!(
                "one of {bricks} bricks does not fit the profiled device, {device}; use more nodes"
            );
            return Err(Error::invalid("nodes", cause));
        }
        Ok(())
    }
}
