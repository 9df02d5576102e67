//! A query with nothing left open.

use crate::internal::Setup;
use crate::{Network, Query, Scheme};

/// Our compositor's blend of 8-byte pixels on one core: the middle of three servers, which took
/// 1.1, 2.2 and 2.5 ns. Memory sets its pace.
const BLEND_NS_PER_BYTE: f64 = 2.2 / 8.0;
/// Open MPI between two ranks of the last of them reached 23.
const MEMORY_GBPS: f64 = 20.0;
/// A link that answers faster than this is a node's own memory.
const FASTEST_NETWORK_US: f64 = 1.0;

/// Every setting that the cost depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Case {
    /// The image's pixels.
    pub pixels: f64,
    /// Its width over its height.
    pub aspect: f64,
    /// The ranks that composite.
    pub ranks: u32,
    /// Those that share a link.
    pub ranks_per_node: u32,
    /// GPUs of each.
    pub gpus: u32,
    /// The scheme.
    pub scheme: Scheme,
    /// The size of a pixel on the wire.
    pub pixel_bytes: u32,
    /// For sparse images, the share of the finished one that is not empty.
    pub active_fraction: Option<f64>,
    /// Whether the image ends on rank 0.
    pub gather: bool,
    /// One-way time of an empty message.
    pub latency_us: f64,
    /// The link's rate.
    pub link_gbps: f64,
    /// The rate between two ranks of one node.
    pub memory_gbps: f64,
    /// The time to blend one pixel.
    pub blend_ns: f64,
}

impl Case {
    /// `query` with the settings of `setup`, and the table format's default for any that it lacks.
    pub fn new(query: &Query, setup: &Setup) -> Self {
        let ranks = query.ranks_with(setup);
        let pixel_bytes = setup.pixel_bytes.unwrap_or(8);
        let latency_us = setup.latency_us.unwrap_or(Network::EDR.latency_us());
        // `doctor` on one machine reports its memory as the link. A slower one is a network's.
        let is_memory =
            |rate: &f64| query.nodes == 1 && latency_us < FASTEST_NETWORK_US && *rate > MEMORY_GBPS;
        let active = || setup.active_fraction.unwrap_or_else(|| query.box_fraction());
        Self {
            pixels: query.image.pixels() as f64,
            aspect: f64::from(query.image.width()) / f64::from(query.image.height()),
            ranks,
            ranks_per_node: setup.ranks_per_node.unwrap_or(1).min(ranks),
            gpus: setup.gpus.unwrap_or(1),
            scheme: setup.scheme.unwrap_or_default(),
            pixel_bytes,
            active_fraction: setup.sparse.unwrap_or(false).then(active),
            gather: setup.gather.unwrap_or(true),
            latency_us,
            link_gbps: setup.link_gbps.unwrap_or(Network::EDR.gigabits_per_second()),
            memory_gbps: (setup.memory_gbps.or(setup.link_gbps.filter(is_memory)))
                .unwrap_or(MEMORY_GBPS),
            blend_ns: setup.blend_ns.unwrap_or(nominal_blend_ns(pixel_bytes)),
        }
    }

    /// The same as settings, all of them stated.
    pub fn setup(&self) -> Setup {
        Setup {
            scheme: Some(self.scheme),
            pixel_bytes: Some(self.pixel_bytes),
            sparse: Some(self.active_fraction.is_some()),
            active_fraction: self.active_fraction,
            gather: Some(self.gather),
            ranks_per_node: Some(self.ranks_per_node),
            gpus: Some(self.gpus),
            latency_us: Some(self.latency_us),
            link_gbps: Some(self.link_gbps),
            memory_gbps: Some(self.memory_gbps),
            blend_ns: Some(self.blend_ns),
        }
    }

    /// The machines.
    pub fn nodes(&self) -> u32 {
        self.ranks.div_ceil(self.ranks_per_node)
    }

    /// Whether a model's correction applies. It is of links, and on one node nothing crosses one.
    pub fn is_correctable(&self) -> bool {
        self.nodes() > 1
    }

    /// The time that the whole image takes at this rate.
    pub(super) fn image_ms(&self, gbps: f64) -> f64 {
        self.pixels * f64::from(self.pixel_bytes) * 8.0 / gbps / 1e6
    }
}

/// What our compositor takes to blend a pixel of this size.
pub fn nominal_blend_ns(pixel_bytes: u32) -> f64 {
    BLEND_NS_PER_BYTE * f64::from(pixel_bytes)
}
