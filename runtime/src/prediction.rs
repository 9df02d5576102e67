use std::{fmt, time::Duration};

/// How long a frame will take, and how far to trust that.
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

    /// The rest of the frame. It carries all of the model's error.
    pub fn composite(&self) -> Duration {
        self.composite
    }

    /// A slow frame: the slowest render's 95th percentile, plus compositing.
    pub fn p95(&self) -> Duration {
        self.p95
    }

    /// The lower end of a 90% interval for the mean.
    ///
    /// The interval comes from the model's held-out runs, and holds where they were measured.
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
    /// Blending them.
    Blend,
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Render => "render",
            Self::Link => "link",
            Self::Blend => "blend",
        })
    }
}

/// What a prediction rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// A model trained on runs with the query's network and scheme.
    Trained,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Trained => "trained",
        })
    }
}

/// A reason to trust a prediction less.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The model saw no run with such a value.
    #[non_exhaustive]
    OutsideRange {
        /// The input, by its column name.
        input: &'static str,
        /// The query's value.
        value: f64,
        /// The least value in training.
        low: f64,
        /// The greatest value in training.
        high: f64,
    },
    /// All ranks were given the same render time, which no real volume does.
    ConstantLoad,
    /// The query names another renderer than the one that the model was trained on.
    OtherRenderer,
    /// The render times are a CPU's.
    SoftwareDevice,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::OutsideRange { input, value, low, high } => {
                let [value, low, high] = [value, low, high].map(|v| (v * 1e3).round() / 1e3);
                write!(
                    f,
                    "{input} is {value}, outside the trained range of {low} to {high}, \
                     so the interval may not hold: train on a sweep that covers it"
                )
            }
            Self::OtherRenderer => f.write_str(
                "the model is of another renderer's compositor, and they differ up to tenfold: \
                 train a model on this renderer's runs",
            ),
            Self::SoftwareDevice => f.write_str(
                "the profile is of a software device, so it says nothing about a GPU: \
                 profile on the GPU that the cluster will have",
            ),
            Self::ConstantLoad => f.write_str(
                "every rank has the same render time, so this is a lower bound: \
                 give the shortest and longest times too, or a profile",
            ),
        }
    }
}
