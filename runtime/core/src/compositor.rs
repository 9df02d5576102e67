//! A compositor, as the [cost](crate::cost) sees it: which schedule it runs, what overlaps, and
//! what each step costs.

use std::sync::Arc;

use crate::constants::{Constant, Constants};
use crate::local::View;
use crate::schedule::{Schedule, Stage, radix_kr};
use crate::settings::Settings;

/// What framecast-render takes to blend a pixel of this size on one core. Memory sets its pace:
/// three servers took 1.1, 2.2 and 2.5 ns for 8 bytes, and this is the middle one.
pub fn nominal_blend_ns(pixel_bytes: u32) -> f64 {
    2.2 / 8.0 * f64::from(pixel_bytes)
}

/// The share of the image inside the largest footprint of a rank, for a cube that just fits the view.
fn footprint_share(settings: &Settings) -> f64 {
    const SIDE: u32 = 1024;
    const FOOTPRINT_ALONE: [f64; 3] = [0.0, 0.0, 1.0];
    let work = View::standard([1; 3], [SIDE; 2]).slowest_work(settings.ranks, &FOOTPRINT_ALONE);
    let of_square = work.map_or(1.0, |[.., footprint]| footprint / f64::from(SIDE * SIDE));
    of_square * settings.aspect.min(1.0 / settings.aspect)
}

/// Which schedule a compositor runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The scheme of its settings.
    Chosen,
    /// IceT's [`radix_kr`] on interlaced images. Its settings call that `radix-k`.
    RadixKr,
}

/// What a compositor pays to work on run-length encoded images, which it decodes before they are
/// gathered. Each figure is a pixel's time over that of a blended one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    /// To encode a filled pixel.
    pub encode: f64,
    /// To copy one, when an image is interlaced or cut up.
    pub copy: f64,
    /// To decode one.
    pub decode_filled: f64,
    /// To decode an empty one.
    pub decode_empty: f64,
}

/// How ranks are put in the order in which they composite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankOrder {
    /// By a k-d tree that halves the ranks, which keeps a node's ranks together only on 2ᵏ nodes.
    KdTree,
    /// Node by node.
    ByNode,
}

/// Whose pixels set the CPU's time in a step that gives some ranks more than others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Imbalance {
    /// The busiest rank's.
    Busiest,
    /// The mean rank's. The busiest is another in each step, and in published runs that evens out.
    EvensOut,
}

/// The blends that a further GPU costs framecast-render, whose one thread copies each pair's pixels
/// from device to device. It is about the median of `scripts/bench merges`.
pub const MERGE_BLENDS: f64 = 1.5;

/// What a rank pays for each pixel when it merges its GPUs' images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuMerge {
    /// The time of a blend between ranks.
    AsBlend,
    /// That, up to [`nominal_blend_ns`]: a fitted blend holds overheads that only messages have.
    AtMostNominal,
    /// [`MERGE_BLENDS`] of those, for the pixels of the rank's footprint only.
    OverFootprint,
    /// Nothing, since its render times hold the merge.
    InRenderTimes,
}

/// What makes up for the errors of the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Correction {
    /// A factor from the MLP, which was trained on this compositor's runs.
    Mlp,
    /// Nothing but the constants.
    None,
}

/// What a compositor's description rests on, before any calibration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knowledge {
    /// Runs of that very program, so it can be predicted as it is.
    Measured,
    /// What compositors commonly do. The real one may be many times slower.
    Assumed,
}

/// One program's way of compositing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Compositor {
    /// What a cluster file calls it.
    pub name: &'static str,
    /// What the rest of this rests on.
    pub knowledge: Knowledge,
    /// Its schedule.
    pub strategy: Strategy,
    /// Its passes over encoded images, if it has any.
    pub encoding: Option<Encoding>,
    /// How much of the shorter of transfer and blend hides behind the longer, from 0 to 1.
    pub overlap: f64,
    /// Whether it sends pixels on before their step has ended. Only its MLP knows what that saves.
    pub is_pipelined: bool,
    /// The order of its ranks.
    pub rank_order: RankOrder,
    /// What uneven steps cost.
    pub imbalance: Imbalance,
    /// What several GPUs a rank cost.
    pub gpu_merge: GpuMerge,
    /// What corrects its cost.
    pub correction: Correction,
    /// What each pixel, step and message costs. Calibration fits these.
    pub constants: Constants,
}

