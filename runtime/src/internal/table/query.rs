//! What a row's cells mean.

use super::Row;
use crate::internal::features::BIN_NAMES;
use crate::internal::histogram::{BINS, Histogram};
use crate::internal::setup::{Setup, check_count, renderer_name};
use crate::internal::time::duration;
use crate::query::Times;
use crate::{Error, Image, Load, Profile, Query, Result, Volume};

/// What stands in for an absent cell: the flags, and then the profile.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    /// The image's size.
    pub image: Option<Image>,
    /// The node count.
    pub nodes: Option<u32>,
    /// The render times.
    pub load: Option<Load>,
    /// The volume.
    pub volume: Option<Volume>,
    /// All other settings.
    pub setup: Setup,
    /// Render times for each node count, and the image that they are for.
    pub profile: Option<Profile>,
}

/// A query with its measured time.
#[derive(Clone, Debug)]
pub struct Run {
    /// What ran.
    pub query: Query,
    /// The mean frame time.
    pub frame_ms: f64,
    /// Its 95th percentile, if that was measured.
    pub frame_p95_ms: Option<f64>,
    /// The mean of the slowest rank's render time, if that was measured.
    pub slowest_ms: Option<f64>,
    /// `cluster`, `testbed` or `simulated`.
    pub origin: &'static str,
}

fn missing(column: &'static str, flag: &str) -> Error {
    Error::invalid(column, format!("it has no value; fill it in, or give {flag}"))
}

impl Row {
    /// The query that this row states.
    pub fn query(&self, defaults: &Defaults) -> Result<Query> {
        let profile = defaults.profile.as_ref();
        let image = self.image(defaults.image.or(profile.map(Profile::image)))?;
        let nodes = self.whole("nodes")?.or(defaults.nodes);
        let nodes = check_count("nodes", nodes.ok_or_else(|| missing("nodes", "--nodes"))?)?;
        let mut setup = self.setup()?.or(defaults.setup);
        let ranks = self.whole("ranks")?.map(|ranks| check_count("ranks", ranks)).transpose()?;
        if let Some(ranks) = ranks {
            let per_node = *setup.ranks_per_node.get_or_insert(ranks.div_ceil(nodes).max(1));
            if ranks.div_ceil(per_node.max(1)) != nodes {
                let cause = format!("{ranks} ranks, {per_node} a node, are not {nodes} nodes");
                return Err(Error::invalid("ranks", cause));
            }
        }
        let volume = self.volume(defaults.volume)?;
        let slowest = self.number("render_slowest_ms")?.map(duration);
        // The slowest rank's time is all that a frame needs, so it can stand for a load.
        let alone = slowest.map(Load::constant).transpose()?;
        let load = self.load()?.or_else(|| defaults.load.clone()).or(alone);
        let times = match (load, slowest, profile) {
            (Some(load), Some(slowest), _) => Times::Stated(load.with_slowest(slowest)?),
            (Some(load), None, _) => Times::Stated(load),
            (None, _, Some(profile)) => Times::Profiled(profile.measured.clone()),
            (None, _, None) if volume.is_some() => Times::Modelled,
            (None, _, None) => {
                return Err(missing(
                    "render_mean_ms",
                    "--render-ms, --profile, or --volume and --cluster",
                ));
            }
        };
        let renderer = self.text("renderer").map(renderer_name);
        let profiled = profile.map(|profile| profile.measured.setup).unwrap_or_default();
        let query = Query { image, nodes, ranks, times, volume, setup, profiled, renderer };
        query.check_ranks(&setup).map(|()| query)
    }

