//! From a voxel's value to its colour and opacity.

use std::str::FromStr;

use anyhow::{Error, Result, bail};

/// Entries in the table that the shader reads. Its `LAST_ENTRY` is one less.
pub const ENTRIES: usize = 4096;
/// An opacity is that of a layer this share of the volume's longest side thick, so that a scan
/// looks the same at any resolution.
pub const LAYER_SHARE: f64 = 0.01;

/// A place from the volume's least value (0) to its greatest (1), with its red, green, blue and opacity.
type Point = (f64, [f64; 4]);

const DEFAULT: &[Point] = &[
    (0.00, [0.10, 0.20, 0.60, 0.0]),
    (0.04, [0.10, 0.25, 0.70, 0.0]),
    (0.15, [0.15, 0.55, 0.90, 0.025]),
    (0.35, [0.90, 0.35, 0.20, 0.10]),
    (0.65, [1.00, 0.75, 0.30, 0.35]),
    (1.00, [1.00, 1.00, 0.90, 0.70]),
];
const FOG: &[Point] = &[(0.0, [1.0, 1.0, 1.0, 0.0]), (1.0, [1.0, 1.0, 1.0, 0.05])];

/// A transfer function: straight lines between points.
#[derive(Clone, Debug)]
pub struct Transfer {
    name: &'static str,
    points: &'static [Point],
}

impl Transfer {
    /// Its name.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Colour and opacity at `place`.
    pub fn at(&self, place: f64) -> [f64; 4] {
        let above = self.points.partition_point(|(at, _)| *at < place);
        let above = above.clamp(1, self.points.len() - 1);
        let ((start, from), (end, to)) = (self.points[above - 1], self.points[above]);
        let share = (place - start) / (end - start);
        std::array::from_fn(|i| from[i] + (to[i] - from[i]) * share)
    }

    /// The premultiplied colours of a step that is `layers` thick.
    pub fn table(&self, layers: f64) -> Vec<[f32; 4]> {
        let entry = |index: usize| {
            let [r, g, b, opacity] = self.at(index as f64 / (ENTRIES - 1) as f64);
            let alpha = 1.0 - (1.0 - opacity).powf(layers);
            [r, g, b, 1.0].map(|channel| (channel * alpha) as f32)
        };
        (0..ENTRIES).map(entry).collect()
    }
}

impl FromStr for Transfer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, points) = match text {
            "default" => ("default", DEFAULT),
            "fog" => ("fog", FOG),
            _ => bail!("{text:?} is not a transfer function; use default or fog"),
        };
        Ok(Self { name, points })
    }
}
