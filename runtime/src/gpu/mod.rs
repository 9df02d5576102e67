//! GPUs that are named and not measured.
//!
//! A [`Gpu`] is a row of the [`table`]. Its [`memory`] decides which bricks fit, and its bandwidth
//! gives the first [`estimate`] of the render times.

pub(crate) mod estimate;
pub(crate) mod memory;
mod table;

use std::{fmt, str::FromStr};

use framecast_core::renderer::{OUR_RENDERER, is_paraview};

use crate::error::{Error, Result};
use crate::query::Query;
use table::{GPUS, Graphics, Row};

/// Words of a name that tell no two GPUs apart.
const FILLERS: [&str; 11] = [
    "nvidia",
    "amd",
    "geforce",
    "quadro",
    "tesla",
    "instinct",
    "generation",
    "edition",
    "blackwell",
    "tensor",
    "core",
];

/// A model of GPU, with the figures of its data sheet.
///
/// ```
/// use framecast::Gpu;
///
/// let gpu = Gpu::named("RTX 6000 Ada")?;
/// assert_eq!((gpu.key(), gpu.memory_bytes()), ("rtx-6000-ada", 48_000_000_000));
/// assert_eq!(Gpu::of_device("NVIDIA RTX 6000 Ada Generation"), Some(gpu));
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gpu(&'static Row);

/// The letters and digits that matter in `name`.
fn bare(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !FILLERS.contains(word)).collect()
}

impl Gpu {
    /// All that are known.
    pub fn all() -> impl Iterator<Item = Self> {
        GPUS.iter().map(Self)
    }

    /// The one with this key or name, in any case and with any spaces or hyphens.
    pub fn named(name: &str) -> Result<Self> {
        Self::of_device(name).ok_or_else(|| {
            let keys = Vec::from_iter(Self::all().map(Self::key)).join(", ");
            let cause = format!("no GPU is called {name:?}; profile on it, or give one of {keys}");
            Error::invalid("gpu", cause)
        })
    }

    /// The one that its driver calls `device`, if it is known.
    pub fn of_device(device: &str) -> Option<Self> {
        // OpenGL adds the bus and the CPU's instructions, as in `NVIDIA L40S/PCIe/SSE2`.
        let wanted = bare(device.split('/').next()?);
        let matches = |key: &str| key.chars().filter(|c| *c != '-').eq(wanted.chars());
        Self::all().find(|gpu| matches(gpu.key()) || gpu.0.aliases.iter().any(|own| matches(own)))
    }

    /// What `--gpu` calls it, such as `l40s`.
    pub fn key(self) -> &'static str {
        self.0.key
    }

    /// What its maker calls it.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Its memory. A data sheet's GB is taken as 10⁹ bytes, which is never more than it has.
    pub fn memory_bytes(self) -> u64 {
        (self.0.memory_gb * 1e9) as u64
    }

    /// Its memory's peak rate, in 10⁹ bytes a second.
    pub fn memory_gigabytes_per_second(self) -> f64 {
        self.0.gigabytes_per_second
    }

    /// Whether it runs Vulkan, which `framecast-render` needs.
    pub fn has_vulkan(self) -> bool {
        matches!(self.0.graphics, Graphics::Full | Graphics::FewUnits)
    }

    /// Whether all of it runs OpenGL, with which ParaView draws.
    pub fn has_full_graphics(self) -> bool {
        matches!(self.0.graphics, Graphics::Full | Graphics::OpenGlOnly)
    }

    /// What keeps it from running `renderer` well, in words. No renderer stands for ours.
    pub fn shortcoming(self, renderer: Option<&str>) -> Option<&'static str> {
        let is_ours = renderer.is_none_or(|name| name == OUR_RENDERER);
        let is_paraview = renderer.is_some_and(is_paraview);
        match self.0.graphics {
            Graphics::None | Graphics::OpenGlOnly if is_ours => {
                Some("has no Vulkan, so framecast-render does not run on it")
            }
            Graphics::None if is_paraview => Some("has no OpenGL, so ParaView cannot draw on it"),
            Graphics::FewUnits if is_paraview => {
                Some("runs OpenGL on only a few of its units, so ParaView may be far slower on it")
            }
            _ => None,
        }
    }
}

impl FromStr for Gpu {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::named(name)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Query {
    /// Names the nodes' GPU. A node count whose bricks do not fit it is refused.
    ///
    /// With no render times from anywhere, they are estimated from it and the volume. Those of a
    /// profile of another known GPU are scaled by the two bandwidths. Neither is ever safe.
    ///
    /// ```
    /// use framecast::{Basis, Image, Predictor, Query, Volume};
    ///
    /// let volume = Volume::new(4096, 4096, 4096)?.with_voxel_bytes(4)?;
    /// let on = |nodes| Query::for_volume(Image::new(3840, 2160)?, nodes, volume);
    /// let (predictor, gpu) = (Predictor::embedded()?, "l40s".parse()?);
    /// assert_eq!(predictor.predict(&on(8)?.with_gpu(gpu))?.basis(), Basis::Estimated);
    /// assert!(predictor.predict(&on(4)?.with_gpu(gpu)).is_err());
    /// # Ok::<(), framecast::Error>(())
    /// ```
    #[must_use]
    pub fn with_gpu(mut self, gpu: Gpu) -> Self {
        if let Some(profile) = &mut self.profile {
            profile.has_same_memory = profile.gpu() == Some(gpu);
        }
        Self { gpu: Some(gpu), ..self }
    }

    /// Sets the memory of one GPU, in place of the named or the profiled one's.
    #[must_use]
    pub fn with_gpu_memory(self, bytes: u64) -> Self {
        Self { gpu_bytes: Some(bytes), ..self }
    }

    /// The GPU, if one was named.
    pub fn gpu(&self) -> Option<Gpu> {
        self.gpu
    }
}
