//! What compositing adds to the slowest render: the schedule's critical path, by arithmetic.

mod case;
mod constants;
mod traffic;

pub use case::{Case, nominal_blend_ns};
pub use constants::{Constant, Constants};

use std::sync::Arc;

use super::schedule::{Schedule, Stage};
use crate::{Bottleneck, Load};

/// The share of a message's latency for which its receiver is busy, and can take no other.
pub const HANDLING_SHARE: f64 = 0.2;
/// Our compositor cuts a transfer into messages of this many pixels.
pub const CHUNK_PIXELS: usize = 1 << 16;

/// The share of a possible overlap that comes about: chunks do not arrive in the order of blending.
const PIPELINED: f64 = 0.75;
/// The share of their lead that early ranks put to use. Some of them are hardly ahead.
const LEAD_USED: f64 = 0.7;

/// Milliseconds on the critical path, by what they are spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parts {
    /// Pixels on the link.
    pub link: f64,
    /// Blending them, and copying them between ranks of one node.
    pub cpu: f64,
    /// Waiting for messages to start.
    pub latency: f64,
    /// What is saved by blending one chunk while the next travels.
    pub overlap: f64,
}

impl Parts {
    /// The time that passes.
    pub fn total(&self) -> f64 {
        self.link + self.cpu + self.latency - self.overlap
    }

    /// These parts, and `other`'s times `factor`.
    #[must_use]
    pub fn plus(self, factor: f64, other: Self) -> Self {
        Self {
            link: self.link + factor * other.link,
            cpu: self.cpu + factor * other.cpu,
            latency: self.latency + factor * other.latency,
            overlap: self.overlap + factor * other.overlap,
        }
    }
}

/// The cost of one frame's compositing.
#[derive(Clone, Debug, PartialEq)]
pub struct Cost {
    /// The steps, after the slowest rank has rendered.
    pub exchange: Parts,
    /// Bringing the parts to rank 0.
    pub gather: Parts,
    /// What each rank does by itself, such as merging its GPUs' images.
    pub own_ms: f64,
    /// The schedule.
    pub stages: Arc<[Stage]>,
    /// How long before the slowest rank the mean one is ready.
    pub lead_ms: f64,
    /// The share of the stages whose groups straddle nodes.
    pub straddling: f64,
}

/// Works out one case's cost.
struct Pricer<'p> {
    case: &'p Case,
    constants: &'p Constants,
    is_ours: bool,
}

impl Pricer<'_> {
    /// The time for these shares of an image to cross a link, to be copied within a node and to be
    /// blended, when they come from `senders` ranks to one that `keeps` that share.
    fn parts(&self, [crossing, copied, blended]: [f64; 3], senders: f64, keeps: f64) -> Parts {
        let (case, k) = (self.case, self.constants);
        let blended_ms = |pixel_ns: f64| blended * case.pixels * pixel_ns / 1e6;
        let link = crossing * case.image_ms(case.link_gbps) * k[Constant::Link];
        let blend = blended_ms(case.blend_ns * k[Constant::Blend]);
        let cpu = blend + copied * case.image_ms(case.memory_gbps);
        let contended = if senders > 1.0 { k[Constant::Contention] } else { 0.0 };
        let message_us = case.latency_us * HANDLING_SHARE + k[Constant::Message];
        // All but one chunk of the shorter of link and CPU can hide behind the longer.
        let filled = keeps * case.pixels * case.active_fraction.unwrap_or(1.0);
        let chunks = (filled / CHUNK_PIXELS as f64).max(1.0);
        Parts {
            link,
            cpu: cpu + blended_ms(k[Constant::Overhead] + contended),
            latency: (case.latency_us + k[Constant::Step] + senders * message_us) / 1e3,
            overlap: if self.is_ours {
                link.min(cpu) * PIPELINED * (1.0 - 1.0 / chunks)
            } else {
                0.0
            },
        }
    }

    /// A stage when all ranks start together and the busiest counts, and when one is far behind.
    ///
    /// Then only that rank's own path counts, which is the mean one, and only the ranks that have
    /// waited for it still use its node's link.
    fn together_and_late(&self, stage: &Stage) -> [Parts; 2] {
        let case = self.case;
        let (remote, [out, back]) = (case.remote_share(stage, self.is_ours), case.densities(stage));
        let parts = |sent: f64, received: f64, sharing: u32| {
            let (sent, received) = (sent * out, received * back);
            let crossing = sent.max(received) * remote * f64::from(sharing);
            let copied = received * (1.0 - remote);
            let mut parts =
                self.parts([crossing, copied, received], stage.senders.into(), stage.keeps);
            if !self.is_ours {
                // The busiest is another rank in each step. Our model learns what that comes to;
                // in the published runs of other compositors it comes to nothing.
                let excess = (received - stage.mean * back) * case.pixels / 1e6;
                parts.cpu -= excess * case.blend_ns * self.constants[Constant::Blend];
                parts.cpu -=
                    (copied - stage.mean * back * (1.0 - remote)) * case.image_ms(case.memory_gbps);
            }
            parts
        };
        let late = parts(stage.mean, stage.mean, case.ranks_per_node.min(stage.layer));
        [parts(stage.sent, stage.received, case.ranks_per_node), late]
    }

    /// One rank takes in all images. The frame waits for the j latest ranks, for some j.
    ///
    /// Their images still have to cross, and every layer from the foremost of them on is still to
    /// be blended; all of them, if the root is among the j.
    fn funnel(&self, stage: &Stage, load: &Load) -> Parts {
        let (case, ranks) = (self.case, f64::from(self.case.ranks));
        let (remote, [_, density]) =
            (case.remote_share(stage, self.is_ours), case.densities(stage));
        let ready_ms = |j: f64| load.histogram.quantile_ms(1.0 - j / (ranks + 1.0));
        let latest = |j: f64| {
            let behind = ((ranks + 1.0) * j / (j + 1.0)).min(ranks - 1.0);
            let layers = behind + (ranks - 1.0 - behind) * j / ranks;
            let images = j * (ranks - 1.0) / ranks;
            let [crossing, copied] = [remote, 1.0 - remote].map(|share| share * images * density);
            let parts = self.parts([crossing, copied, layers * density], images, stage.keeps);
            let left = (parts.total() - LEAD_USED * (ready_ms(1.0) - ready_ms(j))).max(0.0);
            Parts::default().plus(left / parts.total().max(f64::MIN_POSITIVE), parts)
        };
        let counts = std::iter::successors(Some(ranks), |j| (*j > 1.0).then(|| (j * 0.75).floor()));
        let all: Vec<Parts> = counts.map(latest).collect();
        let longest = all.iter().map(Parts::total).fold(f64::MIN_POSITIVE, f64::max);
        // The time is the longest. Its split leans on those nearly as long too, so that it does not jump.
        let weight = |parts: &Parts| (parts.total() / longest).powi(8);
        let mixed = all.iter().fold(Parts::default(), |sum, parts| sum.plus(weight(parts), *parts));
        Parts::default().plus(longest / mixed.total().max(f64::MIN_POSITIVE), mixed)
    }

    fn exchange(&self, stages: &[Stage], load: &Load, lead_ms: f64) -> Parts {
        let [mut together, mut late] = [Parts::default(); 2];
        for stage in stages {
            if stage.is_funnel() {
                return self.funnel(stage, load);
            }
            let [all, one] = self.together_and_late(stage);
            (together, late) = (together.plus(1.0, all), late.plus(1.0, one));
        }
        // The other ranks' lead hides what the busiest do beyond the slowest's own path.
        let excess = (together.total() - late.total()).max(0.0);
        let shown = if excess > 0.0 { (1.0 - LEAD_USED * lead_ms / excess).max(0.0) } else { 0.0 };
        Parts::default().plus(1.0 - shown, late).plus(shown, together)
    }

    fn gather(&self, last: &Stage) -> Parts {
        let case = self.case;
        let filled = case.active_fraction.unwrap_or(1.0) / f64::from(case.ranks);
        let [remote, local] = [case.ranks - case.ranks_per_node, case.ranks_per_node - 1];
        let owners = (1.0 / last.keeps).round();
        self.parts([f64::from(remote) * filled, f64::from(local) * filled, 0.0], owners - 1.0, 0.0)
    }
}

