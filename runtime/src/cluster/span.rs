//! What a calibration's runs covered, and how far a query is from that.

use crate::internal::cost::Case;
use crate::internal::schedule::Schedule;
use crate::{Scheme, Volume, Warning};

/// Each setting, and how many doublings of the ranks a doubling of it counts as.
pub(crate) const AXES: [(&str, f64); 11] = [
    ("ranks", 1.0),
    ("pixels", 1.0),
    ("voxels", 2.0 / 3.0),
    ("link_gbps", 1.0),
    ("ranks_per_node", 2.0),
    ("gpus", 4.0),
    ("pixel_bytes", 4.0),
    // These two rest on our camera, which another renderer need not share.
    ("image_elongation", 8.0),
    ("volume_elongation", 8.0),
    ("latency_us", 0.5),
    ("memory_gbps", 1.0),
];
/// What a scheme, or a way to composite, that no run had counts as.
const UNTRIED_OCTAVES: f64 = 8.0;
/// Runs that span fewer doublings of the ranks show the trend that much less well.
const AMPLE_OCTAVES: f64 = 2.0;
/// Below this a latency is lost in any real compositor's own overhead.
const SLIGHT_LATENCY_US: f64 = 10.0;

/// The settings of some runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Span {
    /// The least and greatest value on each of [`AXES`], where a run had one.
    pub ranges: [Option<[f64; 2]>; AXES.len()],
    pub schemes: Vec<Scheme>,
    pub sparse: Vec<bool>,
    pub gather: Vec<bool>,
    /// Whether ranks got pixels from several others at once.
    pub contended: Vec<bool>,
}

fn is_contended(case: &Case) -> bool {
    let stages = Schedule { scheme: case.scheme, ranks: case.ranks, root: 0 }.pattern();
    stages.iter().filter(|stage| stage.senders > 1).map(|stage| stage.received).sum::<f64>() > 0.3
}

/// A case's place on each axis. `volume` is given only where it decides the render time.
fn place(case: &Case, volume: Option<Volume>) -> [Option<f64>; AXES.len()] {
    let elongation = |volume: Volume| {
        let mut sides = volume.size();
        sides.sort_unstable();
        f64::from(sides[2]) / f64::from(sides[0])
    };
    [
        Some(case.ranks.into()),
        Some(case.pixels),
        volume.map(|volume| volume.voxels() as f64),
        (case.nodes() > 1).then_some(case.link_gbps),
        Some(case.ranks_per_node.into()),
        Some(case.gpus.into()),
        Some(case.pixel_bytes.into()),
        volume.map(|_| case.aspect.max(1.0 / case.aspect)),
        volume.map(elongation),
        (case.nodes() > 1).then_some(case.latency_us.max(SLIGHT_LATENCY_US)),
        (case.ranks_per_node > 1).then_some(case.memory_gbps),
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
            include(&mut self.contended, is_contended(case));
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
        let places = AXES.into_iter().zip(self.ranges).zip(place(case, volume));
        for (((input, weight), range), value) in places {
            let Some(([low, high], value)) = range.zip(value) else { continue };
            let outside = (low / value).max(value / high);
            if outside > 1.0 + 1e-5 {
                let narrow = (AMPLE_OCTAVES / (high / low).log2()).clamp(1.0, 8.0);
                octaves += weight * outside.log2() * if input == "ranks" { narrow } else { 1.0 };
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
        if self.schemes.contains(&case.scheme)
            && case.ranks > 1
            && !self.contended.contains(&is_contended(case))
        {
            octaves += UNTRIED_OCTAVES;
            warnings.push(Warning::UntriedGroups);
        }
        octaves
    }
}
