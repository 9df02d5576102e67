mod batch;
mod general;
mod grid;
mod thesis;

pub use batch::predict_each;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use crate::engine::{self, Engine};
use crate::internal::cost::Case;
use crate::internal::local::Counter;
use crate::internal::settled::Settled;
use crate::internal::{Setup, card::Kind};
use crate::{Cluster, Error, Prediction, Query, Result, Warning};

/// A model, loaded once to answer any number of queries.
///
/// It is `Send` and `Sync`, and clones share the model, so each thread can have one.
///
/// ```
/// use framecast::{Image, Predictor, Query};
///
/// let predictor = Predictor::embedded()?;
/// let query = Query::new(Image::new(1920, 1080)?, 8, "4:6:9".parse()?)?;
/// let here = predictor.predict(&query)?;
/// let there = std::thread::spawn(move || predictor.predict(&query)).join().unwrap()?;
/// assert_eq!(here, there);
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictor {
    pub(crate) model: Arc<Engine>,
    pub(crate) cluster: Option<Arc<Cluster>>,
    threads: Option<NonZeroUsize>,
}

impl Predictor {
    /// The compiled-in `general` model: any network, scheme and number of ranks.
    ///
    /// A later release may have a better one.
    pub fn embedded() -> Result<Self> {
        Self::from_bytes("general", framecast_models::GENERAL)
    }

    /// The compiled-in `thesis` model: 2-3 swap of 8-byte pixels at 16 Gb/s, on 1 to 33 nodes.
    pub fn thesis() -> Result<Self> {
        Self::from_bytes("thesis", framecast_models::THESIS)
    }

    /// A model of up to 1 MiB that `framecast-train fit` wrote.
    ///
    /// The file need not be trusted: a bad one gives [`Error::Model`] or [`Error::NewerFormat`],
    /// and no other file is ever read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        match crate::internal::disk::read(path, engine::LIMIT_MIB) {
            Err(Error::File { .. }) => Err(Engine::too_large(&name)),
            read => Self::from_bytes(&name, &read?),
        }
    }

    /// The same from memory. Errors call the model `name`.
    ///
    /// ```
    /// use framecast::{Error, ModelFault, Predictor};
    ///
    /// let refusal = Predictor::from_bytes("site", b"<html>");
    /// assert!(matches!(refusal, Err(Error::Model { fault: ModelFault::Damaged, .. })));
    /// ```
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let model = Arc::new(Engine::load_for_predictor(name, bytes)?);
        Ok(Self { model, cluster: None, threads: None })
    }

    /// The same model for this cluster. Only a `general` model can then predict.
    #[must_use]
    pub fn with_cluster(self, cluster: Cluster) -> Self {
        Self { cluster: Some(Arc::new(cluster)), ..self }
    }

    /// The cluster that it predicts for, if it was given one.
    pub fn cluster(&self) -> Option<&Cluster> {
        self.cluster.as_deref()
    }

    /// Predicts one frame time.
    pub fn predict(&self, query: &Query) -> Result<Prediction> {
        let mut answers = self.answer(std::slice::from_ref(query))?;
        Ok(answers.remove(0))
    }

    fn answer(&self, queries: &[Query]) -> Result<Vec<Prediction>> {
        Counter::of_this_thread(|counter| match &self.model.card.kind {
            Kind::General(card) => general::predict(self, card, queries, counter),
            Kind::Thesis(card) => thesis::predict(self, card, queries, counter),
            Kind::Grid(card) => grid::predict(self, card, queries),
        })
    }
}

impl Setup {
    /// `stated`, and what `predictor`'s cluster file or model gives where that is silent.
    pub fn given(predictor: &Predictor, stated: Self) -> Self {
        let own = match &predictor.model.card.kind {
            Kind::General(card) => card.site,
            Kind::Thesis(card) => card.cluster.setup(),
            Kind::Grid(card) => card.cluster.setup(),
        };
        stated.or(predictor.cluster().map(|cluster| cluster.setup).unwrap_or_default()).or(own)
    }
}

impl Case {
    /// The settings with which `predictor` answers `query`, or the reason why it cannot.
    pub fn of(predictor: &Predictor, query: &Query) -> Result<Self> {
        let cluster = predictor.cluster();
        match &predictor.model.card.kind {
            Kind::General(card) => {
                let setup = cluster.map(|cluster| cluster.setup).unwrap_or_default();
                let has_local = cluster.is_some_and(Cluster::predicts_volumes);
                Settled::case(query, &setup, &card.site, has_local)
            }
            _ if cluster.is_some() => Err(Error::invalid(
                "cluster",
                "this model is of one cluster, and takes no cluster file; use the general model",
            )),
            Kind::Thesis(card) => {
                card.cluster.admit_query(query)?;
                Settled::case(query, &card.cluster.setup(), &Default::default(), false)
            }
            Kind::Grid(card) => {
                card.cluster.admit_query(query)?;
                grid::volume(query)?;
                let setup = query.setup.or(card.cluster.setup());
                query.check_ranks(&setup).map(|()| Self::new(query, &setup))
            }
        }
    }
}

/// What is doubtful about the render times, whatever the model.
fn load_warnings(query: &Query, settled: &Settled) -> Vec<Warning> {
    let (load, mut warnings) = (&settled.load, Vec::new());
    let is_guess = load.slowest_ms.is_none() && settled.case.ranks > 1 && settled.slowest_ms > 0.0;
    if load.histogram.is_constant() && is_guess {
        warnings.push(Warning::ConstantLoad);
    }
    if settled.doubt > 0.0 {
        warnings.push(Warning::ExtendedProfile);
    }
    if query.profile().is_some_and(|profile| profile.software_device) {
        warnings.push(Warning::SoftwareDevice);
    }
    warnings
}
