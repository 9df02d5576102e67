use std::fmt;

use framecast_core::card::Card;
use framecast_core::mlp_inputs::MEANINGS;

use crate::gpu::Gpu;
use crate::gpu::memory::gigabytes;
use crate::paraview::ASSUMED_WINDOW_NS;

/// A model or a calibration is poor if its mean held-out error is above this: five times what they
/// reach on the testbed.
pub(crate) const POOR_PERCENT: f64 = 15.0;

/// A reason to trust a prediction less.
///
/// ```
/// use framecast::{Image, Predictor, Query, Warning};
///
/// let mean_alone = Query::new(Image::new(1920, 1080)?, 8, "35".parse()?)?;
/// let frame = Predictor::embedded()?.predict(&mean_alone)?;
/// assert!(frame.warnings().contains(&Warning::ConstantLoad));
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The model saw no run with such a value.
    #[non_exhaustive]
    OutsideRange {
        /// The input, by its column name, or an input of the MLP, as the model's metadata names it.
        input: &'static str,
        /// The query's value.
        value: f64,
        /// The least value in training.
        low: f64,
        /// The greatest value in training.
        high: f64,
    },
    /// The model knows so many ranks from a simulator only.
    #[non_exhaustive]
    Simulated {
        /// The most ranks that were measured.
        measured_ranks: u32,
    },
    /// The cluster was calibrated on no run with such a value.
    #[non_exhaustive]
    OutsideCalibration {
        /// The input.
        input: &'static str,
        /// The query's value.
        value: f64,
        /// The least value among the runs.
        low: f64,
        /// The greatest value among the runs.
        high: f64,
    },
    /// The cluster was calibrated on no run with this scheme, or this way to composite.
    #[non_exhaustive]
    Untried {
        /// The setting, by its column name.
        input: &'static str,
    },
    /// The cluster's runs merged ranks in pairs only and this count does not, or the reverse.
    UntriedGroups,
    /// The cluster's constants do not describe its own runs.
    #[non_exhaustive]
    PoorFit {
        /// The mean error of a run that was left out.
        error_percent: f64,
    },
    /// The cluster's runs did not show what their renderer's compositing costs.
    CompositingUndetermined,
    /// The render times are of another renderer or device than the cluster's runs.
    #[non_exhaustive]
    Mismatch {
        /// `renderer` or `device`.
        input: &'static str,
        /// That of the render times.
        times: String,
        /// That of the cluster.
        cluster: String,
        /// Whether the query only names it, and the times were worked out from the cluster's runs.
        is_only_named: bool,
    },
    /// The profile lacks this number of bricks, image size, volume size or voxel size.
    ExtendedProfile,
    /// The render times are an earlier answer's, which say how uncertain they are and not why.
    UncertainTimes,
    /// All ranks were given the same render time, which no real volume does.
    ConstantLoad,
    /// The query names another renderer than the one that the model was trained on.
    OtherRenderer,
    /// The query is about ParaView, and its profile is of framecast-render.
    NotParaViewsTimes,
    /// The query is about ParaView, with a setting that ParaView does not offer.
    NotParaViewsSetting,
    /// What ParaView adds to a parallel frame was not measured, and has its default.
    AssumedWindow,
    /// The model predicts from sizes alone, and has not used the query's render times.
    IgnoredLoad,
    /// The model predicts from sizes alone, and this one lies between those of its runs.
    #[non_exhaustive]
    Unswept {
        /// `image` or `volume`.
        input: &'static str,
    },
    /// The model's formula gave a time far from any of its runs, or less than compositing takes.
    /// A plan does not choose such a count.
    Implausible,
    /// The model does not describe its own runs.
    #[non_exhaustive]
    PoorModel {
        /// The mean error of the runs that were held out.
        error_percent: f64,
    },
    /// The render times are a CPU's.
    SoftwareDevice,
    /// The render times are of a scan that was resampled to the data's size, and not of the data.
    StandIn,
    /// The render times are a profile's, on a GPU that is assumed to be faster or slower.
    #[non_exhaustive]
    AssumedSpeedup {
        /// How many times as fast it is taken to cast rays.
        speedup: f64,
    },
    /// Nothing was measured: the render times are estimated from the GPU's data sheet.
    #[non_exhaustive]
    Estimated {
        /// The GPU that was named.
        gpu: Gpu,
    },
    /// The render times were not measured on the GPU that was named.
    #[non_exhaustive]
    UnmeasuredGpu {
        /// That GPU.
        gpu: Gpu,
        /// The device that they are of, if it is known.
        measured_on: Option<String>,
        /// The ratio of the two bandwidths, if the times were scaled by it.
        speedup: Option<f64>,
    },
    /// The GPU that was named cannot run this renderer, or not at its full speed.
    #[non_exhaustive]
    UnsuitedGpu {
        /// That GPU.
        gpu: Gpu,
        /// What it lacks, in words.
        shortcoming: &'static str,
    },
    /// A brick outgrows the memory that its GPU is likely to have, or that of any known GPU.
    #[non_exhaustive]
    DoesNotFit {
        /// The mean brick.
        brick_bytes: u64,
        /// That memory.
        gpu_bytes: u64,
    },
}

impl Warning {
    /// The one that goes with every answer of a model that misses its held-out runs.
    pub(crate) fn of_model(card: &Card) -> Option<Self> {
        let error_percent = card.held_out_mape_percent;
        (error_percent > POOR_PERCENT).then_some(Self::PoorModel { error_percent })
    }
}

