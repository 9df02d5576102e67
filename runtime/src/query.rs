use std::time::Duration;

use crate::{Error, Image, Load, Network, PixelFormat, Result, Scheme};

/// The most ranks, and so the most nodes, that framecast takes.
pub(crate) const MOST_RANKS: u32 = 65_536;

/// A cluster, and what it is asked to render.
///
/// A setting that is left out is the one that the model was trained with. One that the model does
/// not know makes the prediction fail, and is never ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub(crate) image: Image,
    pub(crate) nodes: u32,
    pub(crate) load: Load,
    pub(crate) setup: Setup,
    pub(crate) source: Source,
}

/// What measured a query's render times, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// The renderer's name, without its version.
    pub renderer: Option<String>,
    /// Whether it rendered on a CPU.
    pub software_device: bool,
    /// The time that its machine takes to blend one pixel.
    pub blend_ns: Option<f64>,
}

impl Source {
    /// That of `query`.
    pub fn of(query: &Query) -> &Self {
        &query.source
    }

    /// A renderer's name and version, without the version.
    pub fn name(renderer: &str) -> String {
        let is_name = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit());
        renderer.split_whitespace().take_while(is_name).collect::<Vec<_>>().join(" ")
    }
}

/// The settings that a query states, apart from its size and load.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Setup {
    /// The compositing scheme.
    pub scheme: Option<Scheme>,
    /// The size of a pixel on the wire.
    pub pixel_bytes: Option<u32>,
    /// Whether empty pixels are skipped.
    pub sparse: Option<bool>,
    /// Whether the image ends on rank 0.
    pub gather: Option<bool>,
    /// Ranks that share a node's link.
    pub ranks_per_node: Option<u32>,
    /// GPUs of one rank.
    pub gpus: Option<u32>,
    /// One-way time of an empty message.
    pub latency_us: Option<f64>,
    /// The link's rate.
    pub link_gbps: Option<f64>,
    /// The time to blend one pixel.
    pub blend_ns: Option<f64>,
}

/// `count` if it is 1 to [`MOST_RANKS`].
pub(crate) fn check_count(input: &'static str, count: u32) -> Result<u32> {
    if (1..=MOST_RANKS).contains(&count) {
        return Ok(count);
    }
    let cause = format!("{input} must be 1 to 65,536, not {count}");
    Err(Error::invalid(input, cause))
}

impl Query {
    /// A query for 1 to 65,536 nodes. `load` must be for this node count.
    pub fn new(image: Image, nodes: u32, load: Load) -> Result<Self> {
        Ok(Self {
            image,
            nodes: check_count("nodes", nodes)?,
            load,
            setup: Setup::default(),
            source: Source::default(),
        })
    }

    /// Sets the network.
    #[must_use]
    pub fn with_network(mut self, network: Network) -> Self {
        self.setup = self.setup.with_network(network);
        self
    }

    /// Sets the compositing scheme.
    #[must_use]
    pub fn with_scheme(mut self, scheme: Scheme) -> Self {
        self.setup.scheme = Some(scheme);
        self
    }

    /// Sets the pixel that travels between ranks.
    #[must_use]
    pub fn with_pixel(mut self, pixel: PixelFormat) -> Self {
        self.setup.pixel_bytes = Some(pixel.bytes());
        self
    }

    /// The size of the picture.
    pub fn image(&self) -> Image {
        self.image
    }

    /// The number of machines.
    pub fn nodes(&self) -> u32 {
        self.nodes
    }

    /// The ranks' render times.
    pub fn load(&self) -> &Load {
        &self.load
    }

    /// How long a frame waits for its slowest rank: as measured, or else from the histogram.
    pub fn slowest_render(&self) -> Duration {
        let measured = self.load.slowest_ms.map(crate::internal::time::duration);
        measured.unwrap_or_else(|| self.load.expected_max(self.ranks()))
    }

    pub(crate) fn ranks(&self) -> u32 {
        let per_node = self.setup.ranks_per_node.unwrap_or(1);
        self.nodes.saturating_mul(per_node)
    }
}

impl Setup {
    /// The same settings on `network`.
    #[must_use]
    pub fn with_network(self, network: Network) -> Self {
        Self {
            latency_us: Some(network.latency_us()),
            link_gbps: Some(network.gigabits_per_second()),
            ..self
        }
    }

    /// The settings that `query` states.
    pub fn of(query: &Query) -> Self {
        query.setup
    }

    /// These settings, and `fallback`'s where there are none.
    #[must_use]
    pub fn or(self, fallback: Self) -> Self {
        Self {
            scheme: self.scheme.or(fallback.scheme),
            pixel_bytes: self.pixel_bytes.or(fallback.pixel_bytes),
            sparse: self.sparse.or(fallback.sparse),
            gather: self.gather.or(fallback.gather),
            ranks_per_node: self.ranks_per_node.or(fallback.ranks_per_node),
            gpus: self.gpus.or(fallback.gpus),
            latency_us: self.latency_us.or(fallback.latency_us),
            link_gbps: self.link_gbps.or(fallback.link_gbps),
            blend_ns: self.blend_ns.or(fallback.blend_ns),
        }
    }
}