impl Compositor {
    /// framecast-render's, which blends one chunk while the next travels. Chunks do not arrive in
    /// the order of blending, so its overlap is a round figure below 1, which the MLP corrects.
    pub const OURS: Self = Self {
        name: "framecast",
        knowledge: Knowledge::Measured,
        strategy: Strategy::Chosen,
        encoding: None,
        overlap: 0.75,
        is_pipelined: true,
        rank_order: RankOrder::KdTree,
        imbalance: Imbalance::Busiest,
        gpu_merge: GpuMerge::AsBlend,
        correction: Correction::Mlp,
        constants: Constants::NOMINAL,
    };

    /// The same where no calibration has fitted a merge, which it does over the whole image.
    pub const OURS_UNCALIBRATED: Self = Self { gpu_merge: GpuMerge::OverFootprint, ..Self::OURS };

    /// That of release 0.1.0, which its cluster files are calibrated on.
    pub const STEPWISE: Self =
        Self { name: "framecast-stepwise", is_pipelined: false, ..Self::OURS };

    /// One that receives and then blends. It is where the calibration of another renderer starts.
    pub const GENERIC: Self = Self {
        name: "generic",
        knowledge: Knowledge::Assumed,
        strategy: Strategy::Chosen,
        encoding: None,
        overlap: 0.0,
        is_pipelined: false,
        rank_order: RankOrder::ByNode,
        imbalance: Imbalance::EvensOut,
        gpu_merge: GpuMerge::AtMostNominal,
        correction: Correction::None,
        constants: Constants::NOMINAL,
    };

    /// IceT, as ParaView runs it. It blends a message once all of that has come. Its passes' times
    /// are about those of the sparse runs in `models/runs/icet/memory.csv`.
    pub const ICET: Self = Self {
        name: "icet",
        knowledge: Knowledge::Measured,
        strategy: Strategy::RadixKr,
        encoding: Some(Encoding {
            encode: 0.55,
            copy: 0.15,
            decode_filled: 1.15,
            decode_empty: 0.35,
        }),
        overlap: 0.0,
        is_pipelined: false,
        rank_order: RankOrder::KdTree,
        imbalance: Imbalance::Busiest,
        gpu_merge: GpuMerge::AtMostNominal,
        correction: Correction::Mlp,
        constants: Constants::NOMINAL,
    };

    /// Where the calibration of a renderer that uses IceT starts. What the renderer adds is unknown.
    pub const AROUND_ICET: Self =
        Self { knowledge: Knowledge::Assumed, correction: Correction::None, ..Self::ICET };

    /// The one that a calibration of this [`name`](Self::name) started from.
    pub fn named(name: &str) -> Option<Self> {
        [Self::OURS, Self::STEPWISE, Self::GENERIC, Self::AROUND_ICET]
            .into_iter()
            .find(|compositor| compositor.name == name)
    }

    /// The schedule that it runs with these settings.
    pub fn stages(&self, settings: &Settings) -> Arc<[Stage]> {
        let Settings { scheme, ranks, .. } = *settings;
        match self.strategy {
            Strategy::Chosen => Schedule { scheme, ranks, root: 0 }.cached_stages(),
            Strategy::RadixKr => radix_kr::stages(ranks).into(),
        }
    }

    /// Whether the MLP's factor applies. It corrects links, and on one node nothing crosses one.
    pub fn is_corrected(&self, settings: &Settings) -> bool {
        self.correction == Correction::Mlp && settings.nodes() > 1
    }

    /// The same after renders whose times may hold the merge of a rank's GPUs.
    #[must_use]
    pub fn after_merge(self, is_merged: bool) -> Self {
        Self { gpu_merge: if is_merged { GpuMerge::InRenderTimes } else { self.gpu_merge }, ..self }
    }

    /// The time to merge a further GPU's image, for each pixel of the whole image.
    pub fn merge_ns(&self, settings: &Settings) -> f64 {
        let blend_ns = settings.blend_ns * self.constants[Constant::Blend];
        let blend_ns = match self.gpu_merge {
            GpuMerge::InRenderTimes => return 0.0,
            GpuMerge::OverFootprint if settings.gpus > 1 => {
                MERGE_BLENDS * blend_ns * footprint_share(settings)
            }
            GpuMerge::AsBlend | GpuMerge::OverFootprint => blend_ns,
            GpuMerge::AtMostNominal => blend_ns.min(nominal_blend_ns(settings.pixel_bytes)),
        };
        blend_ns + self.constants[Constant::Merge]
    }
}
