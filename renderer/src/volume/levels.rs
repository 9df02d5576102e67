//! The values of a volume over which a transfer function is spread.

use serde::{Deserialize, Serialize};

/// A volume is sampled at this many places along each axis, from face to face.
pub(super) const LATTICE: u32 = 24;
/// A background within this share of the range from the least value counts as that value.
const NEAR_LEAST: f64 = 0.05;
/// A least value that lies this share of the range below all others is padding, or an outlier.
const PADDING_GAP: f64 = 0.15;
/// The greatest value is an outlier if nearly all others lie within this share of the range.
const CROWDED: f64 = 0.1;

/// A voxel of the lattice. The lattice does not depend on the partition, so neither does a picture.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sample(pub [u32; 3], pub f64);

/// What one rank has seen of the volume's finite values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    pub(super) range: Option<[f64; 2]>,
    pub(super) samples: Vec<Sample>,
}

impl Survey {
    pub(super) fn joined(surveys: &[Self]) -> Self {
        let ranges = surveys.iter().filter_map(|survey| survey.range);
        Self {
            range: ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            samples: surveys.iter().flat_map(|survey| &survey.samples).copied().collect(),
        }
    }
}

/// Two spans of a volume's values, after slope and intercept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    /// From the least to the greatest.
    pub whole: [f64; 2],
    /// From the background to the far end of what stands out from it, which may be below it.
    pub subject: [f64; 2],
}

/// The value that `share` of the `sorted` ones stay below.
fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    sorted.get((sorted.len() as f64 * share) as usize).copied()
}

fn above(sorted: &[f64], floor: f64) -> &[f64] {
    &sorted[sorted.partition_point(|value| *value <= floor)..]
}

impl Levels {
    /// The levels of the volume that the surveys cover between them.
    pub fn of(surveys: &[Survey]) -> Self {
        let Survey { range, mut samples } = Survey::joined(surveys);
        let whole = range.unwrap_or_default();
        samples.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        samples.dedup_by_key(|sample| sample.0);
        let on_face = |sample: &&Sample| sample.0.iter().any(|at| at % (LATTICE - 1) == 0);
        let faces: Vec<f64> = samples.iter().filter(on_face).map(|sample| sample.1).collect();
        let all: Vec<f64> = samples.iter().map(|sample| sample.1).collect();
        Self { whole, subject: subject(whole, &all, &faces) }
    }
}

/// The background is what surrounds the subject: the median of the volume's faces.
fn subject([mut least, mut most]: [f64; 2], all: &[f64], mut faces: &[f64]) -> [f64; 2] {
    // A CT scanner pads its round field of view with a value far below that of air.
    if let [next, .., last] = *above(all, least)
        && next < last
        && next - least > PADDING_GAP * (most - least)
        && 10 * above(faces, least).len() >= faces.len()
    {
        (faces, least) = (above(faces, least), next);
    }
    let background = quantile(faces, 0.5).unwrap_or(least);
    if let Some(top) = quantile(above(all, background), 0.999)
        && top - least < CROWDED * (most - least)
    {
        most = top;
    }
    match (background - least) / (most - least) {
        share if share > 0.75 => [background, least],
        share if share > NEAR_LEAST => [background, most],
        _ => [least, most],
    }
}
