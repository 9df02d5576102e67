//! What a calibration's runs covered, and how far a query is from that.

use crate::internal::cost::Case;
use crate::{Scheme, Volume, Warning};

/// Each setting, and how many doublings of the ranks a doubling of it counts as.
pub(crate) const AXES: [(&str, f64); 7] = [
    ("ranks", 1.0),
    ("pixels", 1.0),
    ("voxels", 2.0 / 3.0),
    ("link_gbps", 1.0),
    ("ranks_per_node", 2.0),
    ("gpus", 4.0),
    ("pixel_bytes", 4.0),
];
/// What a scheme, or a way to composite, that no run had counts as.
const UNTRIED_OCTAVES: f64 = 8.0;

/// The settings of some runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Span {
    /// The least and greatest value on each of [`AXES`], where a run had one.
    pub ranges: [Option<[f64; 2]>; AXES.len()],
    pub schemes: Vec<Scheme>,
    pub sparse: Vec<bool>,
    pub gather: Vec<bool>,
}

/// A case's place on each axis. `volume` is given only where it decides the render time.
fn place(case: &Case, volume: Option<Volume>) -> [Option<f64>; AXES.len()] {
    [
        Some(case.ranks.into()),
        Some(case.pixels),
        volume.map(|volume| volume.voxels() as f64),
        (case.nodes() > 1).then_some(case.link_gbps),
        Some(case.ranks_per_node.into()),
        Some(case.gpus.into()),
        Some(case.pixel_bytes.into()),
    ]
}

fn include<T: PartialEq>(seen: &mut Vec<T>, value: T) {
    if !seen.contains(&value) {
        seen.push(value);
    }
}

impl Span {
    pub fn include(&mut self, case: &Case, volume: Option<Volume>) {
        for (range, value) in self.ranges.iter_mut().zip(place(case, volume)) {
            let Some(value) = value else { continue };
            let [low, high] = range.unwrap_or([value; 2]);
            *range = Some([low.min(value), high.max(value)]);
        }
        if case.ranks > 1 {
            include(&mut self.schemes, case.scheme);
            include(&mut self.sparse, case.active_fraction.is_some());
            include(&mut self.gather, case.gather);
        }
    }

    /// How far outside `case` is, in doublings of the ranks, with a warning for each setting.
    pub fn distance(
        &self,
        case: &Case,
        volume: Option<Volume>,
        warnings: &mut Vec<Warning>,
    ) -> f64 {
        let mut octaves = 0.0;
        for (((input, weight), range), value) in
            AXES.into_iter().zip(self.ranges).zip(place(case, volume))
        {
            let Some(([low, high], value)) = range.zip(value) else { continue };
            let outside = (low / value).max(value / high);
            if outside > 1.0 + 1e-5 {
                octaves += weight * outside.log2();
                warnings.push(Warning::OutsideCalibration { input, value, low, high });
            }
        }
        let tried = [
            ("scheme", self.schemes.contains(&case.scheme)),
            ("sparse", self.sparse.contains(&case.active_fraction.is_some())),
            ("gather", self.gather.contains(&case.gather)),
        ];
        for (input, _) in tried.into_iter().filter(|(_, tried)| !tried && case.ranks > 1) {
            octaves += UNTRIED_OCTAVES;
            warnings.push(Warning::Untried { input });
        }
        octaves
    }
}
