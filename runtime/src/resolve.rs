//! From a query to its complete settings and render times. Precedence stands here.

use std::sync::Arc;

use framecast_core::card::{Card, Kind};
use framecast_core::compositor::{Compositor, Knowledge, Strategy};
use framecast_core::constants::Constant;
use framecast_core::histogram::Histogram;
use framecast_core::local::View;
use framecast_core::render_times::RenderTimes;
use framecast_core::renderer::is_paraview;
use framecast_core::settings::{self as core, MOST_RANKS, PartialSettings};

use crate::cluster::{Cluster, Fit};
use crate::error::{Error, Result};
use crate::evidence::of_scaled_profile;
use crate::gpu::estimate;
use crate::paraview::{self, ASSUMED_WINDOW_NS};
use crate::predictor::icet::IcetModel;
use crate::profile::Profile;
use crate::query::Query;
use crate::settings::{Layers, LoadSource, Settings, Source};
use crate::site::LoadedSite;

/// What fills in a query, beside its own profile.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context<'c> {
    pub card: Option<&'c Card>,
    /// The model's own.
    pub site: Option<&'c LoadedSite>,
    /// The cluster that was given.
    pub cluster_file: Option<&'c Cluster>,
    /// The same, or the site's once that is known to answer.
    pub cluster: Option<&'c Cluster>,
    /// The runs behind the model and that cluster, in words.
    pub runs: Option<&'c Arc<str>>,
}

/// A query with all that the cost needs.
pub(crate) struct ResolvedQuery<'q> {
    pub query: &'q Query,
    pub context: Context<'q>,
    pub settings: Settings,
    pub compositor: Compositor,
    pub load: ResolvedLoad,
}

/// A query's render times.
pub(crate) struct ResolvedLoad {
    pub times: RenderTimes,
    pub source: LoadSource,
    /// The mean of each frame's slowest.
    pub slowest_ms: f64,
    /// The part of the times' `log_uncertainty` that comes of a GPU that was not measured.
    pub gpu_log_uncertainty: f64,
}

impl<'c> Context<'c> {
    fn layers(self, query: &Query) -> Layers {
        let profile = query.profile.as_ref().map(|profile| profile.settings()).unwrap_or_default();
        let mut cluster = self.cluster_file.map(|cluster| cluster.settings).unwrap_or_default();
        // The filled share is the volume's, so a profile knows it better than a cluster.
        cluster.active_fraction =
            cluster.active_fraction.filter(|_| profile.active_fraction.is_none());
        let kind = self.card.map(|card| &card.kind);
        let site = match kind {
            Some(Kind::General(card)) => self.site_settings(card, query),
            _ => PartialSettings::default(),
        };
        let second = match kind.and_then(Kind::one_cluster) {
            Some(known) => (Source::Model, known.settings),
            None => (Source::Cluster, cluster),
        };
        let mut stated = [
            (Source::Query, query.stated),
            second,
            (Source::Profile, profile),
            (Source::Model, site),
            (Source::Default, PartialSettings::default()),
        ];
        if self.uses_icet(query) {
            let ran_icet = if self.has_calibrated_file() { Source::Cluster } else { Source::Model };
            for (source, layer) in &mut stated[1..] {
                *layer = match *source {
                    Source::Default => paraview::icet_settings(),
                    source if source == ran_icet && self.has_runs_of_icet() => *layer,
                    _ => paraview::without_compositor(*layer),
                };
            }
        }
        Layers::new(stated)
    }

    /// Whether the model gives the whole frame from sizes alone, and takes no render times.
    pub fn takes_sizes_alone(self) -> bool {
        self.card.is_some_and(|card| matches!(card.kind, Kind::Grid(_)))
    }

    /// The ranks of each of `query`'s nodes, and the GPUs of each rank, at any node count.
    pub fn node_shape(self, query: &Query) -> (u32, u32) {
        let mut layers = self.layers(query);
        (layers.ranks_per_node(), layers.gpus())
    }