    fn image(&self, default: Option<Image>) -> Result<Image> {
        let both: Option<Image> = self.parsed("image")?;
        let side = |column: &'static str, of: fn(Image) -> u32| match (self.whole(column)?, both) {
            (Some(side), Some(image)) if side != of(image) => {
                let cause = format!("it is {image}, but {column} is {side}; correct or remove one");
                Err(Error::invalid("image", cause))
            }
            (side, _) => {
                side.or(both.or(default).map(of)).ok_or_else(|| missing(column, "--image"))
            }
        };
        Image::new(side("width", Image::width)?, side("height", Image::height)?)
    }

    /// The measured frame time, from the first of its columns. Any other must agree with it.
    fn frame_ms(&self) -> Result<f64> {
        // A rate is often rounded, and a mean of rates is not the rate of the mean time.
        const AGREEING: std::ops::Range<f64> = 0.9..1.1;
        let stated = [
            ("frame_ms", self.number("frame_ms")?),
            ("frame_s", self.number("frame_s")?.map(|seconds| seconds * 1e3)),
            ("fps", self.number("fps")?.map(|fps| 1e3 / fps)),
        ];
        let mut times = stated.into_iter().filter_map(|(column, ms)| Some((column, ms?)));
        let (first, frame_ms) = times.next().unwrap_or(("frame_ms", 0.0));
        if !frame_ms.is_normal() {
            let cause = "a run needs its measured frame time, above 0, as frame_ms, frame_s or fps";
            return Err(Error::invalid(first, cause));
        }
        match times.find(|(_, ms)| !AGREEING.contains(&(ms / frame_ms))) {
            Some((other, ms)) => Err(Error::invalid(
                other,
                format!(
                    "it means {ms:.1} ms a frame, and {first} {frame_ms:.1}; correct or remove one"
                ),
            )),
            None => Ok(frame_ms),
        }
    }

    fn volume(&self, default: Option<Volume>) -> Result<Option<Volume>> {
        const SIDES: [&str; 3] = ["volume_x", "volume_y", "volume_z"];
        if default.is_none() && SIDES.iter().all(|column| self.text(column).is_none()) {
            return Ok(None);
        }
        let side = |axis: usize| {
            let side = self.whole(SIDES[axis])?.or(default.map(|volume| volume.size()[axis]));
            side.ok_or_else(|| missing(SIDES[axis], "--volume"))
        };
        let bytes = self.whole("voxel_bytes")?.or(default.map(Volume::voxel_bytes));
        Volume::new(side(0)?, side(1)?, side(2)?)?.with_voxel_bytes(bytes.unwrap_or(1)).map(Some)
    }

    /// The run that this row states.
    pub fn run(&self, defaults: &Defaults) -> Result<Run> {
        const ORIGINS: [&str; 3] = ["cluster", "testbed", "simulated"];
        let query = self.query(defaults)?;
        let frame_ms = self.frame_ms()?;
        let stated = self.text("origin").unwrap_or(ORIGINS[0]);
        let Some(origin) = ORIGINS.into_iter().find(|o| o.eq_ignore_ascii_case(stated)) else {
            let cause = format!("{stated:?} is not cluster, testbed or simulated");
            return Err(Error::invalid("origin", cause));
        };
        let (frame_p95_ms, slowest_ms) =
            (self.number("frame_p95_ms")?, self.number("render_slowest_ms")?);
        Ok(Run { query, frame_ms, frame_p95_ms, slowest_ms, origin })
    }

    fn setup(&self) -> Result<Setup> {
        let setup = Setup {
            scheme: self.parsed("scheme")?,
            pixel_bytes: self.whole("pixel_bytes")?,
            sparse: self.flag("sparse")?,
            active_fraction: self.number("active_fraction")?,
            gather: self.flag("gather")?,
            ranks_per_node: self.whole("ranks_per_node")?,
            gpus: self.whole("gpus")?,
            latency_us: self.number("latency_us")?,
            link_gbps: self.number("link_gbps")?,
            memory_gbps: self.number("memory_gbps")?,
            blend_ns: self.number("blend_ns")?,
        };
        setup.check().map(|()| setup)
    }

    fn bins(&self) -> Result<Option<[f64; BINS]>> {
        if BIN_NAMES.iter().all(|name| self.text(name).is_none()) {
            return Ok(None);
        }
        let mut bins = [0.0; BINS];
        for (bin, name) in bins.iter_mut().zip(BIN_NAMES) {
            let empty = || Error::invalid(name, "it has no value; give all ten bins or none");
            *bin = self.number(name)?.ok_or_else(empty)?;
        }
        Ok(Some(bins))
    }

    /// The render times in the row's own cells, if it has any.
    pub fn load(&self) -> Result<Option<Load>> {
        let needed = |column: &'static str| {
            let cause =
                "it has no value; give the shortest, mean and longest time, or a mean alone";
            Err(Error::invalid(column, cause))
        };
        let (min, max) = (self.number("render_min_ms")?, self.number("render_max_ms")?);
        let histogram = match (min, self.number("render_mean_ms")?, max, self.bins()?) {
            (None, None, None, None) => return Ok(None),
            (None, Some(mean), None, None) => Histogram::bell(mean, mean, mean),
            (Some(min), Some(mean), Some(max), None) => Histogram::bell(min, mean, max),
            (Some(min), Some(mean), Some(max), Some(bins)) => Histogram::new(min, mean, max, bins),
            (Some(min), None, Some(max), Some(bins)) => Histogram::from_weights(min, max, bins),
            (None, ..) => needed("render_min_ms"),
            (_, _, None, _) => needed("render_max_ms"),
            (_, None, ..) => needed("render_mean_ms"),
        };
        Ok(Some(Load::from_histogram(histogram?)))
    }
}

impl Run {
    /// The same run as a user would ask about it, without the slowest rank's measured time.
    #[must_use]
    pub fn without_slowest(mut self) -> Self {
        if let Times::Stated(load) = &mut self.query.times {
            *load = Load::from_histogram(load.histogram.clone());
        }
        self
    }

    /// Where `runs` were measured, joined by `+`.
    pub fn origins(runs: &[Self]) -> String {
        let origins = std::collections::BTreeSet::from_iter(runs.iter().map(|run| run.origin));
        Vec::from_iter(origins).join("+")
    }

    /// The name of the renderer, without its version, if the run gives it.
    pub fn renderer(&self) -> Option<&str> {
        self.query.renderer()
    }
}
