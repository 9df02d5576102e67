//! What a model says about itself, in its ONNX metadata.

use std::fmt::Display;
use std::str::FromStr;

use super::features::{self, INPUTS, NAMES};
use super::{Setup, time::rounded};
use crate::{Error, Predictor, Query, Result, Scheme};

const FORMAT_VERSION: u32 = 1;
/// The only kind of model that this release runs.
pub const KIND: &str = "thesis";
const COMPOSITE: &str = "composite_over_exchange";

/// The one cluster that a `thesis` model knows: what all its training runs had in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cluster {
    /// The compositing scheme.
    pub scheme: Scheme,
    /// The size of a pixel on the wire.
    pub pixel_bytes: u32,
    /// Whether empty pixels are skipped.
    pub sparse: bool,
    /// Whether the image ends on rank 0.
    pub gather: bool,
    /// GPUs of one rank.
    pub gpus: u32,
    /// The link's rate.
    pub link_gbps: f64,
    /// The shortest latency among the runs. A shorter one is taken to change nothing.
    pub latency_us: f64,
    /// The time to blend one pixel.
    pub blend_ns: f64,
}

impl Cluster {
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
        check("ranks_per_node", setup.ranks_per_node, 1, same)?;
        check("gpus", setup.gpus, self.gpus, same)?;
        check("link_gbps", setup.link_gbps, self.link_gbps, within(0.05))?;
        check("blend_ns", setup.blend_ns, self.blend_ns, within(0.25))
    }

    /// The same for a query, whose latency may be longer while that cannot matter at its size.
    pub fn admit_query(&self, query: &Query) -> Result<()> {
        self.admit(&query.setup)?;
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

/// A model's description.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    /// The cluster that it predicts for.
    pub cluster: Cluster,
    /// The least and greatest value of each input in training.
    pub ranges: [[f64; 2]; INPUTS],
    /// The least and greatest compositing time in training, in [`Cluster::exchange_ms`].
    pub composite_range: [f64; 2],
    /// The name of the renderer that ran, without its version.
    pub renderer: String,
    /// Where the runs were measured: `cluster`, `testbed`, `simulated`, or several joined by `+`.
    pub origin: String,
    /// SHA-256 of the runs' files, one after another.
    pub data_sha256: String,
    /// How it was trained, in words.
    pub training: String,
    /// Runs that were fitted.
    pub fitted_rows: u32,
    /// Runs that were kept back, which give the figures below.
    pub held_out_rows: u32,
    /// Their mean absolute percentage error.
    pub held_out_mape_percent: f64,
    /// Their R².
    pub held_out_r2: f64,
    /// 90% of them were within this percentage of their prediction.
    pub interval_percent: f64,
    /// 90% of those on several nodes were within this percentage of their predicted compositing.
    pub composite_interval_percent: f64,
}

/// Metadata that is being read.
struct Entries<'a> {
    name: &'a str,
    pairs: &'a [(String, String)],
}

impl Entries<'_> {
    fn wrong(&self, cause: String) -> Error {
        let name = self.name.to_owned();
        Error::Model { name, cause }
    }

    fn read<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let Some((_, text)) = self.pairs.iter().find(|(found, _)| found == key) else {
            return Err(self.wrong(format!("its metadata has no {key:?}")));
        };
        parse(text).ok_or_else(|| self.wrong(format!("its {key:?} cannot be {text:?}")))
    }

    fn get<T: FromStr>(&self, key: &str) -> Result<T> {
        self.read(key, |text| text.parse().ok())
    }

    fn amount(&self, key: &str) -> Result<f64> {
        self.read(key, amount)
    }

    fn range(&self, name: &str) -> Result<[f64; 2]> {
        self.read(&format!("range.{name}"), |text| {
            let (low, high) = text.split_once("..")?;
            Some([amount(low)?, amount(high)?]).filter(|[low, high]| low <= high)
        })
    }
}