impl Cost {
    /// The cost of `case` after renders of `load`, whose slowest takes `slowest_ms`.
    ///
    /// If the compositor `is_ours`, it blends while pixels travel and orders its ranks by the k-d tree.
    pub fn new(
        case: &Case,
        constants: &Constants,
        is_ours: bool,
        load: &Load,
        slowest_ms: f64,
    ) -> Self {
        let pricer = Pricer { case, constants, is_ours };
        let stages = Schedule { scheme: case.scheme, ranks: case.ranks, root: 0 }.pattern();
        let lead_ms = (slowest_ms - load.histogram.mean_ms()).max(0.0);
        let scattered = stages.last().filter(|last| case.gather && !last.is_funnel());
        // Another renderer's blend holds all its overheads between nodes, which a merge does not pay.
        let blend_ns = case.blend_ns * constants[Constant::Blend];
        let most_ns = if is_ours { blend_ns } else { nominal_blend_ns(case.pixel_bytes) };
        let merge_ns = blend_ns.min(most_ns) + constants[Constant::Merge];
        let own_ns = merge_ns * f64::from(case.gpus - 1)
            + constants[Constant::Pass]
            + if case.ranks > 1 { constants[Constant::of(case.scheme)] } else { 0.0 }
            + constants[Constant::Crowding] * f64::from(case.ranks_per_node - 1);
        let straddling = stages.iter().filter(|stage| !case.is_aligned(stage, is_ours)).count();
        Self {
            exchange: pricer.exchange(&stages, load, lead_ms),
            gather: scattered.map(|last| pricer.gather(last)).unwrap_or_default(),
            own_ms: own_ns * case.pixels / 1e6
                + constants[Constant::Rank] * f64::from(case.ranks - 1) / 1e3,
            lead_ms,
            straddling: straddling as f64 / stages.len().max(1) as f64,
            stages,
        }
    }

    /// The exchange and the gather, which a model corrects.
    pub fn shared_ms(&self) -> f64 {
        self.exchange.total() + self.gather.total()
    }

    /// What takes most of it.
    pub fn cause(&self) -> Bottleneck {
        let parts = self.exchange.plus(1.0, self.gather);
        let cpu = parts.cpu + self.own_ms;
        if parts.latency > parts.link.max(cpu) {
            Bottleneck::Latency
        } else if parts.link >= cpu {
            Bottleneck::Link
        } else {
            Bottleneck::Blend
        }
    }

    /// All of the compositing, with the model's `correction`.
    pub fn total_ms(&self, correction: f64) -> f64 {
        self.shared_ms() * correction + self.own_ms
    }
}
