//! Running a full-size point on a testbed's slow links.
//!
//! A frame's times depend only on the ratios between them. So a small image crosses the slow link,
//! every other time is stretched by as much as the transfer was, and the result is divided by that.

use anyhow::{Result, ensure};
use framecast::{Image, Scheme};

use super::file::Emulated;
use super::plan::Point;
use crate::composite::{MOST_CHUNK_PIXELS, Settings};

/// Below this the links' bursts and the ranks' naps set the pace, not the links.
const SHORTEST_TRANSFER_MS: f64 = 40.0;
/// Smaller messages would cost more in headers than they save by overlapping.
const SMALLEST_MESSAGE_BYTES: usize = 16 << 10;

/// How one point is really run.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    /// The image that is composited.
    pub image: Image,
    pub settings: Settings,
    /// Real time over the time that is recorded.
    pub stretch: f64,
    /// A rank that is ready this long before the slowest has by then done all that it can.
    window_ms: Option<f64>,
}

fn transfer_ms(bytes: f64, link_gbps: f64) -> f64 {
    bytes * 8.0 / link_gbps / 1e6
}

impl Emulated {
    pub fn check(&self, testbed_gbps: f64) -> Result<()> {
        let positive = |value: f64| value.is_finite() && value > 0.0;
        ensure!(
            positive(self.link_gbps) && self.blend_ns.is_none_or(positive),
            "[testbed] link_gbps and blend_ns must be above 0"
        );
        let ms = transfer_ms(f64::from(self.image_kib) * 1024.0, testbed_gbps);
        ensure!(
            (SHORTEST_TRANSFER_MS..=60_000.0).contains(&ms),
            "[testbed] an image of {} KiB crosses this testbed's link in {ms:.0} ms, and only \
             40 ms to a minute is taken; change image_kib or the testbed's --mbps",
            self.image_kib
        );
        Ok(())
    }

    /// Scales `point` to links of `testbed_gbps`, with a blend of `blend_ns` at full size.
    pub fn scale(
        &self,
        point: &Point,
        settings: Settings,
        testbed_gbps: f64,
        blend_ns: f64,
    ) -> Result<Scaled> {
        let (size, pixels) = (f64::from(settings.pixel.bytes()), point.image.pixels() as f64);
        let shrink = (f64::from(self.image_kib) * 1024.0 / size / pixels).sqrt();
        let side = |side: u32| ((f64::from(side) * shrink).round() as u32).max(1);
        let image = Image::new(side(point.image.width()), side(point.image.height()))?;
        let share = image.pixels() as f64 / pixels;
        let wire_ms = transfer_ms(image.pixels() as f64 * size, testbed_gbps);
        let stretch = wire_ms / transfer_ms(pixels * size, self.link_gbps);
        let smallest = SMALLEST_MESSAGE_BYTES / size as usize;
        // Naive's root takes in every image. In no other scheme does a rank take in one and a half.
        let images = if point.scheme == Scheme::Naive { f64::from(point.ranks) } else { 1.5 };
        let blend_ms = blend_ns * pixels / 1e6 * stretch;
        Ok(Scaled {
            image,
            settings: Settings {
                chunk_pixels: ((MOST_CHUNK_PIXELS as f64 * share) as usize)
                    .clamp(smallest, MOST_CHUNK_PIXELS),
                stretched_blend_ns: Some(blend_ns * stretch / share),
                ..settings
            },
            stretch,
            window_ms: self.shorten.then_some(images * (wire_ms + blend_ms)),
        })
    }
}

impl Scaled {
    /// A point that runs as it is.
    pub fn unscaled(image: Image, settings: Settings) -> Self {
        Self { image, settings, stretch: 1.0, window_ms: None }
    }

    /// How much real time can be cut off the start of a frame with these real stalls.
    pub fn idle_start_ms(&self, stalls_ms: &[f64]) -> f64 {
        let Some(window) = self.window_ms else { return 0.0 };
        let shortest = stalls_ms.iter().copied().fold(f64::INFINITY, f64::min);
        shortest.max(framecast::internal::frames::longest(stalls_ms) - window)
    }
}
