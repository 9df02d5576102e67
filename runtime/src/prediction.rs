use std::{fmt, time::Duration};

use crate::internal::{cost::Case, settled::Settled, time::duration};
use crate::{Load, Scheme, Warning};

/// How long a frame will take, and how far to trust that.
///
/// ```
/// # #[cfg(feature = "onnx")] {
/// use framecast::{Basis, Bottleneck, Image, Network, Predictor, Query};
///
/// let query = Query::new(Image::new(3840, 2160)?, 16, "20:35:60".parse()?)?;
/// let frame = Predictor::embedded()?.predict(&query.with_network(Network::GBE_1))?;
/// assert!(frame.low() < frame.mean() && frame.mean() < frame.high());
/// assert_eq!((frame.bottleneck(), frame.basis()), (Bottleneck::Link, Basis::Nominal));
/// # }
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub(crate) render: Duration,
    pub(crate) composite: Duration,
    pub(crate) p95: Duration,
    pub(crate) low: Duration,
    pub(crate) high: Duration,
    pub(crate) bottleneck: Bottleneck,
    pub(crate) basis: Basis,
    pub(crate) warnings: Vec<Warning>,
    load: Load,
    case: Case,
}

impl Prediction {
    /// The mean frame time: [`render`](Self::render) plus [`composite`](Self::composite).
    pub fn mean(&self) -> Duration {
        self.render.saturating_add(self.composite)
    }

    /// The wait for the slowest rank.
    pub fn render(&self) -> Duration {
        self.render
    }

    /// The rest of the frame.
    pub fn composite(&self) -> Duration {
        self.composite
    }

    /// A slow frame: the slowest render's 95th percentile, plus compositing.
    pub fn p95(&self) -> Duration {
        self.p95
    }

    /// The lower end of a 90% interval for the mean.
    ///
    /// The interval comes from runs that were held out of the model's training, or of the
    /// cluster's calibration, and holds where they were measured.
    pub fn low(&self) -> Duration {
        self.low
    }

    /// The upper end of that interval.
    pub fn high(&self) -> Duration {
        self.high
    }

    /// What takes most of the frame.
    pub fn bottleneck(&self) -> Bottleneck {
        self.bottleneck
    }

    /// What the prediction rests on.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// The scheme that it is for: the query's, or else the cluster's or the model's.
    pub fn scheme(&self) -> Scheme {
        self.case.scheme
    }

    /// The render times that it is for: as stated, from the profile, or from the volume's size.
    pub fn load(&self) -> &Load {
        &self.load
    }

    /// Reasons to trust it less than its interval says. Show them with the number.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// What takes most of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bottleneck {
    /// The slowest rank's rendering.
    Render,
    /// Moving pixels between nodes.
    Link,
    /// Waiting for messages to start.
    Latency,
    /// Blending pixels, and all else that a node does with them.
    Blend,
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Render => "render",
            Self::Link => "link",
            Self::Latency => "latency",
            Self::Blend => "blend",
        })
    }
}

/// What a prediction rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// Our compositor on a link that delivers its rate. Nothing of the user's cluster was measured.
    Nominal,
    /// Constants that were fitted to the cluster's own runs.
    Calibrated,
    /// A model that was trained on one site's runs.
    Trained,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nominal => "nominal",
            Self::Calibrated => "calibrated",
            Self::Trained => "trained",
        })
    }
}

/// What a model adds to the render times.
pub(crate) struct Estimate {
    pub composite_ms: f64,
    /// How far below and above the mean the interval reaches.
    pub margins_ms: [f64; 2],
    /// What takes most of the compositing.
    pub cause: Bottleneck,
    pub basis: Basis,
    pub warnings: Vec<Warning>,
}

impl Estimate {
    /// Allows for a part of the frame that may be e^`doubt` times shorter or longer.
    pub fn widen(&mut self, part_ms: f64, doubt: f64) {
        self.margins_ms[0] -= part_ms * (-doubt).exp_m1();
        self.margins_ms[1] += part_ms * doubt.min(f64::MAX.ln()).exp_m1();
    }

    pub fn finish(mut self, settled: Settled) -> Prediction {
        let Settled { case, load, slowest_ms, doubt, modelled } = settled;
        let [below, above] = load.slowest_doubt_ms(case.ranks, slowest_ms);
        self.margins_ms = [self.margins_ms[0].hypot(below), self.margins_ms[1].hypot(above)];
        self.widen(slowest_ms, doubt);
        let composite = duration(self.composite_ms);
        // No frame takes no time.
        let render = duration(slowest_ms).max(Duration::from_nanos(composite.is_zero().into()));
        let mean = render.saturating_add(composite);
        let is_measured = doubt == 0.0 && modelled.is_none();
        let least = if is_measured { render } else { Duration::ZERO };
        Prediction {
            render,
            composite,
            p95: duration(load.slowest_p95_ms(case.ranks)).max(render).saturating_add(composite),
            low: mean
                .saturating_sub(duration(self.margins_ms[0]))
                .max(least)
                .max(Duration::from_nanos(1)),
            high: mean.saturating_add(duration(self.margins_ms[1])),
            bottleneck: if render >= composite { Bottleneck::Render } else { self.cause },
            basis: self.basis,
            warnings: self.warnings,
            load,
            case,
        }
    }
}

impl Case {
    /// The settings that `prediction` is for.
    pub fn behind(prediction: &Prediction) -> &Self {
        &prediction.case
    }
}