fn outside(input: &str, what: &str, numbers: [f64; 3]) -> String {
    let [value, low, high] = numbers.map(|number| (number * 1e3).round() / 1e3);
    let input = match MEANINGS.iter().find(|(name, _)| *name == input) {
        Some((name, meaning)) => format!("{meaning} ({name})"),
        None => input.to_owned(),
    };
    if low == high {
        format!("{input} is {value}, and the only {what} value is {low}")
    } else {
        format!("{input} is {value}, outside the {what} range of {low} to {high}")
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            &Self::OutsideRange { input, value, low, high } => write!(
                f,
                "{}, so the interval may not hold: train on a sweep that covers it",
                outside(input, "trained", [value, low, high])
            ),
            Self::Simulated { measured_ranks } => write!(
                f,
                "past {measured_ranks} ranks the model rests on a simulator, whose switch has no limit: \
                 calibrate on runs of the cluster"
            ),
            &Self::OutsideCalibration { input, value, low, high } => write!(
                f,
                "{}, so the interval is wider: a run nearer to it would narrow it",
                outside(input, "calibrated", [value, low, high])
            ),
            Self::Untried { input } => write!(
                f,
                "no calibration run had this value of {input}, so the interval may not hold: add one that has"
            ),
            Self::UntriedGroups => f.write_str(
                "the calibration runs were all on powers of two, or none was, and compositors differ by a \
                 quarter between the two: add a run of the other sort",
            ),
            Self::PoorFit { error_percent } => write!(
                f,
                "the calibration misses its own runs by {error_percent:.0}% on average: check their units, \
                 their network and the suspect rows, state the GPU's memory if the first runs outgrew it, \
                 and calibrate again"
            ),
            Self::CompositingUndetermined => f.write_str(
                "the calibration runs do not show what this renderer's compositing costs, so it is \
                 taken to be as fast as ours: add runs on more nodes",
            ),
            Self::Mismatch { times, cluster, is_only_named: true, .. } => write!(
                f,
                "these are the times of {cluster:?}, whose runs were fitted, and say nothing about \
                 {times:?}: give a profile of that renderer"
            ),
            Self::Mismatch { input, times, cluster, .. } => write!(
                f,
                "the render times are of the {input} {times:?}, and the cluster's runs of {cluster:?}: \
                 measure both with the same"
            ),
            Self::ExtendedProfile => f.write_str(
                "the profile lacks this node count, image size, volume size or type, so its render \
                 times are extended and the interval is wider: profile at this size",
            ),
            Self::UncertainTimes => f.write_str(
                "the render times have an uncertainty of unknown cause (render_log_uncertainty), so \
                 the interval is wider: give the profile that they came from in their place",
            ),
            Self::OtherRenderer => f.write_str(
                "the model is of another renderer's compositor, and they differ tenfold and more: \
                 calibrate on this renderer's runs",
            ),
            Self::NotParaViewsTimes => f.write_str(
                "the profile is of framecast-render, and ParaView draws at another speed: \
                 profile with `framecast measure paraview`",
            ),
            Self::NotParaViewsSetting => f.write_str(
                "ParaView has one GPU a rank and gathers rgba8 after IceT's radix-k, so it cannot \
                 be set as this query is: leave out the scheme, the pixel, the gather and the GPUs",
            ),
            Self::AssumedWindow => write!(
                f,
                "what ParaView adds to a frame beyond rendering and IceT is assumed to be \
                 {ASSUMED_WINDOW_NS} ns a pixel: profile with `framecast measure paraview`"
            ),
            Self::IgnoredLoad => f.write_str(
                "this model knows only the data that it was trained on, and ignores the render times: \
                 for other data, use a general or thesis model",
            ),
            Self::Unswept { input } => write!(
                f,
                "no run had about this {input} size, and this kind of model can stray between its \
                 runs' sizes, so the interval is wider: train on a sweep that has it"
            ),
            Self::Implausible => f.write_str(
                "the model's formula gives no plausible time here, so do not rely on it: fit another kind",
            ),
            Self::PoorModel { error_percent } => write!(
                f,
                "the model misses its own held-out runs by {error_percent:.0}% on average: fit another kind"
            ),
            Self::SoftwareDevice => f.write_str(
                "the render times are of a software device, so they say nothing about a GPU: \
                 measure on the GPU that the cluster will have",
            ),
            Self::StandIn => f.write_str(
                "the profile is of a stand-in, so the interval is wider, and holds only if the data \
                 is about as opaque as that scan: profile the data itself once it exists",
            ),
            Self::AssumedSpeedup { speedup } => write!(
                f,
                "the render speed-up of {speedup} is assumed, and the interval does not allow for \
                 its being wrong: profile on that GPU"
            ),
            Self::Estimated { gpu } => write!(
                f,
                "nothing was measured, so this is an estimate from the memory bandwidth of the {gpu}: \
                 rely on its range alone, or profile your data on one such GPU"
            ),
            Self::UnmeasuredGpu { gpu, measured_on, speedup } => {
                let device = measured_on.as_deref().unwrap_or("an unnamed device");
                write!(f, "the {gpu} was not measured, and the render times are of {device}")?;
                if let Some(speedup) = speedup {
                    write!(f, ", at {speedup:.2} times its speed by their memory bandwidths")?;
                }
                write!(f, ": profile on the {gpu}")
            }
            Self::UnsuitedGpu { gpu, shortcoming } => {
                write!(f, "the {gpu} {shortcoming}: try the renderer on one before you choose it")
            }
            &Self::DoesNotFit { brick_bytes, gpu_bytes } => write!(
                f,
                "a brick of {} does not fit a GPU with {} of memory, so this time holds only on a \
                 larger one: use more nodes, or name the GPU",
                gigabytes(brick_bytes as f64),
                gigabytes(gpu_bytes as f64)
            ),
            Self::ConstantLoad => f.write_str(
                "every rank has the same render time, so this is a lower bound: \
                 give the shortest and longest times too, or a profile",
            ),
        }
    }
}
