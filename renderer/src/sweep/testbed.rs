//! Running a full-size point on a testbed's slow links.
//!
//! A frame's times depend only on the ratios between them. So a small image crosses the slow link,
//! every other time is stretched by as much as the transfer was, and the result is divided by that.

use anyhow::{Result, ensure};
use framecast::{Image, Scheme};
use framecast_core::cost::HANDLING_SHARE;
use framecast_core::schedule::Schedule;
use framecast_core::statistics::rounded;
use framecast_core::time::duration;
use rand::Rng;

use super::file::Emulated;
use super::point::{Hardware, Point};
use crate::composite::{CompositorSettings, MOST_CHUNK_PIXELS};

/// Below this the links' bursts and the ranks' naps set the pace, not the links.
const SHORTEST_TRANSFER_MS: f64 = 40.0;
/// Smaller messages would cost more in headers than they save by overlapping.
const SMALLEST_MESSAGE_BYTES: usize = 16 << 10;
/// The same for the few pieces that are cut off to be passed on sooner.
const SMALLEST_PIECE_BYTES: usize = 4 << 10;

/// A smaller image would have too few pixels for every rank to own some.
const FEWEST_PIXELS: f64 = 512.0;

/// How one point is really run.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    /// The image that is composited.
    pub image: Image,
    pub settings: CompositorSettings,
    /// Real time over the time that is recorded.
    pub stretch: f64,
    /// A rank that is ready this long before the slowest has by then done all that it can.
    window_ms: Option<f64>,
}

fn transfer_ms(bytes: f64, link_gbps: f64) -> f64 {
    bytes * 8.0 / link_gbps / 1e6
}

impl Emulated {
    pub fn draw(&self, random: &mut impl Rng) -> Hardware {
        Hardware {
            link_gbps: rounded(self.link_gbps.0.draw(random)),
            latency_us: self.latency_us.map_or(0.0, |us| rounded(us.0.draw(random))),
            blend_ns: self.blend_ns.map(|ns| rounded(ns.0.draw(random))),
        }
    }

    pub fn check(&self, testbed_gbps: f64) -> Result<()> {
        let ms = transfer_ms(f64::from(self.image_kib) * 1024.0, testbed_gbps);
        ensure!(
            (SHORTEST_TRANSFER_MS..=60_000.0).contains(&ms),
            "[testbed] an image of {} KiB crosses this testbed's link in {ms:.0} ms, and only \
             40 ms to a minute is taken; change image_kib or the testbed's --mbps",
            self.image_kib
        );
        Ok(())
    }

    /// Scales `point` to links of `testbed_gbps`, each of which `sharing` ranks use.
    pub fn scale(
        &self,
        point: &Point,
        settings: CompositorSettings,
        testbed_gbps: f64,
        sharing: u32,
        hardware: Hardware,
        blend_ns: f64,
    ) -> Result<Scaled> {
        let size = f64::from(settings.pixel.bytes());
        let pixels = point.image.pixels() as f64;
        let wire_ms = transfer_ms(pixels * size, hardware.link_gbps);
        let blend_ms = blend_ns * pixels / 1e6;
        // Naive's root takes in every image. In no other scheme does a rank take in one and a half.
        let exchange_ms = |others: f64| match point.scheme {
            Scheme::Naive => f64::from(point.ranks) * (wire_ms + blend_ms),
            _ => others * (f64::from(sharing) * wire_ms + blend_ms),
        };
        let steps = Schedule { scheme: point.scheme.into(), ranks: point.ranks, root: 0 }.steps(0);
        let waits = |partners: usize| 1.0 + HANDLING_SHARE * partners as f64;
        let latency_ms = hardware.latency_us / 1e3;
        let steps_ms = latency_ms * steps.iter().map(|s| waits(s.partners())).sum::<f64>();
        let gather_ms = wire_ms + latency_ms * waits(point.ranks as usize);

        let mut bytes = f64::from(self.image_kib) * 1024.0;
        if let Some(pace_ms) = self.pace_ms {
            let in_images = (exchange_ms(1.0) + steps_ms + gather_ms) / wire_ms;
            let paced = f64::from(pace_ms.get()) / in_images / transfer_ms(1.0, testbed_gbps);
            bytes = bytes.min(paced.max(FEWEST_PIXELS * size));
        }
        let shrink = (bytes / size / pixels).sqrt();
        let side = |side: u32| ((f64::from(side) * shrink).round() as u32).max(1);
        let image = Image::new(side(point.image.width()), side(point.image.height()))?;
        let share = image.pixels() as f64 / pixels;
        let stretch = transfer_ms(image.pixels() as f64 * size, testbed_gbps) / wire_ms;
        let smallest = SMALLEST_MESSAGE_BYTES / size as usize;
        Ok(Scaled {
            image,
            settings: CompositorSettings {
                chunk_pixels: ((MOST_CHUNK_PIXELS as f64 * share) as usize)
                    .clamp(smallest, MOST_CHUNK_PIXELS),
                least_piece_pixels: ((settings.least_piece_pixels as f64 * share) as usize)
                    .max(SMALLEST_PIECE_BYTES / size as usize),
                stretched_blend_ns: Some(blend_ns * stretch / share),
                added_latency: duration(latency_ms * stretch),
                ..settings
            },
            stretch,
            window_ms: self.shorten.then_some((exchange_ms(1.5) + steps_ms) * stretch),
        })
    }
}

impl Scaled {
    /// A point that runs as it is.
    pub fn unscaled(image: Image, settings: CompositorSettings) -> Self {
        Self { image, settings, stretch: 1.0, window_ms: None }
    }

    /// How much real time can be cut off the start of a frame with these real stalls.
    pub fn idle_start_ms(&self, stalls_ms: &[f64]) -> f64 {
        let Some(window) = self.window_ms else { return 0.0 };
        let shortest = stalls_ms.iter().copied().fold(f64::INFINITY, f64::min);
        shortest.max(framecast_core::statistics::longest(stalls_ms) - window)
    }
}
