//! What is drawn, apart from the voxels themselves.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use framecast::PixelFormat;

use crate::number::exact;
use crate::transfer::{LAYER_SHARE, Table, Transfer};
use crate::volume::{Fill, Grid, Levels};

/// The zooms that can be drawn.
pub const ZOOMS: RangeInclusive<f64> = 0.01..=1000.0;
/// Mesa's lavapipe ends a shader's loop without a word at 65,535 turns.
const MOST_SAMPLES: f64 = 60_000.0;

/// How a volume is drawn.
#[derive(Clone, Debug)]
pub struct Style {
    /// The transfer function.
    pub transfer: Transfer,
    /// The value that marks voxels as empty.
    pub fill: Fill,
    /// 1 fits the volume's bounding sphere, and more moves closer.
    pub zoom: f64,
    /// The distance between samples, in a voxel's shortest sides.
    pub step: f64,
    /// The pixels' format.
    pub pixel: PixelFormat,
    /// Whether rays pass over empty space.
    pub skips: bool,
}

impl Style {
    /// The transfer function's name, with the range and the fill value if the user chose them.
    pub fn look(&self) -> String {
        let range = self.transfer.range().map(|range| format!(", range {range}"));
        let fill = match self.fill {
            Fill::Auto => String::new(),
            Fill::None => ", fill none".to_owned(),
            Fill::Value(value) => format!(", fill {}", exact(value)),
        };
        format!("{}{}{fill}", self.transfer.name(), range.unwrap_or_default())
    }

    /// Fails if `grid` cannot be drawn in this way.
    pub fn check(&self, grid: &Grid) -> Result<()> {
        let zoom = self.zoom;
        let step = self.step;
        ensure!(ZOOMS.contains(&zoom), "the zoom must be 0.01 to 1000, not {zoom}");
        ensure!(
            (0.01..=1000.0).contains(&step),
            "the step must be 0.01 to 1000 voxels, not {step}"
        );
        let samples = grid.diagonal() / self.step_length(grid);
        ensure!(
            samples <= MOST_SAMPLES,
            "a ray would take {samples:.0} samples, and the limit is {MOST_SAMPLES}; \
             use a step of {:.2} or more",
            step * samples / MOST_SAMPLES + 0.005
        );
        Ok(())
    }

    /// The distance between samples in world space.
    pub fn step_length(&self, grid: &Grid) -> f64 {
        self.step * grid.spacing.into_iter().fold(f64::INFINITY, f64::min)
    }

    /// The transfer function for one step through `grid`.
    pub fn table(&self, grid: &Grid, levels: &Levels) -> Table {
        let longest = grid.extent().into_iter().fold(0.0, f64::max);
        self.transfer.table(levels, self.step_length(grid) / (LAYER_SHARE * longest))
    }
}
