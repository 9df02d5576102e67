//! Cutting an image into the rectangles that are drawn at a time.
//!
//! A driver resets a GPU whose submission runs for 2 s, so each has a limit on its samples. The
//! limit is fixed and not learnt from times, which say nothing of the next view's empty space.

use framecast::{Image, PixelFormat};
use framecast_core::orbit::Footprint;

use super::STRIP_BYTES;
use super::devices::DeviceInfo;

/// The side of the shaders' workgroups. A thinner strip takes as long as one of this height.
pub(super) const GROUP_SIDE: u32 = 8;

/// Every device can bind so many bytes of a buffer, from a multiple of [`BINDING_ALIGNMENT`] on.
const BINDING_BYTES: u64 = 1 << 27;
pub(super) const BINDING_ALIGNMENT: u64 = 256;

/// Every device can dispatch so many workgroups along an axis. A row is delivered by its own.
const MOST_GROUPS: u64 = 65_535;

/// One of a frame's rectangles.
#[derive(Clone, Debug)]
pub struct Strip {
    /// Its place among them.
    pub index: usize,
    /// Its pixels: at least one.
    pub area: Footprint,
}

impl Strip {
    /// The most rows of a picture that a device can write into at once.
    pub fn most_rows(image: Image, format: PixelFormat) -> u32 {
        let row_bytes = u64::from(image.width()) * u64::from(format.bytes());
        ((BINDING_BYTES - BINDING_ALIGNMENT) / row_bytes).min(MOST_GROUPS) as u32
    }
}

impl DeviceInfo {
    /// The bytes of a strip that suit the device. A GPU needs many rays at once to be busy. A CPU
    /// does not, and its buffers count against the rank's own memory, so they follow the image.
    fn strip_bytes(&self, image_bytes: u64) -> u64 {
        match self.software {
            true => (image_bytes / 12).clamp(STRIP_BYTES / 16, STRIP_BYTES),
            false => STRIP_BYTES,
        }
    }

    /// The samples that a slow device of this kind takes in about half a second.
    fn most_samples(&self) -> u64 {
        const SLOW_GPU_SAMPLES: u64 = 1 << 28;
        if self.software {
            1 << 25
        } else if self.discrete {
            // A card reads all its memory some 20 times a second or more, and a sample that
            // misses the cache reads about 32 bytes.
            (self.memory_bytes / 4).max(SLOW_GPU_SAMPLES)
        } else {
            SLOW_GPU_SAMPLES
        }
    }

    /// The fewest samples that a ray takes between two looks at the cells, if none takes more than
    /// `ray_samples` in all. Shorter runs would leave the rays that run in step waiting for each other.
    ///
    /// lavapipe ends all loops without a word after 65,535 turns in all, of up to 16 rays that may
    /// each wait for the others. So a long ray skips only up to the first cell that it meets there.
    pub(super) fn least_run(&self, ray_samples: u64) -> u64 {
        const LONG_RAY: u64 = 3000;
        if self.software && ray_samples > LONG_RAY { ray_samples } else { 16 }
    }

    /// The stride at which so many `rows` of workgroups go through a strip. It reaches each row once.
    ///
    /// A software device gives each thread one range of workgroups, and waits for the slowest. The
    /// golden ratio spreads any range evenly over the strip. A GPU's caches gain from neighbours.
    pub(super) fn row_stride(&self, rows: u32) -> u32 {
        const GOLDEN_SHARE: f64 = 0.618;
        if !self.software {
            return 1;
        }
        let first = (GOLDEN_SHARE * f64::from(rows)) as u32;
        let reaches_all = |stride: &u32| (1..rows).all(|row| !(row * stride).is_multiple_of(rows));
        (first..rows).find(reaches_all).unwrap_or(1)
    }

    /// The most pixels of one strip, if no ray takes more than `ray_samples`.
    pub fn strip_pixels(&self, image: Image, format: PixelFormat, ray_samples: u64) -> u32 {
        let pixel_bytes = u64::from(format.bytes());
        let by_memory = self.strip_bytes(image.pixels() * pixel_bytes) / pixel_bytes;
        by_memory.min(self.most_samples() / ray_samples.max(1)) as u32
    }
}

/// Covers `footprint` with rectangles of up to `most_pixels` and `most_rows`, or of one workgroup
/// if that is more.
pub fn strips(
    footprint: &Footprint,
    most_pixels: u32,
    most_rows: u32,
) -> impl Iterator<Item = Footprint> + use<> {
    let whole_groups = |pixels: u32| (pixels / GROUP_SIDE).max(1) * GROUP_SIDE;
    let Footprint { x, y } = footprint.clone();
    let width = (x.len() as u32).clamp(1, whole_groups(most_pixels / GROUP_SIDE));
    let height = match (most_pixels / width).min(most_rows) {
        rows if rows as usize >= y.len() => rows.max(1),
        rows => whole_groups(rows),
    };
    y.clone().step_by(height as usize).flat_map(move |top| {
        let rows = top..y.end.min(top + height);
        let strip =
            move |left: u32| Footprint { x: left..x.end.min(left + width), y: rows.clone() };
        x.clone().step_by(width as usize).map(strip)
    })
}