    /// The ranks of `query`. It fails if the query cannot have its number of nodes.
    pub fn ranks(self, query: &Query) -> Result<u32> {
        let (ranks_per_node, gpus) = self.node_shape(query);
        self.ranks_on(query, ranks_per_node, gpus)
    }

    /// The same on nodes whose shape is known.
    fn ranks_on(self, query: &Query, ranks_per_node: u32, gpus: u32) -> Result<u32> {
        let ranks = query.ranks.unwrap_or(query.nodes.saturating_mul(ranks_per_node));
        if ranks > MOST_RANKS {
            return Err(Query::too_many_ranks(query.nodes, ranks));
        }
        let bricks = ranks.saturating_mul(gpus);
        self.check_memory(query, bricks)?;
        if query.load.is_some() || self.takes_sizes_alone() {
            return Ok(ranks);
        }
        if let Some(volume) = query.volume().filter(|volume| volume.voxels() < bricks.into()) {
            let cause =
                format!("{volume} voxels do not split into {bricks} bricks; use fewer ranks");
            return Err(Error::invalid("nodes", cause));
        }
        query
            .timed_profile()
            .map(|profile| profile.check_fit(bricks, query.volume()))
            .transpose()?;
        Ok(ranks)
    }

    /// Fails if `query` asks for what its renderer cannot do.
    fn check_renderer(self, query: &Query) -> Result<()> {
        let is_general = self.card.is_none_or(|card| card.kind.one_cluster().is_none());
        if query.is_interactive && !(is_general && self.is_paraview(query)) {
            let cause = "interactive frames are ParaView's, and need a general model; \
                         name that renderer, or give the smaller image itself";
            return Err(Error::invalid("interactive", cause));
        }
        if !self.uses_icet(query) {
            return Ok(());
        }
        let gpus = query.stated.gpus.or(self.cluster.and_then(|cluster| cluster.settings.gpus));
        paraview::check(&PartialSettings { gpus, ..query.stated })
    }

    /// Fails if `query` is no choice for a buyer, though a changed renderer may have run it.
    pub fn check_choice(self, query: &Query) -> Result<()> {
        let context = self.for_query(query);
        context.check_model(query)?;
        let is_unchanged = context.fit().is_none() && context.is_paraview(query);
        let is_assumed = context.compositor(query).knowledge == Knowledge::Assumed;
        if is_unchanged && is_assumed { paraview::check(&query.stated) } else { Ok(()) }
    }

    /// Fails if the renderer cannot do what `query` asks, or the model is of another cluster.
    pub fn check_model(self, query: &Query) -> Result<()> {
        self.check_renderer(query)?;
        let Some(known) = self.card.and_then(|card| card.kind.one_cluster()) else { return Ok(()) };
        if self.cluster.is_some() {
            let cause =
                "this model is of one cluster, and takes no cluster file; use the general model";
            return Err(Error::invalid("cluster", cause));
        }
        // A profile's times include reading its pixels back.
        let profiled = query.timed_profile().and_then(|profile| profile.settings().pixel_bytes);
        let asked =
            PartialSettings { pixel_bytes: query.stated.pixel_bytes.or(profiled), ..query.stated };
        Ok(known.admit(&asked, query.image.pixels() as f64, query.nodes)?)
    }

    /// The settings of `query`: its own, then the cluster's, the profile's, the model's and the defaults.
    pub fn settings(self, query: &Query) -> Result<Settings> {
        self.check_model(query)?;
        let settings = self.layered_settings(query)?;
        Ok(if self.uses_icet(query) { settings.with_icet(self.window(query)) } else { settings })
    }

    fn layered_settings(self, query: &Query) -> Result<Settings> {
        let mut layers = self.layers(query);
        let ranks = self.ranks_on(query, layers.ranks_per_node(), layers.gpus())?;
        let settings = layers.complete(query, ranks);
        if query.stated.blend_ns.is_none() || !self.cluster.is_some_and(Cluster::keeps_its_blend) {
            return Ok(settings);
        }
        let mut silent = query.clone();
        silent.stated.blend_ns = None;
        let fitted = self.layers(&silent).complete(&silent, ranks);
        Ok(if fitted.blend_ns() > settings.blend_ns() { fitted } else { settings })
    }

