//! A profile's times on a GPU that is assumed to be faster, but reads back no faster.

use std::ops::RangeInclusive;

use super::local::{Counter, View};
use super::measured::{Measured, TYPICAL_NS};
use crate::{Image, Load, Result};

/// The speed-ups that may be assumed.
pub const SPEEDUPS: RangeInclusive<f64> = 0.01..=1000.0;
/// The gigabytes a second at which a profile that does not record its readback is taken to have
/// moved pixels: over the bus, and then by one core into the picture.
pub const ASSUMED_READBACK_RATE: f64 = 4.0;

/// Whether `profile` has its readback apart, so that [`ASSUMED_READBACK_RATE`] is not used.
#[cfg(feature = "files")]
pub fn records_readback(profile: &crate::Profile) -> bool {
    !profile.measured.readback_ms.is_empty()
}

impl Measured {
    /// The slowest brick's readback, which grows with its footprint.
    fn slowest_readback_ms(&self, counter: &mut Counter, bricks: u32, image: Image) -> Result<f64> {
        let mut footprint = |image: Image, bricks: u32| {
            let work = counter.slowest(&View { image, ..self.view }, bricks, &TYPICAL_NS);
            work.map(|[.., footprint]| footprint)
        };
        let pixel_ms = match self.readback_ms.iter().min_by_key(|(n, _)| n.abs_diff(bricks)) {
            Some((nearest, ms)) => ms / footprint(self.view.image, *nearest)?,
            None => f64::from(self.setup.pixel_bytes.unwrap_or(8)) / ASSUMED_READBACK_RATE / 1e6,
        };
        Ok(pixel_ms * footprint(image, bricks)?)
    }

    /// `load`, of so many `bricks` in `image`, with all but its readback divided by the speed-up.
    pub fn sped_up(
        &self,
        counter: &mut Counter,
        load: Load,
        bricks: u32,
        image: Image,
    ) -> Result<Load> {
        if self.speedup == 1.0 {
            return Ok(load);
        }
        let readback_ms = self.slowest_readback_ms(counter, bricks, image)?;
        let kept = (readback_ms / load.slowest_ms(bricks)).min(1.0);
        // A guess at the readback must not make a slower GPU look faster than it may be.
        let kept = if self.speedup < 1.0 && self.readback_ms.is_empty() { 0.0 } else { kept };
        load.scaled(kept + (1.0 - kept) / self.speedup)
    }
}