fn amount(text: &str) -> Option<f64> {
    let value: f64 = text.parse().ok()?;
    (value.is_finite() && value >= 0.0).then_some(value)
}

impl Card {
    /// The description of the model that `predictor` runs.
    pub fn of(predictor: &Predictor) -> &Self {
        &predictor.model.card
    }

    /// The keys and values of the metadata.
    pub fn to_metadata(&self) -> Vec<(String, String)> {
        let cluster = &self.cluster;
        let fixed: [(&str, &dyn Display); 24] = [
            ("kind", &KIND),
            ("format_version", &FORMAT_VERSION),
            ("inputs", &NAMES.join(",")),
            ("input_units", &NAMES.map(features::unit).join(",")),
            ("output", &"frame_ms"),
            ("scheme", &cluster.scheme),
            ("pixel_bytes", &cluster.pixel_bytes),
            ("sparse", &cluster.sparse),
            ("gather", &cluster.gather),
            ("gpus", &cluster.gpus),
            ("ranks_per_node", &1),
            ("link_gbps", &cluster.link_gbps),
            ("latency_us", &cluster.latency_us),
            ("blend_ns", &cluster.blend_ns),
            ("renderer", &self.renderer),
            ("origin", &self.origin),
            ("data_sha256", &self.data_sha256),
            ("training", &self.training),
            ("fitted_rows", &self.fitted_rows),
            ("held_out_rows", &self.held_out_rows),
            ("held_out_mape_percent", &rounded(self.held_out_mape_percent)),
            ("held_out_r2", &rounded(self.held_out_r2)),
            ("interval_percent", &rounded(self.interval_percent)),
            ("composite_interval_percent", &rounded(self.composite_interval_percent)),
        ];
        let ranges = NAMES.into_iter().zip(self.ranges).chain([(COMPOSITE, self.composite_range)]);
        let ranges = ranges.map(|(name, [a, b])| {
            (format!("range.{name}"), format!("{}..{}", rounded(a), rounded(b)))
        });
        let fixed = fixed.map(|(key, value)| (key.to_owned(), value.to_string()));
        fixed.into_iter().chain(ranges).collect()
    }

    /// Reads the metadata of the model that messages call `name`.
    pub fn from_metadata(name: &str, pairs: &[(String, String)]) -> Result<Self> {
        let entries = Entries { name, pairs };
        let found = entries.get("format_version")?;
        if found > FORMAT_VERSION {
            return Err(Error::NewerFormat {
                name: name.to_owned(),
                found,
                supported: FORMAT_VERSION,
            });
        }
        entries.read("kind", |kind| (kind == KIND).then_some(()))?;
        entries.read("inputs", |names| (names == NAMES.join(",")).then_some(()))?;
        let mut ranges = [[0.0; 2]; INPUTS];
        for (range, name) in ranges.iter_mut().zip(NAMES) {
            *range = entries.range(name)?;
        }
        Ok(Self {
            cluster: Cluster {
                scheme: entries.get("scheme")?,
                pixel_bytes: entries.get("pixel_bytes")?,
                sparse: entries.get("sparse")?,
                gather: entries.get("gather")?,
                gpus: entries.get("gpus")?,
                link_gbps: entries.amount("link_gbps")?,
                latency_us: entries.amount("latency_us")?,
                blend_ns: entries.amount("blend_ns")?,
            },
            ranges,
            composite_range: entries.range(COMPOSITE)?,
            renderer: entries.get("renderer")?,
            origin: entries.get("origin")?,
            data_sha256: entries.get("data_sha256")?,
            training: entries.get("training")?,
            fitted_rows: entries.get("fitted_rows")?,
            held_out_rows: entries.get("held_out_rows")?,
            held_out_mape_percent: entries.amount("held_out_mape_percent")?,
            held_out_r2: entries.get("held_out_r2")?,
            interval_percent: entries.amount("interval_percent")?,
            composite_interval_percent: entries.amount("composite_interval_percent")?,
        })
    }
}