    fn fit(self) -> Option<&'c Fit> {
        self.cluster.and_then(|cluster| cluster.fit.as_ref())
    }

    /// Whether the runs behind the calibration, or else behind the model, were composited by IceT.
    fn has_runs_of_icet(self) -> bool {
        let trained = || self.card.map(|card| card.kind.compositor());
        let ran = self.fit().map(|fit| &fit.compositor).or_else(trained);
        ran.is_some_and(|compositor| compositor.strategy == Strategy::RadixKr)
    }

    /// Whether the query's renderer is ParaView: by default that of the runs.
    fn is_paraview(self, query: &Query) -> bool {
        let ran = || match self.cluster.filter(|_| self.fit().is_some()) {
            Some(cluster) => cluster.renderer(),
            None => self.card.map(|card| card.renderer.as_str()),
        };
        query.renderer().or_else(ran).is_some_and(is_paraview)
    }

    /// Whether IceT composites its frames.
    pub fn uses_icet(self, query: &Query) -> bool {
        self.compositor(query).strategy == Strategy::RadixKr
    }

    /// What ParaView adds to a frame for each pixel, unless a calibration's constants hold that.
    fn window(self, query: &Query) -> Option<(Source, f64)> {
        let stated = query.window_ns.map(|ns| (Source::Query, ns));
        let profiled = query.profile.as_ref().and_then(Profile::window_ns);
        let known = stated.or(profiled.map(|ns| (Source::Profile, ns)));
        let applies = self.fit().is_none() && self.is_paraview(query);
        applies.then(|| known.unwrap_or((Source::Default, ASSUMED_WINDOW_NS)))
    }

    /// The calibrated compositor, or else that of the query's renderer, by default the model's.
    fn compositor(self, query: &Query) -> &'c Compositor {
        if let Some(fit) = self.fit() {
            return &fit.compositor;
        }
        let Some(card) = self.card else {
            return if query.suits_icet() {
                &Compositor::ICET
            } else {
                &Compositor::OURS_UNCALIBRATED
            };
        };
        let is_general = card.kind.one_cluster().is_none();
        match query.renderer().filter(|name| !name.eq_ignore_ascii_case(&card.renderer)) {
            None => card.kind.compositor(),
            Some(_) if is_general && query.suits_icet() => &Compositor::ICET,
            Some(_) => &Compositor::GENERIC,
        }
    }

    /// That compositor, with what ParaView adds to a frame of these `settings`.
    fn whole_compositor(self, query: &Query, settings: &Settings) -> Compositor {
        let mut compositor = *self.compositor(query);
        compositor.constants[Constant::ParallelFrame] += settings.window_ms();
        compositor
    }

    /// The same with IceT's own model, if `query` needs it in place of this one.
    fn with_model_for(self, query: &Query) -> Result<Self> {
        if self.has_runs_of_icet() || !self.uses_icet(query) {
            return Ok(self);
        }
        let icet = IcetModel::get()?;
        Ok(Self { card: Some(&icet.model.card), runs: Some(&icet.runs), ..self })
    }

    /// Whether what predicts was fitted to a wait that takes a bell's bins as they are. Its
    /// constants then hold the rest of the wait, which a brick's shape would count again.
    fn is_fitted_to_bins(self) -> bool {
        match (self.fit(), self.card) {
            (Some(fit), _) => fit.binned_wait,
            (None, Some(Card { kind: Kind::General(general), .. })) => !general.is_nominal,
            (None, card) => card.is_some(),
        }
    }

    /// Fills in `query`, and finds its render times.
    pub fn resolve(self, query: &'c Query) -> Result<ResolvedQuery<'c>> {
        self.for_query(query).resolve_on_cluster(query)
    }

    fn resolve_on_cluster(self, query: &'c Query) -> Result<ResolvedQuery<'c>> {
        let settings = self.settings(query)?;
        let compositor = self.whole_compositor(query, &settings);
        let context = self.with_model_for(query)?;
        let mut load = if self.takes_sizes_alone() {
            query.needed_volume()?;
            ResolvedLoad::new(Histogram::bell(0.0, 0.0, 0.0)?.into(), LoadSource::Model, 1)
        } else {
            let has_local_model = self.cluster.is_some_and(Cluster::predicts_volumes);
            let local_ns = has_local_model.then(|| compositor.constants.local());
            ResolvedLoad::of(query, &settings.values, local_ns)?
        };
        if load.times.is_guess() && context.is_fitted_to_bins() {
            load.slowest_ms = load.times.binned_wait_ms(settings.ranks());
        }
        if load.source == LoadSource::Calibration {
            let fit = self.cluster.and_then(|cluster| cluster.fit.as_ref());
            load.times.holds_merge = fit.is_some_and(|fit| fit.merge_in_render);
        }
        let compositor = compositor.after_merge(load.times.holds_merge);
        Ok(ResolvedQuery { query, context, settings, compositor, load })
    }
}

impl ResolvedLoad {
    pub fn new(times: RenderTimes, source: LoadSource, ranks: u32) -> Self {
        Self { slowest_ms: times.wait_ms(ranks), times, source, gpu_log_uncertainty: 0.0 }
    }

    /// The query's own times; or else its profile's, those that `local_ns` gives its volume, or the
    /// first estimate for its GPU.
    pub fn of(
        query: &Query,
        settings: &core::Settings,
        local_ns: Option<[f64; 3]>,
    ) -> Result<Self> {
        if let Some(load) = &query.load {
            let is_extended = load.0.log_uncertainty > 0.0;
            let source = if is_extended { LoadSource::Extended } else { LoadSource::Stated };
            return Ok(Self::new(load.0.clone(), source, settings.ranks));
        }
        if let Some(profile) = &query.profile {
            return Self::of_profile(profile, query, settings);
        }
        if let (None, Some(gpu)) = (local_ns, query.gpu) {
            let times = estimate::first_times(gpu, query, settings)?;
            let gpu_log_uncertainty = times.log_uncertainty;
            let load = Self::new(times, LoadSource::Estimated, settings.ranks);
            return Ok(Self { gpu_log_uncertainty, ..load });
        }
        let Some(local_ns) = local_ns else {
            let cause = "no render times were given, and a volume's size gives them only with a model \
                         or a cluster that was calibrated on runs with volume sizes; give render times, \
                         a profile, such a model or cluster, or a GPU for a first estimate";
            return Err(Error::invalid("render_mean_ms", cause));
        };
        let view = View::standard(query.needed_volume()?.size(), query.drawn_image().size());
        let bricks = view.gpu_bricks(settings, local_ns)?;
        Ok(Self::new(bricks.times, LoadSource::Calibration, settings.ranks))
    }

    /// The times of `profile`, scaled to the query's GPU if that is another.
    fn of_profile(profile: &Profile, query: &Query, settings: &core::Settings) -> Result<Self> {
        let bricks = settings.bricks();
        let (mut times, source) = profile.times(bricks, query.profiled_image(), query.volume())?;
        if let Some(share) = profile.interactive_share(bricks).filter(|_| query.is_interactive) {
            times = times.scaled(share)?;
        }
        let Some(speedup) = query.gpu.and_then(|gpu| estimate::speedup(gpu, profile)) else {
            return Ok(Self::new(times, source, settings.ranks));
        };
        let gpu_log_uncertainty = of_scaled_profile(speedup);
        let mut times = profile.sped_up(times, speedup, bricks, query.drawn_image())?;
        times.log_uncertainty += gpu_log_uncertainty;
        Ok(Self { gpu_log_uncertainty, ..Self::new(times, LoadSource::Assumed, settings.ranks) })
    }
}

impl Query {
    /// Its settings where no cluster or model adds any: its own, its profile's and the defaults.
    pub fn settings(&self) -> Result<Settings> {
        Context::default().settings(self)
    }

    /// For the trainer: the compositor that goes with those. It is as unstable as `framecast-core`.
    #[doc(hidden)]
    pub fn compositor(&self) -> Result<Compositor> {
        Ok(Context::default().whole_compositor(self, &self.settings()?))
    }
}
