use std::sync::Arc;

use crate::internal::local::View;
use crate::internal::measured::Measured;
use crate::internal::{Setup, setup::check_count};
use crate::{Error, Image, Load, Network, PixelFormat, Result, Scheme, Volume};

/// Where a query's render times come from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Times {
    Stated(Load),
    Profiled(Arc<Measured>),
    /// A cluster's local-time model, from the volume's size.
    Modelled,
}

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
    pub(crate) times: Times,
    pub(crate) volume: Option<Volume>,
    pub(crate) setup: Setup,
    /// The settings of a profile whose times the stated ones replace.
    pub(crate) profiled: Setup,
    /// The name of the renderer that the stated times are of.
    pub(crate) renderer: Option<String>,
}

impl Query {
    /// A query for 1 to 65,536 nodes. `load` must be for this number of ranks.
    pub fn new(image: Image, nodes: u32, load: Load) -> Result<Self> {
        Self::with_times(image, nodes, Times::Stated(load))
    }

    /// A query whose render times a calibrated [`Cluster`](crate::Cluster) works out.
    pub fn for_volume(image: Image, nodes: u32, volume: Volume) -> Result<Self> {
        Ok(Self::with_times(image, nodes, Times::Modelled)?.with_volume(volume))
    }

    pub(crate) fn with_times(image: Image, nodes: u32, times: Times) -> Result<Self> {
        let (nodes, setup) = (check_count("nodes", nodes)?, Setup::default());
        Ok(Self {
            image,
            nodes,
            ranks: None,
            times,
            volume: None,
            setup,
            profiled: setup,
            renderer: None,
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

    /// Sets the network. The default is [`Network::EDR`].
    #[must_use]
    pub fn with_network(mut self, network: Network) -> Self {
        self.setup = self.setup.with_network(network);
        self
    }

    /// Sets the compositing scheme. The default is 2-3 swap.
    #[must_use]
    pub fn with_scheme(mut self, scheme: Scheme) -> Self {
        self.setup.scheme = Some(scheme);
        self
    }

    /// Sets the pixel that travels between ranks. The default has 8 bytes.
    #[must_use]
    pub fn with_pixel(mut self, pixel: PixelFormat) -> Self {
        self.setup.pixel_bytes = Some(pixel.bytes());
        self
    }

    /// Sets whether empty pixels are skipped. By default they are not.
    #[must_use]
    pub fn with_sparse(mut self, sparse: bool) -> Self {
        self.setup.sparse = Some(sparse);
        self
    }

    /// Sets the share of the finished image that is not empty, from 0 to 1. It matters for sparse
    /// images only. The default is what the volume's box covers.
    pub fn with_active_fraction(mut self, share: f64) -> Result<Self> {
        self.setup.active_fraction = Some(share);
        self.setup.check().map(|()| self)
    }

    /// Sets whether the image ends on rank 0. By default it does.
    #[must_use]
    pub fn with_gather(mut self, gather: bool) -> Self {
        self.setup.gather = Some(gather);
        self
    }

    /// Sets the ranks that share a node's link. The default is 1, and all ranks are 65,536 at most.
    pub fn with_ranks_per_node(mut self, ranks: u32) -> Result<Self> {
        (self.ranks, self.setup.ranks_per_node) = (None, Some(ranks));
        self.setup.check()?;
        self.check_ranks(&self.setup).map(|()| self)
    }

    /// Sets the GPUs of each rank. The default is 1.
    pub fn with_gpus(mut self, gpus: u32) -> Result<Self> {
        self.setup.gpus = Some(gpus);
        self.setup.check().map(|()| self)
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
        self.volume.or(self.profile().and_then(|profile| profile.volume))
    }

    /// The render times, if they were stated. [`Prediction::load`](crate::Prediction::load) has any.
    pub fn load(&self) -> Option<&Load> {
        match &self.times {
            Times::Stated(load) => Some(load),
            _ => None,
        }
    }

    pub(crate) fn profile(&self) -> Option<&Measured> {
        match &self.times {
            Times::Profiled(measured) => Some(measured),
            _ => None,
        }
    }

    /// The name of the renderer that the render times are of, if that is known.
    pub(crate) fn renderer(&self) -> Option<&str> {
        self.renderer.as_deref().or(self.profile().map(|profile| profile.renderer.as_str()))
    }

    pub(crate) fn ranks_with(&self, setup: &Setup) -> u32 {
        self.ranks.unwrap_or(self.nodes.saturating_mul(setup.ranks_per_node.unwrap_or(1)))
    }

    pub(crate) fn check_ranks(&self, setup: &Setup) -> Result<()> {
        let (ranks, nodes) = (self.ranks_with(setup), self.nodes);
        check_count("ranks", ranks).map(drop).map_err(|_| {
            let cause = format!("{nodes} such nodes have {ranks} ranks, and the limit is 65,536");
            Error::invalid("ranks_per_node", cause)
        })
    }

    /// The share of the image that the volume's box covers; a cube's, if there is no volume.
    pub(crate) fn box_fraction(&self) -> f64 {
        View::standard(self.volume().map_or([1; 3], Volume::size), self.image).box_fraction()
    }
}
