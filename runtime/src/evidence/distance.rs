//! One way in which a question differs from what was measured.

use std::fmt;

/// What a question and a measurement can differ in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axis {
    /// The number of ranks, or of a profile's bricks.
    Ranks,
    /// The image's sides.
    Pixels,
    /// The volume's sides.
    Voxels,
    /// Their ratios.
    Shape,
    /// The bytes of a voxel.
    VoxelType,
    /// The link's rate or latency.
    Link,
    /// The program that renders and composites.
    Renderer,
    /// The device.
    Gpu,
    /// Its memory, which a brick outgrows.
    Memory,
    /// The number of GPUs whose images a rank merges.
    GpusPerRank,
    /// Whether the ranks are a power of two.
    PowerOfTwo,
    /// Another setting, such as the scheme.
    Setting,
    /// The spread of the ranks' render times.
    Load,
    /// No setting: the model or the calibration misses its own runs.
    Fit,
    /// The sides of the scan that stood in for the data.
    StandIn,
    /// The cameras: a profile is extended as the orbit is, and this one followed another path.
    View,
    /// What the pictures show: the profile's were empty.
    Subject,
}

/// One of the two measurements that a prediction joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Measured {
    /// The render times, which a profile measures on one machine.
    RenderTimes,
    /// The whole frames that the model was trained on, or the cluster calibrated on.
    Runs,
}

/// How far a question lies from a measurement, along one [`Axis`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    from: Measured,
    axis: Axis,
    doublings: Option<f64>,
    /// Its share of the farthest that the interval has been tested.
    share_of_tested: f64,
}

impl Distance {
    /// So many `doublings`, where the interval has been tested up to `tested_doublings`.
    pub(super) fn new(from: Measured, axis: Axis, doublings: f64, tested_doublings: f64) -> Self {
        let share_of_tested = doublings / tested_doublings;
        Self { from, axis, doublings: Some(doublings), share_of_tested }
    }

    /// A difference that has no size, and across which nothing has been tested.
    pub(super) fn unknown(from: Measured, axis: Axis) -> Self {
        Self { from, axis, doublings: None, share_of_tested: f64::INFINITY }
    }

    pub(super) fn share_of_tested(&self) -> f64 {
        self.share_of_tested
    }

    /// What it is counted from.
    pub fn from(&self) -> Measured {
        self.from
    }

    /// What differs.
    pub fn axis(&self) -> Axis {
        self.axis
    }

    /// The base-2 logarithm of the factor between the two. Another renderer or GPU has none.
    pub fn doublings(&self) -> Option<f64> {
        self.doublings
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match (self.axis, self.from) {
            (Axis::Renderer, Measured::RenderTimes) => {
                return f.write_str("no whole frame of this renderer was measured");
            }
            (Axis::Renderer, _) => return f.write_str("no run shows this renderer's compositing"),
            (Axis::Gpu, _) => return f.write_str("the render times are not of this GPU"),
            (Axis::Memory, _) => return f.write_str("a brick does not fit the GPU's memory"),
            (Axis::GpusPerRank, _) => return f.write_str("no run had so many real GPUs a rank"),
            (Axis::PowerOfTwo, _) => {
                return f.write_str(
                    "the runs' counts are all powers of two, or none is, unlike this one",
                );
            }
            (Axis::Setting, _) => return f.write_str("no run composited in this way"),
            (Axis::Load, _) => return f.write_str("nothing was measured with such render times"),
            (Axis::Fit, _) => return f.write_str("the fit does not describe its own runs"),
            (Axis::View, _) => {
                return f.write_str("the camera path was not timed at this count and size");
            }
            (Axis::Subject, _) => {
                return f.write_str(
                    "the profile's pictures are empty, so profile again with a --range and a \
                     --transfer that show the data",
                );
            }
            (Axis::StandIn, _) => {
                let factor = self.doublings.unwrap_or_default().exp2();
                return write!(f, "the data's side is a factor of {factor:.1} from its stand-in's");
            }
            (Axis::Ranks, Measured::RenderTimes) => "number of bricks",
            (Axis::Ranks, Measured::Runs) => "number of ranks",
            (Axis::Pixels, _) => "image",
            (Axis::Voxels, _) => "volume",
            (Axis::Shape, _) => "volume's shape",
            (Axis::VoxelType, _) => "voxel's size",
            (Axis::Link, _) => "link",
        };
        let from = match self.from {
            Measured::RenderTimes => "the profile's",
            Measured::Runs => "any run's",
        };
        match self.doublings.map(f64::exp2) {
            Some(factor @ ..10.0) => write!(f, "the {what} is a factor of {factor:.1} from {from}"),
            Some(factor) => write!(f, "the {what} is a factor of {factor:.0} from {from}"),
            None => write!(f, "the {what} is unlike {from}"),
        }
    }
}
