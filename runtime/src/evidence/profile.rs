//! How far a question lies from a profile, and how far its times may be off there.

use framecast_core::renderer::without_version;

use super::distance::{Axis, Distance, Measured};
use crate::profile::{Profile, Stretch};
use crate::resolve::ResolvedQuery;
use crate::warning::Warning;

/// What each doubling from a profile adds, as a logarithm.
struct PerDoubling {
    bricks: f64,
    /// Of the pixels, the voxels and a voxel's bytes. `scripts/accuracy FOLDER sizes` prints the
    /// least that holds nine in ten rows of the scans that may be fitted.
    size: f64,
}

/// Where every voxel is sampled. That of the bricks is sized on the stored profiles of a GPU.
const SAMPLING_ALL: PerDoubling = PerDoubling { bricks: 0.15, size: 0.05 };
/// Where empty space is skipped. The slowest brick is then the one that has the subject, which a
/// further split may leave whole, so its time may hardly fall.
const SKIPPING: PerDoubling = PerDoubling { bricks: 0.5, size: 0.12 };
/// What any extension adds: that of half a doubling of the bricks.
const LEAST: f64 = SAMPLING_ALL.bricks / 2.0;
/// The stored profiles of a GPU test eight times the bricks, the voxels or the pixels.
const TESTED_DOUBLINGS: f64 = 3.0;
/// Shapes that differ by less are the same but for rounding.
const SAME_SHAPE_DOUBLINGS: f64 = 0.1;

/// What a stand-in adds for each doubling of the scan's side, and once more for being another scan.
/// `scripts/accuracy FOLDER samples` checks it on real scans.
#[cfg(feature = "files")]
const PER_DOUBLING_OF_STAND_IN: f64 = 0.05;
/// The same where empty space is skipped, since a coarse scan has other empty space than the data.
/// It holds about nine in ten counts of five scans that are not among those.
#[cfg(feature = "files")]
const PER_DOUBLING_OF_SKIPPING_STAND_IN: f64 = 0.2;

/// The `log_uncertainty` of a count that a profile has, from the error of its `timing`, by sampling
/// or by the machine's noise, and from the doublings of any `stand_in`.
#[cfg(feature = "files")]
pub(crate) fn of_measured_profile(timing: f64, stand_in: Option<f64>, skips: bool) -> f64 {
    let each = if skips { PER_DOUBLING_OF_SKIPPING_STAND_IN } else { PER_DOUBLING_OF_STAND_IN };
    timing + stand_in.map_or(0.0, |doublings| each * (1.0 + doublings))
}

/// What is added to that after this `stretch`.
///
/// `spread` is how far the ways to extend them lie to either side, as a logarithm.
pub(crate) fn of_extended_profile(stretch: Stretch, spread: f64, skips: bool) -> f64 {
    let each = if skips { SKIPPING } else { SAMPLING_ALL };
    let of_bricks = (each.bricks * stretch.bricks).max(LEAST);
    let of_size = each.size * (stretch.pixels + stretch.voxels + stretch.voxel_type);
    // Times of zero give no spread.
    of_bricks + of_size + spread.max(0.0)
}

/// Adds how far a query, whose answer has these `warnings`, lies from its render times.
pub(super) fn add_distances(
    resolved: &ResolvedQuery<'_>,
    profile: Option<&Profile>,
    warnings: &[Warning],
    distances: &mut Vec<Distance>,
) {
    let unknown = |axis| Distance::unknown(Measured::RenderTimes, axis);
    for warning in warnings {
        match warning {
            Warning::Estimated { .. }
            | Warning::UnmeasuredGpu { .. }
            | Warning::AssumedSpeedup { .. }
                if !distances.contains(&unknown(Axis::Gpu)) =>
            {
                distances.push(unknown(Axis::Gpu));
            }
            Warning::NotParaViewsTimes | Warning::AssumedWindow
                if !distances.contains(&unknown(Axis::Renderer)) =>
            {
                distances.push(unknown(Axis::Renderer));
            }
            Warning::DoesNotFit { .. } => distances.push(unknown(Axis::Memory)),
            _ => {}
        }
    }
    let Some(profile) = profile else {
        let is_guess =
            |one: &Warning| matches!(one, Warning::ConstantLoad | Warning::UncertainTimes);
        distances.extend(warnings.iter().any(is_guess).then(|| unknown(Axis::Load)));
        return;
    };
    let settings = &resolved.settings;
    let stretch =
        profile.stretch(settings.values.bricks(), resolved.query.profiled_image(), settings.volume);
    // Other sizes have been tested with our camera and raycaster only.
    let renderer = without_version(profile.renderer());
    let is_ours = resolved.context.card.is_some_and(|card| card.renderer == renderer);
    // No GPU's profile tests a raycaster that skips, whose slowest brick follows the data.
    let skips = profile.skips_empty_space();
    let sizes_tested = if is_ours && !skips { TESTED_DOUBLINGS } else { 0.0 };
    let [fewest, most] = profile.brick_range();
    let is_in_range = (fewest..=most).contains(&settings.values.bricks());
    let counts_tested = if is_in_range || !skips { TESTED_DOUBLINGS } else { 0.0 };
    // Other shapes and types have been tested on no GPU, whose caches they would try. Neither has
    // a stand-in.
    let all = [
        (Axis::Ranks, stretch.bricks, counts_tested),
        (Axis::Pixels, stretch.pixels, sizes_tested),
        (Axis::Voxels, stretch.voxels, sizes_tested),
        (Axis::Shape, if stretch.shape > SAME_SHAPE_DOUBLINGS { stretch.shape } else { 0.0 }, 0.0),
        (Axis::VoxelType, stretch.voxel_type, 0.0),
        (Axis::StandIn, profile.stand_in_doublings().unwrap_or(0.0), 0.0),
    ];
    for (axis, doublings, tested) in all.into_iter().filter(|(_, doublings, _)| *doublings > 0.0) {
        distances.push(Distance::new(Measured::RenderTimes, axis, doublings, tested));
    }
    let is_empty = profile.settings().active_fraction == Some(0.0);
    distances.extend(is_empty.then(|| unknown(Axis::Subject)));
    let is_within = is_in_range && stretch.pixels + stretch.voxels == 0.0;
    distances.extend((profile.follows_path() && !is_within).then(|| unknown(Axis::View)));
}
