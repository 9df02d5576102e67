//! What only a profile of ParaView holds.

use framecast_core::renderer::is_paraview;

use super::Profile;
use crate::image::Image;

impl Profile {
    /// The part of a brick's time that ParaView spends on all of `image`, however small the brick.
    ///
    /// That is the readback. One rank reads nothing back, and spends it on finishing the frame.
    pub(super) fn whole_window_ms(&self, bricks: u32, image: Image) -> Option<f64> {
        let counts = self.measured.readback_ms.iter();
        let (_, ms) = counts
            .min_by_key(|(count, _)| ((**count > 1) != (bricks > 1), count.abs_diff(bricks)))?;
        let growth = image.pixels() as f64 / self.image().pixels() as f64;
        is_paraview(self.renderer()).then_some(ms * growth)
    }

    /// What ParaView adds to a parallel frame for each pixel of its window, if that was measured.
    pub(crate) fn window_ns(&self) -> Option<f64> {
        Some(self.measured.overhead_ms? * 1e6 / self.image().pixels() as f64)
    }

    pub(crate) fn has_interactive_times(&self) -> bool {
        !self.measured.interactive_ms.is_empty()
    }

    /// The share of a still frame's render that an interactive one takes, at the nearest count of
    /// `bricks` that has both. It can be far below a quarter, since rays are sampled more coarsely.
    pub(crate) fn interactive_share(&self, bricks: u32) -> Option<f64> {
        let counts = self.measured.interactive_ms.iter();
        let (count, ms) = counts.min_by_key(|(count, _)| count.abs_diff(bricks))?;
        Some(ms / self.load(*count)?.0.wait_ms(*count)).filter(|share| share.is_finite())
    }
}
