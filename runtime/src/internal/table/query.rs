//! What a row's cells mean.

use super::Row;
use crate::internal::features::BIN_NAMES;
use crate::internal::histogram::{BINS, Histogram};
use crate::internal::{Setup, Source, time::duration};
use crate::query::check_count;
use crate::{Error, Image, Load, Network, PixelFormat, Profile, Query, Result};

/// What stands in for an absent cell: the flags, and then the profile.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    /// The image's size.
    pub image: Option<Image>,
    /// The node count.
    pub nodes: Option<u32>,
    /// The render times.
    pub load: Option<Load>,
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
        let image = defaults.image.or(profile.map(Profile::image));
        let side = |column: &'static str, default: Option<u32>| {
            let side = self.whole(column)?.or(default);
            side.ok_or_else(|| missing(column, "--image"))
        };
        let width = side("width", image.map(Image::width))?;
        let image = Image::new(width, side("height", image.map(Image::height))?)?;
        let nodes = self.whole("nodes")?.or(defaults.nodes);
        let nodes = check_count("nodes", nodes.ok_or_else(|| missing("nodes", "--nodes"))?)?;
        let mut setup = self.setup()?.or(defaults.setup);
        if let Some(ranks) = self.whole("ranks")? {
            let per_node = *setup.ranks_per_node.get_or_insert(ranks.div_ceil(nodes).max(1));
            if ranks.div_ceil(per_node.max(1)) != nodes {
                let cause = format!("{ranks} ranks, {per_node} a node, are not {nodes} nodes");
                return Err(Error::invalid("ranks", cause));
            }
        }
        let mut source = Source::default();
        let mut load = match (self.load()?.or_else(|| defaults.load.clone()), profile) {
            (Some(load), _) => load,
            (None, Some(profile)) => {
                source = profile.source();
                profiled_load(profile, image, nodes, &mut setup)?
            }
            (None, None) => return Err(missing("render_mean_ms", "--render-ms or --profile")),
        };
        if let Some(slowest) = self.number("render_slowest_ms")? {
            load = load.with_slowest(duration(slowest))?;
        }
        let query = Query::new(image, nodes, load)?;
        source.renderer = self.text("renderer").map(Source::name).or(source.renderer);
        Ok(Query { setup, source, ..query })
    }

    /// The run that this row states.
    pub fn run(&self, defaults: &Defaults) -> Result<Run> {
        const ORIGINS: [&str; 3] = ["cluster", "testbed", "simulated"];
        let query = self.query(defaults)?;
        let Some(frame_ms) = self.number("frame_ms")?.filter(|ms| *ms > 0.0) else {
            let cause = "a run needs its measured frame time, above 0";
            return Err(Error::invalid("frame_ms", cause));
        };
        let stated = self.text("origin").unwrap_or(ORIGINS[0]);
        let Some(origin) = ORIGINS.into_iter().find(|o| o.eq_ignore_ascii_case(stated)) else {
            let cause = format!("{stated:?} is not cluster, testbed or simulated");
            return Err(Error::invalid("origin", cause));
        };
        Ok(Run { query, frame_ms, origin })
    }

    fn setup(&self) -> Result<Setup> {
        let count = |column: &'static str| {
            let count = self.whole(column)?;
            count.map(|count| check_count(column, count)).transpose()
        };
        let setup = Setup {
            scheme: self.parsed("scheme")?,
            pixel_bytes: self.whole("pixel_bytes")?,
            sparse: self.flag("sparse")?,
            gather: self.flag("gather")?,
            ranks_per_node: count("ranks_per_node")?,
            gpus: count("gpus")?,
            latency_us: self.number("latency_us")?,
            link_gbps: self.number("link_gbps")?,
            blend_ns: self.number("blend_ns")?,
        };
        Network::from_micros(setup.latency_us.unwrap_or(0.0), setup.link_gbps.unwrap_or(1.0))?;
        let known = PixelFormat::ALL.map(PixelFormat::bytes);
        if let Some(bytes) = setup.pixel_bytes.filter(|bytes| !known.contains(bytes)) {
            let cause = format!("a pixel has 4, 8 or 16 bytes, not {bytes}");
            return Err(Error::invalid("pixel_bytes", cause));
        }
        Ok(setup)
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

fn profiled_load(profile: &Profile, image: Image, nodes: u32, setup: &mut Setup) -> Result<Load> {
    let profiled = profile.image();
    if image != profiled {
        let same_width = image.width() == profiled.width();
        let cause = format!("the profile's times are for {profiled}; profile again at {image}");
        return Err(Error::invalid(if same_width { "height" } else { "width" }, cause));
    }
    // Its times include reading these pixels back.
    setup.pixel_bytes.get_or_insert(profile.file.subject.pixel_bytes);
    let devices = [setup.ranks_per_node, setup.gpus].into_iter().flatten();
    profile.load(devices.fold(nodes, u32::saturating_mul))
}

impl Run {
    /// The same run as a user would ask about it, without the slowest rank's measured time.
    #[must_use]
    pub fn without_slowest(mut self) -> Self {
        self.query.load = Load::from_histogram(self.query.load.histogram);
        self
    }
}
