//! A sweep's TOML file, as it is written.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, anyhow};
use framecast::{Image, Load, PixelFormat, Scheme};
use framecast_core::orbit;
use framecast_io::counts;
use framecast_io::input;
use rand::{Rng, RngExt};
use serde::Deserialize;
use serde::de::{Deserializer, Error};

use crate::node::Merge;
use crate::volume::{check_size, parse_size};

/// A value that is written as the text that its flag takes, or as a number.
#[derive(Clone, Copy, Debug)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        fn text(value: &toml::Value) -> String {
            match value {
                toml::Value::String(text) => text.clone(),
                toml::Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
                other => other.to_string(),
            }
        }
        let value = toml::Value::deserialize(deserializer)?;
        text(&value).parse().map(Self).map_err(D::Error::custom)
    }
}

/// `"1..33"` or `[2, 4, 8]`.
#[derive(Clone, Debug)]
pub struct Nodes(pub Vec<u32>);

impl FromStr for Nodes {
    type Err = framecast_io::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        counts::node_counts(text).map(Self)
    }
}

/// `"512x512x256"`, or `512` for a cube.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub [u32; 3]);

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let size = text.parse().map(|side| [side; 3]).or_else(|_| parse_size(text))?;
        check_size(size).map(|()| Self(size))
    }
}

/// `true`, or a list such as `[false, true]`.
#[derive(Clone, Debug)]
pub struct Switches(pub Vec<bool>);

impl FromStr for Switches {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let values: Result<Vec<bool>, _> = text.split(',').map(str::parse).collect();
        values.map(Self).map_err(|_| anyhow!("write true, false, or a list such as [false, true]"))
    }
}

/// A number, or `[least, greatest]` for one that is drawn for each point.
#[derive(Clone, Copy, Debug)]
pub struct Scale(pub [f64; 2]);

impl Scale {
    /// A value between the ends, evenly on a logarithmic scale.
    pub fn draw(self, random: &mut impl Rng) -> f64 {
        let [low, high] = self.0;
        low * (high / low).powf(random.random())
    }
}

impl FromStr for Scale {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (low, high) = text.split_once(',').unwrap_or((text, text));
        match [low, high].map(|end| end.trim().parse::<f64>()) {
            [Ok(low), Ok(high)] if 0.0 < low && low <= high && high.is_finite() => {
                Ok(Self([low, high]))
            }
            _ => Err(anyhow!("write a number above 0, or [least, greatest]")),
        }
    }
}

/// How long the ranks stall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Each rank for its brick's mean time in the profile.
    Mean,
    /// Each for its brick's longest.
    Max,
    /// For draws from the load's histogram.
    Histogram,
    /// For draws from a perturbed bell over the load's range.
    Generated,
    /// Each for its brick's time in that frame of the profile.
    Replay,
}

impl Mode {
    pub fn name(self) -> &'static str {
        ["mean", "max", "histogram", "generated", "replay"][self as usize]
    }
}

/// `[render]`: the ranks really render.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Render {
    pub volume: PathBuf,
    pub array: Option<Parsed<String>>,
    pub time_step: Option<u64>,
    pub channel: Option<u64>,
    pub level: Option<u64>,
    pub transfer: Option<PathBuf>,
    pub preset: Option<Parsed<String>>,
    pub range: Option<Parsed<crate::transfer::Range>>,
    pub fill: Option<Parsed<crate::volume::Fill>>,
    pub zoom: Option<f64>,
    pub step: Option<f64>,
    #[serde(default)]
    pub no_skip: bool,
    pub gpus: Option<std::num::NonZeroU8>,
    #[serde(default)]
    pub merge: Merge,
}

impl Render {
    /// The GPUs of each rank.
    pub fn gpus(&self) -> u32 {
        self.gpus.map_or(1, |gpus| gpus.get().into())
    }
}

/// `[stall]`: they sleep instead.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stall {
    pub mode: Mode,
    #[serde(default)]
    pub profiles: Vec<PathBuf>,
    #[serde(default)]
    pub render_ms: Vec<Parsed<Load>>,
    pub scale: Option<Parsed<Scale>>,
    /// Each point takes only the profile whose sides are this many times shorter than its own.
    pub magnify: Option<std::num::NonZeroU8>,
}

/// `[testbed]`: the cluster that a testbed's slow links stand for.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emulated {
    pub link_gbps: Parsed<Scale>,
    /// What is added to the latency that the testbed's own amounts to.
    pub latency_us: Option<Parsed<Scale>>,
    pub blend_ns: Option<Parsed<Scale>>,
    /// The image that travels shrinks until compositing takes about this long, in real time.
    pub pace_ms: Option<std::num::NonZeroU32>,
    /// The bytes of the image that really travels.
    #[serde(default = "Emulated::default_image_kib")]
    pub image_kib: u32,
    /// Whether a wait in which nothing happens is cut out of a frame and added back.
    #[serde(default = "yes")]
    pub shorten: bool,
}

impl Emulated {
    fn default_image_kib() -> u32 {
        256
    }
}

fn yes() -> bool {
    true
}

/// The whole file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SweepFile {
    pub images: Vec<Parsed<Image>>,
    #[serde(default)]
    pub volumes: Vec<Parsed<Size>>,
    pub nodes: Parsed<Nodes>,
    #[serde(default)]
    pub schemes: Vec<Parsed<Scheme>>,
    pub pixel: Option<Parsed<PixelFormat>>,
    pub sparse: Option<Parsed<Switches>>,
    pub gather: Option<Parsed<Switches>>,
    /// Without it, `nodes` counts ranks, wherever the launcher put them.
    pub ranks_per_node: Option<std::num::NonZeroU8>,
    /// So many points are drawn from the grid, in place of all.
    pub sample: Option<std::num::NonZeroUsize>,
    /// Points are left out whose volume would give each GPU more than this.
    pub largest_brick_mib: Option<std::num::NonZeroU32>,
    frames: Option<std::num::NonZeroU16>,
    #[serde(default)]
    pub seed: u64,
    pub render: Option<Render>,
    pub stall: Option<Stall>,
    pub testbed: Option<Emulated>,
}

impl SweepFile {
    /// The text of such a file.
    pub fn read(path: &Path) -> Result<String> {
        Ok(input::read_text(path, 1)?)
    }

    /// The file, and its content in a form that comments and spacing do not change.
    pub fn parse(text: &str) -> Result<(Self, String)> {
        let canonical = text.parse::<toml::Table>()?.to_string();
        Ok((toml::from_str(text)?, canonical))
    }

    pub fn frames(&self) -> u32 {
        self.frames.map_or(orbit::FRAMES, |frames| frames.get().into())
    }

    pub fn ranks_per_node(&self) -> u32 {
        self.ranks_per_node.map_or(1, |ranks| ranks.get().into())
    }

    pub fn pixel(&self) -> PixelFormat {
        self.pixel.as_ref().map(|pixel| pixel.0).unwrap_or_default()
    }
}
