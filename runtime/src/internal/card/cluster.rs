//! The settings of a model that knows one value of each.

use std::fmt::Display;

use super::entries::{Entries, entry};
use crate::internal::Setup;
use crate::{Error, Query, Result, Scheme};

/// The one cluster that a model knows: what all its training runs had in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OneCluster {
    /// The compositing scheme.
    pub scheme: Scheme,
    /// The size of a pixel on the wire.
    pub pixel_bytes: u32,
    /// Whether empty pixels are skipped.
    pub sparse: bool,
    /// Whether the image ends on rank 0.
    pub gather: bool,
    /// Ranks that share a link.
    pub ranks_per_node: u32,
    /// GPUs of one rank.
    pub gpus: u32,
    /// The link's rate.
    pub link_gbps: f64,
    /// The shortest latency among the runs. A shorter one is taken to change nothing.
    pub latency_us: f64,
    /// The time to blend one pixel.
    pub blend_ns: f64,
}

impl OneCluster {
    /// Its settings.
    pub fn setup(&self) -> Setup {
        Setup {
            scheme: Some(self.scheme),
            pixel_bytes: Some(self.pixel_bytes),
            sparse: Some(self.sparse),
            gather: Some(self.gather),
            ranks_per_node: Some(self.ranks_per_node),
            gpus: Some(self.gpus),
            latency_us: Some(self.latency_us),
            link_gbps: Some(self.link_gbps),
            blend_ns: Some(self.blend_ns),
            ..Setup::default()
        }
    }

    pub(super) fn entries(&self) -> [(String, String); 9] {
        [
            entry("scheme", self.scheme),
            entry("pixel_bytes", self.pixel_bytes),
            entry("sparse", self.sparse),
            entry("gather", self.gather),
            entry("gpus", self.gpus),
            entry("ranks_per_node", self.ranks_per_node),
            entry("link_gbps", self.link_gbps),
            entry("latency_us", self.latency_us),
            entry("blend_ns", self.blend_ns),
        ]
    }

    pub(super) fn read(entries: &Entries<'_>) -> Result<Self> {
        let cluster = Self {
            scheme: entries.get("scheme")?,
            pixel_bytes: entries.get("pixel_bytes")?,
            sparse: entries.get("sparse")?,
            gather: entries.get("gather")?,
            ranks_per_node: entries.get("ranks_per_node")?,
            gpus: entries.get("gpus")?,
            link_gbps: entries.amount("link_gbps")?,
            latency_us: entries.amount("latency_us")?,
            blend_ns: entries.amount("blend_ns")?,
        };
        let checked = cluster.setup().check().map(|()| cluster);
        checked.map_err(|error| entries.wrong(format!("in its metadata, {error}")))
    }

    /// Fails if `setup` states anything else.
    pub fn admit(&self, setup: &Setup) -> Result<()> {
        fn check<T: Display + Copy>(
            input: &'static str,
            asked: Option<T>,
            known: T,
            matches: impl Fn(T, T) -> bool,
        ) -> Result<()> {
            match asked {
                Some(asked) if !matches(asked, known) => Err(Error::Unsupported {
                    input,
                    asked: asked.to_string(),
                    known: known.to_string(),
                }),
                _ => Ok(()),
            }
        }
        fn same<T: PartialEq>(asked: T, known: T) -> bool {
            asked == known
        }
        let within = |share: f64| move |a: f64, known: f64| (a - known).abs() <= share * known;
        check("scheme", setup.scheme, self.scheme, same)?;
        check("pixel_bytes", setup.pixel_bytes, self.pixel_bytes, same)?;
        check("sparse", setup.sparse, self.sparse, same)?;
        check("gather", setup.gather, self.gather, same)?;
        check("ranks_per_node", setup.ranks_per_node, self.ranks_per_node, same)?;
        check("gpus", setup.gpus, self.gpus, same)?;
        check("link_gbps", setup.link_gbps, self.link_gbps, within(0.05))?;
        check("blend_ns", setup.blend_ns, self.blend_ns, within(0.25))
    }

    /// The same for a query, whose latency may be longer while that cannot matter at its size.
    pub fn admit_query(&self, query: &Query) -> Result<()> {
        // A profile's times include reading its pixels back.
        let pixel_bytes = query.profile().and_then(|profile| profile.setup.pixel_bytes);
        self.admit(&query.setup.or(Setup { pixel_bytes, ..Setup::default() }))?;
        // A swap's steps and the gather each wait once. With the gather, a tenth of the exchange
        // is a twentieth of the compositing.
        let waits = f64::from(query.nodes.ilog2() + 1);
        let longest = 1.25 * self.latency_us + 0.1 * 1e3 * self.exchange_ms(query) / waits;
        match query.setup.latency_us {
            Some(asked) if query.nodes > 1 && asked > longest => Err(Error::Unsupported {
                input: "latency_us",
                asked: asked.to_string(),
                known: format!("up to {longest:.0} at this size"),
            }),
            _ => Ok(()),
        }
    }

    /// The time that one pixel takes on the link.
    pub fn wire_ns(&self) -> f64 {
        f64::from(self.pixel_bytes) * 8.0 / self.link_gbps
    }

    /// The time that one node takes to send all of its image but its own share.
    pub fn exchange_ms(&self, query: &Query) -> f64 {
        self.raw_exchange_ms(query.image.pixels() as f64, f64::from(query.nodes))
    }

    /// The same from a model's raw inputs.
    pub fn raw_exchange_ms(&self, pixels: f64, nodes: f64) -> f64 {
        pixels * (1.0 - 1.0 / nodes) * self.wire_ns() / 1e6
    }
}
