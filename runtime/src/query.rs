use std::sync::Arc;

use framecast_core::renderer::{is_paraview, without_version};
use framecast_core::settings::{PartialSettings, check_count};

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::image::Image;
use crate::load::Load;
use crate::paraview;
use crate::profile::Profile;
use crate::volume::Volume;

/// A cluster, and what it is asked to render.
///
/// A setting that is left out is that of the predictor's [`Cluster`](crate::Cluster), or else the
/// profile's, or else the default that its method names. The `thesis` model knows one value of
/// each, and fails on any other.
///
/// ```
/// use framecast::{Image, Network, Query, Scheme};
///
/// let query = Query::new(Image::new(3840, 2160)?, 16, "20:35:60".parse()?)?
///     .with_network(Network::GBE_25)
///     .with_scheme(Scheme::RadixK)
///     .with_ranks_per_node(4)?;
/// assert_eq!(query.nodes(), 16);
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub(crate) image: Image,
    pub(crate) nodes: u32,
    /// All ranks, where the last node may not be full.
    pub(crate) ranks: Option<u32>,
    /// The render times. Without them they are the profile's, or else worked out from the volume.
    pub(crate) load: Option<Load>,
    pub(crate) profile: Option<Profile>,
    pub(crate) volume: Option<Volume>,
    pub(crate) stated: PartialSettings,
    pub(crate) renderer: Option<Arc<str>>,
    pub(crate) is_interactive: bool,
    pub(crate) window_ns: Option<f64>,
    pub(crate) gpu: Option<Gpu>,
    /// The memory of one GPU, where it was stated apart from the GPU's name.
    pub(crate) gpu_bytes: Option<u64>,
    /// How many times as fast as a calibrated cluster's GPUs its own are assumed to cast rays.
    pub(crate) calibrated_speedup: Option<f64>,
}

impl Profile {
    /// The query for this many nodes, whose GPUs are like the profiled one.
    ///
    /// If the profile lacks the query's number of bricks, its times are extended, with a warning.
    pub fn query(&self, nodes: u32) -> Result<Query> {
        Ok(Query { profile: Some(self.clone()), ..Query::of_size(self.image(), nodes)? })
    }
}

impl Query {
    /// A query for 1 to 65,536 nodes. `load` must be for this number of ranks.
    pub fn new(image: Image, nodes: u32, load: Load) -> Result<Self> {
        Ok(Self::of_size(image, nodes)?.with_load(load))
    }

    /// A query whose render times follow from the volume's size: on a calibrated
    /// [`Cluster`](crate::Cluster), or as a first estimate [`with_gpu`](Self::with_gpu).
    pub fn for_volume(image: Image, nodes: u32, volume: Volume) -> Result<Self> {
        Ok(Self::of_size(image, nodes)?.with_volume(volume))
    }

    fn of_size(image: Image, nodes: u32) -> Result<Self> {
        Ok(Self {
            image,
            nodes: check_count("nodes", nodes)?,
            ranks: None,
            load: None,
            profile: None,
            volume: None,
            stated: PartialSettings::default(),
            renderer: None,
            is_interactive: false,
            window_ns: None,
            gpu: None,
            gpu_bytes: None,
            calibrated_speedup: None,
        })
    }

    /// Sets the image. A profile's times are extended to it, with a warning.
    #[must_use]
    pub fn with_image(self, image: Image) -> Self {
        Self { image, ..self }
    }

    /// Sets the volume. A profile's times are extended to it, with a warning.
    #[must_use]
    pub fn with_volume(self, volume: Volume) -> Self {
        Self { volume: Some(volume), ..self }
    }

    /// Sets the render times. A profile then gives only its pixel, blend and filled share.
    #[must_use]
    pub fn with_load(self, load: Load) -> Self {
        Self { load: Some(load), ..self }
    }

    /// Names the renderer that the render times are of. The default is the profile's, or else the
    /// model's.
    ///
    /// `paraview`, in any case and with any version, composites with IceT: sparse `radix-k` of
    /// `rgba8`, gathered on rank 0. `icet` is the same without ParaView's own cost for a frame. Any
    /// other, or those two with other settings, needs a calibrated cluster, or gets a warning and a
    /// far wider interval.
    #[must_use]
    pub fn with_renderer(self, renderer: &str) -> Self {
        Self { renderer: Some(paraview::spelt_as_usual(renderer).into()), ..self }
    }

    /// The size of the picture.
    pub fn image(&self) -> Image {
        self.image
    }

    /// The number of machines.
    pub fn nodes(&self) -> u32 {
        self.nodes
    }

    /// The volume, if the query or its profile names one.
    pub fn volume(&self) -> Option<Volume> {
        self.volume.or(self.timed_profile().and_then(Profile::volume))
    }

    /// The render times, if they were stated. [`Prediction::load`](crate::Prediction::load) has any.
    pub fn load(&self) -> Option<&Load> {
        self.load.as_ref()
    }

    /// The profile that its render times come from, if they do.
    pub fn timed_profile(&self) -> Option<&Profile> {
        self.profile.as_ref().filter(|_| self.load.is_none())
    }

    /// The name of the renderer, without its version, if the query or its profile names one.
    pub fn renderer(&self) -> Option<&str> {
        self.renderer_and_version().map(|renderer| without_version(renderer))
    }

    pub(crate) fn renderer_and_version(&self) -> Option<&Arc<str>> {
        let names_it = |profile: &&Profile| self.load.is_none() || is_paraview(profile.renderer());
        self.renderer.as_ref().or(self
            .profile
            .as_ref()
            .filter(names_it)
            .map(Profile::shared_renderer))
    }

    /// Whether it has render times, or a profile that has.
    pub(crate) fn has_times(&self) -> bool {
        self.load.is_some() || self.profile.is_some()
    }

    pub(crate) fn needed_volume(&self) -> Result<Volume> {
        let cause = "no volume was given, and this model predicts from its size; give the volume";
        self.volume().ok_or_else(|| Error::invalid("volume_x", cause))
    }

    /// The same query on another number of full nodes.
    pub(crate) fn on(&self, nodes: u32) -> Self {
        Self { nodes, ranks: None, ..self.clone() }
    }

    pub(crate) fn too_many_ranks(nodes: u32, ranks: u32) -> Error {
        let cause = format!("{nodes} such nodes have {ranks} ranks, and the limit is 65,536");
        Error::invalid("ranks_per_node", cause)
    }
}
