#[cfg(feature = "files")]
mod file;
pub(crate) mod span;

use crate::Network;
use crate::internal::Setup;
use crate::internal::cost::{Constant, Constants};
use span::Span;

/// What is known about one cluster: its network, and the constants that fit its own runs.
///
/// `framecast calibrate` writes it, and [`Predictor::with_cluster`](crate::Predictor::with_cluster)
/// predicts with it.
///
/// ```
/// # #[cfg(feature = "onnx")] {
/// # std::env::set_current_dir("../examples").unwrap();
/// use framecast::{Basis, Cluster, Image, Predictor, Query, Volume};
///
/// let predictor = Predictor::embedded()?.with_cluster(Cluster::open("cluster.json")?);
/// let query = Query::for_volume(Image::new(1920, 1080)?, 8, Volume::new(512, 512, 512)?)?;
/// assert_eq!(predictor.predict(&query)?.basis(), Basis::Calibrated);
/// # }
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// Its name, without its version.
    pub(crate) renderer: Option<String>,
    pub(crate) device: Option<String>,
    /// What a query that states nothing else runs with.
    pub(crate) setup: Setup,
    pub(crate) fit: Option<Fit>,
}

/// What calibration found.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fit {
    pub runs: u32,
    /// Where they were measured.
    pub origin: String,
    /// Whether they are of the compositor that the model knows, so that its correction applies.
    pub corrected: bool,
    pub constants: Constants,
    /// Those that the runs determined. The others have their nominal values.
    pub determined: Vec<Constant>,
    /// The mean relative error of a frame that was left out of the fit.
    pub error: f64,
    /// The same for the slowest render, if there is a local-time model.
    pub local_error: Option<f64>,
    pub span: Span,
}

impl Fit {
    /// The mean left-out error, in percent, if it is too large for the constants to mean much.
    pub fn poor_percent(&self) -> Option<f64> {
        Some(100.0 * self.error).filter(|percent| *percent > 15.0)
    }
}

impl Cluster {
    /// A cluster of which only the network is known. Its predictions are nominal.
    pub fn new(network: Network) -> Self {
        let setup = Setup::default().with_network(network);
        Self { renderer: None, device: None, setup, fit: None }
    }

    /// The name of the renderer that ran, if the runs gave it.
    pub fn renderer(&self) -> Option<&str> {
        self.renderer.as_deref()
    }

    /// The name of its GPUs, if that was given.
    pub fn device(&self) -> Option<&str> {
        self.device.as_deref()
    }

    /// Whether it can work out render times from a volume's size, for [`Query::for_volume`](crate::Query::for_volume).
    pub fn predicts_volumes(&self) -> bool {
        self.fit.as_ref().is_some_and(|fit| fit.local_error.is_some())
    }
}
